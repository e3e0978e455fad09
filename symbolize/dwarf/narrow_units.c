#include "narrow_units.h"

#include "hash.h"

struct unit_header parse_unit_header(struct bytes unit, bool big_endian)
{
    struct cursor in = {.data = unit, .big_endian = big_endian};
    struct unit_header header = {.offset_size = 4};
    uint64_t length = cursor_u32(&in, "length");
    if (length == UINT32_MAX)
        length = cursor_uint(&in, header.offset_size = 8, "length");
    header.size = length <= cursor_left(&in) ? in.offset + length : 0;
    header.version = (uint16_t)cursor_uint(&in, 2, "version");
    if (header.version >= 5) {
        cursor_uint(&in, 1, "unit type");
        header.address_size = (uint8_t)cursor_uint(&in, 1, "address size");
    }
    header.abbreviation_offset = cursor_uint(&in, header.offset_size, "abbreviation offset");
    if (header.version < 5)
        header.address_size = (uint8_t)cursor_uint(&in, 1, "address size");
    return in.failed ? (struct unit_header){} : header;
}

/* Advances `*units` past the next unit with 2-byte addresses. Returns false if there is none. */
static bool find_next_narrow_unit(struct bytes *units, bool big_endian, struct unit_header *header)
{
    while ((*header = parse_unit_header(*units, big_endian)).size) {
        *units = bytes_from(*units, header->size);
        if (header->address_size == NARROW_ADDRESS_SIZE)
            return true;
    }
    return false;
}

bool has_narrow_units(struct bytes units, bool big_endian)
{
    struct unit_header header;
    return find_next_narrow_unit(&units, big_endian, &header);
}

static void replace_forms_in_table(struct bytes table, unsigned version)
{
    for (struct cursor in = {table}; cursor_varint(&in, "code");) {
        cursor_varint(&in, "tag");
        cursor_uint(&in, 1, "children");
        for (uint64_t name = 1, form = 1; name || form;) {
            name = cursor_varint(&in, "attribute");
            uint8_t *encoded_form = (uint8_t *)table.start + in.offset;
            form = cursor_varint(&in, "form");
            if (form == DW_FORM_implicit_const)
                cursor_signed_varint(&in, "value");
            /* In version 2, a reference to another unit has the size of an address. */
            if ((form == DW_FORM_addr || (form == DW_FORM_ref_addr && version == 2)) &&
                *encoded_form == form)
                *encoded_form = form == DW_FORM_addr ? FORM_NARROW_ADDRESS : DW_FORM_data2;
        }
    }
}

void replace_narrow_address_forms(struct bytes units, struct bytes abbreviations, bool big_endian)
{
    SCRATCH(scratch);
    number_map visited_tables = {};
    for (struct unit_header header; find_next_narrow_unit(&units, big_endian, &header);)
        if (++*map_slot(&scratch, &visited_tables, header.abbreviation_offset) == 0)
            replace_forms_in_table(bytes_from(abbreviations, header.abbreviation_offset),
                                   header.version);
}
