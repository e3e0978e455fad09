"""Recognizes perf's errors from evidence that does not involve profkit, and corrects its frames."""
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from elf_reference import ElfFile, read_elf_file, remove_version
from environment import PRIVATE_HOME
from perf_output import UNKNOWN, PerfFrame
from recording import Recording

# A module, and a canonical symbol or "" for the module's unnamed code.
FunctionKey = tuple[str, str]
JIT_MODULE = "[jit]"


def get_module_name(path: str) -> str:
    return JIT_MODULE if re.search(r"/(perf-\d+\.map|jitted-[\d-]+\.so)$|^//anon", path) else Path(path).name


def get_go_table_name(symbol: str) -> str:
    """Go's line table, all that a stripped binary has, omits the ABI suffix and, before Go 1.21, type arguments."""
    return re.sub(r"\[.*\]", "[...]", symbol.removesuffix(".abi0")).replace("·", ".")


@cache
def read_jit_map(path: str) -> list[tuple[int, int, str]]:
    entries = (line.split(" ", 2) for line in Path(path).read_text(errors="replace").splitlines())
    return [(int(start, 16), int(start, 16) + int(size, 16), name) for start, size, name in entries]


@cache
def read_kernel_aliases() -> dict[str, str]:
    first_names: dict[str, str] = {}
    return {name: first_names.setdefault(address, name) for address, _, name, *_ in map(
        str.split, Path("/proc/kallsyms").read_text().splitlines()) if int(address, 16)}


class FrameResolver:
    def __init__(self, recording: Recording, paths: set[str]) -> None:
        self.recording = recording
        self.explained_counts: Counter[str] = Counter()  # distinct frames, by rule
        self.dropped_frames: dict[str, set[PerfFrame]] = defaultdict(set)  # by rule
        program = recording.program
        self.files: dict[str, ElfFile] = {
            Path(path).name: read_elf_file(program.reference if program.reference and Path(path) == program.binary
                                           else Path(path))
            for path in paths if path.startswith("/") and get_module_name(path) != JIT_MODULE and Path(path).is_file()}
        for vdso in Path(PRIVATE_HOME["HOME"], ".debug/[vdso]").glob("*/vdso"):
            self.files["[vdso]"] = read_elf_file(vdso)
        self.resolve_frame = cache(self.resolve_uncached_frame)

    def make_key(self, module: str, symbol: str) -> FunctionKey:
        """Aliases of one address are one function."""
        if module in self.files:
            symbol = remove_version(symbol)
            symbol = self.files[module].canonical_names.get(symbol, symbol)
            return module, get_go_table_name(symbol) if self.recording.program.reference else symbol
        return module, read_kernel_aliases().get(symbol, symbol) if module == "[kernel.kallsyms]" else symbol

    def is_code(self, frame: PerfFrame) -> bool:
        """Whether the frame can be in executable memory."""
        file = self.files.get(get_module_name(frame.path))
        if file:
            return file.get_link_address(frame.address) is not None
        if frame.path == "//anon" and self.recording.has_stack_copies:
            return False  # perf gives executable anonymous memory the path of a perf-PID.map
        return frame.path not in (UNKNOWN, "[heap]", "[stack]")

    def drop_frame(self, rule: str, frame: PerfFrame) -> None:
        self.dropped_frames[rule].add(frame)
        self.explained_counts[rule] = len(self.dropped_frames[rule])

    def resolve_stack(self, stack: list[PerfFrame]) -> list[FunctionKey]:
        keys = []
        for index, frame in enumerate(stack):
            is_kernel = frame.path == "[kernel.kallsyms]"
            is_interrupted = index == 0 or (not is_kernel and stack[index - 1].path == "[kernel.kallsyms]")
            if index and not self.is_code(frame):
                self.drop_frame("perf-frame-in-data", frame)
                continue
            # During the exec system call, the interrupted address is still in the old program.
            if frame.is_unmapped_by_exec and not is_interrupted:
                self.drop_frame("perf-mapping-before-exec", frame)
                continue
            # perf's DWARF unwinder has already subtracted 1 from a return address.
            keys.append(self.resolve_frame(
                frame, not is_interrupted and (is_kernel or not self.recording.has_stack_copies)))
        return keys

    def resolve_uncached_frame(self, frame: PerfFrame, is_return_address: bool) -> FunctionKey:
        module = get_module_name(frame.path)
        symbol = "" if frame.symbol == UNKNOWN else frame.symbol
        rule = None
        if module in self.files:
            rule, symbol = self.check_elf_frame(self.files[module], frame, remove_version(symbol), is_return_address)
        elif frame.path.endswith(".map") and Path(frame.path).exists():
            names = [name for start, end, name in read_jit_map(frame.path)
                     if start <= frame.address - is_return_address < end]
            if names and symbol != names[-1] and (symbol in names or not symbol):
                rule, symbol = "perf-overlapping-map-entries", names[-1]
        if rule:
            self.explained_counts[rule] += 1
        return self.make_key(module, symbol)

    @staticmethod
    def check_elf_frame(file: ElfFile, frame: PerfFrame, symbol: str,
                        is_return_address: bool) -> tuple[str | None, str]:
        """Returns the rule that applies, if any, and the correct symbol."""
        address = file.get_link_address(frame.address)
        if address is None:
            return None, symbol
        # An entry point that no call precedes is a signal trampoline or a function pointer, not a return address.
        if is_return_address and address in file.names:
            is_return_address = file.has_call_before(address)
        names = file.find_names(address - is_return_address)
        correct_symbol = min(names, default="")
        if symbol in names or symbol == correct_symbol:
            return None, symbol
        if correct_symbol.endswith("@plt"):
            return "perf-plt-name", correct_symbol
        if not symbol:
            return "perf-unnamed", correct_symbol
        if is_return_address and frame.symbol_offset == 0:
            return "perf-return-address", correct_symbol
        start = address - frame.symbol_offset
        if symbol in file.names.get(start, ()) and not file.sizes[start]:
            return "perf-unsized-symbol", correct_symbol
        return None, symbol
