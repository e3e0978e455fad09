"""Unwinding stack copies on each machine, with and without unwind tables."""
from perf_stack_files import STACK_TOP, StackCase


def create_function(name, *lines):
    return "\n".join([f".globl {name}", f".type {name}, %function", f"{name}:", *lines, f".size {name}, .-{name}", ""])


def create_cfi_function(name, *lines):
    return create_function(name, ".cfi_startproc", *lines, ".cfi_endproc")


class X86(StackCase):
    """`_start` calls `outer`, which has CFI, and that calls functions without any."""

    def build(self, word_size):
        self.word_size = word_size
        sp, bp, ip = (("%r" if word_size == 8 else "%e") + name for name in ("sp", "bp", "ip"))
        self.assemble("x86_64-linux-gnu" if word_size == 8 else "i686-linux-gnu", "".join([
            create_cfi_function("_start", f".cfi_undefined {ip}", "call outer", "in_start: nop", "not_a_return: hlt"),
            create_cfi_function("outer", f"push {bp}", f".cfi_adjust_cfa_offset {word_size}", "call middle",
                                "in_outer: ret"),
            create_function("middle", f"push {bp}", f"mov {sp}, {bp}", "call leaf", "in_middle: ret"),
            create_function("leaf", f"push {bp}", f"pushed: mov {sp}, {bp}", "complete: nop", f"pop {bp}",
                            "popped: ret"),
            create_function("frameless", "nop", "in_frameless: nop", "ret")]))

    def unwind(self, states):
        """`states` are (label, frame pointer, stack words)."""
        # A 64-bit kernel may leave anything in the upper half of a 32-bit register.
        upper_half = 0xABCD << 32 if self.word_size == 4 else 0
        path = self.write_stack_copies("x86_64", 0xFF0FFF, self.word_size, [
            ({6: frame_pointer | upper_half, 7: STACK_TOP - self.word_size * len(stack) | upper_half,
              8: self.symbols[label]}, stack) for label, frame_pointer, stack in states], 8)
        return self.read_stacks(path, "app")

    def test_frame_pointers_give_every_caller_at_every_instruction(self):
        for word_size in (8, 4):
            self.build(word_size)
            callers = [self.symbols["in_middle"], 0, self.symbols["in_outer"], 0, self.symbols["in_start"]]
            middle_record, leaf_record = STACK_TOP - 4 * word_size, STACK_TOP - 6 * word_size
            stacks = self.unwind([("leaf", middle_record, callers),
                                  ("pushed", middle_record, [middle_record, *callers]),
                                  ("complete", leaf_record, [middle_record, *callers]),
                                  ("popped", middle_record, callers), ("in_frameless", middle_record, callers)])
            self.assertEqual(stacks, {"_start;outer;middle;leaf": 4, "_start;outer;middle;frameless": 1})

    def test_an_invalid_frame_record_adds_no_frame(self):
        self.build(8)
        record, valid = STACK_TOP - 16, self.symbols["in_outer"]
        stacks = self.unwind([("complete", record, [0, self.symbols["not_a_return"]]),
                              ("complete", record, [0, 0x1234]),
                              ("complete", record + 1, [0, valid]), ("complete", 0, [0, valid]),
                              ("in_frameless", record, [77, valid])])
        self.assertEqual(stacks, {"leaf": 4, "frameless": 1})
        self.assertIn("neither unwind tables nor a frame pointer", self.run_profkit("flat", "perf.data", "app").stderr)


class Arm64(StackCase):
    def test_signed_return_addresses_and_a_frame_record_below_the_locals(self):
        signed_prologue = ["hint 25", ".cfi_negate_ra_state", "stp x29, x30, [sp, -16]!", ".cfi_def_cfa_offset 16",
                           ".cfi_offset x29, -16", ".cfi_offset x30, -8", "mov x29, sp"]
        for section in (".eh_frame", ".debug_frame"):
            self.assemble("aarch64-linux-gnu", f".cfi_sections {section}\n" + "".join([
                create_cfi_function("_start", ".cfi_undefined x30", "bl outer", "in_start: nop"),
                create_cfi_function("outer", *signed_prologue, "bl middle", "in_outer: ret"),
                create_function("middle", "stp x29, x30, [sp, -32]!", "mov x29, sp", "bl leaf", "in_middle: ret"),
                create_cfi_function("leaf", *signed_prologue, "in_leaf: ret")]), "-g")
            states = []
            for signature in (0, 0x35 << 48, 0x1234 << 39, 1 << 40):
                in_middle, in_outer, in_start = (self.symbols[f"in_{name}"] | signature
                                                 for name in ("middle", "outer", "start"))
                # The locals of `middle` hold a stale return address.
                stack = [STACK_TOP - 48, in_middle, STACK_TOP - 16, in_outer, 0, in_middle, 0, in_start]
                states.append(({29: STACK_TOP - 64, 31: STACK_TOP - 64, 32: self.symbols["in_leaf"]}, stack))
            path = self.write_stack_copies("aarch64", 2**33 - 1, 8, states, 32)
            self.assertEqual(self.read_stacks(path, "app"), {"_start;outer;middle;leaf": 4})


# Each step is an instruction, its unwind directive, and its effect for simulate().
ARM_LEAVES = [
    [("adds r0, #1", "", None), ("bx lr", "", None)],
    [("cmp r0, #0", "", None), ("push {r4, r7, lr}", ".save {r4, r7, lr}", ("push", 4, 7, 14)),
     ("vpush {d8-d9}", ".vsave {d8-d9}", ("add", 13, 13, -16)), ("sub sp, #1024", ".pad #1024", ("add", 13, 13, -1024)),
     ("bl _start", "", ("call",)), ("add sp, #1024", "", ("add", 13, 13, 1024)),
     ("vpop {d8-d9}", "", ("add", 13, 13, 16)), ("pop {r4, r7, pc}", "", None)],
    [("push {r4-r8, lr}", ".save {r4-r8, lr}", ("push", 4, 5, 6, 7, 8, 14)),
     ("add r7, sp, #12", ".setfp r7, sp, #12", ("add", 7, 13, 12)), ("sub sp, #16", "", ("add", 13, 13, -16)),
     ("bl _start", "", ("call",)), ("add sp, #16", "", ("add", 13, 13, 16)),
     ("pop {r4-r8, lr}", "", ("pop", 4, 5, 6, 7, 8, 14)), ("b _start", "", None)],
    [("sub sp, #8", ".pad #8", ("add", 13, 13, -8)), ("push {r7, lr}", ".save {r7, lr}", ("push", 7, 14)),
     ("bl _start", ".personality _start", ("call",)), ("pop {r7, lr}", "", ("pop", 7, 14)),
     ("add sp, #8", "", ("add", 13, 13, 8)), ("bx lr", "", None)],
]


def simulate(effect, registers, memory, next_address):
    operation, *operands = effect or ["none"]
    if operation == "add":
        registers[operands[0]] = registers[operands[1]] + operands[2]
    elif operation == "call":
        registers[14] = next_address
    elif operation == "push":
        registers[13] -= 4 * len(operands)
        memory.update({registers[13] + 4 * index: registers.get(number, 0) for index, number in enumerate(operands)})
    elif operation == "pop":
        registers.update({number: memory[registers[13] + 4 * index] for index, number in enumerate(operands)})
        registers[13] += 4 * len(operands)


class Arm32(StackCase):
    def write_exidx_capture(self, mode):
        """Samples each instruction of each leaf. Returns the capture and the expected stacks."""
        source = f".syntax unified\n.fpu vfpv3\n.{mode}\n" + "".join([
            create_function("__aeabi_unwind_cpp_pr0", "nop"), create_function("__aeabi_unwind_cpp_pr1", "nop"),
            create_function("_start", ".fnstart", ".cantunwind", "bl outer", "in_start: nop", ".fnend"),
            create_function("outer", ".fnstart", ".save {r7, lr}", "push {r7, lr}", ".setfp r7, sp", "mov r7, sp",
                            "sub sp, #8", "blx r0", "in_outer: nop", ".fnend"),
            *(create_function(f"leaf{index}", ".fnstart", *(f"at{index}_{step}: {instruction}\n{directive}"
                              for step, (instruction, directive, _) in enumerate(steps)), ".fnend")
              for index, steps in enumerate(ARM_LEAVES))])
        self.assemble("armv7a-linux-gnueabihf", source)
        mode_bit, states = int(mode == "thumb"), []
        for index, steps in enumerate(ARM_LEAVES):
            registers = {7: STACK_TOP - 8, 13: STACK_TOP - 16, 14: self.symbols["in_outer"] | mode_bit}
            memory = {STACK_TOP - 4: self.symbols["in_start"] | mode_bit}
            for step, (_, _, effect) in enumerate(steps):
                registers[15] = self.symbols[f"at{index}_{step}"]
                # Unused slots hold a stale return address.
                states.append((dict(registers), [memory.get(address, self.symbols["in_start"] | mode_bit)
                                                 for address in range(registers[13], STACK_TOP, 4)]))
                simulate(effect, registers, memory, registers[15] + 4 | mode_bit)
        return (self.write_stack_copies("armv7l", 0xFFFF, 4, states, 15),
                {f"_start;outer;leaf{index}": len(steps) for index, steps in enumerate(ARM_LEAVES)})

    def test_exception_tables_give_every_caller_at_every_instruction(self):
        for mode in ("arm", "thumb"):
            with self.subTest(mode):
                path, expected_stacks = self.write_exidx_capture(mode)
                self.assertEqual(self.read_stacks(path, "app"), expected_stacks)
                self.assertNotIn("stacks end", self.output("info", path, "app"))
                self.tool("llvm-objcopy", "--strip-all", "app")
                self.assertEqual(self.read_stacks(path, "app"), {"[app];[app];[app]": sum(expected_stacks.values())})

    def test_a_compressed_debug_frame_under_either_kernel_and_recorder(self):
        prologue = ["push {r4, lr}", ".cfi_def_cfa_offset 8", ".cfi_offset lr, -4"]
        source = ".cfi_sections .debug_frame\n" + "".join([
            create_cfi_function("_start", ".cfi_undefined lr", "bl outer", "in_start: nop"),
            create_cfi_function("outer", *prologue, "bl leaf", "in_outer: nop"),
            create_cfi_function("leaf", *prologue, "in_leaf: nop"),
            *(create_cfi_function(f"padding{index}", *prologue) for index in range(50))])
        for compression in ("none", "zlib"):
            self.assemble("armv7a-linux-gnueabihf", source, "-g", f"-Wl,--compress-debug-sections={compression}")
            for machine, pc_bit in (("armv7l", 15), ("armv8l", 15), ("aarch64", 15), ("aarch64", 32)):
                state = ({13: STACK_TOP, pc_bit: self.symbols["in_leaf"]},
                         [0, self.symbols["in_outer"], 0, self.symbols["in_start"]])
                path = self.write_stack_copies(machine, 2**(pc_bit + 1) - 1, 4, [state], pc_bit)
                self.assertEqual(self.read_stacks(path, "app"), {"_start;outer;leaf": 1}, (compression, machine))
