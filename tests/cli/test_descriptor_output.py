"""-o with a path that names a descriptor writes through that descriptor."""

import subprocess

from support import DEMO, DEMO_GMON, PROFKIT, Case


class DescriptorOutput(Case):
    def setUp(self):
        super().setUp()
        self.report = self.output("flat", DEMO, DEMO_GMON)
        self.assertIn("main", self.report)
        self.log = self.write("log", "earlier\n")

    def run_script(self, script):
        """Runs a shell script in which `flat` is the report command."""
        prelude = 'program=$0 binary=$1 capture=$2; flat() { "$program" flat "$binary" "$capture" "$@"; }; '
        return subprocess.run(["sh", "-c", prelude + script, PROFKIT, DEMO, DEMO_GMON], cwd=self.tmp,
                              capture_output=True, text=True, timeout=120, check=False)

    def test_appends_as_the_shell_requested(self):
        (self.tmp / "direct").symlink_to("/dev/stdout")
        (self.tmp / "links").mkdir()
        (self.tmp / "links/indirect").symlink_to("../direct")
        (self.tmp / "descriptors").symlink_to("/dev/fd")
        for path, descriptor in (("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/7", 7), ("/proc/self/fd/7", 7),
                                 ("direct", 1), ("links/indirect", 1), ("descriptors/7", 7)):
            with self.subTest(path):
                self.log.write_text("earlier\n")
                inode = self.log.stat().st_ino
                self.assertEqual(self.run_script(f"flat -o {path} {descriptor}>>log").returncode, 0)
                self.assertTrue(self.log.read_text().startswith("earlier\n"))
                self.assertIn(self.report, self.log.read_text())
                self.assertEqual(self.log.stat().st_ino, inode)

    def test_shares_the_file_offset(self):
        self.run_script("{ echo before; flat -o /dev/stdout; echo after; } >log")
        self.assertEqual(self.log.read_text(), f"before\n{self.report}after\n")

    def test_rejects_a_closed_or_read_only_descriptor(self):
        for redirection in ("7>&-", "7<log"):
            with self.subTest(redirection):
                result = self.run_script(f"flat -o /dev/fd/7 {redirection}")
                self.assertEqual(result.returncode, 1)
                self.assertIn("cannot write /dev/fd/7: Bad file descriptor", result.stderr)
                self.assertEqual(self.log.read_text(), "earlier\n")

    def test_a_numeric_name_elsewhere_is_an_ordinary_file(self):
        self.assertEqual(self.run_profkit("flat", DEMO, DEMO_GMON, "-o", "1").stdout, "")
        self.assertEqual((self.tmp / "1").read_text(), self.report)
