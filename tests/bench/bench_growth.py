"""Time and memory at ten times the size of the other benchmarks' inputs. Needs 2 GB of disk.

The folded stacks are all distinct. The other captures have their records repeated.
"""
import shutil
import struct
from collections.abc import Callable
from pathlib import Path

from bench_html import write_large_profile
from harness import Bench

TIMES = 10


def repeat_gperftools(data: bytes) -> list[bytes]:
    start, end = 5 * 8, data.rindex(struct.pack("<3Q", 0, 1, 0))
    return [data[:start], *[data[start:end]] * TIMES, data[end:]]


def repeat_perf(data: bytes, times: int = TIMES) -> list[bytes]:
    """The header gives the place of the records; a table of the other sections' places follows them."""
    start, size = struct.unpack_from("<2Q", data, 40)
    head, tail = bytearray(data[:start]), bytearray(data[start + size:])
    struct.pack_into("<Q", head, 48, size * times)
    for at in range(0, 16 * int.from_bytes(data[72:104], "little").bit_count(), 16):
        struct.pack_into("<Q", tail, at, struct.unpack_from("<Q", tail, at)[0] + size * (times - 1))
    return [bytes(head), *[data[start:start + size]] * times, bytes(tail)]


def repeat_csv(data: bytes) -> list[bytes]:
    header, *rows = data.splitlines(keepends=True)
    values = [row.partition(b",")[2] for row in rows]
    return [header, *(b"".join(b"%.3f,%s" % ((turn * len(rows) + i) / 1000, rest) for i, rest in enumerate(values))
                      for turn in range(TIMES))]


REPEATED: dict[str, tuple[Callable[[bytes], list[bytes]], list[str]]] = {
    "samples/python-big.prof": (repeat_gperftools, ["flat", "html"]),
    "samples/maze.perf.data": (repeat_perf, ["flat", "html"]),
    "python.callgrind": (lambda data: [data] * TIMES, ["graph"]),
    "counters-24.csv": (repeat_csv, ["counters"]),
}


def compare(bench: Bench, command: str, small: Path, large: Path) -> None:
    one, ten = (bench.time([bench.profkit, *command.split(), path], lambda: (bench.scratch / "ten.db").unlink(missing_ok=True))
                for path in (small, large))
    seconds, memory = ten.seconds / one.seconds, ten.megabytes / one.megabytes
    size = large.stat().st_size / small.stat().st_size
    bench.row(f"`{command.split()[0]}`, {size:.0f} times {small.name}", f"{ten.seconds * 1000:,.0f} ms, {ten.megabytes:,.0f} MB", "",
              f"{seconds:.1f} times the time, {memory:.1f} the memory", "in proportion", met=max(seconds, memory) < 1.5 * size)


def main(bench: Bench) -> None:
    folder = bench.scratch / "growth"
    folder.mkdir()
    large = folder / "large"
    for name, (repeat, commands) in REPEATED.items():
        if (small := bench.inputs / name).exists():
            with large.open("wb") as out:
                out.writelines(repeat(small.read_bytes()))
            for command in commands:
                compare(bench, command, small, large)
    write_large_profile(small := folder / "stacks.folded")
    write_large_profile(large, 100_000 * TIMES)
    for command in "graph", "html", "import ten.db":
        compare(bench, command, small, large)
    shutil.rmtree(folder)
