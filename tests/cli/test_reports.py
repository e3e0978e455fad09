"""flat and graph in each format."""
import csv
import io
import json
import os
import pty
import re
import subprocess

from support import CORPUS, DEMO, DEMO_GMON, PROFKIT, Case, column

INPUTS = [DEMO, DEMO_GMON]


class Reports(Case):
    def test_flat(self):
        text = self.output("flat", *INPUTS)
        self.assertIn("1.88 s of CPU time in 188 samples at 100 Hz", text)
        self.assertIn("±7.0 points", text)
        self.assertRegex(text, r"40.4% +0.76 +0.76 +63.3% +1.19 +1,000 +760 us +1.19 ms +render\n")
        self.assertRegex(text, r"1,000\+3,000 .* walk\n")
        self.assertRegex(text, r"helper \(codec.c\)\n.*helper \(demo.c\)\n")

    def test_graph(self):
        text = self.output("graph", *INPUTS)
        self.assertRegex(text, r"1000/1000 +run_frames \[1\]\n\[3\] +63.3% +0.76 +0.43 +1000 +render \[3\]\n"
                               r" +\(33.6%\) +0.35 +0.05 +1000/1000 +codec_encode \[5\]")
        self.assertRegex(text, r"1000\+9000 +<cycle 1 as a whole>")
        self.assertIn("Index by function name", text)
        pairs = {(row["caller"], row["callee"]): (row["calls"], row["total"]) for row in self.rows("graph", *INPUTS)}
        self.assertEqual(pairs["parse", "is_even"], ("1000", "200000000"))
        self.assertEqual(pairs["is_even", "is_odd"], ("5000", ""))

    def test_formats_agree(self):
        for command in ("flat", "graph"):
            rows = self.rows(command, *INPUTS)
            self.assertEqual(list(csv.DictReader(io.StringIO(self.output(command, *INPUTS, "--format", "csv")))), rows)
            objects = json.loads(self.output(command, *INPUTS, "--format", "json"))
            self.assertEqual([{key: "" if value is None else str(value) for key, value in each.items()}
                              for each in objects], rows)
            self.assertIn("| `render` |", self.output(command, *INPUTS, "--format", "markdown"))

    def test_filters(self):
        self.assertEqual(len(self.rows("flat", *INPUTS, "--top", "3")), 3)
        self.assertEqual(column(self.rows("flat", *INPUTS, "--function", "^is_")).keys(), {"is_odd", "is_even"})
        self.assertEqual({row["caller"] for row in self.rows("graph", *INPUTS, "--function", "walk")}, {"parse", "walk"})
        self.assertIn("Nothing matches", self.output("flat", *INPUTS, "--module", "libz"))
        self.assertIn("not a regular expression", self.failure("flat", *INPUTS, "--function", "(", status=2))
        self.assertIn("They have: samples, cpu, calls", self.failure("flat", *INPUTS, "--metric", "bytes"))
        self.assertEqual(column(self.rows("flat", *INPUTS, "--metric", "calls"))["walk"], 4000)

    def test_self_costs_add_up_by_every_key(self):
        for by in "function line file module process thread cpu address".split():
            for inlines in ([], ["--inlines"]):
                rows = self.rows("flat", *INPUTS, "--by", by, *inlines)
                self.assertEqual(sum(float(row["self"]) for row in rows), 1.88e9, by)

    def test_explain(self):
        self.assertIn("Reading a flat profile", self.output("flat", *INPUTS, "--explain"))
        self.assertIn("## Reading a call graph", self.output("graph", *INPUTS, "--explain", "--format", "markdown"))

    def on_terminal(self, *arguments, **variables):
        ours, theirs = pty.openpty()
        with subprocess.Popen([PROFKIT, *arguments], stdout=theirs, stderr=subprocess.DEVNULL,
                              env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}):
            os.close(theirs)
            data = b""
            with open(ours, "rb", buffering=0) as screen:
                try:
                    while chunk := screen.read(4096):
                        data += chunk
                except OSError:  # the program has ended
                    pass
        return data.decode()

    def test_text_fits_a_terminal(self):
        inputs = [CORPUS / "gmon/cxx/shapes", CORPUS / "gmon/cxx/gmon.out"]
        for command in ("flat", "graph", "annotate"):
            text = self.on_terminal(command, *inputs)
            self.assertIn("\33[", text)
            self.assertLessEqual(max(map(len, re.sub("\33\\[[0-9;]*m", "", text).splitlines())), 80)
        self.assertNotIn("\33[", self.on_terminal("flat", *inputs, NO_COLOR="1"))

    def test_the_output_replaces_no_input_store_or_binary(self):
        self.write("gmon.out", DEMO_GMON.read_bytes())
        self.write("app", DEMO.read_bytes())
        self.run_profkit("import", "s.db", "app")
        before = {path: path.read_bytes() for path in self.tmp.iterdir()}
        for command in (["flat", "-o", "gmon.out"], ["sum", "-o", "app"], ["sql", "SELECT 1", "s.db", "-o", "s.db"]):
            self.assertIn("would replace it", self.failure(*command))
        self.assertEqual({path: path.read_bytes() for path in self.tmp.iterdir()}, before)
        outputs = {self.run_profkit("convert", ".", "--to", "folded", "-o", "all.folded") and (self.tmp / "all.folded").read_text()
                   for _ in range(2)}
        self.assertEqual(len(outputs), 1)

    def test_a_failure_leaves_the_old_output(self):
        self.write("report.txt", "old")
        self.failure("flat", *INPUTS, "--metric", "none", "-o", "report.txt")
        self.assertEqual([path.read_text() for path in self.tmp.iterdir()], ["old"])
        self.run_profkit("flat", *INPUTS, "-o", "report.txt")
        self.assertEqual((self.tmp / "report.txt").read_text(), self.output("flat", *INPUTS))
