"""Runs that differ in their metrics, modules or builds, in one report."""
import os
import shutil

import gmon_maker
from pprof_support import cpu_profile
from support import CORPUS, DEMO, DEMO_GMON, column, parse_tsv
from symbol_support import LOAD_BASE, SymbolCase

CALLGRIND = CORPUS / "callgrind/default/callgrind.out"
STACKS = (CORPUS / "perf/fp/perf.data", "--symbols", CORPUS / "demo")


class UnlikeRuns(SymbolCase):
    def test_an_exact_metric_does_not_displace_a_sampled_one(self):
        self.run_profkit("convert", *STACKS, "--to", "callgrind", "-o", "exact.out")
        tables = [self.rows("flat", DEMO, *inputs) for inputs in (["exact.out", DEMO_GMON], [DEMO_GMON, "exact.out"])]
        self.assertEqual(*(column(table, "total") for table in tables))
        self.assertEqual(column(tables[0], "total")["main"],
                         1.88e9 + column(self.rows("flat", *STACKS), "total")["main"])

    def test_a_run_without_the_metric_is_not_a_run_of_zero_cost(self):
        for side, count in ("base", 100), ("new", 160):
            for index in range(3):
                self.write(f"{side}/gmon.out.{index}", gmon_maker.run(render=count + index))
        commands = [("diff", DEMO, "base", "new", "--fail-above", 5), ("runs", DEMO, "new"),
                    ("flat", DEMO, "new", "--spread", "--function", "^render")]
        expected = [self.rows(*command, "--metric", "cpu", status={0, 3})[0] for command in commands]
        shutil.copy(CALLGRIND, self.tmp / "new")
        for command, row in zip(commands, expected):
            result = self.run_profkit(*command, "--metric", "cpu", "--format", "tsv", status=3 * (command[0] == "diff"))
            self.assertIn("did not measure cpu", result.stderr)
            self.assertEqual({**parse_tsv(result.stdout)[0], "calls": "", "recursive_calls": "", "file": "",
                              "line": ""},
                             {**row, "calls": "", "recursive_calls": "", "file": "", "line": ""})

    def test_a_stack_filter_applies_to_call_counts_without_the_metric(self):
        rows = self.rows("graph", *STACKS, CALLGRIND, "--metric", "cpu", "--focus", "render")
        calls = {(row["caller"], row["callee"]): row["calls"] for row in rows}
        self.assertEqual(calls["run_frames", "render"], "10")
        self.assertNotIn(("run_frames", "parse"), calls)
        self.assertEqual({row["estimated"] for row in rows}, {"yes"})

    def test_time_takes_one_range(self):
        self.assertIn("one range", self.failure("flat", *STACKS, "--time", "0:1", "--time", "2:3", status=2))

    def test_logs_and_result_tables_are_not_folded_stacks(self):
        self.write("runs/gmon.out", DEMO_GMON.read_bytes())
        self.write("runs/app.log", "INFO;main;rows 12\nINFO;main;rows 14\n")
        self.write("runs/results.txt", "bench;insert 1200\nbench;select 800\n")
        self.assertEqual([row["run"] for row in self.rows("runs", DEMO, "runs")], ["runs/gmon.out"])

    def test_module_filter_matches_base_names_and_path_suffixes(self):
        library = "ob={}\nfn=helper\n1 {}\n"
        self.write("both", "# callgrind format\nevents: Ir\n" + library.format("/x/a/libu.so", 1)
                   + library.format("/x/b/libu.so", 2) + library.format("/x/app", 4))
        self.write("single", "# callgrind format\nevents: Ir\n" + library.format("/x/b/libu.so", 8))
        self.assertEqual(column(self.rows("flat", "both", "--module", "^libu")), {"helper": 3})
        self.assertEqual(column(self.rows("flat", "single", "--module", "b/libu.so")), {"helper": 8})

    def test_a_namesake_does_not_displace_the_file_that_ran(self):
        other = self.compile_program("other/app", "-O0")
        program = self.compile_program("app")
        start, size, offset = self.read_code_mapping(program)
        maps = f"{start:x}-{start + size:x} r-xp {offset:08x} 08:01 {program.stat().st_ino} {program.resolve()}\n"
        capture = self.write("cpu.prof",
                             cpu_profile([(5, [LOAD_BASE + self.read_functions(program)["main"][0]])], maps))
        os.utime(program, (0, capture.stat().st_mtime - 10))
        self.assertEqual(self.read_costs(capture, other), {"main": 5})
