"""Instructions and lines of firmware. The programs are built with clang, and llvm-objdump stands for a toolchain's."""
import gzip
import json
import re
import shutil
import struct
import sys

from support import Case, column
from test_html import blocks

START = 0x1000
C_SOURCE = """volatile unsigned sink;
static inline __attribute__((always_inline)) void step(unsigned n)
{
    sink += n;
}
__attribute__((noinline)) void work(unsigned n)
{
    while (n--)
        step(n);
}
void _start(void)
{
    for (;;)
        work(sink);
}
"""
THUMB = ".syntax unified\n.thumb\n"
MSP430, AVR = ("--target=msp430",), ("--target=avr", "-mmcu=atmega328p", "-Wno-avr-rtlib-linking-quirks")
EM_XTENSA, EM_ARC = 94, 45


def wrap_function(body, name="_start"):
    return f".globl {name}\n.type {name}, %function\n{name}:\n{body}\n.size {name}, . - {name}\n"


def list_mnemonics(rows):
    return [row["instruction"].split()[0] for row in rows]


def list_row_sizes(rows):
    return [row["instruction"].partition(";")[0].count("0x") for row in rows]


class FirmwareCase(Case):
    def build(self, name, source, *options, link_options=(), address=START):
        """Builds a.out, and a gmon.out with samples at `address`."""
        self.write(name, source)
        self.tool("clang", "-g", "-O1", "-c", "-o", "a.o", name, *options)
        self.tool("ld.lld", "--omagic", "--image-base=0", f"-Ttext={address:#x}", "-e", "_start", "a.o", *link_options)
        self.write_samples(address)

    def write_samples(self, *addresses):
        order = ">" if (self.tmp / "a.out").read_bytes()[5] == 2 else "<"
        low, high = min(addresses), max(addresses) + 2
        counts = [10 * (address in addresses) for address in range(low, high, 2)]
        self.write("gmon.out", b"gmon" + struct.pack(f"{order}I12xBIIII15sc{len(counts)}H", 1, 0, low, high,
                                                     len(counts), 100, b"seconds", b"s", *counts))

    def find_symbol(self, name):
        return int(re.search(rf"^(\w+) . {name}$", self.tool("llvm-nm", "a.out"), re.M)[1], 16)

    def read_instructions(self, *options):
        return self.rows("annotate", "a.out", "gmon.out", "--asm", *options)

    def read_reference_instructions(self, function, *options):
        text = self.tool("llvm-objdump", f"--disassemble-symbols={function}", "--no-show-raw-insn", "a.out", *options)
        return [(hex(int(address, 16)), mnemonic) for address, mnemonic in re.findall(r"^ +(\w+):\s+(\w+)", text, re.M)]


class Modes(FirmwareCase):
    def test_thumb_at_a_plain_label(self):
        self.build("a.s", THUMB + wrap_function("bx lr") + "loop:\nadds r0, #1\nb loop\n", "--target=armv7a-none-eabi")
        self.write_samples(START + 2)
        self.assertEqual([(row["function"], row["instruction"]) for row in self.read_instructions()],
                         [("loop", "adds    r0, #1"), ("loop", "b       #0x1002")])

    def test_mapping_symbols_switch_between_arm_thumb_and_data(self):
        body = "mul r0, r1, r2\n.thumb\nadds r0, #1\nbx lr\n.word 0xe12fff1e"
        self.build("a.s", ".syntax unified\n" + wrap_function(body), "--target=armv7a-none-eabi")
        self.assertEqual(list_mnemonics(self.read_instructions()), ["mul", "adds", "bx", ".byte"])
        self.assertNotIn("listed as bytes", self.output("annotate", "a.out", "--asm"))

    def test_mapping_symbols_of_other_sections_are_ignored(self):
        other_section = '.section .info, ""\n.short 0\n$d.9:\n.word 1\n'
        self.build("a.s", THUMB + wrap_function("nop\nnop\nnop\nbx lr") + other_section,
                   "--target=thumbv7m-none-eabi", address=0)
        self.write_samples(4)
        self.assertEqual(list_mnemonics(self.read_instructions()), ["nop", "nop", "nop", "bx"])

    def test_a_label_without_mapping_symbols_is_decoded_only_if_the_profile_has_one_instruction_set(self):
        for target, expected_mnemonics in ("thumbv7m", ["adds", "bx"]), ("armv7a", [".byte", ".byte"]):
            self.build("a.s", THUMB + ".globl _start\n_start:\nadds r0, #1\nbx lr\n", f"--target={target}-none-eabi")
            self.tool("llvm-objcopy", "--wildcard", "--strip-symbol=$*", "a.out")
            rows = self.read_instructions("--objdump", "llvm-objdump")
            self.assertEqual(list_mnemonics(rows), expected_mnemonics)
        self.assertIn("no symbol of a.out says which arm instruction set", rows[0]["instruction"])

    def test_cortex_m_system_instructions(self):
        self.build("a.s", THUMB + wrap_function("mrs r0, basepri\nmsr psp, r0\nlda r1, [r0]\ncpsid i"),
                   "--target=thumbv8m.main-none-eabi")
        self.assertEqual([" ".join(row["instruction"].split()) for row in self.read_instructions()],
                         ["mrs r0, basepri", "msr psp, r0", "lda r1, [r0]", "cpsid i"])

    def test_encodings_that_cortex_m_reassigned_are_not_decoded_as_older_instructions(self):
        instructions = ["sg", "tt r0, r1", "bxns lr", "csel r0, r1, r2, eq", "lsll r0, r1, #3", "dls lr, r0",
                        "vadd.i32 q0, q1, q2", "vldrw.u32 q0, [r0]", "vlstm r0", "clrm {r0, r1}", "pacg r0, r1, r2",
                        "autg r0, r1, r2"]
        body = "\n".join([*instructions, "it eq", "lslleq r0, r1, #3", "adds r0, #1"])
        self.build("a.s", THUMB + wrap_function(body), "--target=arm-none-eabi", "-mcpu=cortex-m85", "-mfloat-abi=hard")
        self.assertEqual(list_mnemonics(self.read_instructions()),
                         [".byte"] * len(instructions) + ["it", ".byte", "adds"])
        # llvm-objdump needs an option for the last two.
        self.assertEqual(list_mnemonics(self.read_instructions("--objdump", "llvm-objdump"))[:len(instructions) - 2],
                         [text.split()[0] for text in instructions[:-2]])

    def test_big_endian_arm(self):
        source = ".syntax unified\n" + wrap_function("movw r2, #1\n.thumb\nadds r0, #1\nmul r0, r1, r2")
        for link_options in (), ("--be8",):
            self.build("a.s", source, "--target=armebv7r-none-eabi", link_options=link_options)
            self.assertEqual(list_mnemonics(self.read_instructions()), ["movw", "adds", "mul"], link_options)

    def test_mips_release_6(self):
        self.build("a.s", wrap_function("mul $2, $3, $4\nauipc $2, 1"), "--target=mipsel-none-elf", "-march=mips32r6")
        self.assertEqual(list_mnemonics(self.read_instructions())[:2], ["mul", "auipc"])

    def test_micromips_has_its_instruction_boundaries_and_lines(self):
        body = "lui $5, 1\nmove $2, $3\nlw $6, 304($5)\njrc $31"
        self.build("a.s", ".set noreorder\n.set micromips\n" + wrap_function(body),
                   "--target=mipsel-none-elf", "-march=mips32r2", "-mmicromips")
        rows = self.read_instructions()
        self.assertEqual((list_mnemonics(rows), list_row_sizes(rows)), ([".byte"] * 4, [4, 2, 4, 2]))
        self.assertEqual([row["line"] for row in rows], ["6", "7", "8", "9"])
        self.assertIn("no decoder for microMIPS", rows[0]["instruction"])

    def test_mips16_has_its_instruction_boundaries(self):
        self.build("a.s", wrap_function(".short 0x6a00, 0xf001, 0x4a01, 0x1800, 0x0400, 0xe8a0"),
                   "--target=mipsel-none-elf")
        image = (self.tmp / "a.out").read_bytes()
        entry = struct.pack("<IIB", START, 12, 0x12)  # st_value, st_size and st_info, before st_other
        self.write("a.out", image.replace(entry + b"\0", entry + b"\xf0"))
        rows = self.read_instructions()
        self.assertEqual((list_mnemonics(rows), list_row_sizes(rows)), ([".byte"] * 4, [2, 4, 4, 2]))
        self.assertIn("no decoder for MIPS16", rows[0]["instruction"])

    def test_riscv_data_and_compressed_push_are_not_decoded_as_other_instructions(self):
        self.build("a.s", wrap_function("cm.push {ra}, -16\n.word 0x00000513"), "--target=riscv32-none-elf",
                   "-march=rv32imac_zcmp")
        rows = self.read_instructions()
        self.assertEqual((list_mnemonics(rows), list_row_sizes(rows)), ([".byte"] * 2, [2, 4]))
        self.assertEqual(list_mnemonics(self.read_instructions("--objdump", "llvm-objdump")), ["cm.push", ".byte"])

    def test_riscv_without_floating_point_registers_shows_none(self):
        self.build("a.s", wrap_function("fadd.s a0, a1, a2"), "--target=riscv32-none-elf", "-march=rv32imc_zfinx")
        self.assertEqual(list_mnemonics(self.read_instructions()), [".byte"])

    def test_riscv_branches_show_addresses_with_any_decoder(self):
        self.build("a.s", wrap_function("1: addi a0, a0, -1\nbnez a0, 1b\nblt a0, a1, 1b\nj 1b"),
                   "--target=riscv32-none-elf")
        rows = self.read_instructions("--objdump", "llvm-objdump")
        self.assertEqual([row["instruction"].split()[-1] for row in rows[1:]], [hex(START)] * 3)


class Bytes(FirmwareCase):
    def build_for_machine(self, machine, *encodings):
        """Builds a function with a line for each of `encodings`, which follows the byte 0x90."""
        body = "".join(f".loc 1 {line}\nnop\n.byte {', '.join(map(str, encoding))}\n"
                       for line, encoding in enumerate(encodings, 1))
        self.build("a.s", '.file 1 "a.c"\n' + wrap_function(body) + """
            .section .debug_abbrev\n.byte 1, 0x11, 0, 0x10, 0x06, 0, 0, 0
            .section .debug_info\n.4byte 12\n.2byte 2\n.4byte 0\n.byte 4, 1\n.4byte 0\n""",
                   "--target=i386-none-elf", "-g0")
        image = (self.tmp / "a.out").read_bytes()
        self.write("a.out", image[:18] + struct.pack("<H", machine) + image[20:])

    def test_xtensa_costs_are_under_their_lines(self):
        # 0x90 starts a 3-byte instruction. Line 2 ends with 1 byte of padding.
        self.build_for_machine(EM_XTENSA, [1, 2], [1, 2, 0], [1, 2, 0x0d, 0xf0], [1, 2])
        self.write_samples(START + 6)
        rows = self.read_instructions()
        self.assertEqual([(row["line"], size) for row, size in zip(rows, list_row_sizes(rows))],
                         [("1", 3), ("2", 3), ("2", 1), ("3", 3), ("3", 2), ("4", 3)])
        self.write_samples(START + 10)
        self.assertEqual(column(self.read_instructions(), key="line").keys(), {"3"})

    def test_rows_of_an_unknown_machine_end_with_their_lines(self):
        self.build_for_machine(EM_ARC, [1], [1, 2, 3, 4, 5], [1])
        rows = self.read_instructions()
        self.assertEqual([(row["line"], size) for row, size in zip(rows, list_row_sizes(rows))],
                         [("1", 2), ("2", 4), ("2", 2), ("3", 2)])
        self.assertRegex(self.output("annotate", "a.out", "--asm"), "no decoder for ELF machine 45.*--objdump PROGRAM")

    def test_16_bit_targets_have_the_instruction_boundaries_of_objdump(self):
        for options, objdump_options in (MSP430, []), (AVR, ["--mcpu=atmega328p"]):
            self.build("a.c", C_SOURCE, *options)
            rows = self.read_instructions()
            self.assertEqual(set(list_mnemonics(rows)), {".byte"})
            self.assertEqual([row["address"] for row in rows],
                             [address for address, _ in self.read_reference_instructions("work", *objdump_options)])

    def test_lines_and_inlined_calls_with_16_bit_addresses(self):
        for target in MSP430, AVR:
            for options in ["-gdwarf-2"], ["-gdwarf-4", "-gz"], ["-gdwarf-4", "-ffunction-sections"], ["-gdwarf-5"], \
                    ["-gdwarf-5", "-ffunction-sections"]:
                with self.subTest(target=target[0], options=options):
                    link_options = ["--compress-debug-sections=zlib"] * ("-gz" in options)
                    self.build("a.c", C_SOURCE, *target, *options, link_options=link_options)
                    self.write_samples(START, self.find_symbol("_start"))
                    rows = self.read_instructions()
                    chains = [entry["Symbol"] for entry in json.loads(self.tool(
                        "llvm-symbolizer", "--output-style=JSON", "--obj=a.out", *(row["address"] for row in rows)))]
                    self.assertEqual([int(row["line"] or 0) for row in rows], [chain[-1]["Line"] for chain in chains])
                    self.assertIn("[inlined step, a.c:4]", self.output("annotate", "a.out", "--asm"))


class Objdump(FirmwareCase):
    def setUp(self):
        super().setUp()
        self.build("a.c", C_SOURCE, *MSP430)
        self.write_samples(START, self.find_symbol("_start"))
        self.expected_instructions = self.read_reference_instructions("work")

    def assert_decoded(self, *arguments):
        rows = self.rows("annotate", "--asm", "--function", "^work$", *arguments)
        self.assertEqual([(row["address"], row["instruction"].split()[0]) for row in rows], self.expected_instructions)

    def write_program(self, name, code):
        self.write(name, f"#!{sys.executable}\nimport os, sys\n{code}\n").chmod(0o755)
        return f"./{name}"

    def test_annotate(self):
        self.assert_decoded("a.out", "--objdump", "llvm-objdump")
        self.assertNotIn("listed as bytes", self.output("annotate", "a.out", "--asm", "--objdump", "llvm-objdump"))

    def test_gnu_syntax_gives_call_targets(self):
        self.build("a.s", wrap_function("ret", "work") + wrap_function("call work"), *AVR)
        self.write_samples(START + 2)
        line = "    1002:\t0e 94 00 08 \tcall\t0x1000\t; 0x1000 <work>"
        program = self.write_program("objdump", f"print({line!r})")
        self.assertIn("call    0x1000 ; 0x1000 <work>",
                      [row["instruction"] for row in self.read_instructions("--objdump", program)])
        arguments = "gprof", "-b", "-q", "-c", "a.out"
        with open(self.tmp / "gmon.out", "ab") as capture:
            capture.write(struct.pack("<BIII", 1, 0, self.find_symbol("_start"), 1))
        self.assertRegex(self.output(*arguments, "--objdump", program), r"0/0 +work")
        self.assertRegex(self.run_profkit(*arguments).stderr, r"-c may miss calls(?s:.*)--objdump")

    def test_lines_whose_bytes_differ_from_the_binary_are_ignored(self):
        program = self.write_program("objdump", "print('1000:\\tff ee \\tinvented\\tr0')")
        rows = self.read_instructions("--objdump", program)
        self.assertEqual(set(list_mnemonics(rows)), {".byte"})
        self.assertIn(": objdump does not decode some msp430 encodings", rows[0]["instruction"])

    def test_html(self):
        without_objdump = self.run_profkit("html", "a.out", "-o", "-")
        with_objdump = self.run_profkit("html", "a.out", "-o", "-", "--objdump", "llvm-objdump")
        self.assertIn("--objdump", without_objdump.stderr)
        self.assertNotIn("--objdump", with_objdump.stderr)
        self.assertIn(".byte", str(blocks(without_objdump.stdout)["assembly"]))
        self.assertNotIn(".byte", str(blocks(with_objdump.stdout)["assembly"]))
        self.assertIn("listed as bytes", str(blocks(without_objdump.stdout)))

    def test_import_embeds_the_instructions_and_replaces_bytes(self):
        self.assertIn("--objdump", self.run_profkit("import", "store.db", "a.out", "gmon.out", "--embed").stderr)
        self.assert_decoded("store.db", "a.out", "--objdump", "llvm-objdump")
        (self.tmp / "a.out").rename(self.tmp / "moved")
        self.assertIn("--embed --objdump PROGRAM", self.output("annotate", "store.db", "--asm"))
        (self.tmp / "moved").rename(self.tmp / "a.out")
        self.run_profkit("import", "store.db", "a.out", "gmon.out", "--embed", "--objdump", "llvm-objdump")
        (self.tmp / "a.out").unlink()
        self.assert_decoded("store.db")

    def test_arguments_are_passed_without_a_shell(self):
        program = self.write_program("my objdump; $x", "assert 'DEBUGINFOD_URLS' not in os.environ\n"
                                     "open('calls', 'a').write('x')\n"
                                     "os.execvp('llvm-objdump', ['llvm-objdump', *sys.argv[1:]])")
        name = "-a $(b); 'c'"
        shutil.copy(self.tmp / "a.out", self.tmp / name)
        self.rows("annotate", "--asm", "--objdump", program, "gmon.out", f"--symbols={name}",
                  env={"DEBUGINFOD_URLS": " "})
        self.assertEqual((self.tmp / "calls").read_text(), "x")  # one process for both functions
        self.assert_decoded("--objdump", program, "gmon.out", f"--symbols={name}")

    def test_a_compressed_binary(self):
        self.write("a.gz", gzip.compress((self.tmp / "a.out").read_bytes()))
        (self.tmp / "a.out").unlink()
        self.assert_decoded("gmon.out", "--symbols", "a.gz", "--objdump", "llvm-objdump")

    def test_a_program_that_fails_is_an_error(self):
        for program, message in (("no-such-objdump", "cannot run 'no-such-objdump': No such file"),
                                 (self.write_program("wrong", "sys.exit('unknown architecture')"),
                                  "exited with status 1: unknown architecture"),
                                 (self.write_program("killed", "os.kill(os.getpid(), 9)"), "terminated by signal 9")):
            for command in ["annotate", "--asm"], ["html"], ["import", "store.db", "--embed"]:
                actual_message = self.failure(*command, "a.out", "gmon.out", "--objdump", program)
                self.assertIn(message, " ".join(actual_message.split()))
        self.assertFalse((self.tmp / "report.html").exists())

    def test_it_is_not_run_for_code_that_capstone_decodes(self):
        self.build("a.c", C_SOURCE, "--target=thumbv7m-none-eabi")
        self.assertNotIn(".byte", list_mnemonics(self.read_instructions("--objdump", "no-such-objdump")))

    def test_it_requires_instructions_to_be_shown(self):
        self.assertIn("only with --asm", self.failure("annotate", "a.out", "--objdump", "x", status=2))
        self.assertIn("only with --embed", self.failure("import", "store.db", "a.out", "--objdump", "x", status=2))
