"""What binutils reads from an ELF file: the evidence for the rules that explain a peer's errors."""
import re
from bisect import bisect_right
from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path

from environment import run_command


def remove_version(symbol: str) -> str:
    return re.sub(r"@@?(?!plt$)[A-Z][\w.]*$", "", symbol)


class ElfFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        headers = run_command("readelf", "-lnW", path)
        self.segments = [(int(offset, 16), int(address, 16), int(size, 16)) for offset, address, size in re.findall(
            r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", headers)]
        symbol_files = [path, Path(f"{path}.debug")]
        if match := re.search(r"Build ID: (\w\w)(\w+)", headers):
            symbol_files.append(Path(f"/usr/lib/debug/.build-id/{match[1]}/{match[2]}.debug"))
        self.names: dict[int, set[str]] = defaultdict(set)  # by start address
        self.sizes: dict[int, int] = defaultdict(int)
        listing = run_command("readelf", "-sW", *filter(Path.exists, symbol_files))
        for address, size, name in re.findall(
                r"^ *\d+: (\w+) +(\w+) (?:FUNC|IFUNC|NOTYPE) +\w+ +\w+ +\d+ (.+?)(?: \(\d+\))?$", listing, re.M):
            self.add_symbol(int(address, 16), int(size, 0), remove_version(name))
        if re.search(r" \.plt\b", headers):
            self.add_plt_entries()
        self.starts = sorted(self.names)

    def add_plt_entries(self) -> None:
        stubs = run_command("objdump", "-d", "-j", ".plt", "-j", ".plt.got", "-j", ".plt.sec", self.path)
        labelled_entries = re.findall(r"^(\w+) <(.*)@plt>:\n((?:.+\n)+)", stubs, re.M)
        for address, name, body in labelled_entries:
            size = len(re.findall(r"(?<=[\t ])[0-9a-f]{2}(?= )", "".join(
                "\t" + line.split("\t")[1] for line in body.splitlines())))
            self.add_plt_entry(int(address, 16), min(size, 16), name)
        if not labelled_entries:  # a static program
            resolvers = dict(re.findall(r"^0*(\w+) .*_IRELATIVE +(\w+)$", run_command("readelf", "-rW", self.path),
                                        re.M))
            for address, slot in re.findall(r"^ *(\w+):\tff 25 .*# (?:0x)?(\w+).*\n.*\t66 90 ", stubs, re.M):
                self.add_plt_entry(int(address, 16), 8, f"*ABS*+0x{resolvers[slot]}")

    def add_plt_entry(self, address: int, size: int, target: str) -> None:
        """The `target` of an IFUNC is "*ABS*+" and its resolver's address, whose symbols also name the entry."""
        aliases = self.names.get(int(target[6:], 16), ()) if target.startswith("*ABS*+") else ()
        for name in target, *aliases:
            self.add_symbol(address, size, f"{name}@plt")

    def add_symbol(self, address: int, size: int, name: str) -> None:
        self.names[address].add(name)
        self.sizes[address] = max(self.sizes[address], size)

    def get_link_address(self, file_offset: int) -> int | None:
        return next((address + file_offset - offset for offset, address, size in self.segments
                     if offset <= file_offset < offset + size), None)

    def find_names(self, address: int) -> set[str]:
        """Returns the names of the symbol that contains `address`. One of size 0 ends at the next symbol."""
        index = bisect_right(self.starts, address)
        for start in reversed(self.starts[max(index - 8, 0):index]):
            if address < start + self.sizes[start]:
                return self.names[start]
        start = self.starts[index - 1] if index else None
        if start is None or self.sizes[start] or self.has_boundary_between(start, address):
            return set()
        return self.names[start]

    @cached_property
    def boundaries(self) -> list[int]:
        """The starts of unwind entries and of code sections."""
        listing = run_command("readelf", "-SW", "-wN", "--debug-dump=frames", self.path)
        starts = re.findall(r" FDE .*pc=(\w+)\.\.", listing) + re.findall(r" PROGBITS +(\w+) .* AX ", listing)
        return sorted(int(start, 16) for start in starts)

    def has_boundary_between(self, low: int, high: int) -> bool:
        return bisect_right(self.boundaries, high) > bisect_right(self.boundaries, low)

    def has_call_before(self, address: int) -> bool:
        """Whether a call instruction ends at `address`, decoding from the previous symbol or boundary."""
        start = max((start for start in (*self.starts, *self.boundaries) if start < address), default=address)
        listing = run_command("objdump", "-d", "--no-show-raw-insn", f"--start-address={start}",
                              f"--stop-address={address}", self.path)
        return bool(re.search(r"\bcall\s.*\n\Z", listing))

    @cached_property
    def canonical_names(self) -> dict[str, str]:
        """Maps all names of one address to the same name."""
        parents: dict[str, str] = {}

        def find_root(name: str) -> str:
            while name in parents:
                name = parents[name]
            return name

        for names in self.names.values():
            first, *others = sorted(set(map(find_root, names)))
            parents.update(dict.fromkeys(others, first))
        return {name: find_root(name) for name in parents}


@cache
def read_elf_file(path: Path) -> ElfFile:
    return ElfFile(path)
