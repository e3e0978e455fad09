// A function's instructions, with their cost and with arrows for its branches.
import { app, totalText } from "../app.js";
import { fill, h, svg } from "../dom.js";
import { Grid } from "../grid.js";
import { listing } from "../listings.js";
import { costBar, functionHue } from "../parts.js";
import { nodesOf } from "../relations.js";

/**
 * @typedef {{index: number, address: string, text: string, callee: string, inlinedAt: string, file: number,
 *   line: number, target: number, self: number, called: number, until: number}} Instruction
 * @typedef {{from: number, to: number, low: number, high: number, lane: number}} Jump
 */

const LINE_HEIGHT = 22;
const LANES = 6;
const LANE_WIDTH = 7;

/** @param {import("../slice.js").Slice} slice @param {import("../profile.js").Func} fn */
function instructionsOf(slice, fn) {
  const { json, columns } = listing("assembly") ?? {};
  if (!json?.functions[fn.id] || !columns) return [];
  const [first, count] = json.functions[fn.id];
  /** @type {Instruction[]} */
  const rows = Array.from({ length: count }, (_, index) => {
    const [address, text, callee, inlinedAt] = json.text[first + index].split("\n");
    const [file, line, target] = ["file", "line", "target"].map(
      (name) => columns[name][first + index],
    );
    return {
      index,
      address,
      text,
      callee,
      inlinedAt,
      file,
      line,
      target: target - 1,
      self: 0,
      called: 0,
      until: 0,
    };
  });
  const { shown, self, total, end } = slice.layer(false);
  for (const n of nodesOf(slice, fn)) {
    const location = app.profile.nodes.location[n];
    const [start, length] = [
      columns["location.first"][location],
      columns["location.count"][location],
    ];
    if (!length || !shown[n]) continue;
    // A histogram's bin may span several instructions.
    for (let i = start; i < start + length; i++) rows[i].self += self[n] / length;
    const row = rows[start];
    if (n < row.until) continue;
    row.called += total[n] - self[n];
    row.until = end[n];
  }
  return rows;
}

/** Short jumps get the lanes nearest the code; one that finds none free is not drawn. @param {Instruction[]} rows */
function jumpsOf(rows) {
  const taken = new Uint8Array(rows.length);
  const jumps = rows
    .filter((row) => row.target >= 0)
    .map(({ index, target }) => ({
      from: index,
      to: target,
      low: Math.min(index, target),
      high: Math.max(index, target),
      lane: 0,
    }))
    .sort((a, b) => a.high - a.low - (b.high - b.low));
  const all = (1 << LANES) - 1;
  return jumps.filter((jump) => {
    let busy = 0;
    for (let i = jump.low; i <= jump.high && busy !== all; i++) busy |= taken[i];
    if (busy === all) return false;
    while (busy & (1 << jump.lane)) jump.lane++;
    for (let i = jump.low; i <= jump.high; i++) taken[i] |= 1 << jump.lane;
    return true;
  });
}

/** The part of the arrows that crosses one row. @param {Jump[]} jumps @param {Instruction} row */
function arrowsAt(jumps, { index, target }) {
  const right = LANES * LANE_WIDTH + 6;
  const middle = LINE_HEIGHT / 2;
  let path = "";
  for (const { from, to, low, high, lane } of jumps) {
    if (index < low || index > high) continue;
    const x = right - 9.5 - lane * LANE_WIDTH;
    path += `M${x} ${index === low ? middle : 0}V${index === high ? middle : LINE_HEIGHT}`;
    if (index === from || index === to) path += `M${x} ${middle}H${right}`;
    if (index === to) path += "m-4 -3l4 3l-4 3";
  }
  if (target >= 0 && !jumps.some((jump) => jump.from === index))
    path += `M${right} ${middle}h-4v${target > index ? "7m-2 -3l2 3l2 -3" : "-7m-2 3l2 -3l2 3"}`;
  return svg(
    "svg",
    { class: "arrows", width: right + 1, height: LINE_HEIGHT, "aria-hidden": true },
    svg("path", { d: path }),
  );
}

export class AssemblyPane {
  /** @param {(keys?: string) => void} hover @param {(line: number) => void} chooseLine */
  constructor(hover, chooseLine) {
    this.chosen = "";
    const placeOf = (/** @type {Instruction} */ row) => `${row.file}:${row.line}`;
    const keysOf = (/** @type {Instruction} */ row) => `${placeOf(row)} ${row.inlinedAt}`.trim();
    /** @type {Grid<Instruction>} */
    this.grid = new Grid({
      label: "Assembly",
      rowHeight: LINE_HEIGHT,
      hover: (row) => hover(row && keysOf(row)),
      choose: (row) => chooseLine(row.line),
      open: (row) => row.target >= 0 && this.grid.moveTo(row.target),
      describe: (row) => ({
        key: keysOf(row),
        kind: placeOf(row) === this.chosen ? "related" : row.self || row.called ? "" : "dim",
      }),
    });
    this.footnote = h("p.footnote");
    this.element = h("div.pane", {}, this.grid.element, this.footnote);
  }

  /** @param {import("../slice.js").Slice} slice @param {import("../profile.js").Func} fn @param {{file: number, line: number}} [line] */
  show(slice, fn, line) {
    if (!listing("assembly")) return;
    const { grid } = this;
    const rows = slice.once(`instructions ${fn.id}`, () => instructionsOf(slice, fn));
    const jumps = slice.once(`jumps ${fn.id}`, () => jumpsOf(rows));
    const hottest = (/** @type {Instruction[]} */ some) =>
      some.reduce((a, b) => (b.self + b.called > a.self + a.called ? b : a), some[0]);
    const largest = rows.reduce((most, row) => Math.max(most, row.self), 0);
    const ofLine = rows.filter((row) => row.file === line?.file && row.line === line.line);
    const previous = grid.rows === rows && rows[grid.current];
    const current =
      previous && (ofLine.includes(previous) || !previous.line)
        ? previous
        : hottest(ofLine.length ? ofLine : rows);
    this.chosen = line?.line ? `${line.file}:${line.line}` : "";
    grid.table.style.minWidth = "560px";
    const callee = (/** @type {Instruction} */ row) =>
      h("span.callee", {}, row.callee && `→ ${row.callee} `, totalText(row.called));
    grid.show(
      [
        {
          title: "Self",
          width: 104,
          kind: "number",
          cell: (row) => row.self !== 0 && costBar(row.self, largest, functionHue(fn)),
        },
        {
          title: "Address",
          width: 26 + 8 * Math.max(rows.at(-1)?.address.length ?? 0, 6),
          kind: "number.muted",
          cell: (row) => h("code", {}, row.address),
        },
        {
          title: "Instruction",
          kind: "code.instruction",
          cell: (row) => [arrowsAt(jumps, row), h("code.text", {}, row.text), callee(row)],
        },
      ],
      rows,
      (row) => row === current,
    );
    const missing =
      "No instructions here: the report has those of functions that take at least 0.1% and whose binary was found.";
    fill(
      this.footnote,
      rows.length ? "A sample may land just after the instruction that cost the time." : missing,
    );
  }
}
