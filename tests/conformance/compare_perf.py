"""Compares each function's self and total cost with perf's."""
import math
from collections import Counter
from pathlib import Path

from inject_errors import correct_injected_stacks
from perf_errors import FrameResolver, FunctionKey, get_module_name
from perf_output import UNKNOWN, PerfFrame, read_report, read_samples
from profkit_output import Profkit
from recording import Recording
from results import Comparison

COST_QUERY = """SELECT f.symbol, c.function, c.module, c.self, c.total FROM costs c
                JOIN functions f ON f.id = c.function_id WHERE c.metric = 'samples'"""


def count_costs(stacks: list[list[FunctionKey]]) -> tuple[Counter[FunctionKey], Counter[FunctionKey]]:
    """Returns the self and the total sample counts."""
    return Counter(stack[0] for stack in stacks), Counter(key for stack in stacks for key in set(stack))


def check_report(capture: Path, stacks: list[list[PerfFrame]], resolver: FrameResolver,
                 corrected_stacks: list[list[FunctionKey]]) -> list[str]:
    """The rules need the addresses that only `perf script` prints, so each row of `perf report` must be the sum of
    its stacks. The two commands leave different frames unnamed, so a row may be the sum of the corrected stacks."""
    costs = [count_costs(corrected_stacks), count_costs(
        [[resolver.make_key(get_module_name(frame.path), frame.symbol) for frame in stack] for stack in stacks])]
    report_self: Counter[FunctionKey] = Counter()
    report_total: Counter[FunctionKey] = Counter()
    for row in read_report(capture):
        module = get_module_name("//anon" if row.module.startswith("[JIT]") else f"/{row.module}")
        key = resolver.make_key(module, row.symbol)
        report_self[key] += row.self_count
        # perf rounds the percentage to 0.01, which is more than one sample in a capture of over 10,000.
        lowest_total = math.ceil(((row.total_percent or 0) - 0.00501) * len(stacks) / 100)
        report_total[key] = max(report_total[key], lowest_total)
    differences = [] if report_self else ["perf report printed no function"]
    for key in report_self.keys() | costs[1][0].keys():
        self_counts = [self_counts[key] for self_counts, _ in costs]
        total_count = max(total_counts[key] for _, total_counts in costs)
        if key[1] != UNKNOWN and not (min(self_counts) <= report_self[key] <= max(self_counts)
                                      and report_total[key] <= total_count):
            differences.append(f"{key}: self {report_self[key]}, total {report_total[key]} in perf report; "
                               f"self {self_counts}, total {total_count} in perf script")
    return differences


def compare_with_perf(profkit: Profkit, recording: Recording) -> Comparison:
    comparison = Comparison("functions")
    samples = read_samples(recording.peer_path)
    stacks = peer_stacks = [sample.stack for sample in samples]
    discarded_chain_count = 0 if recording.mode == "flat" else sum(not sample.has_printed_stack for sample in samples)
    if recording.peer_path != recording.path:
        stacks = correct_injected_stacks(recording.path, stacks, comparison.explained_counts)
    resolver = FrameResolver(recording, {frame.path for stack in stacks for frame in stack})
    corrected_stacks = list(map(resolver.resolve_stack, stacks))
    expected_self, expected_total = count_costs(corrected_stacks)
    comparison.differences += check_report(recording.peer_path, peer_stacks, resolver, corrected_stacks)
    comparison.explained_counts += resolver.explained_counts

    # Only SQL gives the mangled symbols, so its costs must be those of `profkit flat`.
    rows = profkit.read_rows("sql", COST_QUERY)
    sql_costs, flat_costs = (Counter((row["function"], row["module"], row["self"], row["total"]) for row in table)
                             for table in (rows, profkit.read_flat_rows()))
    comparison.differences += [f"{row} is in only one of profkit flat and profkit sql"
                               for row in (sql_costs - flat_costs) + (flat_costs - sql_costs)]
    actual_self: Counter[FunctionKey] = Counter()
    actual_total: Counter[FunctionKey] = Counter()
    for row in rows:
        module = row["module"] or UNKNOWN
        key = resolver.make_key(module, "" if row["function"].startswith("[") else row["symbol"])
        actual_self[key] += round(row["self"])
        actual_total[key] += round(row["total"] or row["self"])

    for key in sorted(expected_total | actual_total):
        is_complete = actual_total[key] >= expected_total[key]
        # Only an unwinder can find a frame that perf lacks.
        is_invented = not recording.has_stack_copies and not expected_total[key] and bool(key[1])
        if is_invented and actual_total[key] <= discarded_chain_count:
            comparison.explained_counts["perf-discards-chain"] += 1
            is_invented = False
        comparison.check(actual_self[key] == expected_self[key] and is_complete and not is_invented,
                         f"{key}: self {actual_self[key]}, total {actual_total[key]}; "
                         f"perf has self {expected_self[key]}, total {expected_total[key]}")
    return comparison
