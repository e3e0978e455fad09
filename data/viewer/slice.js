// The part of a profile that the reader's filters keep, weighed by one metric.
import { FilterEstimate } from "./arc_filter.js";

/**
 * @typedef {import("./profile.js").Profile} Profile
 * @typedef {import("./profile.js").Nodes} Nodes
 * @typedef {{metric: number, thread: number, inlines: boolean, fold: boolean, focus: Uint8Array[],
 *   exclude: Uint8Array[], hide: Uint8Array[], values?: (metric: number) => Float64Array}} Filters
 *   Each Uint8Array marks functions. `values` replaces the samples' own, for a stretch of time.
 * @typedef {Nodes & {shown: Uint8Array, up: Int32Array, self: Float64Array, total: Float64Array}} Layer
 *   The nodes that count as functions. `up` is the nearest of them above a node, and has its cost
 *   in `self` if it does not count.
 */

/** @param {Nodes} nodes @param {Float64Array} totals starts as each node's own cost */
function addUp({ count, parent }, totals) {
  for (let n = count; n--;) if (parent[n] >= 0) totals[parent[n]] += totals[n];
  return totals;
}

/**
 * @param {Nodes} nodes @param {Float64Array} own @param {Float64Array} total
 * @param {{hidden: Uint8Array, inlines: boolean, fold: boolean}} rules
 * @returns {Layer}
 */
function makeLayer(nodes, own, total, { hidden, inlines, fold }) {
  const { count, parent, fn, inlined } = nodes;
  const shown = new Uint8Array(count);
  if (!fold && !hidden.includes(1) && (inlines || !inlined.includes(1)))
    return { ...nodes, shown: shown.fill(1), up: parent, self: own, total };
  const up = new Int32Array(count);
  const self = new Float64Array(count);
  for (let n = 0; n < count; n++) {
    const above = (up[n] = parent[n] < 0 || shown[parent[n]] ? parent[n] : up[parent[n]]);
    // A hidden function with no caller keeps its cost.
    if (above < 0 || !(hidden[fn[n]] || (inlined[n] && !inlines) || (fold && fn[above] === fn[n])))
      shown[n] = 1;
    self[shown[n] ? n : above] += own[n];
  }
  return { ...nodes, shown, up, self, total };
}

/**
 * Adds each sample's value to its node's in `own`, and gives the sums.
 * @param {Int32Array} sampleNode @param {Float64Array} values @param {Float64Array | null} counts
 * @param {Float64Array} own
 */
function placeSamples(sampleNode, values, counts, own) {
  let [shown, sampleCount] = [0, counts ? 0 : NaN];
  for (let row = 0; row < values.length; row++) {
    own[sampleNode[row]] += values[row];
    shown += values[row];
    if (counts) sampleCount += Math.abs(counts[row]);
  }
  return { shown, sampleCount };
}

/**
 * Marks the nodes whose paths miss a set of `focus`, or pass through one of `exclude`.
 * @param {Nodes} nodes @param {Pick<Filters, "focus" | "exclude" | "inlines">} filters
 */
function findDroppedNodes({ count, fn, end, inlined }, { focus, exclude, inlines }) {
  const dropped = new Uint8Array(count);
  for (const marks of [...focus, ...exclude]) {
    const excludes = exclude.includes(marks);
    for (let n = 0; n < count;) {
      if (marks[fn[n]] && (inlines || !inlined[n])) {
        if (excludes) dropped.fill(1, n, end[n]);
        n = end[n];
      } else if (excludes) n++;
      else dropped[n++] = 1;
    }
  }
  return dropped;
}

/** @param {Layer} layer @param {number} functionCount */
function sumSelfCosts({ count, fn, self }, functionCount) {
  const sums = new Float64Array(functionCount);
  for (let n = 0; n < count; n++) sums[fn[n]] += self[n];
  return sums;
}

/**
 * Scales the paths of each function in `layer` to its cost in `selfCosts`. A function that has a
 * cost and no path becomes a root.
 * @param {Layer} layer @param {Float64Array} selfCosts @returns {Layer}
 */
function scaleLayer(layer, selfCosts) {
  const sums = sumSelfCosts(layer, selfCosts.length);
  const roots = [...selfCosts.keys()].filter((id) => selfCosts[id] && !sums[id]);
  const count = layer.count + roots.length;
  const addRoots = (/** @type {Int32Array} */ items, /** @type {number[]} */ rootItems) =>
    Int32Array.from([...items, ...rootItems]);
  const noParents = roots.map(() => -1);
  const nodes = {
    count,
    parent: addRoots(layer.parent, noParents),
    end: addRoots(
      layer.end,
      roots.map((_, index) => layer.count + index + 1),
    ),
    fn: addRoots(layer.fn, roots),
    inlined: new Uint8Array(count),
  };
  const self = Float64Array.from(nodes.fn, (id, n) =>
    n >= layer.count ? selfCosts[id] : layer.self[n] && (selfCosts[id] * layer.self[n]) / sums[id],
  );
  const shown = new Uint8Array(count).fill(1);
  shown.set(layer.shown);
  return {
    ...nodes,
    shown,
    up: addRoots(layer.up, noParents),
    self,
    total: addUp(nodes, self.slice()),
  };
}

export class Slice {
  /** @param {Profile} profile @param {Filters} filters */
  constructor(profile, filters) {
    this.profile = profile;
    this.filters = filters;
    this.metric = profile.metrics[filters.metric];
    this.fromArcs = this.metric.totals === "estimated" || this.metric.totals === "measured";
    /** @type {Map<string, any>} */
    this.cache = new Map();
    this.hidden = Uint8Array.from(profile.functions, (fn) =>
      Number(fn.hidden || filters.hide.some((marks) => marks[fn.id])),
    );
    this.hasStackFilters = [filters.focus, filters.exclude, filters.hide].some(
      (sets) => sets.length,
    );
    const isEstimated =
      (this.hasStackFilters || profile.hasFixedFilters) &&
      profile.getArcClasses(filters.metric).length > 0;
    this.estimate = isEstimated ? new FilterEstimate(profile, filters, this.hidden) : undefined;
    if (isEstimated) this.metric = { ...this.metric, hasEstimatedFilters: true };
    const dropped = this.droppedNodes();
    this.weights = this.weigh(filters.metric, dropped);
    /** Those of the samples behind each value; none for an exact metric. */
    this.countWeights =
      this.metric.countedBy < 0 ? null : this.weigh(this.metric.countedBy, dropped);
    this.counts = this.countWeights?.values ?? null;
    this.own = new Float64Array(profile.nodes.count);
    const { shown, sampleCount } = placeSamples(
      profile.sampleNode,
      this.weights.values,
      this.counts,
      this.own,
    );
    this.shown = shown;
    this.sampleCount = sampleCount;
    for (const [node, cost] of this.weights.received) {
      this.own[node] += cost;
      this.shown += cost;
      this.sampleCount += this.countWeights?.received.get(node) ?? 0;
    }
    const arcCosts = profile.columns[`arc.cost.${filters.metric}`];
    this.arcs =
      this.estimate?.arcs ??
      profile.arcs
        .map(({ node, callee, calls }, id) => ({ node, callee, calls, cost: arcCosts[id] }))
        .filter((arc) => !this.hidden[arc.callee]);
    const total = this.own.slice();
    for (const arc of this.arcs) if (arc.node >= 0) total[arc.node] += arc.cost;
    this.total = addUp(profile.nodes, total);
  }

  /**
   * @template T
   * @param {string} key @param {() => T} compute @returns {T}
   */
  once(key, compute) {
    if (!this.cache.has(key)) this.cache.set(key, compute());
    return this.cache.get(key);
  }

  droppedNodes() {
    const { nodes, fixedFocus, fixedExclude } = this.profile;
    const dropped = findDroppedNodes(nodes, this.filters);
    if (this.metric.totals !== "none") return dropped;
    // Without callers, the command's filters apply to the sampled function.
    for (const marks of fixedFocus) marks.nodes.forEach((mark, n) => (dropped[n] |= 1 - mark));
    for (const marks of fixedExclude) marks.nodes.forEach((mark, n) => (dropped[n] |= mark));
    return dropped;
  }

  /**
   * As FilterEstimate.weigh(), for any runs.
   * @param {number} metric @param {Uint8Array} dropped
   * @returns {{kept: Float64Array, values: Float64Array, received: Map<number, number>}}
   */
  weigh(metric, dropped) {
    if (this.estimate) return this.estimate.weigh(metric, dropped);
    const { sampleNode, sampleThread, columns, hasFixedFilters } = this.profile;
    const { thread, values, focus, exclude } = this.filters;
    const all = values?.(metric) ?? columns[`sample.value.${metric}`];
    const keepsAll = thread < 0 && !focus.length && !exclude.length && !hasFixedFilters;
    const isDropped = (/** @type {number} */ row) =>
      dropped[sampleNode[row]] || (thread >= 0 && sampleThread[row] !== thread);
    const kept = keepsAll ? all : all.map((value, row) => (isDropped(row) ? 0 : value));
    return { kept, values: kept, received: new Map() };
  }

  /** The arcs whose call site is `node`. @param {number} node */
  getArcsAt(node) {
    return this.once("arcs", () => Map.groupBy(this.arcs, (arc) => arc.node)).get(node) ?? [];
  }

  /** @param {boolean} inlines whether inlined functions count as functions */
  layer(inlines, fold = false) {
    inlines &&= this.profile.hasInlined;
    const rules = { hidden: this.hidden, inlines, fold };
    return this.once(`layer ${inlines} ${fold}`, () =>
      makeLayer(this.profile.nodes, this.own, this.total, rules),
    );
  }

  /**
   * By function, where the nodes do not add up to them: in cycles of arcs, and in a folded tree.
   * @param {boolean} inlines @returns {Float64Array | undefined}
   */
  givenTotals(inlines) {
    const { columns } = this.profile;
    const { metric, thread, values } = this.filters;
    if (this.estimate) return undefined;
    if (this.fromArcs) return inlines ? undefined : columns[`function.total.${metric}`];
    if (thread >= 0 || values || this.hasStackFilters) return undefined;
    return columns[`unfolded.${inlines ? "inlines" : "total"}.${metric}`];
  }

  /** What the flame graph and the tree show. */
  treeLayer() {
    if (!this.fromArcs) return this.layer(true, this.filters.fold);
    return this.once("estimate", () => {
      const { nodes, self } = this.profile.estimatedTree(this.filters.metric);
      const rules = { hidden: this.hidden, inlines: true, fold: false };
      const dropped = findDroppedNodes(nodes, this.filters);
      const kept = self.map((cost, n) => (dropped[n] ? 0 : cost));
      const layer = makeLayer(nodes, kept, addUp(nodes, kept.slice()), rules);
      if (!this.hasStackFilters) return layer;
      return scaleLayer(layer, sumSelfCosts(this.layer(false), this.hidden.length));
    });
  }

  /** The ids of the functions that have a cost or calls, inlined or not. */
  present() {
    return this.once("present", () => {
      const { count, fn, shown, total } = this.layer(true);
      const marks = new Uint8Array(this.profile.functions.length);
      for (let n = 0; n < count; n++) if (shown[n] && total[n]) marks[fn[n]] = 1;
      for (const { callee } of this.arcs) marks[callee] = 1;
      return Int32Array.from(marks.keys()).filter((id) => marks[id]);
    });
  }

  /** The cost of the samples that pass through any marked function. @param {Uint8Array} marks */
  costThrough(marks) {
    const { count, fn, end, shown, total } = this.treeLayer();
    let cost = 0;
    for (let n = 0; n < count; n = marks[fn[n]] && shown[n] ? end[n] : n + 1)
      if (marks[fn[n]] && shown[n]) cost += total[n];
    return cost;
  }
}
