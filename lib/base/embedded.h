/* The files under data/ that are built into the library. */
#pragma once

#include "bytes.h"

/* By path under data/, such as "schema.sql". A NUL follows the contents. Empty if unknown. */
struct bytes embedded_file(const char *name);
