"""Records a program with perf, gperftools or Go's profiler."""
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from environment import PRIVATE_HOME, MissingDependency, run_command
from programs import Program

DWARF_OPTIONS = ["--call-graph", "dwarf,16384"]
PERF_OPTIONS = {
    "flat": [],
    "fp": ["-g"],
    "dwarf": DWARF_OPTIONS,
    "zstd": ["-z", *DWARF_OPTIONS],
    "pipe": ["-g"],
    "buildid-mmap": ["--buildid-mmap", *DWARF_OPTIONS],
    "attach": ["-g"],
    "jitdump": ["-g", "-k", "mono"],
}


@dataclass
class Recording:
    program: Program
    mode: str
    path: Path
    peer_path: Path  # the capture for the peer: `path`, or the output of `perf inject`

    @property
    def is_perf(self) -> bool:
        return self.mode in PERF_OPTIONS

    @property
    def has_stack_copies(self) -> bool:
        return "--call-graph" in PERF_OPTIONS[self.mode]


def make_shell_command(program: Program, *extra_arguments: str) -> list[str]:
    """Standard output is discarded, and an argument "<" redirects standard input."""
    words = [word if word == "<" else shlex.quote(str(word))
             for word in (program.binary, *extra_arguments, *program.arguments)]
    return ["sh", "-c", f"exec {' '.join(words)} >/dev/null"]


def record_with_perf(program: Program, mode: str, directory: Path) -> Recording:
    recording = Recording(program, mode, directory / "perf.data", directory / "perf.data")
    frequency = "499" if recording.has_stack_copies else "1999"
    command = ["perf", "record", "-q", "-e", "cpu-clock", "-F", frequency, *PERF_OPTIONS[mode], "-o"]
    workload = make_shell_command(program)
    if mode == "attach":
        # The process outlives the recording, and exits before the report.
        with subprocess.Popen(workload, cwd=directory) as process:
            time.sleep(0.3)
            run_command(*command, recording.path, "-p", str(process.pid), "sleep", "0.7", variables=PRIVATE_HOME)
    elif mode == "pipe":
        run_command(*command, "-", *workload, directory=directory, variables=PRIVATE_HOME, output_path=recording.path)
    else:
        run_command(*command, recording.path, *workload, directory=directory, variables=PRIVATE_HOME)
    if mode == "jitdump":
        recording.peer_path = directory / "injected.data"
        run_command("perf", "inject", "--jit", "-i", recording.path, "-o", recording.peer_path, directory=directory,
                    variables={"HOME": str(directory)})
    return recording


def record_program(program: Program, mode: str, directory: Path) -> Recording:
    if mode in PERF_OPTIONS:
        return record_with_perf(program, mode, directory)
    path = directory / "cpu.prof"
    if mode == "go-pprof":
        run_command(*make_shell_command(program, f"-cpuprofile={path}"))
    else:
        library = next(Path("/usr/lib").glob("*/libprofiler.so.0"), None)
        if not library:
            raise MissingDependency("libprofiler.so.0 is not installed; install libgoogle-perftools4")
        run_command(program.binary, *program.arguments, variables={
            "LD_PRELOAD": str(library), "CPUPROFILE": str(path), "CPUPROFILE_FREQUENCY": "1000"})
    return Recording(program, mode, path, path)
