"""perf's build-id cache, kernel modules, renamed and rebuilt binaries, and symbols of size 0."""
import gzip
import lzma
import os
import re
import shutil
import socket
import struct
import time
from pathlib import Path

import perf_files
from pprof_support import cpu_profile
from support import CORPUS
from symbol_support import (KERNEL_PATH, KERNEL_TEXT, LOAD_BASE, MODULE_TEXT, UNSIZED_SOURCE, SymbolCase,
                            create_kallsyms, create_kernel_capture)

KERNEL_ID, OTHER_KERNEL_ID = "2" * 40, "1" * 40
KERNEL_COSTS = {"vfs_read": 2, "snd_mix": 8}
IFUNC_SOURCE = "#pragma GCC visibility push(hidden)\n" + "".join(f"""
void *{name}_implementation;
void *resolve_{name}(void) {{ return {name}_implementation; }}
static int {name}(int) __attribute__((ifunc("resolve_{name}")));
int call_{name}(int n) {{ return {name}(n); }}""" for name in ("first", "second"))


class PerfCache(SymbolCase):
    def setUp(self):
        super().setUp()
        self.environment = {"HOME": str(self.tmp / "home")}

    def add_to_cache(self, path, build_id, file_name, contents):
        file = self.write(f"home/.debug/{path}/{build_id}/{file_name}", contents)
        link = self.tmp / f"home/.debug/.build-id/{build_id[:2]}/{build_id[2:]}"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file.parent)

    def test_deleted_binary_and_vdso_come_from_the_cache(self):
        binary = self.compile_program()
        for path, file_name in ("/opt/app", "elf"), ("[vdso]", "vdso"):
            with self.subTest(path=path):
                shutil.rmtree(self.tmp / "home", ignore_errors=True)
                capture = self.write_perf_capture(binary, self.read_functions(binary)["work"][:3], path)
                self.assertIn("~/.debug", self.read_module_row(capture, module=os.path.basename(path))["advice"])
                self.add_to_cache(path, self.read_build_id(binary), file_name, binary.read_bytes())
                self.assertEqual(self.read_costs(capture, env=self.environment), {"work": 3})
                self.assertEqual(self.read_costs(capture, env={"PERF_BUILDID_DIR": "home/.debug"}), {"work": 3})
                self.assertEqual(self.read_costs(capture, "--symbols", "home/.debug"), {"work": 3})

    def test_vdso_of_the_running_kernel_needs_no_cache(self):
        with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", buffering=0) as memory:
            start, end = (int(text, 16) for text in re.search(r"^(\w+)-(\w+) .*\[vdso\]", maps.read(), re.M).groups())
            memory.seek(start)
            vdso = self.write("image", memory.read(end - start))
        address = re.search(r"^(\w+) T \w+_clock_getres", self.tool("nm", "-D", vdso), re.M)[1]
        ((name, count),) = self.read_costs(self.write_perf_capture(vdso, [int(address, 16)], "[vdso]")).items()
        self.assertRegex(name, "clock_getres$")

    def test_only_the_kallsyms_of_the_recorded_kernel_is_used(self):
        capture = self.write("perf.data", create_kernel_capture(build_id=KERNEL_ID))
        self.add_to_cache(KERNEL_PATH, OTHER_KERNEL_ID, "kallsyms", create_kallsyms("wrong_name"))
        self.assertEqual(self.read_costs(capture, "--symbols", "home"), {KERNEL_PATH: 2, "[snd-fake.ko.xz]": 8})
        self.assertIn(f"build id is {OTHER_KERNEL_ID}",
                      self.read_module_row(capture, "--symbols", "home", module=KERNEL_PATH)["rejected"])
        self.add_to_cache(KERNEL_PATH, KERNEL_ID, "kallsyms", create_kallsyms())
        self.assertEqual(self.read_costs(capture, "--symbols", "home"), KERNEL_COSTS)
        self.assertEqual(self.read_costs(capture, env=self.environment), KERNEL_COSTS)

    def test_a_cached_list_outranks_a_plain_copy(self):
        capture = self.write("perf.data", create_kernel_capture(build_id=KERNEL_ID))
        self.add_to_cache(KERNEL_PATH, KERNEL_ID, "kallsyms", create_kallsyms())
        self.write("home/kallsyms", create_kallsyms("unverified_name"))
        self.assertEqual(self.read_costs(capture, "--symbols", "home"), KERNEL_COSTS)

    def test_cached_list_of_another_boot_names_only_the_kernel(self):
        capture = self.write("perf.data", create_kernel_capture(build_id=KERNEL_ID))
        self.add_to_cache(KERNEL_PATH, KERNEL_ID, "kallsyms", create_kallsyms(module_text=MODULE_TEXT + 0x8000))
        self.assertEqual(self.read_costs(capture, env=self.environment), {"vfs_read": 2, "[snd-fake.ko.xz]": 8})


class RunningKernel(SymbolCase):
    def read_kernel_costs(self, host=socket.gethostname(), release="6.1.0", boot_seconds=1000, kallsyms=None):
        """The capture has no build id, as from `perf record -z`, and its release is 6.1.0."""
        notes = struct.pack("=III4s4x", 4, 3, 3, b"Xen") + struct.pack("=III4s", 4, 20, 3, b"GNU")
        for name, contents in {"sys/kernel/notes": notes + bytes.fromhex(KERNEL_ID),
                               "proc/sys/kernel/osrelease": f"{release}\n".encode(),
                               "proc/stat": f"cpu 1 2\nbtime {boot_seconds}\n".encode(),
                               "proc/kallsyms": (kallsyms or create_kallsyms()).encode()}.items():
            path = Path(os.environ["PROFKIT_TEST_ROOT"], name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
            self.addCleanup(path.unlink, missing_ok=True)
        features = {3: perf_files.feature_string(host), 4: perf_files.feature_string("6.1.0")}
        return self.read_costs(self.write("perf.data", create_kernel_capture(features=features)))

    def test_a_capture_of_this_boot_needs_no_build_id(self):
        self.assertEqual(self.read_kernel_costs(), KERNEL_COSTS)

    def test_the_vdso_of_this_boot_needs_no_build_id(self):
        self.read_kernel_costs()
        with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", buffering=0) as memory:
            start, end = (int(text, 16) for text in re.search(r"^(\w+)-(\w+) .*\[vdso\]", maps.read(), re.M).groups())
            memory.seek(start)
            vdso = self.write("image/vdso", memory.read(end - start))
        offset = int(re.search(r"^(\w+) T \w+_clock_getres", self.tool("nm", "-D", vdso), re.M)[1], 16)
        features = {3: perf_files.feature_string(socket.gethostname()), 4: perf_files.feature_string("6.1.0")}
        for base, expected in ((start, "clock_getres$"), (0xf7f00000, r"^\[vdso\]$")):
            records = [perf_files.mmap(KERNEL_PATH + "_text", KERNEL_TEXT, 0x300, KERNEL_TEXT, mode=perf_files.KERNEL),
                       perf_files.mmap("[vdso]", base, end - start), perf_files.sample(base + offset)]
            (name,) = self.read_costs(self.write("perf.data", perf_files.perf_data(records, features=features)))
            self.assertRegex(name, expected)

    def test_another_host_release_boot_or_layout_stays_unresolved(self):
        for options in ({"host": "another-host"}, {"release": "6.1.1"}, {"boot_seconds": int(time.time()) + 60},
                        {"kallsyms": create_kallsyms().replace("300 T _etext", "340 T _etext")}):
            with self.subTest(options):
                self.assertEqual(self.read_kernel_costs(**options), {KERNEL_PATH: 2, "[snd-fake.ko.xz]": 8})


class KernelModules(SymbolCase):
    def test_an_interrupted_first_instruction_is_not_in_the_functions_padding(self):
        symbols = {0: "_text", 0xf0: "__pfx_handler", 0x100: "handler", 0x1f0: "__cfi_work", 0x200: "work",
                   0x300: "_etext"}
        self.write("kallsyms", "".join(f"{KERNEL_TEXT + offset:x} T {name}\n" for offset, name in symbols.items()))
        chain, mode = [perf_files.IN_KERNEL, KERNEL_TEXT + 0x110, KERNEL_TEXT + 0x200], perf_files.KERNEL
        capture = self.write("perf.data", perf_files.perf_data([
            perf_files.mmap(KERNEL_PATH + "_text", KERNEL_TEXT, 0x300, KERNEL_TEXT, mode=mode),
            perf_files.sample(chain[1], chain=chain, mode=mode)]))
        self.assertEqual(self.read_inline_chains(capture, "--symbols", "kallsyms"), {"work;handler": 1})

    def test_module_symbols_in_kallsyms(self):
        capture = self.write("perf.data", create_kernel_capture())
        for module_text in MODULE_TEXT, MODULE_TEXT + 0x1000, MODULE_TEXT - 0x40000:
            with self.subTest(module_text=hex(module_text)):
                text = create_kallsyms(module_text=module_text)
                self.assertEqual(self.read_costs(capture, self.write("saved.txt", text)), KERNEL_COSTS)
                self.assertEqual(self.read_costs(capture, "--symbols", self.write("boot/kallsyms", text).parent),
                                 KERNEL_COSTS)

    def test_list_without_the_module_is_rejected(self):
        capture = self.write("perf.data", create_kernel_capture())
        kallsyms = self.write("kallsyms", create_kallsyms().replace("snd_fake", "snd_real"))
        self.assertEqual(self.read_costs(capture, kallsyms), {"vfs_read": 2, "[snd-fake.ko.xz]": 8})
        self.assertIn("no symbol of module snd_fake",
                      self.read_module_row(capture, kallsyms, module="snd-fake.ko.xz")["rejected"])

    def test_compressed_modules(self):
        self.tool("cc", "-O1", "-c", self.write("m.c", "int snd_hot(int x) { return x * x + 3; }"), "-o", "m.o")
        contents = (self.tmp / "m.o").read_bytes()
        self.tool("zstd", "m.o")
        capture = self.write("perf.data", create_kernel_capture(module_offset=1))
        streams = {"xz": lzma.compress(contents), "gz": gzip.compress(contents),
                   "zst": (self.tmp / "m.o.zst").read_bytes()}
        for suffix, stream in streams.items():
            with self.subTest(suffix=suffix):
                module = self.write(f"{suffix}/snd_fake.ko.{suffix}", stream)
                self.assertEqual(self.read_costs(capture, "--symbols", suffix)["snd_hot"], 8)
                self.assertEqual(self.read_costs(capture, module)["snd_hot"], 8)
                module.write_bytes(stream[:-20])
                self.assertRegex(self.read_module_row(capture, "--symbols", suffix,
                                                      module="snd-fake.ko.xz")["rejected"],
                                 r"snd_fake\.ko\.\w+: offset 0x\w+: the \w+ stream is truncated")


class RenamedBinaries(SymbolCase):
    def compile_library(self, name, function):
        self.write("lib.c", f"volatile int sink; void {function}(int n) {{ while (n--) sink += n; }}")
        self.tool("cc", "-O1", "-g", "-fPIC", "-shared", "lib.c", "-o", name)
        return self.read_functions(name)[function][2]

    def test_named_file_is_used_whatever_its_name(self):
        address = self.compile_library("full", "update")
        capture = self.write_capture("full", [address], "/opt/libgame.so")
        for name in "libgame.sym.so", "symbols.bin":
            self.tool("objcopy", "--only-keep-debug", "full", name)
            self.assertEqual(self.read_costs(capture, name), {"update": 1})
        self.assertEqual(self.read_costs(capture, "full"), {"update": 1})

    def test_named_file_that_matches_two_modules_names_neither(self):
        address = self.compile_library("renamed", "update")
        start, size, offset = self.read_code_mapping("renamed")
        distances = {"/opt/libgame.so": 0, "/opt/libsound.so": 1 << 24}
        maps = "".join(f"{start + distance:x}-{start + distance + size:x} r-xp {offset:08x} 00:00 0 {path}\n"
                       for path, distance in distances.items())
        samples = [(1, [LOAD_BASE + distance + address]) for distance in distances.values()]
        capture = self.write("cpu.prof", cpu_profile(samples, maps))
        self.assertEqual(self.read_costs(capture, "renamed"), {"[libgame.so]": 1, "[libsound.so]": 1})
        self.assertIn("its name differs", self.read_module_row(capture, "renamed", module="libgame.so")["rejected"])
        (self.tmp / "renamed").rename(self.tmp / "libgame.v2")
        self.assertEqual(self.read_costs(capture, "libgame.v2"), {"update": 1, "[libsound.so]": 1})


class RebuiltBinaries(SymbolCase):
    def test_file_at_the_recorded_path_must_not_be_newer_than_the_capture(self):
        binary = self.compile_program()
        address = self.read_functions(binary)["work"][0]
        records = [
            perf_files.mmap(str(binary), *self.read_code_mapping(binary)), perf_files.sample(LOAD_BASE + address)]
        captures = [
            self.write_capture(binary, [address], binary), self.write("perf.data", perf_files.perf_data(records))]
        now = int(time.time())
        cases = [("older binary", now - 9.5, now - 5.5, "work"), ("newer binary", now - 5.25, now - 5.5, "[app]"),
                 ("capture time rounded by an archive", now - 5.5, now - 6, "work"),
                 ("capture time erased by an archive", now, 1, "work")]
        for capture in captures:
            for title, binary_time, capture_time, expected_name in cases:
                with self.subTest(title, capture=capture.name):
                    os.utime(binary, (binary_time, binary_time))
                    os.utime(capture, (capture_time, capture_time))
                    self.assertEqual(self.read_costs(capture), {expected_name: 1})
            os.utime(capture, (now - 100, now - 100))
            self.assertIn("modified after the capture", self.read_module_row(capture)["rejected"])
            self.assertEqual(self.read_costs(capture, "--symbols", binary), {"work": 1})

    def test_build_id_overrides_the_modification_time(self):
        binary = self.compile_program()
        capture = self.write_perf_capture(binary, self.read_functions(binary)["work"][:1], str(binary))
        os.utime(capture, (time.time() - 100,) * 2)
        self.assertEqual(self.read_costs(capture), {"work": 1})


class UnsizedSymbols(SymbolCase):
    def test_symbol_of_size_0_does_not_take_the_next_function(self):
        self.write("app.c", UNSIZED_SOURCE)
        cases = [(["-g"], "hidden"), (["-g", "-fno-asynchronous-unwind-tables"], "hidden"), ([], "[app]")]
        for options, expected_name in cases:
            with self.subTest(options=options):
                self.tool("gcc", "-O1", "-fno-toplevel-reorder", *options, "app.c", "-o", "full")
                self.tool("objcopy", "--strip-symbol=hidden", "full", "app")
                functions = self.read_functions("full")
                capture = self.write_capture("app", [functions["stub"][0] + 1, *functions["hidden"][:5]])
                self.assertEqual(self.read_costs(capture, "app"), {"stub": 1, expected_name: 5})

    def test_an_export_of_size_0_has_the_size_of_its_unwind_entry(self):
        source = UNSIZED_SOURCE.replace(r"nop\nnop\nret", r".cfi_startproc\nnop\nnop\nret\n.cfi_endproc")
        self.write("app.c", source)
        self.tool("gcc", "-O1", "-fno-toplevel-reorder", "-fno-asynchronous-unwind-tables", "-rdynamic", "app.c",
                  "-o", "full")
        self.tool("objcopy", "--strip-all", "full", "app")
        functions = self.read_functions("full")
        capture = self.write_capture("app", [functions["stub"][0] + 2, *functions["hidden"][:5]])
        self.assertEqual(self.read_costs(capture, "app"), {"stub": 1, "[app]": 5})

    def test_dwarf_names_the_functions_of_a_file_without_a_symbol_table(self):
        binary = self.compile_program("full")
        self.tool("objcopy", "--strip-all", "--keep-section=.debug_*", "full", "app")
        addresses = [*self.read_functions(binary)["work"], *self.read_functions(binary)["main"]]
        self.assertEqual(self.read_inline_chains(self.write_capture("app", addresses), "app"),
                         self.count_expected_chains(binary, addresses))

    def test_powerpc64_descriptors_come_from_the_stripped_file(self):
        maps = "10000000-10001000 r-xp 00000000 00:00 0 /opt/app\n"
        capture = self.write("cpu.prof", cpu_profile([(1, [0x10000188])], maps, word=">Q"))
        self.assertEqual(self.read_costs(capture, "--symbols", CORPUS / "symbols/powerpc64"), {"hot": 1})


class IfuncPltEntries(SymbolCase):
    def link_program(self, *options):
        """Returns {IFUNC name: address of its PLT entry} for the new program `app`."""
        self.write("app.c", IFUNC_SOURCE)
        self.tool("gcc", "-O2", "-nostdlib", "-fPIC", "-Wl,-e,call_first,--build-id", *options, "app.c",
                  "-o", "app")
        listing = self.tool("llvm-objdump-22", "-d", "app")
        return {name: int(address, 16) for name, address in re.findall(
            r"<call_(\w+)>:\n(?:.+\n)*?.*\tjmp\t0x(\w+)", listing)}

    def read_entry_costs(self, entries):
        return self.read_costs(self.write_perf_capture("app", [entries["first"], *[entries["second"]] * 2]), "app")

    def test_entry_is_named_after_the_ifunc_symbol(self):
        for options in (["-shared"], ["-static"], ["-static", "-fcf-protection"], ["-shared", "-fcf-protection"],
                        ["-shared", "-fuse-ld=lld"], ["-static", "-fuse-ld=lld"]):
            with self.subTest(options=options):
                self.assertEqual(self.read_entry_costs(self.link_program(*options)), {"first@plt": 1, "second@plt": 2})

    def test_resolver_address_of_a_rel_relocation_is_read_from_its_slot(self):
        entries = self.link_program("-m32", "-fno-pic", "-static")
        capture = self.write("cpu.prof", cpu_profile([(1, [entries["second"]])], "", word="<I"))
        self.assertEqual(self.read_costs(capture, "app"), {"second@plt": 1})

    def test_entry_of_a_stripped_resolver_has_its_address(self):
        entries = self.link_program("-shared")
        functions = self.read_functions("app")
        self.tool("objcopy", "--strip-all", "app")
        self.assertEqual(self.read_entry_costs(entries), {f"*ABS*+{functions['resolve_first'][0]:#x}@plt": 1,
                                                          f"*ABS*+{functions['resolve_second'][0]:#x}@plt": 2})


class PresymbolizedCaptures(SymbolCase):
    def test_callgrind_instructions_are_disassembled_only_from_a_matching_binary(self):
        capture = CORPUS / "callgrind/instr-cache/callgrind.out"
        arguments = ["annotate", capture, "--asm", "--function", "^render$", "--symbols"]
        self.assertIn("xor ", self.output(*arguments, CORPUS / "demo"))
        self.assertIn("No instructions", self.output(*arguments, self.compile_program("other/demo").parent))

    def test_frames_of_static_jemalloc_are_charged_to_their_caller(self):
        names = ["prof_backtrace_impl", "je_prof_backtrace", "je_prof_tctx_create", "je_malloc_default", "load", "main"]
        frames = "".join(f"#\t{0x1000 + 16 * i:#x}\t{name}+0x1\ta.c:1\n" for i, name in enumerate(names))
        capture = self.write("app.heap", f"heap_v2/1\n  t*: 1: 64 [0: 0]\n@ 0x1001\n{frames}  t*: 1: 64 [0: 0]\n")
        self.assertEqual(self.output("convert", "--to", "folded", capture).split(), ["main;load", "64"])
