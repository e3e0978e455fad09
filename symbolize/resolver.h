/* Giving each location its function, line and inline chain. */
#pragma once

#include "overlay.h"
#include "symbolized_profile.h"

/* Completes the symbolization table of `overlay`, whose base is that of `binaries` or is derived
 * from it. Opens DWARF only `with_lines`, and then adds to `checksums` in the overlay's profile. */
void resolve_locations(struct profile_overlay *overlay, const struct symbolized_profile *binaries,
                       bool with_lines, unsigned jobs, source_checksum_table *checksums);
