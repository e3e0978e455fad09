// Estimates focus, exclude and hide for the runs that have arcs in place of stacks.
import { contractHidden } from "./arc_contraction.js";
import { createArcModel } from "./arc_model.js";
import { selectPaths } from "./arc_selection.js";

/**
 * @typedef {import("./profile.js").Profile} Profile
 * @typedef {import("./arc_model.js").ArcModel} ArcModel
 */

/** @param {number} cost */
const quantizeCost = (cost) => Math.round(cost * 1024) / 1024;

/**
 * Marks each node whose inline chain has a marked function or, with `needsAll`, only such.
 * @param {Profile} profile @param {Uint8Array} functions @param {boolean} inlines
 */
export function markChains(profile, functions, inlines, needsAll = false) {
  const { count, parent, fn, inlined } = profile.nodes;
  const nodes = new Uint8Array(count);
  for (let n = 0; n < count; n++) {
    const [own, outer] = [functions[fn[n]], nodes[parent[n]]];
    nodes[n] = !inlined[n] ? own : !inlines ? outer : needsAll ? own & outer : own | outer;
  }
  return { functions, nodes };
}

/** Rounds the calls so that each function's have the rounded sum. @param {ArcModel} model */
function roundArcs({ arcs, functionOf, memberTotals }) {
  const carries = new Float64Array(2 * memberTotals.length);
  return arcs
    .map((arc) => {
      const index = 2 * arc.callee + Number(functionOf[arc.node] === arc.callee);
      const calls = arc.calls > 0 ? Math.floor(arc.calls + carries[index] + 0.5 + 1e-6) : 0;
      carries[index] += arc.calls - calls;
      return { ...arc, calls, cost: quantizeCost(arc.cost) };
    })
    .filter((arc) => arc.calls || arc.cost);
}

/** The estimates of all classes of runs with arcs, for one metric. */
export class FilterEstimate {
  /** @param {Profile} profile @param {import("./slice.js").Filters} filters @param {Uint8Array} hidden by function */
  constructor(profile, filters, hidden) {
    this.profile = profile;
    const mark = (/** @type {Uint8Array} */ marks) => markChains(profile, marks, filters.inlines);
    const focus = [...filters.focus.map(mark), ...profile.fixedFocus];
    const exclude = [...filters.exclude.map(mark), ...profile.fixedExclude];
    /** @type {import("./arc_model.js").Arc[]} */
    this.arcs = [];
    /** By function: its total, minus the sum of its nodes' totals. */
    this.totalCorrections = new Float64Array(hidden.length);
    /** By function, in the runs that counted calls and measured the metric. */
    this.countedTotals = new Float64Array(hidden.length);
    this.countedCalls = new Float64Array(hidden.length);
    this.classes = profile.getArcClasses(filters.metric).map((arcClass) => {
      const model = createArcModel(profile, arcClass);
      if (focus.length || exclude.length) selectPaths(model, focus, exclude);
      if (hidden.includes(1))
        contractHidden(model, markChains(profile, hidden, filters.inlines, true));
      model.arcs = roundArcs(model);
      this.addTotals(model, arcClass.values.some(Boolean) && arcClass.calls.some(Boolean));
      return { ...arcClass, sites: model.sites };
    });
  }

  /** @param {ArcModel} model @param {boolean} isCounted */
  addTotals({ sites, arcs, functionOf, memberTotals }, isCounted) {
    const totals = new Float64Array(memberTotals.length);
    for (const { node, self, movedShare, received } of sites.values())
      totals[functionOf[node]] += self * (1 - movedShare) + received;
    for (const arc of arcs) {
      this.arcs.push(arc);
      const caller = functionOf[arc.node];
      if (isCounted && caller !== arc.callee) this.countedCalls[arc.callee] += arc.calls;
      if (arc.node < 0) continue;
      if (arc.isInner || caller === arc.callee) this.totalCorrections[caller] -= arc.cost;
      else totals[caller] += arc.cost;
    }
    totals.forEach((total, id) => {
      const excess = Math.max(quantizeCost(memberTotals[id]) - total, 0);
      this.totalCorrections[id] += excess;
      if (isCounted) this.countedTotals[id] += total + excess;
    });
  }

  /**
   * The filtered values of `metric`, which is the estimate's own or its sample counts: by sample,
   * what is kept before and after hiding, and by node, what is received from hidden callees.
   * @param {number} metric @param {Uint8Array} dropped by node, for the runs with stacks
   */
  weigh(metric, dropped) {
    const { sampleNode, columns } = this.profile;
    const stackValues = columns[`sample.value.${metric}`].slice();
    const [kept, values] = [0, 0].map(() => new Float64Array(sampleNode.length));
    /** @type {Map<number, number>} */
    const received = new Map();
    for (const { runClass, values: costs, sites } of this.classes) {
      const classValues = this.profile.getClassValues(metric, runClass);
      let [valueSum, costSum] = [0, 0];
      classValues.forEach((value, sample) => {
        const { keptShare = 0, movedShare = 0 } = sites.get(sampleNode[sample]) ?? {};
        stackValues[sample] -= value;
        kept[sample] += quantizeCost(value * keptShare);
        values[sample] += quantizeCost(value * keptShare * (1 - movedShare));
        valueSum += value;
        costSum += costs[sample];
      });
      for (const site of sites.values())
        if (site.received)
          received.set(
            site.node,
            (received.get(site.node) ?? 0) + quantizeCost((site.received * valueSum) / costSum),
          );
    }
    stackValues.forEach((value, sample) => {
      if (dropped[sampleNode[sample]]) return;
      kept[sample] += quantizeCost(value);
      values[sample] += quantizeCost(value);
    });
    return { kept, values, received };
  }
}
