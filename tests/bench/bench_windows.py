"""A large MinGW program, against GNU gprof."""
from harness import Bench


def main(bench: Bench) -> None:
    folder = bench.make("mingw", "gmon.out", "make-mingw-input.py")
    program = folder / "large.exe"
    for name, what in ("gmon.out", "a minute's run"), ("dense.out", "every function sampled"):
        bench.compare(f"`flat`, a MinGW program of {program.stat().st_size / 1e6:.0f} MB, {what}",
                      ["flat", program, folder / name], [bench.peer("gprof"), "-b", "-p", program, folder / name], 5)
