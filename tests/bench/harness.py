"""Times profkit beside a peer. Each bench_*.py has a `main(bench)` that calls `bench.compare`."""
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
Command = Sequence[str | Path]


@dataclass
class Timing:
    seconds: float
    megabytes: float


@dataclass
class Bench:
    profkit: Path
    inputs: Path  # outside the repository: most of it is other people's programs
    scratch: Path
    missed: list[str] = field(default_factory=list)
    known: dict[tuple[str, ...], Timing] = field(default_factory=dict)

    def make(self, folder: str, done: str, script: str, *arguments: str) -> Path:
        """Runs `script FOLDER ARGUMENTS` unless FOLDER/done exists. Returns the folder."""
        path = self.inputs / folder
        if not (path / done).exists():
            print(f"Making {path} with {script}; its head says what it needs.", file=sys.stderr)
            subprocess.run([HERE / script, path, *arguments], check=True)
        return path

    def peer(self, name: str) -> str | None:
        """The newest peer from install-peers.sh if that can run here, else the one on PATH."""
        if shutil.which("micromamba"):
            self.make("peers", f"bin/{name}" if name == "samply" else "bin/pprof", "install-peers.sh")
        return shutil.which(name)

    def time(self, command: Command, before: Callable[[], object] | None = None) -> Timing:
        """The best wall time of up to 20 runs or 3 seconds, and the peak memory, with warm caches."""
        words, times = list(map(str, command)), []
        with tempfile.NamedTemporaryFile("r") as usage:
            # The first run is under time(1), since a child of ours would inherit our peak memory.
            wrapper = ["/usr/bin/time", "-f", "%M", "-o", usage.name]
            while len(times) < 20 and sum(times) < 3:
                if before:
                    before()
                start = time.perf_counter()
                done = subprocess.run((wrapper if not times else []) + words, cwd=self.scratch,
                                      stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
                times.append(time.perf_counter() - start)
                if done.returncode:
                    raise RuntimeError(f"{' '.join(words[:6])}: {done.stderr.decode(errors='replace')[-300:]}")
            return Timing(min(times), int(usage.read().split()[-1]) / 1000)

    def row(self, work: str, *cells: str, met: bool = True) -> None:
        print(f"| {work} | {' | '.join(cells)} |{'' if met else ' MISSED'}", flush=True)
        if not met:
            self.missed.append(work)

    def compare(self, work: str, ours: Command, peer: Command | None, at_least: float,
                megabytes: float | None = None, before: Callable[[], object] | None = None) -> Timing:
        """`ours` is profkit's arguments. A peer that is absent, or fails, leaves its cells empty."""
        mine, theirs = self.time([self.profkit, *ours], before), None
        if peer and peer[0]:
            key = tuple(map(str, peer))
            try:
                theirs = self.known[key] = self.known.get(key) or self.time(peer)
            except RuntimeError as failure:
                print(f"The peer failed: {failure}", file=sys.stderr)
        ratio = theirs.seconds / mine.seconds if theirs else None
        self.row(work, f"{mine.seconds * 1000:,.1f} ms, {mine.megabytes:.0f} MB",
                 f"{theirs.seconds * 1000:,.0f} ms, {theirs.megabytes:.0f} MB" if theirs else "",
                 f"{ratio:.1f}x" if ratio else "", f"{at_least:g}x" + (f", {megabytes:g} MB" if megabytes else ""),
                 met=(not ratio or ratio >= at_least) and (not megabytes or mine.megabytes <= megabytes))
        return mine


def inputs_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("PROFKIT_BENCH_DIR") or cache / "profkit-bench").resolve()
