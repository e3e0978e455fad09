import shutil
import struct

from store_support import SECOND_GMON as SECOND, StoreCase
from support import CORPUS, DEMO, DEMO_GMON, column


class Store(StoreCase):
    def test_reports_need_only_the_store(self):
        shutil.copy(DEMO, self.tmp)
        self.run_profkit("import", "s.db", "demo", DEMO_GMON)
        self.run_profkit("import", "s.db", "demo", SECOND)
        (self.tmp / "demo").unlink()
        self.assertEqual(column(self.rows("flat", "s.db"), "calls")["render"], 1000 + 400)
        for report in (["flat"], ["graph"], ["flat", "--by", "line", "--inlines"], ["flat", "--spread"],
                       ["flat", "--by", "address"], ["flat", "--rate", "50"]):
            self.assertEqual(self.rows(*report, "s.db"), self.rows(*report, DEMO, DEMO_GMON, SECOND), report)
        self.assertEqual(self.output("graph", "s.db"), self.output("graph", DEMO, DEMO_GMON, SECOND))

    def test_views(self):
        self.run_profkit("import", "s.db", DEMO, DEMO_GMON, "--label", "who=it's \"me\"")
        self.assertEqual(self.query("PRAGMA user_version"), [(2,)])
        self.assertEqual(self.query("SELECT function, self, total, calls FROM flat LIMIT 1"),
                         [("render", 760000000, 1190000000, 1000)])
        self.assertEqual(self.query("SELECT calls FROM arcs WHERE caller = 'is_odd'"), [(4000,)])
        self.assertEqual(self.query("SELECT total, labels FROM runs"), [(1880000000, "who=it's \"me\"")])
        self.assertEqual(self.query("SELECT self FROM run_costs WHERE function = 'parse' AND metric = 'samples'"), [(33,)])
        for view, in self.query("SELECT name FROM sqlite_master WHERE type = 'view'"):
            self.assertEqual(len(self.rows("sql", f"SELECT * FROM {view}", "s.db", allow_empty=True)),
                             len(self.rows("sql", f"SELECT * FROM {view}", DEMO, DEMO_GMON, allow_empty=True))
                             + (view == "labels"))

    def test_a_run_larger_than_a_batch_keeps_each_sample_and_time(self):
        data = (CORPUS / "perf/flat/perf.data").read_bytes()
        start, size = struct.unpack_from("<2Q", data, 40)
        header = bytearray(data[:start])
        struct.pack_into("<Q", header, 48, size * 600)
        header[72:104] = bytes(32)  # no feature sections follow
        self.write("large.data", bytes(header) + data[start:start + size] * 600)
        self.run_profkit("import", "s.db", "large.data")
        self.assertGreater(self.query("SELECT max(sample_count) FROM run_metric")[0][0], 1 << 19)
        self.assertEqual(self.rows("flat", "s.db", "--time", "0.2:0.4"), self.rows("flat", "large.data", "--time", "0.2:0.4"))

    def test_a_blob_is_shown_whole(self):
        self.assertEqual(self.rows("sql", "SELECT x'00ff41' AS b", DEMO_GMON), [{"b": "x'00ff41'"}])

    def test_sql_is_read_only(self):
        self.run_profkit("import", "s.db", DEMO, DEMO_GMON)
        before = (self.tmp / "s.db").read_bytes()
        for sql in ("DELETE FROM run", "PRAGMA query_only = 0; DROP TABLE run", "ATTACH 'x.db' AS x",
                    "COMMIT; VACUUM INTO 'x.db'", "PRAGMA user_version = 9"):
            self.assertIn("read-only", self.failure("sql", sql, "s.db"))
        self.assertEqual([path.read_bytes() for path in self.tmp.iterdir()], [before])
        self.assertIn("no such table: absent", self.failure("sql", "SELECT * FROM absent", "s.db"))

    def test_a_file_counts_once_and_its_twin_twice(self):
        shutil.copy(DEMO_GMON, self.tmp / "a")
        shutil.copy2(self.tmp / "a", self.tmp / "b")
        (self.tmp / "link").symlink_to("a")
        self.run_profkit("import", "s.db", DEMO, "a")
        self.assertIn("in the store already", self.run_profkit("import", "s.db", DEMO, "link", "b").stderr)
        self.run_profkit("import", "t.db", "s.db")
        self.run_profkit("import", "t.db", "s.db", DEMO, SECOND)
        self.assertEqual(self.query("SELECT run FROM runs", "t.db"), [("a",), ("b",), (str(SECOND),)])
        self.assertEqual(self.rows("flat", "t.db"), self.rows("flat", DEMO, "a", "b", SECOND))

    def test_a_stream_is_new_each_time_but_only_once_in_a_store(self):
        for _ in range(2):
            self.run_profkit("import", "s.db", DEMO, "-", input=DEMO_GMON.read_bytes())
            self.run_profkit("import", "t.db", "s.db")
        self.assertEqual(self.query("SELECT count(*) FROM runs", "t.db"), [(2,)])

    def test_builds_merge_by_function_and_labels_select(self):
        other = CORPUS / "gmon/aarch64"
        self.run_profkit("import", "s.db", DEMO, DEMO_GMON, "--label", "cpu=x86")
        self.run_profkit("import", "s.db", other / "demo", other / "gmon.out", "--label", "cpu=arm")
        self.assertEqual(self.query("SELECT calls FROM flat WHERE function = 'render'"), [(2000,)])
        self.assertEqual(self.rows("flat", "s.db", "--where", "cpu=x86"), self.rows("flat", DEMO, DEMO_GMON))
        self.assertIn("leaves no runs", self.failure("flat", "s.db", "--where", "cpu=mips"))

    def test_symbols_may_come_later(self):
        self.run_profkit("import", "s.db", DEMO_GMON)
        self.assertEqual(column(self.rows("flat", "s.db")), {"[program]": 1.88e9})
        self.assertEqual(self.rows("flat", "s.db", DEMO), self.rows("flat", DEMO, DEMO_GMON))
        self.run_profkit("import", "s.db", DEMO)
        self.assertEqual(self.rows("flat", "s.db"), self.rows("flat", DEMO, DEMO_GMON))

    def test_a_corrupt_capture_among_others_fails_the_import(self):
        self.run_profkit("import", "s.db", DEMO, DEMO_GMON)
        self.assertIn("offset 0xc70", self.failure("import", "s.db", SECOND, CORPUS / "gmon/traps/truncated/gmon.out"))
        self.assertEqual(self.rows("flat", "s.db"), self.rows("flat", DEMO, DEMO_GMON))

    def test_other_files_are_not_overwritten(self):
        capture = self.write("gmon.out", DEMO_GMON.read_bytes())
        self.assertIn("The store comes first", self.failure("import", "gmon.out", DEMO, SECOND))
        self.assertEqual(capture.read_bytes(), DEMO_GMON.read_bytes())
        self.query("CREATE TABLE mine (x)")
        self.assertIn("not a profkit store", self.failure("import", "s.db", DEMO, DEMO_GMON))

    def test_an_edited_or_newer_store_is_refused(self):
        for edit, words in (("UPDATE stack SET parent = id", "table stack"), ("PRAGMA user_version = 3", "newer profkit"),
                            ("DELETE FROM frame WHERE id = 3", "table frame"), ("UPDATE run_sample SET data = '[-5]'", "out of range")):
            (self.tmp / "s.db").unlink(missing_ok=True)
            self.run_profkit("import", "s.db", DEMO, DEMO_GMON)
            self.query(edit)
            self.assertIn(words, self.failure("flat", "s.db"))
