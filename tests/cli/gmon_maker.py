"""Writes gmon.out files for the demo of the corpus (support.DEMO)."""
import struct

HIGH = 0x16A8
ENTRY = {"main": 0x10B0, "helper": 0x12D0, "is_odd": 0x1310, "is_even": 0x1370, "walk": 0x13C0, "parse": 0x1430,
         "render": 0x14B0, "run_frames": 0x1510, "never_called": 0x1570, "codec_encode": 0x15F0}


def header():
    return b"gmon" + struct.pack("<I12x", 1)


def histogram(counts, low=0, high=HIGH, rate=100):
    """`counts` is by address. A bin is 2 bytes."""
    bins = bytearray(high - low)
    for address, count in counts.items():
        struct.pack_into("<H", bins, (address - low) & ~1, count)
    return struct.pack("<BQQII15sc", 0, low, high, len(bins) // 2, rate, b"seconds", b"s") + bins


def arc(caller, callee, count):
    return struct.pack("<BQQI", 1, caller, callee, count)


def blocks(addresses):
    return struct.pack("<BI", 2, len(addresses)) + b"".join(struct.pack("<QQ", each, 1) for each in addresses)


def run(rate=100, calls=(), **samples):
    """A run with these samples by function, and these (caller, callee, count)."""
    return (header() + histogram({ENTRY[name] + 16: count for name, count in samples.items()}, rate=rate)
            + b"".join(arc(ENTRY[caller] + 17, ENTRY[callee], count) for caller, callee, count in calls))
