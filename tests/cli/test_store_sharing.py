"""Several processes on one store, and writers that are interrupted."""
import contextlib
import os
import resource
import signal
import sqlite3
import subprocess
import time

import gmon_maker
from store_support import SECOND_GMON, StoreCase
from support import DEMO, DEMO_GMON, PROFKIT


class Sharing(StoreCase):
    def setUp(self):
        super().setUp()
        self.run_profkit("import", "s.db", DEMO, DEMO_GMON)
        self.initial_rows = self.rows("flat", "s.db")

    def connect(self):
        return self.enterContext(contextlib.closing(sqlite3.connect(self.tmp / "s.db", isolation_level=None)))

    def write_many_runs(self):
        """More than SQLite's page cache holds, so that it writes before the commit."""
        for index in range(3000):
            self.write(f"runs/{index}", DEMO_GMON.read_bytes())

    def test_parallel_imports_are_serialized(self):
        runs = [self.write(f"run{index}", gmon_maker.run(render=index + 1)) for index in range(8)]
        imports = [subprocess.Popen([PROFKIT, "import", self.tmp / "new.db", DEMO, run], stderr=subprocess.DEVNULL)
                   for run in runs]
        self.assertEqual([process.wait() for process in imports], [0] * 8)
        self.assertEqual(self.query("SELECT self FROM flat", "new.db"), [(36 * 10**7,)])

    def test_a_paused_reader_blocks_nothing(self):
        reader = self.connect()
        reader.execute("BEGIN")
        self.assertEqual(reader.execute("SELECT count(*) FROM runs").fetchall(), [(1,)])
        self.run_profkit("import", "s.db", DEMO, SECOND_GMON, "--lock-timeout", 0.01)
        self.assertEqual(self.list_run_ids("--lock-timeout", 0.01), [0, 1])
        self.assertEqual(reader.execute("SELECT count(*) FROM runs").fetchall(), [(1,)])

    def test_a_wait_for_a_writer_is_announced_and_times_out(self):
        self.connect().execute("BEGIN IMMEDIATE")
        self.assertEqual(self.rows("flat", "s.db"), self.initial_rows)
        message = self.failure("import", "s.db", DEMO, SECOND_GMON, "--lock-timeout", 2)
        self.assertIn("waiting up to 2 s", message)
        self.assertIn("raise --lock-timeout", message)

    def test_a_full_disk_loses_nothing(self):
        self.write_many_runs()
        limit = 2 * (self.tmp / "s.db").stat().st_size
        self.assertIn("as it was", self.failure("import", "s.db", DEMO, "runs", preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (limit, limit))))
        self.assertEqual(self.rows("flat", "s.db"), self.initial_rows)

    def interrupt_import(self, signal_number):
        """Signals an import that has begun to write, and repeats that until one has not committed."""
        self.write_many_runs()
        original, log = (self.tmp / "s.db").read_bytes(), self.tmp / "s.db-wal"
        for _ in range(50):
            with subprocess.Popen([PROFKIT, "import", "s.db", DEMO, "runs"], cwd=self.tmp, stderr=subprocess.DEVNULL,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                with contextlib.suppress(FileNotFoundError):
                    while process.poll() is None and not (log.exists() and log.stat().st_size):
                        time.sleep(0.0002)
                process.send_signal(signal_number)
            file_names = sorted(os.listdir(self.tmp))
            if len(self.list_run_ids()) == 1:
                self.assertEqual(process.returncode, -signal_number)
                self.assertEqual(self.rows("flat", "s.db"), self.initial_rows)
                self.assertEqual(self.query("PRAGMA integrity_check"), [("ok",)])
                return file_names
            self.assertEqual(len(self.list_run_ids()), 3001)
            self.write("s.db", original)
        self.fail("the import committed before the signal in all 50 attempts")

    def test_a_killed_import_is_rolled_back(self):
        self.assertIn("s.db-wal", self.interrupt_import(signal.SIGKILL))

    def test_after_an_interrupt_the_store_is_one_file(self):
        self.assertEqual(self.interrupt_import(signal.SIGINT), ["runs", "s.db"])
