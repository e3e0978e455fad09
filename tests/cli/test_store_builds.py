"""A stored run reads back as its capture does, whatever else the store or the import has."""
import lzma
import re

import test_identity
from pprof_support import message
from store_support import SECOND_GMON, StoreCase
from support import CORPUS, DEMO, DEMO_GMON


def create_callgrind(module, file, line):
    return (f"# callgrind format\nevents: Ir\nob={module}\nfl={file}\nfn=main\n1 1\n"
            f"cfn=hot\ncalls=1 {line}\n1 5\nfn=hot\n{line} 5\n")


def create_pprof(module, file, line):
    strings = ["", "samples", "count", module, "hot", file]
    return message((1, message((1, 1), (2, 2))), (2, message((1, 1), (2, 5))),
                   (3, message((1, 1), (2, 4096), (3, 8192), (5, 3))),
                   (4, message((1, 1), (2, 1), (3, 4112), (4, message((1, 1), (2, line))))),
                   (5, message((1, 1), (2, 4), (4, 5), (5, line))), *[(6, text) for text in strings])


class BuildCase(StoreCase):
    def remove_stores(self):
        for path in self.tmp.glob("*.db"):
            path.unlink()

    def read_definition(self, *arguments):
        row, = (row for row in self.rows("flat", *arguments) if row["function"] == "hot")
        return row["file"], row["line"]

    def assert_run_0_is_erased(self, expected):
        self.run_profkit("import", "extract.db", "s.db", "--run", 1)
        self.run_profkit("remove", "s.db", "--run", 0)
        for store in ("extract.db", "s.db"):
            self.assertEqual(self.read_definition(store), expected)
            self.assertNotIn(b"secret", (self.tmp / store).read_bytes())


class FunctionDefinitions(BuildCase):
    def test_runs_of_one_import_keep_their_files_and_lines(self):
        for create in (create_callgrind, create_pprof):
            for module, file in [("/secret/app", "/secret/app.c"), ("/public/app", "/secret/app.c"),
                                 ("/public/app", "/public/app.c")]:
                with self.subTest(create.__name__, module=module, file=file):
                    self.remove_stores()
                    self.write("first", create(module, file, 6))
                    self.write("second", create("/public/app", "/public/app.c", 9))
                    self.run_profkit("import", "s.db", "first", "second", "--jobs", 1)
                    self.assertEqual(self.read_definition("s.db", "--run", 0), (file, "6"))
                    self.assertEqual(self.rows("flat", "s.db", "--run", 1), self.rows("flat", "second"))
                    self.assertEqual(self.rows("flat", "s.db"), self.rows("flat", "first", "second"))
                    self.assert_run_0_is_erased(("/public/app.c", "9"))

    def test_a_run_of_another_format_keeps_its_file(self):
        self.write("first", create_callgrind("/app", "/secret/app.c", 6))
        self.write("second", create_pprof("/app", "/public/app.c", 9))
        self.run_profkit("import", "s.db", "first", "second")
        self.assert_run_0_is_erased(("/public/app.c", "9"))

    def test_runs_with_equal_definitions_share_their_records(self):
        for name in ("first", "second"):
            self.write(name, create_callgrind("/app", "/app.c", 6))
        self.run_profkit("import", "s.db", "first", "second")
        self.run_profkit("import", "single.db", "first")
        sql = "SELECT frame_count, location_count, stack_count FROM dictionary"
        self.assertEqual(self.query(sql), self.query(sql, "single.db"))


class Version1(BuildCase):
    def create_store(self, first_file, second_binary_id):
        """Writes what 1.0 stores for two builds: one function, and a frame for each build."""
        self.write("s.db", lzma.decompress((CORPUS / "store-version-1/gmon.db.xz").read_bytes()))
        for table in ("module", "function", "frame", "location", "stack", "sample", "arc", "split",
                      "run_sample", "run_arc", "diagnostic"):
            self.query(f"DELETE FROM {table}")
        self.query(f"INSERT INTO function VALUES (0, 'app', 'hot', NULL, 0, 1, '{first_file}', 6, 4096)")
        for run, (file, binary_id) in enumerate([(first_file, "aa"), ("/public/app.c", second_binary_id)]):
            self.query(f"INSERT INTO module (id, path, name, binary_id) VALUES ({run}, '/app', 'app', '{binary_id}')")
            self.query(f"INSERT INTO frame VALUES ({run}, 0, '{file}', 10, NULL)")
            self.query(f"INSERT INTO location VALUES ({run}, {4100 + run}, {run}, 0, 0, NULL, {run}, 0, 0, 0)")
            self.query(f"INSERT INTO stack VALUES ({run}, NULL, {run})")
            self.query(f"INSERT INTO sample VALUES ({run}, 0, {run}, {run})")
            self.query(f"INSERT INTO run_sample SELECT id, {run}, 5, {run}, NULL FROM metric")

    def test_a_function_does_not_keep_the_file_of_a_removed_run(self):
        for first_file, binary_id in [("/secret/app.c", "bb"), ("/public/secret.c", "bb"), ("/secret/app.c", "aa")]:
            with self.subTest(first_file, binary_id=binary_id):
                self.remove_stores()
                self.create_store(first_file, binary_id)
                self.assert_run_0_is_erased(("/public/app.c", ""))

    def test_migration_retains_the_file_of_the_first_build(self):
        self.create_store("/secret/app.c", "bb")
        self.assertEqual(self.read_definition("s.db"), ("/secret/app.c", "6"))
        self.run_profkit("label", "s.db", "key=value", "--run", 0)
        self.assertEqual(self.read_definition("s.db"), ("/secret/app.c", "6"))


class ModuleNames(BuildCase):
    def assert_reports_equal(self, inputs, captures):
        for report in (["flat"], ["flat", "--by", "module"], ["flat", "--by", "line"]):
            rows, expected = (sorted(self.rows(*report, *arguments), key=repr) for arguments in (inputs, captures))
            self.assertEqual(rows, expected, (report, inputs))

    def test_reports_equal_those_of_the_captures(self):
        paths = test_identity.PATHS
        for create in (test_identity.create_perf_data, test_identity.create_callgrind):
            with self.subTest(create.__name__):
                self.remove_stores()
                captures = {"only_a": paths[:1], "only_b": paths[1:], "both": paths}
                for name, module_paths in captures.items():
                    self.write(name, create(module_paths))
                    self.run_profkit("import", "separate.db", name)
                self.run_profkit("import", "together.db", *captures)
                self.run_profkit("import", "partial.db", "only_a", "only_b")
                self.run_profkit("import", "merged.db", "separate.db")
                modules = {row["module"] for row in self.rows("flat", "separate.db")}
                self.assertEqual(modules, {"a/demo", "b/demo"})
                for inputs in (["separate.db"], ["together.db"], ["merged.db"], ["partial.db", "both"]):
                    self.assert_reports_equal(inputs, captures)
                self.assert_reports_equal(["together.db", "--run", 1], ["only_b"])
                self.run_profkit("remove", "together.db", "--run", 2)
                self.assert_reports_equal(["together.db"], ["only_a", "only_b"])


class DeletedRows(BuildCase):
    def test_a_missing_run_metric_is_an_error(self):
        self.write("two_events", "# callgrind format\nevents: Ir Dr\nfn=hot\n1 5 3\n")
        self.write("capture.data", test_identity.create_perf_data(test_identity.PATHS))
        for inputs, metric in [((DEMO, DEMO_GMON, SECOND_GMON), "samples"), ((DEMO, DEMO_GMON, SECOND_GMON), "cpu"),
                               (["capture.data"], "samples"), (["two_events"], "Dr")]:
            with self.subTest(inputs=inputs, metric=metric):
                self.remove_stores()
                self.run_profkit("import", "s.db", *inputs)
                self.query("DELETE FROM run_metric WHERE run = 0 AND "
                           f"metric = (SELECT id FROM metric WHERE name = '{metric}')")
                for command in ("flat", "graph"):
                    self.assertIn("table run_metric", self.failure(command, "s.db"))

    def test_the_advised_removal_succeeds(self):
        self.write("intact", create_callgrind("/app", "/app.c", 6))
        self.run_profkit("import", "s.db", DEMO, DEMO_GMON, SECOND_GMON)
        self.run_profkit("import", "s.db", "intact")
        self.query("DELETE FROM metric WHERE name = 'cpu'")
        self.assertIn("Reading failed at --run 1", self.failure("remove", "s.db", "--run", 0))
        selection = re.findall(r"--run (\d+)", self.failure("flat", "s.db"))
        self.assertEqual(selection, ["0", "1"])
        self.run_profkit("remove", "s.db", *(f"--run={run}" for run in selection))
        self.assertEqual(self.rows("flat", "s.db"), self.rows("flat", "intact"))
