// What changed since the baseline. The verdicts and intervals come with the report.
import { app, currentSlice, openSource, searchTest, selected, selecting } from "../app.js";
import { wholeTree } from "../branch.js";
import { button, fill, h, segments, svg } from "../dom.js";
import { FlameGraph } from "../flame_graph.js";
import { amount, counted, shortenName, grouped, percent, scaleFor, signed } from "../format.js";
import { Grid } from "../grid.js";
import { banners, estimateNote } from "../parts.js";
import { state, toggle, update } from "../state.js";
import { sceneFor, zoomOutButton, zoomedBranch } from "./flame.js";

/**
 * @typedef {{name: string, module: string, file: string, before: number, after: number,
 *   low: number | null, high: number | null, inconclusive?: boolean,
 *   verdict: "same" | "slower" | "faster" | "new" | "gone", runs?: number[][]}} Change
 *   Self costs per run. `low` and `high` bound the change; `runs` has each run's cost, by side.
 * @typedef {{verdict: string, basis: string, advice: string, gate: string,
 *   gateStatus: "passed" | "inconclusive" | "failed",
 *   exact: boolean, unit: string, steady: number, changes: Change[],
 *   columns: import("../blocks.js").Columns}} Comparison The first change is the total's.
 * @typedef {import("../profile.js").Profile} Profile
 */

const PLOT_WIDTH = 200;
const TONES = { same: "other", slower: "slower", new: "slower", faster: "faster", gone: "faster" };
const GATE_TONES = { passed: "faster", inconclusive: "other", failed: "slower" };

const comparison = () => /** @type {Comparison} */ (app.comparison);

/** @param {Profile} profile */
const changeNumbers = (profile) =>
  comparison().columns[profile === app.base ? "change.0" : "change.1"];

/** @param {Profile} profile @param {number} id */
const changeOf = (profile, id) => comparison().changes[changeNumbers(profile)[id] || -1];

/** @param {Change} change @param {Profile} profile */
const functionIn = (change, profile) =>
  change.name
    ? profile.functions[changeNumbers(profile).indexOf(comparison().changes.indexOf(change))]
    : undefined;

/** @param {Change} change */
const difference = ({ before, after }) => after - before;

/** @param {Change} change */
function verdictOf({ verdict, inconclusive }) {
  if (inconclusive) return "inconclusive";
  return verdict !== "same" ? verdict : comparison().exact ? "unchanged" : "within noise";
}

/** The change and its interval about a zero line, with a dot for each run. @param {Change} change @param {number} reach */
function intervalPlot(change, reach) {
  const x = (/** @type {number} */ value) => ((1 + value / reach) * PLOT_WIDTH) / 2;
  const middle = difference(change);
  const [low, high] = [change.low ?? middle, change.high ?? middle];
  const label = `95%: ${[low, high].map((bound) => signed(bound, (size) => amount(size, comparison().unit)) || "0").join(" to ")}`;
  const dots = (change.runs ?? []).flatMap((values, side) =>
    values.map((value) =>
      svg("circle", {
        class: side ? "run" : "run before",
        cx: x(value - change.before),
        cy: side ? 20.5 : 4.5,
        r: 2,
      }),
    ),
  );
  return svg(
    "svg",
    {
      class: `interval ${TONES[change.verdict]}`,
      width: PLOT_WIDTH,
      height: 25,
      role: "img",
      "aria-label": label,
    },
    low < high && svg("title", {}, label),
    svg("path", { class: "zero", d: `M${x(0)} -4v33` }),
    svg("path", {
      class: "span",
      d: `M${x(low < high ? low : 0)} 12.5H${x(high)}`,
    }),
    svg("circle", { cx: x(middle), cy: 12.5, r: 3 }),
    dots,
  );
}

/** @param {Change[]} rows @returns {import("../grid.js").Column<Change>[]} */
function costColumns(rows) {
  const { unit, changes } = comparison();
  const scale = scaleFor(unit, Math.max(changes[0].before, changes[0].after) / 10);
  const reachOf = (/** @type {Change} */ row) =>
    Math.max(
      ...[difference(row), row.low ?? 0, row.high ?? 0].map(Math.abs),
      ...(row.runs ?? []).flat().map((value) => Math.abs(value - row.before)),
    );
  const reach = rows.reduce((most, row) => Math.max(most, reachOf(row)), 0) || 1;
  const relative = (/** @type {Change} */ row) =>
    row.before ? signed(difference(row) / Math.abs(row.before), percent) : "";
  return [
    {
      title: "Before",
      width: 112,
      kind: "number.optional",
      unit,
      value: (row) => row.before,
      cell: (row) => scale(row.before),
    },
    {
      title: "After",
      width: 112,
      kind: "number.optional",
      unit,
      value: (row) => row.after,
      cell: (row) => scale(row.after),
    },
    {
      title: "Change",
      width: 112,
      kind: "number.extra",
      unit,
      value: difference,
      cell: (row) => signed(difference(row), scale),
    },
    { title: "Relative", width: 84, kind: "number", cell: relative },
    {
      title: comparison().exact ? "Change" : "95% interval",
      width: PLOT_WIDTH + 32,
      kind: "optional",
      unit: `± ${unit}`,
      value: (row) => ((row.high ?? NaN) - (row.low ?? NaN)) / 2,
      cell: (row) => intervalPlot(row, reach),
    },
  ];
}

/** @returns {import("../grid.js").Column<Change>[]} */
function shareColumns() {
  const [total] = comparison().changes;
  const before = (/** @type {Change} */ row) => row.before / total.before || 0;
  const after = (/** @type {Change} */ row) => row.after / total.after || 0;
  const points = (/** @type {Change} */ row) => 100 * (after(row) - before(row));
  return [
    {
      title: "Before",
      width: 112,
      kind: "number.optional",
      unit: "%",
      value: (row) => 100 * before(row),
      cell: (row) => percent(before(row)),
    },
    {
      title: "After",
      width: 112,
      kind: "number.optional",
      unit: "%",
      value: (row) => 100 * after(row),
      cell: (row) => percent(after(row)),
    },
    {
      title: "Points",
      width: 84,
      kind: "number",
      value: points,
      cell: (row) => signed(points(row), (size) => grouped(size, 1)),
    },
  ];
}

/** @param {Change[]} rows @returns {import("../grid.js").Column<Change>[]} */
function compareColumns(rows) {
  const name = (/** @type {Change} */ row, /** @type {number} */ room) =>
    row.name
      ? [
          h("code", { title: row.name }, shortenName(row.name, room)),
          h(
            "span.aside",
            {},
            app.profile.modules.length > 1 ? `${row.module} ${row.file}` : row.file,
          ),
        ]
      : h("strong", {}, "Total");
  return [
    {
      title: "Verdict",
      width: 116,
      value: verdictOf,
      cell: (row) =>
        h(`span.${row.verdict === "same" ? "muted" : TONES[row.verdict]}`, {}, verdictOf(row)),
    },
    ...(state.shares ? shareColumns() : costColumns(rows)),
    { title: "Function", value: (row) => row.name || "Total", cell: name },
  ];
}

/** Colours only what is beyond noise. @param {import("../slice.js").Slice} slice @returns {import("../flame_graph.js").Scene} */
function changeScene(slice) {
  const scene = sceneFor(slice, zoomedBranch(slice, wholeTree(slice, false)), { invert: false });
  // The cost of an inlined function was compared as part of its host's.
  const changeAt = (/** @type {import("../branch.js").Branch} */ branch) => {
    while (branch.inlined && branch.parent && !app.report.inlines) branch = branch.parent;
    const change = changeOf(slice.profile, branch.fn);
    return change?.verdict === "same" ? undefined : change;
  };
  const describe = (/** @type {Change} */ change) =>
    `${shortenName(change.name, 40)} is ${change.verdict}: ${signed(difference(change), (size) => amount(size, comparison().unit))} per run`;
  return {
    ...scene,
    color: (branch) =>
      changeAt(branch) ? `${TONES[changeAt(branch)?.verdict ?? "same"]}-fill` : "other",
    share: (branch) => (!branch.inlined && changeAt(branch)?.verdict) || scene.share(branch),
    describe: (branch) => [
      ...scene.describe(branch),
      ...[changeAt(branch)].flatMap((change) => (change ? describe(change) : [])),
    ],
  };
}

function verdictParagraphs() {
  const { verdict, basis, advice, gate, gateStatus } = comparison();
  const [, lead, rest] = /^(.*? per run, .*?\.) (.*)$/.exec(verdict) ?? ["", verdict];
  const isFiltered =
    document.querySelector("#filters .chip") !== null || state.metric !== app.report.metric;
  return [
    banners(app.report.warnings),
    h("p.lead", {}, lead),
    rest && h("p", {}, rest),
    gate && h("p", {}, h(`strong.${GATE_TONES[gateStatus]}`, {}, gate)),
    h(
      "p.muted",
      {},
      [
        basis,
        advice,
        isFiltered && "The filters and metric chosen in this page change only the flame graph.",
      ]
        .filter(Boolean)
        .join(" "),
    ),
  ];
}

/** @returns {import("../app.js").View} */
export function createCompare() {
  const [verdict, tableTools, flameTools] = [h("div.verdict"), h("div.tools"), h("div.tools")];
  const base = /** @type {Profile} */ (app.base);
  const flame = new FlameGraph();
  const choose = (/** @type {Change} */ row) => {
    const profile = functionIn(row, app.profile) ? app.profile : base;
    const fn = functionIn(row, profile);
    update(fn ? selecting(fn, 0, profile) : { fn: "", module: "", line: "" });
  };
  const open = (/** @type {Change} */ row) => {
    const fn = functionIn(row, app.profile);
    if (fn) openSource(fn);
  };
  const grid = new Grid({ label: "Changes", rowHeight: 32, choose, open });
  grid.element.classList.add("compared");
  const render = () => {
    const { changes, steady, exact } = comparison();
    const test = searchTest();
    const current = [app.profile, base]
      .map((profile) => changeOf(profile, selected(profile)?.id ?? -1))
      .find(Boolean);
    const rows = changes.filter(
      (row) =>
        !row.name ||
        row === current ||
        (state.search
          ? test(row.name) || test(row.module)
          : state.noise || row.verdict !== "same" || row.inconclusive),
    );
    const listed = changes.filter((row) => row.name && row.verdict === "same").length;
    const label = `${listed < steady ? `${grouped(listed)} of ` : ""}${counted(steady, "function")} ${exact ? "unchanged" : "within noise"}`;
    fill(verdict, verdictParagraphs());
    fill(
      tableTools,
      segments(
        "Show",
        [
          ["", "Cost per run"],
          ["1", "Share of total"],
        ],
        state.shares ? "1" : "",
        (value) => update({ shares: value === "1" }),
      ),
      steady > 0 && button(`Show ${label}`, () => toggle("noise"), { pressed: state.noise }),
      state.shares
        ? h("span.status", {}, "When one function grows, every other share falls.")
        : changes[0].runs && h("span.status.optional", {}, "Each dot is a run: ○ before, ● after"),
    );
    const isTotalChosen = !state.fn && grid.current === 0;
    grid.show(compareColumns(rows), rows, (row) => (isTotalChosen ? !row.name : row === current));

    const slice = currentSlice(state.before ? base : app.profile);
    flame.element.hidden = flameTools.hidden = slice.metric.totals === "none";
    const key = (/** @type {string} */ tone, /** @type {string} */ text) =>
      h("li", {}, h(`span.swatch.${tone}`), text);
    fill(
      flameTools,
      button("Widths from before", () => toggle("before"), { key: "b", pressed: state.before }),
      zoomOutButton(),
      estimateNote(),
      h(
        "ul.legend",
        {},
        key("slower", "slower or new"),
        key("faster", "faster or gone"),
        key("other", exact ? "unchanged" : "within noise"),
      ),
    );
    if (!flame.element.hidden) flame.show(changeScene(slice));
  };
  const element = h(
    "div.view.compare",
    {},
    verdict,
    tableTools,
    grid.element,
    flameTools,
    flame.element,
  );
  return { element, render, table: () => grid.values(), picture: () => flame.picture() };
}
