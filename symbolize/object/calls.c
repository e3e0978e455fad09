#include "calls.h"

#include <elf.h>

enum { LOOK_BACK = 8 };

/* The bytes before a return address; those before the section's start are 0. */
struct site {
    const struct binary *binary;
    uint64_t address;
    uint8_t bytes[LOOK_BACK];
};

static uint32_t field(const struct site *site, unsigned back, unsigned width, bool big_endian)
{
    return (uint32_t)load_uint(site->bytes + LOOK_BACK - back, width, big_endian);
}

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* A pattern that happens to look like a call rarely points at code. */
static bool direct(const struct site *site, uint64_t address, uint64_t *target)
{
    *target = site->binary->word_size == 4 ? (uint32_t)address : address;
    return binary_section_at(site->binary, *target) != nullptr;
}

static enum call x86_call(const struct site *site, uint64_t *target)
{
    if (field(site, 5, 1, false) == 0xe8 &&
        direct(site, site->address + sign_extend(field(site, 4, 4, false), 32), target))
        return CALL_DIRECT;
    for (unsigned size = 2; size <= 7; size++) {
        uint32_t modrm = field(site, size - 1, 1, false), mode = modrm >> 6, base = modrm & 7;
        if (field(site, size, 1, false) != 0xff || (modrm & 0x38) != 0x10)
            continue;
        bool indexed = mode != 3 && base == 4;
        if (indexed && size > 2)
            base = field(site, size - 2, 1, false) & 7;
        unsigned displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
        if (size == 2U + indexed + displacement)
            return CALL_INDIRECT;
    }
    return CALL_NONE;
}

static enum call arm64_call(const struct site *site, uint64_t *target)
{
    uint32_t code = field(site, 4, 4, false);
    if (code >> 26 == 0x25 && direct(site, site->address - 4 + sign_extend(code, 26) * 4, target))
        return CALL_DIRECT;
    return (code & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT : CALL_NONE;
}

static enum call arm_call(const struct site *site, uint64_t *target)
{
    if (site->binary->big_endian)
        return CALL_UNKNOWN; /* code may be in either order */
    const struct extent *extent = binary_extent_at(site->binary, site->address - 1);
    uint32_t first = field(site, 4, 2, false), second = field(site, 2, 2, false);
    if (!extent || extent->symbol->is_thumb || extent->symbol->kind != SYMBOL_FUNCTION) {
        uint32_t sign = first >> 10 & 1;
        uint32_t offset = sign << 24 | (~(second >> 13 ^ sign) & 1) << 23 |
                          (~(second >> 11 ^ sign) & 1) << 22 | (first & 0x3ff) << 12 |
                          (second & 0x7ff) << 1;
        uint64_t base = second & 0x1000 ? site->address : site->address & ~(uint64_t)3;
        if (first >> 11 == 0x1e && second >> 14 == 3 &&
            direct(site, base + sign_extend(offset, 25), target))
            return CALL_DIRECT;
        if ((second & 0xff87) == 0x4780)
            return CALL_INDIRECT;
    }
    if ((extent && extent->symbol->is_thumb) || site->address % 4)
        return CALL_NONE;
    uint32_t code = second << 16 | first;
    uint64_t half = code >> 28 == 15 ? (code >> 23 & 2) : 0;
    if (((code >> 24 & 15) == 11 || code >> 25 == 0x7d) &&
        direct(site, site->address + 4 + sign_extend(code, 24) * 4 + half, target))
        return CALL_DIRECT;
    bool after_mov_lr_pc = (field(site, 8, 4, false) & 0x0fffffff) == 0x01a0e00f;
    return (code & 0x0ffffff0) == 0x012fff30 || after_mov_lr_pc ? CALL_INDIRECT : CALL_NONE;
}

static enum call powerpc_call(const struct site *site, uint64_t *target)
{
    uint32_t code = field(site, 4, 4, site->binary->big_endian);
    if ((code & 0xfc000003) == 0x48000001)
        return direct(site, site->address - 4 + sign_extend(code - 1, 26), target) ? CALL_DIRECT
                                                                                   : CALL_INDIRECT;
    return code >> 26 == 19 && (code & 0x3ff) == 0x21 ? CALL_INDIRECT : CALL_NONE;
}

static enum call s390_call(const struct site *site, uint64_t *target)
{
    if ((field(site, 6, 2, true) & 0xff0f) == 0xc005 &&
        direct(site, site->address - 6 + sign_extend(field(site, 4, 4, true), 32) * 2, target))
        return CALL_DIRECT;
    return field(site, 2, 1, true) == 0x0d || (field(site, 4, 2, true) & 0xff0f) == 0xa705
               ? CALL_INDIRECT
               : CALL_NONE;
}

static enum call riscv_call(const struct site *site, uint64_t *target)
{
    uint32_t code = field(site, 4, 4, false), before = field(site, 8, 4, false);
    bool links = code >> 7 & 31;
    uint32_t offset =
        (code >> 31) << 20 | (code & 0xff000) | (code >> 9 & 0x800) | (code >> 20 & 0x7fe);
    if ((code & 0x7f) == 0x6f && links &&
        direct(site, site->address - 4 + sign_extend(offset, 21), target))
        return CALL_DIRECT;
    if ((code & 0x707f) == 0x67 && links) {
        uint64_t distance = sign_extend(before & 0xfffff000, 32) + sign_extend(code >> 20, 12);
        return (before & 0x7f) == 0x17 && direct(site, site->address - 8 + distance, target)
                   ? CALL_DIRECT
                   : CALL_INDIRECT;
    }
    uint32_t compressed = code >> 16;
    return (compressed & 0xf07f) == 0x9002 ||
                   (site->binary->word_size == 4 && (compressed & 0xe003) == 0x2001)
               ? CALL_INDIRECT
               : CALL_NONE;
}

enum call call_before(const struct binary *binary, uint64_t return_address, uint64_t *target)
{
    static const struct {
        unsigned machine, alignment;
        enum call (*match)(const struct site *, uint64_t *);
    } machines[] = {{EM_X86_64, 1, x86_call},    {EM_386, 1, x86_call},
                    {EM_AARCH64, 4, arm64_call}, {EM_ARM, 2, arm_call},
                    {EM_PPC, 4, powerpc_call},   {EM_PPC64, 4, powerpc_call},
                    {EM_S390, 2, s390_call},     {EM_RISCV, 2, riscv_call}};
    size_t row = 0;
    while (row < ARRAY_SIZE(machines) && machines[row].machine != binary->machine)
        row++;
    if (row == ARRAY_SIZE(machines) || binary->is_debug_only)
        return CALL_UNKNOWN;
    const struct code_section *section = binary_section_at(binary, return_address - 1);
    if (!section || (return_address & (machines[row].alignment - 1)))
        return CALL_NONE;
    uint64_t end = return_address - section->address, size = MIN(end, LOOK_BACK);
    if (end > section->data.size)
        return CALL_UNKNOWN;
    struct site site = {.binary = binary, .address = return_address};
    memcpy(site.bytes + LOOK_BACK - size, section->data.start + end - size, (size_t)size);
    return machines[row].match(&site, target);
}

uint64_t without_mode_bit(const struct binary *binary, uint64_t address)
{
    return binary->machine == EM_ARM || binary->machine == EM_MIPS ? address & ~(uint64_t)1
                                                                   : address;
}
