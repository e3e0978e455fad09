/* Decompression of whole files: xz, zstd and gzip, in which distributions ship kernel modules. */
#pragma once

#include "arena.h"
#include "bytes.h"

/* Returns whether `head`, the first bytes of a file, has the magic number of one of the three. */
bool is_compressed_file(struct bytes head);

/* Requires is_compressed_file(compressed). Fails if the stream is corrupt, truncated, or exceeds
 * inflated_size_limit(). `*out` is allocated in `arena`. */
PK_MUST_USE pk_error *decompress_file(struct arena *arena, struct bytes compressed,
                                      struct bytes *out);
