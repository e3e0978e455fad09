#include "binary.h"

#include "sort.h"
#include <elf.h>

void binary_destroy(struct binary *binary)
{
    if (!binary)
        return;
    if (binary->kind && binary->kind->close)
        binary->kind->close(binary);
    file_close(&binary->file);
    struct arena arena = binary->arena;
    arena_deinit(&arena);
}

void binary_add_rejection(struct binary *binary, const char *path, const char *reason)
{
    size_t length = strlen(path);
    VEC_EACH (line, binary->rejections)
        if (strncmp(*line, path, length) == 0 && (*line)[length] == ':')
            return;
    VEC_PUSH(&binary->arena, binary->rejections, JOIN(&binary->arena, path, ": ", reason));
}

const char *binary_machine_name(const struct binary *binary)
{
    static const struct {
        unsigned machine;
        const char *name;
    } names[] = {{EM_X86_64, "x86-64"}, {EM_386, "x86"},         {EM_AARCH64, "arm64"},
                 {EM_ARM, "arm"},       {EM_PPC, "powerpc"},     {EM_PPC64, "powerpc64"},
                 {EM_S390, "s390"},     {EM_MIPS, "mips"},       {EM_RISCV, "riscv"},
                 {EM_SPARC, "sparc"},   {EM_SPARCV9, "sparc64"}, {EM_XTENSA, "xtensa"},
                 {EM_AVR, "avr"},       {EM_MSP430, "msp430"}};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (names[i].machine == binary->machine)
            return names[i].name;
    return "";
}

const struct symbol *binary_symbol_named(const struct binary *binary, const char *name)
{
    size_t size = strlen(name);
    VEC_EACH (symbol, binary->symbols)
        if (symbol->name[0] == name[0] && symbol->name[1] == name[1] &&
            strncmp(symbol->name, name, size) == 0 &&
            (!symbol->name[size] || symbol->name[size] == '@'))
            return symbol;
    return nullptr;
}

const struct extent *binary_extent_at(const struct binary *binary, uint64_t address)
{
    if (!binary->extents.count || address < binary->extents.at->start)
        return nullptr;
    uint64_t part = (address - binary->extents.at->start) >> binary->part_bits;
    const uint32_t *before =
        &binary->extents_before.at[MIN(part, binary->extents_before.count - 2)];
    uint32_t count =
        before[0] + count_at_most(binary->extents.at + before[0], before[1] - before[0],
                                  sizeof(struct extent), address);
    return count && address < binary->extents.at[count - 1].end ? &binary->extents.at[count - 1]
                                                                : nullptr;
}

const struct code_section *binary_section_at(const struct binary *binary, uint64_t address)
{
    uint32_t count = VEC_COUNT_AT_MOST(binary->code, address);
    const struct code_section *section = count ? &binary->code.at[count - 1] : nullptr;
    return section && address - section->address < section->size ? section : nullptr;
}

const struct code_section *binary_section_named(const struct binary *binary, const char *name)
{
    VEC_EACH (section, binary->code)
        if (strcmp(section->name, name) == 0)
            return section;
    return nullptr;
}

struct bytes binary_code(const struct binary *binary, uint64_t address, uint64_t size)
{
    const struct code_section *section = binary_section_at(binary, address);
    return section ? bytes_slice(section->data, address - section->address, size) : bytes_of("");
}

uint64_t binary_code_end(const struct binary *binary, const struct extent *extent)
{
    return extent->start + binary_code(binary, extent->start, extent->end - extent->start).size;
}
