// The call tree as a table, and the switch between it and the graph of the selection.
import {
  app,
  currentSlice,
  formatSelfPercent,
  openSource,
  searchMarks,
  select,
  selected,
  shareOf,
  totalText,
} from "../app.js";
import { wholeTree } from "../branch.js";
import { fill, h, segments } from "../dom.js";
import { amountTitle, scaleFor } from "../format.js";
import { Grid, twisty } from "../grid.js";
import {
  costBar,
  estimateNote,
  functionHue,
  functionName,
  moduleName,
  toggleButton,
} from "../parts.js";
import { state, update } from "../state.js";
import { drawGraph } from "./graph.js";

/** @typedef {import("../branch.js").Branch} Branch */

const HOTTEST_PATH_MAX = 200;

/** @type {WeakSet<Branch>} */
const opened = new WeakSet();

/** @param {Branch} branch */
const functionOf = (branch) => app.profile.functions[branch.fn];

/** @param {Branch} root */
function openHottestPath(root) {
  for (let at = root; at && at.depth < HOTTEST_PATH_MAX; at = at.children[0]) opened.add(at);
}

/** Opens the way to a function's costliest call. @param {Branch} root @param {number} id */
function openPathTo(root, id) {
  const { count, fn, shown, up, total } = root.layer;
  let best = -1;
  for (let n = 0; n < count; n++)
    if (fn[n] === id && shown[n] && total[n] > (total[best] ?? 0)) best = n;
  const path = [];
  for (let n = best; n >= 0; n = up[n]) path.push(fn[n]);
  /** @type {Branch | undefined} */
  let at = root;
  for (const step of path.reverse()) {
    if (at) opened.add(at);
    at = at?.children.find((child) => child.fn === step);
  }
}

/** @param {Branch} root */
function visibleBranches(root) {
  const rows = [];
  const waiting = root.children.toReversed();
  for (let branch; (branch = waiting.pop());) {
    rows.push(branch);
    if (opened.has(branch)) for (const child of branch.children.toReversed()) waiting.push(child);
  }
  return rows;
}

/** @param {Branch} branch */
const expanded = (branch) => (branch.children.length ? opened.has(branch) : undefined);

/** @param {import("../slice.js").Slice} slice @param {() => number} deepest of the rows in sight @returns {import("../grid.js").Column<Branch>[]} */
function treeColumns({ metric, shown }, deepest) {
  const scale = scaleFor(metric.unit, shown);
  const module = (/** @type {Branch} */ row) => app.profile.modules[functionOf(row).module];
  // Where the tree is deeper than the column is wide, all rows move left.
  const indent = (/** @type {Branch} */ row, /** @type {number} */ room) => {
    const levels = Math.max(4, Math.floor((room - 24) / 2));
    return Math.max(0, Math.min(row.depth - 1 - Math.max(0, deepest() - levels), levels));
  };
  const name = (/** @type {Branch} */ row, /** @type {number} */ room) => [
    twisty(indent(row, room), expanded(row)),
    functionName(functionOf(row), room - 2 * indent(row, room) - (row.inlined ? 10 : 3)),
    row.inlined && h("span.aside", {}, "inlined"),
  ];
  return [
    {
      title: "Total",
      kind: "number.barred",
      unit: "%",
      value: (row) => 100 * shareOf(row.total),
      cell: (row) => costBar(row.total, shown, functionHue(functionOf(row)), totalText(row.total)),
    },
    {
      title: "Self",
      width: 70,
      kind: "number.optional",
      unit: "%",
      value: (row) => 100 * shareOf(row.self),
      cell: (row) => formatSelfPercent(row.self),
    },
    {
      title: `Total ${amountTitle(metric)}`,
      width: 116,
      kind: "number.extra",
      cell: (row) => scale(row.total),
    },
    {
      title: state.invert ? "Function and its callers" : "Function",
      kind: "name",
      value: (row) => "· ".repeat(row.depth - 1) + functionOf(row).name,
      cell: name,
    },
    {
      title: "Module",
      width: 150,
      kind: "optional",
      value: module,
      cell: (row) => moduleName(module(row)),
    },
  ];
}

/** @returns {import("../app.js").View} */
export function createTree() {
  const tools = h("div.tools");
  const graph = h("div.scroller.graph");
  /** @type {Grid<Branch>} */
  const grid = new Grid({
    label: "Call tree",
    tree: true,
    choose: (row) => select(functionOf(row)),
    open: (row) => openSource(functionOf(row)),
    describe: (row) => ({
      level: row.depth,
      expanded: expanded(row),
      kind: searchMarks()?.[row.fn] === 0 ? "dim" : "",
    }),
    expand: (row, open) => {
      opened[open ? "add" : "delete"](row);
      render();
    },
  });
  const deepest = () => {
    const first = Math.floor(grid.top / grid.rowHeight);
    const inSight = grid.rows.slice(
      first,
      first + Math.ceil(grid.element.clientHeight / grid.rowHeight),
    );
    return Math.max(...inSight.map((row) => row.depth));
  };
  let revealed = -1;
  const showTable = (/** @type {import("../slice.js").Slice} */ slice) => {
    const root = wholeTree(slice, state.invert);
    const id = selected()?.id ?? -1;
    if (!opened.has(root)) openHottestPath(root);
    if (id >= 0 && id !== revealed && !state.invert && grid.rows[grid.current]?.fn !== id)
      openPathTo(root, id);
    revealed = id;
    grid.show(treeColumns(slice, deepest), visibleBranches(root), (row) => row.fn === id);
  };
  const render = () => {
    const slice = currentSlice();
    const isGraph = state.layout ? state.layout === "graph" : slice.fromArcs;
    fill(
      tools,
      segments(
        "Layout",
        [
          ["table", "Tree"],
          ["graph", "Graph"],
        ],
        isGraph ? "graph" : "table",
        (layout) => update({ layout }),
      ),
      !isGraph && [
        toggleButton("Bottom-up", "invert", "v"),
        slice.fromArcs ? estimateNote() : toggleButton("Fold recursion", "fold", "r"),
      ],
      isGraph &&
        h(
          "span.status.optional",
          {},
          "Callers above, callees below. Click one to move it to the centre.",
        ),
    );
    graph.hidden = !isGraph;
    grid.element.hidden = isGraph;
    if (isGraph) drawGraph(graph, slice);
    else showTable(slice);
  };
  const table = () => {
    showTable(currentSlice());
    return grid.values();
  };
  return { element: h("div.view", {}, tools, grid.element, graph), render, table };
}
