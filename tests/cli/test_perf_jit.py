"""The code of JIT compilers: perf-PID.map, jit-PID.dump, and the files of `perf inject`."""
import os
import random
import shutil
import socket
import struct
from collections import Counter
from pathlib import Path

from perf_files import IN_USER, ROUND, comm, feature_string, fork, mmap, sample
from perf_stack_files import (EM_AARCH64, V8_PADDING, StackCase, exit_record, jit_header, jit_lines, jit_load,
                              jit_move, monotonic_attr)
from support import column

SECOND = 10**9
CODE = 0x5000
NOPS = b"\x90" * 16


class MapInTmp(StackCase):
    """The process runs from second 1000 to second 1100 of a recording that ends at second 1200."""
    END = 1_700_000_000

    def setUp(self):
        super().setUp()
        self.map = Path(os.environ["PROFKIT_TEST_ROOT"], "tmp/perf-7.map")
        self.map.parent.mkdir(exist_ok=True)
        self.map.write_text("5000 10 compiled\n")
        self.addCleanup(self.map.unlink)

    def record(self, map_second, host=None, has_exit=True, code=CODE, offsets=(0,)):
        records = [comm("app", 7, time=1000 * SECOND, is_exec=True), mmap("//anon", code, pid=7, time=1001 * SECOND),
                   *(sample(code + offset, 1050 * SECOND, pid=7) for offset in offsets),
                   *[exit_record(7, 1100 * SECOND)] * has_exit,
                   comm("other", 8, time=1200 * SECOND)]
        path = self.write_capture(records, features={3: feature_string(host or socket.gethostname())})
        os.utime(path, (self.END, self.END))
        os.utime(self.map, (self.END, self.END - 1200 + map_second))
        return path

    def test_a_map_that_was_modified_while_the_process_ran_is_used(self):
        for second in (1001, 1100):
            self.assertEqual(self.read_stacks(self.record(second)), {"compiled": 1})

    def test_randomized_addresses_identify_the_writer_when_times_do_not(self):
        code = 0x7f12_3456_0000
        self.map.write_text(f"{code:x} 10 compiled\n")
        outlives_recording, copied_capture = {"map_second": 1300, "has_exit": False}, {"map_second": 900}
        for options in (outlives_recording, copied_capture):
            with self.subTest(options):
                path = self.record(code=code, offsets=(0, 1, 0x100), **options)
                self.assertEqual(self.read_stacks(path), {"compiled": 2, "[jit]": 1})
                path = self.record(code=code, offsets=(0, 0x100, 0x200), **options)
                self.assertEqual(self.read_stacks(path), {"[jit]": 3})
        self.assertEqual(self.read_stacks(self.record(1150, code=code)), {"[jit]": 1})

    def test_the_map_of_another_process_is_rejected_and_a_copy_is_used(self):
        for options, reason in (({"map_second": 900}, "before process 7 started"),
                                ({"map_second": 1150}, "after process 7 exited"),
                                ({"map_second": 1300, "has_exit": False}, "after the recording"),
                                ({"map_second": 1050, "host": "another-host"}, "from host 'another-host'")):
            with self.subTest(reason):
                path = self.record(**options)
                self.assertEqual([row["function"] for row in self.rows("flat", path)], ["[jit]"])
                module = self.read_module("[jit]", path)
                self.assertRegex(module["rejected"], f"^/tmp/perf-7.map: .*{reason}")
                self.assertIn("into a new directory", module["advice"])
                copy = self.write("copy/perf.data", path.read_bytes())
                shutil.copy2(self.map, copy.parent)
                self.assertEqual(self.read_stacks(copy), {"compiled": 1})


class Map(StackCase):
    def test_of_two_processes_with_one_id_the_later_wrote_the_map(self):
        self.write("perf-7.map", "5000 10 second\n")
        records = [record for time in (10, 20) for record in (
            fork(1, 7, time), mmap("//anon", CODE, pid=7, time=time + 1), sample(CODE, time + 2, pid=7),
            exit_record(7, time + 3))]
        path = self.write_capture(records)
        self.assertEqual(self.read_stacks(path), {"[jit]": 1, "second": 1})
        self.assertIn("a later process with the id 7", self.read_module("[jit]", path)["rejected"])

    def test_a_forked_process_has_its_own_code_and_its_parents(self):
        self.write("perf-1.map", "5000 10 inherited\n5010 10 parent_only\n")
        self.write("perf-2.map", "5010 10 child_only\n")
        path = self.write_capture([mmap("//anon", CODE), sample(0x5010, 1), fork(1, 2, 2),
                                   sample(0x5000, 3, pid=2), sample(0x5010, 4, pid=2)])
        self.assertEqual(self.read_stacks(path), {"parent_only": 1, "inherited": 1, "child_only": 1})

    def test_a_later_line_replaces_what_it_overlaps(self):
        self.write("perf-1.map", "5000 100 old\n0x5010 0x10 new\n")
        path = self.write_capture([mmap("/memfd:doublemapper (deleted)", CODE), *map(sample, (0x5000, 0x5010, 0x5020))])
        self.assertEqual(self.read_stacks(path), {"old": 2, "new": 1})

    def test_an_invalid_map_is_rejected_with_its_reason(self):
        path = self.write_capture([mmap("//anon", CODE), sample(CODE)])
        for text, reason in (("", "it is empty"), ("<html>\n\0\1\n5000 10 f\n", "line 1: expected"),
                             ("9000 10 elsewhere\n", "no function at any sampled address")):
            self.write("perf-1.map", text)
            self.assertEqual(self.read_stacks(path), {"[jit]": 1})
            self.assertIn(reason, self.read_module("[jit]", path)["rejected"])

    def test_without_a_map_info_says_how_to_get_one(self):
        path = self.write_capture([mmap("//anon", CODE), sample(CODE)])
        self.assertIn("perf-PID.map", self.read_module("[anon]", path)["advice"])

    def test_a_map_that_simpleperf_carries_needs_no_mapping(self):
        entry = b"perf-1.map\0" + struct.pack("<IQIQI", 4, 0, 1, CODE, 16) + b"carried\0"
        path = self.write_capture([sample(CODE), sample(CODE + 16), sample(CODE, pid=2)],
                                  features={128: struct.pack("<I", len(entry)) + entry})
        self.assertEqual(self.read_stacks(path), {"carried": 1, "[unknown]": 2})


class Dump(StackCase):
    def record(self, dump, records, has_common_clock=True, pid=1, directory="."):
        self.write(f"{directory}/jit-{pid}.dump", dump)
        mappings = [mmap(f"/none/jit-{pid}.dump", 0x1000, pid=pid, time=1), mmap("//anon", CODE, pid=pid, time=2)]
        return self.write_capture(mappings + records, *[[monotonic_attr()]] * has_common_clock,
                                  name=f"{directory}/perf.data", features={6: feature_string("x86_64")})

    def test_a_sample_has_the_function_that_was_at_its_address_then(self):
        generator = random.Random(3)
        dump, records, expected, slots = jit_header(), [], Counter(), {}
        for time in range(10, 4000):
            address, roll = CODE + 16 * generator.randrange(12), generator.random()
            if roll < 0.05:
                slots[address] = (f"f{generator.randrange(30)}", time)
                dump += jit_load(time, address, NOPS, *slots[address])
            elif roll < 0.1 and address in slots:
                target = CODE + 16 * generator.randrange(12)
                slots[target] = slots.pop(address)
                dump += jit_move(time, address, target, 16, slots[target][1])
            else:
                expected[slots.get(address, ["[jit]"])[0]] += 1
                records.append(sample(address + generator.randrange(16), time))
            if time % 100 == 0:
                records[-50:] = generator.sample(records[-50:], 50)
                records += [ROUND] * (time % 200 == 0)
        self.assertEqual(self.read_stacks(self.record(dump, records)), expected)

    def test_without_a_common_clock_only_unambiguous_addresses_are_named(self):
        dump = jit_header() + jit_load(900, CODE, NOPS * 2, "first", 1)
        dump += jit_load(950, CODE + 16, NOPS * 2, "second", 2)
        path = self.record(dump, [sample(CODE + offset, 10) for offset in (0, 16, 32)], has_common_clock=False)
        self.assertEqual(self.read_stacks(path), {"first": 1, "[jit]": 1, "second": 1})
        self.assertIn("-k mono", self.run_profkit("flat", path).stderr)

    def test_lines_and_the_instructions_of_every_compilation(self):
        dump = (jit_header() + jit_lines(5, CODE, [(0, 3, "a.js"), (1, 4, "\xff")]) +
                jit_load(5, CODE, b"\x55\xc3", "f", 1) + jit_load(6, CODE + 16, NOPS, "g", 2) +
                jit_load(20, CODE, b"\x31\xc0\xc3", "f", 3))
        path = self.record(dump, [sample(CODE, 10), sample(CODE + 1, 11), sample(CODE + 1, 12), sample(CODE, 30)])
        rows = self.rows("annotate", path, "--metric", "samples", "--function", "f")
        self.assertEqual([column(rows, key="line")[line] for line in "34"], [1, 2])
        rows = self.rows("annotate", path, "--metric", "samples", "--function", "f", "--asm")
        self.assertEqual([(row["instruction"].split()[0], float(row["self"] or 0)) for row in rows],
                         [("push", 1), ("ret", 2), ("xor", 1), ("ret", 0)])

    def test_v8s_biased_addresses_and_wrong_line_table_size(self):
        lines = bytearray(jit_lines(5000, CODE, [(0x40, 3, "a.js"), (0x48, 9, "node:a/longer/name")]))
        lines[4] -= 8
        dump = jit_header(padding=V8_PADDING) + lines + bytes(2) + jit_load(5001, CODE, NOPS, "f", 1)
        rows = self.rows("annotate", self.record(dump, [sample(CODE + 8, 6000)]), "--metric", "samples")
        self.assertEqual(column(rows, key="line"), {"9": 1})

    def test_an_invalid_dump_is_rejected_with_its_reason(self):
        load = jit_load(5, CODE, NOPS, "f", 1)
        for dump, reason in ((b"text" * 20, "offset 0: the jitdump magic"), (jit_header(version=9) + load, "version 9"),
                             (jit_header() + load[:-1], "offset 0x28"), (jit_header(pid=2) + load, "by process 2"),
                             (jit_header(machine=EM_AARCH64) + load, "ELF machine 183"),
                             (jit_header() + jit_load(99, CODE, NOPS, "later", 1), "no function at any sampled")):
            with self.subTest(reason):
                path = self.record(dump, [sample(CODE, 10)])
                self.assertEqual(self.read_stacks(path), {"[jit]": 1})
                self.assertIn(reason, self.read_module("[jit]", path)["rejected"])
        (self.tmp / "jit-1.dump").unlink()
        self.assertIn("/none/jit-1.dump: it does not exist", self.read_module("[jit]", path)["rejected"])

    def test_a_map_replaces_a_rejected_dump(self):
        self.write("perf-1.map", "5000 10 from_map\n")
        path = self.record(b"text" * 20, [sample(CODE, 10)])
        self.assertEqual(self.read_stacks(path), {"from_map": 1})
        self.assertIn("jit-1.dump is not used: offset 0", self.output("info", path))

    def test_a_truncated_dump_names_the_code_of_its_complete_records(self):
        dump = jit_header() + jit_load(5, CODE, NOPS, "f", 1) + jit_load(6, CODE + 16, NOPS, "g", 2)[:-1]
        path = self.record(dump, [sample(CODE, 10), sample(CODE + 16, 10)])
        self.assertEqual(self.read_stacks(path), {"f": 1, "[jit]": 1})
        self.assertRegex(self.run_profkit("flat", path).stderr, "jit-1.dump: offset 0x")

    def test_a_function_is_the_same_in_every_run_and_source(self):
        def create_name(pid):
            return f"App$$Lambda/0x00007f00000000{pid:02}.run"

        for pid in (1, 2):
            dump = jit_header(pid) + jit_load(5, CODE + 16 * pid, NOPS, create_name(pid), pid)
            self.record(dump, [sample(CODE + 16 * pid, 10, pid)], pid=pid, directory=f"run{pid}")
        self.write("run3/perf-3.map", f"5000 10 {create_name(3)}\n")
        self.write_capture([mmap("//anon", CODE, pid=3), sample(CODE, pid=3)], name="run3/perf.data")
        symbol = f'"{create_name(4)}"'
        self.assemble("x86_64-linux-gnu", f".type {symbol}, @function\n{symbol}: nop\n.size {symbol}, 1\n",
                      name="jitted-4-17.so")
        address = self.code_range[0]
        self.write_capture([mmap("/none/jitted-4-17.so", *self.code_range), sample(address, chain=[IN_USER, address])],
                           name="run4/perf.data", features=self.create_build_id_feature("/none/jitted-4-17.so"))
        for jobs in (1, 2):
            rows = self.rows("flat", *(f"run{pid}/perf.data" for pid in range(1, 5)), "--symbols", "jitted-4-17.so",
                             "--metric", "samples", "--jobs", jobs)
            self.assertEqual([(row["function"], row["module"], float(row["self"])) for row in rows],
                             [("App$$Lambda.run", "[jit]", 4)])
