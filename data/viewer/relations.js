// What surrounds one function: its callers, its callees and its lines.
import { functionRows, hasCost } from "./flat.js";

/**
 * @typedef {import("./slice.js").Slice} Slice
 * @typedef {import("./profile.js").Func} Func
 * @typedef {{fn: Func, total: number, calls: number, inlined: boolean, until: number,
 *   sites: Map<number, number>}} Edge `sites` weighs the frames from which the calls were made.
 * @typedef {{file: number, line: number, self: number, total: number, until: number,
 *   nodes: number[]}} Line
 */

/** A function that exists only inlined has to count as one. @param {Slice} slice @param {Func} fn */
export const countsInlined = (slice, fn) =>
  slice.filters.inlines || !hasCost(functionRows(slice, false)[fn.id]);

class Edges {
  /** @param {Slice} slice */
  constructor(slice) {
    this.slice = slice;
    /** @type {Map<number, Edge>} */
    this.byFunction = new Map();
  }

  /** @param {number} id @param {number} site the calling node @param {number} weight */
  edge(id, site, weight) {
    const { functions, nodes } = this.slice.profile;
    let edge = this.byFunction.get(id);
    if (!edge) {
      edge = { fn: functions[id], total: 0, calls: 0, inlined: true, until: 0, sites: new Map() };
      this.byFunction.set(id, edge);
    }
    edge.sites.set(nodes.frame[site], (edge.sites.get(nodes.frame[site]) ?? 0) + weight);
    return edge;
  }

  /** Recursion counts once. @param {number} id @param {number} site @param {number} callee */
  addStack(id, site, callee) {
    const { total, profile } = this.slice;
    const edge = this.edge(id, site, total[callee]);
    edge.inlined &&= profile.nodes.inlined[callee] === 1;
    if (callee < edge.until) return;
    edge.total += total[callee];
    edge.until = profile.nodes.end[callee];
  }

  /** @param {number} id @param {number} site @param {{cost: number, calls: number}} arc */
  addArc(id, site, arc) {
    const edge = this.edge(id, site, arc.calls || arc.cost);
    edge.inlined = false;
    edge.total += arc.cost;
    edge.calls += arc.calls;
  }

  sorted() {
    return [...this.byFunction.values()].sort((a, b) => b.total - a.total || b.calls - a.calls);
  }
}

/** Rising. @param {import("./slice.js").Layer} layer @param {number} id */
function shownNodes({ fn, shown }, id) {
  const nodes = [];
  for (let n = fn.indexOf(id); n >= 0; n = fn.indexOf(id, n + 1)) if (shown[n]) nodes.push(n);
  return nodes;
}

/**
 * Visits the nearest nodes below `site` that count as functions, if they have a cost.
 * @param {import("./slice.js").Layer} layer @param {number} site @param {(n: number) => void} visit
 */
function eachCalled({ end, shown, total }, site, visit) {
  for (let n = site + 1; n < end[site]; n = shown[n] ? end[n] : n + 1)
    if (shown[n] && total[n]) visit(n);
}

/** `uncalled` is the cost of the stacks that begin in it. @param {Slice} slice @param {Func} subject */
export function relationsOf(slice, subject) {
  return slice.once(`relations ${subject.id}`, () => {
    const layer = slice.layer(countsInlined(slice, subject));
    const { fn, shown, up, total } = layer;
    const { id } = subject;
    let uncalled = 0;
    const [callers, callees] = [new Edges(slice), new Edges(slice)];
    /** @type {number[]} */
    const called = [];
    for (const own of shownNodes(layer, id)) {
      if (up[own] < 0) uncalled += slice.fromArcs ? 0 : total[own];
      else if (total[own]) callers.addStack(fn[up[own]], up[own], own);
      eachCalled(layer, own, (n) => called.push(n));
    }
    // Recursion leaves them out of order.
    for (const n of Int32Array.from(called).sort()) callees.addStack(fn[n], up[n], n);
    for (const arc of slice.arcs) {
      if (arc.node < 0) continue;
      const site = shown[arc.node] ? arc.node : up[arc.node];
      if (arc.callee === id) callers.addArc(fn[site], site, arc);
      if (fn[site] === id) callees.addArc(arc.callee, site, arc);
    }
    return { callers: callers.sorted(), callees: callees.sorted(), uncalled };
  });
}

/** The frame that made most of an edge's calls. @param {Edge} edge */
export const mainSite = (edge) => [...edge.sites].reduce((a, b) => (b[1] > a[1] ? b : a))[0];

/** @param {Slice} slice @param {Func} subject */
export function nodesOf(slice, subject) {
  const layer = slice.layer(countsInlined(slice, subject));
  return shownNodes(layer, subject.id).filter((n) => layer.total[n] || slice.fromArcs);
}

/**
 * @param {Slice} slice @param {number[]} nodes rising
 * @param {boolean} withInlined whether a line's own cost takes in the code inlined at it
 */
function groupLines(slice, nodes, withInlined) {
  const { frameFile, frameLine, nodes: all } = slice.profile;
  const { self, total, end, inlined } = slice.layer(true);
  /** @type {Map<number, Line>} */
  const lines = new Map();
  for (const n of nodes) {
    const line = frameLine[all.frame[n]];
    const file = line && frameFile[all.frame[n]];
    const key = line * slice.profile.files.length + file;
    let found = lines.get(key);
    if (!found) lines.set(key, (found = { file, line, self: 0, total: 0, until: 0, nodes: [] }));
    found.nodes.push(n);
    found.self += self[n];
    for (let inner = n + 1; withInlined && inlined[inner]; inner++) found.self += self[inner];
    if (n < found.until) continue;
    found.total += total[n];
    found.until = end[n];
  }
  return [...lines.values()].sort(
    (a, b) => b.self - a.self || b.total - a.total || a.line - b.line,
  );
}

/** Hottest first. @param {Slice} slice @param {Func} fn */
export const linesOf = (slice, fn) =>
  slice.once(`lines ${fn.id}`, () =>
    groupLines(slice, nodesOf(slice, fn), !countsInlined(slice, fn)),
  );

/** The functions that a line calls, and the lines of those inlined at it. @param {Slice} slice @param {Line} line */
export function callsFrom(slice, line) {
  const layer = slice.layer(true);
  const { count, fn, inlined } = layer;
  const edges = new Edges(slice);
  /** @type {Map<number, number[]>} */
  const bodies = new Map();
  for (const site of line.nodes) {
    eachCalled(layer, site, (n) => edges.addStack(fn[n], site, n));
    for (const arc of slice.getArcsAt(site)) edges.addArc(arc.callee, site, arc);
    const next = site + 1;
    if (next < count && inlined[next])
      bodies.get(fn[next])?.push(next) ?? bodies.set(fn[next], [next]);
  }
  return edges.sorted().map((edge) => ({
    ...edge,
    body: groupLines(slice, bodies.get(edge.fn.id) ?? [], true),
  }));
}
