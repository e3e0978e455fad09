"""dwz common files, .dwp packages, Go's line table, and the rejection of corrupt debug files."""
import gzip
import re
import shutil
from collections import Counter

from pprof_support import message
from support import column
from symbol_support import SymbolCase

GO_SOURCE = """package main

func step(x int) int {
    return x*31 + x>>3
}

func twice(x int) int { return step(step(x) ^ 5) }

//go:noinline
func work(n int) (total int) {
    for i := 0; i < n; i++ {
        total = twice(total) + i
    }
    return
}

func main() { println(work(1000)) }
"""


class DebugFileCase(SymbolCase):
    def sample_program(self, binary):
        """Writes perf.data with every address of `work` and `main`. Returns the expected inline chains."""
        functions = self.read_functions(binary)
        addresses = [*functions["work"], *functions["main"]]
        self.write_perf_capture(binary, addresses)
        return self.count_expected_chains(binary, addresses)

    def overwrite_section(self, path, section, offset=0):
        """Sets 8 bytes of `section` to 0xfe."""
        start = re.search(rf" {re.escape(section)} +\w+ +\w+ (\w+)", self.tool("readelf", "-SW", path))[1]
        with open(self.tmp / path, "r+b") as file:
            file.seek(int(start, 16) + offset)
            file.write(b"\xfe" * 8)


class CommonFiles(DebugFileCase):
    def run_dwz(self, link, *options):
        expected_chains = self.sample_program(self.compile_program("root/app", "-gdwarf-4", *options))
        shutil.copy(self.tmp / "root/app", self.tmp / "second")
        common_file = self.write("root/" + link, "")
        self.tool("dwz", "-m", common_file, "-M", link, "root/app", "second")
        return expected_chains, common_file

    def test_common_file_is_found_under_a_root_or_beside_the_binary(self):
        for link in "/usr/lib/debug/.dwz/common.debug", ".dwz/common.debug":
            with self.subTest(link=link):
                expected_chains, common_file = self.run_dwz(link)
                self.assertEqual(self.read_inline_chains("perf.data", "root/app"), expected_chains)
                self.tool("objcopy", "--compress-debug-sections", "root/app")
                self.tool("objcopy", "--compress-debug-sections", common_file)
                self.assertEqual(self.read_inline_chains("perf.data", "root/app"), expected_chains)

    def test_missing_or_mismatched_common_file_is_reported_and_the_advice_works(self):
        self.run_dwz("common.debug", "-Dinlined_leaf=other_leaf")[1].rename(self.tmp / "stale")
        expected_chains, common_file = self.run_dwz("common.debug")
        common_file.rename(self.tmp / "any-name")
        row = self.read_module_row("perf.data", "root/app")
        self.assertIn("common.debug: this dwz common file was not found", row["rejected"])
        self.assertIn("Give --symbols that file", row["advice"])
        (self.tmp / "stale").rename(common_file)
        self.assertIn(".gnu_debugaltlink requires", self.read_module_row("perf.data", "root/app")["rejected"])
        self.assertNotIn("other_leaf", "".join(self.read_inline_chains("perf.data", "root/app")))
        self.assertEqual(self.read_inline_chains("perf.data", "root/app", "--symbols", "any-name"), expected_chains)


class Packages(DebugFileCase):
    def build_package(self, *options, compiler="clang-22"):
        (self.tmp / "app.dwp").unlink(missing_ok=True)
        expected_chains = self.sample_program(self.compile_program("app", "-gsplit-dwarf", *options, compiler=compiler))
        self.tool("llvm-dwp-22", "main.dwo", "work.dwo", "-o", "app.dwp")
        for name in "main.dwo", "work.dwo":
            (self.tmp / name).unlink()
        return expected_chains

    def test_inline_chains_equal_llvm_symbolizer(self):
        # llvm-dwp 22 does not terminate on GCC 16's DWARF 5 for this program.
        for compiler, version in ("gcc", "-gdwarf-4"), ("clang-22", "-gdwarf-4"), ("clang-22", "-gdwarf-5"):
            for options in [], ["-ffunction-sections"], ["-gz"]:
                with self.subTest(compiler=compiler, version=version, options=options):
                    expected_chains = self.build_package(version, *options, compiler=compiler)
                    self.assertEqual(self.read_inline_chains("perf.data", "app"), expected_chains)

    def test_missing_stale_or_corrupt_package_is_reported_and_the_advice_works(self):
        self.build_package("-O0", "-Dsink=other_sink", "-Dinlined_leaf=other_leaf")
        (self.tmp / "app.dwp").rename(self.tmp / "stale")
        expected_chains = self.build_package()
        (self.tmp / "app.dwp").rename(self.tmp / "any-name")
        self.assertIn("give --symbols that package", self.read_module_row("perf.data", "app")["advice"])
        self.assertIn(
            ".dwo files of app were not found", self.run_profkit("flat", "perf.data", "app", "--inlines").stderr)
        self.assertEqual(self.read_inline_chains("perf.data", "app", "--symbols", "any-name"), expected_chains)
        (self.tmp / "stale").rename(self.tmp / "app.dwp")
        self.assertIn("app.dwp: it has none of the binary's split units",
                      self.read_module_row("perf.data", "app")["rejected"])
        self.overwrite_section("app.dwp", ".debug_cu_index")
        self.assertIn(
            ".debug_cu_index section is missing or corrupt", self.read_module_row("perf.data", "app")["rejected"])


class RejectedDebugFiles(DebugFileCase):
    def setUp(self):
        super().setUp()
        self.compile_program("other", "-O1")
        self.expected_chains = self.sample_program(self.compile_program("full"))
        self.tool("objcopy", "--only-keep-debug", "full", "app.debug")
        self.tool("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "full", "app")
        self.debug_file = self.tmp / "app.debug"

    def assert_rejected(self, reason, *arguments):
        row = self.read_module_row("perf.data", "app", *arguments)
        self.assertRegex(row["rejected"], r"app\.debug: .*" + reason)
        self.assertEqual(row["lines"], "no")
        self.assertEqual(sum(self.read_costs("perf.data", "app", *arguments).values()),
                         sum(self.expected_chains.values()))

    def test_other_build(self):
        self.tool("objcopy", "--only-keep-debug", "other", "app.debug")
        self.assert_rejected(f"its build id is {self.read_build_id('other')}")
        self.assertEqual(self.read_inline_chains("perf.data", "app", "--symbols", "full"), self.expected_chains)

    def test_truncated_or_empty_file(self):
        self.debug_file.write_bytes(self.debug_file.read_bytes()[:1000])
        self.assert_rejected("past the end of the file")
        self.assert_rejected("past the end of the file", "--symbols", "app.debug")
        self.debug_file.write_bytes(b"")
        self.assert_rejected("not a readable ELF file")

    def test_corrupt_dwarf(self):
        self.overwrite_section("app.debug", ".debug_info")
        self.assert_rejected(r"its \.debug_info section is corrupt")

    def test_corrupt_compressed_section(self):
        self.tool("objcopy", "--compress-debug-sections", "app.debug")
        self.overwrite_section("app.debug", ".debug_line", offset=40)
        self.assert_rejected(r"its \.debug_line section is corrupt")


class Lines(DebugFileCase):
    def test_unit_without_ranges_has_lines(self):
        self.write("jit.s", '.file 1 "script.js"\n.text\n.globl jitted\n.type jitted, %function\n'
                            "jitted:\n.loc 1 42\nnop\nnop\n.size jitted, . - jitted\n"
                            '.section .debug_abbrev, "", %progbits\n.byte 1, 0x11, 0, 0x10, 0x06, 0, 0, 0\n'
                            '.section .debug_info, "", %progbits\n'
                            '.4byte 12\n.2byte 2\n.4byte 0\n.byte 8, 1\n.4byte 0\n')
        self.tool("gcc", "-nostdlib", "-static", "-Wl,-e,jitted", "jit.s", "-o", "app")
        capture = self.write_capture("app", self.read_functions("app")["jitted"][:1])
        (row,) = self.rows("flat", capture, "app", "--by", "line")
        self.assertEqual((row["file"], row["line"]), ("script.js", "42"))

    def test_pprof_start_line_is_the_declaration_line(self):
        self.sample_program(self.compile_program())
        encoded = gzip.decompress(self.run_profkit("convert", "--to", "pprof", "perf.data", "app", "-o", "-").bytes)
        # A Function message ends with its file name (field 4) and its start line (field 5).
        start_lines = re.findall(rb"\x2a.\x08.\x10.\x18.\x20.(\x28.)", encoded, re.S)
        self.assertEqual(Counter(start_lines), {message((5, 2)): 2, message((5, 4)): 1})


class GoPrograms(DebugFileCase):
    def test_stripped_program_has_the_names_lines_and_inlined_calls_of_its_dwarf(self):
        self.write("main.go", GO_SOURCE)
        for mode in "exe", "pie":
            with self.subTest(mode=mode):
                for name, flags in ("full", ""), ("app", "-s -w"):
                    self.tool("env", "CGO_ENABLED=0", "GOTOOLCHAIN=local", "GOPROXY=off", "go", "build",
                              f"-buildmode={mode}", f"-ldflags={flags}", "-o", name, "main.go")
                addresses = self.read_functions("full")["main.work"]
                capture = self.write_capture("app", addresses)
                self.assertEqual(self.read_inline_chains(capture, "app"), self.count_expected_chains("full", addresses))
                expected_lines = Counter(
                    str(frames[0]["Line"]) for frames in self.symbolize_with_llvm("full", addresses))
                rows = self.rows("flat", capture, "app", "--by", "line", "--inlines", "--metric", "samples")
                self.assertEqual(column(rows, key="line"), dict(expected_lines))
        contents = (self.tmp / "app").read_bytes()
        self.write("app", re.sub(rb"[\xf0\xf1](\xff\xff\xff\0\0[\1\4]\x08)", b"\xfa\\1", contents))
        self.assertIn("requires Go 1.18 or later", self.read_module_row(capture, "app")["rejected"])
