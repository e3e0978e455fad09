"""The HTML report: writing it, against perf and gprof; its size; and using it, in Chromium."""
import json
import random
import subprocess
import sys
from pathlib import Path

from harness import HERE, Bench

BROWSER = HERE.parent / "browser"
# What measure.js reports: a name for it, its unit, and its budget.
BUDGETS = {"readable": ("summary readable", "ms", 200), "usable": ("everything usable", "ms", 1000),
           "select": ("select", "ms", 50), "zoom": ("zoom", "ms", 50), "search": ("search keystroke", "ms", 50),
           "filter": ("change a filter", "ms", 200), "megabytes": ("script memory", "MB", 150)}


def write_large_profile(path: Path, count: int = 100_000) -> None:
    """Distinct stacks of 20,000 functions, each of which calls at most eight others."""
    chance = random.Random(1)
    names = [f"engine::part{i % 97}::Node{i}::visit(Context const&)" for i in range(20_000)]
    callees = [chance.choices(range(len(names)), k=8) for _ in names]
    stacks, known = [(0,)], set()
    while len(known) < count:
        stack = chance.choice(stacks)
        stack = stack[:chance.randint(max(1, len(stack) * 5 // 8), len(stack))]
        for _ in range(chance.randint(1, 13)):
            stack += (chance.choice(callees[stack[-1]]),)
        if stack not in known:
            known.add(stack)
            stacks.append(stack)
    with path.open("w") as out:
        for stack in stacks:
            print(";".join(names[i] for i in stack), int(chance.paretovariate(1.5)), file=out)


def measure_page(bench: Bench, label: str, report: Path) -> None:
    size = report.stat().st_size / 1e6
    bench.row(f"{label}: size", f"{size:.2f} MB", "", "", "under 3 MB", met=size < 3)
    if not (BROWSER / "node_modules").exists():
        print("No figures from the browser: ./dev test installs what they need.", file=sys.stderr)
        return
    figures = json.loads(subprocess.check_output(["node", BROWSER / "measure.js", report]))
    for key, (name, unit, budget) in BUDGETS.items():
        bench.row(f"{label}: {name}", f"{figures[key]:.0f} {unit}", "", "", f"under {budget} {unit}",
                  met=figures[key] < budget)


def main(bench: Bench) -> None:
    maze = bench.make("samples", "maze.perf.data", "make-sample-inputs.sh") / "maze.perf.data"
    folder = bench.make("gmon", "huge/summary.txt", "make-gmon-inputs.sh")
    gold = [folder / "large/gold", folder / "large/gmon.out.1"]
    bench.compare("`html`, gold", ["html", *gold], [bench.peer("gprof"), "-b", *gold], 5)
    bench.compare("`html`, maze", ["html", maze], [bench.peer("perf"), "report", "--children", "--stdio", "-i", maze], 5)
    measure_page(bench, "its page", bench.scratch / "report.html")

    large = bench.scratch / "large.folded"
    write_large_profile(large)
    bench.time([bench.profkit, "html", large])
    measure_page(bench, "page of 100,000 stacks", bench.scratch / "report.html")
