#include "package.h"

#include <dwarf.h>

/* The column ids of .debug_cu_index. Version 2 has no range lists, and another meaning for id 8. */
enum { COLUMN_INFO = 1, COLUMN_ABBREV = 3, COLUMN_STR_OFFSETS = 6, COLUMN_RNGLISTS = 8 };

struct unit_index {
    bool big_endian, is_valid;
    uint32_t column_count, unit_count, slot_count;
    struct bytes signatures, rows, column_ids, offsets, sizes;
};

static struct unit_index read_unit_index(const struct debug_info *package)
{
    struct cursor in = {.data = debug_info_find_section(package, ".debug_cu_index"),
                        .big_endian = package->source->big_endian};
    struct unit_index index = {.big_endian = in.big_endian};
    uint32_t version = cursor_u32(&in, "version"); /* version 5 has 2 bytes, then padding */
    index.column_count = cursor_u32(&in, "column count");
    index.unit_count = cursor_u32(&in, "unit count");
    index.slot_count = cursor_u32(&in, "slot count");
    uint64_t cell_count = (uint64_t)index.unit_count * index.column_count;
    index.signatures = cursor_array(&in, index.slot_count, 8, "signatures");
    index.rows = cursor_array(&in, index.slot_count, 4, "rows");
    index.column_ids = cursor_array(&in, index.column_count, 4, "columns");
    index.offsets = cursor_array(&in, cell_count, 4, "offsets");
    index.sizes = cursor_array(&in, cell_count, 4, "sizes");
    index.is_valid = !in.failed && (version == 2 || version == (in.big_endian ? 5U << 16 : 5));
    return index;
}

static uint32_t get_cell(const struct unit_index *index, struct bytes array, uint64_t position)
{
    return (uint32_t)load_uint(array.start + 4 * position, 4, index->big_endian);
}

/* Returns the row of the split unit of `skeleton`, or NONE. The index is a double-hashed table. */
static uint32_t find_row(const struct unit_index *index, Dwarf_Die *skeleton)
{
    uint8_t type;
    uint64_t id;
    if (!index->is_valid ||
        dwarf_cu_info(skeleton->cu, nullptr, &type, nullptr, nullptr, &id, nullptr, nullptr) != 0 ||
        type != DW_UT_skeleton)
        return NONE;
    for (uint64_t i = 0; i < index->slot_count; i++) {
        uint64_t slot = (id + i * (id >> 32 | 1)) & (index->slot_count - 1);
        uint32_t row = get_cell(index, index->rows, slot) - 1;
        if (row >= index->unit_count)
            break;
        if (load_uint(index->signatures.start + 8 * slot, 8, index->big_endian) == id)
            return row;
    }
    return NONE;
}

/* Returns the part of section `name` that belongs to the unit in `row`. */
static struct bytes get_contribution(const struct debug_info *package,
                                     const struct unit_index *index, uint32_t row,
                                     uint32_t column_id, const char *name)
{
    for (uint32_t column = 0; column < index->column_count; column++) {
        uint64_t cell = (uint64_t)row * index->column_count + column;
        if (get_cell(index, index->column_ids, column) == column_id)
            return bytes_slice(debug_info_find_section(package, name),
                               get_cell(index, index->offsets, cell),
                               get_cell(index, index->sizes, cell));
    }
    return bytes_of("");
}

bool package_unit_open(struct package_unit *unit, const struct debug_info *info,
                       Dwarf_Die *skeleton)
{
    const struct debug_info *package = info->package;
    if (!package)
        return false;
    struct unit_index index = read_unit_index(package);
    uint32_t row = find_row(&index, skeleton);
    if (row == NONE)
        return false;
    struct range_reader *ranges = &unit->ranges;
    ranges->big_endian = index.big_endian;
    ranges->info = get_contribution(package, &index, row, COLUMN_INFO, ".debug_info.dwo");
    ranges->addresses =
        bytes_from(debug_info_find_section(info, ".debug_addr"),
                   die_get_number(skeleton, DW_AT_addr_base,
                                  die_get_number(skeleton, DW_AT_GNU_addr_base, 0)));
    const struct bytes sections[VIEW_SECTION_COUNT] = {
        [VIEW_INFO] = ranges->info,
        [VIEW_ABBREV] = get_contribution(package, &index, row, COLUMN_ABBREV, ".debug_abbrev.dwo"),
        [VIEW_STR] = debug_info_find_section(package, ".debug_str.dwo"),
        [VIEW_STR_OFFSETS] =
            get_contribution(package, &index, row, COLUMN_STR_OFFSETS, ".debug_str_offsets.dwo"),
        [VIEW_ADDR] = ranges->addresses};
    section_view_open(&unit->view, sections, ranges->big_endian);
    if (!unit->view.dwarf)
        return false;
    dwarf_install_oom_handler(unit->view.dwarf);
    Dwarf_CU *header;
    if (dwarf_get_units(unit->view.dwarf, nullptr, &header, nullptr, nullptr, &unit->die,
                        nullptr) != 0 ||
        !unit->die.addr ||
        dwarf_cu_info(header, &ranges->version, nullptr, nullptr, nullptr, nullptr,
                      &ranges->address_size, &ranges->offset_size) != 0)
        return false;
    dwarf_lowpc(skeleton, &ranges->base_address);
    ranges->list_table_offset = ranges->offset_size == 4 ? 12 : 20;
    ranges->range_lists =
        ranges->version >= 5
            ? get_contribution(package, &index, row, COLUMN_RNGLISTS, ".debug_rnglists.dwo")
            : bytes_from(debug_info_find_section(info, ".debug_ranges"),
                         die_get_number(skeleton, DW_AT_GNU_ranges_base, 0));
    return ranges->address_size == 4 || ranges->address_size == 8;
}

void package_unit_close(struct package_unit *unit)
{
    section_view_close(&unit->view);
}

const char *check_package(const struct binary *binary, const struct binary *package)
{
    DWARF_MAPPING_GUARD(binary);
    CLEANUP(debug_info_deinit) struct debug_info package_info = {};
    debug_info_init(&package_info, package, 1);
    struct unit_index index = read_unit_index(&package_info);
    if (!index.is_valid)
        return "its .debug_cu_index section is missing or corrupt";
    CLEANUP(debug_info_deinit) struct debug_info info = {};
    debug_info_init(&info, binary, 1);
    CLEANUP(dwarf_handle_close) struct dwarf_handle handle = dwarf_handle_open(&info);
    Dwarf_Die die;
    for (Dwarf_CU *unit = nullptr;
         handle.dwarf &&
         dwarf_get_units(handle.dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;)
        if (die.addr && find_row(&index, &die) != NONE)
            return nullptr;
    return "it has none of the binary's split units, so it is from another build";
}
