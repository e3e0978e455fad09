"""What must hold for a capture in any format."""
import random

from support import CORPUS, DEMO, DEMO_GMON, Case, column

DEMO_SYMBOLS = ["--symbols", CORPUS / "demo"]
# Of each kind of capture: several runs, and their symbols.
KINDS = {
    "gmon": ([DEMO_GMON, DEMO_GMON.with_name("gmon.out.2"), CORPUS / "gmon/traps/mixed-rates/1000hz.out"], [DEMO]),
    "mingw": ([CORPUS / "gmon/mingw-x86_64" / name for name in ("gmon.out", "aslr.out")], [CORPUS / "gmon/mingw-x86_64/demo.exe"]),
    "mon": ([CORPUS / "mon/32be/mon.out"], [CORPUS / "gmon/powerpc/demo"]),
    "pc-samples": ([CORPUS / "pc-samples" / name for name in ("list.pcs", "counts.csv", "pyocd.txt")], [CORPUS / "gmon/openocd/firmware.elf"]),
    "pprof": ([CORPUS / "pprof" / name for name in ("cpu-x86_64/demo.prof", "cpu-threads/demo.prof", "proto-demo/merged.pb.gz")], DEMO_SYMBOLS),
    "heap": ([CORPUS / "pprof/heap/full.heap"], ["--symbols", CORPUS / "pprof/heap"]),
    "oprofile": ([CORPUS / "oprofile" / name / "oprofile_data" for name in ("callgraph", "threads", "cpus")],
                 ["--symbols", CORPUS / "oprofile/symbols"]),
    "callgrind": ([CORPUS / "callgrind" / name / "callgrind.out" for name in ("default", "instr-cache")], []),
    "perf": ([CORPUS / "perf" / name / "perf.data" for name in ("fp", "threads", "zstd")], DEMO_SYMBOLS),
    "gator": ([CORPUS / "gator" / name / "capture.apc" for name in ("perf780-threads", "perf950-stacks")], DEMO_SYMBOLS),
    "mixed": ([CORPUS / "perf/fp/perf.data", CORPUS / "pprof/cpu-x86_64/demo.prof", CORPUS / "gator/perf950-stacks/capture.apc"], DEMO_SYMBOLS),
}
REPORTS = (["flat"], ["graph"], ["flat", "--by", "line"], ["flat", "--by", "thread"])


class Properties(Case):
    def for_each_kind(self, check):
        for kind, (runs, symbols) in KINDS.items():
            with self.subTest(kind):
                # The properties would also hold for a profile with no cost or no resolved function.
                costs = column(self.rows("flat", *runs, *symbols))
                self.assertGreater(sum(not name.startswith("[") for name in costs), 1, costs)
                check(kind, list(runs), symbols)

    def reports(self, kind, *inputs):
        # These record no callers, so their call graphs have no rows.
        return [self.rows(*report, *inputs, allow_empty=kind in ("mon", "pc-samples") and report == ["graph"]) for report in REPORTS]

    def test_output_does_not_depend_on_jobs(self):
        def check(kind, runs, symbols):
            for command in (["flat", "--by", "line"], ["graph"], ["convert", "--to", "pprof", "-o", "-"]):
                outputs = {self.run_profkit(*command, *runs, *runs, *symbols, "--jobs", jobs).bytes for jobs in (1, 2, 5)}
                self.assertEqual(len(outputs), 1, command)
        self.for_each_kind(check)

    def test_merging_is_commutative_and_associative_also_through_stores(self):
        rng = random.Random(5)

        def check(kind, runs, symbols):
            wanted = self.reports(kind, *runs, *symbols)
            rng.shuffle(runs)
            self.assertEqual(self.reports(kind, *symbols, *runs), wanted)
            for number, run in enumerate(runs):
                self.run_profkit("import", f"{kind}{min(number, 1)}.db", run, *symbols)
            parts = sorted(self.tmp.glob(f"{kind}?.db"), reverse=True)
            self.assertEqual(self.reports(kind, *parts), wanted)
            self.run_profkit("import", f"all-{kind}.db", *parts)
            self.assertEqual(self.reports(kind, f"all-{kind}.db"), wanted)
        self.for_each_kind(check)

    def test_self_costs_add_up_to_the_total_and_no_total_passes_it(self):
        def check(kind, runs, symbols):
            total = sum(column(self.rows("runs", *runs, *symbols), "total", "run").values())
            for by in ("function", "line", "module", "address", "process"):
                rows = self.rows("flat", *runs, *symbols, "--by", by)
                self.assertAlmostEqual(sum(float(row["self"]) for row in rows), total, delta=0.01, msg=by)
                self.assertLessEqual(max(float(row["total"] or 0) for row in rows), total + 0.01, by)
        self.for_each_kind(check)

    def test_conversions_keep_the_figures(self):
        def check(kind, runs, symbols):
            wanted = column(self.rows("flat", *runs, *symbols))
            for target in ("pprof", "callgrind", "folded"):
                self.run_profkit("convert", *runs, *symbols, "--to", target, "-o", "copy")
                got = column(self.rows("flat", "copy"))
                self.assertEqual(got.keys(), wanted.keys(), target)
                for name, cost in wanted.items():  # these formats have only whole numbers
                    self.assertAlmostEqual(got[name], cost, delta=2, msg=f"{target} {name}")
        self.for_each_kind(check)
