// Activity over time, with threads, counters and markers on the same axis. Dragging filters.
import { app, chosenTicks, currentSlice } from "./app.js";
import { button, byId, fill, h, prepareCanvas, themeColor } from "./dom.js";
import { amount, grouped } from "./format.js";
import { state, toggle, update } from "./state.js";

/**
 * @typedef {{label: string, values?: ArrayLike<number>, note?: (value: number) => string,
 *   spans?: [number, number, string][]}} Lane `values` are by tick; `spans` are from, to and text.
 */

const THREAD_LANES = 16;
const [MAIN_HEIGHT, LANE_HEIGHT] = [30, 20];

const axis = () => /** @type {import("./app.js").Timeline} */ (app.timeline);

/** @param {number} ticks */
const seconds = (ticks) => String(Number(((ticks * axis().tick) / 1e9).toFixed(9)));

/** The activity of all the samples, and of each thread. @returns {Lane[]} */
function activityLanes() {
  const { at, sample, columns } = axis();
  const { threads, sampleThread } = app.profile;
  const { metric, thread } = currentSlice().filters;
  const all = new Float64Array(axis().ticks);
  const sums = new Float64Array(threads.length);
  const values = columns[`value.${metric}`];
  values.forEach((value, i) => (sums[sampleThread[sample[i]]] += value));
  const busiest = [...sums.keys()]
    .sort((a, b) => sums[b] - sums[a])
    .slice(0, threads.length > 1 ? THREAD_LANES : 0);
  const series = new Map(busiest.map((id) => [id, new Float64Array(axis().ticks)]));
  values.forEach((value, i) => {
    const id = sampleThread[sample[i]];
    if (thread < 0 || id === thread) all[at[i]] += value;
    const own = series.get(id);
    if (own) own[at[i]] += value;
  });
  return [
    { label: "", values: all },
    ...[...series].map(([id, own]) => ({ label: threads[id].label, values: own })),
  ];
}

/** @param {number} value @param {string} unit */
function counterText(value, unit) {
  if (!Number.isFinite(value)) return "none";
  if (/^B(\/s)?$/.test(unit)) return amount(value, "bytes") + unit.slice(1);
  return `${Math.abs(value) < 100 ? Number(value.toPrecision(3)) : grouped(value)} ${unit}`;
}

/** @returns {Lane[]} */
function recordedLanes() {
  const { counters, channels, columns } = axis();
  const lanes = counters.map(({ name, unit }, id) => ({
    label: name,
    values: columns[`counter.${id}`],
    note: (/** @type {number} */ value) => counterText(value, unit),
  }));
  return [...lanes, ...channels];
}

/** Several ticks to a bar where they are thinner than `least` pixels. @param {ArrayLike<number>} values @param {number} width */
function barsOf(values, width, least = 3) {
  const step = Math.ceil((least * values.length) / width);
  const bars = [];
  for (let i = 0; i < values.length; i += step) {
    const last = Math.min(i + step, values.length);
    let sum = 0;
    for (let k = i; k < last; k++) sum += values[k] || 0;
    bars.push(Math.abs(sum) / (last - i));
  }
  return { bars, barWidth: (step * width) / values.length };
}

/** @param {HTMLCanvasElement} canvas @param {Lane} lane @param {{from: number, to: number} | undefined} range */
function paintLane(canvas, { label, values, spans, note }, range) {
  const [width, height] = [canvas.clientWidth, label ? LANE_HEIGHT : MAIN_HEIGHT];
  const pen = prepareCanvas(canvas, width, height);
  const scale = width / axis().ticks;
  const [ink, page] = [themeColor("muted"), themeColor("page")];
  pen.fillStyle = ink;
  pen.globalAlpha = 0.5;
  if (values && width) {
    const { bars, barWidth } = barsOf(values, width, note ? 1 : 4);
    const most = Math.max(...bars);
    bars.forEach(
      (bar, i) =>
        bar &&
        pen.fillRect(
          i * barWidth,
          height,
          barWidth - (note ? 0 : 1),
          -Math.max(1, ((height - 3) * bar) / most),
        ),
    );
  }
  pen.font = "11px system-ui, sans-serif";
  for (const [from, to, text] of spans ?? []) {
    const room = (to - from) * scale;
    pen.fillStyle = ink;
    pen.globalAlpha = 0.4;
    pen.fillRect(from * scale, 3, Math.max(room - 1, 1.5), height - 5);
    pen.globalAlpha = 1;
    pen.fillStyle = themeColor("text");
    if (room > 24 && pen.measureText(text).width < room - 6)
      pen.fillText(text, from * scale + 3, 14);
  }
  if (!range) return;
  pen.fillStyle = page;
  pen.globalAlpha = 0.6;
  pen.fillRect(0, 0, range.from * scale, height);
  pen.fillRect(range.to * scale, 0, width, height);
  pen.fillStyle = themeColor("text");
  pen.globalAlpha = 1;
  for (const edge of [range.from, range.to])
    pen.fillRect(Math.min(edge * scale, width - 1), 0, 1, height);
}

/** @param {number} from @param {number} to in ticks */
function chooseTime(from, to) {
  const whole = !(from < to) || (from <= 0 && to >= axis().ticks);
  update({ time: whole ? "" : `${seconds(Math.max(from, 0))}:${seconds(to)}` });
}

/** @param {HTMLCanvasElement} canvas @param {Lane} lane @param {(range: {from: number, to: number}) => void} preview */
function followPointer(canvas, lane, preview) {
  const { ticks, tick } = axis();
  const tickAt = (/** @type {PointerEvent} */ event) =>
    Math.max(0, Math.min((event.offsetX / canvas.clientWidth) * ticks, ticks));
  let start = 0;
  const rangeTo = (/** @type {PointerEvent} */ event) => {
    const end = Math.round(tickAt(event));
    return { from: Math.min(start, end), to: Math.max(start, end) };
  };
  canvas.addEventListener("pointerdown", (event) => {
    start = Math.round(tickAt(event));
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const at = tickAt(event);
    const slack = (3 * ticks) / canvas.clientWidth;
    const span = lane.spans?.find(([from, to]) => at > from - slack && at < to + slack)?.[2];
    canvas.title = [
      amount(at * tick, "nanoseconds"),
      lane.note?.(lane.values?.[Math.floor(at)] ?? 0),
      span,
    ]
      .filter(Boolean)
      .join(" · ");
    if (canvas.hasPointerCapture(event.pointerId)) preview(rangeTo(event));
  });
  canvas.addEventListener("pointerup", (event) =>
    chooseTime(rangeTo(event).from, rangeTo(event).to),
  );
}

/** The same choice as dragging makes, for the keyboard. */
function timeInputs() {
  const { from, to } = chosenTicks() ?? { from: 0, to: axis().ticks };
  const toTicks = (/** @type {Event} */ event) => {
    const box = /** @type {HTMLInputElement} */ (event.target);
    return Math.round((box.valueAsNumber * 1e9) / axis().tick);
  };
  const input = (
    /** @type {string} */ label,
    /** @type {number} */ ticks,
    /** @type {(event: Event) => void} */ onchange,
  ) =>
    h("input", {
      type: "number",
      min: 0,
      step: seconds(1),
      value: seconds(ticks),
      "aria-label": label,
      onchange,
    });
  return h(
    "span.range",
    {},
    input("From, in seconds", from, (event) => chooseTime(toTicks(event), to)),
    "–",
    input("To, in seconds", to, (event) => chooseTime(from, toTicks(event))),
    "s",
  );
}

let shownFor = "";

export function renderTimeStrip() {
  const strip = byId("time");
  const key = JSON.stringify([
    state.metric,
    state.thread,
    state.time,
    state.lanes,
    innerWidth,
    themeColor("page"),
  ]);
  strip.hidden = !app.timeline || state.view === "compare" || state.view === "capture";
  if (strip.hidden || key === shownFor) return;
  shownFor = key;
  const all = [...activityLanes(), ...recordedLanes()];
  const lanes = state.lanes ? all : all.slice(0, 1);
  const canvases = lanes.map(
    ({ label }) =>
      /** @type {HTMLCanvasElement} */ (
        h("canvas", { role: "img", "aria-label": `${label || "Activity"} over time` })
      ),
  );
  const paint = (range = chosenTicks()) =>
    canvases.forEach((canvas, i) => paintLane(canvas, lanes[i], range));
  const opener =
    all.length > 1
      ? button([h("span.twisty"), "Timeline"], () => toggle("lanes"), {
          title: "Threads, counters and markers",
        })
      : h("span", {}, "Timeline");
  if (all.length > 1) opener.setAttribute("aria-expanded", String(state.lanes));
  fill(
    strip,
    lanes.map(({ label, values, note }, i) => {
      followPointer(canvases[i], lanes[i], paint);
      const peak =
        note &&
        values &&
        `peak ${note(Array.from(values).reduce((most, value) => (value > most ? value : most), -Infinity))}`;
      return h(
        "div.lane",
        {},
        i ? h("span", { title: label }, label) : opener,
        canvases[i],
        i ? h("span", {}, peak) : timeInputs(),
      );
    }),
  );
  paint();
}
