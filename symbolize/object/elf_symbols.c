#include "elf_symbols.h"

#include "elf_sections.h"

/* What matters of a section to the symbols in it. */
struct home {
    uint64_t base; /* added to a symbol's value */
    bool is_code;
    struct bytes descriptors; /* .opd, through which 64-bit PowerPC's function symbols point */
    uint64_t descriptors_address;
};

static struct home *read_homes(struct arena *arena, const struct binary *binary,
                               const struct binary *source, size_t count)
{
    Elf *elf = source->handle;
    struct home *homes = NEW(arena, struct home, count);
    GElf_Ehdr file;
    bool is_object = gelf_getehdr(elf, &file) && file.e_type == ET_REL;
    GElf_Shdr header;
    Elf_Scn *text = elf_section_named(elf, ".text", &header);
    for (size_t i = 1; i < count && gelf_getshdr(elf_getscn(elf, i), &header); i++) {
        homes[i].base = is_object ? header.sh_addr : 0;
        homes[i].is_code = (header.sh_flags & SHF_EXECINSTR) &&
                           (!is_object || header.sh_addr || elf_getscn(elf, i) == text);
    }
    Elf_Scn *opd = source->machine == EM_PPC64 ? elf_section_named(elf, ".opd", &header) : nullptr;
    /* In a debug-only file .opd has no contents, so the descriptors come from `binary`. */
    if (opd && elf_ndxscn(opd) < count)
        homes[elf_ndxscn(opd)] =
            (struct home){.descriptors = elf_find_section_bytes(binary, ".opd"),
                          .descriptors_address = header.sh_addr};
    return homes;
}

static enum symbol_kind kind_of(const GElf_Sym *entry, const char *name, bool in_code)
{
    unsigned type = GELF_ST_TYPE(entry->st_info);
    if (entry->st_shndx == SHN_UNDEF)
        return SYMBOL_IMPORT;
    if (entry->st_shndx == SHN_ABS && (type == STT_FUNC || type == STT_NOTYPE))
        return SYMBOL_ABSOLUTE;
    if (in_code && (type == STT_FUNC || type == STT_GNU_IFUNC))
        return SYMBOL_FUNCTION;
    /* Mapping symbols ($a, $t, $d, $x) and the assembler's own labels name no code. */
    return in_code && type == STT_NOTYPE && name[0] != '$' && name[0] != '.' ? SYMBOL_LABEL
                                                                             : SYMBOL_OTHER;
}

static struct symbol make_symbol(const struct binary *source, const GElf_Sym *entry,
                                 const char *name, const struct home *home)
{
    struct symbol symbol = {.address = home->base + entry->st_value,
                            .size = entry->st_size,
                            .name = name,
                            .is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL,
                            .is_weak = GELF_ST_BIND(entry->st_info) == STB_WEAK,
                            .is_ifunc = GELF_ST_TYPE(entry->st_info) == STT_GNU_IFUNC};
    struct bytes descriptor =
        bytes_slice(home->descriptors, entry->st_value - home->descriptors_address, 8);
    if (descriptor.size == 8)
        symbol.address = load_uint(descriptor.start, 8, source->big_endian);
    symbol.kind = (uint8_t)kind_of(entry, name, home->is_code || descriptor.size == 8);
    if (symbol.kind == SYMBOL_FUNCTION &&
        (source->machine == EM_ARM || source->machine == EM_MIPS)) {
        symbol.is_thumb = symbol.address & 1;
        symbol.address &= ~(uint64_t)1;
    }
    return symbol;
}

static Elf_Scn *section_of_type(Elf *elf, unsigned type, GElf_Shdr *header)
{
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return nullptr;
}

void elf_add_symbols(struct binary *binary, const struct binary *source)
{
    Elf *elf = source->handle;
    GElf_Shdr header = {}, other;
    Elf_Scn *table = section_of_type(elf, SHT_SYMTAB, &header);
    Elf_Scn *indexes = table ? section_of_type(elf, SHT_SYMTAB_SHNDX, &other) : nullptr;
    if (!table)
        table = section_of_type(elf, SHT_DYNSYM, &header);
    Elf_Data *entries = elf_getdata(table, nullptr), *large_indexes = elf_getdata(indexes, nullptr);
    size_t section_count;
    if (!entries || elf_getshdrnum(elf, &section_count) != 0 || !section_count ||
        !gelf_getshdr(elf_getscn(elf, header.sh_link), &other))
        return;
    struct bytes names = elf_section_bytes(source, &other);
    while (names.size && names.start[names.size - 1])
        names.size--;

    SCRATCH(scratch);
    const struct home *homes = read_homes(&scratch, binary, source, section_count);
    VEC_RESERVE(&binary->arena, binary->symbols,
                binary->symbols.count +
                    entries->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT));
    const char *file = nullptr;
    GElf_Sym entry;
    GElf_Word large_index = 0;
    for (int i = 1; gelf_getsymshndx(entries, large_indexes, i, &entry, &large_index); i++) {
        const char *name =
            entry.st_name < names.size ? (const char *)names.start + entry.st_name : "";
        unsigned type = GELF_ST_TYPE(entry.st_info);
        if (type == STT_FILE) /* <artificial> is link-time optimization's */
            file = *name && *name != '<' ? path_base(name) : nullptr;
        if (type == STT_FILE || type == STT_SECTION || type == STT_OBJECT || !*name)
            continue;
        size_t index = entry.st_shndx == SHN_XINDEX      ? large_index
                       : entry.st_shndx >= SHN_LORESERVE ? 0
                                                         : entry.st_shndx;
        struct symbol symbol =
            make_symbol(source, &entry, name, &homes[index < section_count ? index : 0]);
        /* A hidden global was made local by the linker, and follows some other file's name. */
        if (symbol.is_local && GELF_ST_VISIBILITY(entry.st_other) == STV_DEFAULT)
            symbol.file = file;
        VEC_PUSH(&binary->arena, binary->symbols, symbol);
    }
}
