// Getting around the report, by pointer, by keys and by links.
import assert from "node:assert/strict";
import {
  GATOR,
  GMON,
  SOURCE,
  STACKS,
  TIMED,
  check,
  chosenRow,
  clipboard,
  corpus,
  press,
  ready,
  saved,
  stateOf,
  tableOf,
  view,
  write,
} from "./support.js";

const DEMO = [...STACKS, ...SOURCE];
const HOT_LINE = /42\.1%[^]*44[^]*state = mix\(state, 40 \* rounds\)/;

check("the summary names the hot line, which is one click away", async (open) => {
  const page = await open(DEMO);
  assert.equal(
    await page.innerText(".findings li"),
    "render takes 42.1% itself, all on demo.c:44, in inlined mix.",
  );
  await page.getByRole("link", { name: "demo.c:44" }).first().click();
  await page.getByText("inlined mix · mix.h").waitFor();
  await view(page).getByText("40 * rounds").waitFor();
  assert.match(await chosenRow(page).innerText(), HOT_LINE);
});

check("keys alone reach the hot line, its callee and the instructions", async (open) => {
  const page = await open(DEMO);
  await press(page, "2", "ArrowDown", "Enter");
  await view(page).getByText("40 * rounds").waitFor();
  assert.match(await chosenRow(page).innerText(), HOT_LINE);
  await press(page, "n");
  assert.match(await chosenRow(page).innerText(), /return codec_encode/);
  await press(page, "Enter", "a");
  assert.equal((await stateOf(page)).get("fn"), "codec_encode");
  await view(page).getByRole("grid", { name: "Assembly" }).getByText("ret").waitFor();
});

check("the two helpers stay apart", async (open) => {
  for (const inputs of [STACKS, GMON]) {
    const page = await open(inputs, "view=functions&search=helper");
    for (const [file, caller] of [
      ["demo.c", "render"],
      ["codec.c", "codec_encode"],
    ]) {
      await view(page)
        .locator("tr", { hasText: `helper${file}` })
        .click();
      await page.reload().then(() => ready(page));
      assert.match(
        await page.innerText("#inspected"),
        new RegExp(`${file}:\\d+[^]*Callers\\s+\\S+%\\s+${caller}`),
      );
    }
  }
});

check("the flame graph answers the pointer and the keys, and Back undoes a zoom", async (open) => {
  const page = await open(DEMO, "view=flame");
  const canvas = view(page).locator("canvas");
  await canvas.dblclick({ position: { x: 1300, y: 6 * 20 + 10 } });
  assert.deepEqual((await stateOf(page)).getAll("zoom").slice(-3), ["main", "run_frames", "parse"]);
  await page.goBack();
  assert.deepEqual((await stateOf(page)).getAll("zoom"), []);
  await canvas.focus();
  await press(page, "ArrowLeft");
  assert.match(await page.textContent("#spoken"), /^render, 66\.2% total.*, 3 callees$/);
  const picture = await saved(page, "Save flame graph as SVG");
  assert.match(picture, /^<svg xmlns="http:\/\/www.w3.org\/2000\/svg"[^]*>codec_encode</);
});

check("the tree opens along the hottest path, turns over, and folds recursion", async (open) => {
  const page = await open(DEMO, "view=tree&focus=walk");
  const names = async () => (await tableOf(page)).map((row) => Object.values(row)[2]);
  const walks = async () => (await names()).filter((name) => name.endsWith("walk")).length;
  assert.ok((await walks()) > 1);
  await press(page, "r");
  assert.equal(await walks(), 1);
  await press(page, "v");
  assert.deepEqual((await names()).slice(0, 3), ["mix", "· walk", "· · parse"]);
});

check("call counts give a graph with exact counts, marked estimates and cycles", async (open) => {
  const page = await open(GMON, "view=tree");
  await view(page)
    .getByRole("button", { name: /^run_frames/ })
    .click();
  await view(page)
    .getByRole("button", { name: /^parse, ≈36\.7% total/ })
    .click();
  assert.match(await view(page).locator("svg").textContent(), /5,000 calls[^]*is_odd\(cycle 1\)/);
  await press(page, "3");
  assert.match(await view(page).innerText(), /estimated from call counts/);
});

check("estimated filters mark self costs, also in the saved table", async (open) => {
  const page = await open(GMON, "view=functions&focus=render");
  assert.match(await view(page).locator(".cost .figure").first().innerText(), /^≈\d/);
  assert.deepEqual([...new Set((await tableOf(page)).map((row) => row.Estimated))], ["yes"]);
  const unfiltered = await open(GMON, "view=functions");
  assert.match(await view(unfiltered).locator(".cost .figure").first().innerText(), /^\d/);
  assert.equal((await tableOf(unfiltered))[0].Estimated, undefined);
});

const STATES = [
  "view=summary&fn=parse&module=demo&exclude=walk&relative=1",
  "view=functions&by=line&sort=Function&inlines=1&search=codec",
  "view=flame&fn=is_odd&module=demo&butterfly=1&fold=1",
  "view=flame&invert=1&hide=libcodec.so&metric=samples",
  "view=tree&layout=graph&fn=parse&module=demo",
  "view=source&fn=render&module=demo&line=46&time=0.1:0.3&lanes=1",
  "view=capture",
];

check("every state survives a reload, and a link pasted into Search", async (open) => {
  const inputs = [...TIMED, "--no-source"];
  const other = await open(inputs);
  for (const fragment of STATES) {
    const page = await open(inputs, fragment);
    const text = await page.innerText("body");
    await press(page, "y");
    await other.fill("#search", (await clipboard(page)).replace("file://", "file:///elsewhere"));
    await other.reload().then(() => ready(other));
    assert.equal(await other.innerText("body"), text);
    assert.deepEqual([...(await stateOf(other))].sort(), [...new URLSearchParams(fragment)].sort());
  }
});

check("a stale link opens what it can, and says what it cannot", async (open) => {
  const page = await open(
    DEMO,
    "view=functions&fn=renamed&hide=libgone.so&focus=parse&by=constructor&metric=x",
  );
  assert.match(
    await page.innerText("#filters"),
    /Not in this report: renamed, x, libgone.so[^]*showing 33.8%/,
  );
});

check("a view keeps its scroll position, and only visible rows are in the page", async (open) => {
  const lines = Array.from({ length: 5000 }, (_, i) => `main;f${i} ${5000 - i}\n`);
  const page = await open([write("long.folded", lines.join(""))], "view=functions");
  await view(page)
    .locator(".scroller")
    .evaluate((scroller) => (scroller.scrollTop = 26_000));
  await view(page).getByText("f1010", { exact: true }).waitFor();
  await press(page, "3", "2");
  assert.equal(
    await view(page)
      .locator(".scroller")
      .evaluate((scroller) => scroller.scrollTop),
    26_000,
  );
  assert.ok((await view(page).locator("tr").count()) < 80);
  assert.equal(await view(page).locator("table").getAttribute("aria-rowcount"), "5002");
});

check(
  "keys follow their place on other layouts, rest while typing, and can be turned off",
  async (open) => {
    const page = await open(DEMO, "view=functions&fn=render");
    await page.dispatchEvent("body", "keydown", { key: "а", code: "KeyF" });
    await press(page, "Control+i", "/", "x", "Escape", "?");
    await page.getByLabel("Use single-key shortcuts").uncheck();
    await press(page, "Escape", "i");
    assert.equal(String(await stateOf(page)), "view=functions&fn=render&focus=render");
  },
);

check("the context menu filters, and a chip undoes it", async (open) => {
  const page = await open(DEMO, "view=functions");
  await view(page).locator("tr", { hasText: "codec_encode" }).click({ button: "right" });
  await page.locator("#menu").getByRole("button", { name: "Hide module" }).click();
  assert.ok((await tableOf(page)).every((row) => row.Module !== "libcodec.so"));
  await page.getByRole("button", { name: "Remove hide libcodec.so" }).click();
  assert.ok((await tableOf(page)).some((row) => row.Module === "libcodec.so"));
});

check("awkward names stay text everywhere", async (open) => {
  const names = [
    "</script><script>alert(1)</script>",
    "<img/src=x/onerror=alert(1)>",
    "operator<<",
    "계산",
    "расчёт",
    "=1+2",
    "a&b#c%41",
    "__proto__",
    "{nonce}",
    "a|b",
  ];
  const text = names.map((name, i) => `main;${name} ${100 - i}\n`).join("");
  const capture = write(
    "<b>.folded",
    Buffer.concat([Buffer.from(text), Buffer.from("main;bad\xff 1\n", "latin1")]),
  );
  const notes = write(
    "notes.md",
    "**Why** std::vector<int>?\n\n<script>alert(1)</script>\n\n![plot](plot.png)",
  );
  const inputs = [capture, "--notes", notes];
  const page = await open(inputs);
  assert.match(
    await page.innerText("#notes"),
    /^Why std::vector<int>\?\s+<script>alert\(1\)<\/script>\s+plot$/,
  );
  for (const name of names) {
    await view(page).locator("td", { hasText: name }).click();
    await page.reload().then(() => ready(page));
    assert.equal(await page.innerText("#inspected h2"), name);
  }
  await press(page, "3", "4", "5", "6", "2", "c");
  assert.match(await clipboard(page), /\| operator\\<\\< \|[^]*\| a\\\|b \|/);
  const exported = (await tableOf(page)).map((row) => row.Function);
  assert.deepEqual(exported, [
    ...names.map((name) => name.replace(/^=/, "'=")),
    "bad\ufffd",
    "main",
  ]);
  const plain = await (await open(inputs, "", { javaScriptEnabled: false })).innerText("main");
  for (const name of names) assert.ok(plain.includes(name), name);
});

check("without scripts the summary is still there", async (open) => {
  const page = await open(DEMO, "", { javaScriptEnabled: false });
  assert.match(await page.innerText("body"), /3.11 s of CPU time[^]*42.1%\s+66.2%\s+render/);
});

check("an empty or unsymbolized profile says what is missing", async (open) => {
  const empty = await open([...STACKS, "--focus", "nothing_at_all"]);
  assert.match(await view(empty).innerText(), /Nothing matches the filters/);
  const idle = await open([write("idle.folded", "main;wait 0\n")]);
  assert.match(await view(idle).innerText(), /This profile has no samples[^]*Record a longer run/);
  const nameless = await open([STACKS[0]]);
  assert.match(
    await view(nameless).innerText(),
    /100.0% of the profile is unresolved[^]*--symbols/,
  );
  await press(nameless, "2", "ArrowDown", "ArrowRight", "ArrowDown");
  assert.match(await chosenRow(nameless).innerText(), /0x[0-9a-f]+/);
  const flat = await open(GATOR, "view=capture");
  assert.deepEqual(await flat.getByRole("tab").allInnerTexts(), [
    "Summary",
    "Functions",
    "Source",
    "Capture",
  ]);
  assert.match(await view(flat).innerText(), /Flame and Tree need callers/);
});

check("every view of odd profiles draws, in the dark and at 360 px", async (open) => {
  const odd = [
    [write("deep.folded", `${"f;g;".repeat(3000)}h 1\n`)],
    [corpus("pprof/proto-demo/diff.pb.gz")],
    [corpus("gmon/traps/no-arcs/demo"), corpus("gmon/traps/no-arcs/gmon.out")],
    [...GMON, "--metric", "calls"],
    [...TIMED, ...SOURCE],
  ];
  for (const inputs of odd) {
    const page = await open(inputs, "asm=1", {
      viewport: { width: 360, height: 640 },
      colorScheme: "dark",
    });
    await press(page, "2", "ArrowDown");
    for (const tab of await page.getByRole("tab").all()) {
      await tab.click();
      assert.doesNotMatch(await page.innerText("body"), /NaN|undefined|Infinity/);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    }
  }
});

check("the theme can be overridden, and paper gets the summary in light colours", async (open) => {
  const page = await open(DEMO, "view=functions");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.getByRole("button", { name: "Light or dark" }).click();
  assert.equal(await background(), "rgb(20, 23, 28)");
  await page.emulateMedia({ media: "print" });
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  assert.equal(await background(), "rgb(255, 255, 255)");
  assert.match(await page.innerText("main"), /render takes 42.1%[^]*Samples/);
});
