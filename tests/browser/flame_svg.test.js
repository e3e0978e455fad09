// The script of the standalone flame graph.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { GMON, check, profkit, write } from "./support.js";

const LONG_NAME = "void ns::box<int>::scan(char const*)";

check("the SVG zooms, searches and resets", async (open) => {
  const stacks = write("svg.folded", `main;parse;${LONG_NAME} 100\nmain;draw 900\n`);
  const url = pathToFileURL(write("flame.svg", profkit("flamegraph", stacks))).href;
  const page = await (await open(GMON)).context().browser().newPage();
  await page.goto(url);
  const scan = page.locator("#frames g", { hasText: "scan" });
  const readLabel = () => scan.locator("text").textContent();
  assert.equal(await readLabel(), "ns::box::scan");

  await scan.locator("rect").click();
  assert.equal(await readLabel(), LONG_NAME);
  assert.equal(await page.locator("#frames .hidden").count(), 1);
  assert.match(await page.locator("#status").textContent(), /scan.* · 100, 10\.0%$/);

  page.once("dialog", (dialog) => dialog.accept("parse|scan"));
  await page.keyboard.press("/");
  assert.match(await page.locator("#status").textContent(), /^10\.0% of the graph/);
  assert.equal(await page.locator("#frames .match").count(), 2);

  await page.keyboard.press("Escape");
  assert.equal(await readLabel(), "ns::box::scan");
  assert.equal(await page.locator("#frames .hidden, #frames .match").count(), 0);
  await page.close();
});

check("the HTML report has the short forms of the command line", async (open) => {
  const name = `void outer::box<${"long_argument, ".repeat(9)}int>::scan(char const*)`;
  const page = await open([write("short.folded", `main;${name} 100\n`)]);
  assert.ok(await page.locator("code", { hasText: "outer::box<…>::scan(…)" }).count());
});
