"""What `diff` says of real runs of the demo: against itself, and with `parse` given 20% more work."""
import csv
import shutil
import subprocess
from pathlib import Path

from harness import HERE, Bench

SOURCES = HERE.parents[1] / "data/samples/src"
TRIALS, RUNS, SAMPLES, FRAMES = 20, 10, 2000, 100


def build(folder: Path, parse_work: int) -> None:
    folder.mkdir()
    source = shutil.copytree(SOURCES, folder.with_suffix(".src")) / "demo.c"
    source.write_text(source.read_text().replace("15 * rounds", f"{parse_work} * rounds"))
    subprocess.run(["cc", "-O2", "-g", source, source.with_name("codec.c"), "-o", folder / "demo"], check=True)


def record(folder: Path, run: int, period: int) -> Path:
    capture = folder / f"{run}.data"
    capture.unlink(missing_ok=True)
    subprocess.run(["perf", "record", "-qNB", "--buildid-mmap", "--no-bpf-event", "-e", "cpu-clock:u", "-c", str(period), "-o", capture,
                    folder / "demo", str(FRAMES)], check=True, stdout=subprocess.DEVNULL)
    return capture


def rows(bench: Bench, *arguments: str | Path) -> list[dict[str, str]]:
    text = subprocess.check_output([bench.profkit, *arguments, "--format", "csv"], text=True)
    return list(csv.DictReader(text.splitlines()))


def changes(bench: Bench, base: Path, new: Path) -> dict[str, str]:
    return {row["function"]: row["verdict"] for row in rows(bench, "diff", base, new) if row["verdict"] in ("slower", "faster")}


def main(bench: Bench) -> None:
    base, same, slower = sides = [bench.scratch / name for name in ("before", "same", "slower")]
    for side in sides:
        build(side, 18 if side == slower else 15)
    period = int(sum(float(row["self"]) for row in rows(bench, "flat", record(base, 0, 100_000))) / SAMPLES)
    alarms = found = blamed = 0
    for _ in range(TRIALS):
        for run in range(RUNS):
            for side in sides:
                record(side, run, period)
        alarms += bool(changes(bench, base, same))
        verdicts = changes(bench, base, slower)
        found += verdicts.pop("parse", "") == "slower"
        blamed += bool(verdicts.keys() - {"(total)"})
    bench.row("`diff` of the demo and itself", f"{alarms} false alarms in {TRIALS}", "", "", "5%", met=alarms <= 0.05 * TRIALS)
    bench.row("`diff` with `parse` 20% slower", f"found in {found} of {TRIALS}; another function named in {blamed}", "", "", "90%",
              met=found >= 0.9 * TRIALS)
