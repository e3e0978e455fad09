// Shares that a histogram gives only as bounds.
import assert from "node:assert/strict";
import { check, corpus, tableOf, view, write } from "./support.js";

const FIRMWARE = corpus("gmon/openocd/firmware.elf");

/** A 32-bit gmon.out with one histogram. */
function encodeGmon(lowAddress, binSize, counts) {
  const header = Buffer.alloc(53);
  header.write("gmon\x01");
  [lowAddress, lowAddress + binSize * counts.length, counts.length, 1000].forEach((value, index) =>
    header.writeUInt32LE(value, 21 + 4 * index),
  );
  header.write("seconds", 37);
  return Buffer.concat([header, Buffer.from(Uint16Array.from(counts).buffer)]);
}

check("a saturated bin makes every share a bound", async (open) => {
  // The last halfword of filter(), and the first of crc().
  const inputs = [FIRMWARE, write("saturated.out", encodeGmon(0x8000032, 2, [65535, 21845]))];
  const summary = await (await open(inputs)).locator("body").innerText();
  assert.match(summary, /saturated[^]*filter takes ≥75/);
  const page = await open(inputs, "view=functions&fn=filter");
  assert.match(await view(page).innerText(), /≥75.0%[^]*≤25.0%/);
  assert.deepEqual(
    (await tableOf(page)).map((row) => row["Share bound"]),
    ["≥", "≤"],
  );
  assert.doesNotMatch(await page.locator("dl.tiles").innerText(), /±/);
});

check("a shared bin widens the interval", async (open) => {
  const inputs = [FIRMWARE, write("shared.out", encodeGmon(0x800002c, 16, [35000]))];
  const page = await open(inputs, "view=functions&fn=filter");
  assert.match(await page.locator("dl.tiles").innerText(), /50.0%\s+0.0 to 100.0/);
});
