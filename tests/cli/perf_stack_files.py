"""Builders of jitdump files, of programs for other machines, and of samples with stack copies."""
import struct

from perf_files import REGS, STACK, USUAL, attr, event_record, feature_string, mmap, padded, perf_data, sample, words
from support import Case

EM_X86_64, EM_AARCH64 = 62, 183
V8_PADDING = 0xDEADBEEF
STACK_TOP = 0x7FF00000


def monotonic_attr(**options):
    """An event as `perf record -k mono` describes it."""
    data = bytearray(attr(**options))
    data[43] |= 2
    data[92] = 1
    return bytes(data)


def mmap_inode(path, start, size, offset, pid, inode, generation=0, time=0):
    body = struct.pack("<IIQQQ8xQQII", pid, pid, start, size, offset, inode, generation, 5, 0)
    return event_record(10, body + padded(path), time)


def exit_record(pid, time):
    return event_record(4, struct.pack("<IIIIQ", pid, 0, pid, 0, time), time)


def jit_header(pid=1, machine=EM_X86_64, padding=0, version=1):
    return struct.pack("<6I2Q", 0x4A695444, version, 40, machine, padding, pid, 0, 0)


def jit_record(kind, time, body):
    return struct.pack("<IIQ", kind, 16 + len(body), time) + body


def jit_load(time, address, code, name, index):
    return jit_record(0, time, words(0, address, address, len(code), index) + name.encode() + b"\0" + code)


def jit_move(time, old_address, new_address, size, index):
    return jit_record(1, time, words(0, new_address, old_address, new_address, size, index))


def jit_lines(time, address, entries):
    """`entries` are (offset, line, file)."""
    return jit_record(2, time, words(address, len(entries)) + b"".join(
        struct.pack("<QII", address + offset, line, 0) + file.encode("latin-1") + b"\0"
        for offset, line, file in entries))


class StackCase(Case):
    def write_capture(self, *arguments, name="perf.data", **options):
        return self.write(name, perf_data(*arguments, **options))

    def read_stacks(self, *arguments):
        lines = self.output("convert", "--to", "folded", "--metric", "samples", *arguments).splitlines()
        return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}

    def read_module(self, name, *arguments):
        (row,) = (row for row in self.rows("info", *arguments) if row["module"] == name)
        return row

    def assemble(self, target, source, *options, name="app"):
        """Links a static program, and sets `symbols`, `code_range` and `build_id`."""
        self.write(name + ".s", source)
        self.tool("clang", f"--target={target}", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,--build-id=sha1",
                  *options, name + ".s", "-o", name)
        rows = map(str.split, self.tool("readelf", "-sW", name).splitlines())
        mode_bit = int(target.startswith(("arm", "thumb")))
        self.symbols = {row[7]: int(row[1], 16) & ~mode_bit for row in rows if len(row) == 8 and row[0][0].isdigit()}
        code = next(line.split() for line in self.tool("readelf", "-lW", name).splitlines() if " R E " in line)
        self.code_range = [int(code[column], 16) for column in (2, 4, 1)]
        self.build_id = bytes.fromhex(self.tool("readelf", "-n", name).split("Build ID:")[1].split()[0])

    def create_build_id_feature(self, path):
        body = struct.pack("<i20sB3x", -1, self.build_id, 20) + padded(path)
        return {2: struct.pack("<IHH", 67, 0x8002, 8 + len(body)) + body}

    def write_stack_copies(self, machine, register_mask, word_size, states, pc_bit):
        """`states` are (registers by perf's number, stack words). Returns the capture of the assembled program."""
        records = [mmap("/none/app", *self.code_range)]
        for registers, stack in states:
            values = [registers.get(bit, 0) for bit in range(64) if register_mask >> bit & 1]
            copy = b"".join(word.to_bytes(word_size, "little") for word in stack) + bytes(64)
            copy += bytes(-len(copy) % 8)
            records.append(sample(registers[pc_bit],
                                  after=words(word_size // 4, *values, len(copy)) + copy + words(len(copy))))
        return self.write_capture(records, [attr(fields=USUAL | REGS | STACK, registers=register_mask)],
                                  {6: feature_string(machine), **self.create_build_id_feature("/none/app")})
