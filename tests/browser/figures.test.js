// Every number in the page equals the command line's for the same filter.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import {
  GATOR,
  GMON,
  STACKS,
  TIMED,
  check,
  clipboard,
  commandRows,
  corpus,
  share,
  stateOf,
  tableOf,
  view,
  write,
} from "./support.js";

const sum = (values) => values.reduce((a, b) => a + Math.abs(b), 0);
const byText = (a, b) =>
  a.name.localeCompare(b.name) || a.calls - b.calls || a.total - b.total || a.self - b.self;

/** Compares the Functions view with `flat`, given the same inputs and these options. */
async function assertFlat(page, inputs, options = [], tolerance = 1e-6) {
  const metric = options.includes("--metric")
    ? ["--metric", options[options.indexOf("--metric") + 1]]
    : [];
  const whole = sum(commandRows("flat", ...inputs, ...metric).map((row) => Number(row.self)));
  const share = (cost) => (100 * Number(cost)) / whole;
  const isLine = options.includes("line");
  const expected = commandRows("flat", ...inputs, ...options).map((row) => ({
    name: (row.function || row.module) + (isLine && row.line ? `:${row.line}` : ""),
    self: share(row.self),
    total: share(row.total),
    calls: isLine ? 0 : Number(row.calls),
  }));
  const found = (await tableOf(page)).map((row) => ({
    name: (row.Function ?? row.Module) + (row.Line?.match(/:\d+$/) ?? ""),
    self: row["Self (%)"],
    total: row["Total (%)"] ?? 0,
    calls: row.Calls ?? 0,
  }));
  const [ours, theirs] = [found, expected].map((rows) =>
    rows.filter((row) => row.self || row.total || row.calls).sort(byText),
  );
  assert.ok(theirs.length > 0);
  assert.deepEqual(
    ours.map((row) => [row.name, row.calls]),
    theirs.map((row) => [row.name, row.calls]),
  );
  for (const [i, row] of ours.entries())
    for (const figure of ["self", "total"])
      assert.ok(
        Math.abs(row[figure] - theirs[i][figure]) < tolerance,
        `${row.name} ${figure}: ${row[figure]}, not ${theirs[i][figure]}`,
      );
}

const FLAT = corpus("perf/flat/perf.data");
const MEASURED = write(
  "measured.callgrind",
  "# callgrind format\nevents: samples\nob=/bin/demo\nfn=main\ncfn=render\ncalls=7 0\n0 90\nfn=render\n0 90\n",
);
const EVERY_CLASS = [...TIMED, ...GMON, FLAT, MEASURED, "--metric", "samples"];

const CAPTURES = {
  "gmon.out": GMON,
  "C++ gmon.out": [corpus("gmon/cxx/shapes"), corpus("gmon/cxx/gmon.out")],
  gperftools: STACKS,
  "gator without stacks": GATOR,
  "Go heap": [corpus("pprof/go/heap.pb.gz")],
  callgrind: [corpus("callgrind/default/callgrind.out")],
  "stacks and call counts": [...TIMED, ...GMON],
  "stacks and self costs": [...TIMED, FLAT],
  "every class of run": EVERY_CLASS,
};

for (const [name, inputs] of Object.entries(CAPTURES))
  check(`${name}: by function, with inlined functions, by line and by module`, async (open) => {
    await assertFlat(await open(inputs, "view=functions"), inputs);
    await assertFlat(await open(inputs, "view=functions&inlines=1"), inputs, ["--inlines"]);
    await assertFlat(await open(inputs, "view=functions&by=line"), inputs, ["--by", "line"]);
    await assertFlat(await open(inputs, "view=functions&by=module"), inputs, ["--by", "module"]);
  });

const FILTERS = {
  "focus=parse": ["--focus", "^parse$"],
  "exclude=is_odd&hide=codec_encode": ["--exclude", "^is_odd$", "--hide", "^codec_encode$"],
  "time=0.1:0.3&metric=samples": ["--time", "0.1:0.3", "--metric", "samples"],
};

for (const [fragment, options] of Object.entries(FILTERS))
  check(`the filter ${fragment}`, async (open) => {
    await assertFlat(await open(TIMED, `view=functions&${fragment}`), TIMED, options);
  });

check("filters given to the command", async (open) => {
  const options = ["--focus", "render", "--hide", "helper"];
  const page = await open([...STACKS, ...options], "view=functions");
  await assertFlat(page, STACKS, options);
  assert.match(await page.innerText("#filters"), /Made with --focus render --hide helper/);
});

check("a thread, and the command that the page offers for it", async (open) => {
  const page = await open(TIMED, "view=functions&focus=render");
  const labels = await page.locator("#thread option").allInnerTexts();
  const label = labels.slice(1).sort().at(-1);
  await page.selectOption("#thread", label);
  const options = ["--thread", label.match(/\((\d+)\)/)[1], "--focus", "^(render)$"];
  await assertFlat(page, TIMED, options);
  await share(page, "Copy command");
  const command = (await clipboard(page)).replace(/^profkit/, '"$PROFKIT"');
  const printed = execSync(`${command} --format tsv`, {
    encoding: "utf8",
    stdio: "pipe",
  });
  assert.equal(printed.split("\n")[1].split("\t")[0], "render");
  assert.ok(command.endsWith(`--thread tid=${options[1]} --focus '^(render)$'`), command);
});

check("dragging over the time strip chooses a stretch that --time can name", async (open) => {
  const page = await open(GATOR, "view=functions");
  const { x, y, width } = await page.locator("#time canvas").boundingBox();
  await page.mouse.move(x + 0.5 * width, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 0.8 * width, y + 10);
  await page.mouse.up();
  await assertFlat(page, GATOR, ["--time", (await stateOf(page)).get("time")]);
  await page.getByRole("button", { name: "Timeline" }).click();
  assert.match(
    await page.innerText("#time"),
    /Demo: Frames, thread \d+\s+peak \d[^]*Runs: Children/,
  );
});

check("random recursive stacks, under random filters", async (open) => {
  let seed = 7;
  const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const stack = () => Array.from({ length: 1 + below(12) }, () => `f${below(9)}`).join(";");
  const inputs = [
    write(
      "random.folded",
      Array.from({ length: 400 }, () => `${stack()} ${1 + below(50)}\n`).join(""),
    ),
  ];
  for (let round = 0; round < 4; round++) {
    const [focus, exclude, hide] = [0, 3, 6].map((first) => `f${first + below(3)}`);
    const page = await open(
      inputs,
      `view=functions&focus=${focus}&exclude=${exclude}&hide=${hide}`,
    );
    await assertFlat(page, inputs, ["--focus", focus, "--exclude", exclude, "--hide", hide]);
  }
});

for (const [name, inputs] of Object.entries({
  stacks: STACKS,
  arcs: GMON,
  both: [...STACKS, ...GMON],
}))
  check(`callers, callees and instructions from ${name}`, async (open) => {
    const whole = sum(commandRows("flat", ...inputs).map((row) => Number(row.self)));
    const percent = (cost) => `${((100 * cost) / whole).toFixed(1)}%`;
    const page = await open(inputs, "view=source&asm=1&fn=parse");
    const edges = commandRows("graph", ...inputs).filter(
      (row) => row.caller === "parse" || row.callee === "parse",
    );
    assert.equal(new Set(edges.map((row) => `${row.caller} ${row.callee}`)).size, 4);
    const inspected = await page.innerText("#inspected");
    for (const { caller, callee, total } of edges)
      assert.match(
        inspected,
        new RegExp(`${percent(total)}\\s+${caller === "parse" ? callee : caller}`),
      );

    const sampled = commandRows("annotate", ...inputs, "--asm", "--function", "^parse$").filter(
      (row) => Number(row.self),
    );
    await page.getByText("A sample may land").waitFor();
    const code = await view(page).getByRole("grid", { name: "Assembly" }).innerText();
    assert.ok(sampled.length > 0);
    for (const { self, address } of sampled)
      assert.match(code, new RegExp(`${percent(self)}\\s+${BigInt(address).toString(16)}`));
  });

check("a search counts each sample once", async (open) => {
  const rows = commandRows("flat", ...STACKS, "--focus", "^is_");
  const whole = sum(commandRows("flat", ...STACKS).map((row) => Number(row.self)));
  const share = ((100 * sum(rows.map((row) => Number(row.self)))) / whole).toFixed(1);
  for (const search of ["IS_", "/^is_(odd|even)$/"]) {
    const page = await open(STACKS, `view=functions&search=${search}`);
    assert.equal(await page.innerText("#found"), `2 functions, ${share}% of the profile`);
    assert.equal((await tableOf(page)).length, 2);
  }
});

check("folding the lightest paths keeps every self cost and total", async (open) => {
  let seed = 11;
  const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const stack = () => Array.from({ length: 20 }, () => `f${below(60)}`).join(";");
  const inputs = [
    write("wide.folded", Array.from({ length: 8000 }, () => `main;${stack()} 1\n`).join("")),
  ];
  const page = await open([...inputs, "--max-size", "0.2"], "view=functions");
  await assertFlat(page, inputs);
  await page.getByRole("tab", { name: "Summary" }).click();
  assert.match(await view(page).innerText(), /folded into \[other\]/);
});

check("mixed runs: costs per call cover only the runs that counted calls", async (open) => {
  const page = await open([...TIMED, FLAT, ...GMON], "view=functions&fn=render");
  const { total, calls } = commandRows("flat", ...GMON).find((row) => row.function === "render");
  const row = (await tableOf(page)).find((each) => each.Function === "render");
  assert.ok(Math.abs(row["Total/call (nanoseconds)"] - total / calls) < 1e-3, JSON.stringify(row));
  assert.match(await page.innerText("#inspected"), /≥≈[\d.]+%[^]*[^≥]≈[\d.]+ ms each/);
});

check("mixed runs: filters that some runs cannot answer are disabled", async (open) => {
  const inputs = [...TIMED, write("other.folded", "main 5\n"), "--metric", "samples"];
  const page = await open(inputs, "view=functions&fn=render&focus=parse&time=0.1:0.3");
  await assertFlat(page, inputs);
  assert.equal(await page.getByRole("button", { name: "Focus" }).count(), 0);
  assert.match(await page.innerText("#filters"), /ignored: some runs have no callers/);
  assert.equal(await page.locator("#thread").isVisible(), false);
  assert.match(await page.innerText("#inspected"), /≥[\d.]+%/);
  await page.getByRole("tab", { name: "Capture" }).click();
  const text = await view(page).innerText();
  for (const data of ["callers", "thread ids or names", "sample timestamps"])
    assert.match(text, new RegExp(`no ${data} in '[^']*other.folded' \\(format folded\\)`));
});

const ARC_CAPTURES = {
  "gmon.out": GMON,
  callgrind: [corpus("callgrind/default/callgrind.out")],
  "mixed runs": [...TIMED, ...GMON, MEASURED, "--metric", "samples"],
};

/** Estimates are rounded to 1,024ths of a sample, at different steps in the page and the command. */
const ESTIMATE_TOLERANCE = 5e-3;

for (const [name, inputs] of Object.entries(ARC_CAPTURES))
  check(`estimated filters: ${name}`, async (open) => {
    const fragment = "view=functions&exclude=is_odd&hide=parse";
    const options = ["--exclude", "^is_odd$", "--hide", "^parse$"];
    const page = await open(inputs, fragment);
    await assertFlat(page, inputs, options, ESTIMATE_TOLERANCE);
    assert.match(await page.innerText("#filters"), /≈ costs and calls are estimated/);
    const focus = ["--focus", "^walk$"];
    const fixed = await open([...inputs, ...focus], `${fragment}&by=line`);
    await assertFlat(fixed, inputs, [...options, ...focus, "--by", "line"], ESTIMATE_TOLERANCE);
  });

check("estimated filters: random call graphs with cycles", async (open) => {
  let seed = 3;
  const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
  let text = "# callgrind format\nevents: Ir\n";
  for (let path = 0; path < 14; path++) {
    const stack = ["main", ...Array.from({ length: 1 + below(3) }, () => `f${below(9)}`)];
    const cost = 1000 * (1 + below(50));
    stack
      .slice(1)
      .forEach(
        (callee, index) =>
          (text += `fn=${stack[index]}\ncfn=${callee}\ncalls=${1 + below(99)} 0\n0 ${cost}\n`),
      );
    text += `fn=${stack.at(-1)}\n0 ${cost}\n`;
  }
  const inputs = [write("random.callgrind", text)];
  for (const filters of [
    { focus: "f0", exclude: "f3", hide: "f6" },
    { focus: "f1", exclude: "f4", hide: "f7" },
    { exclude: "f2", hide: "f8" },
  ]) {
    const page = await open(inputs, `view=functions&${new URLSearchParams(filters)}`);
    const options = Object.entries(filters).flatMap(([name, value]) => [`--${name}`, value]);
    await assertFlat(page, inputs, options, ESTIMATE_TOLERANCE);
    const filteredPage = await open([...inputs, ...options], "view=functions");
    await assertFlat(filteredPage, inputs, options, ESTIMATE_TOLERANCE);
  }
});

check("estimated filters: the tree has the filtered total", async (open) => {
  const whole = sum(commandRows("flat", ...GMON).map((row) => Number(row.self)));
  const { total } = commandRows("flat", ...GMON).find((row) => row.function === "render");
  const page = await open(GMON, "view=tree&layout=table&focus=render&hide=helper");
  const rows = await tableOf(page);
  const largest = Math.max(...rows.map((row) => row["Total (%)"]));
  assert.ok(Math.abs(largest - (100 * total) / whole) < 1e-6, JSON.stringify(rows));
});

check("context filters and --relative given to the command", async (open) => {
  const options = ["--cpu", "0-63", "--exclude", "^render$"];
  await assertFlat(await open([...GATOR, ...options], "view=functions"), GATOR, options);
  const page = await open([...GATOR, ...options, "--relative"], "view=functions");
  assert.match(await page.innerText("#filters"), /Made with --exclude \^render\$ --cpu 0-63/);
  assert.ok(Math.abs(sum((await tableOf(page)).map((row) => row["Self (%)"])) - 100) < 1e-6);
});
