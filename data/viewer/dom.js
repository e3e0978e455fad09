// Building elements. Strings only ever become text nodes, so no name is taken for markup.

/** @typedef {Node | string | false | null | undefined | any[]} Child */

/** @param {Child[]} children @returns {(Node | string)[]} */
const flatten = (children) =>
  children.flatMap((child) => (Array.isArray(child) ? flatten(child) : child ? [child] : []));

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element @param {Record<string, any>} attributes @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...flatten(children));
  return element;
}

/** @param {string} selector such as "td.number" @param {Record<string, any>} attributes @param {Child[]} children */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = build(document.createElement(tag), attributes, children);
  element.classList.add(...classes.filter(Boolean));
  return element;
}

/** @param {string} tag @param {Record<string, any>} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces an element's children, and gives the focus to the control in the place of the one that had it.
 * @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  const controls = () => [...element.querySelectorAll("button, select, input, a, [tabindex]")];
  const focused = document.activeElement;
  const place = focused && element.contains(focused) ? controls().indexOf(focused) : -1;
  element.replaceChildren(...flatten(children));
  if (place < 0) return;
  const heir = focused?.isConnected ? focused : (controls()[place] ?? controls().at(-1));
  /** @type {HTMLElement | undefined} */ (heir)?.focus({ preventScroll: true });
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Child} label @param {() => void} onclick @param {{key?: string, title?: string, pressed?: boolean}} [more] */
export function button(label, onclick, { key, title, pressed } = {}) {
  const attributes = { onclick, title, "aria-pressed": pressed, "aria-keyshortcuts": key };
  return h("button", attributes, label, key && h("kbd", { "aria-hidden": true }, key));
}

/** A row of buttons of which one is pressed.
 * @param {string} label @param {[string, string][]} choices values and their labels
 * @param {string} chosen @param {(value: string) => void} choose */
export function segments(label, choices, chosen, choose) {
  const buttons = choices.map(([value, text]) =>
    button(text, () => choose(value), { pressed: value === chosen }),
  );
  return h("div.segments", { role: "group", "aria-label": label }, buttons);
}

/** A short table, all of whose rows are in the page.
 * @param {string[]} titles those of figures start with "#" @param {Child[][]} rows */
export function plainTable(titles, rows) {
  const kind = (/** @type {number} */ i) => (titles[i].startsWith("#") ? "number" : "");
  const head = titles.map((title, i) =>
    h(`th.${kind(i)}`, { scope: "col" }, title.replace("#", "")),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell, i) => h(`td.${kind(i)}`, {}, cell)),
    ),
  );
  return h("table.plain", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

/** @param {string} title @param {Child[]} advice */
export const emptyState = (title, ...advice) =>
  h(
    "div.empty",
    {},
    h("h2", {}, title),
    advice.map((text) => text && h("p", {}, text)),
  );

/** The value of one of the style sheet's colours. @param {string} name */
export const themeColor = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Sizes a canvas to the device's pixels and clears it. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
export function prepareCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;

/** @param {string} message */
export function toast(message) {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 2500);
}

/** Tells a screen reader. @param {string} message */
export const announce = (message) => void (byId("spoken").textContent = message);

/** Calls `redraw` when an element of the current view changes size. @param {HTMLElement} element @param {() => void} redraw */
export function onResize(element, redraw) {
  new ResizeObserver(() => element.clientWidth && !element.closest(".away") && redraw()).observe(
    element,
  );
}

/** Gives the keys to the current view's table or graph. */
export function focusView() {
  const candidates = document.querySelectorAll(
    ".panel:not(.away) :is(.grid, .centre, .scroller.flame canvas)",
  );
  const main = [...candidates].find((element) => !element.closest("[hidden]"));
  /** @type {HTMLElement | undefined} */ (main)?.focus({ preventScroll: true });
}
