#include "capstone_decoder.h"

#include "capstone_library.h"
#include "lock.h"
#include "scan.h"
#include <elf.h>
#include <stdio.h>

/* capstone 4 fills its tables on first use, without locks. */
static pthread_mutex_t capstone_lock = PTHREAD_MUTEX_INITIALIZER;
static struct capstone_library library;
static enum { LIBRARY_UNLOADED, LIBRARY_LOADED, LIBRARY_MISSING } library_state;

static csh open_handle(cs_arch architecture, unsigned mode)
{
    LOCK_GUARD(&capstone_lock);
    memory_require_room();
    if (library_state != LIBRARY_LOADED)
        library_state = capstone_library_load(&library) ? LIBRARY_LOADED : LIBRARY_MISSING;
    if (library_state == LIBRARY_MISSING)
        return 0;
    csh handle;
    cs_err status = library.open(architecture, (cs_mode)mode, &handle);
    if (status == CS_ERR_MEM)
        memory_exhausted();
    if (status != CS_ERR_OK)
        return 0;
    library.option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    return handle;
}

static unsigned get_arm_flags(const struct code_map *map)
{
    return (map->is_cortex_m ? (unsigned)CS_MODE_MCLASS : 0) |
           (map->has_armv8_instructions ? (unsigned)CS_MODE_V8 : 0);
}

static unsigned get_mips_flags(const struct code_map *map)
{
    enum { ARCH_32R6 = 9, ARCH_64R6 = 10 };
    const unsigned architecture = map->elf_flags >> 28;
    /* The n32 ABI has 64-bit instructions in 32-bit files. */
    const bool is_64_bit = map->binary->word_size == 8 || (map->elf_flags & EF_MIPS_ABI2);
    /* Release 6 reassigned opcodes, and capstone has only its 32-bit instructions. */
    if (architecture == ARCH_32R6 || architecture == ARCH_64R6)
        return CS_MODE_MIPS32R6;
    return is_64_bit ? CS_MODE_MIPS64 : CS_MODE_MIPS32;
}

static csh open_standard_mode(const struct code_map *map)
{
    const struct binary *binary = map->binary;
    unsigned order = map->has_big_endian_code ? (unsigned)CS_MODE_BIG_ENDIAN : 0;
    bool wide = binary->word_size == 8;
    switch (binary->machine) {
    case EM_386:
        return open_handle(CS_ARCH_X86, CS_MODE_32);
    case EM_X86_64:
        return open_handle(CS_ARCH_X86, CS_MODE_64);
    case EM_ARM:
        return open_handle(CS_ARCH_ARM, order | get_arm_flags(map));
    case EM_AARCH64:
        return open_handle(CS_ARCH_ARM64, 0);
    case EM_PPC:
    case EM_PPC64:
        return open_handle(CS_ARCH_PPC, order | (wide ? CS_MODE_64 : CS_MODE_32));
    case EM_S390:
        return open_handle(CS_ARCH_SYSZ, order);
    case EM_MIPS:
        return open_handle(CS_ARCH_MIPS, order | get_mips_flags(map));
#if CS_API_MAJOR >= 5
    case EM_RISCV:
        return open_handle(CS_ARCH_RISCV,
                           CS_MODE_RISCVC | (wide ? CS_MODE_RISCV64 : CS_MODE_RISCV32));
#endif
    default:
        return 0;
    }
}

void capstone_decoder_init(struct capstone_decoder *decoder, struct arena *arena,
                           const struct code_map *map)
{
    *decoder = (struct capstone_decoder){map};
    decoder->decoded = NEW(arena, cs_insn, 1);
    decoder->decoded->detail = NEW(arena, cs_detail, 1);
    decoder->handles[MODE_STANDARD] = open_standard_mode(map);
    if (map->binary->machine == EM_ARM)
        decoder->handles[MODE_THUMB] = open_handle(
            CS_ARCH_ARM, CS_MODE_THUMB | get_arm_flags(map) |
                             (map->has_big_endian_code ? (unsigned)CS_MODE_BIG_ENDIAN : 0));
}

void capstone_decoder_deinit(struct capstone_decoder *decoder)
{
    for (size_t i = 0; i < ARRAY_SIZE(decoder->handles); i++)
        if (decoder->handles[i])
            library.close(&decoder->handles[i]);
}

bool capstone_supports_mode(const struct capstone_decoder *decoder, enum code_mode mode)
{
    return mode < ARRAY_SIZE(decoder->handles) && decoder->handles[mode];
}

const char *capstone_format_version(struct arena *arena)
{
    LOCK_GUARD(&capstone_lock);
    return library_state == LIBRARY_MISSING
               ? "no loadable " CAPSTONE_SONAME
               : arena_printf(arena, "capstone %d.%d", CS_API_MAJOR, CS_API_MINOR);
}

/* Encodings that ARMv8-M and ARMv8.1-M reassigned. The first halfword is in the high bits. */
static bool is_reassigned_on_cortex_m(uint32_t encoding)
{
    static const struct {
        uint32_t mask, value;
    } patterns[] = {
        {0xff040000, 0x47040000}, /* bxns, blxns */
        {0xffffffff, 0xe97fe97f}, /* sg */
        {0xfff0f000, 0xe840f000}, /* tt, ttt, tta, ttat */
        {0xffff0000, 0xe89f0000}, /* clrm */
        {0xfff08000, 0xea508000}, /* csel, csinc, csinv, csneg */
        {0xfff0000d, 0xea50000d}, /* long shifts */
        {0xf800d000, 0xf000c000}, /* loop and branch-future instructions */
        {0xfff0f0f0, 0xfb60f000}, /* pacg */
        {0xfff00fe0, 0xfb500f00}, /* autg, bxaut */
        {0xffe00e00, 0xec200a00}, /* vlldm, vlstm */
        {0xffbf0e00, 0xec9f0a00}, /* vscclrm */
        {0xef000000, 0xef000000}, /* MVE, in the space of Advanced SIMD */
        {0xec000c00, 0xec000c00}, /* MVE, in the space of coprocessors 12 to 15 */
        {0xec000e00, 0xec000800}, /* MVE and half precision, in that of coprocessors 8 and 9 */
    };
    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
        if ((encoding & patterns[i].mask) == patterns[i].value)
            return true;
    return false;
}

/* Zcmp, Zcmt and Zfinx reuse the encodings of the floating-point extensions. */
static bool is_reassigned_on_riscv(const struct code_map *map, uint32_t first)
{
    const uint32_t opcode = first & 0x7f, function = first >> 13;
    if ((first & 3) == 3)
        return map->lacks_riscv_float &&
               ((opcode & 0x5f) == 0x07 || (opcode >= 0x43 && opcode <= 0x53));
    if (first & 1)
        return false;
    return function % 4 == 1
               ? map->lacks_riscv_float || map->has_riscv_zcm
               : function % 4 == 3 && map->lacks_riscv_float && map->binary->word_size == 4;
}

/* Whether capstone would decode `code` as another instruction that has the same encoding. */
static bool is_misdecoded(const struct code_map *map, struct bytes code)
{
    if (!map->is_cortex_m && map->binary->machine != EM_RISCV)
        return false;
    struct cursor in = {.data = code, .big_endian = map->has_big_endian_code};
    const uint32_t first = (uint32_t)cursor_uint(&in, 2, "halfword");
    return map->is_cortex_m
               ? is_reassigned_on_cortex_m(first << 16 | (uint32_t)cursor_uint(&in, 2, "halfword"))
               : is_reassigned_on_riscv(map, first);
}

/* capstone's groups miss many branches, but a branch's target is always its last operand. */
static void find_target(struct capstone_decoder *decoder, csh handle,
                        struct instruction *instruction)
{
    cs_insn *decoded = decoder->decoded;
    unsigned machine = decoder->map->binary->machine;
    bool named_so = (machine == EM_S390 || machine == EM_PPC || machine == EM_PPC64) &&
                    (decoded->mnemonic[0] == 'b' || strchr(decoded->mnemonic, 'j'));
    named_so |= machine == EM_RISCV &&
                (decoded->mnemonic[0] == 'b' || strchr(decoded->mnemonic, 'j')) &&
                !strstr(decoded->mnemonic, "sgnj");
    instruction->flow =
        library.insn_group(handle, decoded, CS_GRP_CALL) || strcmp(decoded->mnemonic, "jal") == 0
            ? FLOW_CALL
        : library.insn_group(handle, decoded, CS_GRP_JUMP) || named_so ? FLOW_JUMP
                                                                       : FLOW_ON;
    const char *last = strrchr(decoded->op_str, ' ');
    struct bytes operand = bytes_of(last ? last + 1 : decoded->op_str);
    scan_literal(&operand, "#");
    bool backwards = scan_literal(&operand, "-");
    uint64_t target;
    if (instruction->flow == FLOW_ON || (!bytes_start_with(operand, "0x") && operand.size != 1) ||
        !scan_hex(&operand, &target) || operand.size)
        return;
    if (machine == EM_RISCV) {
        if (strstr(decoded->mnemonic, "jr") || strstr(decoded->mnemonic, "jalr"))
            return;
        /* capstone prints the offset, which would pass for an address. */
        target = instruction->address + (backwards ? -target : target);
        const size_t start = last ? (size_t)(last + 1 - decoded->op_str) : 0;
        snprintf(decoded->op_str + start, sizeof decoded->op_str - start, "0x%" PRIx64, target);
    }
    instruction->target = binary_section_at(decoder->map->binary, target) ? target : 0;
}

static bool decode(struct capstone_decoder *decoder, unsigned mode, struct bytes code,
                   uint64_t address)
{
    LOCK_GUARD(&capstone_lock);
    csh handle = decoder->handles[mode];
    if (!decoder->has_decoded[mode])
        memory_require_room(); /* for the table that the first instruction allocates */
    bool done = library.disasm_iter(handle, &code.start, &code.size, &address, decoder->decoded);
    decoder->has_decoded[mode] |= done;
    return done;
}

static void write_text(struct capstone_decoder *decoder)
{
    const cs_insn *decoded = decoder->decoded;
    static_assert(sizeof decoded->mnemonic + sizeof decoded->op_str <= sizeof decoder->text);
    char *end = stpcpy(decoder->text, decoded->mnemonic);
    if (!*decoded->op_str)
        return;
    do
        *end++ = ' ';
    while (end < decoder->text + OPERAND_COLUMN);
    stpcpy(end, decoded->op_str);
}

bool capstone_decode(struct capstone_decoder *decoder, enum code_mode mode, struct bytes code,
                     struct instruction *instruction)
{
    if (!capstone_supports_mode(decoder, mode))
        return false;
    if (is_misdecoded(decoder->map, code) || !decode(decoder, mode, code, instruction->address)) {
        /* A no-op takes the instruction's slot in an IT block. */
        const char *nop = decoder->map->has_big_endian_code ? "\x46\xc0" : "\xc0\x46";
        if (mode == MODE_THUMB)
            decode(decoder, mode, bytes_of(nop), instruction->address);
        return false;
    }
    instruction->size = decoder->decoded->size;
    find_target(decoder, decoder->handles[mode], instruction);
    write_text(decoder);
    instruction->text = decoder->text;
    return true;
}
