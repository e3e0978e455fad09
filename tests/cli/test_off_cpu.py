"""Off-CPU and wall time, and the activity of cores and threads."""
import random
import struct
from collections import Counter

from event_files import (CLOCK, MS, PREEMPTED, RUNNABLE, SCHED_SWITCH, SLEEPING, ZOMBIE, event, exit_thread,
                         named_capture, raw_data, sample, sched_switch, side_record, switch_in, switch_out)
from perf_files import DEFERRED, HARDWARE, IN_KERNEL, IN_USER, KERNEL, RAW, SOFTWARE, feature_string, record, words
from support import CORPUS, Case, column, parse_tsv

CONTEXT_SWITCHES = ("context-switches", event(SOFTWARE, 3, 1))


class WaitCase(Case):
    def capture(self, records, events=(CLOCK, SCHED_SWITCH), name="perf.data", **options):
        return self.write(name, named_capture(records, events, **options))

    def milliseconds(self, path, metric, *arguments, key="function"):
        rows = self.rows("flat", path, "--metric", metric, *arguments, allow_empty=True)
        return {name.strip("[]"): value / MS for name, value in column(rows, key=key).items()}


class Waits(WaitCase):
    def example(self, name="perf.data"):
        return self.capture([sample("c", 0), sched_switch("a", 1), switch_out(1.5), switch_in(201), sample("c", 202),
                             sched_switch("b", 203, state=PREEMPTED), switch_out(203, True), switch_in(233),
                             sched_switch("a", 240)], name=name)

    def test_a_recording_agrees_with_the_sleeps_that_the_program_measured(self):
        case = CORPUS / "off-cpu"
        measured = column(parse_tsv((case / "measured.tsv").read_text()), "nanoseconds")
        for metric, functions in (("blocked", ["long_wait", "short_wait"]), ("wall", measured)):
            totals = column(self.rows("flat", case / "perf.data", case / "sleeper", "--metric", metric), "total")
            for function in functions:
                self.assertAlmostEqual(totals[function] / measured[function], 1, delta=0.05)

    def test_blocked_and_preempted_add_up_to_off_cpu_and_wall(self):
        path = self.example()
        self.run_profkit("import", "store.db", path)
        for source in (path, "store.db"):
            self.assertEqual([self.milliseconds(source, metric)
                              for metric in ("blocked", "preempted", "off-cpu", "wall")],
                             [{"a": 200}, {"b": 30}, {"a": 200, "b": 30}, {"a": 200, "b": 30, "c": 2}])
            self.assertRegex(self.output("info", source), r"(?s)of CPU time.*unfinished waits: 1,")

    def test_each_run_adds_its_own_sums(self):
        other = self.capture([sample("c", 0), sched_switch("a", 1), switch_in(6)], name="other.data")
        for options in (["--jobs", 1], ["--jobs", 2], ["--jobs", 1, "--spread"]):
            self.assertEqual(self.milliseconds(self.example(), "wall", other, *options), {"a": 205, "b": 30, "c": 3})

    def test_a_time_range_selects_its_part_of_a_wait(self):
        path = self.example()
        self.assertEqual(self.milliseconds(path, "wall", "--time", "0.1035:0.2055"), {"a": 97.5, "b": 2.5, "c": 1})
        self.run_profkit("import", "store.db", path)
        self.assertEqual(self.milliseconds("store.db", "off-cpu", "--time", "0.1:0.15"), {"a": 50})

    def test_several_sources_of_one_switch_give_one_wait(self):
        path = self.capture([sched_switch("a", 1, chain=[]),
                             sample("a", 1.01, event_id=3, chain=[IN_USER, 0x1000, 0x2008]),
                             sample("c", 1.02), switch_out(1.03), switch_in(11)],
                            [("cycles", event(HARDWARE)), SCHED_SWITCH, CONTEXT_SWITCHES])
        self.assertEqual(self.output("convert", path, "--to", "folded", "--metric", "off-cpu"), f"[b];[a] {10 * MS}\n")

    def test_switch_records_alone_give_waits_without_stacks(self):
        records = [sample("c", 0), switch_out(1), switch_in(11), switch_out(12, True), switch_in(15)]
        self.assertEqual(self.milliseconds(self.capture(records, [CLOCK]), "off-cpu"), {"blocked": 10, "preempted": 3})
        old_kernel = self.capture(records[:3], [CLOCK], features={4: feature_string("4.14.7")})
        self.assertEqual(self.milliseconds(old_kernel, "off-cpu"), {"off-cpu": 10})

    def test_without_cpu_samples_off_cpu_is_the_default_and_wall_has_a_row_for_running(self):
        path = self.capture([switch_in(0), sample("a", 5, period=1), switch_out(5), switch_in(25), exit_thread(27)],
                            [CONTEXT_SWITCHES])
        self.assertIn("20.0 ms of off-cpu", self.output("flat", path))
        self.assertEqual(self.milliseconds(path, "wall"), {"a": 20, "running": 7})

    def test_waits_without_a_recorded_end_are_an_upper_bound(self):
        path = self.capture([sample("a", 0, period=1), sample("b", 30, period=1), exit_thread(35)], [CONTEXT_SWITCHES])
        self.assertRegex(self.output("flat", path), r"(?s)2 context-switches.*off-cpu is an upper bound")
        self.assertEqual([self.milliseconds(path, metric) for metric in ("off-cpu", "wall")], [{"a": 30, "b": 5}] * 2)

    def test_cycles_at_a_frequency_stand_for_cpu_time(self):
        path = self.capture([sample("c", 0, period=12345), sched_switch("a", 1), switch_in(11)],
                            [("cycles:P", event(HARDWARE, frequency=250)), SCHED_SWITCH])
        self.assertEqual(self.milliseconds(path, "wall"), {"a": 10, "c": 4})

    def test_a_tracepoint_without_a_format_has_the_mainline_layout(self):
        def switch(ms, tid, state, next_tid):
            return sample("a", ms, tid, 2, 1, after=raw_data(struct.pack("<24xi4xq16xi4x", tid, state, next_tid)))

        path = self.capture([switch(0, 1, RUNNABLE, 2), switch(8, 2, ZOMBIE, 1)], formats=b"")
        self.assertEqual(self.milliseconds(path, "preempted"), {"a": 8})

    def test_a_deferred_user_stack_joins_its_wait(self):
        path = self.capture([sched_switch("a", 1, chain=[IN_KERNEL, 0x1000, DEFERRED, 9], mode=KERNEL), switch_in(6),
                             side_record(22, words(9, 1, 0x2008), 7)])
        self.assertEqual(self.output("convert", path, "--to", "folded", "--metric", "wall"),
                         f"[b];[kernel.kallsyms] {5 * MS}\n")

    def test_both_layouts_of_perfs_off_cpu_event(self):
        def embed(address, ms):
            return raw_data(struct.pack("<IIQ", 1, 1, ms * MS) + words(2, IN_USER, address, 0))

        def at_the_end(data):
            return data[:32] + words(0xFFFFFFFF00000000) + data[40:]

        layouts = {0: [at_the_end(sample(module, 0, event_id=2, period=ms * MS))
                       for module, ms in (("a", 900), ("b", 100))],
                   RAW: [sample("c", 950, event_id=2, period=1, after=embed(0x1000, 900)),
                         at_the_end(sample("c", 0, 0, 2, 0, after=embed(0x2000, 100)))]}
        for fields, waits in layouts.items():
            path = self.capture([sample("c", 0), switch_out(50), switch_in(950), sample("c", 1000), *waits],
                                [CLOCK, ("offcpu-time", event(SOFTWARE, 10, 1, fields))])
            self.assertEqual([self.milliseconds(path, metric) for metric in ("off-cpu", "offcpu-time", "wall")],
                             [{"a": 900, "b": 100}] * 2 + [{"a": 900, "b": 100, "c": 2}])
            self.assertIn("duration: 1.00 s", self.output("info", path))
        self.assertEqual(self.milliseconds(path, "off-cpu", "--time", ":0.1"), {"a": 50})

    def test_perf_script_text(self):
        path = self.write("script.txt", "".join([
            "app 1 [000] 5.000: PERF_RECORD_SWITCH IN\n",
            "app 1 [000] 5.001: 1000000 cpu-clock:\n\t1000 work (/none/a)\n\n",
            "app 1 [000] 5.002: sched:sched_switch: prev_pid=1 prev_state=S ==> next_pid=2\n\t1000 read (/none/a)\n\n",
            "app 1 [000] 5.002: PERF_RECORD_SWITCH OUT\n",
            "app 2 [000] 5.012: sched:sched_switch: app:2 [120] R+ ==> app:1 [120]\n\t1000 spin (/none/a)\n\n",
            "app 2 [001] 5.015: PERF_RECORD_SWITCH_CPU_WIDE IN  prev pid/tid: 0/0\n"]))
        self.assertEqual([self.milliseconds(path, metric) for metric in ("blocked", "preempted", "wall")],
                         [{"read": 10}, {"spin": 3}, {"read": 10, "spin": 3, "work": 1}])
        sums = self.write("sums.txt", "app 1 18446744069.414584: 7000000 offcpu-time:\n\t1000 read (/none/a)\n\n")
        self.assertIn("7.00 ms of off-cpu", self.output("flat", sums))


class Activity(WaitCase):
    def seconds(self, path, *arguments):
        return {(row["counter"].split(": ")[1], row["tid"]): round(float(row["integral"]), 6)
                for row in self.rows("counters", path, *arguments)}

    def test_samples_give_the_user_system_and_idle_time_of_each_core(self):
        records = [sample("a", ms, mode=KERNEL if ms % 4 == 0 else 2) for ms in range(100)]
        records += [sample("a", ms, 0, cpu=3, mode=KERNEL) for ms in range(101)]
        path = self.capture(records, [CLOCK])
        self.assertEqual(self.seconds(path), {("User", ""): 0.075, ("System", ""): 0.025, ("Idle", ""): 0.101})
        self.assertEqual(self.seconds(path, "--cpu", 3), {("User", ""): 0, ("System", ""): 0, ("Idle", ""): 0.101})
        self.assertEqual(self.seconds(path, "--time", "0.02:0.06")["User", ""], 0.03)
        self.assertRegex(self.output("counters", path, "--cpu", 0), r"CPU Activity: User .* 75.0% .* 75.0 ms")

    def test_a_long_run_has_a_bounded_number_of_values(self):
        path = self.capture([sample("a", 7.0 * index**2) for index in range(3000)], [CLOCK])
        row = self.rows("counters", path, "--counter", "User")[0]
        self.assertEqual((int(row["count"]) <= 2048, round(float(row["integral"]), 3)), (True, 3))

    def test_a_simulated_scheduler_is_accounted_for_exactly(self):
        generator = random.Random(4)
        current, states, since = [0, 0], {}, {}
        records, expected = [], Counter()
        for ms in sorted(generator.sample(range(1, 5000), 400)):
            cpu = generator.randrange(2)
            old = current[cpu]
            new = generator.choice([tid for tid in range(6) if tid not in current] + [0] * bool(old))
            ms *= bool(records)
            state = generator.choice([SLEEPING, RUNNABLE])
            records.append(sched_switch("a", ms, old, state, new, 1, cpu=cpu))
            expected["Busy" if old else "Idle", ""] += ms - since.get(("cpu", cpu), 0)
            if old:
                expected["Running", str(old)] += ms - since["cpu", cpu]
            if new in states and new:
                expected[states[new], str(new)] += ms - since[new]
            states[old] = "Blocked" if state == SLEEPING else "Preempted"
            since[old] = since["cpu", cpu] = ms
            current[cpu] = new
        path = self.capture(records + [record(68, b"")], [SCHED_SWITCH])
        for metric in ("blocked", "preempted"):
            self.assertEqual(self.milliseconds(path, metric, "--by", "thread", key="tid"),
                             {tid: total for (state, tid), total in expected.items() if state.lower() == metric})
        for cpu, tid in enumerate(current):
            expected["Busy" if tid else "Idle", ""] += ms - since["cpu", cpu]
        for tid in range(1, 6):
            is_running = tid in current
            expected["Running" if is_running else states[tid], str(tid)] += \
                ms - since[("cpu", current.index(tid)) if is_running else tid]
        self.run_profkit("import", "store.db", path)
        for source in (path, "store.db"):
            self.assertEqual(self.seconds(source), {key: total / 1000 for key, total in expected.items()})

    def test_text_limits_the_rows_of_single_threads(self):
        records = [change(ms + tid, tid=tid) for tid in range(1, 21)
                   for change, ms in ((switch_in, 0), (switch_out, 50))]
        path = self.capture(records, [CLOCK])
        self.assertIn("... and 10 more of single threads", self.output("counters", path))
        self.assertEqual(self.output("counters", path, "--counter", "State").count("Thread State"), 40)
