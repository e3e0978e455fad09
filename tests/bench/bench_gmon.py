"""gmon.out: reports, sums and the store, against GNU gprof."""
from harness import Bench


def main(bench: Bench) -> None:
    folder = bench.make("gmon", "huge/summary.txt", "make-gmon-inputs.sh")
    gprof = bench.peer("gprof")
    objdump = [folder / "medium/objdump", folder / "medium/gmon.out.1"]
    gold = [folder / "large/gold", folder / "large/gmon.out.1"]
    llvm = [folder / "huge/llopt", folder / "huge/gmon.out.1"]
    runs = sorted(folder.glob("medium/gmon.out.*"))
    all_runs = [gprof, "-b", "-p", objdump[0], *runs]
    store = bench.scratch / "runs.db"

    bench.compare("`flat`, objdump", ["flat", *objdump], [gprof, "-b", "-p", *objdump], 5)
    bench.compare("`graph`, gold", ["graph", *gold], [gprof, "-b", "-q", *gold], 60, 60)
    bench.compare("`flat`, LLVM", ["flat", *llvm], [gprof, "-b", "-p", *llvm], 300, 100)
    bench.compare("`sum` of 1,000 runs", ["sum", *runs], [gprof, "-s", objdump[0], *runs], 50, 50,
                  before=lambda: (bench.scratch / "gmon.sum").unlink(missing_ok=True))
    bench.compare("`flat` over them", ["flat", objdump[0], *runs], all_runs, 40, 50)
    bench.compare("`import` of them", ["import", store, objdump[0], *runs], all_runs, 5,
                  before=lambda: store.unlink(missing_ok=True))
    share = 100 * store.stat().st_size / sum(run.stat().st_size for run in runs)
    bench.row("the store's size", f"{share:.1f}% of the runs", "", "", "under 5%", met=share < 5)
    bench.compare("`flat` from that store", ["flat", store], all_runs, 40)
