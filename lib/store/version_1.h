/* Reading a store of format version 1, which profkit 1.0 wrote. Its tables are that release's
 * in-memory arrays, with ids that count from 0 without gaps. */
#pragma once

#include "builder.h"
#include "store.h"

/* Adds all of its runs. */
void store_load_version_1(struct store *store, struct profile_builder *builder);
