"""gperftools captures, profile.proto and the search for symbols, against Google's pprof and find."""
import shutil
from pathlib import Path

from harness import Bench

TREE_FILES = 100_000


def make_tree(root: Path, binary: Path) -> Path:
    """A project of sources, objects and assets, with the binary deep inside."""
    if not (root / "done").exists():
        kinds = [".c", ".h", ".o", ".d", ".java", ".class", ".xml", ".png", ".dat", ""]
        for number in range(TREE_FILES):
            folder = root / f"module{number // 2000}" / f"part{number // 50 % 40}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"file{number}{kinds[number % len(kinds)]}").write_text("x")
        shutil.copy(binary, folder)
        (root / "done").touch()
    return root


def main(bench: Bench) -> None:
    folder = bench.make("samples", "python-big.sym.pb.gz", "make-sample-inputs.sh")
    pprof = bench.peer("pprof")
    big, proto = folder / "python-big.prof", folder / "python-big.sym.pb.gz"
    many = sorted(folder.glob("many/*.prof"))

    bench.compare("`flat`, gperftools, 22 MB", ["flat", big], [pprof, "-top", big], 20, 65)
    bench.compare("the same `--by line`", ["flat", "--by", "line", big], [pprof, "-top", "-lines", big], 8, 130)
    bench.compare("`flat`, 200 gperftools files", ["flat", *many], [pprof, "-top", *many], 20, 100)
    bench.compare("`flat`, symbolized profile.proto", ["flat", proto], [pprof, "-top", proto], 12, 45)

    demo = Path(__file__).resolve().parents[1] / "corpus" / "pprof" / "cpu-lld"
    tree = make_tree(bench.inputs / "tree", demo / "bin" / "demo")
    bench.compare("`--symbols` on 100,000 files, against `find`", ["flat", demo / "demo.prof", "--symbols", tree],
                  ["find", tree, "-name", "demo"], 0.33)
