"""What goes into an HTML report, and what stays out. tests/browser/ has what a reader sees."""
import base64
import json
import random
import re
import zlib

from event_files import CLOCK, named_capture, sample
from perf_files import KERNEL, USER
from pprof_support import proto
from support import CORPUS, DEMO, DEMO_GMON, ROOT, SOURCES, Case

STACKS = [CORPUS / "pprof/cpu-x86_64/demo.prof", "--symbols", CORPUS / "demo", "--source", SOURCES]


def blocks(page):
    found = re.findall(r'<script id="block-(\w+)"[^>]*>([^<]*)</script>', page)
    return {name: zlib.decompress(base64.b64decode(text)).decode(errors="replace") for name, text in found}


class Html(Case):
    def page(self, *arguments):
        return self.output("html", *arguments, "-o", "-")

    def test_writes_report_html_and_says_what_it_holds(self):
        done = self.run_profkit("html", DEMO, DEMO_GMON, "--source", SOURCES)
        self.assertRegex(done.stderr, r"wrote report.html \(\d+ kB\), with the text of 3 source files")
        self.assertLess((self.tmp / "report.html").stat().st_size, 150_000)

    def test_same_inputs_give_the_same_bytes(self):
        self.run_profkit("html", *STACKS, "--jobs", 1, "-o", "one.html")
        self.assertEqual((self.tmp / "one.html").read_text(), self.page(*STACKS, "--jobs", 4))

    def test_a_store_gives_the_same_stacks_without_the_binaries(self):
        self.run_profkit("import", "runs.db", *STACKS[:3])
        self.assertIn("42.1%", self.page("runs.db"))

    def test_source_is_that_of_sampled_functions_only(self):
        source = blocks(self.page(*STACKS, "--focus", "codec_encode"))["source"]
        self.assertIn("return codec_encode(state, rounds) + 1;", source)
        self.assertNotIn("is_even(state, depth - 1)", source)

    def test_tags_drop_samples_before_the_page_is_written(self):
        self.write("run.pb", proto([(["parse_query", "main"], [1], {"route": "/a"}),
                                    (["flush_cache", "main"], [3], {"route": "/b"})]))
        page = self.page("run.pb", "--tag", "route=/a")
        self.assertRegex(page, r"25\.0%.*parse_query")
        self.assertIn("parse_query", blocks(page)["profile"])
        self.assertNotIn("flush_cache", page + "".join(blocks(page).values()))

    def test_the_time_strip_has_the_counters_of_the_selected_cpus(self):
        self.write("perf.data", named_capture([sample("a", ms, cpu=cpu, mode=mode) for ms in range(40)
                                               for cpu, mode in ((2, KERNEL), (5, USER))], [CLOCK]))
        for options, expected_modes in (([], ["System", "User"]), (["--cpu=2"], ["System"]), (["--cpu=5"], ["User"])):
            counters = json.loads(blocks(self.page("perf.data", *options))["time"].split("\0")[0])["counters"]
            self.assertEqual(sorted(counter["name"] for counter in counters),
                             [f"CPU Activity: {mode}" for mode in expected_modes])

    def test_filters_on_arcs_remove_the_names_of_dropped_functions(self):
        self.write("callgrind.out", "# callgrind format\nevents: Ir Dr\nfl=main.c\nfn=main\n1 5\n"
                   "cfn=render\ncalls=1 9\n2 10\ncfi=secret_file.c\ncfn=secret_caller\ncalls=1 1\n3 50\n"
                   "cfn=only_reads\ncalls=1 20\n4 0 3\nfn=render\n9 10\nfn=only_reads\n20 0 3\n"
                   "fl=secret_file.c\nfn=secret_caller\n1 20\ncfn=secret_leaf\ncalls=2 7\n2 30\nfn=secret_leaf\n7 30\n")
        for option in "--exclude=_caller", "--focus=render|only_reads":
            found = blocks(self.page("callgrind.out", option))
            for name in "main", "render", "only_reads":
                self.assertIn(f'"{name}"', found["profile"])
            self.assertEqual([block for block, text in found.items() if "secret" in text], [])
        self.assertIn("secret_leaf", blocks(self.page("callgrind.out", "--hide=secret"))["profile"])

    def test_options_leave_out_source_assembly_and_paths(self):
        self.assertLessEqual({"source", "assembly"}, set(blocks(self.page(*STACKS))))
        self.assertFalse({"source", "assembly"} & set(blocks(self.page(*STACKS, "--no-source", "--no-asm"))))
        cut = self.write("Jane Doe/cut.prof", STACKS[0].read_bytes()[:3001])
        for inputs in (STACKS, [cut], STACKS[:3], [DEMO, DEMO_GMON]):
            page = self.page(*inputs, "--no-paths")
            for text in (page, *blocks(page).values()):
                for folder in (str(ROOT), "/opt/demo", "Jane", "Doe/"):
                    self.assertFalse(folder in text, folder)

    def test_a_capture_cannot_have_a_private_file_embedded(self):
        for name, embedded in (("notes.c", True), ("id_rsa", False), ("keys.env", False)):
            path = self.write(name, "the first line\n")
            capture = self.write("callgrind.out", f"# callgrind format\nevents: Ir\nfl={path}\nfn=main\n1 5\n")
            self.assertEqual("the first line" in blocks(self.page(capture))["source"], embedded, name)

    def test_the_coldest_source_goes_first_when_room_is_short(self):
        chance = random.Random(1)
        text = "# callgrind format\nevents: Ir\n"
        for i in range(100):
            lines = [f"// f{i} " + chance.randbytes(60).hex() for _ in range(40)]
            text += f"fl={self.write(f'f{i}.c', chr(10).join(lines))}\nfn=f{i}\n1 {1000 - i}\n40 1\n"
        done = self.run_profkit("html", self.write("callgrind.out", text), "--max-size", 0.3, "-o", "-")
        self.assertLessEqual(len(done.bytes), 300_000)
        found = blocks(done.stdout)
        self.assertEqual(("// f0 " in found["source"], "// f99 " in found["source"]), (True, False))
        for said in (done.stderr, found["report"]):
            self.assertRegex(said, r"the source of the coldest \d+ of 100 functions was left out")

    def test_notes_as_an_editor_may_save_them(self):
        clean = self.page(*STACKS, "--notes", self.write("notes.md", "# Why\n\nIt *is* slow.\n"))
        self.assertIn("<h1>Why</h1>\n<p>It <em>is</em> slow.</p>", clean)
        self.assertEqual(self.page(*STACKS, "--notes", self.write("notes.md", "\ufeff# Why\r\n\r\nIt *is* slow.")), clean)
        self.write("notes.md", "# Why".encode("utf-16"))
        self.assertIn("UTF-8", self.failure("html", *STACKS, "--notes", "notes.md"))

    def test_a_failed_gate_still_writes_the_report(self):
        before, after = self.write("a.folded", "main;f 1000\n"), self.write("b.folded", "main;f 2000\n")
        done = self.run_profkit("html", after, "--base", before, "--fail-above", 5, status=3)
        for said in (done.stderr, (self.tmp / "report.html").read_text()):
            self.assertIn("Gate failed: f is slower", said)
        self.assertIn("give --base", self.failure("html", after, "--fail-above", 5, status=2))

    def test_the_page_counts_skipped_inputs(self):
        page = self.page(*STACKS, self.write("broken.prof", b"\x00\xff" * 50), "--keep-going")
        self.assertTrue("1 input could not be read" in page)

    def test_a_failure_leaves_the_old_report(self):
        old = self.write("report.html", "old")
        self.assertIn("--notes: missing.md", self.failure("html", *STACKS, "--notes", "missing.md"))
        self.assertIn("no metric 'x'", self.failure("html", *STACKS, "--metric", "x"))
        self.assertEqual(old.read_text(), "old")
