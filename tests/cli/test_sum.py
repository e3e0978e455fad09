import random
import resource
import shutil

import gmon_maker
from support import CORPUS, DEMO, DEMO_GMON, Case, column

TRAPS = CORPUS / "gmon/traps"


class Sum(Case):
    def test_nothing_overflows(self):
        self.write("one", gmon_maker.run(render=60000, calls=[("run_frames", "render", 3_000_000_000)]))
        self.run_profkit("sum", "one", "one", "one")
        row = self.rows("flat", DEMO, "gmon.sum", "--metric", "samples")[0]
        self.assertEqual((row["self"], row["calls"]), ("180000", "9000000000"))
        if shutil.which("gprof"):
            self.assertRegex(self.tool("gprof", "-b", "-p", DEMO, "gmon.sum"), r"1800.00 9000000000 .* render")

    def test_every_layout_survives(self):
        for case, program in {"bsd44-32be": "powerpc/demo", "android-ndk": "android-ndk/libdemo.so",
                              "openocd-sparse": "openocd-sparse/firmware.elf", "basic-blocks-be": "powerpc/demo"}.items():
            capture, program = CORPUS / "gmon" / case / "gmon.out", CORPUS / "gmon" / program
            (self.tmp / "gmon.sum").unlink(missing_ok=True)
            self.run_profkit("sum", capture, capture)
            self.assertEqual(self.rows("flat", program, "gmon.sum"), self.rows("flat", program, capture, capture), case)
            self.assertAlmostEqual(sum(column(self.rows("flat", program, "gmon.sum")).values()),
                                   2 * sum(column(self.rows("flat", program, capture)).values()), delta=100, msg=case)

    def test_any_split_and_order_gives_the_same_bytes(self):
        rng = random.Random(1)
        names = list(gmon_maker.ENTRY)
        runs = [self.write(f"run{n}", gmon_maker.run(calls=[(*rng.sample(names, 2), rng.randrange(2**32))],
                                                     **{name: rng.randrange(2**16) for name in rng.sample(names, 3)}))
                for n in range(12)]
        whole = self.run_profkit("sum", *runs, "-o", "-").bytes
        for jobs in range(1, 5):
            rng.shuffle(runs)
            cut = rng.randrange(1, len(runs))
            (self.tmp / "part").unlink(missing_ok=True)
            self.run_profkit("sum", *runs[:cut], "-o", "part")
            self.run_profkit("sum", "part", *runs[cut:], "-o", "part", "--jobs", jobs)
            self.assertEqual((self.tmp / "part").read_bytes(), whole)

    def test_unlike_runs_are_named(self):
        other = CORPUS / "gmon/x86_64-nopie/gmon.out"
        message = self.failure("sum", DEMO_GMON, other)
        for words in (str(DEMO_GMON), str(other), "'profkit flat'", "'profkit import'"):
            self.assertIn(words, message)
        rates = sorted(TRAPS.glob("mixed-rates/*.out"))
        self.assertIn("--rate", self.failure("sum", *rates))
        self.assertEqual(list(self.tmp.iterdir()), [])
        self.run_profkit("sum", *rates, "--rate", "100")
        self.assertEqual(sum(column(self.rows("flat", DEMO, "gmon.sum")).values()), 20.68e9)

    def test_damage_changes_nothing(self):
        self.write("gmon.sum", "old")
        self.assertIn("offset 0xc70", self.failure("sum", DEMO_GMON, TRAPS / "truncated/gmon.out"))
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        self.assertIn("cannot write", self.failure("sum", DEMO_GMON, preexec_fn=limit))
        self.assertEqual([path.read_text() for path in self.tmp.iterdir()], ["old"])
        self.assertIn("skipped", self.run_profkit("sum", TRAPS / "truncated/gmon.out", DEMO_GMON, "--keep-going").stderr)
        self.assertEqual(self.rows("flat", DEMO, "gmon.sum"), self.rows("flat", DEMO, DEMO_GMON))

    def test_gaps_in_ranks_but_not_in_process_ids(self):
        for number in (0, 1, 3, 10):
            self.write(f"ranks/gmon.out.{number}", gmon_maker.run())
            self.write(f"pids/gmon.out.{number + 4000}", gmon_maker.run())
        self.assertIn("7 files are missing (2, 4-9)", self.run_profkit("sum", "ranks").stderr)
        self.assertNotIn("missing", self.run_profkit("sum", "pids").stderr)
