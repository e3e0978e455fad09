// Hide on arcs: see arc_model.js.
import { computeShares, snapShare, sumOver } from "./arc_model.js";

/**
 * @typedef {import("./arc_model.js").Arc} Arc
 * @typedef {import("./arc_model.js").ArcModel} ArcModel
 * @typedef {{self: number, cost: number, innerCalls: number, innerCost: number, arcs: Arc[]}} Pool
 */

/** @param {Arc} arc */
const getCost = (arc) => arc.cost;

/** @param {Arc} arc */
const getCalls = (arc) => arc.calls;

class Contraction {
  /** @param {ArcModel} model @param {import("./arc_selection.js").Marks} hidden */
  constructor(model, hidden) {
    this.model = model;
    this.hidden = hidden;
    this.shares = computeShares(model);
    /** @type {Arc[][]} By the function of their site. */
    this.pendingArcs = [];
    /** @type {Arc[]} */
    this.finalArcs = [];
  }

  /** @param {Arc} arc */
  addPendingArc(arc) {
    if (!arc.calls && !arc.cost) return;
    if (this.hidden.nodes[arc.node])
      (this.pendingArcs[this.model.functionOf[arc.node]] ??= []).push(arc);
    else this.finalArcs.push(arc);
  }

  /** @param {number} self @param {Arc[]} pendingArcs @returns {Pool} */
  createPool(self, pendingArcs) {
    const groups = Map.groupBy(pendingArcs, (arc) => 2 * arc.callee + Number(arc.isInner));
    const arcs = Array.from(groups.values(), (group) => ({
      ...group[0],
      calls: sumOver(group, getCalls),
      cost: sumOver(group, getCost),
    }));
    const inner = arcs.filter((arc) => arc.isInner);
    const cost = self + sumOver(arcs, (arc) => (arc.isInner ? 0 : arc.cost));
    return {
      self,
      cost,
      innerCalls: sumOver(inner, getCalls),
      innerCost: sumOver(inner, getCost),
      arcs,
    };
  }

  /** @param {Arc[]} receivers @param {number} poolCost */
  divideCyclePool(receivers, poolCost) {
    const inner = receivers.filter((arc) => arc.isInner);
    const getWeight = sumOver(inner, getCost) > 0 ? getCost : getCalls;
    const [innerWeight, weight] = [sumOver(inner, getWeight), sumOver(receivers, getWeight)];
    if (!(innerWeight > 0)) return;
    let innerShare = 1;
    for (const arc of receivers.filter(({ isInner }) => !isInner)) {
      const share = Math.min(getWeight(arc) / weight, poolCost > 0 ? arc.cost / poolCost : 1);
      this.shares.arcShares.set(arc, share);
      innerShare -= share;
    }
    for (const arc of inner)
      this.shares.arcShares.set(arc, (innerShare * getWeight(arc)) / innerWeight);
  }

  /** @param {Arc} arc @param {number} share @param {Pool} pool @param {boolean} hasVisibleCost */
  chargeReceiver(arc, share, pool, hasVisibleCost) {
    const site = this.model.sites.get(arc.node);
    if (site) site.received += share * pool.self;
    const rest = hasVisibleCost ? Math.max(arc.cost - share * pool.cost, 0) : 0;
    for (const { callee, calls, cost, isInner } of pool.arcs) {
      const innerShare = pool.innerCost > 0 ? cost / pool.innerCost : calls / pool.innerCalls;
      this.addPendingArc({
        node: arc.node,
        callee,
        calls: share * calls,
        cost: isInner ? rest * innerShare : share * cost,
        isInner: isInner && arc.isInner,
      });
    }
    if (!pool.innerCost && !pool.innerCalls) this.addPendingArc({ ...arc, calls: 0, cost: rest });
  }

  /** @param {number[]} ids a unit that has a hidden function */
  contractUnit(ids) {
    const { shares, hidden } = this;
    const sites = ids.flatMap(shares.getSites).filter((site) => hidden.nodes[site.node]);
    const pendingArcs = ids.flatMap((id) => this.pendingArcs[id] ?? []);
    const pool = this.createPool(
      sumOver(sites, (site) => site.self + site.received),
      pendingArcs,
    );
    const incoming = shares.getIncoming(ids[0]).filter((arc) => hidden.functions[arc.callee]);
    const receivers = incoming.filter(
      (arc) => arc.node >= 0 && !(arc.isInner && hidden.nodes[arc.node]),
    );
    this.divideCyclePool(receivers, pool.cost);
    const unitCost = shares.unitCosts[ids[0]];
    const hasVisibleCost = unitCost > 0 && snapShare(pool.cost / unitCost) < 1;
    const getShare = (/** @type {Arc} */ arc) => shares.arcShares.get(arc) ?? 0;
    for (const arc of receivers) this.chargeReceiver(arc, getShare(arc), pool, hasVisibleCost);

    const retained = snapShare(1 - sumOver(receivers, getShare));
    for (const id of ids) if (hidden.functions[id]) this.model.memberTotals[id] *= retained;
    for (const site of sites) {
      site.movedShare = 1 - retained;
      site.received *= retained;
    }
    if (!retained) return;
    for (const arc of pendingArcs)
      this.finalArcs.push({ ...arc, calls: arc.calls * retained, cost: arc.cost * retained });
    for (const arc of incoming) if (arc.node < 0) this.finalArcs.push(arc);
  }
}

/**
 * @param {ArcModel} model
 * @param {import("./arc_selection.js").Marks} hidden marks a node if its whole inline chain is hidden
 */
export function contractHidden(model, hidden) {
  const contraction = new Contraction(model, hidden);
  for (const arc of model.arcs) if (!hidden.functions[arc.callee]) contraction.addPendingArc(arc);
  for (const ids of model.units)
    if (ids.some((id) => hidden.functions[id])) contraction.contractUnit(ids);
  model.arcs = contraction.finalArcs;
}
