"""Long names, C++20 constraints, Ada, D and Fortran."""
from support import Case, column

CONSTRAINED_SOURCE = """
#include <concepts>
#include <type_traits>
namespace ns {
struct Node {};
struct Edge {};
template <class T> struct Box {};
template <class T> concept Small = sizeof(T) < 64;
template <Small T> void by_concept(T *, Box<T>, Box<Node> *) {}
template <class T, std::enable_if_t<std::is_class_v<T> && !std::is_same_v<Box<T>, Edge>, int> = 0>
void by_parameter(Box<T>, const Edge &, Edge *) {}
template <class T> requires Small<Box<T>> && (!std::same_as<T, Edge>) void by_clause(Box<T> &, Edge) {}
template <class T> void by_expression(T, Edge, Edge *) requires requires(T t) { { &t } -> Small; typename Box<T>; } {}
template <Small... T> void by_pack(Edge, T...) {}
template <auto N> void by_value(Edge, Edge &) {}
template void by_concept<Node>(Node *, Box<Node>, Box<Node> *);
template void by_parameter<Node>(Box<Node>, const Edge &, Edge *);
template void by_clause<Node>(Box<Node> &, Edge);
template void by_expression<Node>(Node, Edge, Edge *);
template void by_pack<Node, int>(Edge, Node, int);
template void by_value<3>(Edge, Edge &);
}
"""


class Demangling(Case):
    def demangle(self, symbols, *options):
        capture = self.write("stacks.folded", "".join(f"{symbol} {i + 1}\n" for i, symbol in enumerate(symbols)))
        costs = column(self.rows("flat", capture, *options))
        return sorted(costs, key=costs.get)

    def test_constrained_templates_have_their_full_signature(self):
        self.tool("clang++-22", "-std=c++20", "-c", self.write("a.cpp", CONSTRAINED_SOURCE))
        symbols = self.tool("llvm-nm-22", "--just-symbol-name", "--defined-only", "a.o").split()
        self.assertCountEqual([name.split(" requires ")[0] for name in self.demangle(symbols)], [
            "void ns::by_concept<ns::Node>(ns::Node*, ns::Box<ns::Node>, ns::Box<ns::Node>*)",
            "void ns::by_parameter<ns::Node, 0>(ns::Box<ns::Node>, ns::Edge const&, ns::Edge*)",
            "void ns::by_clause<ns::Node>(ns::Box<ns::Node>&, ns::Edge)",
            "void ns::by_expression<ns::Node>(ns::Node, ns::Edge, ns::Edge*)",
            "void ns::by_pack<ns::Node, int>(ns::Edge, ns::Node, int)",
            "void ns::by_value<3>(ns::Edge, ns::Edge&)"])

    def test_suffixes_are_kept(self):
        symbol = "_ZN2ns1fITkNS_1CEiEEvT_"
        self.assertEqual(self.demangle([symbol + ".cold", symbol + "@plt"]),
                         ["void ns::f<int>(int) [clone .cold]", "void ns::f<int>(int)@plt"])

    def test_scope_and_name_remain_if_libiberty_rejects_an_argument(self):
        self.assertEqual(self.demangle(["_ZN2ns1fIXrqTiEEEEvv"]), ["ns::f<...>"])

    def test_names_up_to_16_kb(self):
        for count in 70, 1000:
            symbol = "_Z1fI" + "".join(f"N2ns9Type{i:05}E" for i in range(count)) + "Evv"
            self.assertEqual(
                self.demangle([symbol]), [f"void f<{', '.join(f'ns::Type{i:05}' for i in range(count))}>()"])

    def test_deep_nesting_does_not_overflow_the_stack(self):
        symbols = ["_Z1f" + "P" * 16000 + "i", "_Z1fI" + "J" * 16000, "_Z1fIX" + "nt" * 8000, "_Z" + "Z" * 16000,
                   "_Z1f" + "F" * 16000, "_Z1f" + "1aI" * 5000, "_R" + "I" * 16000]
        for symbol in symbols:
            self.assertEqual(len(self.demangle([symbol])), 1)

    def test_fortran_module_procedures(self):
        unchanged = ["__libc_start_main", "___MOD_x", "__solver_MOD_", "_QMx", "MAIN__"]
        self.assertEqual(self.demangle(["__heat_solver_MOD_step", "_QMgridPrefine", *unchanged]),
                         ["heat_solver::step", "grid::refine", *unchanged])

    def test_fortran_submodule_procedure(self):
        self.assertEqual(self.demangle(["__solver.sparse_MOD_step"]), ["solver.sparse::step"])

    def test_ada_task_bodies_and_clones(self):
        symbols = ["demo__workerTKB.1", "grid__refine.isra.0", "grid__Oadd.12.part.0", "Plain.1"]
        self.assertEqual(self.demangle(symbols, "--demangle", "gnat"),
                         ["demo.worker", "grid.refine.isra.0", 'grid."+".part.0', "Plain.1"])

    def test_ada_and_d_only_on_request(self):
        symbols = ["grid__refine__2", "_D4grid6refineFiZv", "_Z1fv", "Plain"]
        self.assertEqual(self.demangle(symbols), [*symbols[:2], "f()", "Plain"])
        self.assertEqual(self.demangle(symbols, "--demangle", "gnat"), ["grid.refine", symbols[1], "f()", "Plain"])
        self.assertEqual(
            self.demangle(symbols, "--demangle", "dlang"), [symbols[0], "grid.refine(int)", "f()", "Plain"])
