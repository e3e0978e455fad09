// Taking things out of the report: links, tables, pictures and commands.
import { app, chosenTicks, currentSlice } from "./app.js";
import { button, h, toast } from "./dom.js";
import { shellWords } from "./format.js";
import { fragmentOf, state } from "./state.js";

/** @typedef {(string | number)[][]} Table @typedef {import("./app.js").View} View */

/** @param {number} value @param {number} digits */
const plain = (value, digits) =>
  Number.isNaN(value)
    ? ""
    : String(
        Math.abs(value) >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)),
      );

/** Appends the column `Estimated` if the filters are. Comparisons are unfiltered. @param {Table} table */
const addEstimatedColumn = (table) =>
  currentSlice().metric.hasEstimatedFilters && state.view !== "compare"
    ? table.map((row, index) => [...row, index ? "yes" : "Estimated"])
    : table;

/** A spreadsheet takes no field for a formula. @param {Table} table */
function toCsv(table) {
  const field = (/** @type {string | number} */ value) =>
    typeof value === "number"
      ? plain(value, 12)
      : `"${value.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
  return table.map((row) => `${row.map(field).join(",")}\r\n`).join("");
}

/** @param {Table} table */
function toMarkdown([titles, ...rows]) {
  const cell = (/** @type {string | number} */ value) =>
    typeof value === "number"
      ? plain(value, 3)
      : value.replace(/[\\`*_[\]<>|&~$@#!]/g, "\\$&").replace(/\s+/g, " ");
  const rule = titles.map((_, i) => (typeof rows[0]?.[i] === "number" ? "--:" : "---"));
  return [titles.map(cell), rule, ...rows.map((row) => row.map(cell))]
    .map((cells) => `| ${cells.join(" | ")} |\n`)
    .join("");
}

/** An expression for the command line that matches just these names. @param {string[]} names */
const exactly = (names) =>
  `^(${[...new Set(names)].map((name) => name.replace(/[\\^$.|?*+()[{]/g, "\\$&")).join("|")})$`;

/** The command that prints the figures on show. */
function commandLine() {
  const { profile, report } = app;
  const { metric, filters } = currentSlice();
  const namesIn = (/** @type {Uint8Array[]} */ sets) =>
    profile.functions.filter((fn) => sets.some((marks) => marks[fn.id])).map((fn) => fn.name);
  const command = { flame: "graph", tree: "graph", source: "annotate" }[state.view] ?? "flat";
  const words = ["profkit", command, ...report.arguments];
  const chosen = profile.find(state.fn, state.module);
  if (metric.name !== report.metric) words.push("--metric", metric.name);
  if (state.view === "functions" && state.by !== "function") words.push("--by", state.by);
  if (state.inlines) words.push("--inlines");
  if (command !== "flat" && chosen) words.push("--function", exactly([chosen.name]));
  if (command === "annotate" && state.asm) words.push("--asm");
  const thread = profile.threads[filters.thread];
  if (thread)
    words.push("--thread", thread.number < 0 ? exactly([thread.name]) : `tid=${thread.number}`);
  if (chosenTicks()) words.push("--time", state.time);
  if (filters.focus.length) words.push("--focus", exactly(namesIn(filters.focus.slice(-1))));
  if (filters.exclude.length) words.push("--exclude", exactly(namesIn(filters.exclude)));
  if (filters.hide.length) words.push("--hide", exactly(namesIn(filters.hide)));
  return shellWords(words);
}

/** @param {string} text @param {string} done */
async function copy(text, done) {
  try {
    await navigator.clipboard.writeText(text);
    toast(done);
  } catch {
    prompt("The browser keeps this page from the clipboard. Copy from here:", text);
  }
}

/** @param {string} text @param {string} extension @param {string} type */
function download(text, extension, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: `${app.report.title}-${state.view}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const copyLink = () => copy(location.href.split("#")[0] + fragmentOf(), "Link copied");

/** @param {View} view */
export const copyMarkdown = ({ table }) =>
  table && copy(toMarkdown(addEstimatedColumn(table())), "Table copied as Markdown");

/** @param {View} view */
export function shareButtons(view) {
  const { table, picture } = view;
  const several = currentSlice().filters.focus.length > 1;
  return [
    button("Copy link", copyLink, { key: "y" }),
    button("Copy command", () =>
      copy(
        commandLine(),
        several ? "Copied, with the last focus only: the command takes one" : "Command copied",
      ),
    ),
    table && button("Copy table as Markdown", () => copyMarkdown(view), { key: "c" }),
    table &&
      button("Save table as CSV", () =>
        download(toCsv(addEstimatedColumn(table())), "csv", "text/csv"),
      ),
    picture &&
      button("Save flame graph as SVG", () =>
        download(new XMLSerializer().serializeToString(picture()), "svg", "image/svg+xml"),
      ),
    button("Print", () => print()),
  ];
}
