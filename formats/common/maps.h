/* The text of /proc/PID/maps, and the shorter forms of it that profilers write. */
#pragma once

#include "address_space.h"

/* Adds the executable mappings in `text`, and returns how many lines described one. Lines that fit
 * no form are passed over. */
uint32_t maps_add(struct locator *locator, struct address_space *space, struct bytes text);

/* The same for the file that the user gave with --maps. It is an error that it maps no code. */
PK_MUST_USE pk_error *maps_add_file(struct locator *locator, struct address_space *space,
                                    const char *path);
