"""The commands of docs/firmware.md, and the output that it shows for them."""
import os
import re

from firmware_support import FirmwareCase, encode_openocd_gmon
from support import PROFKIT, ROOT

BLOCKS = re.findall(r"^```bash\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", (ROOT / "docs/firmware.md").read_text(),
                    re.MULTILINE | re.DOTALL)


class FirmwareGuide(FirmwareCase):
    def test_every_command(self):
        self.build_image("app.elf", 0x26000, ["filter", "control", "idle"])
        self.build_image("radio.elf", 0x1000, ["radio_poll"])
        self.write("gmon.out", encode_openocd_gmon({0x1004: 7000, 0x26004: 2000, 0x26024: 1000}))
        self.write("flash.out", encode_openocd_gmon({0x26004: 2000}))
        self.write("ram.out", encode_openocd_gmon({0x20000000: 500}))
        self.write("long.out", encode_openocd_gmon({0x26004: 60000, 0x26024: 30000, 0x26044: 900000}))
        self.write("swo.pcs", "0x00026004\n" * 300 + "0x00026024\n" * 100 + "sleep\n" * 600)
        self.write("bin/arm-none-eabi-nm", '#!/bin/sh\nexec llvm-nm "$@"\n').chmod(0o755)
        (self.tmp / "bin/profkit").symlink_to(PROFKIT)
        environment = {**os.environ, "PATH": f"{self.tmp}/bin:{os.environ['PATH']}"}
        self.assertGreater(sum(bool(expected_output) for _, expected_output in BLOCKS), 2)
        for script, expected_output in BLOCKS:
            with self.subTest(script):
                self.assertIn(expected_output, self.tool("bash", "-ec", script, env=environment))
