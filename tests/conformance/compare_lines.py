"""Compares the file, line and inline chain of each address with llvm-symbolizer's."""
import json
import os
import re
import struct
from pathlib import Path

from compare_instructions import run_objdump
from elf_reference import read_elf_file
from environment import require_tool, run_command
from perf_errors import get_go_table_name
from profkit_output import InlineChains, Profkit, SourceFrame
from recording import Recording
from results import Comparison


def run_llvm_symbolizer(binary: Path, addresses: list[int]) -> InlineChains:
    output = run_command(require_tool("llvm-symbolizer-22", "llvm-symbolizer"), "--output-style=JSON", "--no-demangle",
                         f"--obj={binary}", stdin="".join(f"{address:#x}\n" for address in addresses))
    return {int(entry["Address"], 16): [SourceFrame(frame["FunctionName"], frame["FileName"], frame["Line"])
                                        for frame in entry["Symbol"]] for entry in map(json.loads, output.splitlines())}


def normalize_chain(chain: list[SourceFrame]) -> list[SourceFrame]:
    """The outermost name is compared with perf. Line 0 means no line, whatever the file."""
    return [SourceFrame(frame.symbol if index + 1 < len(chain) else "",
                        os.path.normpath(frame.file) if frame.line else "", frame.line)
            for index, frame in enumerate(chain)]


def write_address_profile(path: Path, binary: Path, addresses: list[int]) -> None:
    """Writes a gperftools CPU profile that has one sample at each link-time address."""
    words = [0, 3, 0, 1000, 0, *(word for address in addresses for word in (1, 1, address)), 0, 1, 0]
    maps = "".join(f"{address & ~0xfff:x}-{address + size + 0xfff & ~0xfff:x} r-xp {offset & ~0xfff:08x} 00:00 0 "
                   f"{binary}\n" for offset, address, size in read_elf_file(binary).segments)
    path.write_bytes(struct.pack(f"={len(words)}Q", *words) + maps.encode())


def is_go_nop_without_row(binary: Path, address: int, actual: list[SourceFrame]) -> bool:
    """Whether `address` is a no-op to which Go's own tool gives the line of `actual`."""
    if not re.search(r"\bnop|xchg +ax,ax", run_objdump(binary, address, address).get(address, "")):
        return False
    position = run_command("go", "tool", "addr2line", binary, stdin=f"{address:#x}\n").splitlines()[1]
    return os.path.normpath(position) == f"{actual[0].file}:{actual[0].line}"


def compare_chains(comparison: Comparison, binary: Path, actual_chains: InlineChains, is_go_table: bool) -> None:
    for address, expected_chain in run_llvm_symbolizer(binary, list(actual_chains)).items():
        actual, expected = normalize_chain(actual_chains[address]), normalize_chain(expected_chain)
        if not any(frame.line for frame in actual + expected):
            continue
        if is_go_table:
            actual, expected = ([frame._replace(symbol=get_go_table_name(frame.symbol)) for frame in chain]
                                for chain in (actual, expected))
            if actual != expected and is_go_nop_without_row(binary, address, actual):
                comparison.explained_counts["go-dwarf-nop"] += 1
                continue
        comparison.check(actual == expected, f"{binary.name} {address:#x}: {list(map(tuple, actual))}; "
                                             f"llvm-symbolizer has {list(map(tuple, expected))}")


def compare_lines(profkit: Profkit, recording: Recording, extra_addresses: list[int]) -> Comparison:
    """Compares the recorded addresses of all binaries, and `extra_addresses` of the program's own."""
    program = recording.program
    comparison = Comparison("lines")
    chains = profkit.read_inline_chains()
    if program.has_lines:
        path = recording.path.with_name("addresses.prof")
        write_address_profile(path, program.binary, extra_addresses)
        extra_chains = Profkit(profkit.executable, [path, program.binary]).read_inline_chains().get(program.binary, {})
        if not any(chain[0].line for chain in extra_chains.values()):
            comparison.differences.append(f"no address in {program.binary} has a line")
        chains[program.binary] = extra_chains | chains.get(program.binary, {})
    for binary, actual_chains in chains.items():
        reference = program.reference if binary == program.binary else None
        compare_chains(comparison, reference or binary, actual_chains, is_go_table=bool(reference))
    return comparison
