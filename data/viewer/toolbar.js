// The controls at the top of the page, and the bar of the filters that are in force.
import {
  app,
  canFilter,
  canFilterThreads,
  chosenTicks,
  currentSlice,
  searchMarks,
  selected,
  shareOf,
  staleNames,
} from "./app.js";
import { button, byId, fill, h } from "./dom.js";
import { flatRows } from "./flat.js";
import { counted, shortenName, percent } from "./format.js";
import { actionButtons, hideModuleButton } from "./inspector.js";
import { stateLink, toggleButton } from "./parts.js";
import { parseFragment, preference, state, update } from "./state.js";

/** @param {string} label @param {[string, string][]} choices @param {"metric" | "thread"} name */
function chooser(label, choices, name) {
  const onchange = (/** @type {Event} */ event) =>
    update({ [name]: /** @type {HTMLSelectElement} */ (event.target).value });
  return h(
    "select",
    { id: name, "aria-label": label, onchange },
    choices.map(([value, text]) => h("option", { value }, text)),
  );
}

/** Opens the menu with its upper right or left corner at a point.
 * @param {import("./dom.js").Child} buttons @param {number} x @param {number} y */
export function openMenu(buttons, x, y) {
  const menu = /** @type {HTMLDialogElement} */ (byId("menu"));
  fill(menu, buttons);
  menu.showModal();
  menu.style.left = `${Math.max(4, Math.min(x, innerWidth - menu.offsetWidth - 8))}px`;
  menu.style.top = `${Math.max(4, Math.min(y, innerHeight - menu.offsetHeight - 8))}px`;
}

export const openHelp = () => /** @type {HTMLDialogElement} */ (byId("help")).showModal();

function switchTheme() {
  const dark = getComputedStyle(document.documentElement).colorScheme === "dark";
  const usual = matchMedia("(prefers-color-scheme: dark)").matches;
  preference("theme", dark !== usual ? "" : dark ? "light" : "dark");
  update({});
}

function searchBox() {
  const attributes = {
    id: "search",
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search functions, files and modules",
    spellcheck: false,
  };
  const box = /** @type {HTMLInputElement} */ (h("input", attributes));
  // A colleague's copy of the report lives at another path: only a link's fragment counts.
  box.addEventListener("input", () =>
    update(
      /#view=/.test(box.value)
        ? parseFragment(box.value.slice(box.value.indexOf("#view=")))
        : { search: box.value },
    ),
  );
  return box;
}

/** @param {() => import("./dom.js").Child} shareButtons */
export function buildToolbar(shareButtons) {
  const { metrics, threads } = app.profile;
  const { warnings } = app.report;
  const labels =
    threads.length > 1 && canFilterThreads()
      ? flatRows(currentSlice(), "thread").map((row) => row.name)
      : [];
  const share = button("Share", () =>
    openMenu(
      shareButtons(),
      share.getBoundingClientRect().left,
      share.getBoundingClientRect().bottom + 4,
    ),
  );
  const [theme, help] = [
    button("◐", switchTheme, { title: "Light or dark" }),
    button("?", openHelp, { title: "Keys and terms" }),
  ];
  for (const icon of [theme, help]) icon.setAttribute("aria-label", icon.title);
  fill(
    byId("controls"),
    warnings.length > 0 &&
      h(
        "span.warnings",
        {},
        stateLink(
          `⚠\ufe0e ${warnings.length}`,
          { view: "capture" },
          counted(warnings.length, "warning"),
        ),
      ),
    metrics.length > 1 &&
      chooser(
        "Metric",
        metrics.map(({ name }) => [name, name]),
        "metric",
      ),
    labels.length > 1 &&
      chooser(
        "Thread",
        [
          ["", "All threads"],
          ...labels.map((label) => /** @type {[string, string]} */ ([label, label])),
        ],
        "thread",
      ),
    searchBox(),
    share,
    theme,
    help,
  );

  const keys = /** @type {HTMLInputElement} */ (byId("keys"));
  keys.checked = preference("keys") !== "off";
  keys.addEventListener("change", () => preference("keys", keys.checked ? "" : "off"));
  for (const dialog of document.querySelectorAll("dialog"))
    dialog.addEventListener(
      "click",
      ({ target }) =>
        (target === dialog || /** @type {Element} */ (target).closest("button")) && dialog.close(),
    );
  byId("views").addEventListener("contextmenu", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (
      !getSelection()?.isCollapsed ||
      target.closest("a") ||
      !target.closest("canvas, .grid tbody")
    )
      return;
    if (!target.matches("canvas")) target.click();
    if (!selected()) return;
    event.preventDefault();
    openMenu([actionButtons(), hideModuleButton()], event.clientX, event.clientY);
  });
}

/** @param {string} kind @param {string} name @param {Partial<import("./state.js").State>} removal */
function chip(kind, name, removal) {
  const label = [h("span.muted", {}, kind), name && h("code", {}, shortenName(name, 40)), "×"];
  return h(
    "button.chip",
    { onclick: () => update(removal), "aria-label": `Remove ${kind} ${name}`, title: name },
    label,
  );
}

/** @param {(by: number) => void} step */
function searchStatus(step) {
  const marks = searchMarks();
  if (!marks) return undefined;
  const count = currentSlice()
    .present()
    .reduce((sum, id) => sum + marks[id], 0);
  const share = percent(shareOf(currentSlice().costThrough(marks))) || "0%";
  return [
    h(
      "span",
      { id: "found" },
      count ? `${counted(count, "function")}, ${share} of the profile` : "No function matches",
    ),
    count > 0 && [
      button("Next", () => step(1), { key: "n" }),
      button("Previous", () => step(-1), { key: "N" }),
    ],
  ];
}

/** @param {(by: number) => void} step */
export function renderToolbar(step) {
  for (const name of /** @type {const} */ (["metric", "thread", "search"])) {
    const control = /** @type {HTMLInputElement | null} */ (document.getElementById(name));
    if (control && control.value !== state[name]) control.value = state[name];
  }
  const { shown, metric } = currentSlice();
  const chips = [
    .../** @type {const} */ (["focus", "exclude", "hide"]).flatMap((kind) =>
      (canFilter() ? state[kind] : []).map((name) =>
        chip(kind, name, { [kind]: state[kind].filter((other) => other !== name) }),
      ),
    ),
    state.thread && canFilterThreads() && chip("thread", state.thread, { thread: "" }),
    chosenTicks() && chip("time", `${state.time.replace(":", "–")} s`, { time: "" }),
    state.fold && chip("recursion folded", "", { fold: false }),
  ].filter(Boolean);
  const reset = () =>
    update({
      focus: [],
      exclude: [],
      hide: [],
      thread: "",
      time: "",
      fold: false,
      relative: false,
    });
  const stale = staleNames();
  const hasIgnoredFilters =
    !canFilter() && [state.focus, state.exclude, state.hide].flat().length > 0;
  const isPart = chips.length > 0 || app.report.filters !== "";
  fill(
    byId("filters"),
    stale.length > 0 && h("span.warnings", {}, `Not in this report: ${stale.join(", ")}`),
    hasIgnoredFilters &&
      h("span.warnings", {}, "Focus, exclude and hide are ignored: some runs have no callers"),
    app.report.filters && h("span.muted", {}, `Made with ${app.report.filters}`),
    chips,
    searchStatus(step),
    isPart &&
      h(
        "span.status",
        { id: "showing" },
        `showing ${percent(shown / metric.whole) || "0%"} of the profile`,
      ),
    metric.hasEstimatedFilters &&
      h("span.tag", {}, "≈ costs and calls are estimated from caller-callee pairs"),
    isPart &&
      (state.relative || Math.abs(shown) < metric.whole) &&
      toggleButton("Count as 100%", "relative"),
    chips.length > 0 && button("Reset", reset),
  );
}
