"""What the tests of the store share."""
import contextlib
import sqlite3

from support import CORPUS, DEMO_GMON, Case

SECOND_GMON = DEMO_GMON.with_name("gmon.out.2")
PERF_DATA = CORPUS / "perf/threads/perf.data"
PERF_SYMBOLS = ("--symbols", CORPUS / "demo")


class StoreCase(Case):
    def query(self, sql, store="s.db"):
        """Runs `sql` without profkit, and commits."""
        with contextlib.closing(sqlite3.connect(self.tmp / store)) as connection, connection:
            return connection.execute(sql).fetchall()

    def list_run_ids(self, *options, store="s.db"):
        return [int(row["run_id"]) for row in self.rows("runs", store, *options)]
