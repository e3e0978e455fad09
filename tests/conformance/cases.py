"""The matrix: which program is recorded with which options."""
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from programs import (Program, build_c_program, build_gofmt, build_rust_program, get_gcc, get_go_compiler, get_node,
                      get_python, get_rustfmt, get_sqlite)

ALL_PERF_MODES = "flat fp dwarf zstd pipe buildid-mmap"
FRAME_POINTERS = "-fno-omit-frame-pointer"


def list_debug_link_commands(name: str) -> list[str]:
    return [f"objcopy --only-keep-debug --compress-debug-sections=zlib {name} {name}.debug",
            f"objcopy --strip-all --add-gnu-debuglink={name}.debug {name}"]


# Each row has a name, the function that provides the program, and the modes of recording.py.
MATRIX: list[tuple[str, Callable[[], Program], str]] = [
    ("python", get_python, f"{ALL_PERF_MODES} gperftools"),
    ("sqlite", get_sqlite, ALL_PERF_MODES),
    ("gcc", get_gcc, "fp dwarf pipe"),
    ("rustfmt", get_rustfmt, "dwarf"),
    ("node-map", partial(get_node, "--perf-basic-prof"), "flat fp dwarf pipe"),
    ("node-map-attached", partial(get_node, "--perf-basic-prof", milliseconds=3500), "attach"),
    ("node-jitdump", partial(get_node, "--perf-prof"), "jitdump"),
    ("c-gcc", partial(build_c_program, f"gcc -O2 -g {FRAME_POINTERS}"), "fp dwarf gperftools"),
    ("c-clang", partial(build_c_program, "clang-22 -O2 -g -fuse-ld=lld"), "dwarf gperftools"),
    ("c-dwarf4-static", partial(build_c_program, "clang-22 -O2 -gdwarf-4 -static"), "dwarf"),
    ("c-lto", partial(build_c_program, "gcc -O3 -g -flto -no-pie"), "dwarf"),
    ("c-dwo", partial(build_c_program, "gcc -O2 -g -gsplit-dwarf"), "dwarf"),
    ("c-dwp", partial(build_c_program, "clang-22 -O2 -g -gsplit-dwarf", "llvm-dwp-22 -e enough -o enough.dwp",
                      "rm enough.dwo"), "dwarf"),
    ("c-zstd", partial(build_c_program, "gcc -O2 -g", "objcopy --compress-debug-sections=zstd enough"), "dwarf"),
    ("c-debug-link", partial(build_c_program, "clang-22 -O2 -g", *list_debug_link_commands("enough")), "dwarf zstd"),
    ("c-stripped", partial(build_c_program, "gcc -O2", "strip enough", has_lines=False), "dwarf"),
    ("c-debug-frame", partial(build_c_program, "gcc -O2 -g -fno-asynchronous-unwind-tables"), "dwarf"),
    ("go", build_gofmt, "fp dwarf zstd"),
    ("go-compiler", get_go_compiler, "go-pprof"),
    ("go-stripped", partial(build_gofmt, is_stripped=True), "fp dwarf"),
    ("go-pie", partial(build_gofmt, "-buildmode=pie"), "fp"),
    ("rust", partial(build_rust_program, "-g -C force-frame-pointers"), "fp dwarf"),
    ("rust-dwp", partial(build_rust_program, "-g -C split-debuginfo=packed -C symbol-mangling-version=v0"), "dwarf"),
]


@dataclass
class Case:
    name: str
    get_program: Callable[[], Program]
    mode: str


CASES = [Case(f"{name}/{mode}", get_program, mode) for name, get_program, modes in MATRIX for mode in modes.split()]
