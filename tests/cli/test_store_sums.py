"""The stored sum of many runs gives the same reports as the runs."""
import random

import gmon_maker
from store_support import StoreCase
from support import DEMO, DEMO_GMON

RUN_COUNT = 40


class StoredSum(StoreCase):
    def setUp(self):
        super().setUp()
        generator = random.Random(13)
        self.captures = [self.write(f"run{index}", gmon_maker.run(render=generator.randint(1, 99), parse=index + 1))
                         for index in range(RUN_COUNT)]

    def count_sums(self):
        return self.query("SELECT count(DISTINCT run) FROM run_metric WHERE run < 0")[0][0]

    def assert_reports_match(self, captures, *selection):
        for report in ["flat"], ["graph"], ["flat", "--by", "line"], ["flat", "--spread"]:
            self.assertEqual(self.output(*report, "s.db", *selection, "--format", "tsv"),
                             self.output(*report, DEMO, *captures, "--format", "tsv"), report)

    def test_a_sum_is_used_only_for_all_of_its_runs(self):
        self.run_profkit("import", "s.db", DEMO, *self.captures)
        self.assertEqual(self.count_sums(), 1)
        self.assert_reports_match(self.captures)
        self.assert_reports_match(self.captures[3:5], "--run", 3, "--run", 4)
        self.query("DELETE FROM run WHERE id = 0")
        self.assert_reports_match(self.captures[1:])
        self.run_profkit("remove", "s.db", "--run", 1)
        self.assertEqual(self.count_sums(), 1)
        self.assert_reports_match(self.captures[2:])

    def test_a_sum_has_the_call_counts(self):
        captures = [self.write(f"copy{index}", DEMO_GMON.read_bytes()) for index in range(RUN_COUNT)]
        self.run_profkit("import", "s.db", DEMO, *captures)
        self.run_profkit("import", "s.db", DEMO, *self.captures)
        self.assertEqual(self.count_sums(), 2)
        self.assert_reports_match(captures + self.captures)

    def test_runs_of_several_classes_have_no_sum(self):
        self.run_profkit("import", "s.db", DEMO, DEMO_GMON, *self.captures)
        self.assertEqual(self.count_sums(), 0)
        self.assert_reports_match([DEMO_GMON, *self.captures])
