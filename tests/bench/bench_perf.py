"""perf.data against perf report, and gator captures against the clock."""
import shutil
import struct
from pathlib import Path

from harness import Bench

CORPUS = Path(__file__).resolve().parents[1] / "corpus"
GATOR_SIZE, GATOR_SPEED = 100e6, 300e6
SUMMARY, PERF_ATTRS = 1, 11


def make_gator(folder: Path, case: str) -> Path:
    """A capture of 100 MB: one of the corpus, with all but its descriptive frames repeated."""
    data_file = folder / "0000000000"
    if not data_file.exists() or data_file.stat().st_size < GATOR_SIZE:
        shutil.copytree(CORPUS / "gator" / case / "capture.apc", folder, dirs_exist_ok=True)
        data, at, repeated = data_file.read_bytes(), 0, b""
        while at < len(data):
            end = at + 4 + struct.unpack_from("<I", data, at)[0]
            if end > at + 4 and data[at + 4] not in (SUMMARY, PERF_ATTRS):
                repeated += data[at:end]
            at = end
        data_file.write_bytes(data + repeated * int(GATOR_SIZE / len(repeated)))
    return folder


def main(bench: Bench) -> None:
    folder = bench.make("samples", "python.perf.data", "make-sample-inputs.sh")
    maze, python = folder / "maze.perf.data", folder / "python.perf.data"
    report = [shutil.which("perf"), "report", "--stdio", "-i"]
    stacks = [*report, maze, "-g", "none", "--no-inline"]
    bench.compare("`flat`, perf.data with 500,000 stacks", ["flat", maze], [*stacks, "--children"], 30, 100)
    bench.compare("the same, against no totals", ["flat", maze], [*stacks, "--no-children"], 2)
    bench.compare("`tree`, the same", ["tree", maze], [*report, maze, "--no-inline"], 100)
    flat = bench.time([bench.profkit, "flat", maze])
    for command in (["tree"], ["tree", "--invert"], ["flamegraph"]):
        timing = bench.time([bench.profkit, *command, maze])
        time_ratio, memory_ratio = timing.seconds / flat.seconds, timing.megabytes / flat.megabytes
        bench.row(f"`{' '.join(command)}`, the same, against our `flat`", f"{timing.seconds * 1000:,.1f} ms, {timing.megabytes:.0f} MB",
                  f"{flat.seconds * 1000:,.1f} ms, {flat.megabytes:.0f} MB", f"{time_ratio:.2f} of its time, {memory_ratio:.2f} of its memory",
                  "at most 1.5", met=max(time_ratio, memory_ratio) <= 1.5)
    bench.compare("`flat`, perf.data of Python", ["flat", python], [*report, python], 5)
    stack_copies = bench.make("samples", "python-dwarf.perf.data", "make-sample-inputs.sh", "dwarf") / "python-dwarf.perf.data"
    bench.compare("`flat`, 500 MB of stack copies, against `samply import`", ["flat", stack_copies],
                  [bench.peer("samply"), "import", stack_copies, "--save-only", "-o", bench.scratch / "samply.json"], 3, 100)
    switches = bench.make("samples", "switches.perf.data", "make-sample-inputs.sh", "switches") / "switches.perf.data"
    bench.compare("`flat --metric off-cpu`, 200,000 waits, against `flat`", ["flat", switches, "--metric", "off-cpu"],
                  [bench.profkit, "flat", switches], 0.5)

    for case, symbols in (("ko19-nexus5", "pprof/android-arm/host"), ("perf780-threads", "demo"), ("perf950-group", "demo")):
        capture = make_gator(bench.inputs / "gator" / f"{case}.apc", case)
        size = (capture / "0000000000").stat().st_size
        for command in ("flat", "counters"):
            timing = bench.time([bench.profkit, command, capture, "--symbols", CORPUS / symbols])
            speed = size / timing.seconds
            is_small = command == "counters" or timing.megabytes * 1e6 < size  # each value kept takes 16 bytes
            bench.row(f"`{command}`, gator, 100 MB of {case}", f"{timing.seconds * 1000:,.1f} ms, {timing.megabytes:.0f} MB",
                      "", f"{speed / 1e6:.0f} MB/s", "300 MB/s" + ", 100 MB" * (command == "flat"),
                      met=speed >= GATOR_SPEED and is_small)
