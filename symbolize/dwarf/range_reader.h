/* The address ranges of DIEs in units for which libdw cannot give them: those of a package, and
 * those with 2-byte addresses. */
#pragma once

#include "debug_info.h"

struct range_reader {
    bool big_endian;
    uint8_t address_size, offset_size;
    uint16_t version;
    uint64_t base_address;
    uint64_t list_table_offset; /* in `range_lists`, of the table that DW_FORM_rnglistx indexes */
    struct bytes info, addresses, range_lists; /* `info` contains the unit */
};

/* Returns false unless `unit`, a unit's DIE in `info`, has 2-byte addresses. */
bool range_reader_init_narrow(struct range_reader *reader, const struct debug_info *info,
                              Dwarf_Die *unit);

/* dwarf_ranges() for a `die` of the reader's unit, with the same parameters and result. */
ptrdiff_t range_reader_read(const struct range_reader *reader, Dwarf_Die *die, ptrdiff_t offset,
                            Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);
