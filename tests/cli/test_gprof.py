"""profkit gprof against GNU gprof's output, on a file on which its arithmetic is exact."""
import re
import shlex
import shutil

import gmon_maker
from support import CORPUS, DEMO, DEMO_GMON, PROFKIT, SOURCES, Case, column, parse_tsv

EVEN = CORPUS / "gmon/x86_64-even"
CXX = [CORPUS / "gmon/cxx/shapes", CORPUS / "gmon/cxx/gmon.out"]


def renumbered(text):
    """gprof's indexes also count the symbols that it hides."""
    order = {}
    text = re.sub(r"[\[(](\d+)[\])]", lambda found: f"#{order.setdefault(found[1], len(order))}", text)
    return [line.split() for line in text.splitlines()]


class Gprof(Case):
    def gprof(self, *arguments, **options):
        return self.output("gprof", *arguments, **options)

    def test_layouts(self):
        for row in parse_tsv((EVEN / "ref/commands.tsv").read_text()):
            words, wanted = shlex.split(row["arguments"]), (EVEN / "ref" / row["file"]).read_text()
            with self.subTest(row["file"]):
                got = self.gprof(*words, cwd=EVEN, env={"GPROF_PATH": str(SOURCES)})
                if row["file"] in ("counts.txt", "Z-func.txt", "C-z.txt", "C-l.txt", "r.txt"):  # we sort these our way
                    self.assertEqual(sorted(got.splitlines()),
                                     sorted(line for line in wanted.splitlines() if not re.search("etext|data_start", line)))
                elif row["file"] in ("line-graph.txt", "L.txt", "n.txt"):
                    self.assertEqual(renumbered(got), renumbered(wanted))
                elif row["file"] in ("z.txt", "D.txt", "c.txt"):  # gprof lists two symbols that are no functions
                    cut = lambda text: [line for line in renumbered(text.partition("Index by")[0]) if line and "-" not in line[0]
                                        and not re.search("etext|data_start|spontaneous|tm_clones|dtors_aux", " ".join(line))]
                    self.assertEqual([[word for word in line if "#" not in word] for line in cut(got)],
                                     [[word for word in line if "#" not in word] for line in cut(wanted)])
                elif row["file"] == "R.txt":
                    self.assertEqual(got, "demo.o\ncodec.o\n")
                else:
                    self.assertEqual(got, wanted)

    def test_chosen_by_the_name_of_the_program(self):
        (self.tmp / "arm-linux-androideabi-gprof").symlink_to(PROFKIT)
        shutil.copy(DEMO, self.tmp / "a.out")
        shutil.copy(EVEN / "gmon.out", self.tmp)
        self.assertEqual(self.tool("./arm-linux-androideabi-gprof", "--brief", "--flat"), (EVEN / "ref/flat.txt").read_text())
        self.assertIn("self/call: its own time", self.gprof())

    def test_symspecs_match_demangled_names(self):
        for spec, count in (("geo::scale", 2), ("geo::scale(unsigned int, int)", 1), ("_ZN3geo5scaleEjd", 1),
                            ("shapes.cc:geo::Circle::area", 1)):
            self.assertEqual(len(self.gprof("-b", f"-p{spec}", *CXX).splitlines()), 5 + count, spec)
        self.assertIn("'nothing' matches nothing", self.run_profkit("gprof", "-b", "-pnothing", *CXX).stderr)

    def test_static_calls_include_backward_ones(self):
        self.assertRegex(self.gprof("-b", "-c", "-z", "-q", DEMO, DEMO_GMON),
                         r"__do_global_dtors_aux \[\d+\]\n.* 0/0 +deregister_tm_clones")

    def test_no_time_passes_through_an_excluded_member_of_a_cycle(self):
        self.assertRegex(self.gprof("-b", "-q", "-N", "is_even", EVEN / "demo", EVEN / "gmon.out"), r"0.33 +0.16 +1000 +parse")

    def test_function_order_puts_a_callee_after_its_caller(self):
        order = self.gprof("-r", DEMO, DEMO_GMON).split()
        self.assertEqual(order[:4], ["main", "run_frames", "render", "codec_encode"])
        self.assertGreater(order.index("never_called"), order.index("walk"))

    def test_basic_blocks(self):
        inputs = [CORPUS / "gmon/powerpc/demo", CORPUS / "gmon/basic-blocks-be/gmon.out"]
        text = self.gprof("-b", "-l", "-C", "-z", *inputs)
        for row in parse_tsv((CORPUS / "gmon/basic-blocks-be/blocks.tsv").read_text()):
            self.assertIn(f":{row['address']}) {row['count']} executions", text)

    def test_sum(self):
        for options in ([], ["-O", "bsd"], ["-O", "4.4bsd"]):
            self.assertEqual(self.run_profkit("gprof", "-s", *options, DEMO, DEMO_GMON, DEMO_GMON).stdout, "")
            self.assertEqual(self.rows("flat", DEMO, "gmon.sum"), self.rows("flat", DEMO, DEMO_GMON, DEMO_GMON))
            (self.tmp / "gmon.sum").unlink()
        self.run_profkit("gprof", "-s", "-k", "render/helper", DEMO, DEMO_GMON)
        self.assertEqual(column(self.rows("flat", DEMO, "gmon.sum"), "calls")["helper"], 1000)

    def test_blue_gene_sum(self):
        for rank in (0, 1, 3):
            self.write(f"gmon.out.{rank}", gmon_maker.run(render=10))
        self.assertIn("gmon.out.2 is missing, so 1 file", self.run_profkit("gprof", "-S", DEMO).stderr)
        self.assertEqual(column(self.rows("flat", DEMO, "gmon.sum"), "samples"), {"render": 20})

    def test_separate_files_and_dump(self):
        self.run_profkit("gprof", "-A", "-y", "-I", SOURCES, DEMO, DEMO_GMON)
        self.assertIn("5000 -> {", (self.tmp / "demo.c-ann").read_text())
        self.write("gmon.out", gmon_maker.run(render=7, calls=[("main", "render", 3)]))
        self.assertIn("bin 2656 0x14c0 7\narc 0x10c1 0x14b0 3\n", self.gprof("-d", DEMO))

    def test_failures_have_gprofs_status(self):
        no_arcs = CORPUS / "gmon/traps/no-arcs"
        self.assertIn("missing call-graph data", self.failure("gprof", "-q", no_arcs / "demo", no_arcs / "gmon.out"))
        self.assertIn("--help", self.failure("gprof", "--nonsense"))
        self.assertIn("only one", self.failure("gprof", "-r", "-R", "map"))

    def test_captures_with_stacks(self):
        self.write("stacks.folded", "main;work 30\nmain 10\n")
        self.assertRegex(self.gprof("-b", "stacks.folded"), r"100.0 +10.00 +30.00 +main \[1\]\n +30.00 +0.00 +0/0 +work \[2\]")
