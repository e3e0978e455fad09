#!/usr/bin/env python3
"""Makes a large Windows program, and two profiles of it.

Usage: make-mingw-input.py OUTDIR        Needs Debian's gcc-mingw-w64-x86-64-win32.

The program is generated C, compiled with -pg. It is never run: the profiles have MinGW's layout
and random counts. gmon.out is a minute in which a tenth of the calls are made, with Zipf's law for
the samples. dense.out is the worst case: every call, and samples all over the code.
"""
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

FILES, FUNCTIONS = 60, 500
TOOLS = "x86_64-w64-mingw32-"


def source(file: int, rng: random.Random) -> str:
    text = "int main(void) { int f0_1(int); return f0_1(1); }\n" if file == 0 else ""
    for number in reversed(range(FUNCTIONS)):
        callees = [f"f{file}_{rng.randrange(number + 1, FUNCTIONS)}"] if number + 1 < FUNCTIONS else []
        if file + 1 < FILES:
            callees.append(f"f{rng.randrange(file + 1, FILES)}_{rng.randrange(FUNCTIONS) | 1}")
            text += f"int {callees[-1]}(int);\n"
        steps = "".join(f"    x = x * {rng.randrange(999)} + (x >> {i});\n" for i in range(1, 7))
        calls = "".join(f"    x += {callee}(x);\n" for callee in callees)
        text += f"{'' if number % 2 else 'static '}int f{file}_{number}(int x)\n{{\n{steps}{calls}    return x;\n}}\n"
    return text


def tool(name: str, *arguments: str | Path) -> str:
    return subprocess.run([TOOLS + name, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def write_gmon(path: Path, low: int, high: int, samples: list[int], calls: list[tuple[int, int]],
               rng: random.Random) -> None:
    bins = [0] * ((high - low) // 4)
    for address in samples:
        bins[(address - low) // 4] += 1
    path.write_bytes(struct.pack(f"<2Q3I12x{len(bins)}H", low, high, 40 + 2 * len(bins), 0x51879, 100, *bins) +
                     b"".join(struct.pack("<3Q", site + 5 & ~3, callee + 5, rng.randrange(1, 1000))
                              for site, callee in calls))


def main() -> None:
    folder, rng = Path(sys.argv[1]), random.Random(1)
    folder.mkdir(parents=True, exist_ok=True)
    sources, program = [folder / f"part{file}.c" for file in range(FILES)], folder / "large.exe"
    for file, path in enumerate(sources):
        path.write_text(source(file, rng))
    tool("gcc", "-g", "-pg", "-static", "-o", program, *sources)

    symbols = {name: int(address, 16) for address, name in re.findall(r"^(\w+) [tT] (\S+)$", tool("nm", program), re.M)}
    low, high = symbols["__eprol"] & ~3, symbols["etext"] + 3 & ~3
    calls = [(int(site, 16), int(callee, 16)) for site, callee in re.findall(
        r"^ *(\w+):\tcall +(\w+) <f\d", tool("objdump", "-d", "--no-show-raw-insn", program), re.M)]
    everywhere = [rng.randrange(low, high, 64) for _ in range(200_000)]
    write_gmon(folder / "dense.out", low, high, everywhere, calls, rng)
    ran = rng.sample(calls, len(calls) // 10)
    hot = rng.choices(ran, [1 / rank for rank in range(1, len(ran) + 1)], k=6000)
    write_gmon(folder / "gmon.out", low, high, [callee + rng.randrange(160) for _, callee in hot], ran, rng)


if __name__ == "__main__":
    main()
