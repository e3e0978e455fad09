// What the browser tests share. The program under test is $PROFKIT, and the browser $CHROMIUM.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launchBrowser } from "./browser.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const corpus = (path) => join(ROOT, "tests/corpus", path);
export const SOURCE = ["--source", join(ROOT, "data/samples/src")];
const SYMBOLS = ["--symbols", corpus("demo")];

/** The inputs of the demo, as four profilers recorded it. */
export const GMON = [corpus("gmon/x86_64-pie/demo"), corpus("gmon/x86_64-pie/gmon.out")];
export const STACKS = [corpus("pprof/cpu-x86_64/demo.prof"), ...SYMBOLS];
export const TIMED = [corpus("perf/threads/perf.data"), ...SYMBOLS];
export const GATOR = [corpus("gator/perf780-annotations/capture.apc"), ...SYMBOLS];

const folder = mkdtempSync(join(tmpdir(), "profkit-browser-"));
const browser = await launchBrowser();
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export function write(name, contents) {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
}

export const profkit = (...words) =>
  execFileSync(process.env.PROFKIT, words, { encoding: "utf8", stdio: "pipe", maxBuffer: 1e9 });

/** The rows of a command's table. */
export function commandRows(...words) {
  const [titles, ...rows] = profkit(...words, "--format", "tsv")
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => line.split("\t"));
  assert.ok(rows.length, `profkit ${words.join(" ")}: the table has no rows`);
  return rows.map((cells) => Object.fromEntries(titles.map((title, i) => [title, cells[i]])));
}

const reports = new Map();

function reportOf(inputs) {
  const key = JSON.stringify(inputs);
  if (!reports.has(key)) reports.set(key, join(folder, `report${reports.size}.html`));
  if (!existsSync(reports.get(key))) profkit("html", ...inputs, "-o", reports.get(key));
  return pathToFileURL(reports.get(key)).href;
}

/** A test whose body gets `open(inputs, fragment, options)`. It fails if a page that it opened
 * logs anything, or asks for anything. */
export function check(name, body) {
  test(name, async () => {
    const [pages, complaints] = [[], []];
    const open = async (inputs, fragment = "", options = {}) => {
      const url = reportOf(inputs);
      const permissions = ["clipboard-read", "clipboard-write"];
      const page = await browser.newPage({
        viewport: { width: 1440, height: 900 },
        permissions,
        ...options,
      });
      pages.push(page);
      page.on("console", (message) => complaints.push(message.text()));
      page.on("pageerror", (error) => complaints.push(error.stack || error.message));
      page.on("dialog", (dialog) => complaints.push(dialog.message()) && dialog.dismiss());
      page.on(
        "request",
        (request) => request.url().startsWith(url) || complaints.push(request.url()),
      );
      await page.goto(`${url}#${fragment}`);
      if (options.javaScriptEnabled !== false) await ready(page);
      return page;
    };
    try {
      await body(open);
    } finally {
      await Promise.all(pages.map((page) => page.close()));
      assert.deepEqual(complaints, []);
    }
  });
}

export const ready = (page) => page.waitForSelector("body.live");

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export const view = (page) => page.locator(".panel:not(.away)");
export const chosenRow = (page) => view(page).locator('tr[aria-selected="true"]').first();
export const stateOf = (page) =>
  page.evaluate(() => location.hash.slice(1)).then((hash) => new URLSearchParams(hash));
export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

export async function share(page, action) {
  await page.getByRole("button", { name: "Share", exact: true }).click();
  await page.getByRole("button", { name: action }).click();
}

export async function saved(page, action) {
  const [download] = await Promise.all([page.waitForEvent("download"), share(page, action)]);
  return readFileSync(await download.path(), "utf8");
}

/** The rows of the current view, as a reader would export them. */
export async function tableOf(page) {
  const fields = (line) =>
    Array.from(
      `${line},`.matchAll(/"((?:[^"]|"")*)",|([^,]*),/g),
      ([, text, number]) => text?.replaceAll('""', '"') ?? Number(number),
    );
  const [titles, ...rows] = (await saved(page, "Save table as CSV"))
    .trimEnd()
    .split("\r\n")
    .map(fields);
  return rows.map((cells) => Object.fromEntries(titles.map((title, i) => [title, cells[i]])));
}
