// The flat profile.
import {
  app,
  currentSlice,
  hueOf,
  openSource,
  searchMarks,
  searchTest,
  select,
  selected,
  shareOf,
  getPerCallMark,
  getSelfMark,
  totalText,
} from "../app.js";
import { fill, h, segments } from "../dom.js";
import { addressRows, flatRows } from "../flat.js";
import { amountTitle, counted, grouped, scaleFor } from "../format.js";
import { Grid, twisty } from "../grid.js";
import {
  costBar,
  formatSelfShare,
  functionHue,
  getBinUncertainty,
  functionName,
  moduleName,
  toggleButton,
} from "../parts.js";
import { state, update } from "../state.js";

/** @typedef {import("../flat.js").Row} Row @typedef {import("../grid.js").Column<Row>} Column */

/** @type {Record<string, string>} */
const GROUPS = {
  function: "Function",
  line: "Line",
  file: "File",
  module: "Module",
  thread: "Thread",
};

/** @param {Row} row */
const isAddress = (row) => row.fn !== undefined && row.name !== row.fn.name;

/** @param {Row} row */
const perCall = (row) => row.perCall;

/** @param {import("../slice.js").Slice} slice @param {Row[]} rows @param {string} by @returns {(Column | false)[]} */
function figureColumns({ metric, counts }, rows, by) {
  const largest = rows[0]?.self ?? 0;
  const scale = scaleFor(metric.unit, largest);
  const hue = (/** @type {Row} */ row) =>
    row.fn ? functionHue(row.fn) : hueOf(app.profile.modules[row.module]);
  const hasTotals = !Number.isNaN(rows[0]?.total);
  const hasCalls = by === "function" && app.profile.hasCalls;
  const callScale = scaleFor(metric.unit, hasCalls ? perCall(rows[0] ?? {}) || 1e3 : 0);
  const callsText = (/** @type {Row} */ { calls, recursive }) => [
    calls > 0 && getSelfMark() + grouped(calls),
    recursive > 0 && h("span.aside", { title: "Calls from itself" }, `+${grouped(recursive)}`),
  ];
  const estimate = getPerCallMark(metric);
  return [
    {
      title: "Self",
      kind: "number.barred",
      unit: "%",
      value: (row) => 100 * shareOf(row.self),
      cell: (row) =>
        row.fn && by === "function" && !isAddress(row)
          ? costBar(row.self, largest, hue(row), formatSelfShare(row.fn, row.self))
          : costBar(row.self, largest, hue(row)),
    },
    hasTotals && {
      title: "Total",
      width: 84,
      kind: "number",
      unit: "%",
      value: (row) => 100 * shareOf(row.total),
      cell: (row) => totalText(row.total),
    },
    metric.name !== "samples" && {
      title: `Self ${amountTitle(metric)}`,
      unit: metric.unit,
      width: 116,
      kind: "number.optional",
      value: (row) => row.self,
      cell: (row) => (row.self ? getSelfMark() : "") + scale(row.self),
    },
    counts !== null && {
      title: "Samples",
      width: 84,
      kind: "number.extra",
      value: (row) => row.samples,
      cell: (row) => row.samples !== 0 && getSelfMark() + grouped(row.samples),
    },
    hasCalls && {
      title: "Calls",
      width: 130,
      kind: "number.optional",
      value: (row) => row.calls,
      cell: callsText,
    },
    hasCalls &&
      hasTotals && {
        title: "Total/call",
        unit: metric.unit,
        width: 124,
        kind: "number.extra",
        value: perCall,
        cell: (row) => perCall(row) !== 0 && estimate + callScale(perCall(row)),
      },
  ];
}

/** @param {string} by @param {(row: Row) => boolean | undefined} expanded @returns {(Column | false)[]} */
function nameColumns(by, expanded) {
  const { profile } = app;
  const name = (/** @type {Row} */ row, /** @type {number} */ room) => {
    if (isAddress(row)) return [twisty(1), h("code", {}, row.name)];
    if (row.fn)
      return [expanded(row) !== undefined && twisty(0, expanded(row)), functionName(row.fn, room)];
    return by === "module"
      ? moduleName(row.name)
      : [row.name, h("span.aside", {}, profile.files[row.file])];
  };
  const place = (/** @type {Row} */ row) => profile.place(row.file, row.line);
  const module = (/** @type {Row} */ row) => profile.modules[row.module];
  return [
    by === "line" && { title: "Line", width: 170, kind: "name", value: place, cell: place },
    {
      title: by === "line" ? "Function" : GROUPS[by],
      kind: "name",
      value: (row) => row.name,
      cell: name,
    },
    by !== "module" &&
      by !== "thread" &&
      profile.modules.length > 1 && {
        title: "Module",
        width: 170,
        kind: "optional",
        value: module,
        cell: (row) => moduleName(module(row)),
      },
  ];
}

/** @param {Row[]} rows @param {Column} column @param {boolean} rising */
function sortedBy(rows, column, rising) {
  const keyed = rows.map((row) => ({ row, key: column.value?.(row) ?? 0 }));
  keyed.sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0) * (rising ? 1 : -1));
  return keyed.map(({ row }) => row);
}

/** @param {Row[]} rows */
function matching(rows) {
  const [marks, test] = [searchMarks(), searchTest()];
  if (!marks) return rows;
  return rows.filter((row) =>
    row.fn
      ? marks[row.fn.id] || (row.line > 0 && test(app.profile.place(row.file, row.line)))
      : test(row.name),
  );
}

/** @returns {import("../app.js").View} */
export function createFunctions() {
  const tools = h("div.tools");
  const opened = new Set();
  const grouping = () => (Object.hasOwn(GROUPS, state.by) ? state.by : "function");
  const expanded = (/** @type {Row} */ row) =>
    grouping() === "function" && row.fn?.unresolved && !isAddress(row) && row.self
      ? opened.has(row.fn)
      : undefined;
  const sorting = () => ({
    title: state.sort.replace(/^-/, "") || "Self",
    rising: /^[^-]/.test(state.sort),
  });
  /** @type {Grid<Row>} */
  const grid = new Grid({
    label: "Flat profile",
    tree: true,
    choose: (row) => row.fn && select(row.fn, row.line),
    open: (row) =>
      row.fn
        ? openSource(row.fn, row.line)
        : update(
            grouping() === "thread"
              ? { by: "function", thread: row.name }
              : { by: "function", search: row.name },
          ),
    describe: (row) => ({ level: isAddress(row) ? 2 : 1, expanded: expanded(row) }),
    expand: (row, open) => {
      opened[open ? "add" : "delete"](row.fn);
      render();
    },
    sort: ({ title, kind }) => {
      const rising = sorting().title === title ? !sorting().rising : !kind?.includes("number");
      update({ sort: rising ? title : `-${title}` });
    },
  });
  const render = () => {
    const [slice, by, chosen] = [currentSlice(), grouping(), selected()];
    const all = flatRows(slice, by);
    const columns = [...figureColumns(slice, all, by), ...nameColumns(by, expanded)].filter(
      (column) => column !== false,
    );
    const key = columns.find((column) => column.title === sorting().title);
    const sorted =
      key && state.sort
        ? slice.once(`sorted ${by} ${state.sort}`, () => sortedBy(all, key, sorting().rising))
        : all;
    const found = matching(sorted);
    const rows = opened.size
      ? found.flatMap((row) =>
          row.fn && expanded(row) ? [row, ...addressRows(slice, row.fn)] : row,
        )
      : found;
    /** @type {[string, string][]} */
    const groups = Object.entries(GROUPS).filter(
      ([name]) => name !== "thread" || app.profile.threads.length > 1,
    );
    fill(
      tools,
      segments("Group by", groups, by, (name) => update({ by: name, sort: "" })),
      app.profile.hasInlined && toggleButton("Inlined functions", "inlines", "i"),
      h(
        "span.status",
        {},
        found.length < all.length && `${grouped(found.length)} of `,
        counted(all.length, by),
      ),
    );
    const previous = grid.rows[grid.current];
    const line = Number(state.line);
    const isCurrent = (/** @type {Row} */ row) =>
      row.fn ? row.fn === chosen && (by !== "line" || row.line === line) : row === previous;
    grid.show(columns, rows, isCurrent, sorting());
  };
  /** With a saturated bin, a last column has the prefix of each function's self share. */
  const table = () => {
    const marks = grid.rows.map((row) =>
      row.fn && grouping() === "function" && !isAddress(row) ? getBinUncertainty(row.fn).mark : "",
    );
    return marks.some(Boolean)
      ? grid.values().map((row, index) => [...row, index ? marks[index - 1] : "Share bound"])
      : grid.values();
  };
  const step = (/** @type {number} */ by) => grid.moveTo(grid.current + by);
  return { element: h("div.view", {}, tools, grid.element), render, table, step };
}
