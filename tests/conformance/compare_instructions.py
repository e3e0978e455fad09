"""Compares the instructions of the hottest functions with objdump's."""
import re
from collections import defaultdict
from pathlib import Path

from environment import run_command
from profkit_output import Profkit
from results import Comparison

FUNCTION_COUNT = 12
# Both words of a pair denote the same encoding.
MNEMONIC_SYNONYMS = {"movabs": "mov", "repz": "rep", "repe": "rep", "repnz": "repne", "sal": "shl", "xword": "tbyte"}


def normalize_instruction(text: str) -> list[str]:
    """Returns the mnemonic and operand tokens, without the differences between the two Intel syntaxes."""
    text = re.sub(r" *[#<].*", "", text.lower())
    if re.search(r"\bnop\b|^xchg +ax, ?ax", text):
        return ["nop"]
    text = re.sub(r"^((?:\w+ +)?(?:j\w+|call|loop\w*) +)(?:0x)?([0-9a-f]+)$", r"\g<1>0x\2", text)
    text = re.sub(r"\b(?:[cde]s|data16|rex\.w)\b:?|\*1\b|[+-] ?0x0\]", "", text)
    text = re.sub(r"\b(movs|stos|lods|cmps|scas)[bwdq]? +(?=.*\[[re][sd]i\])(?!.*xmm)", r"\1 ", text)
    if re.match(r"f\w+ +st", text):  # the top of the x87 stack is an implicit operand
        text = re.sub(r"\bst\b(\(0\)|(?!\())", "", text)
    tokens = []
    for token in re.findall(r"- ?\w+|\w+", text):
        if re.fullmatch(r"(- ?)?(0x[0-9a-f]+|\d+)", token):
            tokens.append(str(int(token.replace(" ", ""), 0) % (1 << 64)))
        else:
            tokens.append(MNEMONIC_SYNONYMS.get(token, token))
    return tokens


def are_equal_tokens(actual: str, expected: str) -> bool:
    """objdump prints a negative immediate as an unsigned number of the operand's width."""
    if actual.isdigit() and expected.isdigit():
        return actual == expected or any(
            int(actual) == (int(expected) - (1 << width)) % (1 << 64) and int(expected) >> (width - 1) == 1
            for width in (8, 16, 32))
    return actual == expected


def run_objdump(binary: Path, start: int, last: int) -> dict[int, str]:
    output = run_command("objdump", "-dzw", "-Mintel", "--no-show-raw-insn", f"--start-address={start}",
                         f"--stop-address={last + 15}", binary)
    return {int(address, 16): text for address, text in re.findall(r"^ *([0-9a-f]+):\t(.*)", output, re.M)
            if int(address, 16) <= last}


def compare_instructions(profkit: Profkit) -> tuple[Comparison, dict[Path, list[int]]]:
    """Also returns objdump's instruction addresses, by binary."""
    comparison = Comparison("instructions")
    binaries = {row["module"]: Path(row["file"]) for row in profkit.read_rows("info", "--top", "1000")
                if row["file"] and not row["module"].startswith("[")}
    listings: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for row in profkit.read_rows("annotate", "--asm", "--top", str(FUNCTION_COUNT), "--function", r"^[^[]",
                                 "--module", "|".join(f"^{re.escape(name)}$" for name in binaries)):
        if row["address"] and row["module"] in binaries:
            listings[row["module"], row["function"]][int(row["address"], 16)] = row["instruction"]
    addresses: dict[Path, list[int]] = defaultdict(list)
    for (module, _), actual in listings.items():
        for start, last in split_into_ranges(sorted(actual)):
            expected = run_objdump(binaries[module], start, last)
            addresses[binaries[module]] += expected
            for address in sorted(expected.keys() | {address for address in actual if start <= address <= last}):
                ours, theirs = (normalize_instruction(listing.get(address, "")) for listing in (actual, expected))
                comparison.check(len(ours) == len(theirs) and all(map(are_equal_tokens, ours, theirs)),
                                 f"{module} {address:#x}: {actual.get(address)}; objdump has {expected.get(address)}")
    return comparison, addresses


def split_into_ranges(addresses: list[int]) -> list[tuple[int, int]]:
    """Functions that have the same name are separate ranges. Returns the first and last address of each."""
    gaps = [index for index in range(1, len(addresses)) if addresses[index] - addresses[index - 1] > 64]
    return [(addresses[first], addresses[end - 1]) for first, end in zip([0, *gaps], [*gaps, len(addresses)])]
