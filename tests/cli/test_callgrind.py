"""Reading and writing callgrind's format, and writing gmon.out."""
import random
import re
import shutil
import unittest
from collections import Counter

from support import CORPUS, DEMO, DEMO_GMON, SOURCES, Case, column, parse_tsv

CASES = CORPUS / "callgrind"
DEFAULT = CASES / "default/callgrind.out"
SESSION = CORPUS / "oprofile/callgraph/oprofile_data", "--symbols", CORPUS / "oprofile/symbols"
SAMPLES = "--metric", "samples"


def named(costs):
    return {name: cost for name, cost in costs.items() if not re.match(r"\[|\?|\(no sym", name)}


class Reading(Case):
    def test_every_event_of_every_function(self):
        for path in sorted(CASES.glob("*/*.out")):
            want = parse_tsv(path.with_name("expected.tsv").read_text())
            for event in want[0].keys() - {"function", "module", "calls"}:
                with self.subTest(case=path.parent.name, event=event):
                    got = column(self.rows("flat", path, "--metric", "Ir" if event == "self" else event))
                    self.assertEqual(named(got), named(column(want, event)))
                    self.assertEqual(sum(got.values()), sum(column(want, event).values()))

    def test_calls(self):
        want = column(parse_tsv(DEFAULT.with_name("expected.tsv").read_text()), "calls")
        self.assertEqual(named(column(self.rows("graph", DEFAULT), "calls", "callee")), named(want))

    def test_totals_in_recursion_are_exact(self):
        totals = column(self.rows("flat", DEFAULT), "total")
        self.assertEqual((totals["walk"], totals["is_even"], totals["is_odd"]), (241050, 1201230, 1081120))
        self.assertEqual(max(int(row["total"]) for row in self.rows("flat", DEFAULT)), 12153902)

    def test_cache_misses_by_line(self):
        text = self.output("annotate", CASES / "cachegrind/cachegrind.out", "--metric", "I1mr", "--source", SOURCES,
                           "--function", "^is_even$")
        self.assertRegex(text, r"% +1 +\d+ +\S")
        self.assertIn("is_odd(", text)

    def test_instruction_addresses(self):
        text = self.output("flat", CASES / "instr-cache/callgrind.out", "--by", "address", "--metric", "Dw")
        self.assertRegex(text, r" 10 .*0x1125 codec_encode")

    def test_parts_share_names_and_keep_their_threads(self):
        path = self.write("c", "# callgrind format\ncreator: callgrind-3\npid: 5\nthread: 1\nevents: A B\n"
                               "fl=(1) a.c\nfn=(1) (below main)\n3 10 1\n+1 5\ntotals: 15 1\n\n"
                               "part: 2\nthread: 2\nevents: B A\nfl=(1)\nfn=(1)\n3 2 100\n"
                               "fn=(2) <&'a T>::f'2'g\n0x10 0 7\ntotals: 2 107\n")
        self.assertEqual(column(self.rows("flat", path)), {"(below main)": 115, "<&'a T>::f": 7})
        self.assertEqual(column(self.rows("flat", path, "--metric", "B", "--thread", "^2$")), {"(below main)": 2})

    def test_a_caller_without_a_name_is_not_a_depth_of_recursion(self):
        path = self.write("c", "creator: callgrind-3\nevents: A\nfn=0x10\n1 1\ncfn=g'0x10\ncalls=1 1\n1 9\n"
                               "fn=g'0x10\n1 9\ntotals: 10\n")
        self.assertEqual(column(self.rows("flat", path), "total"), {"0x10": 10, "g": 9})

    def test_as_people_save_it(self):
        saved = self.write("saved", "\ufeff" + DEFAULT.read_text().replace("\n", "\r\n\r\n"))
        self.assertEqual(self.rows("flat", saved), self.rows("flat", DEFAULT))
        self.assertIn("render", column(self.rows("flat", saved)))

    def test_a_cut_file_says_so_and_never_gains(self):
        for path in DEFAULT, CASES / "cachegrind/cachegrind.out":
            data, whole = path.read_bytes(), column(self.rows("flat", path))
            for size in random.Random(1).sample(range(2000, len(data) - 200), 8):
                done = self.run_profkit("flat", self.write("cut", data[:size]), "--format", "tsv")
                self.assertIn("cut off", done.stderr)
                for name, cost in column(parse_tsv(done.stdout)).items():
                    self.assertLessEqual(cost, whole[name])

    def test_damage_is_placed(self):
        for body, message in [("fn=(9)\n", "line 2: no earlier line"), ("fn=f\n1 2 3\n", "line 3: expected at most"),
                              ("calls=1 2\n", "line 2: no 'cfn='"), ("fn=f\n1 2\ntotals: 3\n", "add up to 2")]:
            self.assertIn(message, self.failure("import", "x.db", self.write("c", "events: A\n" + body)))


class Writing(Case):
    def convert(self, *inputs):
        self.run_profkit("convert", *inputs, "--to", "callgrind", "-o", "out")
        return "out"

    def stacks(self, seed):
        rng = random.Random(seed)
        return self.write("stacks", "".join(
            ";".join(["main", *rng.choices("abcdef", k=rng.randrange(1, 9))]) + f" {rng.randrange(1, 99)}\n"
            for _ in range(40)))

    def assert_same(self, inputs, values, *options):
        got, want = self.rows("flat", self.convert(*inputs), *options), self.rows("flat", *inputs, *options)
        for value in values:
            got_sums, want_sums = Counter(column(got, value)), Counter(column(want, value))
            self.assertTrue(want_sums or value == "calls", f"column {value} is zero in every row")
            for name in got_sums | want_sums:
                self.assertAlmostEqual(got_sums[name], want_sums[name], delta=1, msg=f"{value} of {name}")

    def test_costs_and_calls_come_back(self):
        self.assert_same([DEFAULT], ["self", "total", "calls"])
        self.assert_same([DEMO, DEMO_GMON], ["self", "calls"])
        self.assert_same(SESSION, ["self", "total", "calls"], *SAMPLES)
        self.assert_same(SESSION, ["self"], "--by", "line")

    def test_totals_of_recursive_stacks_come_back(self):
        for seed in range(6):
            self.assert_same([self.stacks(seed)], ["self", "total", "calls"])

    def test_units_come_back(self):
        self.assertIn("s of CPU time", self.output("flat", self.convert(DEMO, DEMO_GMON)))

    @unittest.skipUnless(shutil.which("callgrind_annotate"), "needs valgrind")
    def test_callgrind_annotate_agrees(self):
        for inputs in [self.stacks(1)], [*SESSION, *SAMPLES]:
            for inclusive, value in ("no", "self"), ("yes", "total"):
                text = self.tool("callgrind_annotate", "--auto=no", "--threshold=100", "--show-percs=no",
                                 f"--inclusive={inclusive}", self.convert(*inputs))
                rows = [{"function": name, value: cost.replace(",", "")}
                        for cost, name in re.findall(r"^ *([\d,]+) [ \d,.]* \S+:(\S+)", text, re.M)]
                self.assertEqual(column(rows, value), column(self.rows("flat", *inputs), value))


class WritingGmon(Case):
    def convert(self, *inputs):
        return self.run_profkit("convert", *inputs, "--to", "gmon", "-o", "out").stderr

    def test_one_module_of_a_session(self):
        whole = self.rows("flat", *SESSION, *SAMPLES)
        for options, path in ([], "bin/demo"), (["--module", "codec"], "lib/libcodec.so"):
            warnings = self.convert(*SESSION, *options)
            self.assertEqual("Choose another with --module" in warnings, not options)
            binary = SESSION[2] / "opt/demo" / path
            self.assertEqual(column(self.rows("flat", "out", binary)),
                             column([row for row in whole if row["module"] == binary.name]))

    def test_rate_and_calls_are_kept_on_any_target(self):
        for program in DEMO, CORPUS / "gmon/powerpc/demo", CORPUS / "gmon/mingw-i686/demo.exe":
            self.convert(program, program.with_name("gmon.out"))
            got, want = self.rows("flat", program, "out"), self.rows("flat", program, program.with_name("gmon.out"))
            self.assertEqual(column(got, "calls"), column(want, "calls"))
            self.assertEqual(column(got, "calls")["render"], 1000)
            for name, cost in column(want).items():
                self.assertAlmostEqual(column(got)[name], cost, delta=1e7)

    def test_exact_counts_are_scaled_to_fit(self):
        self.convert(CASES / "instr-cache/callgrind.out", "--symbols", SESSION[2], "--module", "^demo$")
        rows = self.rows("flat", "out", SESSION[2] / "opt/demo/bin/demo")
        self.assertAlmostEqual(column(rows)["render"], 480019, delta=1)
        self.assertEqual(column(rows, "calls")["is_odd"], 50)

    @unittest.skipUnless(shutil.which("gprof"), "needs binutils")
    def test_gprof_reads_it(self):
        self.convert(*SESSION)
        self.assertRegex(self.tool("gprof", "-b", "-p", SESSION[2] / "opt/demo/bin/demo", "out"), r"752\.00 +1166 .*render")

    def test_it_needs_addresses(self):
        self.assertIn("--dump-instr=yes", self.failure("convert", DEFAULT, "--to", "gmon", "-o", "out"))
        self.assertFalse((self.tmp / "out").exists())
