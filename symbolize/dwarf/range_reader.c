#include "range_reader.h"

#include "narrow_units.h"
#include <dwarf.h>

static struct cursor open_value(const struct range_reader *reader, const Dwarf_Attribute *attribute)
{
    return (struct cursor){reader->info, (size_t)(attribute->valp - reader->info.start),
                           reader->big_endian};
}

static uint64_t read_section_offset(const struct range_reader *reader,
                                    const Dwarf_Attribute *ranges)
{
    struct cursor in = open_value(reader, ranges);
    if (ranges->form != DW_FORM_rnglistx)
        return cursor_uint(&in, reader->offset_size, "range list offset");
    in.data = bytes_from(reader->range_lists,
                         reader->list_table_offset +
                             cursor_varint(&in, "range list index") * reader->offset_size);
    in.offset = 0;
    uint64_t offset = cursor_uint(&in, reader->offset_size, "range list offset");
    return in.failed ? UINT64_MAX : reader->list_table_offset + offset;
}

static uint64_t read_address(const struct range_reader *reader, struct cursor *in, bool is_indexed)
{
    if (!is_indexed)
        return cursor_uint(in, reader->address_size, "address");
    struct bytes field =
        bytes_slice(reader->addresses, cursor_varint(in, "address index") * reader->address_size,
                    reader->address_size);
    if (field.size && field.size == reader->address_size)
        return load_uint(field.start, reader->address_size, reader->big_endian);
    cursor_fail(in, "address index", 0);
    return 0;
}

/* These two read one entry, and return false at the end of the list. An entry that only sets
 * `*base` gives an empty range. */
static bool read_version_4_entry(const struct range_reader *reader, struct cursor *in,
                                 Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
    uint64_t first = read_address(reader, in, false), second = read_address(reader, in, false);
    if (first == UINT64_MAX >> (64 - 8 * reader->address_size)) {
        *base = *start = *end = second;
        return true;
    }
    *start = *base + first;
    *end = *base + second;
    return first || second;
}

static bool read_version_5_entry(const struct range_reader *reader, struct cursor *in,
                                 Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
    uint64_t kind = cursor_uint(in, 1, "range kind");
    bool is_indexed = kind < DW_RLE_offset_pair;
    switch (kind) {
    case DW_RLE_base_addressx:
    case DW_RLE_base_address:
        *base = *start = *end = read_address(reader, in, is_indexed);
        return true;
    case DW_RLE_startx_endx:
    case DW_RLE_start_end:
        *start = read_address(reader, in, is_indexed);
        *end = read_address(reader, in, is_indexed);
        return true;
    case DW_RLE_startx_length:
    case DW_RLE_start_length:
        *start = read_address(reader, in, is_indexed);
        *end = *start + cursor_varint(in, "length");
        return true;
    case DW_RLE_offset_pair:
        *start = *base + cursor_varint(in, "offset");
        *end = *base + cursor_varint(in, "offset");
        return true;
    default:
        return false;
    }
}

/* Reads DW_AT_low_pc or DW_AT_high_pc. Returns false if it is absent, or not an address. */
static bool read_narrow_address(const struct range_reader *reader, Dwarf_Die *die, unsigned name,
                                Dwarf_Addr *address)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, name, &attribute) ||
        (attribute.form != FORM_NARROW_ADDRESS && attribute.form != DW_FORM_addrx))
        return false;
    struct cursor in = open_value(reader, &attribute);
    *address = read_address(reader, &in, attribute.form == DW_FORM_addrx);
    return !in.failed;
}

static bool read_narrow_bounds(const struct range_reader *reader, Dwarf_Die *die, Dwarf_Addr *start,
                               Dwarf_Addr *end)
{
    if (!read_narrow_address(reader, die, DW_AT_low_pc, start))
        return false;
    if (!read_narrow_address(reader, die, DW_AT_high_pc, end))
        *end = *start + die_get_number(die, DW_AT_high_pc, 0);
    return *end > *start;
}

bool range_reader_init_narrow(struct range_reader *reader, const struct debug_info *info,
                              Dwarf_Die *unit)
{
    if (!info->has_narrow_units)
        return false;
    const struct bytes units = debug_info_find_section(info, ".debug_info");
    const struct unit_header header = parse_unit_header(
        bytes_from(units, dwarf_dieoffset(unit) - dwarf_cuoffset(unit)), info->source->big_endian);
    if (header.address_size != NARROW_ADDRESS_SIZE)
        return false;
    *reader =
        (struct range_reader){info->source->big_endian,
                              header.address_size,
                              header.offset_size,
                              header.version,
                              .info = units,
                              .range_lists = debug_info_find_section(
                                  info, header.version >= 5 ? ".debug_rnglists" : ".debug_ranges")};
    Dwarf_Attribute base;
    if (dwarf_attr(unit, DW_AT_rnglists_base, &base))
        reader->list_table_offset = read_section_offset(reader, &base);
    if (dwarf_attr(unit, DW_AT_addr_base, &base))
        reader->addresses = bytes_from(debug_info_find_section(info, ".debug_addr"),
                                       read_section_offset(reader, &base));
    read_narrow_address(reader, unit, DW_AT_low_pc, &reader->base_address);
    return true;
}

ptrdiff_t range_reader_read(const struct range_reader *reader, Dwarf_Die *die, ptrdiff_t offset,
                            Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
    Dwarf_Attribute ranges;
    if (!dwarf_attr(die, DW_AT_ranges, &ranges))
        return reader->address_size == NARROW_ADDRESS_SIZE
                   ? !offset && read_narrow_bounds(reader, die, start, end)
                   : dwarf_ranges(die, offset, base, start, end);
    if (!offset)
        *base = reader->base_address;
    uint64_t position = offset ? (uint64_t)offset : read_section_offset(reader, &ranges);
    struct cursor in = {.data = bytes_from(reader->range_lists, position),
                        .big_endian = reader->big_endian};
    bool has_entry = (reader->version >= 5 ? read_version_5_entry
                                           : read_version_4_entry)(reader, &in, base, start, end);
    return has_entry && !in.failed ? (ptrdiff_t)(position + in.offset) : 0;
}
