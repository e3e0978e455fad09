"""Counter logs. There is no peer, so the measure is bytes a second."""
import random

from harness import Bench


def main(bench: Bench) -> None:
    rng = random.Random(1)
    for columns, rows in (3, 2_000_000), (24, 300_000):
        log = bench.inputs / f"counters-{columns}.csv"
        if not log.exists():
            values = [",".join(f"{rng.uniform(0, 100):.3f}" for _ in range(columns)) for _ in range(997)]
            log.write_text("Time (s)," + ",".join(f"Rail {i} (W)" for i in range(columns)) + "\n" +
                           "".join(f"{row / 1000:.3f},{values[row % 997]}\n" for row in range(rows)))
        megabytes = log.stat().st_size / 1e6
        timing = bench.time([bench.profkit, "counters", log])
        bench.row(f"`counters`, {megabytes:.0f} MB of CSV with {columns} counters",
                  f"{timing.seconds * 1000:,.1f} ms, {timing.megabytes:.0f} MB", "",
                  f"{megabytes / timing.seconds:.0f} MB/s", "100 MB/s", met=megabytes / timing.seconds >= 100)
