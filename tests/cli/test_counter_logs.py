"""CSV counter logs."""
import random

from support import DEMO, DEMO_GMON, Case, column

CLEAN = "Time (s),Power (W),Clock (MHz)\n0.0,10.5,1200\n0.5,1020.25,2400\n2.0,4.0,800\n"
GADGET = ("System Time,RDTSC,Elapsed Time (sec), CPU Utilization(%),Processor Power_0(Watt),Package PL1_0(Watt)\n"
          "10:00:00:100,9863377260270,    0.100,  61.000,  20.000,  15.000\n"
          "10:00:00:400,9863644023922,    0.400,  21.000,  10.000,  15.000\r\n"
          "\nTotal Elapsed Time (sec) = 0.400000\nCumulative Processor Energy_0 (Joules) = 5.000000\n")


class CounterLogs(Case):
    def summary(self, text, *options):
        done = self.run_profkit("counters", self.write("log.csv", text), *options, "--format", "tsv")
        self.warnings = done.stderr
        return {cells[0]: cells[1:7] for cells in (line.split("\t") for line in done.stdout.splitlines()[1:])}

    def times(self, cells, *options, title="time"):
        text = f"{title};v\n" + "".join(f"{cell};1\n" for cell in cells)
        return [float(row["seconds"]) for row in self.rows("counters", self.write("t.csv", text), "--series", *options)]

    def refusal(self, text, *options):
        return self.failure("counters", self.write("log.csv", text), *options)

    def test_a_value_holds_until_the_next_row(self):
        self.assertEqual(self.summary(CLEAN)["Power (W)"], ["W", "3", "4", "767.8125", "1020.25", "1535.625"])

    def test_energy_is_in_joules(self):
        self.assertEqual(self.summary("t_ms,power_mW\n0,500\n4000,0\n")["power_mW"][-1], "2")

    def test_a_unit_in_full_width_brackets(self):
        self.assertEqual(self.summary("time（ms）,電力（mW）\n0,500\n4000,0\n")["電力（mW）"][::5], ["mW", "2"])

    def test_power_gadget(self):
        quoted = "".join('"' + line.replace(",", '","') + '"\n' for line in GADGET.splitlines())
        for text in GADGET, quoted:
            self.assertEqual(self.summary(text), {"CPU Utilization(%)": ["%", "2", "21", "31", "61", "12.4"],
                                                  "Processor Power_0(Watt)": ["Watt", "2", "10", "12.5", "20", "5"],
                                                  "Package PL1_0(Watt)": ["Watt", "2", "15", "15", "15", ""]})
            self.assertEqual(self.warnings, "")

    def test_power_gadget_on_linux_lacks_a_comma(self):
        text = "System Time,RDTSC,Elapsed Time (sec),GT Power_0(Watt)DRAM Power_0(Watt),\n10:00:00:100,98,1.0,2,3,\n"
        self.assertEqual({name: cells[-1] for name, cells in self.summary(text).items()},
                         {"GT Power_0(Watt)": "2", "DRAM Power_0(Watt)": "3"})

    def test_as_people_save_it(self):
        want, lines = self.summary(CLEAN), CLEAN.splitlines(keepends=True)
        self.assertEqual(list(want), ["Power (W)", "Clock (MHz)"])
        european = CLEAN.replace(",", ";").replace(".", ",")
        for name, text in {
            "semicolons and decimal commas": european,
            "grouped thousands": european.replace("1020", "1.020"),
            "quoted thousands": CLEAN.replace("1020.25", '"1,020.25"'),
            "tabs": CLEAN.replace(",", "\t"),
            "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
            "CR": CLEAN.replace("\n", "\r"),
            "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
            "title": "Bench run 7\nStart time,2024-03-01 10:00\nRate,2\n\n" + CLEAN,
            "sep line": "sep=;\n" + european,
            "repeated header": "".join(lines[:2] + lines[:1] + lines[2:]),
            "newest first": "".join(lines[:1] + lines[:0:-1]),
            "no final newline": CLEAN.strip(),
            "a column of text": "".join(f"{note},{line}" for note, line in zip(["Note", "a", "b", ""], lines)),
        }.items():
            with self.subTest(name):
                self.assertEqual((self.summary(text), self.warnings), (want, ""))

    def test_units_in_a_row_or_in_the_cells(self):
        self.assertEqual(self.summary("Time,P\nms,W\n0,2\n500,2\n")["P"], ["W", "2", "2", "2", "2", "1"])
        self.assertEqual(self.summary("Time (s),P\n0,2 W\n3,2 W\n")["P"], ["W", "2", "2", "2", "2", "6"])

    def test_kinds_of_time(self):
        for cells in (["23:59:59", "00:00:00,5", "00:00:02"],
                      ["11:59:59 PM", "12:00:00.5 AM", "12:00:02 AM"],
                      ["2024-02-29T23:59:59Z", "2024-03-01T01:00:00.5+01:00", "2024-03-01T00:00:02Z"],
                      ["01/02/2024 23:59:59", "02/02/2024 00:00:00.5", "02/02/2024 00:00:02"],
                      ["01/02/2024 23:59:59", "01/03/2024 00:00:00.5", "01/03/2024 00:00:02"],
                      ["1700000000000", "1700000001500", "1700000003000"]):
            with self.subTest(cells[1]):
                self.assertEqual(self.times(cells), [0, 1.5, 3])
        self.assertEqual(self.times([0, 1500], "--time-column", "tick (ms)", title="tick"), [0, 1.5])
        self.assertEqual(self.times([1, 2], "--counter-offset", "-0.25", title="t (s)"), [0.75, 1.75])

    def test_what_is_ambiguous_is_named(self):
        two = "Time (s),Timestamp (ms),v\n1,5,2\n2,6,2\n"
        for text, message in [(two, "'Time (s)', 'Timestamp (ms)'. Choose with --time-column"),
                              ("a,b\n1,2\n2,3\n", "no column's name says"),
                              ("Frame Time (ms),v\n17,1\n16,1\n", "line 3: 'Frame Time (ms)' goes down"),
                              ("t (s);v\n1;1.234\n2;2.345\n", "line 2: nothing shows whether '1.234'"),
                              ("t (s),v\n1,2\n2,3,5\n", "line 3: the row has 3 cells"),
                              ("time,v\n01/02/2024 10:00,1\n01/05/2024 10:00,1\n", "line 3: the dates do not show")]:
            self.assertIn(message, self.refusal(text))
        self.assertEqual(self.summary(two, "--time-column", "timestamp")["v"][-1], "0.002")
        self.assertIn("no column is named 'x'", self.refusal(two, "--time-column", "x"))

    def test_cells_that_are_not_numbers(self):
        self.assertEqual(self.summary("t (s),v\n0,1\n1,n/a\n2,\n3,#DIV/0!\n4,3\n")["v"][1:3], ["2", "1"])
        self.assertIn("line 5: '#DIV/0!' under 'v'", self.warnings)

    def test_numbers_are_read_exactly(self):
        rng = random.Random(1)
        cells = [rng.choice(["%.3f", "%.6e", "%.0f", "%+.5f"]) % rng.uniform(-1e5, 1e5) for _ in range(300)]
        path = self.write("n.csv", "t (s),v\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells)))
        self.assertEqual([float(row["value"]) for row in self.rows("counters", path, "--series")], list(map(float, cells)))

    def test_with_a_capture_and_through_the_store(self):
        inputs = DEMO, DEMO_GMON, self.write("log.csv", GADGET)
        self.run_profkit("import", "runs.db", *inputs)
        self.assertEqual(self.rows("counters", "runs.db"), self.rows("counters", *inputs))
        self.assertIn(5, column(self.rows("counters", "runs.db"), "integral", "counter").values())  # GADGET's joules
        self.assertEqual(column(self.rows("flat", *inputs)), column(self.rows("flat", DEMO, DEMO_GMON)))

    def test_a_folder_does_not_stand_for_any_table(self):
        self.write("runs/power.csv", CLEAN)
        self.write("runs/results.csv", "size,time (s)\n1,9\n2,3\n")
        self.assertEqual([row["counter"] for row in self.rows("counters", "runs")], ["Power (W)", "Clock (MHz)"])
