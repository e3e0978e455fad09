"""Builders of binaries and captures for the tests of symbol providers."""
import json
import re
import struct
from collections import Counter

import perf_files
from pprof_support import cpu_profile
from support import Case, column

LOAD_BASE = 0x7000000000
KERNEL_TEXT, MODULE_TEXT = 0xFFFFFFFF81000000, 0xFFFFFFFFC0400000
KERNEL_PATH, MODULE_PATH = "[kernel.kallsyms]", "/lib/modules/6.12.0/snd-fake.ko.xz"
INLINE_HEADER = """extern volatile int sink;
static inline __attribute__((always_inline)) void inlined_leaf(int n)
{
    if (n & 1)
        for (int i = 0; i < n; i++)
            sink += i;
    else
        sink *= n;
}
"""
WORK_SOURCE = """#include "leaf.h"
__attribute__((noinline)) void work(int n)
{
    for (int i = 0; i < n; i++) {
        inlined_leaf(i);
        sink ^= i;
        inlined_leaf(sink);
    }
}
"""
MAIN_SOURCE = """#include "leaf.h"
volatile int sink;
void work(int n);
int main(int count, char **argv) { inlined_leaf(count); work(count); return !argv; }
"""
# With local symbols discarded, `stub` has size 0 and `hidden`, which follows it, has no symbol.
UNSIZED_SOURCE = r"""volatile int sink;
__asm__(".text\n.globl stub\n.type stub,@function\nstub: nop\nnop\nret\n");
__attribute__((noinline)) static void hidden(int n) { for (int i = 0; i < n; i++) sink ^= i; }
int main(int count, char **argv) { hidden(count); return !argv; }
"""


def create_build_id_feature(build_ids, mode):
    return b"".join(
        perf_files.record(0, struct.pack("<i24s", -1, bytes.fromhex(build_id)) + perf_files.padded(path), mode)
        for path, build_id in build_ids.items())


def create_kernel_capture(module_offset=0x110, build_id=None, features=None):
    """Has 2 samples at offset 0x110 of the kernel, and 8 at `module_offset` of a loadable module."""
    mode = perf_files.KERNEL
    records = [perf_files.mmap(KERNEL_PATH + "_text", KERNEL_TEXT, 0x300, KERNEL_TEXT, mode=mode),
               perf_files.mmap(MODULE_PATH, MODULE_TEXT, mode=mode)]
    records += [perf_files.sample(KERNEL_TEXT + 0x110, mode=mode)] * 2
    records += [perf_files.sample(MODULE_TEXT + module_offset, mode=mode)] * 8
    features = {2: create_build_id_feature({KERNEL_PATH: build_id}, mode)} if build_id else features or {}
    return perf_files.perf_data(records, features=features)


def create_kallsyms(function="vfs_read", module_text=MODULE_TEXT):
    return (f"{KERNEL_TEXT:x} T _text\n{KERNEL_TEXT:x} T _stext\n{KERNEL_TEXT + 0x100:x} T {function}\n"
            f"{KERNEL_TEXT + 0x300:x} T _etext\n{module_text + 0x100:x} t snd_mix\t[snd_fake]\n"
            f"{module_text - 0x1000:x} t other_function\t[other]\n{module_text:x} t snd_open\t[snd_fake]\n"
            f"{module_text + 0x200:x} T snd_close\t[snd_fake]\n{module_text + 0x2000:x} d snd_data\t[snd_fake]\n")


class SymbolCase(Case):
    def compile_program(self, name="app", *options, compiler="cc"):
        """Builds a program of two units, which both inline `inlined_leaf`."""
        for path, text in {"leaf.h": INLINE_HEADER, "work.c": WORK_SOURCE, "main.c": MAIN_SOURCE}.items():
            self.write(path, text)
        (self.tmp / name).parent.mkdir(parents=True, exist_ok=True)
        self.tool(compiler, "-O2", "-g", *options, "-c", "main.c", "work.c")
        self.tool(compiler, "-Wl,--build-id", *options, "main.o", "work.o", "-o", name)
        return self.tmp / name

    def read_build_id(self, binary):
        return re.search(r"Build ID: (\w+)", self.tool("readelf", "-n", binary))[1]

    def read_functions(self, binary):
        """Returns {name: range of link-time addresses}. A symbol of size 0 has one address."""
        rows = [line.split(None, 3) for line in self.tool("llvm-nm-22", "-S", "--defined-only", binary).splitlines()]
        return {name: range(int(start, 16), int(start, 16) + max(int(size, 16), 1))
                for start, size, kind, name in rows if kind in "tT"}

    def read_code_mapping(self, binary):
        """Returns the runtime address, size and file offset of the code segment's mapping."""
        fields = next(line.split() for line in self.tool("readelf", "-lW", binary).splitlines() if " R E " in line)
        offset, address, size = int(fields[1], 16), int(fields[2], 16), int(fields[5], 16)
        return LOAD_BASE + (address & -4096), (address % 4096 + size + 4095) & -4096, offset & -4096

    def write_capture(self, binary, addresses, path="/opt/app", name="cpu.prof"):
        """Writes a capture without build ids that has one sample at each link-time address."""
        start, size, offset = self.read_code_mapping(binary)
        maps = f"{start:x}-{start + size:x} r-xp {offset:08x} 00:00 0 {path}\n"
        return self.write(name, cpu_profile([(1, [LOAD_BASE + address]) for address in addresses], maps))

    def write_perf_capture(self, binary, addresses, path="/opt/app"):
        """The same as perf.data, with the build id of `binary`."""
        records = [perf_files.mmap(path, *self.read_code_mapping(binary))]
        records += [perf_files.sample(LOAD_BASE + address) for address in addresses]
        feature = create_build_id_feature({path: self.read_build_id(binary)}, perf_files.USER)
        return self.write("perf.data", perf_files.perf_data(records, features={2: feature}))

    def read_costs(self, *arguments, **options):
        return column(self.rows("flat", *arguments, "--metric", "samples", **options))

    def read_module_row(self, *arguments, module="app", **options):
        (row,) = (row for row in self.rows("info", *arguments, **options) if row["module"] == module)
        return row

    def read_inline_chains(self, *arguments, **options):
        folded = self.output("convert", "--to", "folded", "--inlines", "--metric", "samples", *arguments, **options)
        return {chain.replace("_[i]", ""): int(count)
                for chain, count in (line.rsplit(" ", 1) for line in folded.splitlines())}

    def symbolize_with_llvm(self, binary, addresses):
        """Returns the frames of each address, innermost first."""
        lines = self.tool("llvm-symbolizer-22", "--no-debuginfod", "--output-style=JSON", "-e", binary,
                          input="\n".join(map(hex, addresses))).splitlines()
        return [json.loads(line)["Symbol"] for line in lines]

    def count_expected_chains(self, binary, addresses):
        chains = Counter(";".join(frame["FunctionName"] for frame in reversed(frames))
                         for frames in self.symbolize_with_llvm(binary, addresses))
        self.assertTrue(any(";" in chain for chain in chains))
        return dict(chains)
