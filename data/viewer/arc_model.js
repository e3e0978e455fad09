// The arcs of one class of runs, on which stack filters are estimated. This file, arc_selection.js
// and arc_contraction.js must give the figures of their counterparts in lib/analysis, which explain
// the model.

/**
 * @typedef {{node: number, callee: number, calls: number, cost: number, isInner: boolean}} Arc
 *   `node` is the call site, or -1 if that is unknown.
 * @typedef {{node: number, self: number, keptShare: number, movedShare: number,
 *   received: number}} Site A node that has a cost or makes a call.
 * @typedef {{functionOf: Int32Array, unitOf: Float64Array, units: number[][],
 *   memberTotals: Float64Array, sites: Map<number, Site>, arcs: Arc[]}} ArcModel
 *   `functionOf` is by node, and names the function that contains its code. `units` lists the
 *   members of each cycle or single function, callees first.
 */

const SHARE_EPSILON = 1e-9;

/** @param {number} share */
export const snapShare = (share) =>
  share < SHARE_EPSILON ? 0 : share > 1 - SHARE_EPSILON ? 1 : share;

/** @template T @param {T[]} items @param {(item: T) => number} getValue */
export const sumOver = (items, getValue) => items.reduce((sum, item) => sum + getValue(item), 0);

/**
 * @param {import("./profile.js").Profile} profile
 * @param {import("./profile.js").ArcClass} arcClass @returns {ArcModel}
 */
export function createArcModel(profile, { unitOf, values, costs, calls, totals }) {
  const { count, parent, fn, inlined } = profile.nodes;
  const functionOf = new Int32Array(count);
  for (let n = 0; n < count; n++) functionOf[n] = inlined[n] ? functionOf[parent[n]] : fn[n];
  /** @type {Map<number, Site>} */
  const sites = new Map();
  const addCost = (/** @type {number} */ node, /** @type {number} */ cost) => {
    const site = sites.get(node) ?? { node, self: 0, keptShare: 1, movedShare: 0, received: 0 };
    sites.set(node, site);
    site.self += cost;
  };
  values.forEach((value, sample) => value && addCost(profile.sampleNode[sample], value));
  const arcs = profile.arcs
    .map(({ node, callee }, id) => ({
      node,
      callee,
      calls: calls[id],
      cost: costs[id],
      isInner: node >= 0 && unitOf[functionOf[node]] === unitOf[callee],
    }))
    .filter((arc) => arc.calls || arc.cost);
  for (const { node } of arcs) if (node >= 0) addCost(node, 0);
  const members = Map.groupBy(unitOf.keys(), (id) => unitOf[id]);
  const units = [...members].sort(([a], [b]) => a - b).map(([, ids]) => ids);
  const memberTotals = new Float64Array(profile.functions.length);
  for (const ids of units) if (ids.length > 1) for (const id of ids) memberTotals[id] = totals[id];
  return { functionOf, unitOf, units, memberTotals, sites, arcs };
}

/** How the costs of `model` are divided. A unit is named by any of its members. @param {ArcModel} model */
export function computeShares({ functionOf, unitOf, units, memberTotals, sites, arcs }) {
  const incoming = Map.groupBy(arcs, (arc) => unitOf[arc.callee]);
  const outgoing = Map.groupBy(arcs, (arc) => (arc.node < 0 ? -1 : functionOf[arc.node]));
  const sitesOf = Map.groupBy(sites.values(), (site) => functionOf[site.node]);
  const shares = {
    getIncoming: (/** @type {number} */ id) => incoming.get(unitOf[id]) ?? [],
    getOutgoing: (/** @type {number} */ id) => outgoing.get(id) ?? [],
    getSites: (/** @type {number} */ id) => sitesOf.get(id) ?? [],
    /** These three are by function. */
    ownCosts: new Float64Array(memberTotals.length),
    unitCosts: new Float64Array(memberTotals.length),
    rootShares: new Float64Array(memberTotals.length),
    /** @type {Map<Arc, number>} */
    arcShares: new Map(),
  };
  for (const ids of units) {
    for (const id of ids)
      shares.ownCosts[id] =
        sumOver(shares.getSites(id), (site) => site.self) +
        sumOver(shares.getOutgoing(id), (arc) => (arc.isInner ? 0 : arc.cost));
    const unitCost = sumOver(ids, (id) => shares.ownCosts[id]);
    const entries = shares.getIncoming(ids[0]).filter((arc) => !arc.isInner);
    const cost = Math.max(
      unitCost,
      sumOver(entries, (arc) => arc.cost),
    );
    const calls = sumOver(entries, (arc) => arc.calls);
    let rootShare = 1;
    for (const arc of entries.filter(({ node }) => node >= 0)) {
      const share = cost > 0 ? arc.cost / cost : calls > 0 ? arc.calls / calls : 0;
      shares.arcShares.set(arc, share);
      rootShare -= share;
    }
    for (const id of ids)
      [shares.unitCosts[id], shares.rootShares[id]] = [unitCost, snapShare(rootShare)];
  }
  return shares;
}
