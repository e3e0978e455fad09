/* DWARF units with 2-byte addresses, which clang writes for AVR and MSP430. libdw reads their
 * DW_FORM_addr as 8 bytes, and so loses its position in the unit. In a copy of .debug_abbrev that
 * form is replaced with another of 2 bytes, and range_reader.h interprets the values. */
#pragma once

#include "bytes.h"
#include <dwarf.h>

enum {
    NARROW_ADDRESS_SIZE = 2,
    FORM_NARROW_ADDRESS = DW_FORM_ref2, /* which no address attribute has otherwise */
};

struct unit_header {
    uint64_t size; /* of the whole unit; 0 if the header is corrupt */
    uint64_t abbreviation_offset;
    uint16_t version;
    uint8_t address_size, offset_size;
};

/* `unit` starts with the header. */
struct unit_header parse_unit_header(struct bytes unit, bool big_endian);

/* `units` is .debug_info. */
bool has_narrow_units(struct bytes units, bool big_endian);

/* Modifies `abbreviations`, which must be a writable copy of .debug_abbrev. */
void replace_narrow_address_forms(struct bytes units, struct bytes abbreviations, bool big_endian);
