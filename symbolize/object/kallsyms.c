#include "kallsyms.h"

#include "nm_line.h"
#include "nm_list.h"
#include "scan.h"
#include "sort.h"

/* The list has no sizes, so this is an estimate. */
enum { LAST_FUNCTION_SIZE = 4096 };

/* "ffffffff81000000 T _stext", and then "[module]" if it is in one. */
static bool parse_line(struct bytes line, struct nm_line *symbol)
{
    return nm_line_parse(line, symbol) &&
           (symbol->address_digits == 8 || symbol->address_digits == 16) &&
           scan_last_word(symbol->name).size == symbol->name.size;
}

/* Marks share their address with a function, whose name is the one to show. */
static bool is_mark(struct bytes name)
{
    static const char *const marks[] = {"_text", "_stext", "_etext", "_sinittext", "_einittext"};
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
        if (bytes_equal(name, marks[i]))
            return true;
    return false;
}

static void add_symbol(struct binary *binary, const struct nm_line *symbol)
{
    bool mark = symbol->name.start[0] == '_' && is_mark(symbol->name);
    if (!mark && (!nm_line_is_code(symbol) || symbol->name.start[0] == '$'))
        return;
    VEC_PUSH(&binary->arena, binary->symbols,
             {.address = symbol->address,
              .name = arena_copy(&binary->arena, symbol->name.start, symbol->name.size),
              .kind = mark ? SYMBOL_LABEL : SYMBOL_FUNCTION,
              .is_local = symbol->type == 't'});
}

static uint64_t mark_address(const struct binary *binary, const char *name, uint64_t otherwise)
{
    const struct symbol *mark = binary_symbol_named(binary, name);
    return mark ? mark->address : otherwise;
}

static void add_section(struct binary *binary, const char *name, uint64_t start, uint64_t end)
{
    if (end > start)
        VEC_PUSH(&binary->arena, binary->code, {start, end - start, name, bytes_of("")});
}

/* A function runs to the next, so the sections must end where the code does. */
static void add_sections(struct binary *binary)
{
    uint64_t low = UINT64_MAX, high = 0;
    VEC_EACH (symbol, binary->symbols) {
        low = MIN(low, symbol->address);
        high = MAX(high, symbol->address);
    }
    uint64_t head = mark_address(binary, "_text", low),
             start = mark_address(binary, "_stext", head);
    uint64_t end = mark_address(binary, "_etext", high + MIN(LAST_FUNCTION_SIZE, ~high));
    add_section(binary, ".head.text", head, start);
    add_section(binary, ".text", start, end);
    uint64_t init = mark_address(binary, "_sinittext", UINT64_MAX);
    uint64_t init_end = mark_address(binary, "_einittext", 0);
    if (init >= end || init_end <= MIN(head, start))
        add_section(binary, ".init.text", init, init_end);
}

typedef VEC(struct nm_line) nm_line_vec;

/* Adds a section for each sequence of adjacent symbols that belong to one module. */
static void add_loadable_modules(struct binary *binary, nm_line_vec lines)
{
    SCRATCH(scratch);
    keyed_vec order = {};
    for (uint32_t i = 0; i < lines.count; i++)
        VEC_PUSH(&scratch, order, {lines.at[i].address, i});
    sort_keyed(order.at, order.count);
    uint32_t first = 0;
    for (uint32_t i = 0; i < order.count; i++) {
        const struct nm_line *line = &lines.at[order.at[i].id];
        const struct nm_line *next = i + 1 < order.count ? &lines.at[order.at[i + 1].id] : nullptr;
        add_symbol(binary, line);
        if (next && next->owner.size == line->owner.size &&
            memcmp(next->owner.start, line->owner.start, line->owner.size) == 0)
            continue;
        uint64_t last_size = (next ? next->address : UINT64_MAX) - line->address;
        add_section(binary, arena_copy(&binary->arena, line->owner.start, line->owner.size),
                    order.at[first].key, line->address + MIN(last_size, LAST_FUNCTION_SIZE));
        first = i + 1;
    }
}

/* BPF programs and trampolines are listed like modules, but differ in each run. */
static bool is_module_function(const struct nm_line *line)
{
    return line->address && nm_line_is_code(line) && !bytes_equal(line->owner, "[bpf]") &&
           !bytes_start_with(line->owner, "[__builtin__");
}

static bool is_prefix_padding(const struct symbol *symbol)
{
    return strncmp(symbol->name, "__pfx_", 6) == 0 || strncmp(symbol->name, "__cfi_", 6) == 0;
}

/* Starts each function at the padding before it, which never runs. An interrupt at a function's
 * first instruction leaves that address in the stack, and it is looked up as a return address,
 * minus 1. */
static void merge_prefix_padding(struct binary *binary)
{
    enum { PADDING_SIZE_MAX = 64 };
    struct symbol *symbols = binary->symbols.at;
    const uint32_t count = binary->symbols.count;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        uint64_t address = symbols[first].address;
        bool is_padding = false;
        for (; end < count && symbols[end].address == address; end++)
            is_padding |= is_prefix_padding(&symbols[end]);
        if (!is_padding || end == count || symbols[end].kind != SYMBOL_FUNCTION ||
            is_prefix_padding(&symbols[end]) || symbols[end].address - address > PADDING_SIZE_MAX)
            continue;
        for (uint32_t id = first; id < end; id++)
            if (symbols[id].kind == SYMBOL_FUNCTION)
                symbols[id].kind = SYMBOL_OTHER;
        for (uint64_t entry = symbols[end].address; end < count && symbols[end].address == entry;
             end++)
            if (symbols[end].kind == SYMBOL_FUNCTION)
                symbols[end].address = address;
    }
}

/* perf's cache has the list at [kernel.kallsyms]/BUILD-ID/kallsyms. */
static void derive_build_id(struct binary *binary)
{
    enum { DIGIT_COUNT_MIN = 32 };
    if (strcmp(path_base(binary->path), "kallsyms") != 0)
        return;
    const char *directory = path_directory(&binary->arena, path_real(&binary->arena, binary->path));
    const char *name = path_base(directory);
    size_t digit_count = strspn(name, "0123456789abcdef");
    if (digit_count >= DIGIT_COUNT_MIN && !name[digit_count] &&
        strstr(directory, "/[kernel.kallsyms]/"))
        binary->build_id = name;
}

/* Firmware may define _stext too, but seldom in the upper half of the address space. */
static bool is_kernel(const struct binary *binary)
{
    const struct symbol *text = binary_symbol_named(binary, "_stext");
    text = text ? text : binary_symbol_named(binary, "_text");
    return text && (binary->word_size == 8 || text->address > INT32_MAX ||
                    binary_symbol_named(binary, "start_kernel"));
}

/* There are no headers, so all of it is read at once. */
static pk_error *kallsyms_open(struct binary *binary)
{
    SCRATCH(scratch);
    nm_line_vec module_lines = {};
    bool has_addresses = false;
    struct nm_line symbol;
    for (struct bytes text = scan_without_mark(binary->image), line; scan_line(&text, &line);) {
        if (!parse_line(line, &symbol))
            continue;
        if (symbol.owner.size) {
            if (is_module_function(&symbol))
                VEC_PUSH(&scratch, module_lines, symbol);
            continue;
        }
        has_addresses |= symbol.address != 0;
        binary->word_size = symbol.address_digits / 2;
        add_symbol(binary, &symbol);
    }
    if (!has_addresses && binary->symbols.count > 1)
        return error_create(PK_ERROR_FORMAT,
                            "line 1: every address in this list of kernel symbols is 0. Save "
                            "/proc/kallsyms as root, with kernel.kptr_restrict below 2");
    if (!is_kernel(binary))
        return nm_list_open(binary);
    binary->is_kernel_symbol_list = true;
    add_sections(binary);
    add_loadable_modules(binary, module_lines);
    merge_prefix_padding(binary);
    derive_build_id(binary);
    binary->has_symbol_table = binary->is_debug_only = binary->is_symbol_list = true;
    return nullptr;
}

static void kallsyms_read_symbols(struct binary *)
{
}

static bool kallsyms_list_debug_sections(const struct binary *, struct arena *, debug_section_vec *)
{
    return false;
}

const struct binary_kind binary_kind_kallsyms = {.detect = nm_list_detect,
                                                 .open = kallsyms_open,
                                                 .read_symbols = kallsyms_read_symbols,
                                                 .list_debug_sections =
                                                     kallsyms_list_debug_sections};
