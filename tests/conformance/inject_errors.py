"""Corrects the stacks of `perf inject --jit` from the jit-PID.dump and the original capture."""
import re
import struct
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from perf_errors import JIT_MODULE, get_module_name
from perf_output import UNKNOWN, PerfFrame, read_samples


class CodeLoad(NamedTuple):
    time_ns: int
    address: int
    size: int
    name: str


def find_unreachable_loads(dump: bytes) -> list[CodeLoad]:
    """Returns the JIT_CODE_LOAD records that a reader misses if it trusts the size field of every record."""
    reachable_offsets = set()
    offset, = struct.unpack_from("=I", dump, 8)
    while offset + 8 <= len(dump):
        reachable_offsets.add(offset)
        offset += max(struct.unpack_from("=I", dump, offset + 4)[0], 16)
    loads = []
    # The process id, the thread id, and the code's address twice.
    for match in re.finditer(re.escape(dump[20:24]) + rb"(?=.{4}(.{8})\1.{16}([^\0]*)\0)", dump, re.S):
        offset = match.start() - 16
        kind, record_size, time_ns, _, address, size = struct.unpack_from("=IIQ8xQQQ", dump, offset)
        if kind == 0 and record_size == 56 + len(match[2]) + 1 + size and offset not in reachable_offsets:
            loads.append(CodeLoad(time_ns, address, size, match[2].decode(errors="replace")))
    return loads


def correct_injected_stacks(capture: Path, injected_stacks: list[list[PerfFrame]],
                            explained_counts: Counter[str]) -> list[list[PerfFrame]]:
    loads = [load for dump in capture.parent.glob("jit-*.dump") for load in find_unreachable_loads(dump.read_bytes())]
    corrected_frames: set[tuple[str, PerfFrame]] = set()

    def correct_frame(time_ns: int, original: PerfFrame, injected: PerfFrame) -> PerfFrame:
        if get_module_name(original.path) != JIT_MODULE:
            if get_module_name(injected.path) == JIT_MODULE:
                corrected_frames.add(("inject-shadows-binary", original))
            return original
        for load in reversed(loads):
            if load.time_ns <= time_ns and 0 <= original.address - load.address < load.size:
                corrected_frames.add(("inject-loses-records", original))
                return injected._replace(path="//anon", symbol=load.name)
        # perf inject removes the anonymous mappings.
        return injected._replace(path="//anon") if injected.path == UNKNOWN else injected

    stacks = [[correct_frame(sample.time_ns, *frames) for frames in zip(sample.stack, stack, strict=True)]
              for sample, stack in zip(read_samples(capture), injected_stacks, strict=True)]
    explained_counts.update(rule for rule, _ in corrected_frames)
    return stacks
