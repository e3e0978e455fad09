"""Builds Cortex-M images, and writes the captures that debug probes give for them."""
import struct

from support import Case, column

FUNCTION_SIZE = 32
HALTED_PC = 0xFFFFFFFF


def encode_histogram(low, high, counts, rate=1000):
    return struct.pack(f"<B4I15sc{len(counts)}H", 0, low, high % 2**32, len(counts), rate, b"seconds", b"s", *counts)


def encode_gmon(*records):
    return b"gmon" + struct.pack("<I12x", 1) + b"".join(records)


def encode_openocd_gmon(counts_by_address):
    """A histogram for each even address, clamped as OpenOCD clamps it."""
    return encode_gmon(*(encode_histogram(address, address + 2, [min(count, 65535)])
                         for address, count in sorted(counts_by_address.items())))


def format_count_lines(counts_by_address):
    return "".join(f"{address:#010x} {count}\n" for address, count in counts_by_address.items())


def format_section(section, function_names, size=FUNCTION_SIZE):
    return f'.section {section}, "ax"\n' + "".join(
        f".globl {name}\n.type {name}, %function\n{name}:\n.rept {size // 2}\nnop\n.endr\n.size {name}, {size}\n"
        for name in function_names)


class FirmwareCase(Case):
    def link_image(self, path, assembly, script):
        self.write("source/image.s", ".syntax unified\n.thumb\n" + assembly)
        self.write("source/image.ld", script)
        (self.tmp / path).parent.mkdir(exist_ok=True)
        self.tool("llvm-mc", "-triple=thumbv7m-none-eabi", "-filetype=obj", "source/image.s", "-o", "source/image.o")
        self.tool("ld.lld", "--nmagic", "-T", "source/image.ld", "-e", "0", "source/image.o", "-o", path)

    def build_image(self, path, base_address, function_names, script="", assembly=""):
        """Returns the address of each function. They are adjacent, and FUNCTION_SIZE bytes each."""
        self.link_image(path, format_section(".text", function_names) + assembly,
                        f"SECTIONS {{ .text {base_address:#x} : {{ *(.text) }} }}\n{script}")
        return {name: base_address + FUNCTION_SIZE * index for index, name in enumerate(function_names)}

    def read_sample_counts(self, *arguments, key="function", **options):
        return column(self.rows("flat", "--metric", "samples", *arguments, **options), key=key)
