"""diff: totals, lines, modules, shares, numbered names and blame."""
import json
import os
import random
import shutil
from collections import Counter

import gmon_maker
from pprof_support import message
from support import CORPUS, DEMO, Case, column

SHARED_HELPER = {"main;parse;wrap;helper": 1000, "main;render;helper": 1000,
                 "main;load;wrap;helper": 1000, "main;solve": 2000,
                 "main;render": 800, "main;load": 500}


def encode_folded(stacks):
    return "".join(f"{stack} {count}\n" for stack, count in stacks.items())


def encode_lines(path, first_line, costs):
    """Returns a pprof profile of function `solve`. `costs` are by line."""
    strings = ["", "samples", "count", "solve", str(path)]
    fields = [(1, message((1, 1), (2, 2))),
              (5, message((1, 1), (2, 3), (4, 4), (5, first_line)))]
    for line, cost in costs.items():
        fields += [(2, message((1, line), (2, cost))),
                   (4, message((1, line), (4, message((1, 1), (2, line)))))]
    return message(*fields, *[(6, text) for text in strings])


class BlameCase(Case):
    def write_sides(self, base, new):
        self.write("base", encode_folded(base))
        self.write("new", encode_folded(new))
        return "base", "new"

    def get_costs(self, *arguments, key="function"):
        return {row[key]: (float(row["base"]), float(row["new"]))
                for row in self.rows("diff", *arguments)}

    def get_changes(self, *arguments):
        return {row["function"]: row["verdict"]
                for row in self.rows("diff", *arguments)
                if row["verdict"] != "same"}


class Callers(BlameCase):
    def write_doubled_caller(self):
        return self.write_sides(
            SHARED_HELPER, {**SHARED_HELPER, "main;parse;wrap;helper": 2000})

    def test_caller_that_doubles_its_use_is_named(self):
        sides = self.write_doubled_caller()
        for output_format in "text", "markdown":
            text = self.output("diff", *sides, "--format", output_format)
            self.assertRegex(text, "helper grew under parse: 1,000.* 2,000")
            self.assertIn("main → parse → wrap → helper.", text)

    def test_stores_and_streams_give_the_same_report(self):
        sides = self.write_doubled_caller()
        expected = self.output("diff", *sides)
        for side in sides:
            self.run_profkit("import", "s.db", side, "--label", f"v={side}")
        self.assertEqual(self.output("diff", "s.db", "--base-where", "v=base",
                                     "--new-where", "v=new"), expected)
        self.assertEqual(
            self.output("diff", "base", "-",
                        input=(self.tmp / "new").read_bytes()), expected)

    def test_caller_is_named_if_the_helper_is_within_noise(self):
        base = {"main;render;helper": 600, "main;parse;helper": 60}
        sides = self.write_sides(base, {**base, "main;parse;helper": 125})
        self.assertEqual(self.get_changes(*sides), {})
        self.assertIn("helper grew under parse", self.output("diff", *sides))

    def test_slower_helper_blames_no_caller(self):
        new = {stack: count * (2 if stack.endswith("helper") else 1)
               for stack, count in SHARED_HELPER.items()}
        text = self.output("diff", *self.write_sides(SHARED_HELPER, new))
        self.assertIn("under no caller significantly more", text)
        self.assertNotIn("grew under", text)

    def test_new_caller_is_named_through_recursion(self):
        new = {**SHARED_HELPER, "main;log;walk;walk;walk;helper": 900}
        text = self.output("diff", *self.write_sides(SHARED_HELPER, new))
        self.assertIn("main → log → walk → helper.", text)

    def test_call_counts_give_an_estimated_path(self):
        for side, calls, samples in ("a", 100, 1000), ("b", 300, 2000):
            self.write(side, gmon_maker.run(walk=samples, calls=[
                ("main", "parse", 1), ("main", "render", 1),
                ("parse", "walk", calls), ("render", "walk", 100)]))
        text = self.output("diff", DEMO, "a", "b")
        self.assertIn("walk grew under parse: 5.00 s → 15.0 s", text)
        self.assertIn("Call path, estimated: main → parse → walk.", text)
        self.assertEqual(
            self.get_changes(DEMO, "a", "b", "--cost", "total"),
            {"main": "slower", "parse": "slower", "walk": "slower"})
        self.assertIn("needs call stacks", self.failure(
            "diff", DEMO, "a", "b", "--cost", "total", "--by", "module"))

    def test_capture_without_callers_or_lines(self):
        sides = self.write_sides({"f": 100, "g": 100}, {"f": 900, "g": 100})
        text = self.output("diff", *sides)
        self.assertRegex(text, "^f is slower")
        self.assertNotIn("grew", text)
        self.assertIn("--cost total needs callers",
                      self.failure("diff", *sides, "--cost", "total"))

    def test_only_the_planted_caller_is_named_in_noisy_runs(self):
        rng = random.Random(15)
        outcomes = Counter()
        for trial in range(45):
            kind = ("caller", "helper", "none")[trial % 3]
            for side in "base", "new":
                for run in range(3):
                    speed = rng.lognormvariate(0, 0.05)
                    stacks = {}
                    for stack, mean in SHARED_HELPER.items():
                        if side == "new" and (
                                kind == "caller" and "parse" in stack or
                                kind == "helper" and "helper" in stack):
                            mean *= 2
                        mean *= speed * rng.lognormvariate(0, 0.03)
                        stacks[stack] = round(rng.gauss(mean, mean ** 0.5))
                    self.write(f"{side}/{run}.folded", encode_folded(stacks))
            text = self.output("diff", "base", "new")
            outcomes[kind] += ("grew under parse" in text if kind == "caller"
                               else "grew under" not in text)
        self.assertEqual(outcomes, {"caller": 15, "helper": 15, "none": 15})


class Costs(BlameCase):
    def test_totals_equal_the_sum_over_the_stacks(self):
        rng = random.Random(3)
        for trial in range(12):
            excluded, hidden = rng.sample("abcdef", 2)
            filters = trial % 2 * ["--exclude", f"^{excluded}$",
                                   "--hide", f"^{hidden}$"]
            expected = {"base": Counter(), "new": Counter()}
            for side, totals in expected.items():
                for run in range(2):
                    stacks = {("main", *rng.choices("abcdef", k=depth)):
                              rng.randint(1, 99) for depth in range(1, 7)}
                    for stack, count in stacks.items():
                        if filters and excluded in stack:
                            continue
                        for name in set(stack) - {filters and hidden or ""}:
                            totals[name] += count / 2
                    self.write(f"{side}/{run}.folded", encode_folded(
                        {";".join(stack): count
                         for stack, count in stacks.items()}))
            rows = self.rows("diff", "base", "new", "--cost", "total",
                             *filters)
            for side, totals in expected.items():
                self.assertEqual(column(rows, side), dict(totals), trial)

    def test_totals_of_each_format_equal_those_of_flat(self):
        gmon = [DEMO, DEMO.with_name("gmon.out")]
        callgrind = [min(path for path in (CORPUS / "callgrind").rglob("*")
                         if path.name.startswith("callgrind.out"))]
        for inputs in gmon, callgrind:
            for grouping in [], ["--by", "line"], ["--inlines"]:
                with self.subTest(inputs=inputs, grouping=grouping):
                    flat = column(self.rows("flat", *inputs, *grouping),
                                  "total")
                    rows = self.rows("diff", *inputs, inputs[-1], *grouping,
                                     "--cost", "total")
                    self.assertEqual({row["verdict"] for row in rows},
                                     {"same"})
                    totals = column(rows, "new")
                    for name in "main", "render", "parse":
                        self.assertAlmostEqual(totals[name], flat[name], 2)

    def test_each_run_has_the_method_of_its_class(self):
        self.write("runs/1.folded", "main;f 10\n")
        self.write("runs/2.folded", "f 30\n")
        self.assertEqual(self.get_costs("runs", "runs", "--cost", "total"),
                         {"main": (5, 5), "f": (20, 20)})

    def test_clone_called_by_its_function_counts_once(self):
        sides = self.write_sides({"main;f": 50}, {"main;f;f.part.0": 50})
        self.assertEqual(self.get_costs(*sides, "--cost", "total"),
                         {"main": (50, 50), "f": (50, 50)})

    def test_gate_on_the_total_of_one_function(self):
        sides = self.write_sides(
            SHARED_HELPER, {**SHARED_HELPER, "main;parse;wrap;helper": 2000})
        options = [*sides, "--cost", "total", "--function", "^parse$"]
        self.assertEqual(self.get_costs(*options), {"parse": (1000, 2000)})
        self.assertIn("Gate failed: parse", self.output(
            "diff", *options, "--fail-above", "5", status=3))

    def test_normalize_removes_the_length_of_a_run(self):
        longer = {stack: 3 * count for stack, count in SHARED_HELPER.items()}
        sides = self.write_sides(SHARED_HELPER, longer)
        self.run_profkit("diff", *sides, "--fail-above", "1", status=3)
        self.assertRegex(
            self.output("diff", *sides, "--normalize", "--fail-above", "0"),
            "^No change beyond noise in the share of any function")
        sides = self.write_sides({"f": 100, "g": 300}, {"f": 900, "g": 900})
        self.assertEqual(
            self.get_costs(*sides, "--normalize", "--function", "f"),
            {"f": (25, 50)})
        self.assertIn("f is slower: 25% → 50% of a run", self.output(
            "diff", *sides, "--normalize", "--fail-above", "20", status=3))

    def test_modules_equal_those_of_flat(self):
        inputs = [DEMO, DEMO.with_name("gmon.out")]
        rows = self.rows("diff", *inputs, inputs[1], "--by", "module")
        self.assertEqual(
            column(rows, "new", "module"),
            column(self.rows("flat", *inputs, "--by", "module"), key="module"))

    def test_every_format_has_every_grouping(self):
        sides = self.write_sides({"m;f": 100, "m;g": 99}, {"m;f": 900})
        for grouping in "function", "line", "module":
            options = [*sides, "--by", grouping, "--cost", "total"]
            self.assertTrue(json.loads(
                self.output("diff", *options, "--format", "json")))
            for output_format in "text", "markdown", "csv":
                self.assertIn("slower", self.output(
                    "diff", *options, "--format", output_format))
        self.assertIn("function, line, module", self.failure(
            "diff", *sides, "--by", "cpu", status=2))


class Lines(BlameCase):
    def get_pairs(self, *arguments):
        return {(row["base_line"], row["new_line"]):
                (row["verdict"], row["matched_by"])
                for row in self.rows("diff", "base", "new", "--by", "line",
                                     *arguments)}

    def test_lines_inserted_above_the_function(self):
        self.write("base", encode_lines("a.c", 10, {11: 500, 12: 500}))
        self.write("new", encode_lines("a.c", 11, {12: 500, 13: 1500}))
        self.assertEqual(self.get_pairs(), {("11", "12"): ("same", "offset"),
                                            ("12", "13"): ("slower", "offset")})
        self.assertRegex(self.output("diff", "base", "new"),
                         "Lines of solve that grew:\n.*\n.*a.c:13, was 12\n\n")

    def test_line_inserted_inside_without_sources(self):
        self.write("base", encode_lines("a.c", 1, {2: 900, 3: 300, 4: 600}))
        self.write("new", encode_lines("a.c", 1,
                                       {2: 900, 3: 2000, 4: 300, 5: 600}))
        self.assertEqual(self.get_pairs(), {
            ("2", "2"): ("same", "cost"), ("", "3"): ("new", "cost"),
            ("3", "4"): ("same", "cost"), ("4", "5"): ("same", "cost")})

    def test_edited_and_moved_lines_match_by_text(self):
        self.write("v1/a.c", "void solve()\nrepeat(first, 100);\nb();\nc();\n"
                             "d();\ne();\n")
        self.write("v2/a.c", "\nvoid solve()\nx = 1;\nrepeat(first, 300);\n"
                             "  c();\nd();\ne();\nb();\n")
        self.write("base", encode_lines("a.c", 1, {2: 500, 3: 500, 6: 500}))
        self.write("new", encode_lines("a.c", 2, {4: 1500, 7: 500, 8: 500}))
        options = ["--base-source", "v1", "--new-source", "v2"]
        self.assertEqual(self.get_pairs(*options), {
            ("2", "4"): ("slower", "text"), ("3", "8"): ("same", "text"),
            ("6", "7"): ("same", "text")})
        self.assertRegex(self.output("diff", "base", "new", *options),
                         r"a.c:4, was 2 +repeat\(first, 300\);")
        self.failure("diff", "base", "new", *options, "-o", "v1/a.c",
                     status={1, 2})

    def test_random_insertions_keep_the_pairs(self):
        rng = random.Random(8)
        for trial in range(20):
            base = ["void solve()", *(f"step{i}();" for i in range(12))]
            new = list(base)
            for number in range(rng.randint(1, 6)):
                new.insert(rng.randint(0, len(new)), f"// comment {number}")
            costs = {text: 100 * 2 ** i for i, text
                     in enumerate(rng.sample(base[1:], 4))}
            for side, lines in ("base", base), ("new", new):
                path = self.write(f"{side}.src/a.c", "\n".join(lines))
                self.write(side, encode_lines(
                    path if trial % 2 else "a.c", lines.index(base[0]) + 1,
                    {lines.index(text) + 1: cost
                     for text, cost in costs.items()}))
            self.assertEqual(
                self.get_pairs().keys(),
                {(str(base.index(text) + 1), str(new.index(text) + 1))
                 for text in costs}, trial)


class Names(BlameCase):
    def test_renumbered_names_match(self):
        for base, new, expected in [
            ("sweep.0", "sweep.1", "sweep"),
            ("f.constprop.0.isra.0", "f.lto_priv.1", "f"),
            ("f.part.3", "f.llvm.1234", "f"),
            ("f._omp_fn.0", "f._omp_fn.2", "f._omp_fn.*"),
            ("_Z1fv._omp_fn.0", "_Z1fv._omp_fn.1", "f() [clone ._omp_fn.*]"),
            ("f.omp_outlined", "f.omp_outlined.4", "f.omp_outlined*"),
            ("_ZZ1fvENKUlvE_clEv", "_ZZ1fvENKUlvE0_clEv",
             "f()::{lambda()#*}::operator()() const"),
            ("f()::$_0::operator()", "f()::$_3::operator()",
             "f()::$_*::operator()"),
            ("a::f::{closure#0}", "a::f::{closure#1}", "a::f::{closure#*}"),
            ("a::f::h0123456789abcdef", "a::f::hfedcba9876543210", "a::f"),
            ("a[0123456789abcdef]::f", "a[fedcba987654321]::f", "a::f"),
            ("main.run.func1", "main.run.func2.1", "main.run.func*"),
            ("A.lambda$run$0", "A.lambda$run$7", "A.lambda$run$*"),
            ("A$$Lambda$1/0x0001.accept", "A$$Lambda$5/0x00f8.accept",
             "A$$Lambda*.accept"),
            ("JS:~f a.js:1:2", "JS:*'f a.js:1:2", "JS:f a.js:1:2"),
            ("JS:~f a.js:1:2", "JS:*f a.js:14:6", "JS:f a.js:*"),
            ("JS:^get x /old/a.js:1:2", "JS:^get x /new/a.js:1:2",
             "JS:get x a.js:*"),
            ("A.f_[j]", "A.f_[i]", "A.f"),
        ]:
            with self.subTest(base):
                sides = self.write_sides({f"main;{base}": 500},
                                         {f"main;{new}": 500})
                self.assertEqual(self.get_costs(*sides),
                                 {expected: (500, 500)})

    def test_different_functions_do_not_match(self):
        for base, new in [
            ("main.func1", "main.func2"), ("sha1", "sha256"),
            ("com.a.B.func1", "com.a.B.func2"), ("sweep", "sweep.0"),
            ("f._omp_fn.0", "g._omp_fn.0"), ("f._omp_fn.0", "f"),
            ("f()::{lambda(int)#1}", "f()::{lambda(char)#1}"),
            ("f<1>", "f<2>"), ("JS::f", "JS::g"),
        ]:
            with self.subTest(base):
                sides = self.write_sides({base: 500}, {new: 500})
                self.assertEqual(self.get_changes(*sides),
                                 {base: "gone", new: "new"})

    def test_anonymous_v8_functions_merge_only_if_they_moved(self):
        sides = self.write_sides(
            {"m;JS: a.js:1:2": 100, "m;JS: a.js:5:2": 200, "m;JS: b.js:9:2": 7,
             "m;JS: a.js:9:2": 400},
            {"m;JS: a.js:1:2": 100, "m;JS: a.js:6:2": 200,
             "m;JS: a.js:10:2": 400})
        self.assertEqual(self.get_costs(*sides), {"JS: a.js:1:2": (100, 100),
                                                  "JS: a.js:*": (600, 600),
                                                  "JS: b.js:9:2": (7, 0)})

    def test_any_renumbering_is_no_change(self):
        rng = random.Random(4)
        for _ in range(15):
            pattern = rng.choice(["f.{}", "f._omp_fn.{}", "f::{{closure#{}}}"])
            costs = [rng.randint(100, 9000) for _ in range(rng.randint(1, 4))]
            sides = self.write_sides(*(
                {pattern.format(number): cost
                 for number, cost in zip(rng.sample(range(5), 4), costs)}
                for _ in range(2)))
            self.assertEqual(list(self.get_costs(*sides).values()),
                             [(sum(costs), sum(costs))])

    def test_numbers_are_kept_within_one_binary(self):
        source = """volatile int v;
            static void first(void) __asm__("step.%d");
            static void second(void) __asm__("step.%d");
            static void first(void) { v++; }
            static void second(void) { v--; }
            int main(void) { first(); second(); second(); }"""
        for side, numbers in ("a", (0, 1)), ("b", (1, 0)):
            self.write("a.c", source % numbers)
            os.mkdir(self.tmp / side)
            self.tool("gcc", "-pg", "a.c", f"-Wl,--build-id=0x{side * 16}",
                      "-o", f"{side}/app")
            self.tool(f"{side}/app")
            shutil.move(self.tmp / "gmon.out", self.tmp / side)
        same = self.get_costs("a", "a", "--metric", "calls")
        self.assertEqual(sorted(same.values()), [(1, 1), (2, 2)])
        other = self.get_costs("a", "b", "--metric", "calls")
        self.assertEqual(other["step.*"], (3, 3))
