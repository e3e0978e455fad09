"""Runs profkit and parses its output."""
import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from environment import PRIVATE_HOME, run_command

Row = dict[str, Any]


class SourceFrame(NamedTuple):
    symbol: str
    file: str
    line: int


# By link-time address. The innermost frame is first.
InlineChains = dict[int, list[SourceFrame]]

INLINE_CHAIN_QUERY = """
WITH RECURSIVE chain(location, frame, depth) AS (
    SELECT min(id), frame, 0 FROM location GROUP BY module, link_address UNION ALL
    SELECT location, inlined_into, depth + 1 FROM chain JOIN frame ON frame.id = chain.frame)
SELECT m.file AS binary, l.link_address, l.id, f.symbol, s.path, fr.line
FROM chain JOIN location l ON l.id = chain.location JOIN module m ON m.id = l.module
     JOIN frame fr ON fr.id = chain.frame JOIN function f ON f.id = fr.function
     LEFT JOIN source_file s ON s.id = fr.file
WHERE m.file != '' AND m.name NOT LIKE '[%' AND l.link_address ORDER BY l.id, depth"""


@dataclass
class Profkit:
    executable: Path
    inputs: list[str | Path]
    variables: dict[str, str] = field(default_factory=lambda: PRIVATE_HOME)

    def read_rows(self, *arguments: str | Path) -> list[Row]:
        return json.loads(run_command(self.executable, *arguments, *self.inputs, "--format", "json",
                                      variables=self.variables))

    def read_flat_rows(self, *options: str | Path) -> list[Row]:
        return self.read_rows("flat", "--metric", "samples", *options)

    def read_inline_chains(self) -> dict[Path, InlineChains]:
        """Returns the chains of all sampled addresses and call sites, by binary."""
        chains: dict[Path, dict[int, InlineChains]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for row in self.read_rows("sql", INLINE_CHAIN_QUERY):
            chains[Path(row["binary"])][row["link_address"]][row["id"]].append(
                SourceFrame(row["symbol"] or "", row["path"] or "", row["line"] or 0))
        # A binary that several processes mapped has several locations for one address.
        return {binary: {address: next(iter(by_location.values())) for address, by_location in by_address.items()}
                for binary, by_address in chains.items()}
