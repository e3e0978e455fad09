"""Finding binaries, refusing those that do not fit, and what `info` says of both."""
import lzma
import shutil
import zipfile

from pprof_support import (APK, ARM64, PPROF, STRIPPED_LIBRARY, UNSTRIPPED, cpu_profile, expected, message, named,
                           split_cpu_profile)
from support import CORPUS, Case, column

EXTRACTED, IN_APK = ARM64 / "extracted.prof", ARM64 / "in-apk.prof"
LIBRARY = UNSTRIPPED / "libcodec.so"
TRUTH = {name: count for name, count in expected(ARM64 / "extracted.expected.tsv").items() if "libcodec" in name}
EXPORTS = {name: count for name, count in TRUTH.items() if not name.startswith("helper")}


class Symbols(Case):
    def place(self, source, name):
        return self.write(name, source.read_bytes())

    def objcopy(self, *arguments):
        (self.tmp / arguments[-1]).parent.mkdir(parents=True, exist_ok=True)
        self.tool("llvm-objcopy", *arguments)

    def build_id(self, binary):
        return self.tool("readelf", "-n", binary).split("Build ID: ")[1].split()[0]

    def another_build(self, binary, name, shift=0):
        """A copy with another build id, and its code moved by `shift` bytes or else changed a little."""
        self.tool("llvm-objcopy", "-O", "binary", "-j", ".text", binary, "text")
        text = (self.tmp / "text").read_bytes()
        other = text[-shift:] + text[:-shift] if shift else bytes([text[0] ^ 1]) + text[1:]
        id = bytes.fromhex(self.build_id(binary))
        return self.write(name, binary.read_bytes().replace(text, other).replace(id, id[::-1]))

    def library_costs(self, capture=EXTRACTED, *options):
        rows = self.rows("flat", capture, "--metric", "samples", *(options or ["--symbols", "tree"]))
        return {name: count for name, count in named(rows).items() if "libcodec" in name}

    def module(self, name, *arguments):
        return next(row for row in self.rows("info", *arguments) if row["module"] == name)


class Finding(Symbols):
    def test_the_unstripped_copy_of_the_right_abi_in_a_gradle_tree(self):
        self.place(STRIPPED_LIBRARY, "tree/app/build/intermediates/a_stripped/out/lib/arm64-v8a/libcodec.so")
        for abi, source in [("armeabi-v7a", PPROF / "android-arm/host/obj/local/armeabi-v7a/libcodec.so"),
                            ("x86_64", PPROF / "cpu-lld/lib/libcodec.so"), ("arm64-v8a", LIBRARY)]:
            self.place(source, f"tree/app/build/intermediates/cxx/Debug/4x/obj/{abi}/libcodec.so")
        self.assertEqual(self.library_costs(), TRUTH)
        self.assertEqual(self.library_costs(IN_APK), TRUTH)
        module = self.module("libcodec.so", EXTRACTED, "--symbols", "tree")
        self.assertIn("obj/arm64-v8a", module["file"])
        self.assertRegex(module["rejected"], "32-bit.*x86-64|x86-64.*32-bit")

    def test_a_stripped_librarys_static_code_is_not_its_nearest_export(self):
        done = self.run_profkit("flat", EXTRACTED, STRIPPED_LIBRARY, "--metric", "samples")
        self.assertRegex(done.stderr, r"unresolved, in demo \(.*libcodec.so \(2.0%\)")
        costs = column(self.rows("flat", EXTRACTED, STRIPPED_LIBRARY, "--metric", "samples", "--module", "codec"))
        self.assertEqual(costs, {"codec_encode": 40, "codec_decode": 15, "[libcodec.so]": 5})
        module = self.module("libcodec.so", EXTRACTED, STRIPPED_LIBRARY)
        self.assertEqual((module["symbols"], module["lines"]), ("exports", "no"))
        self.assertIn("stripped", module["advice"])

    def test_an_apk_of_any_name_with_or_without_the_unstripped_library(self):
        apk = self.place(APK, "tree/outputs/app-release.apk")
        for capture in EXTRACTED, IN_APK:
            self.assertEqual(self.library_costs(capture), EXPORTS)
            self.assertEqual(self.library_costs(capture, "--symbols", apk), EXPORTS)
        self.place(LIBRARY, "tree/obj/renamed.so")
        self.assertEqual(self.library_costs(IN_APK), TRUTH)

    def test_a_compressed_zip_of_symbols(self):
        with zipfile.ZipFile(self.tmp / "native-debug-symbols.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(LIBRARY, "arm64-v8a/libcodec.so.dbg")
        self.assertEqual(self.library_costs(EXTRACTED, "--symbols", "native-debug-symbols.zip"), TRUTH)

    def test_by_soname_and_as_a_named_file_of_another_name(self):
        self.place(LIBRARY, "tree/libother.so")
        self.assertEqual(self.library_costs(), TRUTH)
        rows = self.rows("flat", EXTRACTED, self.place(UNSTRIPPED / "demo", "with_symbols"), "--metric", "samples")
        self.assertEqual(named(rows)["render in demo"], 120)

    def test_by_build_id_in_any_layout(self):
        id = self.build_id(LIBRARY)
        capture = self.write("capture", f"heap profile: 1: 8 [1: 8] @ growth\n1: 8 [1: 8] @ {self.hot_address():#x}\n"
                                        f"--- Memory map: ---\n10000-11000: /gone/libx.so {id}\n")
        for number, name in enumerate([f".build-id/{id[:2]}/{id[2:]}.debug", f"gone/libx.so/{id}/elf", "a/b.so"]):
            self.place(LIBRARY, f"{number}/{name}")
            self.assertEqual(column(self.rows("flat", capture, "--symbols", number)), {"codec_encode": 8})
        self.another_build(LIBRARY, "stale/libx.so")
        self.assertIn("its build id is", self.module("libx.so", capture, "--symbols", "stale")["rejected"])
        self.assertEqual(column(self.rows("flat", capture, "--symbols", "stale")), {"[libx.so]": 8})
        self.assertEqual(column(self.rows("flat", capture, "--symbols", "stale", "--trust-symbols")), {"codec_encode": 8})

    def hot_address(self):
        line = next(line for line in self.tool("llvm-nm", LIBRARY).splitlines() if "codec_encode" in line)
        return 0x10000 + int(line.split()[0], 16) - 0x4000 + 8

    def test_a_debug_only_file_alone(self):
        for case, binary, capture in [(ARM64, LIBRARY, "extracted"), (PPROF / "cpu-lld", PPROF / "cpu-lld/bin/demo", "demo"),
                                      (PPROF / "cpu-x86_64", CORPUS / "demo/bin/demo", "demo")]:
            self.objcopy("--only-keep-debug", binary, f"{case.name}/{binary.name}.debug")
            rows = self.rows("flat", case / f"{capture}.prof", "--symbols", case.name, "--metric", "samples")
            truth = expected(case / f"{capture}.expected.tsv")
            self.assertEqual(named(rows), {name: count for name, count in truth.items() if name.endswith(binary.name)})

    def test_a_separate_debug_file_by_build_id(self):
        self.place(STRIPPED_LIBRARY, "tree/libcodec.so")
        self.objcopy("--only-keep-debug", LIBRARY, "tree/.build-id/00/anything.debug")
        self.assertEqual(self.library_costs(), TRUTH)
        self.assertTrue(any(row["line"] for row in self.rows("flat", EXTRACTED, "--symbols", "tree", "--by", "line")))

    def test_a_debug_link_and_its_checksum(self):
        self.objcopy("-R", ".note.gnu.build-id", LIBRARY, "plain.so")
        self.objcopy("--only-keep-debug", "plain.so", "lib/.debug/codec.info")
        self.objcopy("--strip-all", "--add-gnu-debuglink=lib/.debug/codec.info", "plain.so", "lib/libcodec.so")
        self.assertEqual(self.library_costs(EXTRACTED, "lib/libcodec.so"), TRUTH)
        with open(self.tmp / "lib/.debug/codec.info", "ab") as file:
            file.write(b"changed")
        self.assertEqual(self.library_costs(EXTRACTED, "lib/libcodec.so"), EXPORTS)

    def test_gmon_with_a_stripped_program_and_its_debug_file(self):
        program = CORPUS / "gmon/x86_64-pie/demo"
        self.objcopy("--only-keep-debug", program, "bin/demo.debug")
        self.objcopy("--strip-all", "--add-gnu-debuglink=bin/demo.debug", program, "bin/demo")
        truth = self.rows("flat", program, program.with_name("gmon.out"))
        self.assertEqual(column(truth, "samples")["render"], 76)
        for symbols in ["bin/demo"], ["--symbols", "bin"]:
            self.assertEqual(self.rows("flat", program.with_name("gmon.out"), *symbols), truth)

    def test_mini_debug_info(self):
        self.objcopy("--only-keep-debug", LIBRARY, "debug")
        self.objcopy("--strip-all", "--keep-symbol=helper", "debug", "mini")
        self.write("mini.xz", lzma.compress((self.tmp / "mini").read_bytes()))
        self.objcopy("--add-section", ".gnu_debugdata=mini.xz", STRIPPED_LIBRARY, "tree/libcodec.so")
        self.assertEqual(self.library_costs(), TRUTH)

    def test_mini_debug_info_buffer_growth_and_truncation(self):
        self.objcopy("--only-keep-debug", LIBRARY, "debug")
        self.objcopy("--strip-all", "--keep-symbol=helper", "debug", "mini")
        # The padding makes the output several times larger than the initial buffer.
        compressed = lzma.compress((self.tmp / "mini").read_bytes() + bytes(1 << 20))
        for stream, expected_symbols in (compressed, "yes"), (compressed[:-20], "exports"):
            self.write("mini.xz", stream)
            self.objcopy("--add-section", ".gnu_debugdata=mini.xz", STRIPPED_LIBRARY, "tree/libcodec.so")
            module = self.module("libcodec.so", EXTRACTED, "--symbols", "tree")
            self.assertEqual(module["symbols"], expected_symbols)

    def test_the_kernel_by_its_usual_name(self):
        self.write("m.c", "int probe(void) { return 1; }\n")
        (self.tmp / "tree").mkdir()
        self.tool("gcc", "-nostdlib", "-static", "-Wl,-e,probe", "m.c", "-o", "tree/vmlinux-6.1")
        capture = message((1, message((1, 1))), (2, message((1, 1), (2, 3))), (4, message((1, 1), (2, 1), (3, 0x9001))),
                          (3, message((1, 1), (2, 0x9000), (3, 0xA000), (5, 2))),
                          (6, ""), (6, "samples"), (6, "[kernel.kallsyms]probe"))
        self.assertEqual(column(self.rows("flat", self.write("capture", capture), "--symbols", "tree")), {"probe": 3})


class Refusing(Symbols):
    def test_another_build_of_the_same_size(self):
        self.another_build(UNSTRIPPED / "demo", "tree/demo", shift=8)
        module = self.module("demo", EXTRACTED, "--symbols", "tree")
        self.assertEqual(module["file"], "")
        self.assertIn("return addresses do not follow a call", module["rejected"])
        self.assertIn("names may be wrong", self.run_profkit("flat", EXTRACTED, "--symbols", "tree", "--trust-symbols").stderr)
        self.place(UNSTRIPPED / "demo", "tree/z/demo")
        self.assertTrue(self.module("demo", EXTRACTED, "--symbols", "tree")["file"].endswith("z/demo"))

    def test_a_mapping_of_another_size(self):
        records, maps = split_cpu_profile(EXTRACTED)
        leaves = [(count, stack[:1]) for count, stack in records]
        capture = self.write("capture", cpu_profile(leaves, maps.replace("5500004000-5500005000", "5500004000-5500007000")))
        self.assertIn("no code segment like", self.module("demo", capture, "--symbols", UNSTRIPPED)["rejected"])

    def test_two_builds_that_both_fit_name_nothing_until_one_is_named(self):
        self.place(LIBRARY, "tree/debug/libcodec.so")
        self.another_build(LIBRARY, "tree/release/libcodec.so")
        self.assertEqual(self.library_costs(), {})
        self.assertIn("Name the one that ran", self.output("info", EXTRACTED, "--symbols", "tree"))
        self.assertEqual(self.library_costs(EXTRACTED, "tree/debug/libcodec.so", "--symbols", "tree"), TRUTH)

    def test_the_recorded_path_counts_only_with_the_recorded_inode(self):
        here = self.place(UNSTRIPPED / "demo", "demo")
        records, maps = split_cpu_profile(EXTRACTED)
        for inode, file in (here.stat().st_ino, str(here.resolve())), (here.stat().st_ino + 1, ""):
            capture = cpu_profile(records, maps.replace("11214876    /data/local/tmp/demo", f"{inode} {here}"))
            self.assertEqual(self.module("demo", self.write("capture", capture))["file"], file)

    def test_renamed_program_is_used_for_the_only_module_that_it_matches(self):
        records, maps = split_cpu_profile(EXTRACTED)
        inputs = [self.write("capture", cpu_profile([(count, stack[:1]) for count, stack in records], maps)),
                  self.place(UNSTRIPPED / "demo", "renamed")]
        self.assertIn("render", column(self.rows("flat", *inputs)))

    def test_a_path_in_a_capture_never_blocks(self):
        self.tool("mkfifo", "pipe")
        capture = cpu_profile([(1, [0x1100])], f"1000-2000 r-xp 0 00:00 0 {self.tmp}/pipe\n")
        self.assertEqual(column(self.rows("flat", self.write("capture", capture), "--metric", "samples")), {"[pipe]": 1})

    def test_info_explains_a_program_that_reports_refuse(self):
        inputs = [CORPUS / "gmon/x86_64-pie/gmon.out", CORPUS / "gmon/i686/demo"]
        self.failure("flat", *inputs)
        self.assertRegex(self.output("info", *inputs), "rejected: .*32-bit")


class Later(Symbols):
    def test_a_store_is_resolved_by_a_report_and_for_good_by_an_import(self):
        self.run_profkit("import", "store", IN_APK)
        self.assertEqual(self.library_costs("store", "--jobs", "1"), {})
        shutil.copytree(UNSTRIPPED, self.tmp / "tree")
        self.assertEqual(self.library_costs("store"), TRUTH)
        self.run_profkit("import", "store", IN_APK, "--symbols", "tree")
        shutil.rmtree(self.tmp / "tree")
        self.assertEqual(self.library_costs("store", "--jobs", "1"), TRUTH)

    def test_an_import_of_symbols_alone(self):
        self.run_profkit("import", "store", EXTRACTED)
        self.run_profkit("import", "store", "--symbols", UNSTRIPPED)
        self.assertEqual(self.library_costs("store", "--jobs", "1"), TRUTH)

    def test_the_unstripped_build_improves_on_a_stripped_one(self):
        self.run_profkit("import", "store", IN_APK, "--symbols", APK)
        self.assertEqual(self.library_costs("store", "--jobs", "1"), EXPORTS)
        self.assertEqual(self.library_costs("store", "--symbols", UNSTRIPPED), TRUTH)

    def test_a_converted_profile_can_still_be_resolved(self):
        self.run_profkit("convert", IN_APK, "--to", "pprof", "-o", "bare.pb.gz")
        self.assertEqual(self.library_costs("bare.pb.gz", "--symbols", ARM64), TRUTH)

    def test_info_finds_the_source(self):
        self.assertEqual(self.module("demo", EXTRACTED, "--symbols", UNSTRIPPED)["source"], "no")
        self.write("src/demo.c", "int main;\n")
        module = self.module("demo", EXTRACTED, "--symbols", UNSTRIPPED, "--source", "src")
        self.assertEqual((module["source"], module["advice"]), ("yes", ""))
