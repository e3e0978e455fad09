/* A libdw handle on sections that are anywhere in memory. It serves where libdw cannot open the
 * file itself: one unit of a .dwp package, or a dwz common file that has only strings. */
#pragma once

#include "binary.h"
#include <elfutils/libdw.h>

enum view_section {
    VIEW_INFO,
    VIEW_ABBREV,
    VIEW_STR,
    VIEW_STR_OFFSETS,
    VIEW_ADDR,
    VIEW_SECTION_COUNT,
};

/* Zero-initialize it. */
struct section_view {
    Dwarf *dwarf; /* nullptr if libdw rejects the sections */
    Elf *elf;
    struct arena arena;
};

/* Sections may be empty. They are not copied, and must outlive the view. */
void section_view_open(struct section_view *view, const struct bytes sections[VIEW_SECTION_COUNT],
                       bool big_endian);
void section_view_close(struct section_view *view);
