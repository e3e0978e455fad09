"""Selecting, labelling, removing and repairing stored runs."""
import os
import shutil

import gmon_maker
from store_support import PERF_DATA, PERF_SYMBOLS, SECOND_GMON, StoreCase
from support import CORPUS, DEMO, DEMO_GMON, column


class Selection(StoreCase):
    def setUp(self):
        super().setUp()
        for index, labels in enumerate((["v=1", "host=a"], ["v=2", "host=a"], ["v=3", "host=b"], [])):
            self.run_profkit("import", "s.db", DEMO, self.write(f"run{index}", gmon_maker.run(render=10 << index)),
                             *(word for label in labels for word in ("--label", label)))

    def test_conditions(self):
        for options, expected in ((["--where", "v=1", "--where", "v=3"], [0, 2]),
                                  (["--where", "v=1", "--where", "v=3", "--where", "host=a"], [0]),
                                  (["--where", "v!=2"], [0, 2, 3]), (["--where", "v!=2", "--where", "v!=1"], [2, 3]),
                                  (["--run", 3, "--run", 1], [1, 3]),
                                  (["--run", 1, "--run", 2, "--where", "host=b"], [2])):
            self.assertEqual(self.list_run_ids(*options), expected, options)
            self.assertEqual(column(self.rows("flat", "s.db", *options), "samples"),
                             {"render": sum(10 << index for index in expected)})
            rows = self.rows("sql", "SELECT run_id FROM runs", "s.db", *options)
            self.assertEqual([int(row["run_id"]) for row in rows], expected)
        self.assertIn("--run 7 leaves no runs", self.failure("flat", "s.db", "--run", 7))
        self.assertIn("not 'x'", self.failure("flat", "s.db", "--run", "x", status=2))

    def test_each_side_of_a_comparison_has_its_own_selection(self):
        expected = self.rows("diff", DEMO, "run0", "run2")
        self.assertEqual(self.rows("diff", "s.db", "--base-run", 0, "--new-run", 2), expected)
        self.assertEqual(self.rows("diff", "s.db", "--where", "v=1", "--where", "v=3", "--base-where", "v=1",
                                   "--new-where", "v=3"), expected)

    def test_runs_shows_ids_and_dates(self):
        os.utime(self.write("dated", gmon_maker.run(parse=1)), (0, 1_700_000_000))
        self.run_profkit("import", "s.db", DEMO, "dated")
        row = self.rows("runs", "s.db")[-1]
        self.assertEqual((row["run_id"], row["date"]), ("4", "2023-11-14T22:13:20Z"))
        self.assertRegex(self.output("runs", "s.db"), r" 4 +2023-11-14 22:13 +dated")
        self.assertEqual(self.rows("runs", DEMO, "dated")[0]["run_id"], "")

    def test_labels_are_set_replaced_and_removed(self):
        self.run_profkit("label", "s.db", "v=9", "host=", "note=a=b", "--where", "host=a")
        self.assertEqual(self.query("SELECT labels FROM runs"),
                         [("v=9 note=a=b",), ("v=9 note=a=b",), ("v=3 host=b",), (None,)])

    def test_an_id_is_never_reused(self):
        self.run_profkit("remove", "s.db", "--run", 3, "--run", 1)
        self.run_profkit("import", "s.db", DEMO, "run3")
        self.assertEqual(self.list_run_ids(), [0, 2, 4])

    def test_an_edit_requires_a_selection_that_matches(self):
        original = (self.tmp / "s.db").read_bytes()
        self.assertIn("requires --where", self.failure("remove", "s.db", status=2))
        self.assertIn("requires --where", self.failure("label", "s.db", "a=b", status=2))
        self.assertIn("not KEY=VALUE", self.failure("label", "s.db", "a", "--run", 0, status=2))
        self.assertIn("leaves no runs", self.failure("remove", "s.db", "--where", "v=7"))
        self.assertIn("no run has the id 99", self.failure("remove", "s.db", "--run", 0, "--run", 99))
        self.assertIn("absent.db", self.failure("remove", "absent.db", "--run", 0))
        self.assertEqual((self.tmp / "s.db").read_bytes(), original)
        self.assertFalse((self.tmp / "absent.db").exists())

    def test_a_run_deleted_by_hand_counts_for_nothing(self):
        self.query("DELETE FROM run WHERE id = 1")
        self.assertEqual(self.rows("flat", "s.db"), self.rows("flat", DEMO, "run0", "run2", "run3"))
        self.assertEqual(self.query("SELECT self FROM flat"), [(130 * 10**7,)])


class Removal(StoreCase):
    def test_no_name_of_an_omitted_run_remains(self):
        self.write("public.folded", "main;shared 5\n")
        self.write("secret_path.folded", "main;secret_function 7\nmain;shared 1\n")
        # Runs of one import share a dictionary.
        self.run_profkit("import", "s.db", "public.folded", "secret_path.folded")
        self.run_profkit("label", "s.db", "secret_key=secret_value", "--run", 1)
        self.run_profkit("import", "s.db", PERF_DATA, *PERF_SYMBOLS, "--label", "secret_key=secret_value")
        self.run_profkit("import", "part.db", "s.db", "--run", 0)
        self.run_profkit("remove", "s.db", "--where", "secret_key=secret_value")
        self.assertEqual(sorted(path.name for path in self.tmp.glob("*.db*")), ["part.db", "s.db"])
        for store in "s.db", "part.db":
            for name in b"secret_", b"libcodec", b"render", b"demo.c", b"perf.data":
                self.assertFalse(name in (self.tmp / store).read_bytes(), (store, name))
            self.assertEqual(self.rows("graph", store), self.rows("graph", "public.folded"))

    def test_rows_deleted_by_hand_give_the_same_report_or_an_error(self):
        self.run_profkit("import", "whole.db", PERF_DATA, *PERF_SYMBOLS)
        self.run_profkit("import", "whole.db", DEMO, DEMO_GMON)
        reports = [(*report, "s.db", "--metric", "samples", "--format", "tsv") for report in (["flat"], ["graph"])]
        shutil.copy(self.tmp / "whole.db", self.tmp / "s.db")
        expected = [self.output(*report) for report in reports]
        for table in ("metric", "function", "module", "dictionary", "dictionary_function", "frame", "location", "stack",
                      "split", "context", "run_metric", "run_sample", "run_arc", "function_cost", "source_file"):
            columns = self.query(f"PRAGMA table_info({table})", "whole.db")
            key = ", ".join(row[1] for row in columns if row[5])
            for order in "ASC", "DESC":
                shutil.copy(self.tmp / "whole.db", self.tmp / "s.db")
                self.query(f"DELETE FROM {table} WHERE ({key}) IN "
                           f"(SELECT {key} FROM {table} ORDER BY 1 {order} LIMIT 2)")
                for report, text in zip(reports, expected):
                    with self.subTest(table=table, order=order, report=report[0]):
                        result = self.run_profkit(*report, status={0, 1})
                        if result.returncode:
                            self.assertIn("corrupt or was edited", result.stderr)
                        else:
                            self.assertEqual(result.stdout, text)


class Repair(StoreCase):
    def test_a_moved_capture_is_the_same_run(self):
        shutil.copy(DEMO_GMON, self.tmp / "first")
        self.run_profkit("import", "s.db", DEMO, "first", "--label", "a=1")
        (self.tmp / "first").rename(self.tmp / "second")
        self.run_profkit("import", "s.db", DEMO, "second", "--label", "b=2")
        self.assertEqual(self.query("SELECT run_id, labels FROM runs"), [(0, "a=1 b=2")])
        self.assertEqual(self.rows("flat", "s.db", DEMO, "second"), self.rows("flat", DEMO, DEMO_GMON))

    def test_importing_again_adds_samples_and_symbols(self):
        expected = self.rows("graph", PERF_DATA, *PERF_SYMBOLS)
        for first, second in ((["--time", ":0.3", *PERF_SYMBOLS], []), ([], PERF_SYMBOLS),
                              (["--time", ":0.3"], ["--time", "0.3:", *PERF_SYMBOLS])):
            (self.tmp / "s.db").unlink(missing_ok=True)
            self.run_profkit("import", "s.db", PERF_DATA, *first, "--label", "a=1")
            self.assertNotEqual(self.rows("graph", "s.db"), expected)
            self.run_profkit("import", "s.db", PERF_DATA, *second)
            self.assertEqual(self.rows("graph", "s.db"), expected)
            self.assertEqual(self.query("SELECT run_id, labels FROM runs"), [(0, "a=1")])

    def test_importing_again_adds_unwound_frames(self):
        capture = CORPUS / "perf/dwarf/perf.data"
        self.run_profkit("import", "s.db", capture)
        self.run_profkit("import", "s.db", capture, *PERF_SYMBOLS)
        self.assertEqual(self.rows("graph", "s.db"), self.rows("graph", capture, *PERF_SYMBOLS))

    def test_a_truncated_capture_is_replaced_by_the_complete_file(self):
        contents = DEMO_GMON.read_bytes()
        self.write("gmon.out", contents[:-5])
        self.assertIn("import it alone", self.failure("import", "s.db", DEMO, SECOND_GMON, "gmon.out"))
        self.run_profkit("import", "s.db", DEMO, "gmon.out", "--label", "a=1")
        self.assertIn("need 8 bytes", self.run_profkit("flat", "s.db").stderr)
        self.write("gmon.out", SECOND_GMON.read_bytes())
        self.run_profkit("import", "s.db", DEMO, "gmon.out")
        self.write("gmon.out", contents)
        self.run_profkit("import", "s.db", DEMO, "gmon.out")
        self.assertEqual(self.query("SELECT run_id, labels FROM runs"), [(0, "a=1"), (1, None)])
        self.assertEqual(self.rows("flat", "s.db"), self.rows("flat", DEMO, DEMO_GMON, SECOND_GMON))
        self.assertEqual(self.run_profkit("flat", "s.db").stderr, "")

    def test_a_later_import_does_not_name_runs_that_may_be_of_another_build(self):
        self.run_profkit("import", "s.db", DEMO_GMON)
        self.run_profkit("import", "s.db", DEMO, SECOND_GMON)
        self.assertEqual(column(self.rows("flat", "s.db", "--run", 0)), {"[program]": 1.88e9})
        shutil.copy(SECOND_GMON, self.tmp / "gmon.out")
        self.run_profkit("import", "s.db", DEMO)
        self.assertEqual(self.rows("flat", "s.db"), self.rows("flat", DEMO, DEMO_GMON, SECOND_GMON))
