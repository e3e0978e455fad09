// What was recorded, what was found for it, and what is missing.
import { app, currentSlice, hueOf } from "../app.js";
import { fill, h, plainTable } from "../dom.js";
import { counted, percent, scaleFor, shellWords } from "../format.js";
import { banners, costBar, moduleName } from "../parts.js";

/** @param {string} title @param {import("../dom.js").Child[]} content */
const titled = (title, ...content) => h("section", {}, h("h2", {}, title), content);

function modulesTable() {
  const rows = app.report.modules.map(
    ({ name, share, symbols, lines, source, buildId, file, rejected, advice }) => [
      percent(share),
      moduleName(name),
      ...[symbols, lines, source, buildId].map((text) =>
        advice && /^(no|exports|differs)$/.test(text) ? h("span.slower", {}, text) : text,
      ),
      [
        h("code", {}, file),
        [rejected && `Not used: ${rejected}`, advice && `${advice}.`].map(
          (note) => note && h("div.muted", {}, note),
        ),
      ],
    ],
  );
  return h(
    "div.wide",
    {},
    plainTable(["#Self", "Module", "Symbols", "Lines", "Source", "Build id", "File"], rows),
  );
}

function runsTable() {
  const { runs, runCount, metric } = app.report;
  const unit = app.profile.metrics.find(({ name }) => name === metric)?.unit ?? "";
  const largest = runs.reduce((most, run) => Math.max(most, run.total), 0);
  const rows = runs.map(({ path, total, outlier }) => [
    costBar(total, largest, hueOf(""), scaleFor(unit, largest)(total) || "0"),
    [h("code", {}, path), outlier && [" ", h("strong.slower", {}, "outlier"), ` ${outlier}`]],
  ]);
  const rest =
    runCount > runs.length &&
    h(
      "p.muted",
      {},
      `And ${counted(runCount - runs.length, "more run")}, which profkit runs lists.`,
    );
  return [h("div.wide.runs", {}, plainTable(["#Total", "Run"], rows)), rest];
}

/** Why a view is not there, and how to record for it. */
function missingViews() {
  const { metric, fromArcs } = currentSlice();
  const { runsWithoutCallers, runsWithoutThreads, threads } = app.profile;
  return [
    metric.totals === "none" &&
      "Flame and Tree need callers, and this capture has none. Record with call stacks: perf record -g, operf --callgraph, or frame pointers for gator.",
    fromArcs &&
      "Some or all runs have caller-callee pairs and no stacks, so their paths in Flame and Tree, and the results of focus, exclude and hide, are estimates.",
    runsWithoutCallers &&
      `Focus, exclude and hide are disabled, because there are no callers in ${runsWithoutCallers}.`,
    app.base?.runsWithoutCallers &&
      `Focus, exclude and hide are disabled, because the baseline has no callers in ${app.base.runsWithoutCallers}.`,
    threads.length > 1 &&
      runsWithoutThreads &&
      `The thread filter is disabled, because there are no thread ids or names in ${runsWithoutThreads}.`,
    !app.base && "Compare needs a baseline: give one with --base.",
    !app.timeline && "The time strip needs samples that have times, as those of perf and gator do.",
  ];
}

/** @param {(string | false | undefined)[]} items */
const list = (items) =>
  h(
    "ul",
    {},
    items.map((text) => text && h("li", {}, text)),
  );

/** @returns {import("../app.js").View} */
export function createCapture() {
  const content = h("div.page.capture");
  const render = () => {
    const { report } = app;
    const { warnings, runs } = report;
    const details = [...report.remarks, ...report.details];
    const command = h(
      "code",
      {},
      shellWords(["profkit", "html", ...report.arguments, ...report.ownArguments]),
    );
    const facts = [
      ...report.facts,
      ...(report.baseline ? [["baseline", report.baseline]] : []),
      ["command", command],
    ];
    fill(
      content,
      banners(report.empty ? [report.empty, ...warnings] : warnings),
      titled(
        "Capture",
        h(
          "dl.facts",
          {},
          facts.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
        ),
      ),
      app.report.modules.length > 0 && titled("Modules", modulesTable()),
      runs.length > 1 && titled("Runs", runsTable()),
      details.length > 0 && titled("Worth knowing", list(details)),
      missingViews().some(Boolean) && titled("Not in this report", list(missingViews())),
    );
  };
  return { element: h("div.scroller", {}, content), render };
}
