"""tree, flamegraph and graph --format dot, and reports on a narrow terminal."""
import json
import math
import random
import shlex
import xml.etree.ElementTree as ElementTree
from collections import Counter

from support import CORPUS, DEMO, DEMO_GMON, PROFKIT, Case, column

SVG = "{http://www.w3.org/2000/svg}"
STACKS = "main;run;parse;scan 500\nmain;run;parse 100\nmain;run;draw;scan 397\nmain;run;log 3\n"
HOSTILE_NAMES = ["</text><script>alert(1)</script>", 'a"]} \\N &lt b\\', "]]>\x01\uffff"]


def read_tree_paths(rows, value="total"):
    """Returns the nonzero `value` of each path of preorder rows."""
    path, values = [], Counter()
    for row in rows:
        path[int(row["depth"]):] = [row["function"]]
        values[tuple(path)] += float(row[value])
    return {path: cost for path, cost in values.items() if cost}


def sum_prefixes(stacks):
    totals = Counter()
    for frames, cost in stacks:
        for size in range(1, len(frames) + 1):
            totals[tuple(frames[:size])] += cost
    return dict(totals)


def read_frames(svg):
    """Returns the (tooltip lines, rect) of each path. The root's path is ()."""
    groups = ElementTree.fromstring(svg).find(f"{SVG}g[@id='frames']")
    root_y, path, frames = float(groups[0].find(f"{SVG}rect").get("y")), [], {}
    for group in groups:
        rect, tooltip = group.find(f"{SVG}rect"), group.find(f"{SVG}title").text.split("\n")
        level = round(abs(float(rect.get("y")) - root_y) / (float(rect.get("height")) + 1))
        path[level:] = [tooltip[0]]
        frames[tuple(path[1:])] = (tooltip, rect)
    return frames


class PathCase(Case):
    def read_screen(self, *arguments, width=80):
        command = f"stty cols {width} rows 24; NO_COLOR=1 " + shlex.join([PROFKIT, *map(str, arguments)])
        lines = self.tool("script", "-qec", command, "/dev/null", input="").splitlines()
        self.assertTrue(lines)
        self.assertLessEqual(max(map(len, lines)), width)
        return lines

    def render_dot(self, *arguments):
        """Returns the node labels, as lines, and the edges by the names of their nodes."""
        graph = json.loads(self.tool("dot", "-Tjson", input=self.output("graph", *arguments, "--format", "dot")))
        labels = {item["_gvid"]: [op["text"] for op in item["_ldraw_"] if op["op"] == "T"]
                  for item in graph.get("objects", [])}
        return ({lines[0]: lines[1:] for lines in labels.values()},
                {(labels[edge["tail"]][0], labels[edge["head"]][0]): edge for edge in graph.get("edges", [])})


class Tree(PathCase):
    def test_text_merges_chains_and_reports_hidden_cost(self):
        lines = self.output("tree", self.write("a.folded", STACKS)).splitlines()
        self.assertEqual([" ".join(line.split()) for line in lines[3:]], [
            "100.0% 1,000 main → run", "60.0% 600 10.0% ├ parse", "50.0% 500 50.0% │ → scan",
            "39.7% 397 39.7% └ draw → scan", "", "Hidden: 1 subtree with 0.3% in all (--min-percent 0.5)."])

    def test_limits(self):
        capture = self.write("a.folded", STACKS)
        for options, expected in (([], "main run parse scan draw scan log"), (["--max-depth", "0"], "main"),
                                  (["--min-percent", "45"], "main run parse scan"), (["--top", "3"], "main run parse"),
                                  (["--invert", "--max-depth", "1"], "scan parse draw parse run log run")):
            self.assertEqual(" ".join(row["function"] for row in self.rows("tree", capture, *options)), expected)
        self.assertIn("at most 100", self.failure("tree", capture, "--min-percent", "101", status=2))

    def test_estimates_are_marked(self):
        self.assertIn("~total %", self.output("tree", DEMO, DEMO_GMON))
        self.assertEqual(read_frames(self.output("flamegraph", DEMO, DEMO_GMON))[("main",)][0][-1], "~1.88 s, 100.0%")

    def test_deep_tree_fits_the_terminal(self):
        names = [f"void ns::box<int>::step{depth}(long, char const*) [clone .isra.0]" for depth in range(60)]
        capture = self.write("a.folded", "".join(f"{';'.join(names[:size])};leaf 10\n" for size in range(1, 61)))
        for command in ("tree", "flat", "graph"):
            screen = "\n".join(self.read_screen(command, capture))
            self.assertEqual([depth for depth in range(60) if f"step{depth}" not in screen], [], command)

    def test_tree_flame_graph_and_folded_output_agree(self):
        for seed in range(16):
            generator = random.Random(seed)
            capture = self.write("a.folded", "".join(
                ";".join(f"m{index % 2}`f{index}" for index in generator.choices(range(7), k=generator.randint(1, 7)))
                + f" {generator.randint(1, 99)}\n" for _ in range(60)))
            filters = [["--focus", "f[12]"], ["--exclude", "f3"], ["--hide", "f[45]"], ["--module", "m0"]]
            options = [word for bit, words in enumerate(filters) if seed >> bit & 1 for word in words]
            with self.subTest(seed=seed):
                self.assert_outputs_agree(capture, *options)

    def test_outputs_agree_on_recorded_captures(self):
        threads = [CORPUS / "perf/threads/perf.data", "--symbols", CORPUS / "demo", "--metric", "samples"]
        for options in ([], ["--inlines"], ["--thread", "."], ["--time", ":0.2"], ["--focus", "render", "--relative"]):
            with self.subTest(options=options):
                self.assert_outputs_agree(*threads, *options, has_unique_names=False)

    def assert_outputs_agree(self, *arguments, has_unique_names=True):
        filters = [word for word in arguments if word != "--relative"]
        lines = self.output("convert", *filters, "--to", "folded").splitlines()
        stacks = [(text.split(";"), float(cost)) for text, cost in (line.rsplit(" ", 1) for line in lines)]
        for options, step in (([], 1), (["--invert"], -1)):
            expected = sum_prefixes((frames[::step], cost) for frames, cost in stacks)
            rows = self.rows("tree", *arguments, *options)
            self.assertEqual(read_tree_paths(rows), expected)
            self.assertEqual(read_tree_paths(rows, "self"), {tuple(frames[::step]): cost for frames, cost in stacks})
            frames = read_frames(self.output("flamegraph", *arguments, *options, "--min-percent", "0"))
            scale = sum(cost for _, cost in stacks) / float(frames.pop(())[1].get("width"))
            widths = Counter()
            for path, (_, rect) in frames.items():
                widths[tuple(name.split(" (")[0] for name in path)] += round(float(rect.get("width")) * scale)
            self.assertEqual(dict(widths), expected)
        if not has_unique_names:
            return
        limited = read_tree_paths(self.rows("tree", *arguments, "--invert", "--top", "9"))
        self.assertEqual(sorted(limited.values()), sorted(expected.values())[-9:])
        self.assertLessEqual(limited.items(), expected.items())
        rows = self.rows("tree", *arguments, "--function", "f[026]")
        splits = [(frames, frames.index(name), cost) for frames, cost in stacks
                  for name in {"f0", "f2", "f6"} & {*frames}]
        self.assertEqual(read_tree_paths(row for row in rows if row["direction"] == "callers"),
                         sum_prefixes((frames[index::-1], cost) for frames, index, cost in splits))
        self.assertEqual(read_tree_paths(row for row in rows if row["direction"] == "callees"),
                         sum_prefixes((frames[index:], cost) for frames, index, cost in splits))


class FlatAndGraph(PathCase):
    def test_sort(self):
        expected_costs = column(self.rows("flat", DEMO, DEMO_GMON))
        for key in ("self", "total", "calls"):
            rows = self.rows("flat", DEMO, DEMO_GMON, "--sort", key)
            values = [float(row[key]) for row in rows]
            self.assertEqual(values, sorted(values, reverse=True))
            self.assertEqual(column(rows), expected_costs)
        capture = self.write("a.folded", STACKS)
        rows = self.rows("flat", capture, "--sort", "name", "--top", "2")
        self.assertEqual([row["function"] for row in rows], ["draw", "log"])
        self.assertIn("requires call counts", self.failure("flat", capture, "--sort", "calls"))

    def test_cumulative_column_requires_self_order(self):
        for key in ("self", "total", "calls", "name"):
            for output_format in ("text", "markdown"):
                text = self.output("flat", DEMO, DEMO_GMON, "--sort", key, "--format", output_format)
                self.assertEqual("cumul." in text, key == "self", text)
        text = self.output("flat", self.write("a.folded", "main;b 3\nmain;a 1\n"), "--sort", "name")
        self.assertRegex(text, r"\n *25\.0% +1 +25\.0% +1 +a\n")

    def test_shares_of_callers_and_callees(self):
        text = self.output("graph", self.write("a.folded", STACKS), "--function", "parse")
        self.assertRegex(text, r"\(100.0%\).* run .*\n.* 60.0%.* parse .*\n +\(83.3%\).* scan ")

    def test_dot_has_cycles_and_call_counts(self):
        nodes, edges = self.render_dot(DEMO, DEMO_GMON)
        self.assertEqual(nodes["render"], ["self 760 ms (40.4%)", "total ~1.19 s (63.3%)", "1,000 calls"])
        self.assertIn("1,000 calls", edges["run_frames", "render"]["label"])
        self.assertLessEqual({("is_even", "is_odd"), ("is_odd", "is_even")}, edges.keys())
        self.assertTrue(any(name.startswith("cycle 1") for name in nodes))

    def test_dot_is_pruned(self):
        capture = self.write("a.folded", "".join(f"main;step{index};leaf 1\n" for index in range(300)))
        _, edges = self.render_dot(capture)
        self.assertEqual({pair: edge["style"] for pair, edge in edges.items()}, {("main", "leaf"): "dotted"})
        self.assertEqual(self.render_dot(capture, "--function", "step7$")[0].keys(), {"main", "step7", "leaf"})
        self.assertEqual(len(self.render_dot(capture, "--min-percent", "0", "--top", "5")[0]), 5)
        self.assertIn("cannot be 'dot'", self.failure("flat", capture, "--format", "dot", status=2))


class Graphics(PathCase):
    def test_names_stay_text(self):
        capture = self.write("a.folded", "".join(f"main;{name} 5\n" for name in HOSTILE_NAMES))
        expected = {"main", *HOSTILE_NAMES[:2], r"]]>\x01\xef\xbf\xbf"}
        self.assertEqual({path[-1] for path in read_frames(self.output("flamegraph", capture)) if path}, expected)
        self.assertEqual(self.render_dot(capture)[0].keys(), expected)

    def test_base_colors_only_changes_beyond_noise(self):
        for side, costs in (("base", (1000, 3000, 5000)), ("new", (3000, 1000, 5010))):
            for run in range(5):
                self.write(f"{side}/{run}.folded", "".join(
                    f"main;{name} {cost + round(30 * math.sin(run + cost))}\n"
                    for name, cost in zip(("grew", "shrank", "steady"), costs)))
        frames = read_frames(self.output("flamegraph", "new", "--base", "base"))
        for name, expected_sign in (("grew", 1), ("shrank", -1), ("steady", 0)):
            red, _, blue = bytes.fromhex(frames["main", name][1].get("fill")[1:])
            self.assertEqual((red > blue) - (red < blue), expected_sign, name)
        self.failure("flamegraph", "new", "--base", "base", "-o", "base/0.folded", status={1, 2})
        self.assertTrue((self.tmp / "base/0.folded").read_text().startswith("main;grew"))
