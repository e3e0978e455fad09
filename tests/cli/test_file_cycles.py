"""tests/lint/check_file_cycles.py, on small projects."""
import json
import shlex
import subprocess
import sys

from support import ROOT, Case, mark_independent_of_profkit

CHECK = ROOT / "tests/lint/check_file_cycles.py"
CALLER = '#include "b.h"\nint a(void) { return b(); }\n'


@mark_independent_of_profkit
class FileCycles(Case):
    def build_project(self, files):
        entries = []
        for name, text in files.items():
            self.write(name, text)
        for name in files:
            if name.endswith(".c"):
                argv = ["cc", "-Iinclude", "-o", name + ".o", "-c", name]
                self.tool(*argv)
                entries.append({"directory": str(self.tmp), "file": name,
                                "command": shlex.join(argv)})
        self.write("build/compile_commands.json", json.dumps(entries))

    def run_check(self):
        result = subprocess.run(
            [sys.executable, CHECK, self.tmp, self.tmp / "build"],
            capture_output=True, text=True, check=False)
        return result.returncode, result.stdout

    def test_acyclic_project_passes_only_if_built(self):
        self.build_project({
            "a.c": CALLER, "b.h": "int b(void);\n",
            "b.c": '#include "b.h"\nint b(void) { return 1; }\n'})
        self.assertEqual(self.run_check(), (0, ""))
        (self.tmp / "b.c.o").unlink()
        self.assertEqual(self.run_check(), (2, ""))

    def test_symbol_reference_closes_a_cycle(self):
        self.build_project({
            "a.c": CALLER, "b.h": "int b(void);\n",
            "b.c": "int a(void);\nint b(void) { return a(); }\n"})
        self.assertEqual(self.run_check(), (1, (
            "dependency cycle between 2 files:\n"
            '  a -> b (#include "b.h")\n'
            "  b -> a (a)\n")))

    def test_headers_on_the_include_path_form_a_cycle(self):
        self.build_project({
            "a.c": CALLER,
            "include/b.h": '#pragma once\n#include "c.h"\nint b(void);\n',
            "include/c.h": '#pragma once\n#include "b.h"\n'})
        self.assertEqual(self.run_check(), (1, (
            "dependency cycle between 2 files:\n"
            '  include/b -> include/c (#include "c.h")\n'
            '  include/c -> include/b (#include "b.h")\n')))
