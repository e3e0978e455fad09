"""Checks that no command-line test passes when profkit is replaced by a program that prints nothing."""
import os
import sys
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

CLI_TEST_DIRECTORY = Path(__file__).resolve().parents[1] / "cli"


def iterate_tests(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from iterate_tests(item)
        else:
            yield item


def is_exempt(test: unittest.TestCase) -> bool:
    test_method = getattr(test, test.id().rpartition(".")[2])
    return any(hasattr(target, "is_independent_of_profkit") for target in (test, test_method))


def run_test(test: unittest.TestCase) -> unittest.TestResult:
    result = unittest.TestResult()
    result.failfast = True  # Stops at the first failed subtest.
    unittest.TestSuite([test]).run(result)
    return result


def check_tests() -> int:
    loader = unittest.TestLoader()
    suite = loader.discover(str(CLI_TEST_DIRECTORY))
    if loader.errors:
        print(*loader.errors, sep="\n")
        return 1
    results = {test.id(): run_test(test) for test in iterate_tests(suite) if not is_exempt(test)}
    failure_count = sum(not result.wasSuccessful() for result in results.values())
    passed_ids = [test_id for test_id, result in results.items() if result.wasSuccessful() and not result.skipped]
    for test_id in passed_ids:
        print(f"{test_id} passes with a program that prints nothing")
    print(f"{len(results)} tests: {failure_count} failed as expected, {len(passed_ids)} passed")
    return 1 if passed_ids or not failure_count else 0


def main() -> int:
    with tempfile.TemporaryDirectory() as directory:
        # /bin/true is unsuitable: it prints text for --help and --version.
        program = Path(directory, "profkit")
        program.write_text("#!/bin/sh\n")
        program.chmod(0o755)
        os.environ["PROFKIT"] = str(program)
        # The installation tests, which run the installed program instead of $PROFKIT, are then skipped.
        os.environ.pop("PROFKIT_BUILD", None)
        return check_tests()


if __name__ == "__main__":
    sys.exit(main())
