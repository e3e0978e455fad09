"""Lines, annotated source and the gprof front end, against GNU gprof."""
from harness import Bench


def main(bench: Bench) -> None:
    folder = bench.make("gmon", "huge/summary.txt", "make-gmon-inputs.sh")
    gprof = bench.peer("gprof")
    objdump = [folder / "medium/objdump", folder / "medium/gmon.out.1"]
    gold = [folder / "large/gold", folder / "large/gmon.out.1"]
    for name, inputs, options, at_least, megabytes in (("gold", gold, ["-b"], 35, 100), ("objdump", objdump, ["-b", "-l"], 12, None),
                                                       ("gold", gold, ["-b", "-l", "-p"], 50, 150)):
        bench.compare(f"`gprof {' '.join(options)}`, {name}", ["gprof", *options, *inputs], [gprof, *options, *inputs],
                      at_least, megabytes)
    bench.compare("`annotate`, gold, against `gprof -A`", ["annotate", *gold], [gprof, "-b", "-A", *gold], 20)
