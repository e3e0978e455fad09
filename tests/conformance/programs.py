"""The programs to record: installed ones, and builds of other people's sources."""
import hashlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from environment import CACHE_DIRECTORY, MissingDependency, require_path, require_tool, run_command

ZLIB_EXAMPLES = "/usr/share/doc/zlib1g-dev/examples"

JAVASCRIPT_WORKLOAD = """
const util = require('util'), assert = require('assert'), querystring = require('querystring');
for (const end = performance.now() + Number(process.argv[1]); performance.now() < end;) {
    const value = querystring.parse(querystring.stringify(process.versions));
    assert.deepStrictEqual({...value}, JSON.parse(JSON.stringify(value)));
    util.inspect(value, {sorted: true}).replace(/[0-9]+/g, digits => digits.length);
    for (let i = 0; i < 200; i++) process.hrtime();
}"""

SQL_WORKLOAD = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 200000)
    select i, printf('%x', i * 2654435761 % 1000003) as key from n;
create index by_key on t(key);
select count(*), max(a.key) from t a join t b using (key) group by a.i % 3;"""


@dataclass
class Program:
    binary: Path
    arguments: list[str | Path]
    is_built: bool = False  # the suite built `binary` in a directory of its own
    has_lines: bool = True  # the lines of `binary` must be compared
    # For a stripped Go program: a build of the same code with symbols and DWARF. Only the peers get it.
    reference: Path | None = None
    variables: dict[str, str] = field(default_factory=dict)


def build_once(name: str, configuration: list[str], build: Callable[[Path], object]) -> Path:
    """Calls `build` with an output directory unless that `configuration` is cached. Returns the directory."""
    digest = hashlib.sha256("\0".join(configuration).encode()).hexdigest()[:8]
    directory = CACHE_DIRECTORY / "builds" / f"{name}-{digest}"
    if not (directory / "complete").exists():
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        build(directory)
        (directory / "complete").touch()
    return directory


def get_python() -> Program:
    python = require_path("/usr/bin/python3", "python3").resolve()
    require_path(f"{python}-dbg", "python3-dbg")
    library = Path("/usr/lib", python.name)
    return Program(python, ["-B", "-m", "tabnanny", *(library / name for name in ("email", "asyncio", "xml"))])


def get_node(*options: str, milliseconds: int = 700) -> Program:
    return Program(require_tool("node").resolve(), [*options, "-e", JAVASCRIPT_WORKLOAD, str(milliseconds)],
                   has_lines=False)


def get_sqlite() -> Program:
    return Program(require_tool("sqlite3").resolve(), [":memory:", SQL_WORKLOAD], has_lines=False)


def get_gcc() -> Program:
    sources = [require_path(f"{ZLIB_EXAMPLES}/{name}.c", "zlib1g-dev") for name in ("gun", "gzlog")]
    return Program(require_tool("gcc").resolve(), ["-O2", "-w", "-c", *sources], has_lines=False)


def get_rustfmt() -> Program:
    sysroot = Path(run_command("rustc", "--print", "sysroot").strip())
    sources = sorted(find_crate("syn").glob("src/*.rs"))
    return Program(require_path(sysroot / "bin/rustfmt", "rustfmt"), ["--emit", "stdout", *sources],
                   has_lines=False)


def build_c_program(compile_command: str, *postprocess_commands: str, has_lines: bool = True) -> Program:
    """Builds zlib's example `enough`, then runs each of `postprocess_commands` in the output directory."""
    source = require_path(f"{ZLIB_EXAMPLES}/enough.c", "zlib1g-dev")
    commands = [f"{compile_command} -c {source}", f"{compile_command} enough.o -o enough", "rm enough.o",
                *postprocess_commands]

    def build(directory: Path) -> None:
        for command in commands:
            run_command(*command.split(), directory=directory)

    directory = build_once("enough", [run_command(compile_command.split()[0], "--version"), *commands], build)
    return Program(directory / "enough", ["286", "9", "15"], is_built=True, has_lines=has_lines)


def build_gofmt(*options: str, is_stripped: bool = False) -> Program:
    root = Path(run_command("go", "env", "GOROOT").strip()).resolve()
    package = require_path(root / "src/cmd/gofmt", "golang-src")
    all_options = [*options, *(["-ldflags=-s -w"] if is_stripped else [])]
    directory = build_once("gofmt", [run_command("go", "version"), *all_options], lambda output: run_command(
        "go", "build", *all_options, "-o", output / "gofmt", ".", directory=package,
        variables={"GOTOOLCHAIN": "local", "GOPROXY": "off"}))
    return Program(directory / "gofmt", ["-l", (root / "src/net").resolve()], is_built=True,
                   reference=build_gofmt(*options).binary if is_stripped else None)


def get_go_compiler() -> Program:
    root, tools = map(Path, run_command("go", "env", "GOROOT", "GOTOOLDIR").split())
    sources = [path for path in sorted(root.glob("src/go/types/*.go"))
               if not path.name.endswith("_test.go") and "//go:build ignore" not in path.read_text()]
    configuration = CACHE_DIRECTORY / "importcfg"
    run_command("go", "list", "-export", "-deps", "-f", "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}",
                "go/types", output_path=configuration)
    return Program(tools / "compile", ["-std", "-p", "go/types", "-importcfg", configuration,
                                       "-o", CACHE_DIRECTORY / "types.o", *sources])


def find_crate(name: str) -> Path:
    for directory in Path("/usr/share/cargo/registry").glob(f"{name}-[0-9]*"):
        return directory
    raise MissingDependency(f"the crate {name} is not installed; install librust-{name}-dev")


def build_rust_program(rust_flags: str, *postprocess_commands: str) -> Program:
    """Builds pulldown-cmark, the Markdown parser of rustdoc, from Debian's crates."""
    registry = find_crate("pulldown-cmark").parent
    document = CACHE_DIRECTORY / "input.md"
    document.write_text(2 * 40 * "".join(
        path.read_text() for path in sorted(Path(__file__).resolve().parents[2].glob("docs/*.md"))))

    def build(directory: Path) -> None:
        run_command("cargo", "install", "pulldown-cmark", "--offline", "--root", directory, "--target-dir", "target",
                    "--config", 'source.crates-io.replace-with="debian"',
                    "--config", f'source.debian.directory="{registry}"', directory=directory,
                    variables={"RUSTFLAGS": f"--cap-lints allow -C strip=none {rust_flags}"})
        (directory / "bin/pulldown-cmark").rename(directory / "pulldown-cmark")
        for package in directory.glob("target/release/deps/pulldown_cmark-*.dwp"):
            shutil.copy(package, directory / "pulldown-cmark.dwp")
        shutil.rmtree(directory / "target")
        for command in postprocess_commands:
            run_command(*command.split(), directory=directory)

    directory = build_once("pulldown-cmark", [run_command("rustc", "-V"), rust_flags, *postprocess_commands], build)
    return Program(directory / "pulldown-cmark", ["-T", "-F", "-S", "<", document], is_built=True)
