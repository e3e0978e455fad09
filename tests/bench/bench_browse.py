"""The latency of `browse` on a pseudo-terminal, against `flat`."""
import os
import pty
import subprocess
import time

from harness import Bench

# A view's key follows the first screen, so that no background computation has ended.
VIEW_STEPS = {"Callers": (b"1", b"Callers]"), "Flame": (b"3", b"Flame]"), "Tree": (b"4", b"Tree]"),
              "the inverted tree": (b"v", b"Tree]"), "Source": (b"s", b"Source]"), "assembly": (b"a", b"Source]"),
              "Capture": (b"6", b"Capture]")}
FIRST_SCREEN = (b"", b"help")
KEY_LIMIT_SECONDS = 0.016


def time_response(controller: int, key: bytes, expected: bytes) -> float:
    start, output = time.perf_counter(), b""
    os.write(controller, key)
    while expected not in output:
        output += os.read(controller, 1 << 16)
    return time.perf_counter() - start


def time_session(command: list, steps: list) -> list[float]:
    controller, terminal = pty.openpty()
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal,
                          env={**os.environ, "TERM": "xterm", "LINES": "24", "COLUMNS": "80"}):
        os.close(terminal)
        times = [time_response(controller, *step) for step in steps]
        os.write(controller, b"q")
    os.close(controller)
    return times


def main(bench: Bench) -> None:
    maze = bench.make("samples", "python.perf.data", "make-sample-inputs.sh") / "maze.perf.data"
    flat_seconds = bench.time([bench.profkit, "flat", maze]).seconds

    def time_steps(*steps):
        sessions = (time_session([bench.profkit, "browse", maze], [FIRST_SCREEN, *steps]) for _ in range(5))
        return map(min, zip(*sessions))

    first_screen, sort, focus = time_steps((b"o", b"total)"), (b"f", b"kept"))
    rows = [("first screen", first_screen, 1.3 * flat_seconds), ("a key", sort, KEY_LIMIT_SECONDS),
            ("a filter", focus, flat_seconds)]
    for view, step in VIEW_STEPS.items():
        _, seconds = time_steps(step)
        rows.append((f"the key for {view}", seconds, KEY_LIMIT_SECONDS))
    for work, seconds, limit in rows:
        bench.row(f"`browse`, {work}", f"{seconds * 1000:,.1f} ms", "", "", f"{limit * 1000:,.0f} ms",
                  met=seconds <= limit)
