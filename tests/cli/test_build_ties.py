"""Binaries with the same code and different symbol names are different builds."""
from support import DEMO, DEMO_GMON, Case


class BuildTies(Case):
    def copy_without_build_id(self, name, *options):
        self.tool("llvm-objcopy", "-R", ".note.gnu.build-id", *options, DEMO, name)

    def test_renamed_symbol_is_ambiguous(self):
        self.copy_without_build_id("first")
        self.copy_without_build_id("second", "--redefine-sym", "render=draw")
        self.assertIn("Name the one that ran", self.failure("flat", "first", "second", DEMO_GMON))

    def test_copy_without_debug_information_is_the_same_build(self):
        self.copy_without_build_id("first")
        self.copy_without_build_id("second", "--strip-debug")
        self.assertEqual(self.rows("flat", "second", "first", DEMO_GMON), self.rows("flat", "first", DEMO_GMON))
