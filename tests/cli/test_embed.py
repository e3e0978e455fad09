"""import --embed: reports from the store alone, and what the store must not contain."""
import os
import random
import shutil
import sqlite3
import time
import zlib
from contextlib import closing

import gmon_maker
from support import CORPUS, SOURCES, Case

HEADER = """\
static inline __attribute__((always_inline)) int scale(int value)
{
    return value * factor; /* TEXT_scale */
}
static inline int unused_inline(int value) { return value; /* TEXT_unused_inline */ }
"""

PROGRAM = """\
volatile int factor = 3;
#include "scale.h"
int before(int value) { return value + 1; /* TEXT_before */ }
int alpha(int value)
{
    const char *brace = "}";
    return scale(value) + *brace; /* TEXT_alpha VERSION */
}
int between(int value)
{
    return value - 1; /* TEXT_between */
}
int beta(int value) { return value * 5; /* TEXT_beta */ }
int after(int value) { return value * 7; /* TEXT_after */ }
int main(void)
{
    return alpha(1) + beta(2) + CONSTANT; /* TEXT_main */
}
"""

REPORTS = (("annotate",), ("annotate", "--inlines"), ("annotate", "--asm"),
           ("annotate", "--asm", "--format", "tsv"), ("html", "-o", "-"), ("info",))


class Embed(Case):
    def build_program(self, version=1, compiler="gcc", directory="tree"):
        """Compiles the sources in tree/ to `directory`/app."""
        self.write("tree/scale.h", HEADER)
        self.write("tree/app.c", PROGRAM.replace("VERSION", f"v{version}").replace("CONSTANT", str(version)))
        (self.tmp / directory).mkdir(exist_ok=True)
        self.tool(compiler, "-gdwarf-5", "-pg", "-no-pie", "-Wl,--build-id", "tree/app.c", "-o", f"{directory}/app")

    def write_capture(self, name, *functions, binary="tree/app", byte_count=1000):
        """Writes a gmon.out with samples in the first `byte_count` bytes of each of `functions`."""
        rows = [line.split() for line in self.tool("nm", "-S", binary).splitlines()]
        symbols = {row[-1]: [int(field, 16) for field in row[:-2]] for row in rows}
        low, high = symbols["__executable_start"][0], (symbols["etext"][0] + 3) & ~3
        counts = {address: 1 for start, size in map(symbols.get, functions)
                  for address in range((start + 3) & ~1, start + min(size, byte_count) - 2, 2)}
        return self.write(name, gmon_maker.header() + gmon_maker.histogram(counts, low, high))

    def import_runs(self, *arguments, store="store.db"):
        return self.run_profkit("import", store, *arguments).stderr

    def import_run(self, name, *functions, options=("--embed",)):
        return self.import_runs(self.write_capture(name, *functions), "tree/app", "--label", f"name={name}", *options)

    def render_reports(self, *arguments, store="store.db"):
        return [self.output(*report, store, *arguments) for report in REPORTS]

    def delete_tree(self):
        shutil.rmtree(self.tmp / "tree")

    def execute_sql(self, sql, *parameters, store="store.db"):
        with closing(sqlite3.connect(self.tmp / store)) as connection, connection:
            return connection.execute(sql, parameters).fetchall()

    def list_embedded_functions(self, store="store.db"):
        """Returns the functions whose text is in any zlib stream of the file, including free pages."""
        data = (self.tmp / store).read_bytes()
        texts = [data]
        for offset in (index for index, byte in enumerate(data) if byte == 0x78):
            try:
                texts.append(zlib.decompressobj().decompress(data[offset:offset + 4096]))
            except zlib.error:
                continue
        names = ("scale", "unused_inline", "before", "alpha", "between", "beta", "after", "main")
        return {name for name in names if any(f"TEXT_{name}".encode() in text for text in texts)}

    def test_lines_of_two_builds_match_by_their_embedded_text(self):
        for version in 1, 2:
            self.build_program(version)
            self.import_run(f"run{version}", "alpha", "main")
        self.delete_tree()
        rows = self.rows("diff", "store.db", "--base-run", 0, "--new-run", 1, "--by", "line", "--function", "^alpha")
        self.assertEqual({row["matched_by"] for row in rows}, {"text"})
        self.assertIn("v2", "".join(row["source"] for row in rows))

    def test_generated_functions_embed_no_neighbour(self):
        self.write("tree/app.cc", "volatile int sink;\n#define DEFINE(name) extern \"C\" void name() { sink = 1; }\n"
                   "DEFINE(run)\nvoid between()\n{\n    sink = 2; /* TEXT_between */\n}\n"
                   "struct Global { Global() { sink = 3; } } global;\nint main() { run(); }\n"
                   "void after()\n{\n    sink = 4; /* TEXT_after */\n}\n")
        self.tool("g++", "-g", "-pg", "-no-pie", "tree/app.cc", "-o", "tree/app")
        self.import_run("a", "run", "_GLOBAL__sub_I_sink")
        self.assertEqual(self.list_embedded_functions(), set())
        self.delete_tree()
        self.assertIn("DEFINE(run)", self.output("annotate", "store.db"))

    def test_reports_equal_those_from_the_tree(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                self.build_program(compiler=compiler)
                self.import_run("a", "alpha", "main", options=())
                expected = self.render_reports()
                self.assertIn("TEXT_scale", expected[1])
                self.assertEqual(self.list_embedded_functions(), set())
                self.assertIn("except for", self.import_runs("a", "tree/app", "--embed"))
                self.assertEqual(self.list_embedded_functions(), {"alpha", "scale", "main"})
                self.write("tree/app.c", "edited\n" * 30)
                self.assertEqual(self.render_reports(), expected)
                self.delete_tree()
                self.assertEqual(self.render_reports(), expected)
                (self.tmp / "store.db").unlink()

    def test_binary_alone_embeds_for_the_selected_runs(self):
        self.build_program()
        self.import_run("a", "alpha", options=())
        self.import_run("b", "beta", options=())
        expected = self.render_reports("--where", "name=b")
        self.import_runs("tree/app", "--embed", "--where", "name=b")
        self.delete_tree()
        self.assertEqual(self.list_embedded_functions(), {"beta"})
        self.assertEqual(self.render_reports("--where", "name=b"), expected)

    def test_each_build_has_its_own_text(self):
        for version in (1, 2):
            self.build_program(version)
            self.import_run(f"v{version}", "alpha", "beta")
        comparisons = (("diff", "store.db", "store.db", "--base-where", "name=v1", "--new-where", "name=v2"),
                       ("html", "store.db", "--where", "name=v2", "--base", "store.db",
                        "--base-where", "name=v1", "-o", "-"))
        expected = [self.output(*arguments) for arguments in comparisons]
        for version in (1, 2):
            self.assertIn(f"TEXT_alpha v{version}", self.output("annotate", "store.db", "--where", f"name=v{version}"))
        merged = self.output("annotate", "store.db")
        self.assertIn("differs between the builds", merged)
        self.assertIn("TEXT_beta", merged)
        self.assertNotIn("TEXT_alpha", merged)
        self.delete_tree()
        self.assertEqual([self.output(*arguments) for arguments in comparisons], expected)
        contents = [zlib.decompress(data) for data, in self.execute_sql("SELECT data FROM embedded_content")]
        self.assertEqual(sum(b"TEXT_beta" in content for content in contents), 1)

    def test_text_is_not_shown_for_a_build_that_did_not_embed_it(self):
        self.build_program(1)
        self.import_run("v1", "alpha")
        self.build_program(2)
        self.import_run("v2", "alpha", options=())
        merged = self.output("annotate", "store.db")
        self.assertIn("the store lacks some of its lines", merged)
        self.assertNotIn("TEXT_alpha", merged)

    def test_identical_file_supplies_lines_that_were_not_embedded(self):
        self.build_program()
        self.import_run("a", "alpha")
        self.import_run("b", "beta", options=())
        self.assertIn("TEXT_beta", self.output("annotate", "store.db"))

    def test_checksums_are_checked_per_build_within_one_import(self):
        for version in (1, 2):
            self.build_program(version, "clang", f"v{version}")
            self.write_capture(f"v{version}/gmon.out", "alpha", binary=f"v{version}/app")
            self.import_runs(f"v{version}", "--label", f"name=v{version}", store="plain.db")
        self.assertRegex(self.import_runs("plain.db", "--embed"), r"did not embed \S+app.c: changed since the build")
        self.delete_tree()
        self.assertNotIn("TEXT_alpha", self.output("annotate", "store.db", "--where", "name=v1"))
        self.assertIn("TEXT_alpha v2", self.output("annotate", "store.db", "--where", "name=v2"))

    def test_newer_source_requires_the_source_option(self):
        self.build_program()
        os.utime(self.tmp / "tree/app.c", (time.time() + 100,) * 2)
        self.assertRegex(self.import_run("a", "beta"), r"did not embed \S+app.c: newer than the binary")
        self.assertEqual(self.list_embedded_functions(), set())
        self.import_runs("a", "tree/app", "--embed", "--source", "tree")
        self.delete_tree()
        self.assertRegex(self.output("annotate", "store.db"), r"newer than the binary(.|\n)*TEXT_beta")

    def test_truncated_source_is_not_embedded(self):
        self.build_program()
        self.write("other/app.c", "/* TEXT_after */\n" * 6)
        warnings = self.import_run("a", "alpha", options=("--embed", "--source", "other"))
        self.assertIn("changed since the build", warnings)
        self.assertNotIn("after", self.list_embedded_functions())

    def test_second_import_retains_the_first_text(self):
        self.build_program()
        self.import_run("a", "alpha")
        self.write("other/app.c", PROGRAM)
        self.assertIn("already has a different text", self.import_runs("a", "tree/app", "--embed", "--source", "other"))
        self.assertIn("TEXT_alpha v1", self.output("annotate", "store.db"))

    def test_file_without_a_source_extension_is_not_embedded(self):
        secret = self.write("password", "TEXT_main\n")
        self.write("callgrind.out", f"# callgrind format\nevents: Ir\nfl={secret}\nfn=main\n1 10\n")
        self.assertIn("no source file extension", self.import_runs("callgrind.out", "--embed"))
        self.assertEqual(self.list_embedded_functions(), set())

    def test_lines_from_a_capture_need_no_binary(self):
        source = self.write("tree/app.c", PROGRAM)
        self.write("callgrind.out", f"# callgrind format\nevents: Ir\nfl={source}\n"
                   "fn=beta\n13 10\nfn=main\n15 1\n18 1\n")
        self.import_runs("callgrind.out", "--embed")
        expected = self.render_reports()
        self.delete_tree()
        self.assertIn("TEXT_beta", expected[0])
        self.assertNotIn("lacks", expected[0])
        self.assertEqual(self.render_reports(), expected)
        self.assertEqual(self.list_embedded_functions(), {"beta", "main"})

    def test_callers_on_stacks_are_embedded(self):
        shutil.copytree(SOURCES, self.tmp / "tree/src")
        shutil.copytree(CORPUS / "demo", self.tmp / "tree/bin")
        options = ("--symbols", "tree/bin", "--source", "tree/src")
        self.import_runs(CORPUS / "pprof/cpu-x86_64/demo.prof", *options[:2])
        expected = self.render_reports(*options)
        self.assertIn("run_frames(", expected[0])
        self.import_runs(CORPUS / "pprof/cpu-x86_64/demo.prof", "--embed", *options)
        for name in ("tree/bin", "tree/src"):
            shutil.rmtree(self.tmp / name)
            (self.tmp / name).mkdir()
        self.assertEqual(self.render_reports(*options), expected)  # the HTML report has its command line

    def test_source_option_requires_embed(self):
        self.assertIn("only with --embed", self.failure("import", "store.db", "a", "--source", ".", status=2))

    def test_extract_merge_and_removal_have_only_the_text_of_their_runs(self):
        self.build_program()
        functions = {"a": {"alpha", "main"}, "b": {"beta", "main"}, "c": {"after"}}
        captures = [self.write_capture(name, *sampled) for name, sampled in functions.items()]
        self.import_runs(*captures, "tree/app", "--embed")
        functions["a"].add("scale")
        run_ids = {os.path.basename(path): run_id for path, run_id in self.execute_sql("SELECT run, run_id FROM runs")}
        expected = {name: self.output("annotate", "store.db", "--asm", "--run", run_ids[name]) for name in functions}
        expected_merged = self.output("annotate", "store.db", "--asm")
        self.delete_tree()
        for name in functions:
            self.import_runs("store.db", "--run", run_ids[name], store=f"{name}.db")
            self.assertEqual(self.list_embedded_functions(f"{name}.db"), functions[name])
            self.assertEqual(self.output("annotate", f"{name}.db", "--asm"), expected[name])
        self.import_runs("a.db", "b.db", "c.db", "--jobs", "2", store="merged.db")
        self.assertEqual(self.output("annotate", "merged.db", "--asm"), expected_merged)
        for name in list(functions):
            self.assertEqual(self.output("annotate", "store.db", "--asm", "--run", run_ids[name]), expected[name])
            self.run_profkit("remove", "store.db", "--run", run_ids[name])
            del functions[name]
            self.assertEqual(self.list_embedded_functions(), set().union(*functions.values()))
        self.assertEqual(self.execute_sql("SELECT count(*) FROM embedded_content"), [(0,)])

    def test_late_symbols_retain_and_extend_the_content(self):
        self.build_program()
        self.tool("strip", "-g", "tree/app", "-o", "stripped")
        self.import_runs(self.write_capture("a", "alpha"), "stripped", "--embed")
        self.import_runs("tree/app")
        (self.tmp / "stripped").unlink()
        (self.tmp / "tree").rename(self.tmp / "moved")
        self.assertNotIn("No instructions", self.output("annotate", "store.db", "--asm"))
        (self.tmp / "moved").rename(self.tmp / "tree")
        self.import_runs("tree/app", "--embed")
        self.delete_tree()
        self.assertIn("TEXT_alpha", self.output("annotate", "store.db", "--asm"))

    def test_modified_rows_never_give_wrong_text_and_are_repaired(self):
        self.build_program()
        self.import_run("a", "alpha", "beta")
        expected = self.render_reports()
        correct_lines = {(row["file"], row["line"], row["source"]) for row in self.rows("annotate", "store.db")}
        original = (self.tmp / "store.db").read_bytes()
        generator = random.Random(14)
        values = (None, -1, 0, 3, 1 << 62, "text", zlib.compress(b"wrong\n" * 20))
        columns = {"embedded_content": ("size", "data"),
                   "embedded_item": ("kind", "build", "name", "state", "line_count", "first_line", "content")}
        changes = [(f"DELETE FROM {table}",) for table in columns]
        changes += [(f"UPDATE {table} SET {name} = ?", value) for table, names in columns.items() for name in names
                    for value in generator.sample(values, 2)]
        for change in changes:
            with self.subTest(change):
                self.write("store.db", original)
                self.execute_sql(*change)
                self.write("other/app.c", "wrong\n" * 30)
                done = self.run_profkit("annotate", "store.db", "--asm", "--source", "other")
                self.assertNotIn("wrong", done.stdout)
                self.assertTrue("TEXT_alpha" in done.stdout or "the store lacks" in done.stdout, done.stdout)
                for row in self.rows("annotate", "store.db", "--source", "other"):
                    self.assertTrue(not row["source"] or (row["file"], row["line"], row["source"]) in correct_lines)
                self.import_runs("store.db", store="copy.db")
                self.import_runs("a", "tree/app", "--embed")
                self.assertEqual(self.output("annotate", "store.db", "--source", "other"), expected[0])

    def test_instructions_from_an_unsampled_file_have_its_path(self):
        self.build_program()
        self.write("tree/app.c",
                   'int main(int count)\n{\n    count *= 3;\n#line 7 "generated.y"\n    return count;\n}\n')
        self.tool("gcc", "-w", "-g", "-pg", "-no-pie", "tree/app.c", "-o", "tree/app")
        self.write_capture("a", "main", byte_count=6)
        files = {os.path.basename(row["file"]) for row in self.rows("annotate", "a", "tree/app", "--asm")}
        self.assertEqual(files, {"app.c", "generated.y"})
