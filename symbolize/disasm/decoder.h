/* Dividing a binary's code into instructions, which come from capstone or from objdump, and
 * otherwise are bytes. */
#pragma once

#include "capstone_decoder.h"
#include "instruction_size.h"
#include "lines.h"
#include "objdump.h"

struct decoder {
    const struct binary *binary;
    struct arena arena;
    struct code_map map;
    struct capstone_decoder capstone;
    const char *objdump;                  /* the program, or nullptr */
    instruction_vec objdump_instructions; /* ascending */
    keyed_vec boundaries;                 /* ascending addresses at which an instruction starts */
    bool has_line_boundaries;
    char text[sizeof ".byte" + INSTRUCTION_SIZE_MAX * sizeof " 0x00,"];
};

/* `decoder` must not be moved afterwards. */
void decoder_init(struct decoder *decoder, const struct binary *binary);

/* Also accepts a zero-initialized `decoder`. */
void decoder_deinit(struct decoder *decoder);

/* Declares that an instruction starts at each of `addresses`, so that no row of bytes spans one. */
void decoder_add_boundaries(struct decoder *decoder, address_vec addresses);

/* Runs `program` on those of `extents` that capstone cannot decode completely, so that
 * decoder_next() has its instructions. Does nothing if `program` is nullptr. */
PK_MUST_USE pk_error *decoder_run_objdump(struct decoder *decoder, const char *program,
                                          const struct extent *extents, uint32_t extent_count);

/* The instruction at `address` of `symbol`, which ends no later than `end`. Data, and one that does
 * not decode, is given as bytes. Its text lasts until the next call, and it has no name or line. */
struct instruction decoder_next(struct decoder *decoder, const struct symbol *symbol,
                                uint64_t address, uint64_t end);

/* Why the instruction at `address` of `symbol` was not decoded, and what to try. */
const char *decoder_explain_undecoded(const struct decoder *decoder, const struct symbol *symbol,
                                      uint64_t address, struct arena *arena);

/* Whether a direct call at `address` of `symbol` would be recognized. */
bool decoder_can_find_calls(const struct decoder *decoder, const struct symbol *symbol,
                            uint64_t address);
