"""The store: imports and reports, against the same work on captures and on an empty store."""
import shutil
import subprocess
from pathlib import Path

from bench_growth import repeat_perf
from harness import Bench, Command, Timing

BUILD_COUNT, RUNS_PER_BUILD = 200, 10
RENAMED_SYMBOL = b"\0display_info\0"


def format_timing(timing: Timing) -> str:
    return f"{timing.seconds * 1000:,.1f} ms, {timing.megabytes:.0f} MB"


def run_profkit(bench: Bench, *arguments: str | Path) -> None:
    subprocess.run([bench.profkit, *arguments], cwd=bench.scratch, check=True, stderr=subprocess.DEVNULL)


def compare_cost(bench: Bench, work: str, measured: Timing, reference: Timing, limit: float,
                 limits_memory: bool = False) -> None:
    ratios = [measured.seconds / reference.seconds] + [measured.megabytes / reference.megabytes] * limits_memory
    bench.row(work, format_timing(measured), format_timing(reference),
              ", ".join(f"{ratio:.2f} times" for ratio in ratios),
              f"at most {limit:g} times", met=max(ratios) <= limit)


def time_new_store(bench: Bench, store: Path, *inputs: str | Path) -> Timing:
    return bench.time([bench.profkit, "import", store, *inputs], lambda: store.unlink(missing_ok=True))


def write_build(program: Path, output_path: Path, build_index: int) -> None:
    """Copies `program`, which has no build id, with one symbol renamed."""
    image = bytearray(program.read_bytes())
    offset = image.rindex(RENAMED_SYMBOL) + 2
    image[offset:offset + 4] = b"%04d" % build_index
    output_path.write_bytes(image)


def measure_large_store(bench: Bench) -> None:
    directory = bench.make("gmon", "huge/summary.txt", "make-gmon-inputs.sh") / "medium"
    captures = sorted(directory.glob("gmon.out.*"))[:RUNS_PER_BUILD]
    program, large, small = (bench.scratch / name for name in ("objdump", "large.db", "small.db"))
    for build_index in range(BUILD_COUNT):
        write_build(directory / "objdump", program, build_index)
        runs = [shutil.copy(capture, bench.scratch) for capture in captures]  # a new mtime makes it a new run
        run_profkit(bench, "import", large, program, *runs, "--label", f"build={build_index}")
    write_build(directory / "objdump", program, BUILD_COUNT)
    run = bench.scratch / captures[0].name
    inputs: Command = [program, run, "--label", "build=new"]
    into_empty = time_new_store(bench, small, *inputs)
    into_large = bench.time([bench.profkit, "import", large, *inputs], run.touch)
    compare_cost(bench, "`import` of one run into 2,000 runs of 200 builds, against an empty store", into_large,
                 into_empty, 3, limits_memory=True)
    for report in "flat", "graph":
        compare_cost(bench, f"`{report}` on one of those runs, against a store of one",
                     bench.time([bench.profkit, report, large, "--run", "1000"]),
                     bench.time([bench.profkit, report, small]), 3, limits_memory=True)


def measure_perf(bench: Bench) -> None:
    maze = bench.make("samples", "python.perf.data", "make-sample-inputs.sh") / "maze.perf.data"
    store = bench.scratch / "maze.db"
    compare_cost(bench, "`import maze.perf.data`, against `flat --by line`", time_new_store(bench, store, maze),
                 bench.time([bench.profkit, "flat", maze, "--by", "line"]), 2.5)
    flat = [bench.profkit, "flat", maze]
    bench.compare("`flat` from that store, against the capture", ["flat", store], flat, 8)
    bench.compare("the top rows of `run_costs` there, against `flat` on the capture",
                  ["sql", "SELECT * FROM run_costs ORDER BY self DESC LIMIT 20", store], flat, 4)
    large = bench.scratch / "large.perf.data"
    with large.open("wb") as file:
        file.writelines(repeat_perf(maze.read_bytes(), -(-10**9 // maze.stat().st_size)))
    timing = time_new_store(bench, store, large)
    bench.row(f"`import` of {large.stat().st_size / 1e9:.1f} GB of perf.data", format_timing(timing), "", "", "200 MB",
              met=timing.megabytes <= 200)
    large.unlink()
    store.unlink()


def measure_oprofile(bench: Bench) -> None:
    python = shutil.which("python3.11-dbg") or "/usr/bin/python3.11-dbg"
    session = bench.make("oprof", "expected-arcs.tsv", "make-oprofile-input.py", python)
    store = bench.scratch / "oprofile.db"
    compare_cost(bench, "`import` of the OProfile session, against `flat --by line`",
                 time_new_store(bench, store, session),
                 bench.time([bench.profkit, "flat", session, "--by", "line"]), 5)
    input_size = sum(path.stat().st_size for path in (session / "samples").rglob("*") if path.is_file())
    bench.row("that store's size", f"{store.stat().st_size / 1e6:.0f} MB", f"{input_size / 1e6:.0f} MB",
              f"{store.stat().st_size / input_size:.2f} times", "at most the input",
              met=store.stat().st_size <= input_size)


def main(bench: Bench) -> None:
    measure_large_store(bench)
    measure_perf(bench)
    measure_oprofile(bench)
