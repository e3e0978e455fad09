#include "elf_plt.h"

#include "elf_sections.h"
#include "extents.h"
#include "hash.h"

struct import {
    const char *name;  /* nullptr for an IFUNC, until name_ifunc_imports() */
    uint64_t resolver; /* the address of an IFUNC's resolver, or 0 */
};

struct imports {
    struct arena arena;
    VEC(struct import) list;
    number_map by_slot; /* from the address of a GOT slot to its index in `list` */
};

static bool read_relocation(Elf_Data *data, const GElf_Shdr *header, int index, GElf_Rela *out)
{
    if (header->sh_type == SHT_RELA)
        return gelf_getrela(data, index, out);
    GElf_Rel plain;
    if (!gelf_getrel(data, index, &plain))
        return false;
    *out = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

static inline bool is_irelative(unsigned machine, uint64_t type)
{
    if (machine == EM_X86_64) /* first, since it is tested for each of .rela.dyn's many entries */
        return type == R_X86_64_IRELATIVE;
    return (machine == EM_386 && type == R_386_IRELATIVE) ||
           (machine == EM_AARCH64 && type == R_AARCH64_IRELATIVE) ||
           (machine == EM_ARM && type == R_ARM_IRELATIVE) ||
           (machine == EM_RISCV && type == R_RISCV_IRELATIVE) ||
           (machine == EM_S390 && type == R_390_IRELATIVE);
}

/* The addend of an SHT_REL relocation is the initial value of its `slot`. Returns 0 if the file
 * does not contain it. */
static uint64_t read_implicit_addend(const struct binary *binary, uint64_t slot)
{
    VEC_EACH (segment, binary->segments) {
        struct bytes contents =
            bytes_slice(binary->image, segment->file_offset, segment->file_size);
        struct cursor in = {.data = bytes_from(contents, slot - segment->address),
                            .big_endian = binary->big_endian};
        uint64_t addend = cursor_uint(&in, binary->word_size == 4 ? 4 : 8, "addend");
        if (!in.failed)
            return addend;
    }
    return 0;
}

static void read_imports(struct imports *imports, const struct binary *binary,
                         const char *with_addend, const char *without_addend)
{
    Elf *elf = binary->handle;
    GElf_Shdr header, table_header;
    Elf_Scn *section = elf_section_named(elf, with_addend, &header);
    if (!section && !(section = elf_section_named(elf, without_addend, &header)))
        return;
    Elf_Scn *table = elf_getscn(elf, header.sh_link);
    Elf_Data *data = elf_getdata(section, nullptr), *symbols = elf_getdata(table, nullptr);
    GElf_Rela relocation;
    if (!data || !gelf_getshdr(table, &table_header))
        return;
    for (int i = 0; read_relocation(data, &header, i, &relocation); i++) {
        int index = (int)GELF_R_SYM(relocation.r_info);
        GElf_Sym symbol;
        struct import import = {};
        if (index && gelf_getsym(symbols, index, &symbol) &&
            GELF_ST_TYPE(symbol.st_info) != STT_TLS)
            import.name = elf_strptr(elf, table_header.sh_link, symbol.st_name);
        else if (is_irelative(binary->machine, GELF_R_TYPE(relocation.r_info)))
            import.resolver = header.sh_type == SHT_RELA
                                  ? (uint64_t)relocation.r_addend
                                  : read_implicit_addend(binary, relocation.r_offset);
        else
            continue;
        if (binary->machine == EM_ARM)
            import.resolver &= ~(uint64_t)1; /* the Thumb bit */
        *map_slot(&imports->arena, &imports->by_slot, relocation.r_offset) = imports->list.count;
        VEC_PUSH(&imports->arena, imports->list, import);
    }
}

/* A resolver has its own symbol, such as strlen_ifunc, and that of the IFUNC, such as strlen. */
static bool is_better_ifunc_name(const struct symbol *symbol, const struct symbol *other)
{
    return symbol->is_ifunc != other->is_ifunc
               ? symbol->is_ifunc
               : get_alias_preference(symbol) > get_alias_preference(other);
}

/* Names each IFUNC by the symbol at its resolver's address, or else by that address, as objdump
 * does. */
static void name_ifunc_imports(struct imports *imports, const struct binary *binary)
{
    number_map by_resolver = {}; /* to an index in `best_symbols` */
    for (uint32_t i = 0; i < imports->list.count; i++)
        if (imports->list.at[i].resolver)
            *map_slot(&imports->arena, &by_resolver, imports->list.at[i].resolver) = i;
    if (!by_resolver.count)
        return;
    const struct symbol **best_symbols =
        NEW(&imports->arena, const struct symbol *, imports->list.count);
    VEC_EACH (symbol, binary->symbols) {
        uint32_t i =
            symbol->kind == SYMBOL_FUNCTION ? map_get(&by_resolver, symbol->address) : NONE;
        if (i != NONE && (!best_symbols[i] || is_better_ifunc_name(symbol, best_symbols[i])))
            best_symbols[i] = symbol;
    }
    VEC_EACH (import, imports->list) {
        if (!import->resolver)
            continue;
        const struct symbol *symbol = best_symbols[map_get(&by_resolver, import->resolver)];
        import->name = symbol
                           ? arena_copy(&imports->arena, symbol->name, strcspn(symbol->name, "@"))
                           : arena_printf(&imports->arena, "*ABS*+0x%" PRIx64, import->resolver);
    }
}

static void add_stub(struct binary *binary, uint64_t address, uint64_t size, const char *import)
{
    if (import)
        VEC_PUSH(&binary->arena, binary->symbols,
                 {.address = address,
                  .size = size,
                  .name = arena_printf(&binary->arena, "%s@plt", import),
                  .kind = SYMBOL_STUB});
}

/* Each entry starts with a jump through its GOT slot, whatever order the linker chose. */
static void name_x86_entries(struct binary *binary, const struct code_section *section,
                             const struct imports *imports)
{
    GElf_Shdr got = {};
    if (!elf_section_named(binary->handle, ".got.plt", &got))
        elf_section_named(binary->handle, ".got", &got);
    bool has_endbr = bytes_start_with(section->data, "\xf3\x0f\x1e");
    /* In a static program, GNU ld's .plt also has only a jump and a 2-byte no-op in each entry. */
    bool has_short_entries = strcmp(section->name, ".plt.got") == 0 ||
                             bytes_equal(bytes_slice(section->data, 6, 2), "\x66\x90");
    size_t size = has_short_entries && !has_endbr ? 8 : 16;
    for (size_t offset = 0; offset + size <= section->data.size; offset += size) {
        const uint8_t *entry = section->data.start + offset;
        size_t at = size == 16 && entry[0] == 0xf3 ? 4 : 0;
        at += entry[at] == 0xf2; /* a bnd prefix */
        if (entry[at] != 0xff || (entry[at + 1] != 0x25 && entry[at + 1] != 0xa3))
            continue;
        uint64_t slot = (uint64_t)(int32_t)load_uint(entry + at + 2, 4, false);
        if (binary->machine == EM_X86_64)
            slot += section->address + offset + at + 6;
        else
            slot = (uint32_t)(slot + (entry[at + 1] == 0xa3 ? got.sh_addr : 0));
        uint32_t import = map_get(&imports->by_slot, slot);
        if (import != NONE)
            add_stub(binary, section->address + offset, size, imports->list.at[import].name);
    }
}

/* Elsewhere entries of one size follow a header, in the order of their relocations. */
static void name_entries_in_order(struct binary *binary, const struct code_section *section,
                                  const struct imports *imports)
{
    static const struct {
        unsigned machine;
        uint64_t header, entry, trailer;
    } layouts[] = {{EM_AARCH64, 32, 16, 0}, {EM_AARCH64, 32, 24, 0}, {EM_AARCH64, 32, 16, 32},
                   {EM_ARM, 20, 12, 0},     {EM_ARM, 32, 16, 0},     {EM_RISCV, 32, 16, 0},
                   {EM_S390, 32, 32, 0},    {EM_MIPS, 32, 16, 0}};
    for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
        uint64_t entry = layouts[i].entry;
        if (layouts[i].machine != binary->machine ||
            layouts[i].header + entry * imports->list.count + layouts[i].trailer != section->size)
            continue;
        for (uint32_t n = 0; n < imports->list.count; n++)
            add_stub(binary, section->address + layouts[i].header + n * entry, entry,
                     imports->list.at[n].name);
        return;
    }
}

void elf_add_plt_symbols(struct binary *binary)
{
    bool is_x86 = binary->machine == EM_X86_64 || binary->machine == EM_386;
    struct imports imports = {};
    ARENA_GUARD(&imports.arena);
    read_imports(&imports, binary, ".rela.plt", ".rel.plt");
    if (is_x86 &&
        (binary_section_named(binary, ".plt.got") || binary_section_named(binary, ".iplt")))
        read_imports(&imports, binary, ".rela.dyn", ".rel.dyn");
    name_ifunc_imports(&imports, binary);
    VEC_EACH (section, binary->code) {
        if (strncmp(section->name, ".plt", 4) != 0 && strcmp(section->name, ".iplt") != 0)
            continue;
        uint32_t first = binary->symbols.count;
        if (is_x86)
            name_x86_entries(binary, section, &imports);
        else if (strcmp(section->name, ".plt") == 0)
            name_entries_in_order(binary, section, &imports);
        /* What no entry covers, such as the header, is still the PLT. */
        if (binary->symbols.count == first || binary->symbols.at[first].address != section->address)
            VEC_PUSH(&binary->arena, binary->symbols,
                     {.address = section->address,
                      .size = section->size,
                      .name = "[.plt]",
                      .kind = SYMBOL_STUB});
    }
}
