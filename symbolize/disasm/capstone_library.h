/* libcapstone, loaded on first use. Relocating its tables takes a third of the time and memory of a
 * small report, and most reports decode no instruction. */
#pragma once

#include <capstone.h>

// NOLINTBEGIN(readability-redundant-parentheses): typeof requires the parentheses.
struct capstone_library {
    typeof(cs_open) *open;
    typeof(cs_option) *option;
    typeof(cs_close) *close;
    typeof(cs_disasm_iter) *disasm_iter;
    typeof(cs_insn_group) *insn_group;
};
// NOLINTEND(readability-redundant-parentheses)

/* Returns false if CAPSTONE_SONAME cannot be loaded. A static build always succeeds. */
bool capstone_library_load(struct capstone_library *library);
