"""Records real programs and compares profkit's reports with its peers'. See docs/conformance.md."""
import argparse
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cases import CASES, Case
from check_advice import check_advice
from compare_firmware import FIRMWARE_CASES, FirmwareCase, compare_firmware
from compare_instructions import compare_instructions
from compare_lines import compare_lines
from compare_perf import compare_with_perf
from compare_pprof import compare_with_pprof
from environment import CACHE_DIRECTORY, PRIVATE_HOME, CommandError, MissingDependency
from profkit_output import Profkit
from recording import record_program
from results import Comparison

PRINTED_DIFFERENCE_COUNT = 6
ALL_CASES = [*CASES, *FIRMWARE_CASES]


def run_comparisons(executable: Path, case: Case | FirmwareCase, directory: Path) -> Iterator[Comparison]:
    if isinstance(case, FirmwareCase):
        yield from compare_firmware(executable, case, directory)
        return
    recording = record_program(case.get_program(), case.mode, directory)
    program = recording.program
    if not recording.is_perf:
        yield compare_with_pprof(Profkit(executable, [recording.path, program.binary]), recording)
        return
    profkit = Profkit(executable, [recording.path])
    yield compare_with_perf(profkit, recording)
    instructions, addresses = compare_instructions(profkit)
    yield instructions
    yield compare_lines(profkit, recording, addresses[program.binary])
    if program.is_built:
        yield check_advice(profkit, recording)


def run_case(executable: Path, case: Case | FirmwareCase, totals: Counter[str]) -> str:
    """Prints the result, adds its counts to `totals`, and returns "passed", "failed" or "skipped"."""
    directory = CACHE_DIRECTORY / "cases" / case.name
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    counts: Counter[str] = Counter()
    failures, printed_lines, status = [], [], "passed"
    try:
        for comparison in run_comparisons(executable, case, directory):
            counts.update({comparison.unit: comparison.compared_count, **comparison.explained_counts})
            failures += comparison.get_failures()
            printed_lines += comparison.get_failures()[:PRINTED_DIFFERENCE_COUNT]
    except MissingDependency as error:
        status = "skipped"
        printed_lines.append(str(error))
    except CommandError as error:
        failures.append(str(error))
        printed_lines.append(str(error))
    if failures:
        status = "failed"
        (directory / "differences.txt").write_text("\n".join(failures) + "\n")
        printed_lines.append(f"differences: {len(failures)}, listed in {directory}/differences.txt")
    print(f"{status:7} {case.name}: {format_counts(counts)}", *(line[:400] for line in printed_lines),
          sep="\n        ", flush=True)
    totals.update(counts)
    return status


def format_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profkit", type=Path)
    parser.add_argument("patterns", nargs="*", metavar="REGEX", help="run only the cases whose name matches")
    parser.add_argument("--list", action="store_true", help="print the names of the cases")
    arguments = parser.parse_intermixed_args()
    for pattern in arguments.patterns:
        if not any(re.search(pattern, case.name) for case in ALL_CASES):
            parser.error(f"no case matches {pattern!r}; --list prints the names")
    cases = [case for case in ALL_CASES if any(re.search(pattern, case.name) for pattern in arguments.patterns or [""])]
    if arguments.list:
        print(*(case.name for case in cases), sep="\n")
        return 0
    Path(PRIVATE_HOME["HOME"]).mkdir(parents=True, exist_ok=True)
    totals: Counter[str] = Counter()
    statuses = Counter(run_case(arguments.profkit.resolve(), case, totals) for case in cases)
    print(f"Cases: {format_counts(statuses)}\nTotal: {format_counts(totals)}")
    return 0 if statuses["passed"] and not statuses["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
