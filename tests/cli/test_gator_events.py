"""gator's clusters, metrics, option sets, jobs, activity and scheduler records."""
import struct

from event_files import MS, SWITCH_FORMAT, SWITCH_ID, raw_data
from perf_files import (GROUP_WITH_IDS, IN_USER, PERIOD, RAW, READ, SOFTWARE, TRACEPOINT, USUAL, attr, attrs_frame,
                        captured_xml, data_frame, event_record, frame, mmap, packed, record, sample, summary_frame,
                        words)
from support import Case, column

PMU = 8
COLOR = b"\x1b\xff\0\0"


def counter(key, kind, **more):
    attributes = "".join(f' {name}="{value}"' for name, value in more.items())
    return f'<counter key="{key:#x}" type="{kind}"{attributes}/>'


def counter_set(cluster, events):
    return f'<category counter_set="{cluster}_cnt" per_cpu="yes">{events}</category>'


def annotations(pid, messages):
    """`messages` are (code, body)."""
    return frame(packed(10, pid) + b"ANNOTATE 5\n" + struct.pack("<IIB", pid, pid, 1) +
                 b"".join(struct.pack("<BI", code, len(body)) + body for code, body in messages))


def define_counter(number, name, kind=2):
    return 8, packed(number, 0, kind, 1, 1, *[0] * 5, 0, 1) + COLOR + f"App\0{name}\0\0".encode()


def counter_values(values):
    """`values` are (milliseconds, core, key, value)."""
    return frame(packed(4) + b"".join(packed(ms * MS, *rest) for ms, *rest in values))


class GatorCase(Case):
    def capture(self, frames, counters="", events="", protocol=950, kind="Perf"):
        self.write("made.apc/captured.xml", captured_xml(protocol, kind, counters))
        self.write("made.apc/events.xml", f"<events>{events}</events>")
        return self.write("made.apc/0000000000", summary_frame(protocol, nosync="") + b"".join(frames)).parent

    def integrals(self, path, *arguments):
        return column(self.rows("counters", path, *arguments), "integral", "counter")

    def costs(self, path, metric, *arguments, key="function"):
        return column(self.rows("flat", path, "--metric", metric, *arguments), key=key)


class Identity(GatorCase):
    def test_clusters_are_joined_and_codes_are_not(self):
        members = {2: ("A55_cnt0", 6), 3: ("A55_cnt1", 7), 4: ("A76_cnt3", 7), 5: ("A76_cnt0", 8), 6: ("A55_cnt2", 8)}
        names = "".join(f'<event event="{code}" title="T" name="{name}"/>'
                        for code, name in ((6, "X"), (7, "X"), (8, "Y")))
        path = self.capture(
            [attrs_frame({key: attr(PMU + kind.startswith("A76"), code) for key, (kind, code) in members.items()}),
             data_frame(950, 0, [sample(1, key * MS, event=key, period=10**(key - 2)) for key in members])],
            "".join(counter(key, kind, event=code, count=1) for key, (kind, code) in members.items()),
            counter_set("A55", names) + counter_set("A76", names))
        expected = {"T: X (0x6)": 1, "T: X (0x7)": 110, "T: Y": 11000}
        self.assertEqual(self.integrals(path), expected)
        self.assertEqual({name: self.costs(path, name)["[unknown]"] for name in expected}, expected)

    def test_a_programs_counter_belongs_to_its_process(self):
        path = self.capture([annotations(pid, [define_counter(1, "Queue"), (9, packed(MS, 0, 1, value))])
                             for pid, value in ((21, 10), (22, 1000))])
        self.assertEqual([(row["counter"], row["tid"], row["mean"]) for row in self.rows("counters", path)],
                         [("App: Queue", "21", "10"), ("App: Queue", "22", "1000")])

    def test_an_option_is_part_of_the_name(self):
        options = ('<option_set name="Port"><option event_delta="0x00" name="S0"/>'
                   '<option event_delta="0x60" name="S3"/>'
                   '</option_set><option_set name="Other"><option event_delta="0x60" name="M0"/></option_set>'
                   '<event event="0x01" option_set="Port" title="CCI" name="Reads"/>'
                   '<event event="0x14" option_set="Other" title="CCI" name="Retries"/>')
        path = self.capture([counter_values([(1, 0, key, key) for key in (3, 4, 5)])],
                            "".join(counter(3 + index, f"CCI_cnt{index}", event=code)
                                    for index, code in enumerate((0x01, 0x61, 0x74))), counter_set("CCI", options))
        self.assertEqual(self.integrals(path), {"CCI: Reads (S0)": 3, "CCI: Reads (S3)": 4, "CCI: Retries (M0)": 5})

    def test_amounts_that_were_sampled_at_a_frequency_are_estimates(self):
        at_frequency = bytearray(attr(SOFTWARE, 2))
        at_frequency[41] |= 4
        path = self.capture([attrs_frame({3: bytes(at_frequency), 4: attr(SOFTWARE, 5)}),
                             data_frame(950, 0, [sample(1, MS, event=key, period=70) for key in (3, 4)])],
                            counter(3, "a", title="Faults", name="All") + counter(4, "b", title="Faults", name="Minor"))
        self.run_profkit("import", "store.db", path)
        for source in (path, "store.db"):
            self.assertEqual([(row["counter"], row["estimate"]) for row in self.rows("counters", source)],
                             [("Faults: All", "yes"), ("Faults: Minor", "no")])
        self.assertRegex(self.output("counters", path), r"(?s)Faults: All [^\n]* ~70 .*Minor [^~]*\n~ .*estimate")


class Metrics(GatorCase):
    EVENTS = ('<category><event counter="N1_metric_ipc" title="General" name="IPC"/>'
              '<event counter="N1_metric_l1d_cache_mpki" title="Cache" name="MPKI"/></category>' +
              counter_set("N1", '<event event="0x03" title="L1D" name="Refill"/>'))
    COUNTERS = counter(20, "N1_metric_ipc") + counter(21, "N1_metric_l1d_cache_mpki")
    TERMS = frame(packed(11, 0, 13, 20, 0x11, 2, 1, 13, 20, 8, 3, 0,
                         13, 21, 0x11, 2, 1, 13, 21, 8, 3, 0, 13, 21, 3, 4, 0))

    def check_metrics(self, attributes, samples):
        path = self.capture([attrs_frame({1: attr(), **attributes}), self.TERMS,
                             data_frame(950, 0, [mmap("/none/a", 0x1000, time=1), sample(0x1000, MS), *samples])],
                            self.COUNTERS, self.EVENTS)
        self.assertEqual([self.costs(path, name) for name in ("cycles", "instructions", "L1D: Refill")],
                         [{"[a]": 1000}, {"[a]": 2000}, {"[a]": 6}])
        means = column(self.rows("counters", path), "mean", "counter")
        self.assertEqual([means["General: IPC"], means["Cache: MPKI"], self.integrals(path)["cycles"]], [2, 3, 1000])
        self.assertRegex(self.output("info", path),
                         r"(?s)of CPU time.*metric: General: IPC, from cycles, instructions\n")

    def test_events_with_samples_of_their_own(self):
        self.check_metrics({2: attr(PMU, 0x11), 3: attr(PMU, 8), 4: attr(PMU, 3)},
                           [sample(0x1000, 2 * MS, event=key, period=period)
                            for key, period in ((2, 1000), (3, 1000), (3, 1000), (4, 6))])

    def test_a_strobed_group(self):
        def leader(ms, *totals):
            readings = words(3, *(word for key, total in enumerate(totals, 2) for word in (total, key)))
            return record(9, struct.pack("<QQIIQ", 2, 0x1000, 1, 1, ms * MS) + readings + words(0))

        self.check_metrics({key: attr(PMU, code, USUAL & ~PERIOD | READ, 900 * (key == 2), GROUP_WITH_IDS)
                            for key, code in ((2, 0x11), (3, 8), (4, 3))},
                           [leader(2, 900, 1700, 5), leader(3, 1000, 2000, 6)])


class Timeline(GatorCase):
    def test_jobs_are_spans_on_their_tracks(self):
        path = self.capture([
            annotations(7, [(16, packed(1, 2, 22 * MS)), (13, packed(1) + b"View"), (11, packed(1, 1, -1) + b"Codec"),
                            (11, packed(1, 5, 1) + b"Audio"), (14, packed(1, 2, 5, 2 * MS) + COLOR + b"decode"),
                            (12, packed(1, 3, 1, 4 * MS, 3 * MS) + COLOR + packed(-1, 2, 8, 9) + b"mix"),
                            (14, packed(6, 2, 9, 30 * MS) + COLOR + b"open"), (1, packed(40 * MS, 0) + b"waiting")]),
            counter_values([(100, 0, 3, 1)])], counter(3, "a", title="Memory", name="Free"))
        self.assertEqual([(row["text"], row["channel"], float(row["duration"]))
                          for row in self.rows("counters", path, "--markers")],
                         [("decode", "View: Codec: Audio", 0.02), ("mix", "View: Codec", 0.003), ("open", "6: 9", 0.07),
                          ("waiting", "0", 0.06)])

    def test_activity_is_the_time_for_which_a_unit_is_busy(self):
        def job_slot_event(ms, slot, change):
            return sample(1, ms * MS, event=3, after=raw_data(struct.pack("<8xI", change << 24 | slot << 16)))

        units = {3: "fragment", 4: "vertex", 5: "opencl"}
        path = self.capture(
            [attrs_frame({3: attr(TRACEPOINT, 9, USUAL | RAW)}),
             data_frame(950, 0, [job_slot_event(*each) for each in ((1, 1, 1), (2, 1, 1), (4, 1, 2), (9, 1, 2))]),
             frame(packed(13, 2, 3 * MS, 0, 5, 1, 7, 0, 2, 5 * MS, 0, 5, 0, 0, 0)),
             annotations(7, [define_counter(1, "DMA", 3),
                             (10, packed(MS, 0, 1, 4, 7)), (10, packed(6 * MS, 0, 1, 0, 7))])],
            "".join(counter(key, f"ARM_Mali-G_{name}", title="GPU", name=name, **{"class": "activity"})
                    for key, name in units.items()))
        self.assertEqual(self.integrals(path), {"GPU: vertex": 0.008, "GPU: opencl": 0.002, "App: DMA": 0.005})

    def test_info_counts_what_is_not_read(self):
        path = self.capture([frame(packed(9, 1, 1, 0)), frame(packed(40)), frame(packed(15, 0)),
                             frame(packed(10, 3) + b"FTRACE V2\n"), annotations(7, [(15, packed(1)), (99, b"")])])
        text = self.output("info", path)
        self.assertIn("records not needed: clock synchronization frame (1)\n", text)
        self.assertIn("records not read: frame type 40 (1), idle state frame (1), ftrace stream (1), "
                      "job dependencies (1), annotation type 99 (1)\n", text)


class Scheduler(GatorCase):
    def test_switch_samples_have_the_stacks_of_waits_and_are_not_cpu_time(self):
        fields = raw_data(struct.pack("<8xiii", 0, 1, 1))
        resume = raw_data(struct.pack("<8xiii", 1, 0, 0))
        sources = {
            attr(SOFTWARE, 3, period=1): [sample(0x1000, 2 * MS, event=2, chain=[IN_USER, 0x1000]),
                                          event_record(14, b"", 2 * MS, 1, 0x2000),
                                          event_record(14, b"", 9 * MS, 1, 0)],
            attr(TRACEPOINT, SWITCH_ID, USUAL | RAW): [sample(0x1000, 2 * MS, event=2, after=fields),
                                                       sample(0, 9 * MS, 0, event=2, after=resume)]}
        for attribute, records in sources.items():
            path = self.capture([attrs_frame({1: attr(), 2: attribute}),
                                 frame(packed(11, 0, 3) + SWITCH_FORMAT + b"\0"),
                                 data_frame(950, 0, [mmap("/none/a", 0x1000, time=1), sample(0x5000, MS), *records])])
            self.assertEqual([self.costs(path, metric) for metric in ("cpu", "blocked")],
                             [{"[unknown]": 1000}, {"[a]": 7 * MS}])

    def test_the_drivers_switches_in_each_protocol(self):
        switches = {0: [(0, 5, 0), (10, 6, 1), (14, 0, 0), (30, 6, 0)], 1: [(13, 5, 0), (40, 0, 2)]}
        for protocol in (18, 19, 20, 22):
            def encode(ms, tid, state, has_process=protocol <= 18):
                return packed(1, ms * MS, *([5, tid, 0] if has_process else [tid]), state)

            links = b"".join(packed(4 if protocol <= 20 else 1, 0, 0, 5, tid) for tid in (5, 6) if protocol > 18)
            path = self.capture([*(frame(packed(7, core) + b"".join(encode(*each) for each in changes))
                                   for core, changes in switches.items()),
                                 frame((packed(3, 0) if protocol <= 20 else packed(13)) + links)],
                                protocol=protocol, kind="Gator")
            with self.subTest(protocol):
                self.assertEqual([self.costs(path, metric, "--by", "thread", key="tid")
                                  for metric in ("preempted", "blocked")],
                                 [{"5": 3 * MS}, {"6": 16 * MS}])
                self.assertEqual(self.costs(path, "off-cpu", "--by", "process", key="pid"), {"5": 19 * MS})
                self.assertEqual(self.integrals(path, "--cpu", 0)["CPU Activity: Idle"], 0.016)
