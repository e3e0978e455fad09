"""Raw PC samples, against the time that wc takes to count their lines."""
import random

from harness import HERE, Bench

SAMPLE_COUNT, BLOCK_SAMPLE_COUNT = 10_000_000, 100_000
LAYOUTS = {"list": ("", "{address:#010x}\n"), "csv": ("time,pc\n", "{index},{address:#010x}\n"),
           "pyocd": ("", "[{index}] DWT: PC={address:#010x}\n")}


def main(bench: Bench) -> None:
    firmware = HERE.parent / "corpus/gmon/openocd/firmware.elf"
    for layout, (header, line) in LAYOUTS.items():
        path = bench.inputs / f"pc-samples-{layout}.txt"
        if not path.exists():
            rng = random.Random(1)
            addresses = rng.choices(range(0x8000000, 0x8000000 + 40_000, 2), k=BLOCK_SAMPLE_COUNT)
            block = "".join(line.format(index=10**7 + index, address=address)
                            for index, address in enumerate(addresses))
            path.write_text(header + block * (SAMPLE_COUNT // BLOCK_SAMPLE_COUNT))
        timing, baseline = bench.time([bench.profkit, "flat", firmware, path]), bench.time(["wc", "-l", path])
        ratio = timing.seconds / baseline.seconds
        bench.row(f"`flat`, 10 million PC samples at 20,000 addresses ({layout})",
                  f"{timing.seconds * 1000:,.1f} ms, {timing.megabytes:.0f} MB",
                  f"`wc -l`: {baseline.seconds * 1000:,.0f} ms",
                  f"{ratio:.1f} times as long", "15 times, 40 MB", met=ratio <= 15 and timing.megabytes <= 40)
