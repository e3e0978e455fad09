"""Runs `perf report` and `perf script` and parses their output."""
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from environment import PRIVATE_HOME, CommandError, run_command

UNKNOWN = "[unknown]"


class PerfFrame(NamedTuple):
    path: str
    address: int  # a file offset in an ELF file, else a run-time address
    symbol: str  # or UNKNOWN
    symbol_offset: int
    is_unmapped_by_exec: bool = False  # the process mapped `path` before its last exec, and not since


class PerfSample(NamedTuple):
    time_ns: int
    stack: list[PerfFrame]  # the innermost frame is first
    has_printed_stack: bool = False  # if not, `stack` is the sampled address


class ReportRow(NamedTuple):
    module: str
    symbol: str
    self_count: int
    total_percent: float | None


def run_perf(subcommand: str, capture: Path, *options: str) -> str:
    return run_command("perf", subcommand, "-i", capture, "--no-inline", "--no-demangle", *options,
                       variables=PRIVATE_HOME)


def read_report(capture: Path) -> list[ReportRow]:
    """Returns the rows that have a symbol."""
    output = run_perf("report", capture, "--stdio", "-g", "none", "-n", "--sort", "dso,sym", "-t", "\t",
                      "--max-stack", "4096")
    return [ReportRow(module.strip(), re.sub(r"\+0x\w+$", "", symbol.strip()), int(count),
                      float(total) if total else None)
            for total, count, module, symbol in re.findall(
                r"^(?: *([\d.]+)% *\t)? *[\d.]+% *\t *(\d+) *\t(.*)\t\[.\] (?!0x|0{16})(.*)$", output, re.M)]


def read_samples(capture: Path) -> list[PerfSample]:
    output = run_perf("script", capture, "-F", "pid,time,ip,sym,symoff,dso", "--ns", "--show-mmap-events",
                      "--show-task-events", "--max-stack", "4096")
    # With -G, perf prints the sampled address even if it cannot unwind the sample.
    leaves = run_perf("script", capture, "-G", "-F", "ip,sym,symoff,dso").splitlines()
    mappings: dict[str, list[tuple[int, ...]]] = defaultdict(list)
    samples: list[PerfSample] = []
    is_unmapped: dict[str, dict[str, bool]] = defaultdict(dict)  # by process id, then by path
    sample_pid = ""
    for line in filter(None, output.splitlines()):
        if match := re.search(r"PERF_RECORD_MMAP2? (\S+)/\S+ \[(\w+)\((\w+)\) @ (\w+).*\]: \S+ (.*)", line):
            mappings[match[5]].append(tuple(int(number, 16) for number in match.groups()[1:4]))
            is_unmapped[match[1]][match[5]] = False
        elif match := re.search(r"PERF_RECORD_FORK\((\d+):\d+\):\((\d+):", line):
            is_unmapped[match[1]] = dict(is_unmapped[match[2]])
        elif match := re.search(r"PERF_RECORD_COMM exec: .*:(\d+)/\d+$", line):
            is_unmapped[match[1]] = dict.fromkeys(is_unmapped[match[1]], True)
        elif line.startswith("\t"):
            frame = parse_frame(line)
            samples[-1].stack.append(frame._replace(is_unmapped_by_exec=is_unmapped[sample_pid].get(frame.path, False)))
        elif "PERF_RECORD_" not in line:
            sample_pid, time = line.split(":")[0].split()
            leaf = parse_frame(leaves[len(samples)])
            address = next((leaf.address - start + offset for start, size, offset in reversed(mappings[leaf.path])
                            if start <= leaf.address < start + size), leaf.address)
            samples.append(PerfSample(int(time.replace(".", "")), [leaf._replace(address=address)]))
    # The first frame of a printed stack repeats the sampled address.
    return [PerfSample(time_ns, stack[1:] or stack, len(stack) > 1) for time_ns, stack, _ in samples]


def parse_frame(line: str) -> PerfFrame:
    match = re.fullmatch(r"\s*([0-9a-f]+) (.*?)(?:\+0x([0-9a-f]+))? \(([/\[][^()]*)\)", line)
    if not match:
        raise CommandError(f"perf script printed a frame in an unknown format: {line!r}")
    return PerfFrame(match[4], int(match[1], 16), match[2], int(match[3] or "0", 16))
