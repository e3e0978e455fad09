#include "symbol_edit.h"

#include "calls.h"
#include "extents.h"
#include "nm_line.h"
#include "scan.h"

static void rebuild(struct binary *binary)
{
    binary->extents.count = 0;
    extents_build(binary);
}

void binary_drop_locals(struct binary *binary, bool functions_too)
{
    VEC_EACH (symbol, binary->symbols) {
        if (symbol->is_local && symbol->kind <= SYMBOL_LABEL &&
            (functions_too || symbol->kind == SYMBOL_LABEL))
            symbol->kind = SYMBOL_OTHER;
        if (functions_too && symbol->kind != SYMBOL_STUB)
            symbol->size = 0;
    }
    if (functions_too)
        binary->boundaries.count = 0;
    rebuild(binary);
}

pk_error *binary_replace_symbols(struct binary *binary, const char *path)
{
    CLEANUP(file_close) struct file file = {};
    TRY(file_open_stream(&file, path));
    binary->symbols.count = binary->boundaries.count = 0;
    for (struct bytes rest = scan_without_mark(file.data), line; scan_line(&rest, &line);) {
        struct nm_line symbol;
        if (!nm_line_parse(line, &symbol) || !nm_line_is_code(&symbol))
            continue;
        struct bytes name = scan_until(&symbol.name, '\t'); /* nm -l puts a line after it */
        uint64_t plain = without_mode_bit(binary, symbol.address);
        VEC_PUSH(&binary->arena, binary->symbols,
                 {.address = plain,
                  .name = arena_copy(&binary->arena, name.start, name.size),
                  .is_local = symbol.type == 't',
                  .is_weak = (symbol.type | 0x20) == 'w',
                  .is_thumb = plain != symbol.address});
    }
    TRY(file_check_unchanged(&file));
    if (!binary->symbols.count)
        return error_create(
            PK_ERROR_FORMAT,
            "%s: no line is a code symbol, as in '0000000000401130 T main'. Make it with nm -n",
            path);
    binary->has_symbol_table = true;
    binary->has_lines = false;
    binary->debug_file = nullptr;
    rebuild(binary);
    return nullptr;
}
