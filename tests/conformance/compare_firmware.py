"""Compares the instructions and lines of firmware with those of its toolchain's objdump and addr2line."""
import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compare_lines import run_llvm_symbolizer
from environment import run_command
from profkit_output import Profkit, Row
from results import Comparison

# It links in the formatted I/O, mathematics, sorting and allocation of the C library.
SOURCE = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
volatile double input;
char text[64];
static inline int get_sign(int value) { return (value > 0) - (value < 0); }
static int compare(const void *a, const void *b) { return get_sign(*(const char *)a - *(const char *)b); }
int main(void)
{
    snprintf(text, sizeof text, "%f %ld", pow(sin(input), log(input)), strtol(text, 0, 0));
    qsort(text, strlen(text), 1, compare);
    input = strtod(text, 0) + atan2(input, exp(input));
    free(realloc(malloc(8), (size_t)input));
    return sscanf(text, "%20s", text + 32);
}
"""
NEWLIB, PICOLIBC = "--specs=nosys.specs", "--specs=picolibc.specs"
ARM_REGISTER_NAMES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
# Both mnemonics of a pair denote the same encoding.
ARM_MNEMONIC_SYNONYMS = {"ldmia": "ldm", "stmia": "stm", "negs": "rsbs", "neg": "rsb", "addw": "add", "subw": "sub",
                         "movw": "mov"}
ARM_CONDITION = "(?:eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"


@dataclass
class FirmwareCase:
    name: str
    tool_prefix: str
    compiler_options: str


FIRMWARE_CASES = [
    FirmwareCase("firmware/cortex-m0", "arm-none-eabi-", f"-mcpu=cortex-m0 {NEWLIB}"),
    FirmwareCase("firmware/cortex-m7", "arm-none-eabi-", f"-mcpu=cortex-m7 -mfloat-abi=hard {NEWLIB}"),
    FirmwareCase("firmware/cortex-m33", "arm-none-eabi-", f"-mcpu=cortex-m33 -mfloat-abi=hard {NEWLIB}"),
    FirmwareCase("firmware/rv32", "riscv64-unknown-elf-", f"-march=rv32imac -mabi=ilp32 {PICOLIBC}"),
    FirmwareCase("firmware/rv64", "riscv64-unknown-elf-", f"-march=rv64imafdc -mabi=lp64d -mcmodel=medany {PICOLIBC}"),
    FirmwareCase("firmware/avr", "avr-", "-mmcu=atmega2560 -gdwarf-4 -Wl,-u,vfprintf -lprintf_flt"),
]


def read_symbol_ranges(binary: Path, symbol_type: str) -> list[range]:
    return [range(int(address, 16), int(address, 16) + int(size, 0)) for address, size in re.findall(
        rf"^ *\d+: (\w+) +(\w+) {symbol_type} ", run_command("readelf", "-sW", binary), re.M)]


def read_objdump_listing(case: FirmwareCase, binary: Path, *options: str) -> dict[int, str]:
    """Returns the text at each address of a code section. That of data, and of unknown encodings, is ".byte"."""
    output = run_command(f"{case.tool_prefix}objdump", "-dzw", *options, binary)
    object_addresses = set().union(*read_symbol_ranges(binary, "OBJECT"))
    return {int(address, 16): text if re.match(r"[a-z]", text) and int(address, 16) not in object_addresses else ".byte"
            for address, text in re.findall(r"^ *([0-9a-f]+):\t[0-9a-f ]+(?:\t(.*))?", output, re.M)}


def write_histogram(path: Path, binary: Path, addresses: list[int]) -> None:
    """Writes a gmon.out that has one sample at each of `addresses`."""
    low, high = min(addresses), max(addresses) + 2
    sampled = set(addresses)
    counts = [int(address in sampled) for address in range(low, high, 2)]
    word = "Q" if binary.read_bytes()[4] == 2 else "I"
    path.write_bytes(b"gmon" + struct.pack(f"<I12xB2{word}II15sc{len(counts)}H", 1, 0, low, high, len(counts), 100,
                                           b"seconds", b"s", *counts))


def encode_vfp_immediate(value: float) -> int:
    """Returns the 8 bits that objdump prints for the constant of a vmov."""
    bits, = struct.unpack("<I", struct.pack("<f", value))
    return bits >> 24 & 0x80 | bits >> 19 & 0x7f


def normalize_arm_instruction(text: str) -> list[str]:
    """Returns the mnemonic and operand tokens, without the differences between capstone's and objdump's syntax."""
    text = re.sub(r"\s*[<@;].*", "", text.lower())
    text = re.sub(rf"^add({ARM_CONDITION})w?\s+(\w+), pc, #", r"adr\1 \2, #", text).replace("#0.0", "#0")
    text = re.sub(r"^mov(\w*)\.w\s+(\w+, \w+), (ls[lr]|asr|ror|rrx)", r"\3\1 \2,", text)
    mnemonic, _, operands = text.replace("\t", " ").partition(" ")
    mnemonic = re.sub(r"\.[nw]$", "", mnemonic)
    mnemonic = re.sub(r"(?<=\w)(hs|lo)(?=$|\.)", lambda match: {"hs": "cs", "lo": "cc"}[match[1]], mnemonic)
    stem, condition = re.fullmatch(rf"({'|'.join(ARM_MNEMONIC_SYNONYMS)})({ARM_CONDITION})|.*", mnemonic).groups()
    if stem:
        mnemonic = ARM_MNEMONIC_SYNONYMS[stem] + condition
        operands += ", 0" * stem.startswith("neg")
    if re.fullmatch(rf"(b|blx?){ARM_CONDITION}|cbn?z", mnemonic):
        operands = re.sub(r"(^|[ #])(?:0x)?([0-9a-f]+)$", r" 0x\2", operands.strip())
    operands = re.sub(r"([ds])(\d+)-[ds](\d+)", lambda match: ",".join(
        f"{match[1]}{number}" for number in range(int(match[2]), int(match[3]) + 1)), operands)
    operands = re.sub(r", #0\]", "]", operands).replace("hs", "cs").replace("lo", "cc")
    operands = re.sub(r"#(-?\d+\.\d+e[-+]\d+)", lambda match: f"{encode_vfp_immediate(float(match[1]))}", operands)
    tokens = [str(int(token, 0) % (1 << 32)) if re.fullmatch(r"-?(0x[0-9a-f]+|\d+)", token) else
              ARM_REGISTER_NAMES.get(token, token) for token in re.findall(r"-?[\w.+]+|!", operands)]
    if mnemonic.startswith(("ldm", "stmdb")) and tokens[:2] == ["sp", "!"] and not mnemonic.startswith("ldmdb"):
        return [re.sub("^ldm", "pop", re.sub("^stmdb", "push", mnemonic)), *tokens[2:]]
    if mnemonic.startswith("mul") and len(tokens) == 2:
        tokens.append(tokens[0])
    return ["nop"] if [mnemonic, *tokens] == ["mov", "r8", "r8"] else [mnemonic, *tokens]


def normalize_objdump_instruction(text: str) -> list[str]:
    """profkit adds 0x to a target, and names it in its own way."""
    return re.sub(r"<.*|\b0x0*(?=\w)", "", text).split()


def normalize_riscv_instruction(text: str) -> list[str]:
    """Returns the mnemonic, the registers and a branch's target."""
    text = re.sub(r"^mv\s+(\w+), zero", r"li \1", re.sub(r"^(csr\w)i", r"\1", re.sub(r"[<#].*", "", text)))
    mnemonic, *operands = re.findall(r"[\w.]+", text)
    is_branch = re.match(r"(c\.)?[bj]", mnemonic) and not re.search("jr|jalr", mnemonic)
    target = [operands.pop().removeprefix("0x")] if is_branch else []
    return [mnemonic, *(token for token in operands if token[0].isalpha()), *target]


def is_same_instruction(case: FirmwareCase, actual: str, expected: str) -> bool:
    if ".byte" in (actual.split()[0], expected):
        return actual.split()[0] == expected
    if normalize_objdump_instruction(actual) == normalize_objdump_instruction(expected):
        return True
    normalize = normalize_arm_instruction if case.tool_prefix.startswith("arm") else normalize_riscv_instruction
    return case.tool_prefix != "avr-" and normalize(actual) == normalize(expected)


def compare_listings(case: FirmwareCase, binary: Path, rows: dict[int, Row], listing: dict[int, str]) -> Comparison:
    """Compares each row with objdump's, and requires a row for each of its instructions inside a listed function."""
    comparison = Comparison("firmware instructions")
    # capstone 5 prints some of RISC-V's instructions without their aliases.
    other_listing = read_objdump_listing(case, binary, "-Mno-aliases") if "riscv" in case.tool_prefix else listing
    symbol_ends = {addresses.stop for addresses in read_symbol_ranges(binary, "FUNC")}
    function_ends = {row["function"]: address for address, row in sorted(rows.items())}
    last_address = -1
    for address in sorted(rows.keys() | listing.keys()):
        expected = listing.get(address, ".byte")
        if address in rows:
            actual, function = rows[address]["instruction"], rows[address]["function"]
            last_address = function_ends[function]
            is_same = any(is_same_instruction(case, actual, text)
                          for text in (expected, other_listing.get(address, ".byte")))
            if not is_same and actual.startswith(".byte") and address + 2 in symbol_ends - listing.keys():
                comparison.explained_counts["symbol-ends-inside-instruction"] += 1
            else:
                comparison.check(is_same, f"{function} {address:#x}: {actual}; objdump has {expected}")
        elif address < last_address and expected != ".byte" and address - 2 in rows:
            comparison.check(False, f"{address:#x}: no row; objdump has {expected}")
    return comparison


def compare_boundaries(profkit: Profkit, rows: dict[int, Row]) -> Comparison:
    """Without --objdump, each instruction of `rows` must have a row too, under the same line."""
    comparison = Comparison("firmware rows without --objdump")
    lines = {row["address"]: row["line"] for row in profkit.read_rows("annotate", "--asm")}
    for row in rows.values():
        if row["line"]:
            comparison.check(lines.get(row["address"]) == row["line"],
                             f"{row['address']}: no row on line {row['line']}")
    return comparison


def run_addr2line(case: FirmwareCase, binary: Path, addresses: list[int]) -> dict[int, list[tuple[str, int]]]:
    """Returns the file and line of each frame, innermost first."""
    output = run_command(f"{case.tool_prefix}addr2line", "-ai", "-e", binary,
                         stdin="".join(f"{address:#x}\n" for address in addresses))
    return {int(address, 16): [normalize_position(file, int(line or 0)) for file, line in re.findall(
        r"^(.*):(?:(\d+)|\?)", frames, re.M)]
            for address, frames in re.findall(r"^0x(\w+)\n((?:.*:.*\n)+)", output, re.M)}


def normalize_position(file: str, line: int) -> tuple[str, int]:
    return (os.path.basename(file), line) if line else ("", 0)


def find_addr2line_error(chain: list[tuple[str, int]], llvm_chain: list[tuple[str, int]]) -> str | None:
    """Returns the rule of docs/conformance.md under which `llvm_chain` replaces addr2line's `chain`."""
    if chain == [("", 0)] != llvm_chain:
        return "addr2line-no-line"
    if chain != llvm_chain and chain[0][1] == llvm_chain[0][1] and chain[1:] == llvm_chain[1:]:
        return "addr2line-file-index"
    return None


def compare_positions(case: FirmwareCase, binary: Path, rows: dict[int, Row], profkit: Profkit) -> Comparison:
    """Compares the inline chain of each sampled address, and the line of its row in the listing."""
    comparison = Comparison("firmware lines")
    chains = profkit.read_inline_chains()[binary]
    addresses = sorted(rows.keys() & chains.keys())
    llvm_chains = run_llvm_symbolizer(binary, addresses)
    for address, expected in run_addr2line(case, binary, addresses).items():
        corrected = [normalize_position(frame.file, frame.line) for frame in llvm_chains[address]]
        if rule := find_addr2line_error(expected, corrected):
            comparison.explained_counts[rule] += 1
            expected = corrected
        actual = [normalize_position(frame.file, frame.line) for frame in chains[address]]
        listed = normalize_position(rows[address]["file"], rows[address]["line"] or 0)
        if any(line for _, line in actual + expected):
            comparison.check(actual == expected and listed == expected[-1],
                             f"{address:#x}: {actual}, listed under {listed}; addr2line has {expected}")
    return comparison


def compare_firmware(executable: Path, case: FirmwareCase, directory: Path) -> Iterator[Comparison]:
    binary, capture = directory / "firmware.elf", directory / "gmon.out"
    (directory / "firmware.c").write_text(SOURCE)
    run_command(f"{case.tool_prefix}gcc", "-O2", "-g", "firmware.c", *case.compiler_options.split(), "-lm",
                "-o", binary, directory=directory)
    listing = read_objdump_listing(case, binary)
    write_histogram(capture, binary, [address for address, text in listing.items() if text != ".byte"])
    profkit = Profkit(executable, [binary, capture])
    rows = {int(row["address"], 16): row
            for row in profkit.read_rows("annotate", "--asm", "--objdump", f"{case.tool_prefix}objdump")
            if row["address"] and row["function"] != "__text_end"}  # picolibc's read-only data follows that label
    yield compare_listings(case, binary, rows, listing)
    yield compare_boundaries(profkit, rows)
    yield compare_positions(case, binary, rows, profkit)
