#include "code_map.h"

#include "calls.h"
#include "elf_binary.h"
#include "elf_sections.h"

/* Values of the processors' ELF supplements that <elf.h> lacks. */
enum {
    MIPS_FLAGS_COMPRESSED = 0x06000000, /* e_flags: the file has MIPS16 or microMIPS code */
    MIPS_OTHER_MIPS16 = 0xf0,
    MIPS_OTHER_ISA_MASK = 0xc0,
    MIPS_OTHER_MICROMIPS = 0x80,
    PPC_SECTION_VLE = 0x10000000,
};

enum arm_tag {
    TAG_FILE = 1,
    TAG_CPU_RAW_NAME = 4,
    TAG_CPU_NAME,
    TAG_CPU_ARCH,
    TAG_CPU_ARCH_PROFILE,
    TAG_THUMB_ISA_USE = 9,
    TAG_FP_ARCH,
    TAG_COMPATIBILITY = 32,
};

enum { CPU_ARCH_V8 = 14, FP_ARCH_V8 = 7 };

/* Of several markers at one address, the one with the highest priority applies. */
enum marker_priority {
    PRIORITY_SYMBOL_END,
    PRIORITY_SECTION,
    PRIORITY_LABEL,
    PRIORITY_OBJECT,
    PRIORITY_FUNCTION,
    PRIORITY_MAPPING_SYMBOL,
    PRIORITY_COUNT,
};

struct marker_collector {
    struct code_map *map;
    struct arena arena;
    enum code_mode default_mode;
    keyed_vec markers[PRIORITY_COUNT];
    keyed_vec function_ends;
};

/* Returns the file-scope attributes of the "aeabi" vendor, which come first in the section. */
static struct cursor open_arm_attributes(const struct binary *binary)
{
    struct cursor in = {.data = elf_find_section_bytes(binary, ".ARM.attributes"),
                        .big_endian = binary->big_endian};
    bool is_valid = cursor_uint(&in, 1, "version") == 'A' && cursor_u32(&in, "size") &&
                    bytes_equal(cursor_string(&in, "vendor"), "aeabi") &&
                    cursor_uint(&in, 1, "scope") == TAG_FILE;
    /* The size includes the scope and itself. */
    uint32_t size = is_valid ? cursor_u32(&in, "size") - 5 : 0;
    return (struct cursor){.data = cursor_bytes(&in, size, "attributes")};
}

/* Returns the mode of code that no symbol describes. */
static enum code_mode read_arm_attributes(struct code_map *map)
{
    uint64_t values[TAG_FP_ARCH + 1] = {};
    for (struct cursor in = open_arm_attributes(map->binary); cursor_left(&in);) {
        uint64_t tag = cursor_varint(&in, "tag");
        bool is_string =
            tag == TAG_CPU_RAW_NAME || tag == TAG_CPU_NAME || (tag > TAG_COMPATIBILITY && tag % 2);
        uint64_t value = is_string ? 0 : cursor_varint(&in, "value");
        if (is_string || tag == TAG_COMPATIBILITY)
            cursor_string(&in, "value");
        if (tag < ARRAY_SIZE(values))
            values[tag] = value;
    }
    map->is_cortex_m = values[TAG_CPU_ARCH_PROFILE] == 'M';
    map->has_armv8_instructions =
        values[TAG_CPU_ARCH] >= CPU_ARCH_V8 || values[TAG_FP_ARCH] >= FP_ARCH_V8;
    bool lacks_thumb = values[TAG_CPU_ARCH] && !values[TAG_THUMB_ISA_USE];
    return map->is_cortex_m                            ? MODE_THUMB
           : lacks_thumb || map->binary->is_go_program ? MODE_STANDARD
                                                       : MODE_UNKNOWN;
}

/* Returns the mode of code that no symbol describes. */
static enum code_mode read_file_properties(struct code_map *map)
{
    const struct binary *binary = map->binary;
    GElf_Ehdr header;
    map->elf_flags = gelf_getehdr(binary->handle, &header) ? header.e_flags : 0;
    if (binary->machine == EM_ARM) {
        map->has_big_endian_code &= !(map->elf_flags & EF_ARM_BE8);
        return read_arm_attributes(map);
    }
    if (binary->machine == EM_RISCV) {
        struct bytes attributes = elf_find_section_bytes(binary, ".riscv.attributes");
        map->lacks_riscv_float =
            bytes_contain(attributes, "rv") && !bytes_contain(attributes, "_f2");
        map->has_riscv_zcm =
            bytes_contain(attributes, "_zcmp") || bytes_contain(attributes, "_zcmt");
    }
    return binary->machine == EM_MIPS && (map->elf_flags & MIPS_FLAGS_COMPRESSED) ? MODE_UNKNOWN
                                                                                  : MODE_STANDARD;
}

static void add_marker(struct marker_collector *collector, enum marker_priority priority,
                       uint64_t address, enum code_mode mode)
{
    VEC_PUSH(&collector->arena, collector->markers[priority], {address, mode});
}

/* Returns MODE_UNKNOWN if `name` is not a mapping symbol. */
static enum code_mode parse_mapping_symbol(unsigned machine, const char *name)
{
    if (name[0] != '$' || !name[1])
        return MODE_UNKNOWN;
    /* RISC-V's $x may be followed by an ISA string. */
    if (machine == EM_RISCV && name[1] == 'x')
        return MODE_STANDARD;
    if (machine == EM_MIPS || (name[2] && name[2] != '.'))
        return MODE_UNKNOWN;
    return name[1] == 'd'                        ? MODE_DATA
           : name[1] == 't' && machine == EM_ARM ? MODE_THUMB
           : name[1] == 'a' || name[1] == 'x'    ? MODE_STANDARD
                                                 : MODE_UNKNOWN;
}

static enum code_mode get_mips_mode(const GElf_Sym *entry)
{
    if ((entry->st_other & MIPS_OTHER_MIPS16) == MIPS_OTHER_MIPS16)
        return MODE_MIPS16;
    if ((entry->st_other & MIPS_OTHER_ISA_MASK) == MIPS_OTHER_MICROMIPS)
        return MODE_MICROMIPS;
    return entry->st_value & 1 ? MODE_UNKNOWN : MODE_STANDARD;
}

static void add_symbol_markers(struct marker_collector *collector, const GElf_Sym *entry,
                               const char *name, uint64_t address, enum code_mode section_mode)
{
    const struct binary *binary = collector->map->binary;
    const unsigned machine = binary->machine, type = GELF_ST_TYPE(entry->st_info);
    const uint64_t code_address = without_mode_bit(binary, address);
    const enum code_mode mapped_mode = parse_mapping_symbol(machine, name);
    if (mapped_mode != MODE_UNKNOWN) {
        add_marker(collector, PRIORITY_MAPPING_SYMBOL, address, mapped_mode);
    } else if (type == STT_OBJECT) {
        /* Mapping symbols describe ARM's. MIPS16's constant pools are objects of size 0. */
        if (machine == EM_MIPS || (entry->st_size && machine != EM_ARM))
            add_marker(collector, PRIORITY_OBJECT, address, MODE_DATA);
        if (entry->st_size && machine != EM_ARM)
            add_marker(collector, PRIORITY_SYMBOL_END, address + entry->st_size, section_mode);
    } else if (type == STT_FUNC || type == STT_GNU_IFUNC) {
        add_marker(collector, PRIORITY_FUNCTION, code_address,
                   machine == EM_MIPS  ? get_mips_mode(entry)
                   : machine != EM_ARM ? section_mode
                   : address & 1       ? MODE_THUMB
                                       : MODE_STANDARD);
        if (entry->st_size && section_mode == MODE_UNKNOWN)
            VEC_PUSH(&collector->arena, collector->function_ends,
                     {code_address + entry->st_size, section_mode});
    } else if (type == STT_NOTYPE && machine == EM_MIPS) {
        /* The linker's own labels, such as _ftext, have no flags in any mode. */
        enum code_mode mode = get_mips_mode(entry);
        add_marker(collector, mode == MODE_STANDARD ? PRIORITY_LABEL : PRIORITY_FUNCTION,
                   code_address, mode);
    }
}

/* Returns, by section index, the mode in which a code section starts; NONE for other sections. */
static uint32_t *add_section_markers(struct marker_collector *collector, Elf *elf, size_t count)
{
    const struct binary *binary = collector->map->binary;
    uint32_t *modes = arena_indexes(&collector->arena, count);
    GElf_Shdr header;
    for (size_t i = 1; i < count && gelf_getshdr(elf_getscn(elf, i), &header); i++) {
        /* Debug sections, overlays and an object file's sections share addresses with the code. */
        const struct code_section *section = binary_section_at(binary, header.sh_addr);
        if (!section || strcmp(section->name, elf_get_section_name(elf, &header)) != 0)
            continue;
        modes[i] = binary->machine == EM_PPC && (header.sh_flags & PPC_SECTION_VLE)
                       ? MODE_VLE
                       : collector->default_mode;
        add_marker(collector, PRIORITY_SECTION, header.sh_addr, modes[i]);
    }
    return modes;
}

static Elf_Scn *find_symbol_table(Elf *elf, GElf_Shdr *header)
{
    Elf_Scn *table = elf_section_named(elf, ".symtab", header);
    return table ? table : elf_section_named(elf, ".dynsym", header);
}

/* binary->symbols would not do: it lacks objects, st_other and the symbols' sections. */
static void collect_markers(struct marker_collector *collector, const struct binary *source)
{
    Elf *elf = source->handle;
    size_t section_count;
    GElf_Ehdr file;
    if (elf_getshdrnum(elf, &section_count) != 0 || !gelf_getehdr(elf, &file))
        return;
    const uint32_t *section_modes = add_section_markers(collector, elf, section_count);
    GElf_Shdr table, section = {};
    Elf_Data *entries = elf_getdata(find_symbol_table(elf, &table), nullptr);
    GElf_Sym entry;
    for (int i = 1; entries && gelf_getsym(entries, i, &entry); i++) {
        if (entry.st_shndx >= MIN(section_count, SHN_LORESERVE) ||
            section_modes[entry.st_shndx] == NONE)
            continue;
        if (file.e_type == ET_REL)
            gelf_getshdr(elf_getscn(elf, entry.st_shndx), &section);
        const char *name = elf_strptr(elf, table.sh_link, entry.st_name);
        add_symbol_markers(collector, &entry, name ? name : "", section.sh_addr + entry.st_value,
                           section_modes[entry.st_shndx]);
    }
}

void code_map_init(struct code_map *map, struct arena *arena, const struct binary *binary)
{
    const unsigned machine = binary->machine;
    *map = (struct code_map){binary, .has_big_endian_code = binary->big_endian &&
                                                            machine != EM_AARCH64 &&
                                                            machine != EM_RISCV};
    if (binary->kind != &binary_kind_elf || machine == EM_386 || machine == EM_X86_64)
        return;
    elfutils_clear_errors();
    struct marker_collector collector = {map, .default_mode = read_file_properties(map)};
    ARENA_GUARD(&collector.arena);
    const struct binary *debug_file = binary->debug_file;
    const bool uses_debug_file =
        debug_file && debug_file->has_symbol_table && debug_file->kind == &binary_kind_elf;
    map->requires_debug_file =
        uses_debug_file && !binary->has_symbol_table && collector.default_mode == MODE_UNKNOWN;
    collect_markers(&collector, uses_debug_file ? debug_file : binary);
    elfutils_check_memory();
    /* A mapping symbol applies up to the next one, past the end of a function. */
    if (!collector.markers[PRIORITY_MAPPING_SYMBOL].count)
        VEC_APPEND(arena, map->markers, collector.function_ends.at, collector.function_ends.count);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        VEC_APPEND(arena, map->markers, collector.markers[priority].at,
                   collector.markers[priority].count);
    sort_keyed(map->markers.at, map->markers.count);
}

/* For a symbol that is not in the ELF symbol table. One from DWARF has no mode bit. */
static enum code_mode get_arm_symbol_mode(const struct binary *binary, const struct symbol *symbol)
{
    if (symbol->is_thumb)
        return MODE_THUMB;
    bool has_mode_bit =
        symbol->kind == SYMBOL_FUNCTION && !binary->has_lines && !binary->debug_file;
    return has_mode_bit || symbol->kind == SYMBOL_STUB ? MODE_STANDARD : MODE_UNKNOWN;
}

struct code_range code_map_find_range(const struct code_map *map, const struct symbol *symbol,
                                      uint64_t address)
{
    const uint32_t count = VEC_COUNT_AT_MOST(map->markers, address);
    const bool is_arm = map->binary->machine == EM_ARM;
    struct code_range range = {count    ? map->markers.at[count - 1].id
                               : is_arm ? MODE_UNKNOWN
                                        : MODE_STANDARD,
                               count < map->markers.count ? map->markers.at[count].key
                                                          : UINT64_MAX};
    if (range.mode == MODE_UNKNOWN && is_arm)
        range.mode = get_arm_symbol_mode(map->binary, symbol);
    return range;
}
