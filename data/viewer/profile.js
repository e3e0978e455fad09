// A profile as typed arrays. Its stacks form one tree in preorder, with a node for each frame,
// inlined or not, so that the nodes below n are those from n + 1 up to end[n].
import { markChains } from "./arc_filter.js";
import { readBlock, runningSum } from "./blocks.js";
import { baseName, registerElisions } from "./format.js";

/**
 * @typedef {{name: string, unit: string, whole: number, countedBy: number,
 *   totals: "none" | "exact" | "measured" | "estimated", isLowerBound: number,
 *   isPerCallLowerBound: number, hasStacks: number, hasEstimatedFilters?: boolean}} Metric
 *   For mixed runs, `totals` is the least exact of their methods.
 * @typedef {{id: number, name: string, symbol: string, module: number, file: number,
 *   line: number, scope: string, unresolved: boolean, hidden: boolean, cycle: number,
 *   key: string, twin: string}} Func `key` names it in links; `twin` tells it from its namesakes.
 * @typedef {{count: number, parent: Int32Array, end: Int32Array, fn: Int32Array,
 *   inlined: Uint8Array}} Nodes
 * @typedef {{runClass: number, unitOf: Float64Array, values: Float64Array, costs: Float64Array,
 *   calls: Float64Array, totals: Float64Array}} ArcClass
 *   One metric in the runs of one class that has arcs: by function, sample, arc, arc and function.
 */

const UNRESOLVED = 1;
const HIDDEN = 2;
const FOCUSED = 4;
const EXCLUDED = 8;

/** `rises[n]` is how many levels node n lies above a child of node n - 1. @param {Float64Array} rises */
function parentsOf(rises) {
  const parent = new Int32Array(rises.length);
  for (let n = 0; n < rises.length; n++) {
    let above = n - 1;
    for (let left = rises[n]; left > 0; left--) above = parent[above];
    parent[n] = above;
  }
  return parent;
}

/** @param {Int32Array} parent */
function endsOf(parent) {
  const end = new Int32Array(parent.length);
  for (let n = parent.length; n--;) {
    end[n] ||= n + 1;
    if (parent[n] >= 0) end[parent[n]] ||= end[n];
  }
  return end;
}

/**
 * A stack's location is stored as its rank among those ever seen below its parent's.
 * @param {import("./blocks.js").Columns} columns @param {Int32Array} parent
 */
function locationsOf(columns, parent) {
  const start = runningSum(columns["follower.start"]);
  const followers = columns["follower.location"];
  const rank = columns["stack.rank"];
  const location = new Int32Array(parent.length);
  for (let n = 0; n < parent.length; n++)
    location[n] = followers[start[parent[n] < 0 ? 0 : location[parent[n]] + 1] + rank[n]];
  return location;
}

/** Gives every inlined frame a node. @param {import("./blocks.js").Columns} columns */
function expandStacks(columns) {
  const stackParent = parentsOf(columns["stack.rise"]);
  const stackLocation = locationsOf(columns, stackParent);
  const innermost = new Int32Array(columns["location.frame"]);
  const outer = new Int32Array(columns["frame.outer"]).map((id) => id - 1);
  const functionOf = new Int32Array(columns["frame.function"]);
  const depth = new Int32Array(outer.length);
  outer.forEach((above, id) => (depth[id] = above < 0 ? 1 : depth[above] + 1));

  const leaf = new Int32Array(stackParent.length);
  let count = 0;
  for (let s = 0; s < leaf.length; s++) leaf[s] = (count += depth[innermost[stackLocation[s]]]) - 1;
  const [parent, fn, frame, location] = [0, 0, 0, 0].map(() => new Int32Array(count));
  const inlined = new Uint8Array(count);
  for (let s = 0; s < leaf.length; s++) {
    for (let n = leaf[s], at = innermost[stackLocation[s]]; at >= 0; n--, at = outer[at]) {
      frame[n] = at;
      fn[n] = functionOf[at];
      location[n] = stackLocation[s];
      inlined[n] = outer[at] >= 0 ? 1 : 0;
      parent[n] = inlined[n] ? n - 1 : stackParent[s] < 0 ? -1 : leaf[stackParent[s]];
    }
  }
  return { nodes: { count, parent, end: endsOf(parent), fn, inlined, frame, location }, leaf };
}

export class Profile {
  /** @param {Awaited<ReturnType<typeof readBlock>>} block */
  constructor({ json, columns }) {
    /** @type {Metric[]} */ this.metrics = json.metrics;
    /** @type {string[]} */ this.modules = json.modules;
    /** @type {string[]} The first is "". */ this.files = json.files;
    /** @type {{label: string, name: string, number: number}[]} */ this.threads = json.threads;
    /** @type {string} Lists the runs that rule out stack filters. */
    this.runsWithoutCallers = json.runsWithoutCallers;
    /** @type {string} Lists the runs that rule out the thread filter. */
    this.runsWithoutThreads = json.runsWithoutThreads;
    this.columns = columns;
    /** @type {Func[]} */
    this.functions = Array.from(columns["function.module"], (module, id) => ({
      id,
      name: json.names[2 * id],
      symbol: json.names[2 * id + 1],
      module,
      file: columns["function.file"][id],
      line: columns["function.line"][id],
      scope: baseName(this.files[columns["function.scope"][id]]),
      unresolved: (columns["function.flags"][id] & UNRESOLVED) !== 0,
      hidden: (columns["function.flags"][id] & HIDDEN) !== 0,
      cycle: columns["function.cycle"][id],
      key: json.names[2 * id],
      twin: "",
    }));
    for (const { id, name } of this.functions) registerElisions(name, json.elisions[id]);
    this.byName = Map.groupBy(this.functions, (fn) => fn.name);
    for (const twins of this.byName.values()) if (twins.length > 1) this.tellApart(twins);
    this.byKey = new Map(this.functions.map((fn) => [fn.key, fn]));

    const { nodes, leaf } = expandStacks(columns);
    this.nodes = nodes;
    this.frameFile = columns["frame.file"];
    this.frameLine = columns["frame.line"];
    this.sampleNode = runningSum(columns["sample.stack"]).map((stack) => leaf[stack]);
    this.sampleThread = columns["sample.thread"];
    for (const name of ["stack.rise", "stack.rank", "follower.location", "sample.stack"])
      delete columns[name];
    /** Calls that were counted or measured. `node` is the call site, or -1 if that is unknown. */
    this.arcs = Array.from(columns["arc.site"], (site, id) => ({
      node: site ? leaf[site - 1] : -1,
      callee: columns["arc.callee"][id],
      calls: columns["arc.calls"][id],
    }));
    this.hasInlined = columns["frame.outer"].some(Boolean);
    this.hasCalls = this.arcs.some((arc) => arc.calls > 0);

    /** @type {number} */
    this.classCount = json.classCount;
    /** Whether the command had stack filters, which the page must apply to runs with arcs. */
    this.hasFixedFilters = Boolean(json.fixedFilters);
    const mark = (/** @type {number} */ flag) => {
      const functions = Uint8Array.from(columns["function.flags"], (flags) =>
        flags & flag ? 1 : 0,
      );
      return markChains(this, functions, json.fixedFilters.inlines);
    };
    /** @type {import("./arc_selection.js").Marks[]} */
    this.fixedFocus = json.fixedFilters?.hasFocus ? [mark(FOCUSED)] : [];
    /** @type {import("./arc_selection.js").Marks[]} */
    this.fixedExclude = json.fixedFilters ? [mark(EXCLUDED)] : [];
  }

  /** @param {number} metric @param {number} runClass one that has arcs */
  getClassValues(metric, runClass) {
    const { columns } = this;
    return (
      columns[`class.value.${metric * this.classCount + runClass}`] ??
      columns[`sample.value.${metric}`]
    );
  }

  /** Unless runs are mixed, a class shares most of the profile's columns. @param {number} metric @returns {ArcClass[]} */
  getArcClasses(metric) {
    const { columns } = this;
    return Array.from({ length: this.classCount }, (_, runClass) => {
      const variant = metric * this.classCount + runClass;
      return {
        runClass,
        unitOf: columns[`class.unit.${variant}`],
        values: this.getClassValues(metric, runClass),
        costs: columns[`class.cost.${variant}`] ?? columns[`arc.cost.${metric}`],
        calls: columns[`class.calls.${variant}`] ?? columns["arc.calls"],
        totals: columns[`class.total.${variant}`] ?? columns[`function.total.${metric}`],
      };
    }).filter(({ unitOf }) => unitOf);
  }

  /** @param {Func[]} twins */
  tellApart(twins) {
    const seen = new Map();
    const scopes = Map.groupBy(twins, (fn) => fn.scope);
    for (const fn of twins) {
      const place = `${fn.name}@${this.modules[fn.module]}${fn.scope && `:${fn.scope}`}`;
      seen.set(place, (seen.get(place) ?? 0) + 1);
      fn.key = seen.get(place) > 1 ? `${place}:${seen.get(place)}` : place;
      const byScope = fn.scope && scopes.get(fn.scope)?.length === 1;
      fn.twin = byScope ? fn.scope : this.modules[fn.module];
    }
  }

  /** By key, or else by name if that leaves no doubt. @param {string} key */
  find(key, module = "") {
    const named = this.byName.get(key) ?? this.byName.get(key.replace(/@[^@]*$/, "")) ?? [];
    const fitting = named.filter((fn) => !module || this.modules[fn.module] === module);
    return this.byKey.get(key) ?? (fitting.length === 1 ? fitting[0] : undefined);
  }

  /** The call tree that the arcs suggest, for a capture without stacks. @param {number} metric */
  estimatedTree(metric) {
    const parent = parentsOf(this.columns[`tree.rise.${metric}`]);
    const fn = new Int32Array(this.columns[`tree.function.${metric}`]);
    const count = fn.length;
    /** @type {Nodes} */
    const nodes = { count, parent, end: endsOf(parent), fn, inlined: new Uint8Array(count) };
    return { nodes, self: this.columns[`tree.self.${metric}`] };
  }

  /** The address of a location that has no symbol. @param {number} location */
  address(location) {
    const [high, low] = ["high", "low"].map((half) => this.columns[`location.${half}`][location]);
    return `0x${((BigInt(high) << 32n) | BigInt(low)).toString(16)}`;
  }

  /** Such as "demo.c:44". @param {number} file @param {number} line */
  place(file, line) {
    return baseName(this.files[file]) + (line ? `:${line}` : "");
  }
}

/** @param {string} name */
export const loadProfile = async (name) => new Profile(await readBlock(name));
