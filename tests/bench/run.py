"""run.py PROFKIT [NAME...]: runs bench_NAME.py for each name, or all, and prints a table."""
import importlib
import os
import sys
import tempfile
from pathlib import Path

from harness import HERE, Bench, inputs_folder


def main() -> int:
    known = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    names = sys.argv[2:] or known
    if len(sys.argv) < 2 or set(names) - set(known):
        sys.exit(f"{__doc__}\nThe names are: {' '.join(known)}")
    inputs = inputs_folder()
    inputs.mkdir(parents=True, exist_ok=True)
    os.environ["PATH"] = f"{inputs}/peers/bin:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory(dir=inputs) as scratch:
        bench = Bench(Path(sys.argv[1]).resolve(), inputs, Path(scratch))
        print("| Work | profkit | Peer | Ratio | Target |\n|---|---:|---:|---:|---:|")
        for name in names:
            importlib.import_module(f"bench_{name}").main(bench)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
