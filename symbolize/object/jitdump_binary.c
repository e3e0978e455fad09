#include "jitdump_binary.h"

#include "extents.h"
#include "hash.h"
#include "jit_name.h"
#include "sort.h"
#include <elf.h>

static void add_functions(struct binary *binary, const struct jitdump *dump)
{
    for (uint32_t id = 0; id < dump->codes.count; id++) {
        const struct jit_code *code = &dump->codes.at[id];
        uint64_t address = jitdump_get_link_address(id), size = code->instructions.size;
        VEC_PUSH(&binary->arena, binary->code, {address, size, ".text", code->instructions});
        if (code->name.size)
            VEC_PUSH(&binary->arena, binary->symbols,
                     {address, size, jit_name_normalize(&binary->arena, code->name),
                      .kind = SYMBOL_FUNCTION});
    }
}

/* Assigns the range of each recompilation to the first symbol of its name. */
static void merge_recompilations(struct binary *binary)
{
    SCRATCH(scratch);
    string_table names = {};
    number_map first_symbols = {};
    VEC_EACH (extent, binary->extents) {
        uint32_t *first = map_slot(&scratch, &first_symbols,
                                   string_intern(&scratch, &names, bytes_of(extent->symbol->name)));
        *first = MIN(*first, (uint32_t)(extent->symbol - binary->symbols.at));
        struct symbol *symbol = &binary->symbols.at[*first];
        symbol->instance = 0;
        symbol->has_duplicate_name = false;
        extent->symbol = symbol;
    }
}

/* There is no index, so all of the file is read at once. */
static pk_error *jitdump_open(struct binary *binary)
{
    struct jitdump *dump = binary->handle = NEW(&binary->arena, struct jitdump, 1);
    TRY(jitdump_parse(&binary->arena, binary->image, dump));
    binary->machine = dump->machine;
    binary->word_size = dump->machine == EM_386 || dump->machine == EM_ARM ? 4 : 8;
    binary->big_endian = dump->big_endian;
    binary->build_id = dump->id;
    binary->has_symbol_table = true;
    binary->has_lines = dump->lines.count;
    add_functions(binary, dump);
    extents_build(binary);
    merge_recompilations(binary);
    binary->symbols_loaded = true;
    return nullptr;
}

static void jitdump_read_symbols(struct binary *)
{
}

static bool jitdump_list_debug_sections(const struct binary *, struct arena *, debug_section_vec *)
{
    return false;
}

const struct jit_line *jitdump_binary_find_line(const struct binary *binary, uint64_t address,
                                                uint64_t *line_start)
{
    const struct jitdump *dump = binary->handle;
    uint64_t id = (address >> JIT_CODE_ADDRESS_SHIFT) - 1;
    if (id >= dump->codes.count || !dump->codes.at[id].line_count)
        return nullptr;
    const struct jit_code *code = &dump->codes.at[id];
    const struct jit_line *lines = dump->lines.at + code->first_line;
    uint64_t start = jitdump_get_link_address((uint32_t)id);
    uint32_t count = count_at_most(lines, code->line_count, sizeof *lines, address - start);
    /* The prologue belongs to the first entry. */
    const struct jit_line *line = &lines[count ? count - 1 : 0];
    *line_start = start + (count > 1 ? line->offset : 0);
    return line->line && *line->file ? line : nullptr;
}

const struct binary_kind binary_kind_jitdump = {.detect = jitdump_detect,
                                                .open = jitdump_open,
                                                .read_symbols = jitdump_read_symbols,
                                                .list_debug_sections = jitdump_list_debug_sections};
