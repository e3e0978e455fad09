/* Frames that text formats give by name, with no address worth keeping. */
#pragma once

#include "run_builder.h"

/* `module` is a path, or empty. A name that is empty or [unknown] stands for the module's code that
 * has no symbol, as does a module's own name in brackets. `inlined_into` is a location or NONE. */
uint32_t named_frame_location(struct profile_builder *builder, struct bytes module,
                              struct bytes name, uint32_t inlined_into);
