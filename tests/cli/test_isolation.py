"""The isolation that tests/harness/run-isolated provides to every test."""
import os
import unittest
from pathlib import Path

from pprof_support import ARM64, UNSTRIPPED, cpu_profile, split_cpu_profile
from support import Case


@unittest.skipUnless("PROFKIT_TEST_ROOT" in os.environ, "requires tests/harness/run-isolated")
class Isolation(Case):
    def read_selected_binary(self, recorded_path, inode, **options):
        """Returns the file that profkit selects for a module recorded with this path and inode."""
        records, maps = split_cpu_profile(ARM64 / "extracted.prof")
        maps = maps.replace("11214876    /data/local/tmp/demo", f"{inode} {recorded_path}")
        self.write("capture", cpu_profile(records, maps))
        rows = self.rows("info", "capture", **options)
        return next(row["file"] for row in rows if row["module"] == "demo")

    def test_a_matching_binary_outside_the_visible_directories_is_hidden(self):
        binary = self.write("host/demo", (UNSTRIPPED / "demo").read_bytes())
        inode = binary.stat().st_ino
        self.assertEqual(self.read_selected_binary(binary, inode), str(binary))
        environment = {"PROFKIT_TEST_VISIBLE": str(Path(os.environ["PROFKIT"]).resolve().parent)}
        self.assertEqual(self.read_selected_binary(binary, inode, env=environment), "")

    def test_system_paths_resolve_under_the_test_root(self):
        binary = self.write("root/usr/bin/demo", (UNSTRIPPED / "demo").read_bytes())
        environment = {"PROFKIT_TEST_ROOT": str(self.tmp / "root")}
        self.assertEqual(self.read_selected_binary("/usr/bin/demo", binary.stat().st_ino, env=environment), str(binary))
