"""What is installed, used from outside the checkout."""
import os
import unittest

from support import DEMO, DEMO_GMON, ROOT, SANITIZED, Case

BUILD = os.environ.get("PROFKIT_BUILD")


@unittest.skipIf(SANITIZED or not BUILD, "needs a release build's folder")
class Install(Case):
    def install(self):
        self.tool("cmake", "--install", BUILD, "--prefix", self.tmp / "prefix")
        return next(self.tmp.glob("prefix/**/libprofkit.a")).parent

    def check_example(self, program, libraries):
        text = self.tool(program, DEMO, DEMO_GMON, env={**os.environ, "LD_LIBRARY_PATH": str(libraries)})
        self.assertRegex(text, r"^ +760000000 nanoseconds  render\n")

    def test_libraries_export_only_the_public_api(self):
        folder = self.install()
        for arguments in (["-D", folder / "libprofkit.so"], ["-g", folder / "libprofkit.a"]):
            names = [line.split()[2] for line in self.tool("nm", "--defined-only", *arguments).splitlines() if len(line.split()) == 3]
            self.assertIn("pk_profile_open", names)
            self.assertEqual([name for name in names if not name.startswith("pk_")], [])

    def test_the_example_builds_with_pkg_config_and_with_cmake(self):
        folder = self.install()
        for static in ([], ["--static"]):
            flags = self.tool("pkg-config", *static, "--cflags", "--libs", "profkit",
                              env={**os.environ, "PKG_CONFIG_PATH": str(folder / "pkgconfig")})
            self.tool("gcc", "-std=c99", "-Wall", "-Werror", *static, ROOT / "docs/example.c", *flags.split())
            self.check_example("./a.out", folder)
        self.write("app/header.cc", "#include <profkit.h>\nconst char *version = pk_version();\n")
        self.write("app/CMakeLists.txt", f"cmake_minimum_required(VERSION 4.4)\nproject(app C CXX)\nfind_package(profkit 1 REQUIRED)\n"
                   + "".join(f"add_executable({name} {ROOT}/docs/example.c header.cc)\n"
                             f"target_link_libraries({name} profkit::{library})\n"
                             for name, library in (("one", "profkit"), ("two", "static"))))
        self.tool("cmake", "-GNinja", "-S", "app", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.tmp}/prefix")
        self.tool("cmake", "--build", "out")
        self.check_example("out/one", folder)
        self.check_example("out/two", "")

    def test_the_call_tree_example(self):
        library_directory = self.install()
        flags = self.tool("pkg-config", "--cflags", "--libs", "profkit",
                          env={**os.environ, "PKG_CONFIG_PATH": str(library_directory / "pkgconfig")})
        self.tool("gcc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", ROOT / "docs/hot_path.c", *flags.split())
        output = self.tool("./a.out", ROOT / "data/samples/demo", ROOT / "data/samples/gmon.out",
                           env={**os.environ, "LD_LIBRARY_PATH": str(library_directory)})
        self.assertEqual([line.split()[-1] for line in output.splitlines()], ["main", "run_frames", "render", "codec_encode", "(codec.c)"])

    def test_man_page_and_completions(self):
        self.install()
        share = self.tmp / "prefix/share"
        self.assertIn("fail\\-above", (share / "man/man1/profkit.1").read_text())
        script = f". {share}/bash-completion/completions/profkit; COMP_WORDS=(profkit diff --fa); COMP_CWORD=2;"
        self.assertEqual(self.tool("bash", "-c", script + "_profkit profkit --fa diff; echo ${COMPREPLY[*]}"), "--fail-above\n")
        script = f"compadd() {{ echo $2; }}; words=(profkit flat --by ''); CURRENT=4; . {share}/zsh/site-functions/_profkit"
        self.assertEqual(self.tool("zsh", "-fc", script), "function\n")

    def test_the_debian_package(self):
        self.tool("cpack", "-G", "DEB", "--config", f"{BUILD}/CPackConfig.cmake", "-B", self.tmp)
        package, = self.tmp.glob("profkit_*.deb")
        self.assertIn("libsqlite3", self.tool("dpkg-deb", "--field", package, "Depends"))
        self.tool("dpkg-deb", "--extract", package, "root")
        self.assertIn("render", self.tool("root/usr/bin/profkit", "flat", DEMO, DEMO_GMON))
        self.assertTrue((self.tmp / "root/usr/share/zsh/vendor-completions/_profkit").exists())
