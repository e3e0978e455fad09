"""Stores of format version 1 are read in place, and migrated whole by the first write."""
import lzma
import math
import os

from store_support import SECOND_GMON, StoreCase
from support import CORPUS, DEMO, DEMO_GMON, column

FIXTURES = CORPUS / "store-version-1"
NAMES = sorted(path.name.removesuffix(".db.xz") for path in FIXTURES.glob("*.db.xz"))
REPORTS = (["flat"], ["flat", "--by", "line", "--inlines"], ["flat", "--by", "address"], ["flat", "--by", "module"],
           ["graph"], ["runs"], ["counters"], ["counters", "--markers"], ["flat", "--by", "thread"],
           ["flat", "--time", "0.2:0.6"], ["info"], ["convert", "--to", "folded", "-o", "-"])
# Surrogate keys, which the migration assigns anew.
ID_COLUMNS = {"id", "function_id", "caller_id", "callee_id", "stack_id", "caller_stack_id"}
# Version 1 propagated the pooled runs' costs, and version 2 adds each run's.
POOLED_VIEWS = {"flat", "costs", "arcs"}


def normalize_value(value):
    return float(f"{value:.9g}") if isinstance(value, float | int) else value


class Migration(StoreCase):
    def extract_fixture(self, name):
        return self.write("s.db", lzma.decompress((FIXTURES / f"{name}.db.xz").read_bytes()))

    def run_reports(self):
        results = [self.run_profkit(*report, "s.db", status={0, 1}) for report in REPORTS]
        return [(report, result.returncode, result.stdout) for report, result in zip(REPORTS, results)]

    def read_view(self, view, columns):
        rows = self.query(f"SELECT {', '.join(columns)} FROM {view}")
        return sorted((tuple(map(normalize_value, row)) for row in rows), key=repr)

    def migrate(self):
        self.run_profkit("label", "s.db", "absent=", "--where", "absent!=1")
        self.assertEqual(self.query("PRAGMA user_version"), [(2,)])

    def test_reports_are_equal_before_and_after(self):
        self.assertEqual(len(NAMES), 7)
        for name in NAMES:
            with self.subTest(name):
                store = self.extract_fixture(name)
                original = store.read_bytes()
                expected = self.run_reports()
                self.assertEqual(store.read_bytes(), original)
                self.assertEqual(os.listdir(self.tmp), ["s.db"])
                stored_costs = dict(self.query("SELECT function, sum(self) FROM flat WHERE self GROUP BY 1"))
                reported_costs = column(self.rows("flat", "s.db"))
                self.assertEqual(reported_costs.keys(), stored_costs.keys())
                for function, cost in stored_costs.items():
                    self.assertTrue(math.isclose(reported_costs[function], cost, rel_tol=1e-6), function)
                self.migrate()
                self.assertEqual(self.run_reports(), expected)

    def test_views_are_equal_before_and_after(self):
        for name in NAMES:
            self.extract_fixture(name)
            is_pooled = len(self.query("SELECT * FROM runs")) > 1
            views = {}
            for view, in self.query("SELECT name FROM sqlite_master WHERE type = 'view'"):
                ignored = ID_COLUMNS | ({"total"} if is_pooled and view in POOLED_VIEWS else set())
                views[view] = [row[1] for row in self.query(f"PRAGMA table_info({view})") if row[1] not in ignored]
            expected = {view: self.read_view(view, columns) for view, columns in views.items()}
            self.assertEqual(len(expected), 13)
            self.migrate()
            for view, columns in views.items():
                with self.subTest(name, view=view):
                    rows = self.read_view(view, columns)
                    if view == "run_costs":  # it gains the functions that have only a total
                        rows = [row for row in rows if row[-1] or row in expected[view]]
                    self.assertEqual((len(rows), rows[:2000]), (len(expected[view]), expected[view][:2000]))

    def test_selection_and_sql_do_not_migrate(self):
        store = self.extract_fixture("gmon")
        original = store.read_bytes()
        store.chmod(0o444)
        self.assertEqual(self.rows("flat", "s.db", "--where", "version=2"), self.rows("flat", DEMO, SECOND_GMON))
        self.assertEqual(self.rows("flat", "s.db", "--run", 0), self.rows("flat", DEMO, DEMO_GMON))
        self.assertEqual(self.rows("sql", "SELECT count(*) AS n FROM runs", "s.db"), [{"n": "2"}])
        self.assertEqual(store.read_bytes(), original)

    def test_a_failed_first_write_does_not_migrate(self):
        original = self.extract_fixture("gmon").read_bytes()
        self.assertIn("leaves no runs", self.failure("remove", "s.db", "--run", 9))
        self.assertEqual((self.tmp / "s.db").read_bytes(), original)

    def test_an_import_keeps_ids_labels_and_user_tables(self):
        self.extract_fixture("gmon")
        self.query("CREATE TABLE notes AS SELECT 'mine' AS text")
        self.run_profkit("import", "s.db", DEMO, "-", input=DEMO_GMON.read_bytes())
        self.assertEqual(self.query("SELECT run_id, labels FROM runs"),
                         [(0, "version=1"), (1, "version=2 host=board"), (2, None)])
        self.assertEqual(self.query("SELECT * FROM notes"), [("mine",)])
        self.assertEqual(self.rows("flat", "s.db"), self.rows("flat", DEMO, DEMO_GMON, SECOND_GMON, DEMO_GMON))

    def test_unresolved_modules_can_be_resolved(self):
        self.extract_fixture("unresolved")
        self.run_profkit("import", "s.db", "--symbols", CORPUS / "demo")
        self.assertEqual(self.rows("flat", "s.db"),
                         self.rows("flat", CORPUS / "perf/fp/perf.data", "--symbols", CORPUS / "demo"))
