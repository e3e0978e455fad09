"""Lines and inline chains against llvm-symbolizer, and annotate."""
import os
import shutil
import time

import gmon_maker
from support import CORPUS, DEMO, DEMO_GMON, SOURCES, Case, column

CHAINS = """WITH RECURSIVE chain(address, frame, depth) AS (
    SELECT link_address, frame, 0 FROM location
    UNION ALL SELECT address, inlined_into, depth + 1 FROM chain JOIN frame ON id = frame WHERE inlined_into NOT NULL)
SELECT address, path AS file, line FROM chain JOIN frame ON frame.id = frame LEFT JOIN source_file ON source_file.id = file
ORDER BY address, depth"""
DEMO_SOURCES = [SOURCES / "demo.c", SOURCES / "codec.c"]


class Lines(Case):
    def check(self, program="a.out", reference=None):
        """Every byte of every sized function."""
        symbols = [line.split() for line in self.tool("llvm-nm", "-S", reference or program).splitlines()]
        addresses = sorted({int(row[0], 16) + offset for row in symbols if len(row) == 4 and row[2] in "tTW"
                            for offset in range(int(row[1], 16))})
        self.write("every.out", gmon_maker.header() + gmon_maker.blocks(addresses))
        ours = {}
        for row in self.rows("sql", CHAINS, program, "every.out"):
            ours.setdefault(int(row["address"]), []).append((os.path.basename(row["file"]), int(row["line"])))
        text = self.tool("llvm-symbolizer", "--functions=none", "--obj", reference or program,
                         input="".join(f"{address:#x}\n" for address in addresses))
        lines = 0
        for address, block in zip(addresses, text.strip().split("\n\n"), strict=True):
            wanted = [(os.path.basename(file), int(line)) for file, line, _ in (each.rsplit(":", 2) for each in block.split("\n"))]
            known = lambda chain: [place if place[1] else None for place in chain]
            self.assertEqual(known(ours[address]), known(wanted), hex(address))
            lines += wanted[0][1] > 0
        self.assertGreater(lines, len(addresses) / 2)

    def test_compilers_and_versions(self):
        for command in ("gcc -gdwarf-2", "gcc -gdwarf-4", "gcc -gdwarf-5", "gcc -g -gdwarf64", "gcc -g -gz", "gcc -g -flto",
                        "gcc -g -gsplit-dwarf", "clang -gdwarf-4", "clang -gdwarf-5 -fuse-ld=lld", "clang -g -gsplit-dwarf"):
            with self.subTest(command):
                # Some llvm-symbolizers lose inlined code in .dwo files, so it gets the same build unsplit.
                for program, words in (("whole", command.removesuffix("-gsplit-dwarf").split()), ("a.out", command.split())):
                    self.tool(*words, "-O2", "-c", *DEMO_SOURCES)
                    self.tool(*words, "-O2", "demo.o", "codec.o", "-pthread", "-o", program)
                self.check("a.out", "whole")

    def test_lambdas_and_templates(self):
        self.check(CORPUS / "gmon/cxx/shapes")

    def test_zstd_sections(self):
        if "zstd" not in self.tool("objcopy", "--help"):
            self.skipTest("this objcopy cannot write zstd")
        self.tool("objcopy", "--compress-debug-sections=zstd", DEMO, "packed")
        self.check("packed", DEMO)

    def test_discarded_code_lends_no_lines(self):
        dead = "".join(f"    v += v * {n};\n" for n in range(900))
        self.write("a.c", f"volatile int v;\nvoid dead(void)\n{{\n{dead}}}\nint main(void)\n{{\n{dead[:2000].rpartition(';')[0]};\n}}\n")
        for linker in ("bfd", "lld"):
            self.tool("gcc", "-g", "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}", "a.c")
            self.check()

    def test_inlined_cost_is_on_the_calling_line(self):
        top = self.rows("flat", DEMO, DEMO_GMON, "--by", "line")[0]
        self.assertEqual((top["function"], top["file"], top["line"], top["samples"]), ("render", "/opt/demo/src/demo.c", "44", "76"))
        inlined = self.rows("flat", DEMO, DEMO_GMON, "--inlines")
        self.assertEqual((inlined[0]["function"], column(inlined, "total")["render"]), ("mix", 1.19e9))


class Annotate(Case):
    def annotate(self, *options):
        return self.output("annotate", DEMO, DEMO_GMON, "--function", "^render", *options)

    def test_time_and_calls_in_the_margin(self):
        text = self.annotate("--source", SOURCES)
        self.assertRegex(text, r"1,000 +43  \{\n 40.4% +0.76 +0.76 +44      state = mix")
        self.assertRegex(text, r" 0.40 +1,000 +46      return codec_encode")

    def test_from_a_store(self):
        self.run_profkit("import", "s.db", DEMO, DEMO_GMON)
        self.assertIn("mix(state, 40 * rounds)", self.output("annotate", "s.db", "--function", "^render", "--source", SOURCES))
        for options in ([], ["--asm"]):
            self.assertEqual(self.output("annotate", "s.db", "--function", "^render", "--source", SOURCES, *options),
                             self.annotate("--source", SOURCES, *options))

    def test_the_longest_suffix_wins(self):
        self.write("tree/demo.c", "wrong\n" * 80)
        self.write("tree/deep/demo/src/demo.c", "right\n" * 80)
        text = self.annotate("--source", "tree")
        self.assertIn("right", text)
        self.assertNotIn("wrong", text)

    def test_files_as_people_save_them(self):
        clean = (SOURCES / "demo.c").read_bytes()
        self.write("src/demo.c", b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n").replace(b"    state = mix(state, 40",
                                                                                       b"\t/* \xe9\x1b */ state = mix(state, 40"))
        text = self.annotate("--source", "src")
        self.assertIn("44      /* \\xe9\\x1b */ state = mix(state, 40 * rounds);\n", text)

    def test_missing_short_and_blocking_sources(self):
        self.assertRegex(self.annotate(), r"source not found(.|\n)*40.4% .* 44\n")
        self.write("short/demo.c", "int x;\n")
        self.assertIn("changed since the build", self.annotate("--source", "short"))
        os.mkfifo(self.tmp / "blocks.c")
        self.write("callgrind.out", "events: Ir\nfl=blocks.c\nfn=main\n1 5\n")
        self.assertIn("source not found", self.output("annotate", "callgrind.out", "--source", "."))

    def profile(self, *compiler):
        for source in SOURCES.iterdir():
            shutil.copy(source, self.tmp)
        self.tool(*compiler, "-O1", "-pg", "demo.c", "codec.c", "-pthread")
        self.tool("./a.out", "2", "10")

    def test_a_changed_source_is_said_to_be_so(self):
        for compiler, words in (("clang", "checksum differs"), ("gcc", "newer than the binary")):
            self.profile(compiler, "-gdwarf-5")
            self.assertNotIn(words, self.output("annotate", "a.out", "--function", "render"))
            self.write("demo.c", "\n" + (SOURCES / "demo.c").read_text())
            os.utime(self.tmp / "demo.c", (time.time() + 60,) * 2)
            self.assertIn(words, self.output("annotate", "a.out", "--function", "render"))

    def test_built_on_windows(self):
        self.profile("gcc", "-g", f"-fdebug-prefix-map={self.tmp.resolve()}=C:\\Users\\Me\\SRC")
        self.write("other/demo.c", "wrong\n" * 80)
        self.assertIn("state = helper(state);", self.output("annotate", "a.out", "--source", SOURCES, "--source", "other"))

    def test_instructions_of_every_machine(self):
        for case, call in {"x86_64-pie": "call", "i686": "call", "arm-thumb": "bl", "arm-arm": "bl", "aarch64": "bl",
                           "powerpc": "bl", "s390x": "brasl", "riscv64": ""}.items():
            with self.subTest(case):
                inputs = [CORPUS / "gmon" / case / name for name in ("demo", "gmon.out")]
                rows = self.rows("annotate", *inputs, "--asm", "--function", "^render")
                flat, = self.rows("flat", *inputs, "--function", "^render")
                for figure in ("self", "total"):
                    self.assertAlmostEqual(column(rows, figure)["render"], float(flat[figure]), delta=1)
                calls = [row for row in rows if row["instruction"].endswith("<codec_encode>")]
                self.assertEqual([(row["line"], row["instruction"][:len(call)]) for row in calls], [("46", call)])

    def test_an_instruction_from_a_file_without_samples_has_its_path(self):
        self.write("a.c", '#line 10 "/src/sampled.c"\nvoid _start(void) { __asm__("nop");\n#line 20 "/src/other.c"\n}\n')
        self.tool("clang", "--target=x86_64-linux-gnu", "-O1", "-g", "-nostdlib", "-static", "-fuse-ld=lld",
                  "-Wl,-Ttext=0x400000", "a.c")
        self.write("gmon.out", gmon_maker.header() + gmon_maker.blocks([0x400000]))
        self.assertEqual([(row["file"], row["line"]) for row in self.rows("annotate", "a.out", "--asm")],
                         [("/src/sampled.c", "10"), ("/src/other.c", "20")])

    def test_mips(self):
        self.write("a.c", "volatile int v; __attribute__((noinline)) void leaf(void) { v++; } void __start(void) { leaf(); v++; }")
        self.tool("clang", "--target=mips64el-linux-gnuabi64", "-O1", "-fno-pic", "-mno-abicalls", "-nostdlib", "-static", "-fuse-ld=lld", "a.c")
        start = next(int(line.split()[0], 16) for line in self.tool("llvm-nm", "a.out").splitlines() if "__start" in line)
        self.write("gmon.out", gmon_maker.header() + gmon_maker.blocks([start + 8]))
        self.assertRegex(self.output("annotate", "a.out", "--asm"), r"jal +0x[0-9a-f]+ <leaf>")

    def test_the_listing_goes_on_after_what_does_not_decode(self):
        self.write("a.s", ".globl _start\n.type _start, @function\n_start: .byte 0x06\n"
                          "vpternlogd $1, %zmm1, %zmm2, %zmm3\nret\n.size _start, . - _start\n")
        self.tool("clang", "--target=x86_64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,-Ttext=0x400000", "a.s")
        self.write("gmon.out", gmon_maker.header() + gmon_maker.blocks([0x400000]))
        rows = self.rows("annotate", "a.out", "--asm")
        self.assertEqual([(row["address"], row["self"]) for row in rows], [("0x400000", "1"), ("0x400001", "0"), ("0x400008", "0")])
        self.assertEqual((rows[0]["instruction"].partition(" ;")[0], rows[2]["instruction"]), (".byte 0x06", "ret"))
