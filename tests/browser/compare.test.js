// The Compare view says what `profkit diff` says.
import assert from "node:assert/strict";
import {
  check,
  commandRows,
  corpus,
  press,
  profkit,
  saved,
  tableOf,
  view,
  write,
} from "./support.js";

/** A list of four runs, which differ a little. */
function runs(side, costs) {
  const paths = [0, 1, 2, 3].map((run) => {
    const lines = Object.entries(costs).map(
      ([name, cost], i) => `main;${name} ${cost + ((run + i) % 4) * 7}\n`,
    );
    return write(`${side}${run}.folded`, lines.join(""));
  });
  return `@${write(`${side}.list`, paths.join("\n"))}`;
}

const BEFORE = runs("before", { render: 4000, parse: 1500, walk: 900, old: 300 });
const AFTER = runs("after", { render: 4000, parse: 2100, walk: 400, fresh: 300 });

check("two runs of one binary compare as no change", async (open) => {
  const [one, other] = ["fp", "flat"].map((name) => corpus(`perf/${name}/perf.data`));
  const page = await open([one, "--base", other, "--symbols", corpus("demo")]);
  assert.match(await view(page).innerText(), /No change beyond noise[^]*cover sampling noise/);
  assert.deepEqual(
    (await tableOf(page)).map((row) => row.Function),
    ["Total"],
  );
});

check("the verdict, the gate and every row are the command line's", async (open) => {
  const page = await open([AFTER, "--base", BEFORE, "--fail-above", "50"]);
  const words = (text) => text.replace(/\s+/g, " ");
  const printed = profkit("diff", BEFORE, AFTER, "--fail-above", "50").split("\n\n");
  for (const paragraph of printed.slice(0, 2))
    assert.ok(words(await view(page).innerText()).includes(words(paragraph)), paragraph);

  await page.getByRole("button", { name: "Show 1 function within noise" }).click();
  const rows = (await tableOf(page))
    .slice(1)
    .map((row) => Object.values(row).slice(0, 3).concat(row.Function));
  const expected = commandRows("diff", BEFORE, AFTER).map((row) => [
    row.verdict.replace("same", "within noise"),
    Number(row.base),
    Number(row.new),
    row.function,
  ]);
  assert.deepEqual(rows, expected);
  assert.deepEqual(rows.map(([verdict]) => verdict).sort(), [
    "faster",
    "gone",
    "new",
    "slower",
    "within noise",
  ]);
  assert.equal(
    await view(page).locator("tr", { hasText: "parse" }).locator("circle.run").count(),
    8,
  );
});

check("the flame graph colours only real changes, and b shows what is gone", async (open) => {
  const page = await open([AFTER, "--base", BEFORE]);
  const fills = async () => {
    const boxes = (await saved(page, "Save flame graph as SVG")).matchAll(
      /<title>(\w+)[^<]*<\/title><rect[^>]*fill="(#\w+)"/g,
    );
    return Object.fromEntries(Array.from(boxes, ([, name, fill]) => [name, fill]));
  };
  const [grey, orange, blue] = ["#d5d9df", "#ffb27d", "#8fbfff"];
  const both = { all: grey, main: grey, render: grey, parse: orange, walk: blue };
  assert.deepEqual(await fills(), { ...both, fresh: orange });
  await press(page, "b");
  assert.deepEqual(await fills(), { ...both, old: blue });
});

check("Capture marks an outlier among the runs", async (open) => {
  const page = await open([BEFORE, write("slow.folded", "main;render 90000\n")], "view=capture");
  assert.deepEqual(await view(page).locator("tr", { hasText: "outlier" }).count(), 1);
  assert.match(await view(page).innerText(), /90,000\s+\S*slow.folded outlier/);
});

check("an inconclusive gate lists the function that it could not settle", async (open) => {
  const [before, after] = [
    [1000, 1300, 700],
    [1100, 2200, 1500],
  ].map((costs, side) => {
    const paths = costs.map((cost, run) =>
      write(`noisy${side}-${run}.folded`, `main;hot ${cost}\nmain;steady 1000\n`),
    );
    return `@${write(`noisy${side}.list`, paths.join("\n"))}`;
  });
  const page = await open([after, "--base", before, "--fail-above", "2"]);
  assert.match(await view(page).innerText(), /Gate inconclusive: .* About \d+ runs a side/);
  assert.deepEqual(
    (await tableOf(page)).map((row) => [row.Function, row.Verdict]),
    [
      ["Total", "inconclusive"],
      ["hot", "inconclusive"],
    ],
  );
});
