// Where the time went, on which line, and how far to trust it.
import { app, currentSlice, hueOf, selecting, shareOf, totalText } from "../app.js";
import { wholeTree } from "../branch.js";
import { byId, emptyState, fill, h, plainTable } from "../dom.js";
import { flatRows } from "../flat.js";
import { FlameGraph } from "../flame_graph.js";
import { amountTitle, counted, grouped, percent, scaleFor } from "../format.js";
import { LETTER_WIDTH } from "../grid.js";
import {
  banners,
  bareName,
  costBar,
  estimateNote,
  formatSelfShare,
  functionHue,
  functionLink,
  moduleName,
  sourceLink,
  stateLink,
} from "../parts.js";
import { callsFrom, linesOf, relationsOf } from "../relations.js";
import { state, update } from "../state.js";
import { sceneFor } from "./flame.js";

/** @typedef {import("../slice.js").Slice} Slice @typedef {import("../flat.js").Row} Row
 * @typedef {import("../profile.js").Func} Func */

const TOP_FUNCTIONS = 10;
const TOP_GROUPS = 6;
const FLAME_ROWS = 8;

/** @param {number} cost */
const strongShare = (cost) => h("strong", {}, percent(shareOf(cost)));

/** @param {number} part @param {number} whole */
const portion = (part, whole) => (part >= whole ? "all" : `${percent(part / whole)} of that`);

/** @param {Slice} slice @param {Func} fn @param {number} self */
function hotSpotSentence(slice, fn, self) {
  const share = h("strong", {}, formatSelfShare(fn, self));
  if (fn.unresolved) return [share, " is in ", functionLink(fn), ", code that has no name."];
  const [line] = linesOf(slice, fn);
  if (!line?.line) return [functionLink(fn), " takes ", share, " itself."];
  const inlined = callsFrom(slice, line).find(
    ({ body }) => body.reduce((sum, inner) => sum + inner.self, 0) >= 0.95 * line.self,
  );
  const place = sourceLink(app.profile.place(line.file, line.line), fn, line.line);
  const within = inlined &&
    !state.inlines && [", in inlined ", stateLink(bareName(inlined.fn, 40), selecting(inlined.fn))];
  return [
    functionLink(fn),
    " takes ",
    share,
    ` itself, ${portion(line.self, self)} on `,
    place,
    within,
    ".",
  ];
}

/** @param {Slice} slice @param {Func} fn */
function callerSentence(slice, fn) {
  const callers = relationsOf(slice, fn).callers.filter((edge) => edge.fn !== fn);
  // With most of its stacks cut off, the callers that are left say little.
  if (!callers.length || relationsOf(slice, fn).uncalled > callers[0].total) return undefined;
  const [main] = callers;
  const lead =
    callers.length === 1
      ? "Its only recorded caller is "
      : `Of its ${callers.length} callers, the heaviest is `;
  const calls = main.calls > 0 && `, which makes ${counted(main.calls, "call")}`;
  return [
    lead,
    functionLink(main.fn),
    calls,
    callers.length > 1 && [", with ", h("strong", {}, totalText(main.total))],
    ".",
  ];
}

/** @param {Slice} slice @param {Row[]} rows */
function spreadSentence(slice, rows) {
  const costly = rows.filter((row) => row.self > 0);
  let sum = 0;
  const needed = costly.findIndex((row) => (sum += row.self) >= 0.8 * slice.shown) + 1;
  if (needed < 2) return undefined;
  const link = stateLink(`The top ${grouped(needed)} functions`, { view: "functions" });
  return [link, " take ", strongShare(sum), " between them."];
}

/** @param {Slice} slice @param {Row[]} rows @param {number} room for a name */
function topFunctions(slice, rows, room) {
  const totals = !Number.isNaN(rows[0].total);
  const top = rows
    .slice(0, TOP_FUNCTIONS)
    .flatMap(({ fn, self, total }) => (fn && self ? [{ fn, self, total }] : []));
  const cells = top.map(({ fn, self, total }) => {
    const [line] = linesOf(slice, fn);
    const place =
      line?.line > 0 && sourceLink(app.profile.place(line.file, line.line), fn, line.line);
    const figures = [
      costBar(self, rows[0].self, functionHue(fn), formatSelfShare(fn, self)),
      ...(totals ? [totalText(total)] : []),
    ];
    return [...figures, functionLink(fn, room), place, moduleName(app.profile.modules[fn.module])];
  });
  const table = plainTable(
    ["#Self", ...(totals ? ["#Total"] : []), "Function", "Hottest line", "Module"],
    cells,
  );
  table.classList.add("top");
  table.querySelectorAll("tbody tr").forEach((row, i) => {
    row.classList.toggle("chosen", top[i].fn.key === state.fn);
    row.addEventListener("click", () => update(selecting(top[i].fn)));
  });
  return table;
}

/** @param {string} title @param {import("../dom.js").Child} more @param {import("../dom.js").Child[]} content */
const section = (title, more, ...content) =>
  h("section", {}, h("header", {}, h("h2", {}, title), more), content);

/** @param {Slice} slice @param {"module" | "thread"} by */
function shares(slice, by) {
  const rows = flatRows(slice, by).filter((row) => row.self);
  if (by === "thread" && app.profile.threads.length < 2) return undefined;
  const cells = rows
    .slice(0, TOP_GROUPS)
    .map(({ name, self }) => [
      costBar(self, rows[0].self, by === "module" ? hueOf(name) : "other"),
      scaleFor(slice.metric.unit, rows[0].self)(self),
      by === "module" ? moduleName(name) : name,
    ]);
  const all =
    rows.length > TOP_GROUPS && stateLink(`All ${grouped(rows.length)}`, { view: "functions", by });
  const table = plainTable(
    ["#Self", `#Self ${amountTitle(slice.metric)}`, by === "module" ? "Module" : "Thread"],
    cells,
  );
  table.classList.add("shares");
  return section(`By ${by}`, all, table);
}

/** The frames that nearly every stack starts with would fill a shallow graph. @param {import("../branch.js").Branch} root */
function endOfTrunk(root) {
  let branch = root;
  while (branch.children[0]?.total >= 0.98 * root.total && branch.children[0].children.length)
    branch = branch.children[0];
  return branch;
}

/** @param {Slice} slice */
function nothingToShow(slice) {
  if (slice.metric.whole)
    return emptyState("Nothing matches the filters", "The bar above lists them.");
  const calls = app.profile.hasCalls && [
    "Calls were counted all the same: see ",
    stateLink("Functions", { view: "functions" }),
    ".",
  ];
  const advice =
    "Record a longer run, or one that does more work, and check that the profiler was still running when the work was done.";
  return emptyState("This profile has no samples", app.report.empty, calls || advice);
}

/** @returns {import("../app.js").View} */
export function createSummary() {
  const content = h("div.page");
  const flame = new FlameGraph(FLAME_ROWS);
  const notes = byId("notes");
  const render = () => {
    const slice = currentSlice();
    const rows = flatRows(slice, "function");
    const preface = [banners(app.report.warnings), notes];
    const { fn, self } = rows[0] ?? {};
    if (!fn || !self) return fill(content, preface, nothingToShow(slice));
    const sentences = [
      hotSpotSentence(slice, fn, self),
      callerSentence(slice, fn),
      spreadSentence(slice, rows),
    ];
    if (fn.unresolved)
      sentences.splice(1, 2, [
        stateLink("Capture", { view: "capture" }),
        " says what is missing and how to supply it.",
      ]);
    const hasTree = slice.metric.totals !== "none";
    fill(
      content,
      preface,
      h(
        "ul.findings",
        {},
        sentences.map((sentence) => sentence && h("li", {}, sentence)),
      ),
      app.report.remarks.map((remark) => h("p.remark", {}, remark)),
      section(
        "Top functions",
        stateLink(`All ${grouped(rows.length)}`, { view: "functions", by: "function" }),
        topFunctions(slice, rows, (0.64 * content.clientWidth - 300) / LETTER_WIDTH),
      ),
      hasTree &&
        section(
          "Call paths",
          [estimateNote(), stateLink("Whole flame graph", { view: "flame" })],
          flame.element,
        ),
      h("div.columns", {}, shares(slice, "module"), shares(slice, "thread")),
    );
    if (hasTree)
      flame.show(
        sceneFor(slice, endOfTrunk(wholeTree(slice, false)), {
          invert: false,
          butterfly: false,
          view: "flame",
        }),
      );
  };
  return { element: h("div.scroller", {}, content), render };
}
