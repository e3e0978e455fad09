"""Limits, failing surroundings, and names that must stay text."""
import csv
import errno
import gzip
import io
import json
import os
import re
import resource
import signal
import subprocess
import time
import unittest

from support import DEMO, DEMO_GMON, PROFKIT, SANITIZED, Case, column

NAMES = [b"\x1b[2J\x07bell", b"=cmd|'/C calc'!A0", b"@SUM(1)", b'quote",comma', b"tab\there", b"bad\xff\xfebytes",
         b"</script><b>", b"pipe|`tick`*star*", b"Robert'); DROP TABLE run--", "한글\u202ekcab".encode(), b"back\\slash"]


def address_space(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)


def open_fifo_writer(path, reader_process):
    """Waits until `reader_process` opens the FIFO. A blocking open would hang if the process exited first."""
    while reader_process.poll() is None:
        try:
            return open(os.open(path, os.O_WRONLY | os.O_NONBLOCK), "wb")
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise
            time.sleep(0.001)
    raise AssertionError(f"the process exited with status {reader_process.returncode} before opening {path}")


class TextStaysText(Case):
    def setUp(self):
        super().setUp()
        body = b"".join(b"fl=%s.c\nfn=%s\n1 %d\n" % (name, name, n + 1) for n, name in enumerate(NAMES))
        calls = b"fl=m.c\nfn=main\n" + b"".join(b"cfi=%s.c\ncfn=%s\ncalls=1 1\n2 %d\n" % (name, name, n + 1)
                                               for n, name in enumerate(NAMES))
        self.capture = self.write("odd\x1b.out", b"events: Ir\n" + body + calls)
        self.other = self.write("other.out", b"events: Ir\nfn=main\n1 1\n")

    def commands(self):
        return [[command, self.capture] for command in ("flat", "graph", "annotate", "runs", "info")] + [
            ["diff", self.other, self.capture], ["sql", "SELECT * FROM flat", self.capture]]

    def test_no_control_character_reaches_a_terminal(self):
        for command in self.commands() + [["gprof", self.capture], ["flat", self.capture, "--metric", "\x1b[0m"]]:
            for options in ([], ["--format", "markdown"], ["--format", "tsv"]) if command[0] != "gprof" else ([],):
                done = self.run_profkit(*command, *options, status={0, 1})
                self.assertNotRegex(done.bytes.decode() + done.stderr, "[\x00-\x08\x0e-\x1f\x7f\u202e]", command)

    def test_no_field_is_a_formula_or_breaks_its_row(self):
        for command in self.commands():
            for name, dialect in (("csv", "excel"), ("tsv", "excel-tab")):
                rows = list(csv.reader(io.StringIO(self.output(*command, "--format", name)), dialect))
                self.assertEqual({len(row) for row in rows}, {len(rows[0])}, command)
                self.assertEqual([field for row in rows for field in row if re.match(r"[=+@]|-\D", field)], [], command)

    def test_json_is_valid_and_keeps_the_names(self):
        for command in self.commands():
            self.assertTrue(json.loads(self.run_profkit(*command, "--format", "json").bytes.decode()))
        names = {row["function"] for row in json.loads(self.output("flat", self.capture, "--format", "json"))}
        self.assertEqual(names, {name.decode(errors="replace") for name in NAMES} | {"main"})
        self.assertTrue(json.loads(self.run_profkit("convert", self.capture, "--to", "speedscope").bytes.decode()))

    def test_markdown_keeps_its_columns(self):
        table = [line for line in self.output("flat", self.capture, "--format", "markdown").splitlines() if line.startswith("|")]
        self.assertEqual(len({len(re.findall(r"(?<!\\)\|", line)) for line in table}), 1)

    def test_other_formats_and_the_store_keep_every_row(self):
        self.run_profkit("import", "s.db", self.capture, "--label", "x='); DROP TABLE run--")
        self.assertEqual(self.rows("flat", "s.db"), self.rows("flat", self.capture))
        for target in ("folded", "callgrind", "pprof"):
            self.run_profkit("convert", self.capture, "--to", target, "-o", "copy")
            self.assertEqual(sorted(column(self.rows("flat", "copy")).values()), list(range(1, len(NAMES) + 1)), target)


class Surroundings(Case):
    def test_a_full_disk(self):
        for command in (["flat"], ["graph", "--format", "json"], ["convert", "--to", "folded"], ["sum"]):
            self.assertIn("No space left", self.failure(*command, DEMO, DEMO_GMON, "-o", "/dev/full"))

    def test_a_closed_pipe_ends_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run([PROFKIT, "graph", DEMO, DEMO_GMON], stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, b""))

    def test_ctrl_c_leaves_the_old_output_and_nothing_else(self):
        os.mkfifo(self.tmp / "slow")
        self.write("gmon.sum", "old")
        with subprocess.Popen([PROFKIT, "sum", "slow"], cwd=self.tmp,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
            with open_fifo_writer(self.tmp / "slow", process):
                process.send_signal(signal.SIGINT)
                self.assertEqual(process.wait(), -signal.SIGINT)
        self.assertEqual(sorted(path.name for path in self.tmp.iterdir()), ["gmon.sum", "slow"])
        self.assertEqual((self.tmp / "gmon.sum").read_text(), "old")

    def test_a_read_only_store(self):
        self.run_profkit("import", "s.db", DEMO, DEMO_GMON)
        wanted = self.rows("flat", "s.db")
        (self.tmp / "s.db").chmod(0o444)
        # Root ignores permissions unless it gives up the capability to.
        wrapper = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        done = subprocess.run([*wrapper, PROFKIT, "import", "s.db", DEMO, DEMO_GMON.with_name("gmon.out.2")],
                              cwd=self.tmp, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("Permission denied. The store is as it was", done.stderr)
        self.assertIn("render", self.tool(*wrapper, PROFKIT, "flat", "s.db"))
        self.assertEqual(self.rows("flat", "s.db"), wanted)

    def test_a_fifo_in_a_folder_or_a_capture_does_not_block(self):
        self.write("runs/gmon.out", DEMO_GMON.read_bytes())
        os.mkfifo(self.tmp / "runs/pipe")
        self.assertEqual(self.rows("flat", "runs", DEMO, "--symbols", "runs")[0]["function"], "render")
        self.write("heap", f"heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x1100\nMAPPED_LIBRARIES:\n"
                           f"1000-2000 r-xp 00000000 00:00 0 {self.tmp}/runs/pipe\n")
        self.assertEqual(column(self.rows("flat", "heap")), {"[pipe]": 8})


class Limits(Case):
    def test_a_call_chain_100000_deep(self):
        self.write("deep", ";".join(f"f{n}" for n in range(100000)) + " 3\n")
        small_stack = lambda: resource.setrlimit(resource.RLIMIT_STACK, (1 << 20,) * 2)
        for command in (["flat"], ["graph"], ["gprof", "-b"], ["convert", "--to", "folded"], ["convert", "--to", "speedscope"],
                        ["convert", "--to", "callgrind"], ["sql", "SELECT * FROM flat"]):
            self.assertIn("f99999", self.output(*command, "deep", preexec_fn=small_stack))

    def test_a_deeper_one_is_refused(self):
        self.write("deep", "f;" * (1 << 20) + "f 3\n")
        self.assertIn("deep: line 1: a stack has more than", self.failure("flat", "deep"))

    def test_a_name_of_a_megabyte_is_only_text(self):
        name = "_Z" + "N1a" * 350000
        self.write("long", f"main;{name} 3\n")
        self.assertEqual(column(self.rows("flat", "long", "--function", "main"), "total"), {"main": 3})
        self.assertIn(name, self.output("graph", "long"))

    @unittest.skipIf(SANITIZED, "the sanitizers need a huge address space")
    def test_under_a_limit_on_memory(self):
        self.write("bomb.gz", gzip.compress(bytes(1 << 24)) * 256)
        self.assertIn("inflates to more than", self.failure("flat", "bomb.gz", preexec_fn=address_space(400)))
        self.write("wide", "".join(f"main;g{n % 999};f{n} 1\n" for n in range(400000)))
        statuses = set()
        for megabytes in range(48, 400, 40):
            done = self.run_profkit("graph", "wide", "-o", "report", status={0, 1}, preexec_fn=address_space(megabytes))
            statuses.add(done.returncode)
            self.assertRegex(done.stderr, "out of memory|Cannot allocate" if done.returncode else "^$")
            self.assertEqual((self.tmp / "report").exists(), 0 in statuses)
        self.assertEqual(statuses, {0, 1})
