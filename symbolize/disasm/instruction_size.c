#include "instruction_size.h"

#include <elf.h>

/* The vector instructions that capstone lacks all have a prefix from which their size follows. */
static size_t get_x86_size(const uint8_t *b)
{
    size_t opcode = b[0] == 0x62 ? 4 : b[0] == 0xc4 ? 3 : b[0] == 0xc5 ? 2 : 0;
    if (!opcode)
        return 1;
    unsigned map = b[0] == 0xc5 ? 1 : b[1] & 7, mode = b[opcode + 1] >> 6, base = b[opcode + 1] & 7;
    bool indexed = mode != 3 && base == 4;
    base = indexed ? b[opcode + 2] & 7 : base;
    bool immediate =
        map == 3 ||
        (map == 1 && (b[opcode] >> 2 == 0x1c || (b[opcode] >= 0xc2 && b[opcode] <= 0xc6)));
    return opcode + 2 + indexed + immediate +
           (mode == 1                           ? 1
            : mode == 2 || (!mode && base == 5) ? 4
                                                : 0);
}

static size_t get_riscv_size(unsigned first)
{
    return (first & 3) != 3 ? 2 : (first & 0x3f) == 0x1f ? 6 : (first & 0x7f) == 0x3f ? 8 : 4;
}

static size_t get_mips_size(enum code_mode mode, unsigned first)
{
    enum { MIPS16_JAL = 0x03, MIPS16_EXTEND = 0x1e };
    if (mode == MODE_MIPS16)
        return first >> 11 == MIPS16_JAL || first >> 11 == MIPS16_EXTEND ? 4 : 2;
    const unsigned opcode_column = first >> 10 & 7;
    return mode == MODE_MICROMIPS && opcode_column >= 1 && opcode_column <= 3 ? 2 : 4;
}

/* Opcodes 14 and 15 have the sizes that each processor's configuration gives them. */
static size_t get_xtensa_size(unsigned opcode)
{
    return opcode < 8 ? 3 : opcode < 14 ? 2 : 0;
}

static size_t get_avr_size(unsigned first)
{
    const bool is_lds_or_sts = (first & 0xfc0f) == 0x9000,
               is_jmp_or_call = (first & 0xfe0c) == 0x940c;
    return is_lds_or_sts || is_jmp_or_call ? 4 : 2;
}

/* An indexed, absolute or immediate operand adds a word, unless a constant generator supplies it.
 */
static size_t get_msp430_size(unsigned first)
{
    enum { PC = 0, CONSTANT_GENERATOR = 3, INDEXED = 1, AUTOINCREMENT = 3 };
    if (first >> 13 == 1) /* a jump */
        return 2;
    const bool has_two_operands = first >= 0x4000;
    if (!has_two_operands && (first < 0x1000 || first > 0x1300)) /* MSP430X */
        return 0;
    const unsigned source = first >> (has_two_operands ? 8 : 0) & 15, addressing = first >> 4 & 3;
    const bool has_source_word = (addressing == INDEXED && source != CONSTANT_GENERATOR) ||
                                 (addressing == AUTOINCREMENT && source == PC);
    return 2U + (has_source_word ? 2 : 0) + (has_two_operands && (first & 0x80) ? 2 : 0);
}

size_t get_instruction_size(const struct code_map *map, enum code_mode mode, struct bytes code)
{
    if (mode == MODE_DATA || mode == MODE_UNKNOWN)
        return 0;
    uint8_t padded[INSTRUCTION_SIZE_MAX] = {};
    memcpy(padded, code.start, MIN(code.size, sizeof padded));
    const unsigned first = (unsigned)load_uint(padded, 2, map->has_big_endian_code);
    switch (map->binary->machine) {
    case EM_386:
    case EM_X86_64:
        return get_x86_size(padded);
    case EM_ARM:
        return mode == MODE_THUMB && first < 0xe800 ? 2 : 4;
    case EM_PPC:
        return mode == MODE_VLE && (first & 0x9000) != 0x1000 ? 2 : 4;
    case EM_AARCH64:
    case EM_PPC64:
        return 4;
    case EM_S390:
        return padded[0] < 0x40 ? 2 : padded[0] < 0xc0 ? 4 : 6;
    case EM_RISCV:
        return get_riscv_size(first);
    case EM_MIPS:
        return get_mips_size(mode, first);
    case EM_XTENSA:
        return get_xtensa_size(map->has_big_endian_code ? padded[0] >> 4 : padded[0] & 15);
    case EM_AVR:
        return get_avr_size(first);
    case EM_MSP430:
        return get_msp430_size(first);
    default:
        return 0;
    }
}
