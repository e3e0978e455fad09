"""`profkit browse` and the progress line, in a private tmux server."""
import os
import pty
import re
import select
import shlex
import signal
import subprocess
import time

from perf_files import SOFTWARE, attr, comm, mmap, perf_data, sample
from support import DEMO, DEMO_GMON, PROFKIT, SOURCES
from test_disassembly import START, FirmwareCase, wrap_function

STACKS = "main;parse;read_token 50\nmain;render;漢字 30\nmain;render;a\x1b[2Jb 20\n"
SGR_COLOR = r"\x1b\[(\d+;)*[34][0-8][;m]"


class BrowseTest(FirmwareCase):
    def run_tmux(self, *arguments):
        return subprocess.run(["tmux", "-u", "-f", "/dev/null", "-S", "socket", *arguments], cwd=self.tmp,
                              env={**os.environ, "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"},
                              capture_output=True, text=True, check=True).stdout

    def start(self, *arguments, no_color=""):
        # The host's terminfo files are not visible to profkit.
        self.write("screen.info", self.tool("infocmp", "screen"))
        self.tool("tic", "-o", self.tmp, "screen.info")
        command = shlex.join(["sh", "-c", 'echo $$ >pid; exec "$@"', "sh",
                              "env", "TERM=screen", f"TERMINFO={self.tmp}", f"NO_COLOR={no_color}",
                              PROFKIT, *map(str, arguments)])
        self.run_tmux("new", "-d", "-x", "80", "-y", "24", f'{command}; echo "status $?"; stty -a; echo END; cat')
        self.addCleanup(self.run_tmux, "kill-server")

    def wait_for_text(self, expected, *keys):
        if keys:
            self.run_tmux("send-keys", *keys)
        deadline = time.monotonic() + 30
        while expected not in (screen := self.run_tmux("capture-pane", "-p")):
            self.assertLess(time.monotonic(), deadline, f"expected {expected!r} in:\n{screen}")
            self.assertFalse("END" in screen, screen)
        return screen

    def start_on_stacks(self):
        self.start("browse", self.write("stacks.folded", STACKS))
        return self.wait_for_text("? help")

    def test_names_stay_text(self):
        screen = self.start_on_stacks()
        self.assertRegex(screen, r"30\.0%.*漢字\n.*20\.0%.*a\\x1b\[2Jb\n")

    def test_views_follow_the_selection(self):
        self.start_on_stacks()
        self.wait_for_text("total 50.0%  self 50.0%  depth 3", "3")
        self.wait_for_text("total 50.0%  self 0  depth 2", "Up", "Right")
        self.wait_for_text("callee  漢字", "1")
        self.wait_for_text("- main", "4")
        self.wait_for_text("+ read_token", "v")
        self.wait_for_text("hide: charge this function", "?")

    def test_search_filters_and_undo(self):
        self.start_on_stacks()
        self.wait_for_text("(1 of 1)", "/", "漢", "Enter")
        self.wait_for_text("70.0% kept  exclude 漢字", "x")
        self.wait_for_text("is not a regular expression", "F", "(", "Enter")
        self.wait_for_text("nothing to undo", "Space", "u", "u")

    def capture_flame_with_attributes(self, no_color):
        self.start("browse", self.write("stacks.folded", STACKS), no_color=no_color)
        self.wait_for_text("? help")
        self.wait_for_text("Esc zoom out", "3")
        return self.run_tmux("capture-pane", "-p", "-e")

    def test_empty_no_color_keeps_colors(self):
        self.assertRegex(self.capture_flame_with_attributes(no_color=""), SGR_COLOR)

    def test_no_color_disables_colors(self):
        screen = self.capture_flame_with_attributes(no_color="1")
        self.assertIn("read_token", screen)
        self.assertNotRegex(screen, SGR_COLOR)

    def start_on_threads(self):
        """Two threads of one name have 60% and 30% of cpu-clock; a third has the rest and all page faults."""
        records = [comm("app")]
        for tid, name, module, count in (2, "worker", "alpha", 6), (3, "worker", "beta", 3), (4, "io", "gamma", 1):
            records += [comm(name, tid=tid), mmap(f"/{module}.so", tid << 12)]
            records += [sample((tid << 12) + 8, tid=tid)] * count
        records += [sample(4 << 12, tid=4, event=2, period=7)]
        self.start("browse", self.write("perf.data", perf_data(records, attrs=(attr(), attr(SOFTWARE, 2)))))
        return self.wait_for_text("? help")

    def test_thread_menu_filters_by_tid(self):
        self.start_on_threads()
        menu = self.wait_for_text("[all threads]", "t")
        self.assertRegex(menu, r"60\.0% +worker.*\n *30\.0% +worker.*\n *10\.0% +io")
        screen = self.wait_for_text("30.0% kept  thread tid=3", "Down", "Down", "Enter")
        self.assertRegex(screen, r"\(1 of 1\).*\n *30\.0%.*beta")
        self.assertRegex(self.wait_for_text("[all threads]", "t"), r"60\.0% +worker")
        self.assertNotIn("kept", self.wait_for_text("(2 of 3)", "Enter"))

    def test_metric_menu_switches_between_metrics(self):
        self.assertRegex(self.start_on_threads(), r"60\.0%.*alpha")
        self.assertRegex(self.wait_for_text("Enter select", "m"), r"count +page-faults")
        self.assertRegex(self.wait_for_text("(1 of 1)", "End", "Enter"), r"100\.0% +7 .*gamma")
        self.wait_for_text("Enter select", "m")
        self.assertRegex(self.wait_for_text("of 3)", "Up", "Up", "Enter"), r"60\.0%.*alpha")

    def read_grouping_menu(self):
        self.wait_for_text("? help")
        self.wait_for_text("group by", "g")
        return self.wait_for_text("Enter select").split("group by")[1].split("Enter select")[0].split()

    def test_groupings_of_gmon(self):
        self.start("browse", DEMO, DEMO_GMON)
        self.assertEqual(self.read_grouping_menu(), ["function", "line", "file", "module", "address"])
        self.wait_for_text("address (1 of", "End", "Enter")
        self.wait_for_text("group by", "g")
        self.wait_for_text("module (1 of 1)", "Up", "Enter")

    def test_groupings_of_folded_stacks(self):
        self.start_on_stacks()
        self.assertEqual(self.read_grouping_menu(), ["function"])

    def test_groupings_of_perf_without_lines_or_cpus(self):
        self.start_on_threads()
        self.assertEqual(self.read_grouping_menu(), ["function", "module", "process", "thread", "address", "command"])

    def test_keys_work_while_a_result_is_pending(self):
        self.build("a.s", wrap_function("cm.push {ra}, -16"), "--target=riscv32-none-elf", "-march=rv32imac_zcmp")
        self.write_samples(START)
        # Only objdump decodes cm.push, and this one blocks until the pipe has a line.
        os.mkfifo(self.tmp / "pipe")
        pipe = os.open(self.tmp / "pipe", os.O_RDWR)
        self.addCleanup(os.close, pipe)
        objdump = self.write("objdump", '#!/bin/sh\nread line <pipe\nexec llvm-objdump "$@"\n')
        objdump.chmod(0o755)
        self.start("browse", "a.out", "gmon.out", "--objdump", objdump)
        self.wait_for_text("? help")
        self.wait_for_text("Computing", "a")
        self.assertIn("100.0%", self.wait_for_text("(1 of 1)", "2"))
        self.wait_for_text("Esc cancel", "t")
        self.wait_for_text("(1 of 1)", "q")
        self.wait_for_text("Computing", "5")
        os.write(pipe, b"\n" * 16)
        self.wait_for_text("cm.push")
        self.wait_for_text("status 0", "q")

    def test_resize(self):
        self.start_on_stacks()
        self.run_tmux("resize-window", "-x", "20", "-y", "5")
        self.wait_for_text("Needs 30x9")
        self.run_tmux("resize-window", "-x", "140", "-y", "40")
        self.wait_for_text("module")

    def test_estimates_are_marked(self):
        self.start("browse", DEMO, DEMO_GMON)
        self.assertRegex(self.wait_for_text("? help"), r"\nself % +~total % +calls ")
        self.assertRegex(self.wait_for_text("kept", "f"), r"~self % +~total % +~calls ")

    def test_source_and_assembly(self):
        self.start("browse", DEMO, DEMO_GMON, "--source", SOURCES)
        self.wait_for_text("~total %")
        self.wait_for_text("demo.c", "s")
        self.wait_for_text("mov", "a")
        self.wait_for_text("symbols, lines", "6")
        self.wait_for_text("[5 Source]", "5")
        self.wait_for_text("status 0", "q")

    def test_signal_restores_the_terminal(self):
        self.start_on_stacks()
        os.kill(int((self.tmp / "pid").read_text()), signal.SIGTERM)
        screen = self.wait_for_text("END")
        for expected in ("status 143", " icanon", " echo "):
            self.assertIn(expected, screen)
        self.assertEqual(self.run_tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")

    def test_without_a_terminal(self):
        self.assertIn("'profkit flat' or 'profkit tree'", self.failure("browse", DEMO, DEMO_GMON, status=2))

    def test_progress_appears_while_a_step_blocks(self):
        os.mkfifo(self.tmp / "pipe")
        self.start("flat", "pipe")
        self.wait_for_text("reading")
        (self.tmp / "pipe").write_text(STACKS)
        screen = self.wait_for_text("END")
        self.assertIn("read_token", screen)
        self.assertNotIn("reading", screen)

    def test_progress_counts_megabytes(self):
        capture = self.write("callgrind.out", b"events: Ir\nfn=main\n" + b"1 1\n" * (10 << 20))
        controller, terminal = pty.openpty()
        self.addCleanup(os.close, controller)
        self.addCleanup(os.close, terminal)
        process = subprocess.Popen([PROFKIT, "flat", capture], stdout=subprocess.DEVNULL, stderr=terminal)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        # Stopping the process between short time slices makes the read outlast the line's delay.
        output = b""
        while not (match := re.search(rb"reading: (\d+) MB of (\d+) MB", output)):
            self.assertIsNone(process.poll(), output)
            process.send_signal(signal.SIGCONT)
            time.sleep(0.001)
            process.send_signal(signal.SIGSTOP)
            if select.select([controller], [], [], 0.1)[0]:
                output += os.read(controller, 4096)
        self.assertEqual(int(match[2]), 40)
        self.assertIn(int(match[1]), range(1, 41))
