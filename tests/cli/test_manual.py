"""Help, and the commands in the docs."""
import os
import re
import shutil

from support import CORPUS, PROFKIT, ROOT, Case, mark_independent_of_profkit

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
USERS_FILES = {
    "app": "gmon/x86_64-pie/demo", "MyApp MyGame build": "demo", "pprof cpu.prof captures/1": "pprof/cpu-x86_64/demo.prof",
    "cpu.pb.gz": "pprof/go/cpu.pb.gz", "app.apk": "pprof/android-arm/device/data/app/*/*/base.apk",
    "perf.data": "perf/threads/perf.data", "capture.apc": "gator/ko19-nexus5/capture.apc",
    "capture.apc.zip": "gator/ko17-flat/capture.apc.zip", "callgrind.out.1234": "callgrind/instr-cache/callgrind.out",
    "oprofile_data": "oprofile/callgraph/oprofile_data", "oprofile": "oprofile/opcontrol-arm-kernel/data/oprofile",
    "out/target/product/generic/symbols": "oprofile/opcontrol-arm-kernel/symbols", "archive": "oprofile/archive/archive",
    "obj/local/armeabi-v7a/libgame.so": "gmon/android-ndk/libdemo.so", "android.out": "gmon/android-ndk/gmon.out",
    "mon.out": "mon/64le/mon.out", "nopie": "gmon/x86_64-nopie/demo", "app.exe": "gmon/mingw-x86_64/demo.exe",
    "windows.out": "gmon/mingw-x86_64/gmon.out", "findings.md": "README.md", "maps": "../fuzz/inputs/maps/seed-android.txt",
    "PowerLog.csv power.csv": "../fuzz/inputs/csv/seed-gadget.csv", "demo-files": "demo",
}
# Programs that need a device or are not ours give what they would have made.
OTHER_PROGRAMS = """adb() { case $* in *pprof) cat pprof;; *maps) cat maps;; *gmon.out) cat android.out;; esac; }
perf() { cat perf.data; } ; flamegraph.pl() { cat; }"""
FOR_PAGE = {
    "browse.md": 'profkit() { command profkit flat "${@:2}"; }',  # the same options, without a terminal
    "mon.md": "ln -sf nopie app",
    "symbols.md": "rm gmon.out",
    "windows.md": "cp windows.out gmon.out",
    "perf.md": "rm app; mkdir -p app/build; ln -s ../../demo-files app/build/intermediates",
    "off-cpu.md": f"cp '{CORPUS}/off-cpu/perf.data' .",
    "html.md": "mkdir before after; cp demo gmon.out before; cp demo gmon.out after",
    "terminal.md": "mkdir before after; cp demo gmon.out before; cp demo gmon.out after",
    "callgrind.md": "export PROFKIT_SYMBOLS=build",
    "README.md": "ln -s pprof cpu.pprof; mkdir before after; cp demo gmon.out before; cp demo gmon.out after",
}


class Manual(Case):
    def commands(self):
        return re.findall(r"^  (\w+) {2,}", self.output("--help"), re.MULTILINE)

    def test_every_help_has_an_example(self):
        self.assertGreaterEqual(len(self.commands()), 13)
        for command in self.commands():
            self.assertIn(f"Example:\n  profkit {command} ", self.output(command, "--help"))
        self.assertRegex(self.output("--version"), r"^profkit \d+\.\d+\.\d+\n")

    def test_mistakes_get_a_suggestion(self):
        self.assertIn("Did you mean 'graph'?", self.failure("grpah", status=2))
        self.assertIn("Did you mean '--symbols'?", self.failure("flat", "--symbls=x", status=2))
        self.assertIn("Did you mean 'markdown'?", self.failure("flat", "--format", "markdwn", status=2))
        self.assertIn("--top needs a value", self.failure("flat", "--top", status=2))

    def make_home(self, folder):
        """The sample, and a file of the corpus under each name that the docs use."""
        shutil.copytree(ROOT / "data/samples", folder)
        for names, origin in USERS_FILES.items():
            for name in names.split():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                path = next(CORPUS.glob(origin))
                (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / name)

    def test_the_commands_in_the_docs_run(self):
        (self.tmp / "bin").mkdir()
        (self.tmp / "bin/profkit").symlink_to(PROFKIT)
        for page in PAGES:
            with self.subTest(page.name):
                home, text = self.tmp / page.stem, page.read_text()
                self.make_home(home)
                blocks = re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
                lines = "".join(blocks).splitlines() + re.findall(r"^    (profkit .*)", text, re.MULTILINE)
                script = "\n".join(line for line in lines if not line.startswith("./dev"))
                input_files = set(home.rglob("*"))
                stdout = self.tool("bash", "-ec", f"cd\n{OTHER_PROGRAMS}\n{FOR_PAGE.get(page.name, '')}\n{script}",
                                   env={**os.environ, "HOME": str(home), "PATH": f"{self.tmp}/bin:{os.environ['PATH']}"})
                output_files = [path for path in set(home.rglob("*")) - input_files if path.is_file() and path.stat().st_size]
                if re.search(r"\bprofkit ", script):
                    self.assertTrue(stdout or output_files, "the commands wrote neither stdout nor a file")

    def test_every_option_in_the_docs_exists(self):
        helps = {command: self.output(command, "--help") for command in self.commands()}
        self.assertIn("flat", helps)
        for page in PAGES:
            for command, rest in re.findall(r"(?:^|[`' ])profkit (\w+) ([^`\n|']*)", page.read_text(), re.MULTILINE):
                for option in re.findall(r" (--[a-z-]+)", " " + rest) if command in helps else []:
                    self.assertIn(option + " ", helps[command], f"{page.name}: {command}")

    @mark_independent_of_profkit
    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
        listed = set(re.findall(r"docs/(\w[\w-]*\.md)", PAGES[0].read_text()))
        self.assertEqual(listed, {page.name for page in PAGES[1:]})
