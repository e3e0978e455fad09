#include "go_table.h"

#include "binary_loader.h"
#include "elf_sections.h"

static constexpr uint32_t MAGIC_GO_1_18 = 0xfffffff0;
static constexpr uint32_t MAGIC_GO_1_20 = 0xfffffff1;

enum { PCDATA_INLINE_INDEX = 2, FUNCDATA_INLINE_TREE = 3, INDEX_ENTRY_SIZE = 8 };

/* Word indexes in runtime.moduledata. The index of its field gofunc varies between releases. */
enum { MODULE_NAMES = 1, MODULE_TEXT = 22, MODULE_GOFUNC_MIN = 38, MODULE_WORD_COUNT = 48 };

static const char *get_string(struct bytes strings, uint64_t offset)
{
    struct cursor in = {.data = bytes_from(strings, offset)};
    return (const char *)cursor_string(&in, "name").start;
}

static struct cursor create_cursor(const struct go_table *table, struct bytes data, uint64_t offset)
{
    return (struct cursor){.data = bytes_from(data, offset), .big_endian = table->big_endian};
}

/* Returns NONE if the element does not exist. */
static uint32_t get_u32(const struct go_table *table, struct bytes array, uint64_t index)
{
    struct bytes field = bytes_slice(array, 4 * index, 4);
    return field.size == 4 ? (uint32_t)load_uint(field.start, 4, table->big_endian) : NONE;
}

/* The index has a pair (entry offset, record offset) per function, and then the end offset. */
static uint64_t get_entry_address(const struct go_table *table, uint32_t index)
{
    return table->text_address + get_u32(table, table->functions, 2 * (uint64_t)index);
}

struct go_function go_table_get_function(const struct go_table *table, uint32_t index)
{
    uint64_t address = get_entry_address(table, index), end = get_entry_address(table, index + 1);
    struct go_function function = {address, end > address ? end - address : 0};
    struct cursor in = create_cursor(table, table->functions,
                                     get_u32(table, table->functions, 2 * (uint64_t)index + 1));
    bool is_consistent = table->text_address + cursor_u32(&in, "entry") == address;
    uint32_t name = cursor_u32(&in, "name");
    cursor_bytes(&in, 8, "argument size and deferreturn");
    function.frame_sizes = cursor_u32(&in, "pcsp");
    function.files = cursor_u32(&in, "pcfile");
    function.lines = cursor_u32(&in, "pcln");
    uint32_t pcdata_count = cursor_u32(&in, "npcdata");
    function.first_unit_file = cursor_u32(&in, "cuOffset");
    function.start_line = table->has_start_lines ? cursor_u32(&in, "startLine") : 0;
    cursor_bytes(&in, 3, "flags");
    uint64_t funcdata_count = cursor_uint(&in, 1, "nfuncdata");
    struct bytes pcdata = cursor_array(&in, pcdata_count, 4, "pcdata");
    function.inline_tree =
        get_u32(table, cursor_array(&in, funcdata_count, 4, "funcdata"), FUNCDATA_INLINE_TREE);
    if (pcdata_count > PCDATA_INLINE_INDEX && function.inline_tree != NONE)
        function.inline_indexes = get_u32(table, pcdata, PCDATA_INLINE_INDEX);
    function.name = is_consistent && !in.failed ? get_string(table->names, name) : "";
    return function;
}

uint32_t go_table_find_function(const struct go_table *table, uint64_t address)
{
    uint32_t low = 0, high = table->function_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (get_entry_address(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low - 1;
}

struct go_inlined_call go_table_get_inlined_call(const struct go_table *table,
                                                 const struct go_function *function, uint32_t index)
{
    uint64_t record_size = table->has_start_lines ? 16 : 20;
    struct cursor in =
        create_cursor(table, table->function_data, function->inline_tree + index * record_size);
    cursor_bytes(&in, table->has_start_lines ? 4 : 12, "flags");
    uint32_t name = cursor_u32(&in, "name");
    struct go_inlined_call call = {.call_offset = cursor_u32(&in, "parentPc")};
    call.start_line = table->has_start_lines ? cursor_u32(&in, "startLine") : 0;
    bool starts_string = name && !*get_string(table->names, name - 1);
    bool is_valid = !in.failed && starts_string && call.call_offset < function->size_max;
    call.name = is_valid ? get_string(table->names, name) : "";
    return call;
}

const char *go_table_get_file(const struct go_table *table, const struct go_function *function,
                              uint32_t index)
{
    uint32_t offset =
        get_u32(table, table->unit_files, (uint64_t)function->first_unit_file + index);
    const char *path = get_string(table->file_names, offset);
    return *path ? path : nullptr;
}

/* Each entry is a zigzag-encoded value delta and an address delta. A later value delta of 0 ends
 * the table. */
void go_table_read_values(const struct go_table *table, const struct go_function *function,
                          uint32_t offset, struct arena *arena, go_value_range_vec *ranges)
{
    ranges->count = 0;
    struct cursor in = create_cursor(table, table->pc_values, offset);
    uint32_t value = UINT32_MAX;
    for (uint64_t start = 0; offset && start < function->size_max;) {
        uint32_t delta = (uint32_t)cursor_varint(&in, "value delta");
        if (!delta && ranges->count)
            return;
        value += -(delta & 1) ^ delta >> 1;
        uint64_t size =
            (uint64_t)(uint32_t)cursor_varint(&in, "pc delta") * table->instruction_size;
        if (in.failed)
            return;
        VEC_PUSH(arena, *ranges, {start, MIN(start + size, function->size_max), (int32_t)value});
        start += size;
    }
}

/* Returns the file's bytes from link-time `address` to the end of its segment. */
static struct bytes get_bytes_at(const struct binary *binary, uint64_t address)
{
    VEC_EACH (segment, binary->segments)
        if (address - segment->address < segment->file_size)
            return bytes_from(bytes_slice(binary->image, segment->file_offset, segment->file_size),
                              address - segment->address);
    return bytes_of("");
}

/* lld leaves the pointers of a position-independent file zero, and puts their values in the addends
 * of .rela.dyn. Returns false after the last relocation. */
static bool read_relocation(const struct binary *binary, struct cursor *in, uint64_t *address,
                            uint64_t *addend)
{
    *address = cursor_uint(in, binary->word_size, "r_offset");
    cursor_uint(in, binary->word_size, "r_info");
    *addend = cursor_uint(in, binary->word_size, "r_addend");
    return !in->failed;
}

static struct cursor open_relocations(const struct binary *binary)
{
    return (struct cursor){.data = elf_find_section_bytes(binary, ".rela.dyn"),
                           .big_endian = binary->big_endian};
}

static void read_module_words(const struct binary *binary, uint64_t address,
                              uint64_t words[MODULE_WORD_COUNT])
{
    struct cursor in = {.data = get_bytes_at(binary, address), .big_endian = binary->big_endian};
    for (size_t i = 0; i < MODULE_WORD_COUNT; i++)
        words[i] = cursor_uint(&in, binary->word_size, "moduledata");
    in = open_relocations(binary);
    for (uint64_t target, addend; read_relocation(binary, &in, &target, &addend);)
        if ((target - address) / binary->word_size < MODULE_WORD_COUNT)
            words[(target - address) / binary->word_size] = addend;
}

/* Returns whether `address` has the magic number of any Go release, and the fields after it. */
static bool has_table_header(const struct binary *binary, uint64_t address)
{
    struct cursor in = {.data = get_bytes_at(binary, address), .big_endian = binary->big_endian};
    if (cursor_u32(&in, "magic") < MAGIC_GO_1_18 || cursor_uint(&in, 2, "padding"))
        return false;
    uint64_t instruction_size = cursor_uint(&in, 1, "minLC");
    return instruction_size - 1 < 4 && cursor_uint(&in, 1, "ptrSize") == binary->word_size;
}

/* Finds runtime.moduledata, whose first word points to the table. An external linker may merge the
 * table into another section, so that pointer is the only reliable way to locate it. */
static bool find_module_data(const struct binary *binary, uint64_t words[MODULE_WORD_COUNT])
{
    static const char *const section_names[] = {".go.module", ".noptrdata"};
    for (size_t i = 0; i < ARRAY_SIZE(section_names); i++) {
        GElf_Shdr header;
        if (!elf_section_named(binary->handle, section_names[i], &header))
            continue;
        struct cursor in = {.data = elf_section_bytes(binary, &header),
                            .big_endian = binary->big_endian};
        uint64_t address = header.sh_addr;
        while (cursor_left(&in) &&
               !has_table_header(binary, cursor_uint(&in, binary->word_size, "word")))
            address += binary->word_size;
        bool is_found = cursor_left(&in);
        in = open_relocations(binary);
        for (uint64_t addend; !is_found && read_relocation(binary, &in, &address, &addend);)
            is_found =
                address - header.sh_addr < header.sh_size && has_table_header(binary, addend);
        if (is_found) {
            read_module_words(binary, address, words);
            return true;
        }
    }
    return false;
}

/* Returns whether the first inline trees of `table` have valid records. */
static bool has_valid_inline_trees(const struct go_table *table)
{
    enum { CHECKED_COUNT = 16 };
    for (uint32_t i = 0, count = 0; i < table->function_count && count < CHECKED_COUNT; i++) {
        struct go_function function = go_table_get_function(table, i);
        if (!function.inline_indexes)
            continue;
        if (!*go_table_get_inlined_call(table, &function, 0).name)
            return false;
        count++;
    }
    return true;
}

static pk_error *read_table(const struct binary *binary, struct go_table *table)
{
    uint64_t words[MODULE_WORD_COUNT];
    if (!find_module_data(binary, words))
        return error_create(PK_ERROR_FORMAT, "its header is missing or corrupt");
    struct cursor in = {.data = get_bytes_at(binary, words[0]), .big_endian = binary->big_endian};
    uint32_t magic = cursor_u32(&in, "magic");
    if (magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20)
        return error_create(PK_ERROR_FORMAT,
                            "version 0x%" PRIx32 " is not supported; it requires Go 1.18 or later",
                            magic);
    *table = (struct go_table){.big_endian = binary->big_endian,
                               .has_start_lines = magic == MAGIC_GO_1_20,
                               .text_address = words[MODULE_TEXT]};
    cursor_uint(&in, 2, "padding");
    table->instruction_size = (unsigned)cursor_uint(&in, 1, "minLC");
    cursor_uint(&in, 1, "ptrSize");
    uint64_t function_count = cursor_uint(&in, binary->word_size, "nfunc");
    cursor_array(&in, 2, binary->word_size, "nfiles and textStart");
    struct bytes *parts[] = {&table->names, &table->unit_files, &table->file_names,
                             &table->pc_values, &table->functions};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        *parts[i] = bytes_from(in.data, cursor_uint(&in, binary->word_size, "table offset"));
        if (i)
            parts[i - 1]->size -= MIN(parts[i - 1]->size, parts[i]->size);
    }
    TRY(cursor_error(&in));
    if (function_count >= MIN(table->functions.size / INDEX_ENTRY_SIZE, NONE) ||
        get_bytes_at(binary, words[MODULE_NAMES]).start != table->names.start ||
        !binary_section_at(binary, table->text_address))
        return error_create(PK_ERROR_FORMAT, "its header is inconsistent with the file");
    table->function_count = (uint32_t)function_count;
    for (size_t i = MODULE_GOFUNC_MIN; i < MODULE_WORD_COUNT; i++) {
        table->function_data = get_bytes_at(binary, words[i]);
        if (has_valid_inline_trees(table))
            return nullptr;
    }
    table->function_data = bytes_of("");
    return nullptr;
}

static void add_symbols(struct binary *binary, const struct go_table *table)
{
    SCRATCH(scratch);
    go_value_range_vec ranges = {};
    uint64_t previous_end = 0;
    binary_unload_symbols(binary);
    for (uint32_t i = 0; i < table->function_count; i++) {
        struct go_function function = go_table_get_function(table, i);
        if (!*function.name || function.address < previous_end)
            continue;
        /* The table of frame sizes covers exactly the function's code. */
        go_table_read_values(table, &function, function.frame_sizes, &scratch, &ranges);
        uint64_t size = ranges.count ? ranges.at[ranges.count - 1].end : function.size_max;
        if (size)
            VEC_PUSH(&binary->arena, binary->symbols, {function.address, size, function.name});
        previous_end = function.address + function.size_max;
    }
    binary->has_symbol_table = true;
}

void load_go_table(struct binary *binary)
{
    if (!binary->is_go_program || binary->is_debug_only ||
        (binary->has_symbol_table && binary->has_lines))
        return;
    struct go_table *table = NEW(&binary->arena, struct go_table, 1);
    SCOPED_ERROR(error) = read_table(binary, table);
    if (error) {
        binary_add_rejection(binary, binary->path,
                             JOIN(&binary->arena, "Go line table: ", pk_error_message(error)));
    } else {
        if (!binary->has_symbol_table)
            add_symbols(binary, table);
        if (!binary->has_lines)
            binary->go_table = table;
        binary->has_lines = true;
    }
}
