"""Rebuilds the seeds of the fuzz targets for symbol files, and the captures that accompany them.

Usage, in tests/cli: PROFKIT=path/to/profkit PYTHONPATH=../fuzz python3 -B -m unittest make_symbol_seeds
"""
import lzma

from support import ROOT
from symbol_support import UNSIZED_SOURCE, SymbolCase, create_kallsyms, create_kernel_capture

SMALL_BINARY = ["-nostdlib", "-static", "-Wl,-e,main,-z,noseparate-code,-z,max-page-size=16"]

# One function of 16 bytes in the layout of Go 1.20. Bytes 4 to 11 are an inlined call.
GO_TABLE = """.text
.globl main
main: .fill 16, 1, 0x90
.section .go.buildinfo, "a"
.byte 0
.section .gopclntab, "a"
header: .long 0xfffffff1; .byte 0, 0, 1, 8
.quad 1, 1, 0, names - header, units - header, files - header, values - header, index - header
names: .asciz "main.work"
inlined_name: .asciz "main.step"
units: .long 0
files: .asciz "main.go"
values: .byte 0
constant: .byte 2, 16, 0
lines: .byte 22, 4, 11, 8, 14, 4, 0
inline_indexes: .byte 0, 4, 2, 8, 1, 4, 0
index: .long 0, function - index, 16
function: .long 0, 0, 0, 0, constant - values, constant - values, lines - values, 3, 0, 9
.byte 0, 0, 0, 4
.long 0, 0, inline_indexes - values, -1, -1, -1, 0
tree: .long 0, inlined_name - names, 0, 3
.section .noptrdata, "aw"
.quad header, names
.fill 20, 8, 0
.quad main
.fill 17, 8, 0
.quad tree
.fill 7, 8, 0
"""


class MakeSeeds(SymbolCase):
    def save(self, target, files):
        directory = ROOT / "tests/fuzz/inputs" / target
        directory.mkdir(exist_ok=True)
        for name, source in files.items():
            (directory / name).write_bytes(source if isinstance(source, bytes) else (self.tmp / source).read_bytes())

    def build_program(self, *options, compiler="gcc"):
        self.compile_program("app", f"-ffile-prefix-map={self.tmp}=.", *SMALL_BINARY, *options, compiler=compiler)
        self.write_capture("app", self.read_functions("app")["work"][::3])

    def check_inline_chains(self, name):
        self.assertIn(name, self.read_inline_chains("cpu.prof", "app"))

    def test_go_table(self):
        self.tool("gcc", *SMALL_BINARY, self.write("go.s", GO_TABLE), "-o", "app")
        start = self.read_functions("app")["main"][0]
        self.write_capture("app", range(start, start + 16))
        self.tool("strip", "app")
        self.check_inline_chains("main.work;main.step")
        self.save("go-table", {"seed-app": "app", "cpu.prof": "cpu.prof"})

    def test_packages(self):
        for version in 4, 5:
            self.build_program("-gsplit-dwarf", f"-gdwarf-{version}", compiler="clang-22")
            self.tool("llvm-dwp-22", "main.dwo", "work.dwo", "-o", "app.dwp")
            self.tool("rm", "main.dwo", "work.dwo")
            self.check_inline_chains("work;inlined_leaf")
            self.save(f"dwp-{version}", {"seed-package": "app.dwp", "app": "app", "cpu.prof": "cpu.prof"})

    def test_common_file(self):
        self.build_program("-gdwarf-4")
        self.tool("cp", "app", "second")
        self.tool("dwz", "-m", "common.debug", "-M", "common.debug", "app", "second")
        self.check_inline_chains("work;inlined_leaf")
        self.save("dwz", {"seed-common": "common.debug", "app": "app", "cpu.prof": "cpu.prof"})

    def test_function_ranges(self):
        self.write("app.c", UNSIZED_SOURCE)
        self.tool("gcc", "-O1", "-g", "-fno-toplevel-reorder", f"-ffile-prefix-map={self.tmp}=.", *SMALL_BINARY,
                  "app.c", "-o", "app")
        self.write_capture("app", self.read_functions("app")["hidden"])
        self.tool("objcopy", "--strip-symbol=hidden", "app")
        self.check_inline_chains("hidden")
        self.save("function-ranges", {"seed-app": "app", "cpu.prof": "cpu.prof"})

    def test_kernel_modules(self):
        self.tool("gcc", "-O1", "-c", self.write("m.c", "int snd_hot(int x) { return x * x + 3; }"), "-o", "m.o")
        self.tool("zstd", "m.o")
        self.save("compressed-module", {"seed-xz": lzma.compress((self.tmp / "m.o").read_bytes()),
                                        "seed-zstd": "m.o.zst", "perf.data": create_kernel_capture(module_offset=1)})
        self.save("kallsyms-modules", {"seed-list": create_kallsyms().encode(), "perf.data": create_kernel_capture()})
