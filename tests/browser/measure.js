// Times a report in the browser, for the benchmark: node measure.js REPORT.html
// Prints JSON: the best of several milliseconds for each action, and the megabytes in use.
import { pathToFileURL } from "node:url";
import { launchBrowser } from "./browser.js";

const ROUNDS = 5;

/** Runs in the page. Each action is timed until its layout is done. */
function timeActions() {
  const times = {};
  const time = (name, action) => {
    const start = performance.now();
    action();
    document.body.getBoundingClientRect();
    times[name] = Math.max(times[name] ?? 0, performance.now() - start);
  };
  const press = (key, target = document.body) =>
    target.dispatchEvent(new KeyboardEvent("keydown", { key, code: "", bubbles: true }));
  const search = document.getElementById("search");
  const type = (value) => Object.assign(search, { value }).dispatchEvent(new Event("input"));

  time("view", () => press("2"));
  for (let i = 0; i < 3; i++) time("select", () => press("ArrowDown", document.activeElement));
  time("view", () => press("3"));
  for (let i = 0; i < 3; i++) time("select", () => press("ArrowDown", document.activeElement));
  time("zoom", () => press("Enter", document.activeElement));
  for (const text of ["n", "no", "nod", ""]) time("search", () => type(text));
  time("filter", () => press("f"));
  time("filter", () => press("h"));
  return times;
}

const browser = await launchBrowser();
const best = {};
for (let round = 0; round < ROUNDS; round++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(() => {
    new MutationObserver(() => {
      if (document.body?.classList.contains("live")) globalThis.usable ??= performance.now();
    }).observe(document, { subtree: true, attributeFilter: ["class"] });
  });
  await page.goto(pathToFileURL(process.argv[2]).href);
  await page.waitForSelector("body.live");
  const loading = await page.evaluate(() => ({
    readable: performance.getEntriesByName("first-contentful-paint")[0]?.startTime ?? Infinity,
    usable: globalThis.usable,
  }));
  const actions = await page.evaluate(timeActions);
  const tools = await page.context().newCDPSession(page);
  await tools.send("HeapProfiler.collectGarbage");
  const { usedSize, backingStorageSize } = await tools.send("Runtime.getHeapUsage");
  const figures = { ...loading, ...actions, megabytes: (usedSize + backingStorageSize) / 1e6 };
  for (const [name, value] of Object.entries(figures))
    best[name] = Math.min(best[name] ?? Infinity, value);
  await page.close();
}
await browser.close();
console.log(JSON.stringify(best));
