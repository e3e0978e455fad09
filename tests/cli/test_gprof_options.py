"""profkit gprof: the options that gprof lacks, its program names, and text that it must not alter."""
import os
import pty
import re
import subprocess

import gmon_maker
from support import DEMO, DEMO_GMON, PROFKIT, ROOT, Case

# The code that runs under profkit gprof and can produce a message.
MESSAGE_SOURCES = ("formats", "symbolize", "lib/model", "lib/store", "lib/load", "lib/gprof", "lib/report/heading.c",
                   "lib/analysis/metric_selection.c", "lib/export/gmon_sum.c")
# These occur there only in messages of other commands, or about the use of the option itself.
UNREACHABLE_OPTIONS = {"--cpu", "--source", "--time", "--counter-offset", "--output", "--spread"}
START = 0x400000


def list_options_in_messages():
    options = set()
    for source in (ROOT / name for name in MESSAGE_SOURCES):
        for path in source.rglob("*.c") if source.is_dir() else [source]:
            code = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)
            for literal in re.findall(r'"(?:[^"\\\n]|\\.)*"', code):
                options.update(re.findall(r"--[a-z][a-z-]+", literal))
    return options


class GprofOptions(Case):
    def build_program(self, source, address=START):
        self.write("a.c", source)
        self.tool("clang", "--target=x86_64-linux-gnu", "-g", "-nostdlib", "-static", "-fuse-ld=lld",
                  f"-Wl,--omagic,--build-id=none,-Ttext={START:#x}", "-fno-asynchronous-unwind-tables", "a.c")
        self.write("gmon.out", gmon_maker.header() + gmon_maker.histogram({address + 2: 50}, address, address + 6)
                   + gmon_maker.arc(0, address, 3))

    def test_accepts_every_shared_option_that_its_messages_name(self):
        shared_options = dict(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)( [A-Z]\S*)?", self.output("flat", "--help"), re.M))
        recommended_options = (list_options_in_messages() & shared_options.keys()) - UNREACHABLE_OPTIONS
        self.assertLessEqual({"--load-address", "--maps", "--metric", "--offsets", "--run"}, recommended_options)
        for option in sorted(recommended_options):
            with self.subTest(option):
                help_text = self.output("gprof", option, *["1"] * bool(shared_options[option]), "--help")
                self.assertRegex(help_text, rf"{option}\b")

    def test_load_address_resolves_a_relocated_image(self):
        self.build_program("void _start(void) { for (;;); }", address=0x200000)
        self.assertRegex(self.output("gprof", "-b", "-p", "--load-address", "0x200000"), r"100\.00 .* _start")
        self.assertIn("takes an address", self.failure("gprof", "--load-address=flash"))

    def test_metric_selects_the_cost(self):
        capture = self.write("callgrind.out", "events: Ir Dr\nfn=compute\n1 90 1\nfn=copy\n1 10 3\n")
        self.assertRegex(self.output("gprof", "-b", "-p", capture), r"90\.00 .* compute")
        self.assertRegex(self.output("gprof", "-b", "-p", "--metric", "Dr", capture), r"75\.00 .* copy")

    def test_abbreviations_of_gprofs_options_stay_unambiguous(self):
        for abbreviation, option in ("--l", "--line"), ("--m=2", "--min-count=2"), ("--w=60", "--width=60"), \
                ("--deb", "--debug"), ("--ti=main", "--time=main"), ("--trust", "--trust-symbols"):
            self.assertEqual(self.output("gprof", "-b", abbreviation, DEMO, DEMO_GMON),
                             self.output("gprof", "-b", option, DEMO, DEMO_GMON))

    def test_runs_under_a_windows_program_name(self):
        expected_text = self.output("gprof", "-b", "-p", DEMO, DEMO_GMON)
        for name in "arm-none-eabi-gprof.exe", "GPROF.EXE":
            (self.tmp / name).symlink_to(PROFKIT)
            self.assertEqual(self.tool(f"./{name}", "-b", "-p", DEMO, DEMO_GMON), expected_text)

    def test_demangling_style_applies_to_tables_and_symspecs(self):
        for style, symbol, name in ("gnat", "pkg__work", "pkg.work"), ("dlang", "_D3pkg4workFZv", "pkg.work()"):
            self.build_program(f"void {symbol}(void) {{ for (;;); }}")
            self.assertTrue(self.output("gprof", "-b", "-p").endswith(f" {symbol}\n"))
            for option in "-p", f"-p{name}":
                self.assertTrue(self.output("gprof", "-b", option, f"--demangle={style}").endswith(f" {name}\n"))

    def test_a_weak_alias_loses_to_its_target_in_any_order(self):
        for names in ("ADC_IRQHandler", "Default_Handler"), ("Default_Handler", "ADC_IRQHandler"):
            self.write("a.s", "".join(
                f".{'weak' if 'ADC' in name else 'globl'} {name}\n.type {name}, @function\n{name}:\n" for name in names)
                + ".fill 8, 1, 0x90\n")
            self.build_program('__asm__(".include \\"a.s\\"");')
            self.write("a.nm", "".join(f"{START:016x} {'W' if 'ADC' in name else 'T'} {name}\n" for name in names))
            for options in [], ["-S", "a.nm"]:
                self.assertRegex(self.output("gprof", "-b", "-p", *options), r"100\.00 .* Default_Handler")

    def test_source_in_a_legacy_encoding_is_copied_unless_output_is_a_terminal(self):
        comment = "속도 측정".encode("cp949") + b"\xc2\x9b"  # the last two bytes are also a C1 control in UTF-8
        self.build_program(b"void _start(void) { for (;;); } /* " + comment + b" \x1b */\n")
        self.assertIn(comment + b" \\x1b", self.run_profkit("gprof", "-A").bytes)
        self.run_profkit("gprof", "-A", "-y")
        self.assertIn(comment, (self.tmp / "a.c-ann").read_bytes())
        controller, terminal = pty.openpty()
        self.addCleanup(os.close, controller)
        self.addCleanup(os.close, terminal)
        subprocess.run([PROFKIT, "gprof", "-A"], cwd=self.tmp, stdout=terminal, check=True, timeout=60)
        self.assertIn(b"\\xc2\\x9b", os.read(controller, 4096))

    def test_control_characters_in_utf8_source_are_escaped(self):
        self.build_program("void _start(void) { for (;;); } /* é \u009b */\n")
        self.assertIn("é \\xc2\\x9b", self.output("gprof", "-A"))
