// Call trees with one branch per function per path. A branch is made only when it is looked at.

/** @typedef {import("./slice.js").Layer} Layer */

export class Branch {
  /** Its children are its callers. */
  upward = false;
  depth = 0;

  /** @param {Layer} layer @param {Branch | null} parent @param {number} fn -1 for the root */
  constructor(layer, parent, fn, upward = parent?.upward ?? false) {
    this.layer = layer;
    this.parent = parent;
    this.fn = fn;
    this.upward = upward;
    this.depth = parent ? parent.depth + 1 : 0;
    this.self = 0;
    this.total = 0;
    this.inlined = true;
    /** @type {number[]} */ this.nodes = [];
    /** @type {number[]} The cost that each node stands for. */ this.costs = [];
    /** @type {Branch[] | undefined} */ this.known = undefined;
  }

  /** @param {number} node @param {number} cost */
  take(node, cost) {
    this.nodes.push(node);
    if (this.upward) this.costs.push(cost);
    this.total += cost;
    if (!this.upward || (this.parent?.fn ?? 0) < 0) this.self += this.layer.self[node];
    this.inlined &&= this.layer.inlined[node] === 1;
  }

  /** Widest first. @returns {Branch[]} */
  get children() {
    if (this.known) return this.known;
    const { count, fn, end, shown, up, self, total } = this.layer;
    /** @type {Map<number, Branch>} */
    const children = new Map();
    const add = (/** @type {number} */ node, /** @type {number} */ cost) => {
      let child = children.get(fn[node]);
      if (!child) children.set(fn[node], (child = new Branch(this.layer, this, fn[node])));
      child.take(node, cost);
    };
    const addBelow = (/** @type {number} */ n, /** @type {number} */ last) => {
      for (; n < last; n = shown[n] ? end[n] : n + 1) if (shown[n] && total[n]) add(n, total[n]);
    };
    if (this.fn < 0 && this.upward) self.forEach((cost, node) => cost && add(node, cost));
    else if (this.fn < 0) addBelow(0, count);
    else if (this.upward)
      this.nodes.forEach((node, i) => up[node] >= 0 && add(up[node], this.costs[i]));
    else for (const node of this.nodes) addBelow(node + 1, end[node]);
    this.known = [...children.values()].sort(
      (a, b) => Math.abs(b.total) - Math.abs(a.total) || a.fn - b.fn,
    );
    return this.known;
  }

  /** From below the root down to this one. */
  path() {
    const path = [];
    for (let at = /** @type {Branch} */ (this); at.parent; at = at.parent) path.push(at);
    return path.reverse();
  }
}

/** @param {import("./slice.js").Slice} slice @param {boolean} upward */
export function wholeTree(slice, upward) {
  return slice.once(`tree ${upward}`, () => {
    const root = new Branch(slice.treeLayer(), null, -1, upward);
    root.total = slice.shown;
    root.inlined = false;
    return root;
  });
}

/**
 * All the callers, or all the callees, of a function's outermost calls.
 * @param {import("./slice.js").Slice} slice @param {number} id @param {boolean} upward
 */
export function treeAround(slice, id, upward) {
  return slice.once(`around ${id} ${upward}`, () => {
    const layer = slice.treeLayer();
    const { count, fn, end, shown, total } = layer;
    const root = new Branch(layer, null, id, upward);
    for (let n = 0; n < count; n = fn[n] === id && shown[n] ? end[n] : n + 1)
      if (fn[n] === id && shown[n] && total[n]) root.take(n, total[n]);
    return root;
  });
}
