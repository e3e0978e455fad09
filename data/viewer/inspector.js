// The panel that describes the selected function.
import {
  app,
  canFilter,
  currentSlice,
  getPerCallMark,
  getTotalMark,
  openSource,
  selected,
  selecting,
  shareOf,
  totalText,
} from "./app.js";
import { button, byId, fill, h } from "./dom.js";
import { addressRows, functionRows } from "./flat.js";
import { amount, counted, grouped, samplingError } from "./format.js";
import { sourceLine } from "./listings.js";
import {
  costBar,
  formatSelfShare,
  functionHue,
  functionName,
  getBinUncertainty,
  moduleName,
  sourceLink,
  stateLink,
} from "./parts.js";
import { countsInlined, linesOf, mainSite, relationsOf } from "./relations.js";
import { state, update } from "./state.js";

/** @typedef {import("./slice.js").Slice} Slice @typedef {import("./profile.js").Func} Func
 * @typedef {import("./dom.js").Child} Child */

const HOT_LINES = 5;
const EDGES_AT_FIRST = 8;
const EDGES_MAX = 500;
/** The lists that the reader has asked to see whole. */
const lengthened = new Set();

/** @param {"focus" | "exclude" | "hide"} filter */
export function filterSelection(filter, wholeModule = false) {
  const fn = selected();
  if (!fn || !canFilter()) return;
  const name = wholeModule ? app.profile.modules[fn.module] : fn.key;
  const inlines = filter === "hide" ? state.inlines : countsInlined(currentSlice(), fn);
  const gone = filter !== "focus" && { fn: "", module: "", line: "" };
  update({ [filter]: [...new Set([...state[filter], name])], inlines, zoom: [], ...gone });
}

/** What can be done with the selection: in the inspector and in the context menu. */
export const actionButtons = () => [
  button("Source", () => showSource(), { key: "s" }),
  canFilter() && [
    button("Focus", () => filterSelection("focus"), {
      key: "f",
      title: "Only the stacks through this function",
    }),
    button("Exclude", () => filterSelection("exclude"), {
      key: "x",
      title: "Drop the stacks through this function",
    }),
    button("Hide", () => filterSelection("hide"), {
      key: "h",
      title: "Charge this function to its callers",
    }),
  ],
];

export const hideModuleButton = () =>
  canFilter() &&
  button("Hide module", () => filterSelection("hide", true), {
    title: "Charge all of this module to its callers",
  });

export function showSource() {
  const fn = selected();
  if (fn) openSource(fn, Number(state.line));
  else update({ view: "source" });
}

/** @param {string} title @param {Child} figure @param {Child} detail */
const tile = (title, figure, detail) =>
  h("div", {}, h("dt", {}, title), h("dd", {}, h("strong", {}, figure), h("div", {}, detail)));

/** The 95% interval of the self share of `fn`. A share that is only a bound has none.
 * @param {Slice} slice @param {Func} fn @param {import("./flat.js").Row} row */
function formatInterval({ metric, counts, sampleCount, shown }, fn, { self, samples }) {
  const { mark, loss, gain } = getBinUncertainty(fn);
  if (!counts || !(samples > 0) || mark) return "";
  const error = samplingError(samples, sampleCount) * Math.abs(shareOf(shown));
  if (!loss && !gain) return error ? ` ±${error.toFixed(error < 0.095 ? 2 : 1)}` : "";
  const low = Math.max(100 * shareOf(self - loss * metric.whole) - error, 0);
  const high = Math.min(100 * shareOf(self + gain * metric.whole) + error, 100);
  return ` ${low.toFixed(1)} to ${high.toFixed(1)}`;
}

/** @param {Slice} slice @param {Func} fn @param {import("./flat.js").Row} row */
function figures(slice, fn, row) {
  const { metric } = slice;
  const { self, total, calls, recursive, perCall } = row;
  const interval = formatInterval(slice, fn, row);
  const margin = interval && h("small", { title: "95% interval, in percentage points" }, interval);
  const each = perCall > 0 && `${getPerCallMark(metric)}${amount(perCall, metric.unit)} each`;
  return h(
    "dl.tiles",
    {},
    tile("Self", [formatSelfShare(fn, self) || "0%", margin], amount(self, metric.unit)),
    !Number.isNaN(total) &&
      tile("Total", totalText(total) || "0%", getTotalMark(metric) + amount(total, metric.unit)),
    calls + recursive > 0 &&
      tile(
        "Calls",
        [
          grouped(calls),
          recursive > 0 && h("small", { title: "Calls from itself" }, ` +${grouped(recursive)}`),
        ],
        each,
      ),
  );
}

/** @param {string} title @param {Child[][]} rows @param {Child} [more] */
const listSection = (title, rows, more) =>
  rows.length > 0 &&
  h(
    "section",
    {},
    h("h3", {}, title),
    h(
      "ul",
      {},
      rows.map((cells) => h("li", {}, cells)),
    ),
    more,
  );

/** @param {string} title @param {import("./relations.js").Edge[]} edges @param {number} total @param {Func} [caller] */
function edgeSection(title, edges, total, caller) {
  const { frameLine, frameFile } = app.profile;
  const id = `${title} ${state.fn}`;
  const rows = edges.slice(0, lengthened.has(id) ? EDGES_MAX : EDGES_AT_FIRST).map((edge) => {
    const site = mainSite(edge);
    const line = frameLine[site];
    const place = line > 0 && sourceLink(`:${line}`, caller ?? edge.fn, line);
    if (place) place.title = app.profile.place(frameFile[site], line);
    return [
      costBar(edge.total, total, functionHue(edge.fn), totalText(edge.total)),
      h(
        "span.grow",
        {},
        stateLink(functionName(edge.fn, 30), selecting(edge.fn)),
        edge.inlined && h("span.aside", {}, "inlined"),
      ),
      edge.calls > 0 &&
        h("span.muted", { title: counted(edge.calls, "call") }, `${grouped(edge.calls)}×`),
      place,
    ];
  });
  const lengthen = () => {
    lengthened.add(id);
    renderInspector();
  };
  const rest = `${grouped(edges.length - rows.length)} more`;
  return listSection(
    title,
    rows,
    edges.length > rows.length &&
      (lengthened.has(id) ? h("p.muted", {}, rest) : button(rest, lengthen)),
  );
}

/** @param {Slice} slice @param {Func} fn */
function hotSection(slice, fn) {
  const costs = fn.unresolved ? addressRows(slice, fn) : linesOf(slice, fn);
  const bar = (/** @type {number} */ cost) => costBar(cost, costs[0].self, functionHue(fn));
  if (fn.unresolved)
    return listSection(
      "Hot addresses",
      addressRows(slice, fn)
        .slice(0, HOT_LINES)
        .map((row) => [bar(row.self), h("code.grow", {}, row.name)]),
    );
  const lines = linesOf(slice, fn)
    .filter((line) => line.line && line.self)
    .slice(0, HOT_LINES);
  const rows = lines.map(({ file, line, self: cost }) => {
    const text = sourceLine(file, line)?.trim();
    return [
      bar(cost),
      h(
        "span.grow",
        {},
        sourceLink(
          text
            ? [h("span.line", {}, String(line)), h("code", {}, text)]
            : app.profile.place(file, line),
          fn,
          line,
        ),
      ),
    ];
  });
  return listSection("Hot lines", rows);
}

export function renderInspector() {
  const fn = selected();
  byId("inspector").hidden = !fn;
  if (!fn) return;
  const slice = currentSlice();
  const row = functionRows(slice, countsInlined(slice, fn))[fn.id];
  const { callers, callees, uncalled } = relationsOf(slice, fn);
  const close = button("×", () => update({ fn: "", module: "", line: "" }), {
    title: "Close (Esc)",
  });
  close.setAttribute("aria-label", "Close the inspector");
  const origin = [
    app.profile.place(fn.file, fn.line),
    !state.inlines && countsInlined(slice, fn) && row.total > 0 && "inlined",
    fn.cycle > 0 && `cycle ${fn.cycle}`,
  ];
  fill(
    byId("inspected"),
    h("header", {}, h("h2", {}, h("code", {}, fn.name)), close),
    h(
      "p.origin",
      {},
      h(
        "span",
        {},
        moduleName(app.profile.modules[fn.module]),
        origin.map((text) => text && ` · ${text}`),
      ),
      app.profile.modules.length > 1 && hideModuleButton(),
    ),
    figures(slice, fn, row),
    h("div.actions", {}, actionButtons()),
    hotSection(slice, fn),
    edgeSection("Callers", callers, row.total),
    callers.length > 0 &&
      uncalled !== 0 &&
      h("p.muted", {}, `${totalText(uncalled)} has no recorded caller.`),
    edgeSection("Callees", callees, row.total, fn),
    fn.symbol && h("section", {}, h("h3", {}, "Symbol"), h("code.symbol", {}, fn.symbol)),
  );
}

export function listenToInspector() {
  const [panel, grip] = [byId("inspector"), byId("grip")];
  // The second click of a double click, if the first opened the inspector under the pointer.
  panel.parentElement?.addEventListener("mousedown", (event) => {
    if (event.detail !== 2 || event.target !== event.currentTarget) return;
    event.preventDefault();
    document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  });
  const resize = (/** @type {number} */ wanted) => {
    const width = Math.max(260, Math.min(wanted, innerWidth - 360));
    panel.style.setProperty("--width", `${width}px`);
    grip.setAttribute("aria-valuenow", String(Math.round((100 * width) / innerWidth)));
  };
  grip.addEventListener("pointerdown", (event) => {
    grip.setPointerCapture(event.pointerId);
    event.preventDefault();
  });
  grip.addEventListener(
    "pointermove",
    (event) => grip.hasPointerCapture(event.pointerId) && resize(innerWidth - event.clientX),
  );
  grip.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight")
      resize(panel.offsetWidth + (key === "ArrowLeft" ? 40 : -40));
  });
}
