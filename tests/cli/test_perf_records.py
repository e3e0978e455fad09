"""perf records that change which code an address or a call chain refers to."""
import struct

from perf_files import (DEFERRED, IN_KERNEL, IN_USER, KERNEL, ROUND, USUAL, attr, comm, event_record, feature_string,
                        mmap, padded, sample, words)
from perf_stack_files import StackCase, mmap_inode
from support import column

KERNEL_BASE = 0xFFFFFFFF81000000
BRANCH_STACK, CALL_STACK_MODE = 0x800, 1 << 11
HOT, MIDDLE, MAIN = 0x5010, 0x5110, 0x5210
PROGRAM = ".globl _start\n.type _start, @function\n_start: .fill 16, 1, 0x90\n.size _start, 16\n"


class SpuriousReturnAddresses(StackCase):
    def test_instruction_boundaries_verify_a_binary_without_frame_pointers(self):
        self.assemble("x86_64-linux-gnu", ".globl _start\n.type _start, @function\n_start: .rept 64\n"
                      "mov $1, %eax\n.endr\n.size _start, . - _start\n")
        start = self.symbols["_start"]
        for misalignment, expected in ((0, "_start"), (2, "[app]")):
            addresses = [start + 5 * index + misalignment for index in range(60)]
            records = [sample(address, chain=[IN_USER, address]) for address in addresses]
            records += [sample(address, chain=[IN_USER, address, address + 11]) for address in addresses[:3]]
            path = self.write_capture([mmap("/none/app", *self.code_range), *records])
            self.assertEqual(column(self.rows("flat", path, "--symbols", self.tmp, "--metric", "samples")),
                             {expected: 63})


class Chains(StackCase):
    def setUp(self):
        super().setUp()
        self.write("perf-1.map", "5000 100 hot\n5100 100 middle\n5200 100 main\n")
        self.mapping = mmap("//anon", 0x5000)

    def test_a_deferred_chain_does_not_repeat_a_user_samples_address(self):
        path = self.write_capture([
            self.mapping, sample(HOT, 1, chain=[DEFERRED, 5]),
            sample(KERNEL_BASE, 2, chain=[IN_KERNEL, KERNEL_BASE, DEFERRED, 5], mode=KERNEL),
            event_record(22, words(5, 3, HOT, MIDDLE, MAIN), 3, tid=1)])
        self.assertEqual(self.read_stacks(path), {"main;middle;hot": 1, "main;middle;hot;[kernel.kallsyms]": 1})

    def test_data_that_resembles_a_context_marker_ends_the_chain(self):
        path = self.write_capture([self.mapping, sample(HOT, chain=[IN_USER, HOT, MIDDLE, 2**64 - 1, MAIN])])
        self.assertEqual(self.read_stacks(path), {"middle;hot": 1})

    def test_only_arm64_has_signed_return_addresses(self):
        records = [self.mapping, sample(HOT, chain=[IN_USER, HOT, 0x2D << 48 | MAIN])]
        for machine, caller in (("x86_64", "[unknown]"), ("aarch64", "main")):
            path = self.write_capture(records, features={6: feature_string(machine)})
            self.assertEqual(self.read_stacks(path), {f"{caller};hot": 1})

    def test_the_caller_of_an_unfinished_exec_is_in_the_old_program(self):
        def sample_in_kernel(time):
            return sample(KERNEL_BASE, time, chain=[IN_KERNEL, KERNEL_BASE, IN_USER, HOT], mode=KERNEL)

        path = self.write_capture([
            mmap("/none/old", 0x5000), comm("new", time=1, is_exec=True), sample_in_kernel(2),
            mmap("/none/new", 0x9000, time=3), sample_in_kernel(4), sample(0x9000, 5, chain=[IN_USER, 0x9000]),
            sample_in_kernel(6)], name="exec/perf.data")
        self.assertEqual(self.read_stacks(path),
                         {"[old];[kernel.kallsyms]": 2, "[new]": 1, "[unknown];[kernel.kallsyms]": 1})

    def test_powerpcs_link_register_is_a_frame_only_if_it_is_the_unsaved_return_address(self):
        user_chains = [[HOT, HOT + 8, MIDDLE, MAIN], [HOT, MIDDLE, MIDDLE, MAIN], [HOT, MIDDLE, MAIN],
                       [HOT, 0, MIDDLE, MAIN]]
        kernel_chain = [IN_KERNEL, KERNEL_BASE, 0, KERNEL_BASE + 8, KERNEL_BASE + 16]
        records = [sample(HOT, chain=[IN_USER, *chain]) for chain in user_chains]
        records += [sample(KERNEL_BASE, chain=[*kernel_chain, IN_USER, *chain], mode=KERNEL) for chain in user_chains]
        path = self.write_capture([self.mapping, *records], features={6: feature_string("ppc64le")})
        self.assertEqual(self.read_stacks(path),
                         {"main;middle;hot": 4, "main;middle;hot" + ";[kernel.kallsyms]" * 3: 4})

    def test_lbr_call_stacks_replace_the_user_chain(self):
        branches = words(2, MIDDLE, 0x5000, 0, MAIN, 0x5100, 0)
        records = [self.mapping, sample(HOT, chain=[IN_USER, HOT, 0x9999], after=branches),
                   sample(KERNEL_BASE, chain=[IN_KERNEL, KERNEL_BASE], after=branches, mode=KERNEL),
                   sample(MAIN, chain=[IN_USER, MAIN], after=words(0))]
        event = attr(fields=USUAL | BRANCH_STACK)
        path = self.write_capture(records, [event[:72] + words(CALL_STACK_MODE) + event[80:]])
        self.assertEqual(self.read_stacks(path),
                         {"main;middle;hot": 1, "main;middle;hot;[kernel.kallsyms]": 1, "main": 1})
        self.assertEqual(self.read_stacks(self.write_capture(records, [event])),
                         {"[unknown];hot": 1, "[kernel.kallsyms]": 1, "main": 1})

    def test_mappings_that_follow_many_rounds_of_samples_apply_to_all(self):
        samples = [record for time in range(10, 20) for record in (sample(HOT, time), ROUND)]
        command = struct.pack("<I", 1) + feature_string("--tail-synthesize")
        for first, features in (([], {}), ([mmap("/none/a", 0x1000, time=5)], {11: command})):
            path = self.write_capture([*first, *samples, comm("app"), self.mapping], features=features)
            self.assertEqual(self.read_stacks(path), {"hot": 10})


class Mappings(StackCase):
    def test_a_kernel_symbol_record_names_its_range_until_it_is_unregistered(self):
        def create_record(name, time, flags=0):
            return event_record(17, struct.pack("<QIHH", KERNEL_BASE, 16, 1, flags) + padded(name), time, misc=0)

        path = self.write_capture([create_record("bpf_prog_a", 0), create_record("bpf_prog_a", 15, flags=1),
                                   create_record("bpf_prog_b", 25),
                                   *(sample(KERNEL_BASE, time, mode=KERNEL) for time in (10, 20, 30))])
        self.assertEqual(self.read_stacks(path), {"bpf_prog_a": 1, "[kernel.kallsyms]": 1, "bpf_prog_b": 1})

    def test_the_first_mmap2_layout_has_no_protection(self):
        body = struct.pack("<IIQQQ24x", 1, 1, 0x1000, 0x1000, 0) + padded("/usr/none/libold.so")
        self.assertEqual(self.read_stacks(self.write_capture([event_record(10, body, 0), sample(0x1000)])),
                         {"[libold.so]": 1})

    def test_code_that_is_copied_to_huge_pages_keeps_its_module_and_an_unloaded_library_does_not(self):
        megabyte = 1 << 20
        path = self.write_capture([
            mmap("/none/app", megabyte), mmap("/none/big.so", 3 * megabyte, 5 * megabyte), mmap("/none/old.so", 0x1000),
            mmap("//anon", megabyte), mmap("/anon_hugepage", 4 * megabyte, 2 * megabyte), mmap("//anon", 0x1000),
            *map(sample, (megabyte, 4 * megabyte, 0x1000))])
        self.assertEqual(self.read_stacks(path), {"[app]": 1, "[big.so]": 1, "[anon]": 1})

    def test_a_kernel_modules_text_may_start_after_its_mapping(self):
        self.write("zram.s", "".join(f".type {name}, @function\n{name}: .fill 64\n.size {name}, 64\n" for name in "ab"))
        self.tool("clang", "--target=x86_64-linux-gnu", "-c", "zram.s", "-o", "zram.ko")
        entry = b"/none/zram.ko\0" + struct.pack("<IQIQI", 1, 0, 1, 0, 64) + b"a\0" + words(64)
        path = self.write_capture([mmap("/none/zram.ko", KERNEL_BASE, mode=KERNEL),
                                   sample(KERNEL_BASE + 72, mode=KERNEL)],
                                  features={128: struct.pack("<I", len(entry)) + entry})
        for options in ([], ["--symbols", "zram.ko"]):
            self.assertEqual(self.read_stacks(path, *options), {"a": 1})


class SharedPath(StackCase):
    def setUp(self):
        super().setUp()
        self.assemble("x86_64-linux-gnu", PROGRAM)
        self.inode = (self.tmp / "app").stat().st_ino

    def record(self, files):
        """`files` are (inode, generation, sample count), each mapped by a process of its own."""
        records = []
        for pid, (inode, generation, count) in enumerate(files, 1):
            records += [mmap_inode("/none/app", *self.code_range, pid, inode, generation)]
            records += [sample(self.symbols["_start"], pid=pid)] * count
        return self.write_capture(records, features=self.create_build_id_feature("/none/app"))

    def read_costs(self, files):
        rows = self.rows("flat", self.record(files), "app", "--metric", "samples")
        return column(rows, key="module"), column(rows).get("_start")

    def test_a_binary_names_only_the_file_that_it_is(self):
        for order in (1, -1):
            self.assertEqual(self.read_costs([(self.inode, 0, 2), (5, 0, 8)][::order]),
                             ({f"app (inode {self.inode})": 2, "app (inode 5)": 8}, 2))
        module = self.read_module("app (inode 5)", "perf.data", "app")
        self.assertIn("several files", module["rejected"])
        self.assertIn("--buildid-mmap", module["advice"])

    def test_a_rebuilt_file_may_reuse_the_inode(self):
        modules, named_count = self.read_costs([(self.inode, 1, 2), (self.inode, 2, 8)])
        self.assertEqual((sorted(modules.values()), named_count), ([2, 8], 8))

    def test_the_build_id_belongs_to_the_only_file_with_samples(self):
        for order in (1, -1):
            modules, named_count = self.read_costs([(4, 0, 0), (5, 0, 8)][::order])
            self.assertEqual((modules, named_count), ({"app": 8}, 8))

    def test_a_record_without_a_generation_is_the_same_file(self):
        self.assertEqual(self.read_costs([(5, 0, 2), (5, 77, 8)]), ({"app": 10}, 10))
