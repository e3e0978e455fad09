// Self and total by function, line, file, module or thread.
import { baseName } from "./format.js";

/**
 * @typedef {import("./slice.js").Slice} Slice
 * @typedef {import("./profile.js").Func} Func
 * @typedef {{name: string, fn?: Func, module: number, file: number, line: number, self: number,
 *   total: number, samples: number, calls: number, recursive: number, perCall: number}} Row
 *   `module` is -1 if it is not of one. A figure that the capture cannot give is NaN.
 */

/** @param {string} name @param {Partial<Row>} [more] @returns {Row} */
function blankRow(name, { fn, module = fn?.module ?? -1, file = 0, line = 0 } = {}) {
  const values = { self: 0, total: 0, samples: 0, calls: 0, recursive: 0, perCall: 0 };
  return { name, fn, module, file, line, ...values };
}

/** @param {import("./profile.js").Profile} profile @param {string} by */
function rowsOfFrames(profile, by) {
  const functionOf = profile.columns["frame.function"];
  if (by === "function") {
    const rows = profile.functions.map((fn) => blankRow(fn.name, { fn, file: fn.file }));
    return { rows, rowOf: new Int32Array(functionOf) };
  }
  /** @type {Row[]} */
  const rows = [];
  const known = new Map();
  const rowOf = new Int32Array(functionOf).map((id, frame) => {
    const fn = profile.functions[id];
    const line = profile.frameLine[frame];
    const file = by === "line" && !line ? 0 : profile.frameFile[frame] || fn.file;
    const module = profile.modules[fn.module];
    const ofFile = by === "file" && file > 0;
    const key = by === "line" ? `${id} ${file} ${line}` : ofFile ? file : module;
    if (!known.has(key)) {
      known.set(key, rows.length);
      if (by === "line") rows.push(blankRow(fn.name, { fn, file, line }));
      else if (ofFile)
        rows.push(blankRow(baseName(profile.files[file]), { file, module: fn.module }));
      else rows.push(blankRow(by === "file" ? `[${module}]` : module, { module: fn.module }));
    }
    return known.get(key);
  });
  return { rows, rowOf };
}

/**
 * @param {Slice} slice @param {(sample: number) => Row | undefined} rowOf
 * @param {"values" | "kept"} kind "kept" includes what hidden functions pass to their callers
 */
function chargeSamples({ weights, countWeights }, rowOf, kind = "values") {
  const [values, counts] = [weights[kind], countWeights?.[kind]];
  for (let sample = 0; sample < values.length; sample++) {
    const row = values[sample] || counts?.[sample] ? rowOf(sample) : undefined;
    if (!row) continue;
    row.self += values[sample];
    row.samples += counts ? counts[sample] : NaN;
  }
}

/** @param {Slice} slice @param {Row[]} rows by function @param {boolean} inlines */
function chargeCalls(slice, rows, inlines) {
  const { fn } = slice.profile.nodes;
  const { shown, up } = slice.layer(false);
  for (const { node, callee, calls } of slice.arcs) {
    if (node >= 0 && fn[shown[node] ? node : up[node]] === callee) rows[callee].recursive += calls;
    else rows[callee].calls += calls;
  }
  // Present for mixed runs, where only those that counted calls contribute.
  const perCall =
    slice.profile.columns[`perCall.${inlines ? "inlines" : "total"}.${slice.filters.metric}`];
  const { estimate } = slice;
  for (const [id, row] of rows.entries()) {
    if (!row.calls) continue;
    if (!perCall) row.perCall = row.total / row.calls;
    else if (!estimate) row.perCall = perCall[id];
    else if (estimate.countedCalls[id])
      row.perCall = estimate.countedTotals[id] / estimate.countedCalls[id];
  }
}

/** @param {Slice} slice @param {string} by @param {boolean} inlines */
function codeRows(slice, by, inlines) {
  const { profile, metric } = slice;
  const { rows, rowOf } = rowsOfFrames(profile, by);
  const { count, frame, end } = profile.nodes;
  const { shown, up, total } = slice.layer(inlines);
  const getRow = (/** @type {number} */ node) => rows[rowOf[frame[shown[node] ? node : up[node]]]];
  chargeSamples(slice, (sample) => getRow(profile.sampleNode[sample]));
  for (const [node, cost] of slice.weights.received) {
    getRow(node).self += cost;
    getRow(node).samples += slice.countWeights?.received.get(node) ?? NaN;
  }
  // Recursion counts once: a row takes a node only if it lies past the last one taken.
  const takenUntil = new Int32Array(rows.length);
  const given = by === "function" && slice.givenTotals(inlines);
  const totals = given || new Float64Array(rows.length);
  for (let n = 0; !given && n < count; n++) {
    const row = rowOf[frame[n]];
    if (!shown[n] || n < takenUntil[row]) continue;
    totals[row] += total[n];
    takenUntil[row] = end[n];
  }
  if (by === "function" && !inlines)
    slice.estimate?.totalCorrections.forEach((correction, id) => (totals[id] += correction));
  // Arcs cannot tell a call back into a file or module from a first one.
  const known = slice.fromArcs
    ? by === "function" || by === "line"
    : metric.totals !== "none" || inlines;
  rows.forEach((row, id) => (row.total = known ? Math.min(totals[id] ?? 0, metric.whole) : NaN));
  if (by === "function") chargeCalls(slice, rows, inlines);
  return rows;
}

/** @param {Slice} slice */
function threadRows(slice) {
  const rows = slice.profile.threads.map(({ label }) => ({ ...blankRow(label), total: NaN }));
  chargeSamples(slice, (sample) => rows[slice.profile.sampleThread[sample]], "kept");
  return rows;
}

/** @param {Row} a @param {Row} b */
const costlierFirst = (a, b) =>
  Math.abs(b.self) - Math.abs(a.self) || b.calls - a.calls || b.total - a.total || 0;

/** A row for every function, by its id. @param {Slice} slice @param {boolean} inlines */
export const functionRows = (slice, inlines) =>
  slice.once(`functions ${inlines}`, () => codeRows(slice, "function", inlines));

/** @param {Row} row */
export const hasCost = (row) => Boolean(row.self || row.total || row.calls || row.recursive);

/** The rows that have a cost or calls, costliest first. @param {Slice} slice @param {string} by */
export function flatRows(slice, by, inlines = slice.filters.inlines) {
  return slice.once(`flat ${by} ${inlines}`, () => {
    const rows =
      by === "thread"
        ? threadRows(slice)
        : by === "function"
          ? functionRows(slice, inlines)
          : codeRows(slice, by, inlines);
    return rows.filter(hasCost).sort(costlierFirst);
  });
}

/** The sampled addresses of code that has no symbol. @param {Slice} slice @param {Func} fn */
export function addressRows(slice, fn) {
  return slice.once(`addresses ${fn.id}`, () => {
    const { profile } = slice;
    /** @type {Map<string, Row>} */
    const rows = new Map();
    chargeSamples(slice, (sample) => {
      const node = profile.sampleNode[sample];
      if (profile.nodes.fn[node] !== fn.id) return undefined;
      const name = profile.address(profile.nodes.location[node]);
      if (!rows.has(name)) rows.set(name, { ...blankRow(name, { fn }), total: NaN });
      return rows.get(name);
    });
    return [...rows.values()].sort(costlierFirst);
  });
}
