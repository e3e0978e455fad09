#!/usr/bin/env python3
"""make-history-input.py DIRECTORY PROFKIT: writes DIRECTORY/builds.db.

The store has 1,000 values of the label `commit`. Each is one import of 3 pprof runs of 2,000
functions, from a build with its own build ID and addresses. The function f0 doubles at c0600.
"""
import random
import subprocess
import sys
import tempfile
from pathlib import Path

POINT_COUNT, RUNS_PER_POINT, FUNCTION_COUNT, STEP_POINT = 1000, 3, 2000, 600
VARIANT_COUNT = 64
STRINGS = ["", "samples", "count", "/opt/app", "app.c", *(f"f{index}" for index in range(FUNCTION_COUNT))]


def encode_varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + encode_varint(value >> 7)


def encode_fields(*fields: tuple[int, int | bytes]) -> bytes:
    """Encodes (field number, value) pairs as a protocol buffer."""
    return b"".join(bytes([number << 3]) + encode_varint(value) if isinstance(value, int)
                    else bytes([number << 3 | 2]) + encode_varint(len(value)) + value for number, value in fields)


def encode_common_fields() -> bytes:
    """The sample type, the string table, and a function and a location for each index."""
    fields = [(1, encode_fields((1, 1), (2, 2))), *((6, text.encode()) for text in STRINGS)]
    for index in range(FUNCTION_COUNT):
        line = encode_fields((1, index + 1), (2, 10 * index + 1))
        fields += [(5, encode_fields((1, index + 1), (2, 5 + index), (4, 4))),
                   (4, encode_fields((1, index + 1), (2, 1), (3, 0x400000 + 256 * index), (4, line)))]
    return encode_fields(*fields)


def encode_build(point: int) -> bytes:
    mapping = encode_fields((1, 1), (2, 0x400000 - 16 * point), (3, 0x800000), (5, 3), (6, len(STRINGS)), (7, 1))
    return encode_fields((6, b"%040x" % (point + 1)), (3, mapping))


def main() -> None:
    output_directory, profkit = Path(sys.argv[1]), sys.argv[2]
    output_directory.mkdir(parents=True, exist_ok=True)
    generator = random.Random(1)

    def encode_sample(index: int, factor: float = 1) -> bytes:
        mean = factor * (20 + 20_000 / (index + 1)) * generator.lognormvariate(0, 0.05)
        return encode_fields((2, encode_fields((1, index + 1), (2, max(round(generator.gauss(mean, mean ** 0.5)), 1)))))

    common_fields = encode_common_fields()
    variants = [[encode_sample(index) for _ in range(VARIANT_COUNT)] for index in range(1, FUNCTION_COUNT)]
    with tempfile.TemporaryDirectory(dir=output_directory) as name:
        store = Path(name) / "builds.db"
        for point in range(POINT_COUNT):
            paths = [Path(name) / f"{point}-{run}.pb" for run in range(RUNS_PER_POINT)]
            for path in paths:
                choices = generator.randbytes(len(variants))
                samples = [encoded[choice % VARIANT_COUNT] for encoded, choice in zip(variants, choices)]
                path.write_bytes(common_fields + encode_build(point)
                                 + encode_sample(0, 2 if point >= STEP_POINT else 1) + b"".join(samples))
            subprocess.run([profkit, "import", store, *paths, "--label", f"commit=c{point:04}"], check=True,
                           stdout=subprocess.DEVNULL)
            for path in paths:
                path.unlink()
        store.rename(output_directory / store.name)


if __name__ == "__main__":
    main()
