"""Repeated filters, thread ids, literal module names, and footer shares."""
import base64
import json
import re
import zlib

from perf_files import captured_xml, frame, packed, summary_frame
from pprof_support import cpu_profile, proto
from support import CORPUS, Case, column

STACKS = "main;other 980\nmain;parse_a 12\nmain;parse_b 5\nmain;parse_c 3\n"
MODULE_PATHS = ["/opt/a/demo", "/lib/libstdc++.so.6", "/lib/a(b", "[vdso]",
                "/lib/libc.so"]


def repeat_option(option, values):
    return [word for value in values for word in (option, value)]


class RepeatedFilters(Case):
    def setUp(self):
        super().setUp()
        self.write("run", STACKS)

    def test_function_filters_select_the_union(self):
        for option, expected in [
                ("--function", {"parse_a": 12, "parse_c": 3}),
                ("--focus", {"parse_a": 12, "parse_c": 3}),
                ("--exclude", {"other": 980, "parse_b": 5}),
                ("--hide", {"other": 980, "main": 15, "parse_b": 5})]:
            rows = self.rows("flat", "run", option, "_a$", option, "_c$")
            self.assertEqual(column(rows), expected, option)

    def test_each_expression_is_compiled_separately(self):
        self.assertIn("'(parse_a' is not a regular expression", self.failure(
            "flat", "run", "--focus", "(parse_a", "--focus", "b)", status=2))
        self.write("pairs", "aa 1\nbb 2\nab 4\n")
        rows = self.rows("flat", "pairs", "--function", r"(a)\1",
                         "--function", r"(b)\1")
        self.assertEqual(column(rows), {"aa": 1, "bb": 2})

    def test_counter_selects_the_union(self):
        self.write("log.csv", "time,power,load,heat\n0,1,5,8\n1,2,6,9\n")
        rows = self.rows("counters", "log.csv",
                         *repeat_option("--counter", ["power", "heat"]))
        self.assertEqual([row["counter"] for row in rows], ["power", "heat"])

    def test_messages_list_each_expression(self):
        for command, status in ("graph", 0), ("annotate", 1):
            self.assertIn("matches 'xx' or 'yy'", self.failure(
                command, "run", *repeat_option("--function", ["xx", "yy"]),
                status=status))

    def test_html_lists_each_expression(self):
        page = self.output("html", "run", "-o", "-", "--no-paths",
                           "--focus", "_a", "--focus", "_b", "--module", ".",
                           "--module", "/home/jane/demo")
        block = re.search(r'id="block-report"[^>]*>([^<]*)', page)[1]
        text = zlib.decompress(base64.b64decode(block))
        report, _ = json.JSONDecoder().raw_decode(
            text[text.index(b"{"):].decode(errors="replace"))
        self.assertEqual(report["filters"],
                         "--focus _a --focus _b --module . --module demo")

    def test_footer_share_covers_only_the_omitted_rows(self):
        for options, footer in [
                (["--top", 1], "4 more, with 2.0%"),
                (["--top", 4], "1 more, with none"),
                (["--top", 1, "--function", "^parse"], "2 more, with 0.8%"),
                (["--top", 1, "--function", "_a|main"], "1 more, with none")]:
            self.assertIn(footer + " of the self cost.",
                          self.output("flat", "run", *options))


class ThreadFilter(Case):
    def test_ids_match_whole(self):
        threads = {12: "ui", 13: "io", 3120: "gc", 40: "worker-120",
                   41: "a|12|b", 42: "tid=12"}
        self.write("run", proto([
            ([str(tid)], [1], {"thread": name, "tid": tid})
            for tid, name in threads.items()]))
        for expressions, expected in [
                (["12"], {12}), (["12", "13"], {12, 13}),
                (["12|13"], {12, 13}), (["tid=12", "13"], {12, 13}),
                (["tid=12|^gc"], {12, 3120}), (["(13|312)"], {13}),
                (["worker-(9|120|7)"], {40}), ([r"a\|12\|b"], {41}),
                (["a[]|12|]"], {41}), (["a[[:digit:]|12|]"], {41}),
                (["13", str(2**32 + 12), "9" * 30], {13})]:
            with self.subTest(expressions):
                rows = self.rows("flat", "run",
                                 *repeat_option("--thread", expressions))
                self.assertEqual({int(row["function"]) for row in rows},
                                 expected)

    def test_counter_ids_match_whole(self):
        self.write("run.apc/captured.xml", captured_xml(
            22, "Gator", '<counter key="0x4" title="Heap" name="Size" '
            'class="absolute" per_cpu="no"/>'))
        values = b"".join(packed(1, tid, 4, 2) for tid in (12, 13, 3120))
        self.write("run.apc/0000000000", summary_frame(22)
                   + frame(packed(5, 0, 0, 10**9) + values))
        for expressions in ["12", "13"], ["12|13"], ["tid=12|tid=13"]:
            rows = self.rows("counters", "run.apc",
                             *repeat_option("--thread", expressions))
            self.assertEqual([row["tid"] for row in rows], ["12", "13"])

    def test_marker_ids_match_whole(self):
        argv = ["counters", CORPUS / "gator/ko19-nexus5/capture.apc",
                "--markers"]
        markers = self.rows(*argv)
        (tid,) = {row["tid"] for row in markers}
        for expressions, expected in [(["1", tid], markers),
                                      ([f"1|tid={tid}"], markers),
                                      ([tid[1:], tid[:-1]], [])]:
            rows = self.rows(*argv, *repeat_option("--thread", expressions),
                             allow_empty=not expected)
            self.assertEqual(rows, expected)


class ModuleFilter(Case):
    def write_capture(self, name, paths):
        """Module i gets 2**i samples."""
        starts = [0x10000 * (index + 1) for index in range(len(paths))]
        maps = "".join(
            f"{start:08x}-{start + 0x1000:08x} r-xp 00000000 08:01 7 {path}\n"
            for start, path in zip(starts, paths))
        self.write(name, cpu_profile(
            [(2**index, [start + 16]) for index, start in enumerate(starts)],
            maps))

    def test_literals_and_regular_expressions(self):
        self.write_capture("run", MODULE_PATHS)
        for expressions, expected in [
                (["/opt/a/demo"], {"demo": 1}), (["demo"], {"demo": 1}),
                (["libstdc++.so.6"], {"libstdc++.so.6": 2}),
                (["a(b"], {"a(b": 4}), (["/lib/a(b"], {"a(b": 4}),
                (["[vdso]"], {"[vdso]": 8}),
                (["^lib"], {"libstdc++.so.6": 2, "libc.so": 16}),
                (["a(b", "^d", "opt"], {"a(b": 4, "demo": 1})]:
            with self.subTest(expressions):
                rows = self.rows("flat", "run", "--metric", "samples",
                                 *repeat_option("--module", expressions))
                self.assertEqual(column(rows, key="module"), expected)
        self.assertIn("'x(y' is not a regular expression",
                      self.failure("flat", "run", "--module", "x(y", status=2))

    def test_literal_that_one_side_of_a_comparison_lacks(self):
        self.write_capture("base", MODULE_PATHS)
        self.write_capture("new", MODULE_PATHS[:2])
        for name, base_cost in ("[vdso]", "8"), ("a(b", "4"):
            rows = self.rows("diff", "base", "new", "--metric", "samples",
                             "--module", name)
            self.assertEqual(
                [(row["module"], row["base"], row["new"]) for row in rows],
                [(name, base_cost, "0")])

    def test_recorded_path_with_call_arcs(self):
        inputs = [CORPUS / "oprofile/callgraph/oprofile_data",
                  "--symbols", CORPUS / "oprofile/symbols"]
        for command in "flat", "graph":
            expected = self.rows(command, *inputs, "--module", "codec")
            self.assertIn("codec_encode", str(expected))
            self.assertNotEqual(expected, self.rows(command, *inputs))
            self.assertEqual(expected, self.rows(
                command, *inputs, "--module", "/opt/demo/lib/libcodec.so"))
