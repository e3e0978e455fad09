"""Separates a capture from its binary, and checks that the advice of `profkit info` restores the report."""
from environment import CACHE_DIRECTORY
from profkit_output import Profkit
from recording import Recording
from results import Comparison


def check_advice(profkit: Profkit, recording: Recording) -> Comparison:
    comparison = Comparison("rows after a move")
    expected = profkit.read_flat_rows()
    binary = recording.program.binary
    moved_directory = binary.parent.rename(binary.parent.with_name(f"{binary.parent.name}-moved"))
    try:
        without_cache = Profkit(profkit.executable, profkit.inputs, {"HOME": str(CACHE_DIRECTORY / "no-home")})
        module = next(row for row in without_cache.read_rows("info") if row["module"] == binary.name)
        if module["file"] or "--symbols" not in module["advice"]:
            comparison.differences.append(f"info does not advise --symbols for the missing binary: {module}")
        actual = without_cache.read_flat_rows("--symbols", moved_directory)
    finally:
        moved_directory.rename(binary.parent)
    for row in expected + [row for row in actual if row not in expected]:
        comparison.check(row in actual and row in expected, f"{row} is in only one of the two reports")
    return comparison
