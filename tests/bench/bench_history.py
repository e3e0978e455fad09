"""`history` on 1,000 builds of 3 runs and 2,000 functions, against reading their costs in sqlite3."""
import shutil

from harness import Bench


def main(bench: Bench) -> None:
    store = bench.make("history", "builds.db", "make-history-input.py", str(bench.profkit)) / "builds.db"
    query = "SELECT run_id, function, module, self FROM run_costs WHERE metric = 'samples'"
    bench.compare("`history` of 1,000 builds, 3 runs and 2,000 functions, against reading `run_costs`",
                  ["history", store, "--group-by", "commit"], [shutil.which("sqlite3"), store, query], 0.5, 300)
