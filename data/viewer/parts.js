// The small pieces that several views show.
import { app, currentSlice, formatSelfPercent, hueOf, select, selecting } from "./app.js";
import { button, h } from "./dom.js";
import { shortenName } from "./format.js";
import { fragmentOf, state, toggle, update } from "./state.js";

/** @typedef {import("./profile.js").Func} Func @typedef {import("./dom.js").Child} Child */

/** A link to another state of the report. @param {Child} label @param {Partial<import("./state.js").State>} changes */
export function stateLink(label, changes, title = "") {
  const onclick = (/** @type {MouseEvent} */ event) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    update(changes);
  };
  return h("a", { href: fragmentOf(changes), onclick, title: title || undefined }, label);
}

/** @param {Func} fn @param {number} room in characters */
export const bareName = (fn, room) => h("code", { title: fn.name }, shortenName(fn.name, room));

/** A name, with what tells it from its twins. @param {Func} fn @param {number} room in characters */
export function functionName(fn, room) {
  return [
    bareName(fn, Math.max(room - fn.twin.length - (fn.cycle ? 9 : 0), 24)),
    fn.twin && h("span.aside", {}, fn.twin),
    fn.cycle > 0 &&
      h("span.tag", { title: "Functions that call each other in a circle" }, `cycle ${fn.cycle}`),
  ];
}

/** @param {Func} fn */
export const functionLink = (fn, room = 60) => stateLink(functionName(fn, room), selecting(fn));

/** @param {Child} label @param {Func} fn @param {number} line */
export const sourceLink = (label, fn, line) =>
  stateLink(label, { view: "source", ...selecting(fn, line) });

/** @param {Func} fn */
export const functionHue = (fn, profile = app.profile) => hueOf(profile.modules[fn.module]);

/** @param {string} module */
export const moduleName = (module) => [h(`span.swatch.${hueOf(module)}`), module];

/** A percentage beside a bar. @param {number} cost @param {number} largest what fills the bar @param {string} hue */
export function costBar(cost, largest, hue, text = formatSelfPercent(cost)) {
  const width = `${Math.min(Math.abs(cost / largest), 1) * 100 || 0}%`;
  const bar = cost !== 0 && h(`span.${hue}`, { style: { width } });
  return h("span.cost", {}, h("span.bar", {}, bar), h("span.figure", {}, text));
}

/** The prefixes of a share, in the order of share_bound in lib/analysis/bin_uncertainty.h. */
const SHARE_MARKS = ["", "≥", "≤", "≈"];

/**
 * What histogram bins leave unknown about the self share of `fn`: its prefix if any bin is
 * saturated, and the shares of the whole that it may lose and gain in bins that it shares.
 * @param {Func} fn
 */
export function getBinUncertainty(fn) {
  const { metric, filters } = currentSlice();
  const read = (/** @type {string} */ name) =>
    (metric.countedBy >= 0 &&
      app.profile.columns[`bins.${name}.${Number(filters.inlines)}`]?.[fn.id]) ||
    0;
  return { mark: SHARE_MARKS[read("bound")], loss: read("loss"), gain: read("gain") };
}

/** The self share of `fn`, marked if it is a bound. @param {Func} fn @param {number} self */
export const formatSelfShare = (fn, self) =>
  self ? getBinUncertainty(fn).mark + formatSelfPercent(self) : "";

export function legend() {
  const items = [...app.hues.keys()].map((module) => h("li", {}, moduleName(module)));
  const grey = app.profile.functions.some((fn) => functionHue(fn) === "other");
  return h(
    "ul.legend",
    { "aria-label": "Modules" },
    items,
    grey && h("li", {}, h("span.swatch.other"), "other"),
  );
}

/** @param {string} label @param {Parameters<typeof toggle>[0]} name @param {string} [key] */
export const toggleButton = (label, name, key) =>
  button(label, () => toggle(name), { key, pressed: state[name] });

/** Says so if the call tree is not what was recorded. */
export function estimateNote() {
  const { fromArcs, metric } = currentSlice();
  const source = metric.totals === "estimated" ? "call counts" : "caller-callee pairs";
  const extent = metric.hasStacks ? "partly " : "";
  return fromArcs && h("span.tag", {}, `≈ ${extent}estimated from ${source}`);
}

/** Selects the next of some functions, going round. @param {Func[]} functions @param {number} by */
export function selectNext(functions, by) {
  const at = functions.findIndex((fn) => fn.key === state.fn);
  const next = functions.at((at < 0 ? Math.min(by, 0) : at + by) % functions.length);
  if (next) select(next);
}

/** @param {string[]} messages */
export const banners = (messages) => messages.map((text) => h("p.banner", {}, text));
