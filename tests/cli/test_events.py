"""The identity of events, the accounting of records, tracepoint fields and process names."""
import random
import shutil
import struct

from event_files import CLOCK, MS, event, named_capture, raw_data, sample, side_record, tracepoint_format
from perf_files import HARDWARE, RAW, SOFTWARE, TRACEPOINT, padded, record, words
from support import CORPUS, Case, column

ATOM, CORE = 10 << 32, 4 << 32


class EventCase(Case):
    def capture(self, *arguments, **options):
        return self.write("perf.data", named_capture(*arguments, **options))

    def costs(self, path, *arguments, key="function"):
        return column(self.rows("flat", path, *arguments), key=key)


class Identity(EventCase):
    def check_metrics(self, events, expected_totals):
        """Event n, from 0, has one sample of period 10**n, in perf.data and in its text."""
        samples = [sample("a", index, event_id=index + 1, period=10**index) for index in range(len(events))]
        text = "".join(f"app 1 1.{index}: {10**index} {name}: 1000 main (/none/a)\n"
                       for index, (name, _) in enumerate(events))
        for path in (self.capture(samples, events), self.write("script.txt", text)):
            for metric, total in expected_totals.items():
                with self.subTest(path=path.name, metric=metric):
                    self.assertEqual(sum(self.costs(path, "--metric", metric).values()), total)

    def test_an_event_on_several_pmus_is_one_metric(self):
        for names in (("cpu_atom/cycles/P", "cpu_core/cycles/P"), ("cpu_atom/cycles:Pu/", "cpu_core/cycles:Pu/"),
                      ("armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/")):
            events = [(names[0], event(HARDWARE, ATOM)), (names[1], event(HARDWARE, CORE))]
            self.check_metrics(events, {"cycles": 11, "samples": 2})

    def test_the_recorded_name_selects_the_event_of_one_pmu(self):
        for template in ("cpu_%s/cycles/", "cpu_%s/cycles/P", "cpu_%s/cycles:Pu/"):
            events = [(template % "atom", event(HARDWARE, ATOM)), (template % "core", event(HARDWARE, CORE))]
            self.check_metrics(events, {template % "atom": 1, template % "core": 10, "cycles": 11})
        self.assertIn("no metric 'cycles'", self.failure("flat", "perf.data", "--metric", "cycles,cpu_core/cycles:Pu/"))
        self.run_profkit("import", "runs.db", "perf.data")
        self.assertIn("'cycles' adds all PMUs", self.failure("flat", "runs.db", "--metric", "cpu_core/cycles:Pu/"))

    def test_unnamed_events_are_joined_by_their_code(self):
        events = [("", event(HARDWARE, pmu | code)) for pmu in (ATOM, CORE) for code in (0, 1)]
        path = self.capture([sample("a", index, event_id=index + 1, period=10**index) for index in range(4)], events)
        self.assertEqual([self.costs(path, "--metric", name) for name in ("cycles", "instructions")],
                         [{"[a]": 101}, {"[a]": 1010}])

    def test_modifiers_distinguish_events_on_each_pmu(self):
        events = [(f"{pmu}/cycles/{level}", event(HARDWARE, code))
                  for pmu, code in (("cpu_atom", ATOM), ("cpu_core", CORE)) for level in "uk"]
        self.check_metrics(events, {"cycles:u": 101, "cycles:k": 1010})

    def test_units_are_joined_only_with_others_of_their_kind(self):
        events = [(f"{unit}/clockticks/", event(20 + index)) for index, unit in enumerate(("imc_0", "imc_1", "cha_0"))]
        self.check_metrics(events, {"imc/clockticks/": 11, "cha/clockticks/": 100, "imc_1/clockticks/": 10})

    def test_two_periods_of_one_event_are_not_added(self):
        events = [(f"cycles/period={period}/", event(HARDWARE)) for period in (5, 7)]
        self.check_metrics(events, {"cycles/period=5/": 1, "cycles/period=7/": 10})

    def test_the_default_has_most_samples_and_the_header_names_the_others(self):
        events = [("cycles", event(HARDWARE)), ("instructions", event(HARDWARE, 1)), ("branches", event(HARDWARE, 4))]
        for counts, expected_default, other in (((3, 97), "instructions", "cycles (3 samples)"),
                                                ((100, 104), "cycles", "instructions (104 samples)")):
            samples = [sample("a", 1, event_id=index + 1) for index, count in enumerate(counts) for _ in range(count)]
            text = "".join(f"app 1 1.0: 5 {events[index][0]}: 1000 main (/none/a)\n" * count
                           for index, count in enumerate(counts))
            for path in (self.capture(samples, events), self.write("script.txt", text)):
                title, others = self.output("flat", path).splitlines()[:2]
                self.assertIn(f" {expected_default} in ", title)
                self.assertEqual(others, f"Also recorded, for --metric: {other}.")

    def test_every_sample_is_in_exactly_one_metric(self):
        generator = random.Random(17)
        for _ in range(5):
            codes = [(generator.choice([ATOM, CORE]), generator.randrange(2)) for _ in range(6)]
            path = self.capture([sample("a", index, event_id=index + 1, period=1 << index) for index in range(6)],
                                [("", event(HARDWARE, pmu | code)) for pmu, code in codes])
            metrics = self.failure("flat", path, "--metric", "unknown").split("They have: ")[1].strip().split(", ")
            masks = [int(self.costs(path, "--metric", name)["[a]"]) for name in metrics if "samples" not in name]
            self.assertEqual(sum(masks), 63)
            for mask in masks:
                members = [codes[index] for index in range(6) if mask >> index & 1]
                self.assertEqual((len({code for _, code in members}), len(set(members))), (1, len(members)))

    def test_two_counts_of_an_oprofile_event_are_two_metrics(self):
        session = shutil.copytree(CORPUS / "oprofile/callgraph/oprofile_data", self.tmp / "session")
        expected_total = sum(self.costs(session).values())
        for path in list(session.rglob("CPU_CLK_UNHALTED.1000000.*")):
            shutil.copy(path, path.with_name("CPU_CLK_UNHALTED.2000000.0.all.all.all"))
        totals = [sum(self.costs(session, *metric).values())
                  for metric in ([], ["--metric", "CPU_CLK_UNHALTED"], ["--metric", "CPU_CLK_UNHALTED:2000000"])]
        self.assertEqual(totals, [expected_total, expected_total, 2 * expected_total])

    def test_programs_with_one_count_each_share_an_oprofile_metric(self):
        session = shutil.copytree(CORPUS / "oprofile/callgraph/oprofile_data", self.tmp / "session")
        expected_count = sum(self.costs(session, "--metric", "samples").values())
        programs = session / "samples/current/{root}/opt"
        for path in list(shutil.copytree(programs / "demo", programs / "other").rglob("CPU_CLK_UNHALTED.1000000.*")):
            path.rename(path.with_name(path.name.replace("1000000", "3000000")))
        totals = [sum(self.costs(session, *metric).values()) for metric in (["--metric", "samples"], [])]
        self.assertEqual(totals, [2 * expected_count, 4000000 * expected_count])
        self.assertIn("a sample every 1000000 or 3000000", self.output("info", session))


class Accounting(EventCase):
    def test_info_counts_the_records_of_each_use(self):
        others = [side_record(6, words(0, 0, 0), 2), side_record(19, words(0), 3), side_record(60, b"", 4),
                  record(99, b""), record(99, b"")]
        text = self.output("info", self.capture([sample("a", 1), *others], [CLOCK]))
        self.assertIn("records used: SAMPLE (1), MMAP2 (3)\n", text)
        self.assertIn("records not needed: UNTHROTTLE (1)\n", text)
        self.assertIn("records not read: record type 99 (2), CGROUP (1), record type 60 (1)\n", text)

    def test_filtered_samples_are_not_lost(self):
        path = self.capture([sample("a", 1), side_record(13, words(900), 2, misc=0x8000), side_record(13, words(4), 3)],
                            [CLOCK])
        self.assertRegex(self.output("info", path), r"(?s)discarded by --filter: 900\n.* 4 samples were lost")

    def test_unmapped_stack_frames_are_not_lost_samples(self):
        session = shutil.copytree(CORPUS / "oprofile/callgraph/oprofile_data", self.tmp / "session")
        shutil.rmtree(session / "samples/current/stats", ignore_errors=True)
        self.write("session/samples/current/stats/lost_no_mapping", "110")
        self.write("session/samples/current/stats/lost_bt_no_mapping", "107")
        self.assertRegex(self.output("info", session), r"lost samples: 3\n +lost stack frames: 107\n")

    def test_only_predicted_periods_are_estimates(self):
        for name, attribute, is_estimate in (("page-faults", event(SOFTWARE, 2, frequency=99), True),
                                             ("page-faults", event(SOFTWARE, 2), False),
                                             ("cycles", event(HARDWARE, frequency=99), False)):
            text = self.output("flat", self.capture([sample("a", 1)], [(name, attribute)]))
            self.assertEqual(f"totals of {name} are estimates" in text, is_estimate)


class Contexts(EventCase):
    def test_the_fields_of_a_tracepoint_are_tags(self):
        layout = tracepoint_format("open", 7, [("int result", 8, 4, 1), ("__data_loc char[] path", 12, 4, 0),
                                               ("const void * buffer", 16, 8, 0), ("char mode[4]", 24, 4, 0),
                                               ("u32 list[2]", 0, 8, 0), ("u64 absent", 200, 8, 0)])

        def opened(result, path):
            fields = struct.pack("<8xiHHQ4s", result, 28, len(path) + 1, 0xBEEF, b"rw")
            return sample("a", 1, period=1, after=raw_data(fields + path + b"\0"))

        path = self.capture([opened(-2, b"/x"), opened(3, b"/y\nz=1"), opened(-2, b"/x")],
                            [("fs:open", event(TRACEPOINT, 7, 1, RAW))], layout)
        self.run_profkit("import", "store.db", path)
        for source in (path, "store.db"):
            for key, expected in (("result", {"-2": 2, "3": 1}), ("path", {"/x": 2, "/y z=1": 1}),
                                  ("buffer", {"0xbeef": 3}), ("mode", {"rw": 3})):
                rows = self.rows("flat", source, "--by", f"tag:{key}")
                self.assertEqual({row["tag"].lstrip("'"): int(row["self"]) for row in rows}, expected)
        self.assertEqual(self.costs(path, "--tag", "result=-2"), {"[a]": 2})

    def test_the_fields_of_a_tracepoint_in_text_are_tags(self):
        path = self.write("script.txt", "".join(f"app 1 [0] 1.0: fs:open: result={result} ==> mode=rw\n"
                                                "\t1000 main (/none/a)\n\n" for result in (-2, 3, -2)))
        self.assertEqual(self.costs(path, "--tag", "result=-2"), {"main": 2})

    def test_renaming_a_main_thread_does_not_split_its_process(self):
        def rename(name, ms, pid, is_exec=False):
            return side_record(3, struct.pack("<II", pid, pid) + padded(name), ms, pid, misc=0x2000 * is_exec, pid=pid)

        def run(ms, pid):
            return sample("a", ms, tid=pid, pid=pid)

        def fork(ms, pid):
            return side_record(7, struct.pack("<IIIIQ", pid, 1, pid, 1, 0), ms)

        path = self.capture([rename("zygote", 0, 1), run(1, 1), fork(2, 2), fork(2, 3), rename("main", 3, 1), run(4, 1),
                             run(5, 2), rename("app", 6, 2), run(7, 2), run(8, 2),
                             rename("tool", 9, 3, True), rename("worker", 10, 3), run(11, 3)], [CLOCK])
        rows = self.rows("flat", path, "--by", "process")
        self.assertEqual([(row["process"], int(row["self"]) // MS) for row in rows],
                         [("app", 3), ("zygote", 2), ("tool", 1)])


class ProgramName(Case):
    def write_script(self, name, cost):
        stack = "\t2000 copy (/none/libc.so.6)\n\t1000 main (/none/app)\n"
        return self.write(name, f"app 1 1.0: {cost} cycles:\n{stack}\n")

    def test_a_heading_names_the_program_and_not_the_costliest_library(self):
        scripts = [self.write_script(f"{cost}.txt", cost) for cost in (5, 7)]
        self.assertIn("Flat profile of app:", self.output("flat", *scripts))
        self.run_profkit("convert", scripts[0], "--to", "pprof", "-o", "run.pb.gz")
        self.assertIn("Flat profile of app:", self.output("flat", "run.pb.gz"))

    def test_info_has_one_row_for_a_module_with_and_without_addresses(self):
        script = self.write("script.txt", "app 1 1.0: 5 cpu-clock: 1000 main (/none/sleeper)\n")
        directory = CORPUS / "off-cpu"
        rows = self.rows("info", directory / "perf.data", script, "--symbols", directory, "--metric", "cpu")
        self.assertEqual([row["module"] for row in rows].count("sleeper"), 1)
