"""OProfile sessions against opreport, if one is on PATH; callgrind files against callgrind_annotate."""
import shutil
import subprocess

from harness import Bench


def main(bench: Bench) -> None:
    python = shutil.which("python3.11-dbg") or "/usr/bin/python3.11-dbg"
    session = bench.make("oprof", "expected-arcs.tsv", "make-oprofile-input.py", python)
    opreport = [shutil.which("opreport"), f"--session-dir={session}", "--merge=tgid"]
    bench.compare("`flat`, OProfile", ["flat", session], [*opreport, "-l"], 5)
    bench.compare("`graph`, OProfile", ["graph", session], [*opreport, "-c"], 10)
    bench.compare("`flat --by line`, OProfile", ["flat", session, "--by", "line"], [*opreport, "-d", "-g"], 5, 90)

    costs = bench.inputs / "python.callgrind"
    if not costs.exists():
        subprocess.run(["valgrind", "--quiet", "--tool=callgrind", "--dump-instr=yes", "--collect-jumps=yes",
                        "--cache-sim=yes", "--separate-callers=2", f"--callgrind-out-file={costs}",
                        python, "-c", "import asyncio, decimal, json, unittest"], check=True)
    bench.compare(f"`flat`, {costs.stat().st_size / 1e6:.0f} MB of callgrind", ["flat", costs],
                  [shutil.which("callgrind_annotate"), "--auto=no", costs], 30)
