// A function's source with its cost in the margin, and its instructions alongside.
import { app, currentSlice, selecting, shareOf, subject, totalText } from "../app.js";
import { hasBlock } from "../blocks.js";
import { button, emptyState, fill, h } from "../dom.js";
import { counted, shortenName, percent } from "../format.js";
import { Grid, LETTER_WIDTH, twisty } from "../grid.js";
import { listing, sourceFile, sourceLine, sourcePart } from "../listings.js";
import {
  banners,
  bareName,
  costBar,
  functionHue,
  functionName,
  sourceLink,
  toggleButton,
} from "../parts.js";
import { callsFrom, linesOf } from "../relations.js";
import { state, update } from "../state.js";
import { AssemblyPane } from "./assembly.js";

/**
 * @typedef {import("../relations.js").Line} Line @typedef {import("../profile.js").Func} Func
 * @typedef {{key: string, depth: number, file: number, line: number, cost?: Line, note?: string,
 *   folded?: number, calls?: ReturnType<typeof callsFrom>}} Row
 *   A row is a line, a `note` that introduces some, or stands for `folded` cold ones.
 */

const CONTEXT = 3;
const CALLEES_SHOWN = 3;

/** @param {Row} row */
const unfolds = (row) => row.calls?.some(({ body }) => body.some((line) => line.line)) ?? false;

/** The line numbers of a function in one file: all that are known, and `near` those worth showing at first.
 * @param {Func} fn @param {number} file @param {Line[]} lines @param {number} context */
function numbersOf(fn, file, lines, context) {
  const anchors = [
    ...lines.map(({ line }) => line),
    ...(fn.file === file && fn.line ? [fn.line] : []),
  ];
  const near = new Set(lines.map(({ line }) => line));
  const all = new Set(near);
  for (const anchor of anchors)
    for (let step = -context; step <= context; step++) near.add(anchor + step);
  for (const part of new Set(anchors.map((line) => sourcePart(file, line))))
    if (part) for (let i = 0; i < part[1].length; i++) all.add(part[0] + i);
  return { all: [...all].sort((a, b) => a - b), near };
}

class Listing {
  /** @param {import("../slice.js").Slice} slice @param {Set<string>} opened the keys of unfolded rows */
  constructor(slice, opened) {
    this.slice = slice;
    this.opened = opened;
    /** @type {Row[]} */
    this.rows = [];
  }

  /** @param {Func} fn @param {Line[]} lines @param {string} path the key of the row that they are inlined at */
  addFunction(fn, lines, path = "", depth = 0) {
    const files = Map.groupBy(lines, (line) => line.file);
    for (const [file, own] of files) {
      const name = file ? app.profile.files[file] : "No line is known for this part";
      const note = depth
        ? `inlined ${shortenName(fn.name, 70)} · ${app.profile.place(file, 0)}`
        : name;
      if (depth || files.size > 1)
        this.rows.push({ key: `${path}/${fn.id}/${file}`, depth, file, line: 0, note });
      this.addFile(fn, file, own, `${path}/${fn.id}/${file}`, depth);
    }
  }

  /** @param {Func} fn @param {number} file @param {Line[]} lines @param {string} path @param {number} depth */
  addFile(fn, file, lines, path, depth) {
    const costs = new Map(lines.map((cost) => [cost.line, cost]));
    const { all, near } = numbersOf(fn, file, lines, depth ? 1 : CONTEXT);
    for (let i = 0; i < all.length;) {
      const key = `${path}:${all[i]}`;
      let end = i;
      while (end < all.length && !near.has(all[end])) end++;
      if (end === i) this.addLine({ key, depth, file, line: all[i], cost: costs.get(all[i++]) });
      else if (depth && (i === 0 || end === all.length)) i = end;
      else if (end - i > 2 && !this.opened.has(key)) {
        this.rows.push({ key, depth, file, line: 0, folded: end - i });
        i = end;
      } else
        for (; i < end; i++) this.addLine({ key: `${path}:${all[i]}`, depth, file, line: all[i] });
    }
  }

  /** @param {Row} row */
  addLine(row) {
    const { slice } = this;
    const { cost } = row;
    row.calls = cost && slice.once(`calls ${row.key}`, () => callsFrom(slice, cost));
    this.rows.push(row);
    if (!this.opened.has(row.key)) return;
    for (const { fn, body } of row.calls ?? [])
      if (body.some(({ line }) => line)) this.addFunction(fn, body, row.key, row.depth + 1);
  }
}

/** @param {Row} row @param {boolean | undefined} expanded */
function codeCell(row, expanded) {
  const handle = twisty(row.depth, expanded);
  if (row.note) return [handle, h("span.note", {}, row.note)];
  if (row.folded) return [handle, h("span.note", {}, `${counted(row.folded, "more line")}`)];
  const calls = row.calls ?? [];
  const links = calls
    .slice(0, CALLEES_SHOWN)
    .map(({ fn, total, inlined, calls: count }) =>
      h(
        "span.callee",
        {},
        inlined ? "inlined " : "→ ",
        sourceLink(bareName(fn, 28), fn, 0),
        calls.length > 1 && ` ${totalText(total)}`,
        count > 0 && ` · ${counted(count, "call")}`,
      ),
    );
  const more =
    calls.length > CALLEES_SHOWN && h("span.callee", {}, `+${calls.length - CALLEES_SHOWN}`);
  return [handle, h("code.text", {}, sourceLine(row.file, row.line) ?? ""), links, more];
}

/** @param {Func} fn @param {Line[]} lines @param {(row: Row) => boolean | undefined} expanded @returns {import("../grid.js").Column<Row>[]} */
function sourceColumns(fn, lines, expanded) {
  const largest = lines[0]?.self ?? 0;
  const self = (/** @type {Row} */ row) => row.cost?.self ?? 0;
  const total = (/** @type {Row} */ row) => row.cost?.total ?? 0;
  /** @type {import("../grid.js").Column<Row>[]} */
  const totals = [
    {
      title: "Total",
      width: 70,
      kind: "number.optional",
      unit: "%",
      value: (row) => 100 * shareOf(total(row)),
      cell: (row) => totalText(total(row)),
    },
  ];
  return [
    {
      title: "Self",
      width: 116,
      kind: "number",
      unit: "%",
      value: (row) => 100 * shareOf(self(row)),
      cell: (row) => self(row) !== 0 && costBar(self(row), largest, functionHue(fn)),
    },
    ...(currentSlice().metric.totals === "none" || state.asm ? [] : totals),
    {
      title: "Line",
      width: 56,
      kind: "number.muted",
      value: (row) => row.line || "",
      cell: (row) => row.line > 0 && String(row.line),
    },
    {
      title: "Source",
      kind: "code",
      value: (row) => row.note ?? sourceLine(row.file, row.line) ?? "",
      cell: (row) => codeCell(row, expanded(row)),
    },
  ];
}

/** Marks beside the scroll bar for where the cost is. @param {Grid<Row>} grid @param {number} largest */
function heatTicks({ rows, rowHeight, element }, largest) {
  if (rows.length * rowHeight < element.clientHeight) return [];
  return rows.map(({ cost, depth }, i) => {
    const heat = (cost?.self ?? 0) / largest;
    return (
      !depth &&
      heat > 0.1 &&
      h("span", { style: { top: `${(100 * i) / rows.length}%`, width: `${2 + 10 * heat}px` } })
    );
  });
}

/** @param {Func} fn @param {Line[]} lines */
function problemsOf(fn, lines) {
  if (!lines.some((line) => line.line))
    return [
      fn.unresolved
        ? "This code has no symbols. Capture says how to supply them."
        : "No source lines are known for this function. Build it with -g, or give its debug file with --symbols.",
    ];
  if (!hasBlock("source")) return ["Source text was left out of this report."];
  const files = listing("source")
    ? [...new Set(lines.map((line) => line.file))].filter(Boolean)
    : [];
  const leftOut = "The source of this function was left out to keep the report small.";
  return files
    .flatMap((file) => {
      const text = sourceFile(file);
      const whole = lines.every((line) => line.file !== file || sourcePart(file, line.line));
      return text?.caution || (whole ? [] : leftOut);
    })
    .slice(0, 2);
}

/** @returns {import("../app.js").View} */
export function createSource() {
  const [tools, notices, ticks] = [
    h("div.tools"),
    h("div.notices"),
    h("div.ticks", { "aria-hidden": true }),
  ];
  const [opened, visited] = [new Set(), new Set()];
  const expanded = (/** @type {Row} */ row) =>
    row.folded ? false : unfolds(row) ? opened.has(row.key) : undefined;
  const expand = (/** @type {Row} */ row, open = !opened.has(row.key)) => {
    opened[open ? "add" : "delete"](row.key);
    render();
  };
  const placeOf = (/** @type {{file: number, line: number} | undefined} */ row) =>
    row?.line ? `${row.file}:${row.line}` : undefined;
  const chooseLine = (/** @type {number} */ line) => {
    const fn = subject();
    if (fn && line) update(selecting(fn, line));
  };
  /** @type {Grid<Row>} */
  const grid = new Grid({
    label: "Source",
    tree: true,
    rowHeight: 22,
    expand,
    choose: (row) => !row.depth && chooseLine(row.line),
    open: (row) =>
      expanded(row) !== undefined
        ? expand(row)
        : row.calls?.length && update(selecting(row.calls[0].fn)),
    hover: (row) => assembly.grid.light(placeOf(row)),
    describe: (row) => ({
      level: row.depth + 1,
      expanded: expanded(row),
      key: placeOf(row),
      kind: row.depth || row.folded || row.note ? "inset" : row.cost ? "" : "dim",
    }),
  });
  const assembly = new AssemblyPane((keys) => grid.light(keys), chooseLine);
  const panes = h("div.panes", {}, h("div.pane", {}, grid.element, ticks), assembly.element);
  let shownFunction = -1;

  const render = () => {
    const [slice, fn] = [currentSlice(), subject()];
    panes.hidden = !fn;
    if (!fn) return fill(notices, emptyState("No function to show"));
    const lines = linesOf(slice, fn);
    const chosen =
      lines.find(({ line }) => line === Number(state.line)) ??
      (Number(state.line) ? { ...lines[0], line: Number(state.line) } : lines[0]);
    if (chosen && !visited.has(fn)) opened.add(`/${fn.id}/${chosen.file}:${chosen.line}`);
    visited.add(fn);
    const text = new Listing(slice, opened);
    text.addFunction(fn, lines);
    const self = lines.reduce((sum, line) => sum + line.self, 0);
    fill(
      tools,
      h("h2", {}, functionName(fn, 60)),
      h(
        "span.status.path",
        {},
        `${percent(shareOf(self)) || "0%"} self`,
        chosen?.file > 0 && ` · ${app.profile.files[chosen.file]}`,
      ),
      lines.length > 1 &&
        h(
          "span.optional.segments",
          {},
          button("Previous", () => step(-1), { key: "N" }),
          button("Next hot line", () => step(1), { key: "n" }),
        ),
      hasBlock("assembly") && toggleButton("Assembly", "asm", "a"),
    );
    fill(notices, banners(problemsOf(fn, lines)));
    const widest = text.rows.reduce(
      (most, row) =>
        Math.max(
          most,
          (sourceLine(row.file, row.line)?.replaceAll("\t", "    ").length ?? 0) +
            44 * Math.min(row.calls?.length ?? 0, CALLEES_SHOWN),
        ),
      0,
    );
    grid.table.style.minWidth = `${260 + LETTER_WIDTH * Math.min(widest, 400)}px`;
    assembly.element.hidden = !state.asm || !hasBlock("assembly");
    const previous = fn.id === shownFunction && grid.rows[grid.current];
    const staysInside =
      previous &&
      (previous.depth > 0 || !previous.line) &&
      text.rows.some((row) => row.key === previous.key);
    if (!previous) Object.assign(grid, { current: -1, top: 0 });
    shownFunction = fn.id;
    grid.show(sourceColumns(fn, lines, expanded), text.rows, (row) =>
      staysInside
        ? row.key === previous.key
        : !row.depth &&
          !row.note &&
          !row.folded &&
          row.file === chosen?.file &&
          row.line === chosen.line,
    );
    fill(ticks, heatTicks(grid, lines[0]?.self));
    if (!assembly.element.hidden) assembly.show(slice, fn, chosen);
  };
  const step = (/** @type {number} */ by) => {
    const fn = subject();
    const lines = fn ? linesOf(currentSlice(), fn).filter(({ line }) => line) : [];
    const at = Math.max(
      0,
      lines.findIndex(({ line }) => line === Number(state.line)),
    );
    grid.current = -1;
    chooseLine(lines.at((at + by) % lines.length)?.line ?? 0);
  };
  return {
    element: h("div.view", {}, tools, notices, panes),
    render,
    step,
    table: () => grid.values(),
  };
}
