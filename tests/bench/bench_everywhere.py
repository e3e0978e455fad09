"""Every command, and the library, on a tiny input and on every large one, against the cost of reading it.

That cost is the time of `flat --by module`, which reads and symbolizes and prints a few rows.
Prints a row for each input, with what takes more than three times as long.
"""
import subprocess
import time
from pathlib import Path

from harness import HERE, Bench, Command

ROOT = HERE.parents[1]
# Those that other benchmarks make are used if they are there.
INPUTS: dict[str, list[str | Path]] = {
    "the demo": [ROOT / "data/samples/demo", ROOT / "data/samples/gmon.out"],
    "gmon, gold": ["gmon/large/gold", "gmon/large/gmon.out.1"], "MinGW": ["mingw/large.exe", "mingw/gmon.out"],
    "gperftools, Python": ["samples/python-big.prof"], "gperftools, Node.js": ["other/node.prof"],
    "profile.proto": ["samples/python-big.sym.pb.gz"],
    "perf, maze": ["samples/maze.perf.data"], "perf, Python": ["samples/python.perf.data"],
    "perf, Node.js": ["other/node.perf.data"], "perf, a build": ["other/build.perf.data"],
    "OProfile": ["oprof/samples"], "callgrind, Python": ["python.callgrind"],
    "callgrind, SQLite": ["other/sqlite.callgrind"], "gator": ["gator/perf780-threads.apc"],
}
COMMANDS = [
    *(f"{report} --format {name}" for report in ("flat", "graph") for name in ("text", "tsv", "csv", "json", "markdown")),
    "flat --by line", "flat --inlines", "flat --spread", "annotate", "annotate --asm", "info", "runs", "gprof -b", "html -o -",
    *(f"convert -o - --to {name}" for name in ("pprof", "callgrind", "folded", "speedscope")), "import every.db",
]


def build_client(bench: Bench, source: Path) -> Command:
    program, libraries = bench.scratch / source.stem, bench.profkit.parent
    subprocess.run(["cc", "-O2", source, "-I", ROOT / "lib/include", "-L", libraries, f"-Wl,-rpath,{libraries}",
                    "-lprofkit", "-o", program], check=True)
    return [program]


def best_of_three(bench: Bench, command: Command) -> float:
    """0 if the command does not apply to its input."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 1:
        (bench.scratch / "every.db").unlink(missing_ok=True)
        start = time.perf_counter()
        if subprocess.run(command, cwd=bench.scratch, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode:
            return 0
        times.append(time.perf_counter() - start)
    return min(times)


def main(bench: Bench) -> None:
    bench.make("other", "sqlite.callgrind", "make-other-inputs.sh")
    commands: dict[str, Command] = {
        f"`{words.replace(' -o -', '').removesuffix(' every.db')}`": [bench.profkit, *words.split()] for words in COMMANDS}
    commands["the library"] = build_client(bench, ROOT / "docs/example.c")
    commands["the library, no options"] = build_client(bench, HERE / "api.c")
    for name, paths in INPUTS.items():
        inputs = [bench.inputs / path for path in paths]
        if not inputs[0].exists():
            continue
        reading = best_of_three(bench, [bench.profkit, "flat", "--by", "module", *inputs])
        ratios = {label: best_of_three(bench, [*command, *inputs]) / reading for label, command in commands.items()}
        slow = sorted((label for label in ratios if ratios[label] > 3), key=lambda label: -ratios[label])
        bench.row(f"reading {name}", f"{reading * 1000:,.0f} ms", "",
                  "; ".join(f"{label} {ratios[label]:.1f}" for label in slow), "3 times, or a reason")
