"""The commands and the workflow of docs/ci.md."""
import os
import re
import subprocess
import sys

from support import PROFKIT, ROOT, Case

BLOCKS = re.findall(r"^```bash\n(.*?)^```", (ROOT / "docs/ci.md").read_text(), re.MULTILINE | re.DOTALL)
# Writes sample counts in proportion to the benchmark's rounds, so that no result depends on a timer.
FAKE_PERF = """import os, random, re, sys
assert sys.argv[1] == "record" and os.access(sys.argv[-1], os.X_OK), sys.argv
with open(os.environ["PERF_CALL_LOG"], "a") as log:
    log.write("x")
    generator = random.Random(log.tell())
with open(sys.argv[sys.argv.index("-o") + 1], "w") as capture:
    for name, rounds in re.findall(r"(\\w+)_ROUNDS = (\\d+)", open("app.c").read()):
        print(f"main;{name.lower()}", round(2 * int(rounds) * generator.gauss(1, 0.03)), file=capture)
"""
FAKE_GH = '#!/bin/sh -eu\n[ "$1 $2 $3 $4" = "pr comment 7 --body-file" ]\ncp "$5" "$COMMENT_PATH"\n'
CONDITIONS = {
    "": lambda event, has_failed: not has_failed,
    "github.event_name == 'push'": lambda event, has_failed: not has_failed and event == "push",
    "${{ !cancelled() }}": lambda event, has_failed: True,
    "${{ !cancelled() && github.event_name == 'pull_request' }}": lambda event, has_failed: event == "pull_request",
}


class CiGuide(Case):
    def setUp(self):
        super().setUp()
        self.write("bin/perf", f"#!{sys.executable} -S\n{FAKE_PERF}").chmod(0o755)
        self.write("bin/gh", FAKE_GH).chmod(0o755)
        (self.tmp / "bin/profkit").symlink_to(PROFKIT)
        self.write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        self.environment = {
            **os.environ, "HOME": str(self.tmp), "PATH": f"{self.tmp}/bin:{os.environ['PATH']}", "PULL_REQUEST": "7",
            "PERF_CALL_LOG": str(self.tmp / "perf.log"), "COMMENT_PATH": str(self.tmp / "comment.md"),
            "GITHUB_STEP_SUMMARY": str(self.tmp / "summary.md")}

    def run_script(self, script):
        return self.tool("bash", "-ec", script, env=self.environment)

    def run_job(self, event):
        """Commits, and runs the workflow in a new clone. Returns the nonzero exit statuses and the summary."""
        self.run_script("git -C app commit -q --allow-empty -am Change; git -C app push -q ../origin.git main;"
                        "rm -rf job summary.md; git clone -q --single-branch origin.git job")
        workflow = (self.tmp / "job/.github/workflows/performance.yml").read_text()
        steps = re.findall(r"- (?:if: (.*)\n +)?run: (.*)", workflow)
        self.assertEqual(len(steps), workflow.count("run: "))
        statuses = []
        for condition, command in steps:
            if CONDITIONS[condition](event, bool(statuses)):
                process = subprocess.run(["bash", "-ec", command], cwd=self.tmp / "job", env=self.environment,
                                         timeout=120)
                statuses += [process.returncode] if process.returncode else []
        return statuses, (self.tmp / "summary.md").read_text()

    def test_local_commands_name_the_commit_and_the_function(self):
        text = self.run_script("".join(BLOCKS))
        commit = self.run_script("git -C app rev-parse --short=12 HEAD").strip()
        self.assertIn("exit status 3", text)
        self.assertIn(f"### Gate failed: at `commit={commit}`, `parse` is slower", text)

    def test_workflow_keeps_the_store_gates_and_comments(self):
        self.run_script("git init -q --bare --initial-branch main origin.git\n" + "".join(BLOCKS[:-1]))
        self.assertEqual(self.run_job("push"), ([], "This is the first commit in the store.\n"))
        for point_count in (2, 3):
            statuses, summary = self.run_job("push")
            self.assertEqual(statuses, [])
            self.assertRegex(summary, rf"No step beyond noise in {point_count} points\.\n\n### Gate passed")
        self.run_script("sed -i 's/PARSE_ROUNDS = 200/PARSE_ROUNDS = 600/' app/app.c")
        for event in ("pull_request", "push"):
            statuses, summary = self.run_job(event)
            self.assertEqual(statuses, [3])
            self.assertRegex(summary, r"(?s)Gate failed: .*`parse`.* 12 runs at 4 points")
        self.assertIn("Gate failed", (self.tmp / "comment.md").read_text())
        statuses, summary = self.run_job("push")
        self.assertEqual(statuses, [])
        self.assertRegex(summary, r"`parse` is slower.*\n\n### Gate passed")
