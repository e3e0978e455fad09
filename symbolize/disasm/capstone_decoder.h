/* Decoding single instructions with capstone, in the modes for which it is reliable. */
#pragma once

#include "code_map.h"
#include "listing.h"

struct capstone_decoder {
    const struct code_map *map;
    size_t handles[MODE_THUMB + 1];   /* by mode; 0 if capstone lacks it */
    bool has_decoded[MODE_THUMB + 1]; /* by mode */
    struct cs_insn *decoded;
    char text[256];
};

void capstone_decoder_init(struct capstone_decoder *decoder, struct arena *arena,
                           const struct code_map *map);
void capstone_decoder_deinit(struct capstone_decoder *decoder);

bool capstone_supports_mode(const struct capstone_decoder *decoder, enum code_mode mode);

/* Such as "capstone 4.0". */
const char *capstone_format_version(struct arena *arena);

/* Decodes the start of `code`, which is at `instruction->address`, and sets the size, flow, target
 * and text. The text lasts until the next call. Instructions must be decoded in order, because an
 * IT instruction affects those after it. */
bool capstone_decode(struct capstone_decoder *decoder, enum code_mode mode, struct bytes code,
                     struct instruction *instruction);
