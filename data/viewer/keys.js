// The keys that work anywhere in the report.
import { currentSlice } from "./app.js";
import { byId, focusView } from "./dom.js";
import { filterSelection, showSource } from "./inspector.js";
import { copyLink, copyMarkdown } from "./share.js";
import { preference, state, toggle, update } from "./state.js";
import { openHelp } from "./toolbar.js";

/** On a layout that is not Latin, the letter that a Latin one has in the key's place. @param {KeyboardEvent} event */
function keyOf({ key, code, shiftKey }) {
  if (/^Digit\d$/.test(code) && !/^[/?]$/.test(key))
    return shiftKey && !/\d/.test(key) ? "" : code.slice(5);
  if (!/^Key[A-Z]$/.test(code) || /^[ -~]$/.test(key)) return key;
  return shiftKey ? code.slice(3) : code.slice(3).toLowerCase();
}

function stepBack() {
  if (state.search) update({ search: "" });
  else if (state.zoom.length) update({ zoom: [] });
  else update({ fn: "", module: "", line: "" });
}

/** @param {{names: string[], current: () => import("./app.js").View, step: (by: number) => void}} views */
export function listenToKeys({ names, current, step }) {
  /** @type {Record<string, () => unknown>} */
  const actions = {
    "/": () => /** @type {HTMLInputElement} */ (byId("search")).select(),
    "?": openHelp,
    n: () => step(1),
    N: () => step(-1),
    f: () => filterSelection("focus"),
    x: () => filterSelection("exclude"),
    h: () => filterSelection("hide"),
    r: () => !currentSlice().fromArcs && toggle("fold"),
    s: showSource,
    a: () => update({ view: "source", asm: state.view !== "source" || !state.asm }),
    i: () => toggle("inlines"),
    v: () => toggle("invert"),
    b: () => state.view === "compare" && toggle("before"),
    y: copyLink,
    c: () => copyMarkdown(current()),
    ...Object.fromEntries(names.map((view, i) => [i + 1, () => update({ view })])),
  };
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const { view } = state;
    if (
      event.ctrlKey ||
      event.altKey ||
      event.metaKey ||
      event.isComposing ||
      target.closest("dialog[open]")
    )
      return;
    if (event.key.startsWith("Arrow") && target === document.body) return focusView();
    if (event.key === "Escape") stepBack();
    else if (event.key === "Enter" && target.id === "search") step(1);
    else if (
      target.matches("input, select") ||
      preference("keys") === "off" ||
      !Object.hasOwn(actions, keyOf(event))
    )
      return;
    else actions[keyOf(event)]();
    event.preventDefault();
    if (target.id === "search") target.blur();
    if (target.id === "search" || state.view !== view || /^\d$/.test(keyOf(event))) focusView();
  });
}
