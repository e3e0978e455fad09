/* Which instruction set each address of a binary holds, according to its ELF header, build
 * attributes, section flags, mapping symbols and st_other. */
#pragma once

#include "binary.h"
#include "sort.h"

enum code_mode {
    MODE_STANDARD, /* the machine's base instruction set; on ARM, A32 */
    MODE_THUMB,
    MODE_MIPS16,
    MODE_MICROMIPS,
    MODE_VLE, /* PowerPC's variable-length encoding */
    MODE_DATA,
    MODE_UNKNOWN, /* the machine has several, and nothing in the file says which */
};

struct code_map {
    const struct binary *binary;
    uint32_t elf_flags;
    bool has_big_endian_code;
    bool is_cortex_m, has_armv8_instructions;
    bool has_riscv_zcm;       /* Zcmp or Zcmt, which reuse the encodings of c.fsdsp */
    bool lacks_riscv_float;   /* the attributes have no F extension */
    bool requires_debug_file; /* the binary alone does not tell the modes */
    keyed_vec markers;        /* an address, and the enum code_mode that starts there */
};

struct code_range {
    enum code_mode mode;
    uint64_t end; /* the next address at which the mode may change */
};

void code_map_init(struct code_map *map, struct arena *arena, const struct binary *binary);

/* `symbol` is the function that contains `address`. */
struct code_range code_map_find_range(const struct code_map *map, const struct symbol *symbol,
                                      uint64_t address);
