"""Small builders of gperftools and profile.proto files, and the pprof corpus."""
import struct

from support import CORPUS, column, parse_tsv

PPROF = CORPUS / "pprof"
ARM64 = PPROF / "android-arm64"
UNSTRIPPED = ARM64 / "host/obj/local/arm64-v8a"
APK = next(ARM64.glob("device/data/app/*/*/base.apk"))
STRIPPED_LIBRARY = APK.parent / "lib/arm64/libcodec.so"


def expected(path, value="self"):
    """By "function in module", without the code of system libraries."""
    return named(parse_tsv(path.read_text()), value)


def named(rows, value="self"):
    return column([{"function": f"{row['function'].split('(anon')[0].removesuffix('()')} in {row['module']}",
                    value: row[value]}
                   for row in rows if not row["function"].startswith("[") and not row["module"].startswith(
                       ("libc.", "libstdc++", "libtcmalloc", "ld-"))], value)


def cpu_profile(records, maps="", word="<Q", period_us=10000, finished=True):
    """`records` are (count, stack) with the innermost address first."""
    words = [0, 3, 0, period_us, 0]
    for count, stack in records:
        words += [count, len(stack), *stack]
    return b"".join(struct.pack(word, value) for value in words + [0, 1, 0] * finished) + maps.encode()


def split_cpu_profile(path):
    """The records and the maps of a 64-bit little-endian capture."""
    data, at, records = path.read_bytes(), 40, []
    while True:
        count, depth = struct.unpack_from("<QQ", data, at)
        stack = struct.unpack_from(f"<{depth}Q", data, at + 16)
        at += 16 + 8 * depth
        if not count:
            return records, data[at:].decode()
        records.append((count, list(stack)))


def varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields):
    """Each field is (number, value), where a value is an integer, text or bytes."""
    parts = []
    for number, value in fields:
        value = value.encode() if isinstance(value, str) else value
        parts.append(varint(number << 3) + varint(value) if isinstance(value, int)
                     else varint(number << 3 | 2) + varint(len(value)) + value)
    return b"".join(parts)


def proto(samples, types=(("samples", "count"),), first_id=1, extra=(), drop=""):
    """`samples` are (function names, innermost first; values; labels)."""
    strings, functions = {"": 0}, {}

    def text(value):
        return strings.setdefault(value, len(strings))

    fields = [(1, message((1, text(name)), (2, text(unit)))) for name, unit in types]
    for stack, values, labels in samples:
        ids = [functions.setdefault(name, first_id + len(functions)) for name in stack]
        fields.append((2, message(*[(1, id) for id in ids], (2, b"".join(map(varint, values))), *[
            (3, message((1, text(key)), (3, value) if isinstance(value, int) else (2, text(value))))
            for key, value in labels.items()])))
    for name, id in functions.items():
        fields += [(4, message((1, id), (4, message((1, id))))), (5, message((1, id), (2, text(name))))]
    fields.append((7, text(drop)))
    return message(*fields, *extra, *[(6, value) for value in strings])
