// Focus and exclude on arcs: see arc_model.js.
import { computeShares, snapShare, sumOver } from "./arc_model.js";

/**
 * @typedef {import("./arc_model.js").Arc} Arc
 * @typedef {import("./arc_model.js").ArcModel} ArcModel
 * @typedef {{functions: Uint8Array, nodes: Uint8Array}} Marks
 *   A node is marked if any function of its inline chain is.
 */

/** @param {Marks[]} sets */
function createTests(sets) {
  const hasFunction = (/** @type {number} */ id) => sets.some((set) => set.functions[id]);
  const hasNode = (/** @type {number} */ node) => sets.some((set) => set.nodes[node]);
  const hasArc = (/** @type {Arc} */ arc) => hasFunction(arc.callee) || hasNode(arc.node);
  return { hasFunction, hasNode, hasArc };
}

/** What remains if some marks block a path. The arrays are by function. */
class PathPass {
  /** @param {ArcModel} model @param {ReturnType<typeof computeShares>} shares @param {Marks[]} exclude @param {Marks[]} focus */
  constructor(model, shares, exclude, focus) {
    this.model = model;
    this.shares = shares;
    this.excluded = createTests(exclude);
    this.focused = createTests(focus);
    this.blocked = createTests([...exclude, ...focus]);
    const count = model.memberTotals.length;
    this.entryShares = new Float64Array(count);
    this.memberShares = new Float64Array(count);
    this.unblockedCosts = new Float64Array(count);
    this.unitCosts = new Float64Array(count);
    this.exitShares = new Float64Array(count);
    this.leadsToFocus = new Uint8Array(count);
    for (const ids of model.units.toReversed()) this.propagateToCallees(ids);
    for (const ids of model.units) this.propagateToCallers(ids);
  }

  /** @param {number} id */
  getPathShare(id) {
    return this.entryShares[id] * this.memberShares[id];
  }

  /** @param {Arc} arc */
  getUnblockedShare(arc) {
    if (this.blocked.hasArc(arc)) return 0;
    return arc.node < 0 ? 1 : this.getPathShare(this.model.functionOf[arc.node]);
  }

  /** @param {number} id */
  getCoveredShare(id) {
    const own = this.shares.ownCosts[id];
    const others = this.shares.unitCosts[id] - own;
    return others > 0 ? snapShare((this.model.memberTotals[id] - own) / others) : 0;
  }

  /** @param {number[]} ids a unit */
  propagateToCallees(ids) {
    const { shares, blocked } = this;
    const entries = shares.getIncoming(ids[0]).filter((arc) => !arc.isInner);
    const getShare = (/** @type {Arc} */ arc) => shares.arcShares.get(arc) ?? 0;
    const rootShare = shares.rootShares[ids[0]];
    const entryShare =
      rootShare + sumOver(entries, (arc) => getShare(arc) * this.getUnblockedShare(arc));
    const entriesOf = Map.groupBy(entries, (arc) => arc.callee);
    /** Of the paths through the costliest focused member, and the costliest excluded one. */
    const blockedShares = [0, 0];
    for (const id of ids) {
      this.entryShares[id] = snapShare(entryShare);
      const entered = sumOver(entriesOf.get(id) ?? [], getShare);
      if (!blocked.hasFunction(id) || snapShare(entered) === 1) continue;
      const kind = Number(this.excluded.hasFunction(id));
      const share = snapShare((this.getCoveredShare(id) - entered) / (1 - entered));
      blockedShares[kind] = Math.max(blockedShares[kind], share);
    }
    const cycleShare = (1 - blockedShares[0]) * (1 - blockedShares[1]);
    const reached = new Set(
      rootShare > 0
        ? ids
        : entries.filter((arc) => this.getUnblockedShare(arc) > 0).map((arc) => arc.callee),
    );
    for (const id of reached) {
      if (blocked.hasFunction(id)) continue;
      this.memberShares[id] = cycleShare;
      for (const arc of shares.getOutgoing(id))
        if (arc.isInner && !blocked.hasArc(arc)) reached.add(arc.callee);
    }
  }

  /** @param {number[]} ids a unit */
  propagateToCallers(ids) {
    const { shares, blocked, focused } = this;
    let leadsToFocus = false;
    for (const id of ids) {
      leadsToFocus ||= focused.hasFunction(id);
      for (const { node, self } of shares.getSites(id)) {
        if (!blocked.hasNode(node)) this.unblockedCosts[id] += self;
        leadsToFocus ||= self !== 0 && focused.hasNode(node);
      }
      for (const arc of shares.getOutgoing(id)) {
        if (!arc.isInner && !blocked.hasArc(arc))
          this.unblockedCosts[id] += arc.cost * this.exitShares[arc.callee];
        if (!this.excluded.hasArc(arc))
          leadsToFocus ||= focused.hasArc(arc) || this.leadsToFocus[arc.callee] === 1;
      }
    }
    const cost = sumOver(ids, (id) => this.memberShares[id] * this.unblockedCosts[id]);
    for (const id of ids) {
      this.unitCosts[id] = cost;
      this.exitShares[id] = shares.unitCosts[id] > 0 ? cost / shares.unitCosts[id] : 1;
      this.leadsToFocus[id] = Number(leadsToFocus);
    }
  }

  /** @param {number} id */
  getMemberTotal(id) {
    if (!this.model.memberTotals[id] || !this.memberShares[id]) return 0;
    const own = this.memberShares[id] * this.unblockedCosts[id];
    return this.entryShares[id] * (own + this.getCoveredShare(id) * (this.unitCosts[id] - own));
  }
}

/**
 * Keeps the paths that avoid every set of `exclude` and pass through every set of `focus`, by
 * inclusion and exclusion over the subsets of `focus`.
 * @param {ArcModel} model @param {Marks[]} focus @param {Marks[]} exclude
 */
export function selectPaths(model, focus, exclude) {
  const shares = computeShares(model);
  const sites = [...model.sites.values()];
  const siteShares = new Float64Array(sites.length);
  const [costShares, callShares] = [0, 0].map(() => new Float64Array(model.arcs.length));
  const memberTotals = new Float64Array(model.memberTotals.length);
  for (let subset = 0; subset < 2 ** focus.length; subset++) {
    const avoided = focus.filter((_, index) => (subset >> index) & 1);
    const sign = avoided.length % 2 ? -1 : 1;
    const pass = new PathPass(model, shares, exclude, avoided);
    sites.forEach(({ node }, index) => {
      if (!pass.blocked.hasNode(node))
        siteShares[index] += sign * pass.getPathShare(model.functionOf[node]);
    });
    model.arcs.forEach((arc, index) => {
      const share = sign * pass.getUnblockedShare(arc);
      costShares[index] += share * pass.exitShares[arc.callee];
      if (!pass.leadsToFocus[arc.callee]) callShares[index] += share;
    });
    for (const id of memberTotals.keys()) memberTotals[id] += sign * pass.getMemberTotal(id);
  }
  sites.forEach((site, index) => {
    site.keptShare = snapShare(siteShares[index]);
    site.self *= site.keptShare;
  });
  model.arcs.forEach((arc, index) => {
    arc.cost *= snapShare(costShares[index]);
    arc.calls *= snapShare(callShares[index]);
  });
  model.memberTotals = memberTotals;
}
