// The report, and what the state means in it: the slice, the selection, the search's matches.
import { hasBlock, readBlock, runningSum } from "./blocks.js";
import { flatRows } from "./flat.js";
import { percent, registerElisions } from "./format.js";
import { loadProfile } from "./profile.js";
import { Slice } from "./slice.js";
import { state, update } from "./state.js";

/**
 * @typedef {import("./profile.js").Profile} Profile
 * @typedef {import("./profile.js").Func} Func
 * @typedef {{title: string, metric: string, inlines: boolean, relative: boolean,
 *   arguments: string[],
 *   ownArguments: string[], filters: string, empty: string, baseline: string, warnings: string[], remarks: string[],
 *   details: string[], facts: [string, string][],
 *   modules: {name: string, share: number, symbols: string, lines: string, source: string,
 *     buildId: string, file: string, rejected: string, advice: string}[],
 *   runs: {path: string, total: number, outlier: string}[], runCount: number}} Report
 * @typedef {{tick: number, ticks: number, counters: {name: string, unit: string}[],
 *   channels: import("./time_strip.js").Lane[], at: Int32Array, sample: Int32Array,
 *   columns: import("./blocks.js").Columns}} Timeline
 *   `tick` is in nanoseconds. Each moment is `at` a tick, and is part of a `sample`.
 * @typedef {{element: HTMLElement, render: () => void, step?: (by: number) => void,
 *   table?: () => (string | number)[][], picture?: () => SVGElement}} View
 *   `step` serves the keys n and N; `table` and `picture` are for export.
 */

const HUES = 6;

export const app = {
  report: /** @type {Report} */ ({}),
  profile: /** @type {Profile} */ ({}),
  base: /** @type {Profile | undefined} */ (undefined),
  comparison: /** @type {import("./views/compare.js").Comparison | undefined} */ (undefined),
  /** @type {Map<string, number>} The heaviest modules. */
  hues: new Map(),
  timeline: /** @type {Timeline | undefined} */ (undefined),
};

/** @returns {Promise<Timeline>} */
async function loadTimeline() {
  const { json, columns } = await readBlock("time");
  const sample = new Int32Array(columns.sample);
  for (let i = 1; i < sample.length; i++) if (!columns.tick[i]) sample[i] += sample[i - 1];
  const at = runningSum(columns.tick);
  for (const name of ["tick", "sample"]) delete columns[name];
  return { ...json, columns, sample, at };
}

export async function loadApp() {
  const [report, profile] = await Promise.all([readBlock("report"), loadProfile("profile")]);
  app.report = report.json;
  app.profile = profile;
  if (hasBlock("base")) {
    const { json, columns } = await readBlock("comparison");
    app.comparison = { ...json, columns };
    for (const change of json.changes) registerElisions(change.name, change.elisions);
    app.base = await loadProfile("base");
  }
  if (hasBlock("time")) app.timeline = await loadTimeline();
  Object.assign(state, { metric: app.report.metric, inlines: app.report.inlines });
  const heavy = flatRows(currentSlice(), "module").filter(
    ({ name, self, total }) =>
      name !== "[unknown]" && name && Math.abs(shareOf(total || self)) >= 0.001,
  );
  for (const row of heavy.slice(0, HUES)) app.hues.set(row.name, app.hues.size);
}

/** Marks the function, or else all of the module, that has this name. @param {Profile} profile @param {string} name */
function marksFor(profile, name) {
  const found = profile.find(name);
  const module = found ? -1 : profile.modules.indexOf(name);
  if (!found && module < 0) return undefined;
  return Uint8Array.from(profile.functions, (fn) => Number(fn === found || fn.module === module));
}

/** The chosen stretch of time, in ticks. */
export function chosenTicks() {
  const time = app.timeline;
  if (!time || !/^[\d.]+:[\d.]+$/.test(state.time)) return undefined;
  const [from, to] = state.time
    .split(":")
    .map((seconds) => Math.round((Number(seconds) * 1e9) / time.tick));
  return from < to ? { from, to } : undefined;
}

/** @param {{from: number, to: number}} range @param {number} metric */
function valuesWithin({ from, to }, metric) {
  const values = new Float64Array(app.profile.sampleNode.length);
  const { at, sample, columns } = /** @type {Timeline} */ (app.timeline);
  columns[`value.${metric}`].forEach((value, i) => {
    if (at[i] >= from && at[i] < to) values[sample[i]] += value;
  });
  return values;
}

const getProfiles = () => (app.base ? [app.profile, app.base] : [app.profile]);

export const canFilter = () => getProfiles().every((profile) => !profile.runsWithoutCallers);

/** Costs that come from arcs were worked out for all threads. */
export const canFilterThreads = () => !app.profile.arcs.length && !app.profile.runsWithoutThreads;

/** @param {Profile} profile @returns {import("./slice.js").Filters} */
function filtersFor(profile) {
  const indexOf = (/** @type {string} */ name) =>
    profile.metrics.findIndex((metric) => metric.name === name);
  const marks = (/** @type {string[]} */ names) =>
    canFilter() ? names.flatMap((name) => marksFor(profile, name) ?? []) : [];
  const range = profile === app.profile && chosenTicks();
  return {
    metric: [indexOf(state.metric), indexOf(app.report.metric), 0].find((id) => id >= 0) ?? 0,
    thread: canFilterThreads()
      ? profile.threads.findIndex(({ label }) => label === state.thread)
      : -1,
    inlines: state.inlines,
    fold: state.fold,
    focus: marks(state.focus),
    exclude: marks(state.exclude),
    hide: marks(state.hide),
    values: range ? (metric) => valuesWithin(range, metric) : undefined,
  };
}

/** @type {Map<Profile, {key: string, slice: Slice}>} */
const slices = new Map();

export function currentSlice(profile = app.profile) {
  const { metric, thread, time, inlines, fold, focus, exclude, hide } = state;
  const key = JSON.stringify([metric, thread, time, inlines, fold, focus, exclude, hide]);
  let entry = slices.get(profile);
  if (entry?.key !== key)
    slices.set(profile, (entry = { key, slice: new Slice(profile, filtersFor(profile)) }));
  return entry.slice;
}

/** What a link names that this report lacks. */
export function staleNames() {
  const { profile } = app;
  const exists = (/** @type {string} */ name) => profile.find(name) || app.base?.find(name);
  const filters = [...state.focus, ...state.exclude, ...state.hide];
  return [
    !selected() && !exists(state.fn) && state.fn,
    !profile.metrics.some(({ name }) => name === state.metric) && state.metric,
    currentSlice().filters.thread < 0 && state.thread,
    !chosenTicks() && state.time,
    ...state.zoom.filter((name) => !exists(name)),
    ...filters.filter((name) => !(exists(name) || profile.modules.includes(name))),
  ].flatMap((name) => name || []);
}

export const selected = (profile = app.profile) =>
  state.fn ? profile.find(state.fn, state.module) : undefined;

/** The selection, or for a view that needs one, the costliest function. */
export const subject = () => selected() ?? flatRows(currentSlice(), "function")[0]?.fn;

/** The change of state that selects a function. @param {Func} fn */
export const selecting = (fn, line = 0, profile = app.profile) => ({
  fn: fn.key,
  module: profile.modules[fn.module],
  line: line ? String(line) : "",
});

/** @param {Func} fn */
export const select = (fn, line = 0) => update(selecting(fn, line));

/** @param {Func} fn */
export const openSource = (fn, line = 0) => update({ view: "source", ...selecting(fn, line) });

/** @param {number} cost */
export const shareOf = (cost, slice = currentSlice()) =>
  cost / ((state.relative ? Math.abs(slice.shown) : slice.metric.whole) || 1);

/** The prefix of a total that is not exact. @param {import("./profile.js").Metric} metric */
export const getTotalMark = (metric, isLowerBound = metric.isLowerBound) =>
  (isLowerBound ? "≥" : "") +
  (metric.totals === "estimated" || metric.hasEstimatedFilters ? "≈" : "");

/** @param {import("./profile.js").Metric} metric */
export const getPerCallMark = (metric) => getTotalMark(metric, metric.isPerCallLowerBound);

/** The prefix of a self cost or a call count: "≈" if the filters are estimated. */
export const getSelfMark = () => (currentSlice().metric.hasEstimatedFilters ? "≈" : "");

/** A self cost as a percentage, marked if it is an estimate. @param {number} cost */
export const formatSelfPercent = (cost) => (cost ? getSelfMark() : "") + percent(shareOf(cost));

/** A total as a percentage, marked if it is not exact. @param {number} cost */
export const totalText = (cost, slice = currentSlice()) =>
  (cost ? getTotalMark(slice.metric) : "") + percent(shareOf(cost, slice));

/** The name of the colour of a module's code. @param {string} module */
export const hueOf = (module) => (app.hues.has(module) ? `hue${app.hues.get(module)}` : "other");

/** Tests text against the search: a substring, or /an expression/. */
export function searchTest() {
  const expression = /^\/(.+)\/$/.exec(state.search)?.[1];
  try {
    const pattern = new RegExp(expression ?? state.search.replace(/[^\w\s]/g, "\\$&"), "i");
    return (/** @type {string} */ text) => pattern.test(text);
  } catch {
    return () => false;
  }
}

/** @type {Map<Profile, {search: string, marks: Uint8Array}>} */
const searches = new Map();

/** Marks the functions that match the search, if there is one. */
export function searchMarks(profile = app.profile) {
  if (!state.search) return undefined;
  if (searches.get(profile)?.search !== state.search) {
    const test = searchTest();
    const modules = profile.modules.map(test);
    const files = profile.files.map(
      (path, id) => id > 0 && test(state.search.includes("/") ? path : profile.place(id, 0)),
    );
    const marks = new Uint8Array(profile.functions.length);
    for (const fn of profile.functions)
      if (modules[fn.module] || files[fn.file] || test(fn.name)) marks[fn.id] = 1;
    searches.set(profile, { search: state.search, marks });
  }
  return searches.get(profile)?.marks;
}

/** The matching functions that have a cost, inlined or not, costliest first. */
export function searchMatches() {
  const marks = searchMarks();
  return flatRows(currentSlice(), "function", true).flatMap(({ fn }) =>
    fn && marks?.[fn.id] ? [fn] : [],
  );
}
