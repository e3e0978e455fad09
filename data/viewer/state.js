// All that the reader has chosen. It lives in the address's fragment, and names things by name, so
// that a link still works on a report that was made again.

const DEFAULTS = {
  view: "",
  fn: "",
  module: "",
  line: "",
  metric: "",
  thread: "",
  time: "",
  search: "",
  by: "function",
  sort: "",
  layout: "",
  inlines: false,
  invert: false,
  butterfly: false,
  fold: false,
  relative: false,
  asm: false,
  before: false,
  shares: false,
  noise: false,
  lanes: false,
  zoom: /** @type {string[]} */ ([]),
  focus: /** @type {string[]} */ ([]),
  exclude: /** @type {string[]} */ ([]),
  hide: /** @type {string[]} */ ([]),
};

/** @typedef {typeof DEFAULTS} State */

/** Back does not step through changes of these. */
const FLEETING = ["fn", "module", "line", "search", "sort", "noise", "lanes"];

export const state = { ...DEFAULTS };
let onChange = () => {};

/** @param {Partial<State>} [changes] */
export function fragmentOf(changes) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ ...state, ...changes })) {
    if (Array.isArray(value)) for (const item of value) query.append(name, item);
    else if (value !== DEFAULTS[/** @type {keyof State} */ (name)])
      query.set(name, typeof value === "boolean" ? String(Number(value)) : value);
  }
  return `#${query}`.replace(/%3A|%40|%2F/g, decodeURIComponent);
}

/** @param {string} fragment @returns {State} */
export function parseFragment(fragment) {
  const query = new URLSearchParams(fragment.replace(/^#/, ""));
  const entries = Object.entries(DEFAULTS).map(([name, usual]) => {
    if (Array.isArray(usual)) return [name, query.getAll(name)];
    const value = query.get(name);
    return [name, value === null ? usual : typeof usual === "boolean" ? value === "1" : value];
  });
  return Object.fromEntries(entries);
}

/** @param {Partial<State>} changes */
export function update(changes) {
  const lasting = () =>
    JSON.stringify(state, (name, value) => (FLEETING.includes(name) ? 0 : value));
  const before = lasting();
  Object.assign(state, changes);
  try {
    history[lasting() === before ? "replaceState" : "pushState"](null, "", fragmentOf());
  } catch {
    // A preview's sandbox, or a limit on how often the address may change: the page works without.
  }
  onChange();
}

/** @param {"inlines" | "invert" | "butterfly" | "fold" | "relative" | "asm" | "before" | "noise" | "lanes"} name */
export function toggle(name) {
  const reshapes = name === "invert" || name === "butterfly" || name === "fold";
  update({ [name]: !state[name], ...(reshapes && { zoom: [] }) });
}

/** @param {Partial<State>} defaults the report's own @param {() => void} listener */
export function followAddress(defaults, listener) {
  Object.assign(DEFAULTS, defaults);
  onChange = listener;
  const follow = () => {
    Object.assign(state, parseFragment(location.hash));
    onChange();
  };
  addEventListener("popstate", follow);
  follow();
}

/** Settings that belong to the reader, and not to a link. @param {string} name @param {string} [value] */
export function preference(name, value) {
  const { dataset } = document.documentElement;
  if (value !== undefined) dataset[name] = value;
  try {
    if (value !== undefined) localStorage.setItem(`profkit.${name}`, value);
    dataset[name] ??= localStorage.getItem(`profkit.${name}`) ?? "";
  } catch {
    // Storage may be denied to a local file: the setting then lasts until the page is closed.
  }
  return dataset[name] ?? "";
}
