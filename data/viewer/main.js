// Starts the viewer, and draws the page whenever the state changes.
import { app, loadApp, searchMatches } from "./app.js";
import { byId, fill, focusView, h } from "./dom.js";
import { listenToInspector, renderInspector } from "./inspector.js";
import { listenToKeys } from "./keys.js";
import { whenListingLoads } from "./listings.js";
import { selectNext } from "./parts.js";
import { shareButtons } from "./share.js";
import { followAddress, preference, state, update } from "./state.js";
import { renderTimeStrip } from "./time_strip.js";
import { buildToolbar, renderToolbar } from "./toolbar.js";
import { createCapture } from "./views/capture.js";
import { createCompare } from "./views/compare.js";
import { createFlame } from "./views/flame.js";
import { createFunctions } from "./views/functions.js";
import { createSource } from "./views/source.js";
import { createSummary } from "./views/summary.js";
import { createTree } from "./views/tree.js";

/** @type {Map<string, import("./app.js").View>} Those that the capture supports, in the order of their tabs. */
const views = new Map();

const currentView = () => /** @type {import("./app.js").View} */ (views.get(state.view));

/** @param {number} by */
function stepOn(by) {
  const { step } = currentView();
  if (step && (state.view !== "source" || !state.search)) step(by);
  else selectNext(searchMatches(), by);
}

function createViews() {
  const { metrics, functions } = app.profile;
  const hasCode = functions.length > 0;
  const hasCallers = hasCode && metrics.some((metric) => metric.totals !== "none");
  const makers = {
    summary: createSummary,
    functions: hasCode && createFunctions,
    flame: hasCallers && createFlame,
    tree: hasCallers && createTree,
    source: hasCode && createSource,
    compare: app.base && createCompare,
    capture: createCapture,
  };
  for (const [name, create] of Object.entries(makers)) if (create) views.set(name, create());
  const panels = [...views].map(([name, { element }]) =>
    h(
      "div.panel",
      { id: `view-${name}`, role: "tabpanel", "aria-labelledby": `tab-${name}` },
      element,
    ),
  );
  fill(byId("views"), panels);
}

function createTabs() {
  const names = [...views.keys()];
  const tabs = names.map((view, i) => {
    const onkeydown = (/** @type {KeyboardEvent} */ { key }) => {
      const next = { ArrowRight: i + 1, ArrowLeft: i - 1, Home: 0, End: -1 }[key];
      if (next === undefined) return;
      update({ view: names.at(next % names.length) });
      byId(`tab-${state.view}`).focus();
    };
    const attributes = {
      id: `tab-${view}`,
      role: "tab",
      "aria-controls": `view-${view}`,
      title: `Key ${i + 1}`,
    };
    return h(
      "button",
      { ...attributes, onkeydown, onclick: () => update({ view }) },
      view[0].toUpperCase() + view.slice(1),
    );
  });
  fill(byId("tabs"), tabs);
}

const firstView = () => (app.base ? "compare" : "summary");

function renderPage() {
  const hadFocus = document.activeElement;
  if (!views.has(state.view)) state.view = firstView();
  for (const name of views.keys()) {
    const isCurrent = name === state.view;
    byId(`view-${name}`).classList.toggle("away", !isCurrent);
    byId(`tab-${name}`).setAttribute("aria-selected", String(isCurrent));
    byId(`tab-${name}`).tabIndex = isCurrent ? 0 : -1;
  }
  renderToolbar(stepOn);
  renderTimeStrip();
  renderInspector();
  currentView().render();
  if (hadFocus?.closest(".away")) focusView();
}

/** Paper gets the summary and the current view, in light colours. */
function preparePrinting() {
  let theme = "";
  addEventListener("beforeprint", () => {
    theme = preference("theme");
    document.documentElement.dataset.theme = "light";
    views.get("summary")?.render();
    renderPage();
  });
  addEventListener("afterprint", () => {
    document.documentElement.dataset.theme = theme;
    renderPage();
  });
}

async function startViewer() {
  preference("theme");
  await loadApp();
  createViews();
  createTabs();
  buildToolbar(() => shareButtons(currentView()));
  listenToInspector();
  listenToKeys({ names: [...views.keys()], current: currentView, step: stepOn });
  preparePrinting();
  whenListingLoads(renderPage);
  addEventListener("resize", renderTimeStrip);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", renderPage);
  document.body.classList.add("live");
  const { metric, inlines, relative } = app.report;
  followAddress({ metric, inlines, relative }, renderPage);
}

await startViewer();
