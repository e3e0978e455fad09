"""Builders of perf captures with named events, CPU numbers, tracepoints and context switches."""
import struct

from perf_files import (IN_USER, RAW, TRACEPOINT, USER, USUAL, attr, feature_string, mmap, perf_data, record, words)

CPU = 0x80
MS = 10**6
START = 10**9
SWITCH_ID = 300
RUNNABLE, SLEEPING, PREEMPTED, ZOMBIE = 0, 1, 0x100, 0x20
ADDRESSES = {"a": 0x1000, "b": 0x2000, "c": 0x3000}


def event(kind=1, config=0, period=MS, fields=0, frequency=None):
    """An attribute whose records have a CPU number."""
    data = bytearray(attr(kind, config, USUAL | CPU | fields, frequency or period))
    data[41] |= 4 * bool(frequency)
    return bytes(data)


def tracepoint_format(name, number, fields):
    """`fields` are (declaration, offset, size, is_signed)."""
    lines = "".join("\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n" % field
                    for field in [("int common_pid", 4, 4, 1), *fields])
    return f"name: {name}\nID: {number}\nformat:\n{lines}\nprint fmt: \"name: \"\n".encode()


CLOCK = ("cpu-clock", event())
SCHED_SWITCH = ("sched:sched_switch", event(TRACEPOINT, SWITCH_ID, 1, RAW))
# Not the mainline layout, so that a reader must use the format.
SWITCH_FORMAT = tracepoint_format("sched_switch", SWITCH_ID, [("pid_t next_pid", 8, 4, 1), ("pid_t prev_pid", 12, 4, 1),
                                                              ("int prev_state", 16, 4, 1)])


def raw_data(data):
    data += bytes(-(len(data) + 4) % 8)
    return struct.pack("<I", len(data)) + data


def sample(module, ms, tid=1, event_id=1, period=MS, cpu=0, after=b"", mode=USER, pid=None, chain=None):
    """A sample in the module "a", "b" or "c" of process 1."""
    address = ADDRESSES[module]
    chain = [IN_USER, address] if chain is None else chain
    head = struct.pack("<QQIIQQQ", event_id, address, min(tid, 1) if pid is None else pid, tid, START + round(ms * MS),
                       cpu, period)
    return record(9, head + words(len(chain), *chain) + after, mode)


def side_record(kind, body, ms, tid=1, cpu=0, misc=0, pid=None):
    ids = struct.pack("<II", min(tid, 1) if pid is None else pid, tid)
    return record(kind, body + ids + words(START + round(ms * MS), cpu, 1), misc)


def sched_switch(module, ms, tid=1, state=SLEEPING, next_tid=0, event_id=2, **options):
    return sample(module, ms, tid, event_id, 1, after=raw_data(struct.pack("<8xiii", next_tid, tid, state)), **options)


def switch_out(ms, is_preempted=False, **options):
    return side_record(14, b"", ms, misc=0x2000 | 0x4000 * is_preempted, **options)


def switch_in(ms, **options):
    return side_record(14, b"", ms, **options)


def exit_thread(ms, tid=1):
    return side_record(4, struct.pack("<IIIIQ", 1, 1, tid, tid, 0), ms, tid)


def named_capture(records, events, formats=SWITCH_FORMAT, features=None):
    """`events` are (name, attribute), and event n, from 1, has the id n."""
    names = struct.pack("<II", len(events), 112) + b"".join(
        attribute + struct.pack("<I", 1) + feature_string(name) + words(number)
        for number, (name, attribute) in enumerate(events, 1))
    mappings = [side_record(10, mmap(f"/none/{name}", address)[8:-24], -999, misc=USER)
                for name, address in ADDRESSES.items()]
    return perf_data([*mappings, *records], [attribute for _, attribute in events],
                     {1: b"\x17\x08Dtracing0.6\0" + words(len(formats)) + formats, 12: names, **(features or {})})
