"""OProfile sessions."""
import os
import random
import shutil
import struct
from collections import Counter

from support import CORPUS, SOURCES, Case, column, parse_tsv

CASES = CORPUS / "oprofile"
SYMBOLS = CASES / "symbols"
DEMO = SYMBOLS / "opt/demo/bin/demo"
SAMPLES = "--metric", "samples"
OPCONTROL = {"opcontrol-arm-kernel": "data/oprofile", "opcontrol-i386-timer": "var/lib/oprofile",
             "opcontrol-ppc-be": "var/lib/oprofile"}


def inputs(case):
    if case in OPCONTROL:
        return CASES / case / OPCONTROL[case], "--symbols", CASES / case / "symbols"
    if case == "archive":
        return (CASES / case / "archive",)
    return CASES / case / "oprofile_data", "--symbols", SYMBOLS


def expected(case, name="expected.tsv"):
    return parse_tsv((CASES / case / name).read_text())


def plain(name):
    return "?" if name[0] in "[(" else name


def self_costs(rows, value="self"):
    """opreport leaves out the PLT."""
    return column([{**row, "function": plain(row["function"])} for row in rows if "@plt" not in row["function"]], value)


def pairs(rows, value):
    return column([{"pair": (plain(row["caller"]), plain(row["callee"])), value: row[value]}
                   for row in rows if "@plt" not in row["callee"]], value, "pair")


def sample_file(counts, mtime=0):
    """As operf 1.x writes it on x86-64."""
    size = max(128, 1 << len(counts).bit_length())
    nodes = b"".join(struct.pack("<QII", key, count, 0) for key, count in counts.items())
    return (struct.pack("<4s6I4xdQI4xQQ", b"DAE\n", 0x13, 0, 0x3c, 0, 1000, 0, 0.0, mtime, 0, 0, 0) +
            struct.pack("<II24x", size, len(counts) + 1) + (bytes(16) + nodes).ljust(20 * size, b"\0"))


class Sessions(Case):
    def copy(self, case):
        return shutil.copytree(CASES / case / "oprofile_data", self.tmp / "data")

    def session(self, name, samples, arcs=None, image="/opt/demo/bin/demo", spec="CYCLES.1000.0.all.all.all", mtime=0):
        folder = f"{name}/{{root}}{image}/{{dep}}/{{root}}{image}"
        self.write(f"{folder}/{spec}", sample_file(samples, mtime))
        if arcs:
            self.write(f"{folder}/{{cg}}/{{root}}{image}/{spec}", sample_file(arcs, mtime))
        return self.tmp / name

    def total(self, *arguments):
        return sum(column(self.rows("flat", *arguments, *SAMPLES)).values())

    def test_self_costs_are_opreports(self):
        for case in sorted(path.parent.name for path in CASES.glob("*/expected.tsv")):
            for by in "function", "line":
                with self.subTest(case=case, by=by):
                    rows = self.rows("flat", *inputs(case), *SAMPLES, "--by", by)
                    self.assertEqual(self_costs(rows), self_costs(expected(case)))
                    self.assertLessEqual(max(float(row["total"] or 0) for row in rows), sum(column(rows).values()))

    def test_arcs_are_those_in_the_files_less_the_false_ones(self):
        for case in sorted(path.parent.name for path in CASES.glob("*/expected-arcs.tsv")):
            want = Counter(pairs(expected(case, "expected-arcs.tsv"), "count"))
            if case == "operf099-callgraph":
                want -= Counter({(name, name): cost for name, cost in self_costs(expected(case)).items()})
            self.run_profkit("import", f"{case}.db", *inputs(case))
            for source in inputs(case), [f"{case}.db"]:
                with self.subTest(case=case, source=source[0]):
                    self.assertEqual(pairs(self.rows("graph", *source, *SAMPLES), "total"), dict(want))

    def test_totals_survive_a_cycle_through_a_library_without_symbols(self):
        totals = column(self.rows("flat", *inputs("kernel-anon"), *SAMPLES), "total")
        self.assertEqual((totals["main"], totals["[libc.so.6]"], totals["in_generated"]), (786, 881, 379))

    def test_recursion_is_counted_once(self):
        totals = column(self.rows("flat", *inputs("callgraph"), *SAMPLES), "total")
        self.assertEqual((totals["walk"], totals["is_even"], totals["render"], totals["main"]), (41, 188, 1166, 1892))

    def test_every_header_layout(self):
        files = sorted((CASES / "header-layouts").glob("[01].*"))
        self.assertEqual(len(files), 25)
        region = "s/{root}/a/{dep}/{anon:anon}/7.0x1000.0x2000/E.100000.2.all.all.all"
        for path in files:
            with self.subTest(path.name):
                self.assertEqual(column(self.rows("flat", path)), {"[unknown]": 794 * 100000})
                self.write(region, path.read_bytes())
                self.assertIn("0x1122334455667018", self.output("flat", "s", "--by", "address"))

    def test_threads_cpus_and_events(self):
        for case, by, key in ("threads", "thread", "tid"), ("cpus", "cpu", "cpu"):
            want = [sum(int(row[name]) for row in expected(case)) for name in expected(case)[0] if key + ":" in name]
            got = [int(row["self"]) for row in self.rows("flat", *inputs(case), *SAMPLES, "--by", by)]
            self.assertEqual(sorted(got), sorted(want))
        self.assertEqual(self_costs(self.rows("flat", *inputs("threads"), *SAMPLES, "--thread", "11935")),
                         self_costs(expected("threads"), "tid:11935"))
        self.assertEqual(self_costs(self.rows("flat", *inputs("two-events"), "--metric", "RETIRED_INSTRUCTIONS_samples")),
                         self_costs(expected("two-events"), "RETIRED_INSTRUCTIONS"))

    def test_sessions_of_different_events_are_not_added(self):
        cycles, misses = self.session("a", {0x1321: 1}), self.session("b", {0x1321: 1}, spec="MISSES.10.0.all.all.all")
        self.assertIn("Choose with --metric", self.failure("flat", cycles, misses))

    def test_which_session_is_meant(self):
        data = self.copy("current-previous")
        for path in data, data / "samples", data / "samples/current", f"{data}/samples/current/", self.tmp:
            self.assertEqual(self.total(path), 1133)
        self.assertEqual(self.total(data / "samples/previous"), 377)
        self.assertIn("other sessions: previous", self.output("info", data))
        shutil.rmtree(data / "samples/current")
        self.assertIn("samples/previous", self.failure("flat", data))

    def test_lost_samples(self):
        data = self.copy("threads")
        self.assertIn("lost samples: 0", self.output("info", data))
        self.write("data/samples/current/stats/lost_records_by_kernel", "250\n")
        self.write("data/samples/current/stats/lost_bt_no_mapping", "9\n")
        self.assertIn("lost samples: 250", self.output("info", data))
        self.assertIn("lost 250 samples", self.run_profkit("flat", data).stderr)

    def test_a_damaged_file_is_named_and_the_rest_reported(self):
        data = self.copy("two-events")
        path = next(data.rglob("libcodec.so/CPU*"))
        whole = path.read_bytes()
        rest = {row["function"]: float(row["self"]) for row in expected("two-events") if row["module"] == "demo"}
        for damaged in b"", whole[:6], whole[:1000], whole[:4] + b"\x77" + whole[5:], whole[:76] + b"\xff" * 4 + whole[80:]:
            path.write_bytes(damaged)
            done = self.run_profkit("flat", data, "--symbols", SYMBOLS, *SAMPLES, "--format", "tsv")
            self.assertIn(f"libcodec.so/{path.name}: offset", done.stderr)
            self.assertEqual(column(parse_tsv(done.stdout)), rest)
        self.assertIn(path.name, self.failure("import", "runs.db", data))

    def test_shifted_offsets_are_found_without_a_log(self):
        data = self.copy("operf099-offset-bug")
        (data / "samples/operf.log").unlink()
        want = self_costs(expected("operf099-offset-bug"))
        self.assertEqual(self_costs(self.rows("flat", data, "--symbols", SYMBOLS, *SAMPLES)), want)
        self.assertEqual(list(self_costs(self.rows("flat", data, "--symbols", SYMBOLS, "--offsets", "file"))), ["?"])

    def test_shifted_offsets_in_a_program_where_both_readings_fit(self):
        body = "".join(f"int f{i}(int x) {{ return x * {1000 + i * i}{' + x / 3' * (i % 5)}; }}\n" for i in range(600))
        self.tool("cc", "-Wl,-z,separate-code", "-o", "big", self.write("big.c", body + "int main(void) { return 0; }"))
        entries = {name: int(address, 16) for address, _, name in
                   (line.split() for line in self.tool("nm", "--defined-only", "big").splitlines())}
        if self.tool("uname", "-m").strip() != "x86_64":
            self.skipTest("instructions of one size fit either way")
        names = [f"f{i}" for i in range(250, 290)]
        for shift in 0, 0x1000:
            session = self.session(f"s{shift}", {entries[name] + 4 - shift: 1 for name in names}, image="/x/big")
            self.assertEqual(column(self.rows("flat", session, "big", *SAMPLES)), dict.fromkeys(names, 1))

    def test_another_build_is_not_used(self):
        other = self.write("other/demo", (SYMBOLS / "opt/oprof/bin/demo-nopie").read_bytes())
        rows = self.rows("flat", CASES / "threads/oprofile_data", other)
        self.assertEqual(list(self_costs(rows)), ["?"])

    def test_a_file_at_the_recorded_path_needs_the_recorded_time(self):
        program = self.write("bin/demo", DEMO.read_bytes())
        session = self.session("s", {0x1321: 5}, image=str(program), mtime=1234567890)
        self.assertEqual(list(column(self.rows("flat", session))), ["[demo]"])
        os.utime(program, (1234567890, 1234567890))
        self.assertEqual(list(column(self.rows("flat", session))), ["render"])

    def test_kernel_names_come_only_from_a_saved_list(self):
        data, saved = CASES / "kernel-anon/oprofile_data", (SYMBOLS / "proc/kallsyms").read_text()
        self.assertEqual(column(self.rows("flat", data, *SAMPLES))["[kallsyms]"], 158)
        self.write("boot/System.map-6.1", saved)
        for source in ["--symbols", "boot"], [self.write("phone.txt", "\ufeff" + saved.replace("\n", "\r\n"))]:
            self.assertEqual(column(self.rows("flat", data, *source, *SAMPLES))["read_zero"], 136)
        hidden = self.write("hidden", "".join("0" * 16 + line[16:] + "\n" for line in saved.splitlines()))
        self.assertIn("kptr_restrict", self.failure("flat", data, hidden))

    def test_annotate(self):
        text = self.output("annotate", *inputs("callgraph"), *SAMPLES, "--source", SOURCES, "--function", "^render$")
        self.assertRegex(text, r"752 .*mix\(state, 40 \* rounds\)")

    def test_joining_addresses_early_changes_nothing(self):
        """`flat` and `graph` add up by function as they read. `import` keeps every address."""
        arm = CASES / "opcontrol-arm-kernel/symbols/system/bin/demo"
        for seed, (binary, low, high) in enumerate([(DEMO, 0xff0, 0x1500), (arm, 0x4a0, 0x890)] * 2):
            rng = random.Random(seed)
            samples = {rng.randrange(low, high): rng.randrange(1, 9999) for _ in range(900)}
            arcs = {rng.randrange(low, high) << 32 | rng.randrange(low, high): rng.randrange(1, 9) for _ in range(3000)}
            session = [self.session(f"s{seed}", samples, arcs), binary, "--trust-symbols", "--offsets", "file"]
            self.run_profkit("import", f"{seed}.db", *session)
            self.assertEqual(self.total(*session), sum(samples.values()))
            for report in ["flat"], ["flat", "--by", "line"], ["graph"]:
                self.assertEqual(self.rows(*report, *session), self.rows(*report, f"{seed}.db"))
