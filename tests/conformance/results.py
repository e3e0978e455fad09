"""The outcome of one comparison."""
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Comparison:
    unit: str  # what `compared_count` counts
    compared_count: int = 0
    differences: list[str] = field(default_factory=list)  # unexplained
    # By the name of the rule in docs/conformance.md.
    explained_counts: Counter[str] = field(default_factory=Counter)

    def check(self, is_equal: bool, description: str) -> None:
        self.compared_count += 1
        if not is_equal:
            self.differences.append(description)

    def get_failures(self) -> list[str]:
        return self.differences if self.compared_count else [f"no {self.unit} were compared", *self.differences]
