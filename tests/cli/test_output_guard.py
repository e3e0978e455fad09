"""-o never replaces a file that was read."""
import os
import shutil

from support import CORPUS, DEMO, DEMO_GMON, SOURCES, Case

REPORTS = [["flat"], ["graph"], ["annotate"], ["html"], ["info"], ["runs"],
           ["counters"], ["convert", "--to", "folded"]]
OPROFILE = CORPUS / "oprofile/two-events/oprofile_data"
GATOR = CORPUS / "gator/perf780-annotations/capture.apc"


class OutputGuard(Case):
    def copy(self, source, name):
        path = self.tmp / name
        if source.is_dir():
            shutil.copytree(source, path, copy_function=shutil.copyfile)
        else:
            self.write(name, source.read_bytes())
        return path

    def assert_protected(self, path, inputs, commands=REPORTS):
        """Tries `path`, a symbolic link and a hard link to it as -o."""
        contents = path.read_bytes()
        links = [self.tmp / "symbolic", self.tmp / "hard"]
        links[0].symlink_to(path)
        os.link(path.resolve(), links[1])
        for command in commands:
            for output in [path, *links]:
                with self.subTest(command, path=path.name, output=output.name):
                    process = self.run_profkit(*command, *inputs, "-o", output,
                                               status={0, 1})
                    is_intact = path.read_bytes() == contents
                    path.write_bytes(contents)
                    self.assertTrue(is_intact)
                    self.assertIn("would replace it", process.stderr)
        for link in links:
            link.unlink()

    def test_capture_in_a_directory(self):
        path = self.copy(DEMO_GMON, "runs/gmon.out")
        self.assert_protected(path, [DEMO, "runs"], REPORTS + [
            ["diff", DEMO_GMON], ["html", DEMO_GMON, "--base", DEMO_GMON]])

    def test_members_of_a_capture_directory(self):
        session = self.copy(OPROFILE, "session")
        capture = self.copy(GATOR, "runs/capture.apc")
        for path in [next(session.rglob("CPU_*")),
                     session / "samples/operf.log"]:
            self.assert_protected(path, ["session"])
        for name in ["0000000000", "captured.xml"]:
            self.assert_protected(capture / name, ["runs"])

    def test_target_of_a_member_that_is_a_symbolic_link(self):
        member = self.copy(GATOR, "capture.apc") / "0000000000"
        target = member.rename(self.tmp / "data")
        member.symlink_to(target)
        self.assert_protected(target, ["capture.apc"])

    def test_input_list(self):
        path = self.write("list", f"{DEMO}\n{DEMO_GMON}\n")
        self.write("outer", "@list\n")
        self.assert_protected(path, ["@outer"],
                              REPORTS + [["sum"], ["diff", DEMO_GMON]])

    def test_notes_and_maps(self):
        self.assert_protected(self.write("notes.md", "# Notes\n"),
                              [DEMO, DEMO_GMON, "--notes", "notes.md"],
                              [["html"]])
        path = self.write("maps", "1000-2000 r-xp 00000000 08:01 1 /demo\n")
        self.assert_protected(path, [DEMO, DEMO_GMON, "--maps", "maps"],
                              REPORTS + [["diff", DEMO_GMON]])

    def test_source_file(self):
        path = self.copy(SOURCES, "src") / "demo.c"
        self.assert_protected(path, [DEMO, DEMO_GMON, "--source", "src"],
                              [["annotate"], ["html"]])

    def test_kallsyms_under_a_symbol_directory(self):
        path = self.copy(CORPUS / "oprofile/symbols/proc/kallsyms",
                         "symbols/proc/kallsyms")
        capture = CORPUS / "oprofile/kernel-anon/oprofile_data"
        commands = [command for command in REPORTS if command != ["counters"]]
        self.assert_protected(path, [capture, "--symbols", "symbols"],
                              commands + [["diff", capture]])

    def test_baseline(self):
        path = self.copy(DEMO_GMON, "base/gmon.out")
        for base in ["base", path]:
            self.assert_protected(path, [], [
                ["diff", DEMO, base, DEMO_GMON],
                ["html", DEMO, DEMO_GMON, "--base", base]])

    def test_earlier_report_in_an_input_directory_is_replaced(self):
        self.copy(DEMO, "runs/demo")
        self.copy(DEMO_GMON, "runs/gmon.out")
        self.copy(OPROFILE, "session")
        self.copy(GATOR, "capture.apc")
        for directory in ["runs", "session", "capture.apc"]:
            for argv in [["flat"], ["flat", "--format", "csv"], ["html"],
                         ["graph", "--format", "json"], ["info"],
                         ["diff", directory]]:
                with self.subTest(argv, directory=directory):
                    path = self.tmp / directory / "report"
                    for _ in range(2):
                        self.run_profkit(*argv, directory, "-o", path)
                    self.assertTrue(path.read_bytes())
                    path.unlink()
