"""Many runs: against our own `flat`, and for growth in proportion."""
import resource
import shutil

from harness import HERE, Bench

SAMPLES = HERE.parents[1] / "data/samples"


def against_flat(bench: Bench) -> None:
    folder = bench.make("gmon", "huge/summary.txt", "make-gmon-inputs.sh") / "medium"
    runs = [f"{run}\n" for run in sorted(folder.glob("gmon.out.*"))]
    for name, part in (("all", runs), ("base", runs[::2]), ("new", runs[1::2])):
        (bench.scratch / name).write_text("".join(part))
    flat = [bench.profkit, "flat", folder / "objdump", "@all"]
    bench.compare("`runs` on 1,000 runs, against `flat`", ["runs", folder / "objdump", "@all"], flat, 0.5)
    bench.compare("`diff` of 500 and 500, against `flat`", ["diff", folder / "objdump", "@base", "@new"], flat, 0.5)


def in_proportion(bench: Bench) -> None:
    for number in range(100_000):
        path = bench.scratch / f"small/{number // 10_000}/{number}.out"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(SAMPLES / "gmon.out", path)
    store, limits = bench.scratch / "small.db", resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))

    def remove_outputs() -> None:
        store.unlink(missing_ok=True)
        (bench.scratch / "gmon.sum").unlink(missing_ok=True)

    for command in (["sum"], ["import", store, SAMPLES / "demo"], ["runs", SAMPLES / "demo"]):
        tenth, whole = (bench.time([bench.profkit, *command, folder], remove_outputs)
                        for folder in ("small/0", "small"))
        growth = whole.seconds / tenth.seconds
        bench.row(f"`{command[0]}` on 100,000 small runs", f"{whole.seconds * 1000:,.0f} ms, {whole.megabytes:.0f} MB", "",
                  f"{growth:.1f} times 10,000 runs", "in proportion, 500 MB", met=growth < 15 and whole.megabytes < 500)
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def main(bench: Bench) -> None:
    against_flat(bench)
    in_proportion(bench)
