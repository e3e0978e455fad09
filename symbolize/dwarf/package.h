/* DWARF packages (.dwp), in GNU's version 2 and DWARF 5's format. libdw 0.188 reads neither, so
 * each split unit is opened as a section_view, and has a range_reader. */
#pragma once

#include "range_reader.h"

/* One split unit. Zero-initialize it. */
struct package_unit {
    struct section_view view;
    Dwarf_Die die;
    struct range_reader ranges;
};

/* Opens the split unit of `skeleton` from `info->package`. Returns false if it is absent or
 * corrupt. Either way the caller releases `unit` with package_unit_close(). */
bool package_unit_open(struct package_unit *unit, const struct debug_info *info,
                       Dwarf_Die *skeleton);
void package_unit_close(struct package_unit *unit);

/* Returns a static rejection reason unless `package` has a split unit of `binary`. */
const char *check_package(const struct binary *binary, const struct binary *package);
