"""Importing a run that the store has, and inputs that overlap a store."""
import os
import shutil

import gmon_maker
from store_support import PERF_DATA, PERF_SYMBOLS, StoreCase
from support import CORPUS, DEMO, DEMO_GMON, column

DWARF_DATA = CORPUS / "perf/dwarf/perf.data"


class RepairCase(StoreCase):
    def run_import(self, *arguments, store="s.db"):
        """Returns stderr."""
        return self.run_profkit("import", store, *arguments).stderr

    def read_costs(self, *inputs, value="self"):
        return column(self.rows("flat", *inputs, "--metric", "samples"), value)


class LateSymbols(RepairCase):
    def setUp(self):
        super().setUp()
        self.run_import(DWARF_DATA, "--label", "key=a")
        shutil.copy(self.tmp / "s.db", self.tmp / "unresolved.db")
        self.run_import(*PERF_SYMBOLS)
        self.expected = self.read_totals(DWARF_DATA, *PERF_SYMBOLS)
        self.late_totals = self.read_totals("s.db")
        self.assertNotEqual(self.late_totals, self.expected)

    def read_totals(self, *inputs):
        return self.read_costs(*inputs, value="total")

    def test_import_unwinds_once(self):
        self.assertIn("updated", self.run_import(DWARF_DATA, *PERF_SYMBOLS))
        self.assertEqual(self.read_totals("s.db"), self.expected)
        self.assertEqual(self.query("SELECT * FROM labels"), [(0, "key", "a")])
        self.assertIn("skipped", self.run_import(DWARF_DATA, *PERF_SYMBOLS))

    def test_rank_survives_rewrite_and_extract(self):
        self.run_import(DWARF_DATA, PERF_DATA, store="pair.db")
        self.run_import(*PERF_SYMBOLS, store="pair.db")
        self.run_profkit("remove", "pair.db", "--run", 1)
        self.run_import("pair.db", store="extract.db")
        self.run_import("unresolved.db", *PERF_SYMBOLS, store="resolved-in-merge.db")
        for store in ("pair.db", "extract.db", "resolved-in-merge.db"):
            self.run_import(DWARF_DATA, *PERF_SYMBOLS, store=store)
            self.assertEqual(self.read_totals(store), self.expected, store)

    def test_modules_of_other_runs_do_not_raise_rank(self):
        self.run_import(DWARF_DATA, *(CORPUS / "perf" / name / "perf.data" for name in ("fp", "flat", "threads")),
                        store="many.db")
        self.run_import(*PERF_SYMBOLS, store="many.db")
        self.run_import("many.db", "--run", 0, store="extract.db")
        self.assertEqual(*(self.query("SELECT symbol_score FROM run WHERE id = 0", store)
                           for store in ("many.db", "s.db")))
        self.assertEqual(self.read_totals("extract.db", DWARF_DATA, *PERF_SYMBOLS), self.expected)

    def test_merge_retains_unwound_run(self):
        self.run_import(DWARF_DATA, *PERF_SYMBOLS, store="unwound.db")
        self.assertIn("skipped", self.run_import("s.db", store="unwound.db"))
        self.run_import("unwound.db")
        self.assertEqual(self.read_totals("s.db"), self.expected)

    def test_report_selects_unwound_run(self):
        self.run_import(DWARF_DATA, *PERF_SYMBOLS, store="unwound.db")
        for inputs in (["s.db", DWARF_DATA, *PERF_SYMBOLS], ["unresolved.db", DWARF_DATA, *PERF_SYMBOLS],
                       ["s.db", "unwound.db"], ["unwound.db", "s.db"], ["unwound.db", DWARF_DATA]):
            self.assertEqual(self.read_totals(*inputs), self.expected, inputs)

    def test_report_without_binaries_retains_stored_symbols(self):
        self.assertEqual(self.read_totals("s.db", DWARF_DATA), self.late_totals)


class TimeRanges(RepairCase):
    def test_disjoint_ranges_give_covering_range(self):
        for index, (first, second, expected) in enumerate([
                ("0:0.1", "0.2:0.3", "0:0.3"), ("0.2:0.3", "0.05:0.1", "0.05:0.3"), ("0.2:", "0.05:0.1", "0.05:")]):
            store = f"{index}.db"
            self.run_import(PERF_DATA, *PERF_SYMBOLS, "--time", first, store=store)
            first_costs = self.read_costs(store)
            self.assertIn(f"now has the time range {expected},",
                          self.run_import(PERF_DATA, *PERF_SYMBOLS, "--time", second, store=store))
            self.assertEqual(self.read_costs(store), self.read_costs(PERF_DATA, *PERF_SYMBOLS, "--time", expected))
            self.assertNotEqual(self.read_costs(store), first_costs)


class DerivedInputs(RepairCase):
    def setUp(self):
        super().setUp()
        for index in (1, 2):
            os.utime(self.write(f"gmon.{index}", gmon_maker.run(main=index, parse=10 * index)), (0, index))
        self.run_profkit("sum", "gmon.1", "gmon.2", "-o", "gmon.sum")

    def test_sum_of_stored_runs(self):
        self.run_import(DEMO, "gmon.1", "gmon.2")
        self.assertEqual(self.read_costs("s.db", "gmon.sum", DEMO), {"main": 3, "parse": 30})
        self.assertIn("gmon.sum is left out, since it is a sum of", self.run_import(DEMO, "gmon.sum"))
        self.assertEqual(self.list_run_ids(), [0, 1])

    def test_skipped_sum_does_not_resolve_stored_runs(self):
        self.run_import("gmon.1", "gmon.2")
        self.run_import(DEMO, "gmon.sum")
        self.assertEqual(self.query("SELECT binary FROM modules"), [(None,)])

    def test_sum_of_stored_run_and_input(self):
        self.run_import(DEMO, "gmon.1")
        for inputs in (["gmon.2"], ["gmon.1", "gmon.2"]):
            self.assertEqual(self.read_costs("s.db", "gmon.sum", *inputs, DEMO), {"main": 3, "parse": 30})

    def test_sum_counts_if_a_source_is_not_selected(self):
        self.run_import(DEMO, "gmon.1")
        self.run_import(DEMO, "gmon.2", "--label", "key=a")
        self.assertEqual(self.read_costs("s.db", "gmon.sum", DEMO, "--where", "key!=a"), {"main": 4, "parse": 40})

    def test_sum_counts_if_a_capture_was_overwritten(self):
        self.run_import(DEMO, "gmon.1", "gmon.2")
        os.utime(self.write("gmon.2", gmon_maker.run(walk=5)), (0, 2))
        self.run_profkit("sum", "gmon.1", "gmon.2", "-o", "new.sum")
        self.run_import(DEMO, "new.sum")
        self.assertEqual(self.list_run_ids(), [0, 1, 2])

    def test_conversion_of_stored_run(self):
        os.utime(shutil.copy(PERF_DATA, self.tmp / "perf.data"), (0, 1))
        self.run_profkit("convert", "perf.data", *PERF_SYMBOLS, "--to", "pprof", "-o", "perf.pb.gz")
        self.run_import("perf.data", *PERF_SYMBOLS)
        self.assertEqual(self.read_costs("s.db", "perf.pb.gz"), self.read_costs("s.db"))
        self.assertIn("perf.pb.gz is left out, since it is a conversion of", self.run_import("perf.pb.gz"))
        self.assertEqual(self.list_run_ids(), [0])
        self.run_import("perf.data", "--time", "0:0.1", store="partial.db")
        self.run_import("perf.pb.gz", store="partial.db")
        self.assertEqual(self.list_run_ids(store="partial.db"), [0, 1])


class MergedLabels(RepairCase):
    def setUp(self):
        super().setUp()
        self.run_import(DEMO, DEMO_GMON, "--label", "key=a", "--label", "same=1")
        self.run_import(DEMO, DEMO_GMON, "--label", "key=b", "--label", "same=1", "--label", "new=2", store="t.db")

    def test_destination_label_has_precedence(self):
        message = self.run_import("t.db")
        self.assertRegex(message, r"run 0 retains its label key=a, .* key=b\n")
        self.assertIn("except for the labels", message)
        self.assertEqual(dict(self.query("SELECT key, value FROM labels")), {"key": "a", "same": "1", "new": "2"})

    def test_label_option_replaces(self):
        self.assertNotIn("conflict", self.run_import("t.db", "--label", "key=c"))
        self.assertEqual(dict(self.query("SELECT key, value FROM labels")), {"key": "c", "same": "1", "new": "2"})


class Builds(RepairCase):
    def compile_program(self, path, function, *options):
        """All builds have the same code, with `function` at the same address."""
        self.write("app.c", f"__attribute__((noinline)) int {function}(void) {{ return 0; }}\n"
                            f"int main(void) {{ return {function}(); }}\n")
        (self.tmp / path).parent.mkdir(exist_ok=True)
        self.tool("cc", "-pg", *options, "app.c", "-o", path)

    def list_called_functions(self):
        return self.query("SELECT function FROM flat WHERE calls")

    def setUp(self):
        super().setUp()
        self.compile_program("first/app", "first", "-g")
        self.tool(self.tmp / "first/app")
        os.utime(self.tmp / "gmon.out", (0, 1))

    def test_named_binary_replaces_build(self):
        self.run_import("gmon.out", "first/app", "--label", "key=a")
        for function, options in (("second", ["-g"]), ("without_lines", [])):
            self.compile_program(f"{function}/app", function, *options)
            self.assertIn("skipped", self.run_import("gmon.out", "--symbols", function))
            self.assertRegex(self.run_import("gmon.out", f"{function}/app"),
                             f"(?s)with those of another build, .*{function}/app.*imported 1 run ")
            self.assertEqual(self.list_called_functions(), [(function,)])
            self.assertIn("skipped", self.run_import("gmon.out", f"{function}/app"))
        self.assertEqual(self.query("SELECT * FROM labels"), [(0, "key", "a")])

    def test_rebuild_at_same_path_retains_build(self):
        self.run_import("gmon.out", "first/app")
        self.compile_program("first/app", "second", "-g")
        self.assertIn("was rebuilt after the capture", self.run_import("gmon.out", "first/app"))
        self.assertEqual(self.list_called_functions(), [("first",)])

    def test_stripped_binary_retains_build(self):
        self.run_import("gmon.out", "first/app")
        self.compile_program("stripped/app", "second", "-s")
        self.run_import("gmon.out", "stripped/app")
        self.assertEqual(self.list_called_functions(), [("first",)])

    def test_resolved_run_count(self):
        shutil.copy(self.tmp / "gmon.out", self.tmp / "gmon.2")
        self.run_import("gmon.out", "gmon.2")
        for expected_count in (2, 0):
            message = self.run_import("first/app")
            self.assertIn(f"resolved the symbols of {expected_count} stored runs in s.db", message)
            self.assertNotIn("imported", message)


class RepeatedInput(RepairCase):
    def test_file_named_twice_is_one_run(self):
        self.assertIn("imported 1 run ", self.run_import(DEMO, DEMO_GMON, DEMO_GMON))
        self.assertEqual(self.read_costs("s.db"), self.read_costs(DEMO, DEMO_GMON))
