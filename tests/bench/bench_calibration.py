"""The simulation tables of docs/compare.md, from calibration.c and the statistics sources."""
import subprocess
import sys

from harness import HERE, Bench

ROOT = HERE.parents[1]
TRIAL_COUNT = 1000
MODULES = {
    "lib/base": ["arena", "errors", "sort", "workers"],
    "lib/analysis/statistics": ["change_points", "comparison", "difference", "distributions", "item_dispersion",
                                "outliers", "segmentation"],
    "lib/analysis/history": ["history_steps", "shared_changes"],
}
# Row title, column title, minimum percentage.
TARGETS = [
    ("2x, 5%", "3", 95), ("10x, 5%", "3", 100), ("1.5x, 5%", "5", 95), ("2x, 10%", "5", 95), ("1.2x, 3%", "10", 95),
    ("1.5x step", "Exactly right, 3 runs a point", 90), ("flat", "Exactly right, 3 runs a point", 95),
]


def read_percent(tables: str, row_title: str, column_title: str) -> float:
    for table in tables.strip().split("\n\n"):
        header, *rows = [line.strip("| ").split(" | ") for line in table.splitlines()]
        for row in rows:
            if row[0] == row_title and column_title in header:
                return float(row[header.index(column_title)].removesuffix("%"))
    raise LookupError(f"no cell in row {row_title!r} and column {column_title!r}")


def main(bench: Bench) -> None:
    program = bench.scratch / "calibration"
    sources = [ROOT / directory / f"{name}.c" for directory, names in MODULES.items() for name in names]
    include_flags = [f"-I{ROOT / directory}" for directory in (*MODULES, "lib/include", "tests/unit")]
    subprocess.run(["cc", "-std=gnu23", "-O2", "-ffp-contract=off", "-D_GNU_SOURCE", *include_flags,
                    HERE / "calibration.c", *sources, "-lm", "-pthread", "-o", program], check=True)
    tables = subprocess.check_output([program, str(TRIAL_COUNT)], text=True)
    output_path = bench.inputs / "calibration.md"
    output_path.write_text(tables)
    print(f"All simulation tables are in {output_path}.", file=sys.stderr)
    for row_title, column_title, minimum in TARGETS:
        percent = read_percent(tables, row_title, column_title)
        bench.row(f"simulation: {row_title}; column {column_title}", f"{percent}%", "", "", f"{minimum}%",
                  met=percent >= minimum)
