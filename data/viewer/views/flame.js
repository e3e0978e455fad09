// The flame graph: top-down, inverted, or a butterfly around the selection.
import {
  currentSlice,
  searchMarks,
  selected,
  selecting,
  shareOf,
  subject,
  totalText,
} from "../app.js";
import { treeAround, wholeTree } from "../branch.js";
import { button, fill, h } from "../dom.js";
import { FlameGraph } from "../flame_graph.js";
import { amount, percent } from "../format.js";
import { estimateNote, functionHue, legend, toggleButton } from "../parts.js";
import { state, update } from "../state.js";

/** @typedef {import("../branch.js").Branch} Branch @typedef {import("../slice.js").Slice} Slice */

/**
 * @param {Slice} slice @param {Branch} top
 * @param {Partial<import("../state.js").State>} zooming what else changes when a box is zoomed to
 * @returns {import("../flame_graph.js").Scene}
 */
export function sceneFor(slice, top, zooming = {}) {
  const { profile } = slice;
  const functionOf = (/** @type {Branch} */ branch) => profile.functions[branch.fn];
  const name = (/** @type {Branch} */ branch) => (branch.fn < 0 ? "all" : functionOf(branch).name);
  const choice = (/** @type {Branch} */ branch) =>
    branch.fn < 0 ? { fn: "", module: "", line: "" } : selecting(functionOf(branch), 0, profile);
  const describe = (/** @type {Branch} */ branch) => {
    const fn = functionOf(branch);
    const self = branch.self ? `, ${percent(shareOf(branch.self, slice))} self` : "";
    const figures = `${totalText(branch.total, slice)} total (${amount(branch.total, slice.metric.unit)})${self}`;
    const origin = fn && [
      profile.modules[fn.module],
      profile.place(fn.file, fn.line),
      branch.inlined && "inlined",
    ];
    return origin
      ? [name(branch), figures, origin.filter(Boolean).join(" · ")]
      : [name(branch), figures];
  };
  return {
    top,
    name,
    describe,
    selected: selected(profile)?.id ?? -1,
    marks: searchMarks(profile),
    color: (branch) => (branch.fn < 0 ? "other" : functionHue(functionOf(branch), profile)),
    share: (branch) => totalText(branch.total, slice),
    choose: (branch) => update(choice(branch)),
    open: (branch) =>
      update({
        ...choice(branch),
        ...zooming,
        zoom: branch.path().map((step) => functionOf(step).key),
      }),
  };
}

/** As much of the zoomed path as exists. @param {Slice} slice @param {Branch} root */
export function zoomedBranch({ profile }, root) {
  let branch = root;
  for (const key of state.zoom) {
    const id = profile.find(key)?.id;
    const next = branch.children.find((child) => child.fn === id);
    if (!next) break;
    branch = next;
  }
  return branch;
}

export const zoomOutButton = () =>
  state.zoom.length > 0 && button("Zoom out", () => update({ zoom: [] }), { key: "Esc" });

/** @param {Slice} slice @param {import("../profile.js").Func} fn */
function butterflyScene(slice, fn) {
  const scene = sceneFor(slice, treeAround(slice, fn.id, false));
  return { ...scene, callers: treeAround(slice, fn.id, true), open: scene.choose };
}

/** @returns {import("../app.js").View} */
export function createFlame() {
  const tools = h("div.tools");
  const flame = new FlameGraph();
  const render = () => {
    const slice = currentSlice();
    const centre = state.butterfly && subject();
    fill(
      tools,
      toggleButton("Inverted", "invert", "v"),
      toggleButton("Butterfly", "butterfly"),
      !slice.fromArcs && toggleButton("Fold recursion", "fold", "r"),
      zoomOutButton(),
      estimateNote(),
      legend(),
    );
    if (centre) flame.show(butterflyScene(slice, centre));
    else flame.show(sceneFor(slice, zoomedBranch(slice, wholeTree(slice, state.invert))));
  };
  return {
    element: h("div.view", {}, tools, flame.element),
    render,
    picture: () => flame.picture(),
  };
}
