#include "nm_list.h"

#include "linker_symbols.h"
#include "nm_line.h"
#include "scan.h"
#include "sort.h"
#include <elf.h>

/* A function without a size ends at the next symbol, if that is this near. */
enum { SUCCESSOR_DISTANCE_MAX = 64 << 10, ISOLATED_FUNCTION_SIZE = 4096 };

struct listed_line {
    struct nm_line fields;
    uint64_t size;
};

typedef VEC(struct listed_line) listed_line_vec;

static bool parse_line(struct bytes line, struct listed_line *out)
{
    *out = (struct listed_line){};
    line = scan_until(&line, '\t'); /* nm -l puts a source line after it */
    if (!nm_line_parse(line, &out->fields)) {
        /* With -S the size follows the address, and parses as one. */
        struct bytes word = scan_word(&line);
        const size_t digit_count = word.size;
        uint64_t address;
        if (!scan_hex(&word, &address) || word.size || !nm_line_parse(line, &out->fields) ||
            out->fields.address_digits != digit_count)
            return false;
        out->size = out->fields.address;
        out->fields.address = address;
    }
    return out->fields.address_digits == 8 || out->fields.address_digits == 16;
}

/* An undefined symbol has blanks in place of an address. */
static bool is_undefined_symbol(struct bytes line)
{
    const struct bytes type = scan_word(&(struct bytes){line.start, line.size});
    const size_t indent = (size_t)(type.start - line.start);
    return (indent == 9 || indent == 17) && line.size > indent + 2 &&
           (bytes_equal(type, "U") || bytes_equal(type, "w"));
}

bool nm_list_detect(struct bytes head)
{
    /* With -n the undefined symbols come first, and may fill `head`. */
    enum { CONCLUSIVE_UNDEFINED_COUNT = 4 };
    struct bytes text = scan_without_mark(head), line = {};
    unsigned undefined_count = 0;
    while (scan_line(&text, &line) && (!line.size || line.start[0] == ' '))
        if ((undefined_count += is_undefined_symbol(line)) == CONCLUSIVE_UNDEFINED_COUNT)
            return true;
    return line.size && parse_line(line, &(struct listed_line){});
}

static bool is_absolute(const struct listed_line *line)
{
    return (line->fields.type | 0x20) == 'a';
}

/* An nm for another architecture leaves the Thumb bit in the addresses of functions. */
static bool has_thumb_bits(listed_line_vec lines)
{
    uint64_t code_count = 0, odd_count = 0;
    const bool is_32_bit = lines.count && lines.at->fields.address_digits == 8;
    VEC_EACH (line, lines) {
        code_count += nm_line_is_code(&line->fields);
        odd_count += nm_line_is_code(&line->fields) && line->fields.address % 2;
    }
    return is_32_bit && 3 * odd_count > 2 * code_count;
}

static enum symbol_kind get_symbol_kind(const struct listed_line *line, const char *name)
{
    if (is_absolute(line))
        return SYMBOL_ABSOLUTE;
    return nm_line_is_code(&line->fields) && (line->size || !is_section_marker_name(name))
               ? SYMBOL_FUNCTION
               : SYMBOL_OTHER;
}

static int compare_addresses(const void *left, const void *right)
{
    return ORDER(((const struct symbol *)left)->address, ((const struct symbol *)right)->address);
}

/* Extends the last section to `end` if `start` is adjacent to it, and else adds one. */
static void add_code(struct binary *binary, uint64_t start, uint64_t end)
{
    enum { PADDING_SIZE_MAX = 64 };
    if (binary->code.count) {
        struct code_section *last = &binary->code.at[binary->code.count - 1];
        const uint64_t offset = start - last->address;
        if (offset <= last->size || offset - last->size <= PADDING_SIZE_MAX) {
            last->size = MAX(last->size, end - last->address);
            return;
        }
    }
    if (end > start)
        VEC_PUSH(&binary->arena, binary->code, {start, end - start, ".text", bytes_of("")});
}

/* Adds a section for each sequence of adjacent functions. The symbols must be sorted. */
static void add_sections(struct binary *binary)
{
    const struct symbol *next = binary->symbols.at;
    uint64_t sized_end = 0;
    VEC_EACH (symbol, binary->symbols) {
        /* A label in a sized function does not extend it. */
        if (symbol->kind != SYMBOL_FUNCTION || (!symbol->size && symbol->address < sized_end))
            continue;
        while (next < symbol_end_ &&
               (next->address <= symbol->address || next->kind == SYMBOL_ABSOLUTE))
            next++;
        const uint64_t distance =
            (next < symbol_end_ ? next->address : UINT64_MAX) - symbol->address;
        const uint64_t size = symbol->size                         ? symbol->size
                              : distance <= SUCCESSOR_DISTANCE_MAX ? distance
                                                                   : ISOLATED_FUNCTION_SIZE;
        const uint64_t end = symbol->address + MIN(size, ~symbol->address);
        sized_end = symbol->size ? MAX(sized_end, end) : sized_end;
        add_code(binary, symbol->address, end);
    }
}

pk_error *nm_list_open(struct binary *binary)
{
    SCRATCH(scratch);
    listed_line_vec lines = {};
    struct listed_line parsed;
    for (struct bytes text = scan_without_mark(binary->image), line; scan_line(&text, &line);)
        /* Mapping symbols and the assembler's own labels name no code. */
        if (parse_line(line, &parsed) && !strchr("$.", parsed.fields.name.start[0]))
            VEC_PUSH(&scratch, lines, parsed);
    const bool is_thumb = has_thumb_bits(lines);
    binary->machine = is_thumb ? EM_ARM : 0;
    binary->symbols.count = 0;
    bool has_code_symbol = false;
    VEC_EACH (line, lines) {
        const struct nm_line *fields = &line->fields;
        struct symbol symbol = {
            .address = is_thumb ? fields->address & ~(uint64_t)1 : fields->address,
            .size = line->size,
            .name = arena_copy(&binary->arena, fields->name.start, fields->name.size),
            .is_local = fields->type == 't'};
        symbol.kind = (uint8_t)get_symbol_kind(line, symbol.name);
        has_code_symbol |= symbol.kind != SYMBOL_OTHER;
        binary->word_size = fields->address_digits / 2;
        VEC_PUSH(&binary->arena, binary->symbols, symbol);
    }
    if (!has_code_symbol)
        return error_create(PK_ERROR_FORMAT,
                            "line 1: this list has no code symbol, as in '08000134 T main'. Make "
                            "it with nm -n -S");
    sort_array(binary->symbols.at, binary->symbols.count, sizeof *binary->symbols.at,
               compare_addresses);
    add_sections(binary);
    binary->has_symbol_table = binary->is_debug_only = binary->is_symbol_list = true;
    return nullptr;
}
