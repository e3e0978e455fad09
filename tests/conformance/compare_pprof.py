"""Compares each function's self and total cost with pprof's, for captures that pprof reads."""
import re
import shutil
from collections import Counter
from pathlib import Path

from elf_reference import ElfFile, read_elf_file, remove_version
from environment import require_tool, run_command
from profkit_output import Profkit
from recording import Recording
from results import Comparison


def normalize_name(name: str, files: list[ElfFile]) -> str:
    """Aliases are one function. pprof's names are from DWARF, which does not distinguish a function's clones."""
    name = remove_version(name)
    name = next((file.canonical_names[name] for file in files if name in file.canonical_names), name)
    return re.sub(r"(\.(lto_priv|part|isra|constprop|cold)(\.\d+)?)+$", "", name)


def compare_with_pprof(profkit: Profkit, recording: Recording) -> Comparison:
    # Debian's `go tool pprof` is too old to symbolize a gperftools profile correctly.
    is_go_profile = recording.path.read_bytes().startswith(b"\x1f\x8b")
    command = ["go", "tool", "pprof"] if is_go_profile and not shutil.which("pprof") else [require_tool("pprof")]
    output = run_command(*command, "-top", "-nodefraction=0", "-nodecount=1000000", "-sample_index=samples",
                         recording.program.binary, recording.path)
    expected = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*?)(?: \((?:partial-)?inline\))?$", output, re.M)
    actual = [(row["self"], row["total"], row["function"]) for row in profkit.read_flat_rows("--inlines")]
    files = [read_elf_file(Path(row["file"])) for row in profkit.read_rows("info") if row["file"]]
    self_excess: Counter[str] = Counter()
    total_excess: Counter[str] = Counter()
    for sign, rows in ((1, actual), (-1, expected)):
        for self_count, total_count, name in rows:
            self_excess[normalize_name(name, files)] += sign * int(self_count)
            total_excess[normalize_name(name, files)] += sign * int(total_count)
    comparison = Comparison("pprof functions")
    for name in self_excess:
        comparison.check(self_excess[name] == 0 and total_excess[name] >= 0,
                         f"{name}: self {self_excess[name]:+}, total {total_excess[name]:+} relative to pprof")
    return comparison
