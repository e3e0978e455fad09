"""Lists of raw PC samples."""
import gzip
import random
from collections import Counter

from firmware_support import HALTED_PC, FirmwareCase
from support import CORPUS, column

FIRMWARE = CORPUS / "gmon/openocd/firmware.elf"
FUNCTION_RANGES = {"filter": (0x800001C, 0x8000034), "crc": (0x8000034, 0x800004C)}
# By layout: the header, the line of a sample, and that of a sleeping core.
SAMPLE_LAYOUTS = {
    "prefixed": ("", "{address:#010x}\n", "sleep\n"),
    "bare": ("", "{address:08X}\r\n", "00000000\r\n"),
    "titled": ("\ufeffSWO capture of board 7\n\n# core 0\n", "  {address:#x} \n\n", "0x0\n"),
    "orbuculum pipe": ("1,5,Enter,SysTick\n", "2,{index},{address:#010x}\n4,1,0x20000000\n", "2,{index},**SLEEP**\n"),
    "orbuculum README": ("", "2,{address:#010x}\n1,Enter,SysTick\n", "2,**SLEEP**\n"),
    "orbzmq": ("", "{index},{address:#010x}\n", "{index},**SLEEP**\n"),
    "pyOCD": ("[0] ITM: port=0 data=0x41\n", "[{index}] DWT: PC={address:#010x}\n", "[{index}] DWT: PC=0x00000000\n"),
    "itm-decode": ("Overflow\n", "PeriodicPcSample {{ pc: Some({address}) }}\n", "PeriodicPcSample {{ pc: None }}\n"),
    "mdw": ("", "0xe000101c: {address:08x} \n", "0xe000101c: 00000000\n"),
    "SWV log": ('" 0";"ITM Port 1";"5";"1";"0,1 s";""\n', '" {index}";"PC Sample";"{address:#x}";"9 ?";"?";""\n',
                '" {index}";"PC Sample";"Sleep";"9";"0,1 s";""\n'),
    "CSV": ("Timestamp[ns],Function,Address\n", '{index},"f(a, ""b"")",{address:08x}\n', "{index},,idle\n"),
    "timed": ("", "{index}.5 {address:#x}\n", "{index}.5 sleep\n"),
}
COUNT_LAYOUTS = {
    "blank": ("", "{address:x} {count}\n"),
    "comma": ("", "{address:#x}, {count}\n"),
    "uniq -c": ("", "{count:7} {address:#010x}\n"),
    "TSV": ("Samples\tPC (hex)\n", "{count}\t{address:#x}\n"),
    "grouped": ("Export\n\naddress;count;\n", '{address:#x};"{count:,}.0";\n;;\n'),
    "exponent": ("pc,count\n", "{address:#x},{count:.3E}\n"),
    "decimal": ("pc,hits\n", "{address},{count}\n"),
}


class PcSamples(FirmwareCase):
    def generate_counts(self, rng):
        """Returns counts by address, and the same by function."""
        counts, expected_counts = Counter(), Counter()
        for name, (start, end) in FUNCTION_RANGES.items():
            for address in (start, *rng.sample(range(start, end, 2), 3)):
                count = rng.randint(1, 30)
                counts[address] += count
                expected_counts[name] += count
        return counts, expected_counts

    def test_every_layout_with_a_line_per_sample(self):
        rng = random.Random(2)
        for layout, (header, sample_line, sleep_line) in SAMPLE_LAYOUTS.items():
            counts, expected_counts = self.generate_counts(rng)
            addresses = [*counts.elements(), *[None] * 20, *[HALTED_PC] * 2]
            rng.shuffle(addresses)
            lines = [(sample_line if address else sleep_line).format(address=address, index=index)
                     for index, address in enumerate(addresses)]
            self.write("samples.txt", header + "".join(lines))
            with self.subTest(layout):
                self.assertEqual(self.read_sample_counts(FIRMWARE, "samples.txt"),
                                 {**expected_counts, "[idle]": 20, "[halted]": 2})

    def test_every_layout_with_counts(self):
        rng = random.Random(3)
        for layout, (header, line) in COUNT_LAYOUTS.items():
            counts, expected_counts = self.generate_counts(rng)
            self.write("samples.txt", header + "".join(line.format(address=address, count=101 * count)
                                                       for address, count in counts.items()).rstrip())
            with self.subTest(layout):
                self.assertEqual(self.read_sample_counts(FIRMWARE, "samples.txt"),
                                 {name: 101 * count for name, count in expected_counts.items()})

    def test_ozone_counts_executions(self):
        self.write("profile.csv", '"Function","Address","AsmCode","Is Conditional","Times Fetched","Times Executed"\n'
                                  '"filter","0800001C","MOVS R0, #0","0","12 000","11 500"\n')
        self.assertEqual(column(self.rows("flat", FIRMWARE, "profile.csv", "--metric", "executions")),
                         {"filter": 11500})

    def test_rate_gives_time(self):
        data = b"0x0800001c\n" * 3 + b"sleep\n"
        self.assertEqual(column(self.rows("flat", FIRMWARE, "-", "--rate", "2000", input=gzip.compress(data))),
                         {"filter": 1.5e6, "[idle]": 0.5e6})
        self.assertEqual(self.rows("flat", FIRMWARE, "-", input=data)[0]["unit"], "count")

    def test_an_invalid_line_is_reported_with_its_number(self):
        self.write("samples.txt", "0x0800001c\n" * 5000 + "0x08zz\n0x0800001c\n")
        self.assertRegex(self.failure("flat", FIRMWARE, "samples.txt"), "samples.txt: line 5001: .* found '0x08zz'")

    def test_a_truncated_last_line_is_a_warning(self):
        self.write("samples.txt", "0x0800001c\n" * 5 + "0x")
        self.assertIn("truncated", self.run_profkit("flat", FIRMWARE, "samples.txt").stderr)
        self.assertEqual(self.read_sample_counts(FIRMWARE, "samples.txt"), {"filter": 5})

    def test_utf_16_is_an_error_that_names_the_conversion(self):
        for encoding in ("utf-16-le", "utf-16-be"):
            self.write("samples.txt", "\ufeff0x0800001c\r\n".encode(encoding))
            self.assertIn("iconv -f UTF-16", self.failure("flat", FIRMWARE, "samples.txt"))

    def test_a_column_that_may_be_a_count_is_an_error(self):
        for text, expected_message in (("pc,weight\n0x0800001c,5\n", "column 'weight'"),
                                       ("5 0x0800001c\n", "count or a time")):
            self.assertIn(expected_message, self.failure("flat", FIRMWARE, self.write("samples.txt", text)))

    def test_other_text_formats_are_not_taken_for_samples(self):
        for text, expected_format in (("add 3\nface 4\nf1 5\n", "folded"),
                                      ("0x401000;0x402000 3\n0x401000 4\n", "folded"),
                                      ("time (ms),pc\n1000,1200\n2000,1300\n", "csv"),
                                      ("time (ms),mW\n1000,12\n2000,13\n", "csv")):
            self.assertIn(f"input.txt: {expected_format}", self.output("info", self.write("input.txt", text)))

    def test_a_directory_yields_only_files_that_say_they_are_samples(self):
        for name, text in {"a.pcs": "0x0800001c 1\n", "b.csv": "pc,count\n0x0800001c,2\n",
                           "breakpoints.txt": "0x0800001c 4\n"}.items():
            self.write(f"runs/{name}", text)
        self.assertEqual(self.read_sample_counts(FIRMWARE, "runs"), {"filter": 3})
