"""gator captures: their samples, counters and annotations."""
import random
import shutil
import struct
import zipfile
from collections import Counter

from perf_files import (HARDWARE, IN_USER, KERNEL, RAW, TRACEPOINT, USUAL, attr, attrs_frame, captured_xml, comm,
                        data_frame, frame, mmap, packed, sample, summary_frame)
from support import CORPUS, Case, column, parse_tsv

GATOR = CORPUS / "gator"
DATA = "0000000000"


def symbols(case):
    if case.name.endswith("flat"):  # the binaries are inside
        return []
    return ["--symbols", CORPUS / ("demo" if case.name[4:7] in ("780", "950") else "pprof/android-arm/host")]


def own(rows):
    return column([row for row in rows if row["module"] in ("demo", "libcodec.so") and row["function"][0] != "["])


def cases(table):
    return [(path.parent, parse_tsv(path.read_text())) for path in sorted(GATOR.glob(f"*/{table}"))]


class Corpus(Case):
    def test_samples_of_folders_zips_and_stores(self):
        for case, expected in cases("expected.tsv"):
            for capture in case.glob("capture.apc*"):
                with self.subTest(capture=capture):
                    rows = self.rows("flat", capture, *symbols(case), "--metric", "samples")
                    self.assertEqual(own(rows), own(expected))
                    self.assertEqual(sum(column(rows).values()), sum(column(expected).values()))
                    store = f"{case.name}{capture.suffix}.db"
                    self.run_profkit("import", store, capture, *symbols(case))
                    self.assertEqual(column(self.rows("flat", store, "--metric", "samples")), column(rows))
                    for part in ([], ["--series"], ["--markers"]):
                        allow_empty = part == ["--markers"] and not (case / "annotations.tsv").exists()
                        self.assertEqual(self.rows("counters", store, *part, allow_empty=allow_empty),
                                         self.rows("counters", capture, *part, allow_empty=allow_empty))

    def test_stacks(self):
        def of_the_demo(text, known):
            stacks = Counter()
            for names, count in (line.rsplit(" ", 1) for line in text.splitlines()):
                stacks[tuple(name for name in names.split(";") if name in known)] += int(count)
            return stacks

        for path in sorted(GATOR.glob("*/expected.folded")):
            with self.subTest(path.parent.name):
                known = {"main", *own(parse_tsv(path.with_name("expected.tsv").read_text()))}
                got = self.output("convert", "--to", "folded", path.with_name("capture.apc"), *symbols(path.parent),
                                  "--metric", "samples")
                self.assertEqual(of_the_demo(got, known), of_the_demo(path.read_text(), known))

    def test_threads(self):
        for case, expected in cases("threads.tsv"):
            with self.subTest(case.name):
                for group, key in (("thread", "tid"), ("process", "pid")):
                    rows = self.rows("flat", case / "capture.apc", "--by", group, "--metric", "samples")
                    self.assertEqual(column(rows, key=key), column(expected, key=key))
                    if group == "thread":
                        self.assertEqual(column(rows, key="thread"), column(expected, key="name"))

    def test_counters(self):
        for case, expected in cases("counters.tsv"):
            rows = {row["counter"]: row for row in self.rows("counters", case / "capture.apc") if row["unit"] != "s/s"}
            self.assertEqual(rows.keys() - {"Demo: Frames"}, {f"{want['title']}: {want['name']}" for want in expected})
            for want in expected:
                with self.subTest(case=case.name, counter=want["type"]):
                    got, scale = rows[f"{want['title']}: {want['name']}"], 1e9 if want["units"] == "s" else 1
                    self.assertEqual([got["unit"], got["count"], got["kind"] == "delta"],
                                     [want["units"], want["values"], want["class"] == "delta"])
                    pairs = [("min", "min"), ("max", "max")] + [("integral", "sum")] * (want["class"] == "delta")
                    for ours, theirs in pairs:
                        self.assertAlmostEqual(float(got[ours]) * scale, int(want[theirs]), delta=0.01)

    def test_annotations(self):
        for case, expected in cases("annotations.tsv"):
            with self.subTest(case.name):
                rows = self.rows("counters", case / "capture.apc", "--markers")
                notes = [row for row in expected if row["kind"] == "marker" or row["kind"] == "text" and row["text"]]
                self.assertEqual([(round(float(row["seconds"]) * 1e9), row["tid"], row["text"]) for row in rows],
                                 [(int(row["time_ns"]), row["tid"], row["text"]) for row in notes])
                ends = {round((float(row["seconds"]) + float(row["duration"] or 0)) * 1e9) for row in rows}
                self.assertLessEqual({int(row["time_ns"]) for row in expected if row["kind"] == "text" and not row["text"]}, ends)

    def test_a_programs_own_counter_and_channel_names(self):
        capture = GATOR / "perf780-annotations/capture.apc"
        values = self.rows("counters", capture, "--series", "--counter", "Frames")
        self.assertEqual([(row["seconds"], row["value"]) for row in values], [("0.203332866", "100"), ("0.493011993", "300")])
        self.assertRegex(self.output("counters", capture), r"Runs: Children +long run é")


class Damage(Case):
    def copy(self, case):
        return shutil.copytree(GATOR / case / "capture.apc", self.tmp / f"{case}.apc")

    def test_a_cut_off_capture_gives_what_is_whole(self):
        for case, whole in (("ko19-nexus5", 6481), ("perf780-threads", 1915)):
            capture = self.copy(case)
            data = (capture / DATA).read_bytes()
            (capture / DATA).write_bytes(data[:len(data) * 2 // 3])
            done = self.run_profkit("flat", capture, "--metric", "samples", "--format", "tsv")
            self.assertIn("cut off", done.stderr)
            self.assertTrue(whole / 3 < sum(column(parse_tsv(done.stdout)).values()) < whole)

    def test_a_cut_off_zip_is_called_so(self):
        data = (GATOR / "ko17-flat/capture.apc.zip").read_bytes()
        self.assertRegex(self.failure("flat", self.write("cut.zip", data[:-200])), "zip.*cut off")

    def test_a_text_mode_transfer_is_named(self):
        for case in ("ko17-flat", "perf950-stacks"):
            capture = self.copy(case)
            data = (capture / DATA).read_bytes()
            for old, new in ((b"\n", b"\r\n"), (b"\r\n", b"\n"), (b"\n", b"\r\r\n")):
                (capture / DATA).write_bytes(data.replace(old, new))
                self.assertIn("text-mode transfer", self.failure("flat", capture))

    def test_protocols_that_are_too_new_or_too_old(self):
        capture = self.copy("perf950-stacks")
        xml, rows = (capture / "captured.xml").read_text(), self.rows("flat", capture)
        (capture / "captured.xml").write_text("\ufeff" + xml.replace('"950"', '"1010"').replace("\n", "\r\n"))
        done = self.run_profkit("flat", capture, "--format", "tsv")
        self.assertIn("protocol 1010 is newer", done.stderr)
        self.assertEqual(parse_tsv(done.stdout), rows)
        (capture / "captured.xml").write_text(xml.replace('"950"', '"13"'))
        self.assertIn("protocol 13 is older", self.failure("flat", capture))
        (capture / "captured.xml").unlink()
        self.assertIn("captured.xml is missing", self.failure("flat", capture))

    def test_data_that_goes_on_in_a_second_file(self):
        capture = self.copy("ko22-stacks")
        data, rows = (capture / DATA).read_bytes(), self.rows("flat", capture)
        (capture / DATA).write_bytes(data[:5001])
        self.assertNotEqual(self.rows("flat", capture, allow_empty=True), rows)
        (capture / "0000000001").write_bytes(data[5001:])
        self.assertEqual(self.rows("flat", capture), rows)

    def test_a_zip_of_two_captures_is_refused(self):
        with zipfile.ZipFile(self.tmp / "two.zip", "w") as archive:
            for name in "ab":
                archive.writestr(f"{name}.apc/{DATA}", b"")
        self.assertIn("2 captures", self.failure("flat", "two.zip"))

    def test_changed_bytes_never_crash(self):
        chance = random.Random(6)
        for case in ("ko17-flat", "ko22-stacks", "perf22-linux34", "perf780-annotations", "perf950-group"):
            capture = self.copy(case)
            original = (capture / DATA).read_bytes()
            self.assertTrue(column(self.rows("flat", capture)), case)
            for attempt in range(8):
                data = bytearray(original)
                for _ in range(20):
                    data[chance.randrange(len(data))] = chance.randrange(256)
                (capture / DATA).write_bytes(data)
                self.run_profkit(["flat", "counters"][attempt % 2], capture, status={0, 1})


class Built(Case):
    def capture(self, protocol, frames, name="made.apc", **xml):
        self.write(f"{name}/captured.xml", captured_xml(protocol, **xml))
        return self.write(f"{name}/{DATA}", b"".join(frames)).parent

    def test_every_layout_of_perf_frames(self):
        for protocol in (18, 19, 20, 21, 231, 690, 950):
            with self.subTest(protocol):
                capture = self.capture(protocol, [
                    data_frame(protocol, 1, [sample(0x1008, 30, chain=[IN_USER, 0x1008, 0x2008])]),
                    data_frame(protocol, 0, [mmap("/none/a", 0x1000, time=10), mmap("/none/b", 0x2000, time=20)]),
                    attrs_frame({1: attr()}), summary_frame(protocol)])
                done = self.run_profkit("convert", "--to", "folded", capture)
                self.assertEqual(done.stdout, "[b];[a] 1000\n")
                self.assertNotIn("whole records", done.stderr)
                self.assertEqual(column(self.rows("flat", capture, "--by", "cpu"), key="cpu"), {"1": 1000})

    def test_each_clusters_timer_is_part_of_one_profile(self):
        capture = self.capture(780, [summary_frame(780), attrs_frame({1: attr(), 2: attr()}),
                                     data_frame(780, 0, [sample(1)]), data_frame(780, 4, [sample(1, event=2)])])
        self.assertIn("2.00 us of CPU time in 2 samples", self.output("flat", capture))

    def test_a_thread_name_ties_perfs_clock_to_the_start(self):
        records = [sample(1, 7 * 10**9), comm("gds-0002500000-", time=7 * 10**9 + 10**8), sample(1, 8 * 10**9)]
        capture = self.capture(690, [summary_frame(690), attrs_frame({1: attr()}), data_frame(690, 0, records)])
        for part in ("2.39:2.41", "3.39:3.41"):
            self.assertEqual(column(self.rows("flat", capture, "--time", part)), {"[unknown]": 1000})

    def test_kernel_symbols_in_the_capture(self):
        base = 0xFFFFFF8008000000
        listed = f"{base:x} T _text\n{base + 64:x} T schedule\n{base + 128:x} T _etext\n{base + 512:x} t poll\t[wlan]\n"
        capture = self.capture(780, [summary_frame(780), attrs_frame({1: attr()}),
                                     frame(packed(11, 0, 9) + listed.encode() + b"\0"),
                                     data_frame(780, 0, [sample(base + at, mode=KERNEL) for at in (70, 200, 520)])])
        self.assertEqual({(row["function"], row["module"]) for row in self.rows("flat", capture)},
                         {("schedule", "[kernel.kallsyms]"), ("[kernel.kallsyms]",) * 2, ("poll", "[wlan]")})

    def test_frequencies_come_from_a_tracepoint(self):
        text = ("name: cpu_frequency\nID: 77\nformat:\n\tfield:u32 state;\toffset:4;\tsize:4;\tsigned:0;\n"
                "\tfield:u32 cpu_id;\toffset:8;\tsize:4;\tsigned:0;\n")
        change = sample(0, 2 * 10**9, event=4, after=struct.pack("<IIII", 12, 0, 1_500_000, 3))
        capture = self.capture(
            780, [summary_frame(780, 10**9, nosync=""), attrs_frame({1: attr(), 4: attr(TRACEPOINT, 77, USUAL | RAW)}),
                  frame(packed(11, 0, 3) + text.encode() + b"\0" + packed(10, 0, 3, 4, 300_000_000, -1)),
                  data_frame(780, 0, [change])], counters='<counter key="0x4" type="A53_freq"/>')
        self.write("made.apc/events.xml", '<events><category><event counter="${cluster}_freq" title="Clock" '
                   'name="Frequency" class="absolute" per_cpu="yes" units="Hz"/></category></events>')
        rows = self.rows("counters", capture, "--series")
        self.assertEqual([(float(row["seconds"]), row["cpu"], row["value"]) for row in rows],
                         [(0, "3", "300000000"), (1, "3", "1500000000")])

    def test_sampling_on_a_hardware_counter(self):
        counter = '<counter key="0x1" type="A53_cnt0" count="500" title="Cache" name="Refill"/>'
        wrapped = self.capture(780, [summary_frame(780), attrs_frame({1: attr(HARDWARE + 8)}),
                                     data_frame(780, 0, [sample(1, period=500)])], counters=counter)
        driven = self.capture(22, [summary_frame(22), frame(packed(2, 0, 10, 0, 1, 1, -1, 64, 1))], "ko.apc",
                              kind="Gator", counters=counter)
        for capture in (wrapped, driven):
            self.assertIn("500 Cache: Refill in 1 sample", self.output("flat", capture))

    def test_an_unknown_message_loses_only_the_rest_of_its_frame(self):
        capture = self.capture(22, [summary_frame(22), frame(packed(3, 0, 1, 5, "libkept.so", 99, 1, 6, "liblost.so")),
                                    frame(packed(2, 0, 10, 0, 1, 1, 5, 64, 1, 20, 0, 1, 1, 6, 64, 1))], kind="Gator")
        done = self.run_profkit("flat", capture, "--format", "tsv")
        self.assertEqual(column(parse_tsv(done.stdout)), {"[libkept.so]": 10**6, "[unknown]": 10**6})
        self.assertIn("The rest of 1 frame", done.stderr)

    def test_each_capture_is_named_by_the_binaries_inside_it(self):
        captures = [GATOR / "ko17-flat/capture.apc.zip", GATOR / "perf780-flat/capture.apc"]
        apart = sum((Counter(own(self.rows("flat", each, "--metric", "samples"))) for each in captures), Counter())
        self.assertLessEqual({"render", "codec_encode"}, apart.keys())
        self.assertEqual(own(self.rows("flat", *captures, "--metric", "samples")), apart)
