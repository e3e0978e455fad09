"""Captures of a debug probe that cover several images, ROM and overlays."""
import os
import random
import struct
from collections import Counter

from firmware_support import (FUNCTION_SIZE, HALTED_PC, FirmwareCase, encode_gmon, encode_histogram,
                              encode_openocd_gmon, format_count_lines, format_section)
from support import CORPUS, DEMO, column

OUTSIDE = "[outside images]"
COUNTS = {0x1004: 700, 0x26004: 200, 0x26024: 100}
EXPECTED_COUNTS = {"radio_poll": 700, "filter": 200, "control": 100}


class ApplicationCase(FirmwareCase):
    def setUp(self):
        super().setUp()
        self.build_image("app.elf", 0x26000, ["filter", "control"])
        self.write("gmon.out", encode_openocd_gmon(COUNTS))
        self.write("samples.pcs", format_count_lines(COUNTS))

    def build_radio(self, path="radio.elf"):
        self.build_image(path, 0x1000, ["radio_poll", "radio_send"])


class SeveralImages(ApplicationCase):
    def test_code_outside_the_image_is_unresolved(self):
        for capture in ("gmon.out", "samples.pcs"):
            self.assertEqual(self.read_sample_counts("app.elf", capture), {OUTSIDE: 700, "filter": 200, "control": 100})
        self.assertIn("ELF file or nm list", self.output("info", "app.elf", "gmon.out"))

    def test_each_image_is_a_module(self):
        self.build_radio()
        for inputs in (["app.elf", "radio.elf", "gmon.out"], ["samples.pcs", "--symbols", "."]):
            self.assertEqual(self.read_sample_counts(*inputs, key="module"), {"radio.elf": 700, "app.elf": 300})

    def test_images_with_one_file_name_stay_apart(self):
        self.build_image("boot/zephyr.elf", 0x1000, ["main"])
        self.build_image("main/zephyr.elf", 0x26000, ["main", "control"])
        self.assertEqual(self.read_sample_counts("boot/zephyr.elf", "main/zephyr.elf", "gmon.out", key="module"),
                         {"boot/zephyr.elf": 700, "main/zephyr.elf": 300})

    def test_nm_lists(self):
        self.build_radio()
        listings = [self.tool("llvm-nm", *options, "radio.elf") for options in ([], ["-n", "-S"], ["-n", "-C", "-l"])]
        listings += ["         U memcpy\r\n00001001 T radio_poll\r\n00001021 T radio_send\r\n",
                     "00001000 T _stext\n00001000 T radio_poll\n00001020 T _etext\n00000400 A _Min_Stack_Size\n"]
        for listing in listings:
            self.write("radio.nm", listing)
            self.assertEqual(self.read_sample_counts("app.elf", "radio.nm", "gmon.out"), EXPECTED_COUNTS, listing)
            self.assertEqual(self.read_sample_counts("app.elf", "radio.nm", "radio.elf", "gmon.out", key="module"),
                             {"radio.elf": 700, "app.elf": 300})

    def test_the_last_function_of_a_list_ends_at_the_next_image(self):
        self.write("boot.nm", "00025f00 T boot_jump\n")
        self.write("samples.pcs", format_count_lines({0x25F10: 1, 0x26004: 2}))
        self.assertEqual(self.read_sample_counts("boot.nm", "app.elf", "samples.pcs"), {"boot_jump": 1, "filter": 2})

    def test_absolute_symbols_name_rom_and_constants_name_nothing(self):
        self.build_image("app.elf", 0x26000, ["filter"],
                         "rom_delay = 0x1001; rom_crc = 0x1101; _Min_Stack_Size = 0x400; FLASH_PAGE = 0x800;")
        self.write("samples.pcs", format_count_lines({0x1000: 1, 0x10FE: 2, 0x1100: 4, 0x404: 8, 0x804: 16, 0x9000: 32,
                                                      0x26000: 64}))
        self.write("app.nm", self.tool("llvm-nm", "-S", "app.elf"))
        expected_counts = {"rom_delay": 3, "rom_crc": 4, OUTSIDE: 56, "filter": 64}
        self.run_profkit("import", "runs.db", "app.elf", "samples.pcs")
        for inputs in (["app.elf", "samples.pcs"], ["runs.db"]):
            self.assertEqual(self.read_sample_counts(*inputs), expected_counts)
        self.write("rom.nm", "00001000 A rom_delay\n00001100 A rom_crc\n")
        self.assertEqual(self.read_sample_counts("rom.nm", "samples.pcs"), {"rom_delay": 3, "rom_crc": 4, OUTSIDE: 120})

    def test_a_store_gains_an_image_later(self):
        self.build_radio()
        self.write("samples.pcs", format_count_lines({0x500: 5, **COUNTS}))
        self.run_profkit("import", "runs.db", "app.elf", "samples.pcs")
        self.assertEqual(self.read_sample_counts("runs.db", "radio.elf"), {OUTSIDE: 5, **EXPECTED_COUNTS})
        self.run_profkit("import", "runs.db", "radio.elf")
        self.assertEqual(self.read_sample_counts("runs.db"), {OUTSIDE: 5, **EXPECTED_COUNTS})

    def test_load_address_moves_the_first_image(self):
        self.build_radio()
        self.write("samples.pcs", format_count_lines({0x1004: 1, 0x80024: 2}))
        self.assertEqual(self.read_sample_counts("app.elf", "radio.elf", "samples.pcs", "--load-address", "0x80000"),
                         {"radio_poll": 1, "control": 2})

    def test_random_address_spaces(self):
        rng = random.Random(18)
        images = {f"image{index}.elf": self.build_image(f"image{index}.elf", base, [f"f{index}_{n}" for n in range(4)])
                  for index, base in enumerate((0x100, 0x180, 0x8000000, 0x20000000))}
        for trial in range(8):
            named_images = rng.sample(sorted(images), rng.randint(1, len(images)))
            counts, expected_counts = Counter(), Counter()
            for path, addresses in images.items():
                for name in rng.sample(sorted(addresses), rng.randint(1, 4)):
                    count = rng.randint(1, 60000)
                    counts[addresses[name] + rng.randrange(0, FUNCTION_SIZE, 2)] += count
                    expected_counts[name if path in named_images else OUTSIDE] += count
            self.write("capture", (encode_openocd_gmon, format_count_lines)[trial % 2](counts))
            self.run_profkit("import", f"{trial}.db", "capture", *named_images)
            for inputs in (["capture", *named_images], [f"{trial}.db"]):
                self.assertEqual(self.read_sample_counts(*inputs), expected_counts, (trial, inputs))


class Verification(ApplicationCase):
    def test_samples_that_miss_every_image_show_both_ranges(self):
        self.write("samples.pcs", format_count_lines({0x8000010: 1, 0x8000400: 1}))
        self.assertRegex(self.failure("flat", "app.elf", "samples.pcs"), "0x26000-0x2603f.*0x8000010-0x8000400")

    def test_two_builds_of_one_image_are_an_error(self):
        self.build_image("rebuilt.elf", 0x26000, ["added", "filter", "control"])
        self.assertIn("Name the one that ran", self.failure("flat", "app.elf", "rebuilt.elf", "gmon.out"))

    def test_an_unnamed_test_program_gets_no_samples(self):
        self.build_radio("build/a.out")
        self.write("samples.pcs", format_count_lines({0x1004: 1, 0x26004: 9}))
        self.assertEqual(self.read_sample_counts("app.elf", "samples.pcs", "--symbols", "build"),
                         {OUTSIDE: 1, "filter": 9})

    def test_an_ordinary_gmon_out_still_needs_most_samples_in_its_binary(self):
        counts = [0] * ((0x26040 - 0x1000) // 4)
        counts[1], counts[-1] = 700, 300
        arc = struct.pack("<B3I", 1, 0x26010, 0x26020, 1)
        for data in (encode_gmon(encode_histogram(0x1000, 0x26040, counts)), encode_openocd_gmon(COUNTS) + arc):
            self.write("gmon.out", data)
            self.assertIn("70% of the samples lie outside", self.failure("flat", "app.elf", "gmon.out"))

    def test_a_dynamically_linked_program_is_no_image(self):
        self.assertIn("demo: its code ends at", self.failure("flat", CORPUS / "gmon/arm-thumb/demo", "gmon.out"))

    def test_a_symbol_list_cannot_serve_an_ordinary_gmon_out(self):
        self.write("demo.nm", self.tool("llvm-nm", "-n", DEMO))
        self.assertIn("give the executable", self.failure("flat", "demo.nm", DEMO.with_name("gmon.out")))

    def test_an_unverifiable_image_that_is_newer_than_its_capture(self):
        for capture in ("gmon.out", "samples.pcs"):
            os.utime(self.tmp / capture, (1_600_000_000, 1_600_000_000))
            for age_seconds, expects_warning in ((-60, False), (60, True)):
                os.utime(self.tmp / "app.elf", (1_600_000_000 + age_seconds,) * 2)
                warnings = self.run_profkit("flat", "app.elf", capture).stderr
                self.assertEqual("app.elf is newer than the capture" in warnings, expects_warning, warnings)
        os.utime(self.write("demo.out", DEMO.with_name("gmon.out").read_bytes()), (1_600_000_000, 1_600_000_000))
        self.assertNotIn("newer", self.run_profkit("flat", DEMO, "demo.out").stderr)


class Overlays(FirmwareCase):
    def test_overlay_sections(self):
        self.link_image("app.elf", format_section(".text", ["main"]) + format_section(".bank_a", ["decode"], 16)
                        + format_section(".bank_b", ["erase"]),
                        "SECTIONS { .text 0x1000 : { *(.text) }\n"
                        "OVERLAY 0x20000000 : AT (0x2000) { .bank_a { *(.bank_a) } .bank_b { *(.bank_b) } } }")
        self.write("samples.pcs", format_count_lines({0x1000: 1, 0x20000004: 2, 0x20000014: 4}))
        self.run_profkit("import", "runs.db", "app.elf", "samples.pcs")
        for inputs in (["app.elf", "samples.pcs"], ["runs.db"], ["runs.db", "app.elf", "--by", "line"]):
            self.assertEqual(self.read_sample_counts(*inputs),
                             {"main": 1, "[ambiguous: decode or erase]": 2, "erase": 4})
            self.assertIn("overlays share addresses", self.run_profkit("flat", *inputs).stderr)
        for arguments in (["app.elf", "samples.pcs"], ["app.elf", "samples.pcs", "--asm"], ["runs.db"]):
            text = self.output("annotate", *arguments, "--function", "ambiguous")
            self.assertIn("overlays or images share these addresses", text)
            self.assertNotIn("-g", text)

    def test_images_that_share_addresses(self):
        self.build_image("a.elf", 0x20000000, ["decode"])
        self.build_image("b.elf", 0x20000000, ["erase", "verify"])
        self.write("samples.pcs", format_count_lines({0x20000004: 2, 0x20000024: 4}))
        self.run_profkit("import", "runs.db", "a.elf", "b.elf", "samples.pcs")
        for inputs in (["b.elf", "a.elf", "samples.pcs"], ["runs.db"]):
            self.assertEqual(self.read_sample_counts(*inputs), {"[ambiguous: decode or erase]": 2, "verify": 4})


class Histograms(ApplicationCase):
    def test_the_range_of_a_halted_core_wraps(self):
        self.write("gmon.out", encode_openocd_gmon({0x26004: 200, HALTED_PC: 3}))
        self.run_profkit("import", "runs.db", "app.elf", "gmon.out")
        self.run_profkit("sum", "gmon.out")
        for inputs in (["app.elf", "gmon.out"], ["runs.db"], ["app.elf", "gmon.sum"]):
            self.assertEqual(self.read_sample_counts(*inputs), {"filter": 200, "[halted]": 3})

    def test_disjoint_ranges_sum_to_the_same_bytes_in_any_order(self):
        self.build_radio()
        rng = random.Random(3)
        paths = [self.write(f"part{index}", encode_openocd_gmon({address: count}))
                 for index, (address, count) in enumerate(COUNTS.items())]
        self.run_profkit("gprof", "-s", "app.elf", *paths[1:])
        self.assertEqual(self.read_sample_counts("app.elf", "gmon.sum"), {"filter": 200, "control": 100})
        expected_bytes = self.run_profkit("sum", *paths, "-o", "-").bytes
        for jobs in (1, 2, 3):
            rng.shuffle(paths)
            self.assertEqual(self.run_profkit("sum", *paths, "--jobs", jobs, "-o", "-").bytes, expected_bytes)
        self.assertEqual(self.read_sample_counts("app.elf", "radio.elf", self.write("all", expected_bytes)),
                         EXPECTED_COUNTS)

    def test_overlapping_ranges_are_not_summed(self):
        self.write("wide", encode_gmon(encode_histogram(0x26000, 0x26008, [1, 2, 3, 4])))
        self.assertIn("0x26000-0x26008", self.failure("sum", "gmon.out", "wide"))

    def test_esp_idf_bins_are_exactly_4_bytes(self):
        names = [f"f{index}" for index in range(9)]
        self.link_image("app.elf",
                        ".globl _gprof_text_start\n.text\n_gprof_text_start:\n" + format_section(".text", names, 4),
                        "SECTIONS { .text 0x1000 : { *(.text) } }")
        self.write("gmon.out", encode_gmon(encode_histogram(0x1000, 0x1024, [*range(1, 10), 0])))
        self.run_profkit("import", "runs.db", "app.elf", "gmon.out")
        for inputs in (["app.elf", "gmon.out"], ["runs.db", "app.elf"]):
            self.assertEqual(self.read_sample_counts(*inputs), dict(zip(names, range(1, 10))))

    def test_conversion_to_gmon_has_a_histogram_for_each_memory_region(self):
        self.link_image("app.elf", format_section(".text", ["main"]) + format_section(".ram", ["flash_write"]),
                        "SECTIONS { .text 0x1000 : { *(.text) } .ram 0x60000000 : { *(.ram) } }")
        self.write("samples.pcs", format_count_lines({0x1004: 3, 0x60000004: 4}))
        self.run_profkit("convert", "app.elf", "samples.pcs", "--rate", "1000", "--to", "gmon", "-o", "copy")
        self.assertLess((self.tmp / "copy").stat().st_size, 1000)
        self.assertEqual(column(self.rows("flat", "app.elf", "copy")), {"main": 3e6, "flash_write": 4e6})
