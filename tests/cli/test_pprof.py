"""Reading gperftools captures, pprof's text formats, profile.proto, folded stacks and perf script."""
import gzip
import random
import struct
from collections import Counter

from pprof_support import PPROF, cpu_profile, expected, message, named, proto, split_cpu_profile
from support import CORPUS, Case, column

MAPS = "1000-2000 r-xp 00000000 00:00 7 /no/app\n2000-3000 r-xp 00000000 00:00 8 /no/lib one.so (deleted)\n"
DEMO = CORPUS / "demo"
CASES = [
    ("cpu-x86_64/demo.prof", DEMO, "samples"), ("cpu-threads/demo.prof", DEMO, "samples"),
    ("cpu-lld/demo.prof", None, "samples"), ("cpu-s390x/demo.prof", None, "samples"),
    ("one-hot-caller/hotcall.prof", None, "samples"), ("android-arm/extracted.prof", None, "samples"),
    ("android-arm/thumb-bit.prof", None, "samples"), ("android-arm/in-apk.prof", None, "samples"),
    ("android-arm64/extracted.prof", None, "samples"), ("android-arm64/in-apk.prof", None, "samples"),
    ("heap/full.heap", None, "inuse_space"), ("heap/sampled.heap", None, "space"),
    ("heap/growth.heap", None, "space"), ("proto-demo/unsymbolized.pb.gz", DEMO, "samples"),
    ("proto-demo/symbolized.pb.gz", None, "samples"), ("proto-demo/merged.pb.gz", DEMO, "samples"),
    ("proto-demo/diff.pb.gz", None, "samples"), ("go/cpu.pb.gz", None, "samples"),
    ("go/heap.pb.gz", None, "inuse_space"), ("go/mutex.pb.gz", None, "delay"),
]


class Corpus(Case):
    def test_self_and_total_directly_and_through_a_store_and_a_conversion(self):
        for number, (name, symbols, metric) in enumerate(CASES):
            capture = PPROF / name
            inputs = [capture, "--symbols", symbols or capture.parent]
            self.run_profkit("import", f"{number}.db", *inputs)
            self.run_profkit("convert", "--to", "pprof", "-o", f"{number}.pb.gz", *inputs)
            truth = capture.with_name(capture.name.split(".")[0] + ".expected.tsv")
            for source in inputs, [f"{number}.db"], [f"{number}.pb.gz"]:
                rows = self.rows("flat", *source, "--metric", metric)
                for value in "self", "total":
                    with self.subTest(name=name, source=source[0], value=value):
                        self.assertEqual(named(rows, value), expected(truth, value))

    def test_a_thumb_bit_does_not_move_a_call_to_the_next_line(self):
        folder = PPROF / "android-arm"
        rows, expected_rows = (self.rows("flat", folder / name, "--symbols", folder, "--by", "line")
                               for name in ("thumb-bit.prof", "extracted.prof"))
        self.assertEqual(rows, expected_rows)
        self.assertTrue(any(row["function"] == "render" and row["line"] for row in rows))

    def test_go_text_has_the_names_in_its_comments(self):
        rows = self.rows("flat", PPROF / "go/mutex-legacy.txt", "--metric", "contentions")
        self.assertEqual(column(rows, "total")["main.contend.func1"], 7)
        self.assertIn("main.keep", column(self.rows("flat", PPROF / "go/heap-legacy.txt")))


class Stacks(Case):
    def stacks(self, contents, *options):
        text = self.output("convert", "--to", "folded", self.write("capture", contents), *options)
        return {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in text.splitlines())}


class Cpu(Stacks):
    def test_every_layout(self):
        for word in "<I", ">I", "<Q", ">Q":
            capture = cpu_profile([(2, [0x1100]), (3, [0x2100, 0x1200]), (4, [0x1100])], MAPS, word)
            self.assertEqual(self.stacks(capture), {"[app]": 60_000_000, "[app];[lib one.so]": 30_000_000})

    def test_a_return_address_at_the_end_of_a_mapping_belongs_to_it(self):
        capture = cpu_profile([(1, [0x2100, 0x2000]), (1, [0x2100])], MAPS)
        self.assertIn("[app];[lib one.so]", self.stacks(capture))

    def test_signed_return_addresses(self):
        capture = cpu_profile([(1, [0x2100, 0x002A_0000_0000_1200]), (1, [0x2100])], MAPS)
        self.assertIn("[app];[lib one.so]", self.stacks(capture))

    def test_an_old_profilers_handler_frames_and_doubled_leaf_go(self):
        maps = MAPS + "3000-4000 r-xp 00000000 00:00 9 /no/libpthread.so.0\n"
        capture = cpu_profile([(1, [leaf, 0x1500, 0x3500, leaf, 0x1900]) for leaf in (0x2100, 0x2200)], maps)
        self.assertEqual(self.stacks(capture, "--metric", "samples"), {"[app];[lib one.so]": 2})

    def test_one_hot_caller_stays_even_without_symbols(self):
        capture = cpu_profile([(5, [0x2100, 0x1500, 0x1600])], MAPS)
        self.assertEqual(self.stacks(capture, "--metric", "samples"), {"[app];[app];[lib one.so]": 5})

    def test_load_addresses_install_paths_and_rates_merge(self):
        folder = PPROF / "android-arm64"
        records, maps = split_cpu_profile(folder / "extracted.prof")
        moved = cpu_profile([(count, [address + (0x11 << 32) for address in stack]) for count, stack in records],
                            ("\n" + maps).replace("\n55", "\n66").replace("-55", "-66").replace("q7Zk", "else"),
                            period_us=1000)
        inputs = [folder / "extracted.prof", self.write("moved", moved), "--symbols", folder / "host"]
        truth = expected(folder / "extracted.expected.tsv")
        rows = self.rows("flat", *inputs)
        self.assertEqual(named(rows), {name: count * 11_000_000 for name, count in truth.items()})
        self.assertEqual([row["function"] for row in rows].count("codec_encode"), 1)

    def test_a_killed_process_needs_maps(self):
        folder = PPROF / "android-arm64"
        records, maps = split_cpu_profile(folder / "extracted.prof")
        killed = self.write("killed", cpu_profile(records, finished=False) + struct.pack("<QQQ", 1, 9, 5))
        self.assertIn("--maps FILE", self.run_profkit("flat", killed).stderr)
        self.assertIn("ProfilerStop", self.output("info", killed))
        rows = self.rows("flat", killed, "--maps", self.write("maps", "\ufeff" + maps.replace("\n", "\r\n")),
                         "--symbols", folder, "--metric", "samples")
        self.assertEqual(named(rows), expected(folder / "extracted.expected.tsv"))
        self.assertIn("unfinished", self.failure("import", "store", killed, killed))
        self.assertIn("no line maps any code", self.failure("flat", killed, "--maps", self.write("bad", "x\n")))

    def test_without_maps_a_fixed_address_program_is_enough(self):
        records, _ = split_cpu_profile(PPROF / "cpu-lld/demo.prof")
        records = [(count, stack[:-3]) for count, stack in records if stack[0] < 1 << 32]
        rows = self.rows("flat", self.write("bare", cpu_profile(records)), PPROF / "cpu-lld/bin/demo",
                         "--metric", "samples")
        truth = expected(PPROF / "cpu-lld/demo.expected.tsv")
        self.assertEqual(named(rows), {name: count for name, count in truth.items() if name.endswith(" demo")})

    def test_an_empty_file_points_to_the_childs(self):
        self.write("cpu.prof_4242", cpu_profile([(1, [0x1100])], MAPS))
        self.assertIn("Try cpu.prof_4242", self.failure("info", self.write("cpu.prof", "").name))
        self.assertIn("Try cpu.prof_4242", self.output("info", self.write("cpu.prof", cpu_profile([], MAPS)).name))

    def test_refusals(self):
        header = cpu_profile([], finished=False)
        self.assertIn("bytes, 8 remain", self.failure("flat", self.write("a", header + struct.pack("<3Q", 1, 1 << 60, 5))))
        self.assertIn("Java", self.failure("flat", self.write("b", struct.pack("<5Q", 0, 3, 1, 100, 0))))
        self.assertIn("inflates to more than", self.failure("flat", self.write("c", gzip.compress(header + bytes(150 << 20)))))

    def test_totals_of_random_recursive_stacks(self):
        generator = random.Random(4)
        names = [f"f{number}" for number in range(6)]
        samples = [(generator.choices(names, k=generator.randint(1, 12)), [generator.randint(1, 99)], {})
                   for _ in range(300)]
        capture = self.write("capture", proto(samples))
        totals, edges, hidden = Counter(), Counter(), Counter()
        for stack, [value], _ in samples:
            totals.update(dict.fromkeys(stack, value))
            edges.update(dict.fromkeys(zip(stack[1:], stack), value))
            if "f0" in stack and "f1" not in stack:
                hidden[next(name for name in stack if name != "f2")] += value
        self.assertEqual(column(self.rows("flat", capture), "total"), totals)
        self.assertEqual({(row["caller"], row["callee"]): float(row["total"])
                          for row in self.rows("graph", capture) if row["caller"]}, edges)
        self.assertEqual(column(self.rows("flat", capture, "--focus", "f0", "--exclude", "f1", "--hide", "f2")), hidden)


class Text(Stacks):
    def heap(self, kind, line="2: 1024 [6: 3072] @ 0x2101 0x1101"):
        return f"heap profile: 2: 1024 [6: 3072] @ {kind}\n{line}\n\nMAPPED_LIBRARIES:\n{MAPS}"

    def test_heap_scaling(self):
        for kind, in_use, allocated in [("heapprofile", 1024, 3072), ("heap_v2/512", 1619, 4859),
                                        ("heap/1024", 1619, 4859), ("heap_v2/1", 1024, 3072)]:
            self.assertEqual(self.stacks(self.heap(kind)), {"[app];[lib one.so]": in_use})
            self.assertEqual(self.stacks(self.heap(kind), "--metric", "alloc_space"), {"[app];[lib one.so]": allocated})

    def test_jemalloc(self):
        text = ("heap_v2/512\n  t*: 2: 1024 [0: 0]\n  t0: 2: 1024 [0: 0]\n@ 0x2101 0x1101\n  t*: 2: 1024 [0: 0]\n"
                f"  t0: 2: 1024 [0: 0]\n\nMAPPED_LIBRARIES:\n{MAPS}")
        self.assertEqual(self.stacks(text), {"[app];[lib one.so]": 1619})

    def test_contention_with_short_maps(self):
        text = ("--- contentionz 1 ---\ncycles/second = 2000000000\nsampling period = 10\n 400 3 @ 0x2101 0x1101\n"
                "--- Memory map: ---\nbuild=/b\n  1000-2000: $build/app\nI0101 log.cc:12] 2000-3000: /l.so (@1000) 12ab\n")
        self.assertEqual(self.stacks(text), {"[app];[l.so]": 2000})
        self.assertEqual(self.stacks(text, "--metric", "contentions"), {"[app];[l.so]": 30})
        self.assertEqual({(row["path"], row["build_id"]) for row in self.rows("info", "capture")},
                         {("/b/app", ""), ("/l.so", "12ab")})

    def test_thread_dump(self):
        text = ("--- threadz 1 ---\n\n--- Thread 7f (name: main/10) stack: ---\n PC: 0x2100: f(int)\n 0x2100 0x1101: main\n"
                "--- Thread 8f (name: a/b/11) stack: ---\n [same as previous thread]\n--- Memory map: ---\n" + MAPS)
        self.assertEqual(self.stacks(text), {"[app];[lib one.so]": 2})
        self.assertEqual(self.stacks(text, "--thread", "^a/b$"), {"[app];[lib one.so]": 1})

    def test_go_count(self):
        text = "goroutine profile: total 3\n3 @ 0x11 0x21\n#\t0x10\tmain.wait+0x4\t/m.go:3\n#\t0x20\tmain.main+0x8\t/m.go:9\n"
        self.assertEqual(self.stacks(text, "--metric", "goroutine"), {"main.main;main.wait": 3})

    def test_as_windows_saves_it(self):
        clean = self.heap("heapprofile")
        for end in " \r\n", "\r":
            self.assertEqual(self.stacks("\ufeff" + end + clean.replace("\n", end)), {"[app];[lib one.so]": 1024})

    def test_a_bad_line_is_named_and_a_cut_off_one_is_left_out(self):
        self.assertIn("line 2: expected", self.failure("flat", self.write("a", self.heap("heapprofile", "1: x"))))
        done = self.run_profkit("flat", self.write("b", "heap profile: 1: 8 [1: 8] @ growth\n1: 8 [1: 8] @ 0x11\n1: 8 ["))
        self.assertIn("cut off", done.stderr)


class Proto(Stacks):
    def test_sparse_ids_units_and_unknown_fields(self):
        capture = proto([(["b", "a"], [1, 2], {})], [("n", "count"), ("wall", "milliseconds")], 1 << 50,
                        [(99, "later"), (98, 1)])
        self.assertEqual(self.stacks(capture), {"a;b": 2_000_000})
        self.assertEqual(self.stacks(gzip.compress(capture), "--metric", "n"), {"a;b": 1})

    def test_labels_name_threads(self):
        capture = proto([(["a"], [1], {"thread": "ui", "tid": 7}), (["b"], [2], {"thread": "io", "job": "x"})])
        self.assertEqual(self.stacks(capture, "--thread", "7"), {"a": 1})
        self.assertEqual(self.stacks(capture, "--thread", "io"), {"b": 2})
        self.assertIn("job=x", self.output("sql", "select labels from samples", "capture"))

    def test_drop_frames(self):
        capture = proto([(["inner", "malloc", "main", "malloc"], [1], {})], drop="mal+oc")
        self.assertEqual(self.stacks(capture), {"malloc;main": 1})
        wild = self.write("wild", proto([(["a"], [1], {})], drop="(((a{999}){999}){999}){999}"))
        self.assertIn("so they are shown", self.run_profkit("flat", wild).stderr)

    def test_what_is_invalid_is_named(self):
        good = [(["a"], [1], {})]
        for cause, capture in {"location id": proto(good, extra=[(2, message((1, 9), (2, 1)))]),
                               "number of values": proto([(["a"], [1, 2], {})]),
                               "string index": proto(good, extra=[(5, message((1, 2), (2, 99)))]),
                               "used twice": proto(good, extra=[(5, message((1, 1)))]),
                               "second profile": proto(good, extra=[(9, 5)]) * 2,
                               "remain": proto(good)[:-1]}.items():
            self.assertIn(cause, self.failure("flat", self.write("capture", capture)))


class Folded(Stacks):
    def test_blanks_repeats_and_suffixes(self):
        text = "\ufeffmain;f(int, char) 2\r\n\r\nmain;f(int, char) 3\r\nmain;f;read_[k] 1\r\nmain 7\r\nlibc`memcpy 4"
        self.assertEqual(self.stacks(text), {"main;f(int, char)": 5, "main;f;read": 1, "main": 7, "memcpy": 4})
        self.assertEqual(column(self.rows("flat", "capture"), key="module"), {"": 12, "[kernel]": 1, "libc": 4})

    def test_fractions_and_differences_lose_nothing(self):
        self.assertEqual(self.stacks("a;b 0.25\na 2\n"), {"a;b": 250_000, "a": 2_000_000})
        self.assertEqual(self.stacks("a;b 1 2\na 3 4\n"), {"a;b": 2, "a": 4})
        self.assertEqual(self.stacks("a;b 1 2\na 3 4\n", "--metric", "before"), {"a;b": 1, "a": 3})

    def test_prose_is_not_taken_for_stacks(self):
        self.assertIn("not a capture", self.failure("flat", self.write("log", "step 1 took 30\nstep 2 took 40\n")))
        self.assertIn("line 3", self.failure("flat", self.write("odd", "a;b 1\n" * 2 + "oops\na 1\n")))


class PerfScript(Stacks):
    TEXT = """# captured on: today
Render 2 [x]  10/12 [001]  5.000000:    1000 cpu-clock:u:
\t 12eb mix+0x37 (inlined)
\t 12eb f(int)+0x37 (/opt/a (1)/app)
\t 7000 libx.so[+7000] (/lib/libx.so)

main  10/10 [000]  6.500000:    3000 cpu-clock:u:
\t 1400 main+0x1 (/opt/app)

main  10/10 [000]  6.600000:    9 page-faults:
\t 1400 main+0x1 (/opt/app)
"""

    def test_stacks_threads_times_and_events(self):
        self.assertEqual(self.stacks(self.TEXT), {"[libx.so];f(int)": 1000, "main": 3000})
        self.assertEqual(self.stacks(self.TEXT, "--inlines", "--thread", "12"), {"[libx.so];f(int);mix": 1000})
        self.assertEqual(self.stacks(self.TEXT, "--time", "1:"), {"main": 3000})
        self.assertEqual(self.stacks(self.TEXT, "--metric", "page-faults"), {"main": 9})

    def test_one_line_samples(self):
        self.assertEqual(self.stacks("    app  58  14.95:  100 cycles:  562c render+0x37 (/app)\n" * 2), {"render": 200})


class Damage(Case):
    def test_cuts_and_changed_bytes_never_crash(self):
        generator = random.Random(7)
        seeds = [(PPROF / "android-arm/in-apk.prof").read_bytes(), (PPROF / "heap/growth.heap").read_bytes(),
                 gzip.decompress((PPROF / "go/cpu.pb.gz").read_bytes()), (PPROF / "go/mutex-legacy.txt").read_bytes(),
                 PerfScript.TEXT.encode(), b"a;b;c 1\na;b 2.5\n"]
        for kind, seed in enumerate(seeds):
            for number in range(60):
                data = bytearray(seed[:generator.randint(1, len(seed))] if number % 2 else seed)
                for _ in range(number % 4):
                    data[generator.randrange(len(data))] = generator.randrange(256)
                self.write(f"{kind}/{number}", data)
            self.assertRegex(self.output("info", kind, "--keep-going", "--symbols", PPROF / "android-arm"), rf"\b{kind}/\d+")
