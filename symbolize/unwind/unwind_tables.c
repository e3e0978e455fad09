#include "unwind_tables.h"

#include "arm_exidx.h"
#include "binary_loader.h"
#include "calls.h"
#include "debug_info.h"
#include "elf_binary.h"
#include "elf_sections.h"
#include "mini_debug_info.h"
#include <errno.h>
#include <stdlib.h>

struct binary_tables {
    const struct binary *binary;
    Elf *elf;
    Dwarf_CFI *eh_frame;
    struct exidx_table exidx;
    bool has_searched_debug_frame; /* it is opened only for code that .eh_frame lacks */
    struct debug_info debug_info;
    struct dwarf_handle debug;
};

/* `binary` is an ELF file. */
static struct binary_tables *get_tables(struct table_cache *cache, const struct binary *binary)
{
    VEC_EACH (tables, cache->binaries)
        if (tables->binary == binary)
            return tables;
    VEC_RESERVE(&cache->arena, cache->binaries, (size_t)cache->binaries.count + 1);
    Elf *elf = binary->is_debug_only ? nullptr : elf_from_bytes(binary->image);
    Dwarf_CFI *eh_frame = elf ? dwarf_getcfi_elf(elf) : nullptr;
    if (elf && !eh_frame && errno == ENOMEM) {
        elf_end(elf);
        memory_exhausted();
    }
    VEC_PUSH(&cache->arena, cache->binaries,
             {binary, elf, eh_frame, elf ? exidx_find_table(binary) : (struct exidx_table){}});
    return &cache->binaries.at[cache->binaries.count - 1];
}

/* Opening DWARF may decompress hundreds of megabytes, so this is checked first. */
static bool has_debug_frame(const struct binary *binary)
{
    const struct binary *source = debug_info_get_source(binary);
    return elf_find_section_bytes(source, ".debug_frame").size ||
           elf_find_section_bytes(source, ".zdebug_frame").size;
}

/* Returns nullptr if neither .eh_frame nor .debug_frame covers `address`. The caller frees it. */
static Dwarf_Frame *find_frame(struct binary_tables *tables, uint64_t address)
{
    Dwarf_Frame *frame = nullptr;
    if (tables->eh_frame && dwarf_cfi_addrframe(tables->eh_frame, address, &frame) == 0)
        return frame;
    elfutils_check_memory();
    if (!tables->has_searched_debug_frame && has_debug_frame(tables->binary)) {
        /* Another thread may have run out of memory here. */
        debug_info_deinit(&tables->debug_info);
        debug_info_init(&tables->debug_info, tables->binary, 1);
        tables->debug = dwarf_handle_open(&tables->debug_info);
    }
    tables->has_searched_debug_frame = true;
    Dwarf_CFI *debug_frame = tables->debug.dwarf ? dwarf_getcfi(tables->debug.dwarf) : nullptr;
    return debug_frame && dwarf_cfi_addrframe(debug_frame, address, &frame) == 0 ? frame : nullptr;
}

static void free_frame(Dwarf_Frame **frame)
{
    free(*frame);
}

static void find_rules(struct binary_tables *tables, uint64_t address, struct arena *arena,
                       struct frame_rules *rules)
{
    DWARF_MAPPING_GUARD(tables->binary);
    elfutils_clear_errors();
    CLEANUP(free_frame) Dwarf_Frame *frame = find_frame(tables, address);
    if (frame)
        frame_rules_read(arena, frame, rules);
    elfutils_check_memory();
}

static void load_symbols(struct binary *binary)
{
    load_mini_debug_info(binary);
    binary_load_symbols(binary);
}

/* A signal handler returns to a trampoline that no call precedes. */
static enum return_site classify_return_site(const struct binary *binary, uint64_t address,
                                             const struct unwind_entry *entry)
{
    static const char arm_signal_opcodes[] = "\x8f\xff"; /* pops r4 to r15 */
    uint64_t target;
    enum call call = call_before(binary, address, &target);
    if (call == CALL_UNKNOWN)
        return RETURN_SITE_UNKNOWN;
    return call != CALL_NONE || entry->rules.is_signal_frame ||
                   bytes_contain(entry->opcodes, arm_signal_opcodes)
               ? RETURN_SITE_VALID
               : RETURN_SITE_INVALID;
}

/* For code without tables: whether it is where a program or thread starts. */
static bool is_start_code(const struct binary *binary, uint64_t address)
{
    enum { START_CODE_SIZE_MAX = 96 };
    static const char *const names[] = {"_start",  "_dl_start_user", "clone",
                                        "__clone", "__clone3",       "__start_thread"};
    const struct extent *extent = binary_extent_at(binary, address);
    for (size_t i = 0; extent && i < ARRAY_SIZE(names); i++)
        if (strcmp(extent->symbol->name, names[i]) == 0)
            return true;
    GElf_Ehdr header;
    return !extent && gelf_getehdr(binary->handle, &header) && header.e_entry &&
           address - without_mode_bit(binary, header.e_entry) < START_CODE_SIZE_MAX;
}

static struct unwind_entry find_elf_entry(struct table_cache *cache, struct binary *binary,
                                          uint64_t address, struct arena *arena)
{
    struct binary_tables *tables = get_tables(cache, binary);
    struct unwind_entry entry = {METHOD_CFI};
    find_rules(tables, address, arena, &entry.rules);
    if (!entry.rules.frame_address.count || binary->machine == EM_ARM)
        load_symbols(binary);
    if (entry.rules.frame_address.count) {
        entry.method = METHOD_CFI;
    } else if (binary->is_debug_only) {
        entry.method = METHOD_NO_BINARY;
    } else if (exidx_find_opcodes(binary, &tables->exidx, address, arena, &entry.opcodes)) {
        entry.method = METHOD_EXIDX;
        entry.code = arm_code_at(binary, address);
    } else {
        entry.method = is_start_code(binary, address) ? METHOD_OUTERMOST : METHOD_FRAME_POINTER;
        entry.stage = frame_stage_infer(binary, address);
    }
    entry.return_site = classify_return_site(binary, address, &entry);
    return entry;
}

struct unwind_entry table_cache_find_entry(struct table_cache *cache, struct binary *binary,
                                           uint64_t address, struct arena *arena)
{
    if (binary->kind == &binary_kind_elf)
        return find_elf_entry(cache, binary, address, arena);
    load_symbols(binary);
    return (struct unwind_entry){METHOD_FRAME_POINTER, .stage = frame_stage_infer(binary, address)};
}

void table_cache_deinit(struct table_cache *cache)
{
    VEC_EACH (tables, cache->binaries) {
        dwarf_handle_close(&tables->debug);
        debug_info_deinit(&tables->debug_info);
        if (tables->eh_frame)
            dwarf_cfi_end(tables->eh_frame);
        elf_end(tables->elf);
    }
    arena_deinit(&cache->arena);
}
