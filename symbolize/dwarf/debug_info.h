/* A binary's DWARF, expanded once so that several threads can each open it with libdw. */
#pragma once

#include "section_view.h"

struct debug_info {
    struct arena arena;
    const struct binary *source;
    struct bytes image;    /* an ELF file */
    bool is_whole_file;    /* the image is `source`'s file, beside which libdw finds .dwo files */
    bool has_narrow_units; /* see narrow_units.h */
    uint64_t address_mask; /* clears the bit that marks MIPS16 and microMIPS addresses */
    struct bytes line, line_strings, strings; /* .debug_line, .debug_line_str, .debug_str */
    debug_section_vec sections;               /* decompressed */
    const char *corrupt_section; /* the name of one that cannot be decompressed, or nullptr */
    struct debug_info *common_file, *package; /* those of the binary, or nullptr */
};

/* The binary itself, or its debug file. */
const struct binary *debug_info_get_source(const struct binary *binary);

/* libdw maps files by itself (.dwo files, and the binary beside them), so every use of a
 * dwarf_handle belongs in this scope. binary_check_unchanged() then reports their truncation. */
#define DWARF_MAPPING_GUARD(binary) \
    LIBRARY_MAPPING_GUARD(debug_info_get_source(binary)->file.mapped)

void debug_info_init(struct debug_info *info, const struct binary *binary, unsigned jobs);
void debug_info_deinit(struct debug_info *info);

/* Returns no bytes if section `name` is absent. */
struct bytes debug_info_find_section(const struct debug_info *info, const char *name);

/* libdw has no locks, so a handle belongs to one thread. Zero-initialize it. */
struct dwarf_handle {
    Dwarf *dwarf; /* nullptr if there is no usable DWARF */
    Elf *elf;
    int descriptor;
    struct section_view common_file;
};

struct dwarf_handle dwarf_handle_open(const struct debug_info *info);
void dwarf_handle_close(struct dwarf_handle *handle);

/* Replaces libdw's out-of-memory handler, which exits, in a Dwarf that libdw opened by itself. */
void dwarf_install_oom_handler(Dwarf *dwarf);

/* Decompresses `section` into `buffer`, of `section->size` bytes, which becomes its data. A corrupt
 * section becomes zeros, which contain no units. Returns false for it. */
bool debug_section_expand(struct debug_section *section, uint8_t *buffer);
/* Returns the unsigned value of attribute `name` of `die`, or `default_value` if it has none. */
uint64_t die_get_number(Dwarf_Die *die, unsigned name, uint64_t default_value);
