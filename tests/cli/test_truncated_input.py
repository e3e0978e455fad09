"""An input that is truncated while profkit has it mapped."""

import os
import subprocess

from support import PROFKIT, Case


class TruncatedInput(Case):
    def run_with_resize(self, size_change):
        """Resizes a mapped capture while its dump is blocked on a full pipe. Returns the status and stderr."""
        header = b"gmon" + (1).to_bytes(4, "little") + bytes(12)
        arcs = (b"\1" + (0x401000 + 8 * index).to_bytes(8, "little") + (0x402000).to_bytes(8, "little")
                + (1).to_bytes(4, "little") for index in range(100_000))
        capture = self.write("gmon.out", header + b"".join(arcs))
        with subprocess.Popen([PROFKIT, "gprof", "-d", "-i", "gmon.out"], cwd=self.tmp, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as child:
            self.assertTrue(child.stdout.read(1))
            os.truncate(capture, capture.stat().st_size + size_change)
            _, errors = child.communicate(timeout=120)
        return child.returncode, errors.decode()

    def test_truncation_is_an_error_that_names_the_file(self):
        for size_change in (-1, -2_000_000):
            with self.subTest(size_change):
                status, errors = self.run_with_resize(size_change)
                self.assertEqual(status, 1)
                self.assertRegex(errors, r"gmon.out: the file was truncated from \d+ to \d+ bytes while it was being")

    def test_growth_is_no_error(self):
        status, errors = self.run_with_resize(4096)
        self.assertEqual(status, 0, errors)
