"""What the command-line tests share. The program under test is $PROFKIT."""
import csv
import io
import os
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

PROFKIT = os.environ["PROFKIT"]
SANITIZED = bool(os.environ.get("PROFKIT_SANITIZE"))
ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "tests" / "corpus"
SOURCES = ROOT / "data" / "samples" / "src"
DEMO = CORPUS / "gmon" / "x86_64-pie" / "demo"
DEMO_GMON = DEMO.with_name("gmon.out")


def parse_tsv(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE))


def column(rows, value="self", key="function"):
    """The sums of one column by another, without the zeros."""
    sums = Counter()
    for row in rows:
        sums[row[key]] += float(row[value] or 0)
    return {name: total for name, total in sums.items() if total}


def writes_output_file(arguments):
    """Returns whether this command line writes its result to a file instead of stdout."""
    argv = list(map(str, arguments))
    if "-o" in argv[:-1]:
        return argv[argv.index("-o") + 1] != "-"
    if argv[:1] == ["gprof"]:
        return not {"-s", "-S", "-y"}.isdisjoint(argv)
    return argv[:1] in (["import"], ["remove"], ["label"], ["sum"], ["html"])


def mark_independent_of_profkit(method_or_class):
    """Exempts tests that never run profkit from tests/harness/check_silent_program.py."""
    method_or_class.is_independent_of_profkit = True
    return method_or_class


class Case(unittest.TestCase):
    """Each test has an empty folder, `self.tmp`, which is also where commands run."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.tmp = Path(folder.name)

    def write(self, name, contents):
        path = self.tmp / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def run_profkit(self, *arguments, status=0, cwd=None, env=None, **options):
        """Returns the finished process, with its output as text. `status` may be a set."""
        variables = {name: value for name, value in os.environ.items() if name != "PROFKIT_SYMBOLS"}
        # A sanitizer's report must not pass for one of our exit statuses.
        variables = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99", **variables, **(env or {})}
        done = subprocess.run([PROFKIT, *map(str, arguments)], cwd=cwd or self.tmp, env=variables,
                              capture_output=True, timeout=120, **options)
        done.bytes = done.stdout
        done.stdout, done.stderr = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
        self.assertIn(done.returncode, status if isinstance(status, set) else {status},
                      f"{arguments}\n{done.stderr}")
        if done.returncode:
            self.assertTrue(done.stdout or done.stderr, f"{arguments}: exit status {done.returncode} with no output")
        elif not writes_output_file(arguments):
            self.assertTrue(done.stdout, f"{arguments}: exit status 0 with empty stdout")
        return done

    def output(self, *arguments, **options):
        """Returns stdout, which must not be empty."""
        text = self.run_profkit(*arguments, **options).stdout
        self.assertTrue(text, f"{arguments}: empty stdout")
        return text

    def rows(self, *arguments, allow_empty=False, **options):
        """Returns the rows of the TSV output. A header without rows fails unless `allow_empty` is set."""
        rows = parse_tsv(self.output(*arguments, "--format", "tsv", **options))
        self.assertTrue(rows or allow_empty, f"{arguments}: the table has no rows")
        return rows

    def failure(self, *arguments, status=1, **options):
        """Returns the stderr of a command that must fail, which must not be empty."""
        message = self.run_profkit(*arguments, status=status, **options).stderr
        self.assertTrue(message, f"{arguments}: empty stderr")
        return message

    def tool(self, *arguments, **options):
        """Runs another program, such as a compiler, in the test's folder."""
        done = subprocess.run(list(map(str, arguments)), cwd=self.tmp, capture_output=True, text=True,
                              errors="replace", timeout=120, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout
