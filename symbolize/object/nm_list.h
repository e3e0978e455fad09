/* The output of nm for a firmware image, with or without sizes (-S), demangling (-C) and lines. */
#pragma once

#include "binary.h"

bool nm_list_detect(struct bytes head);

/* Fills the symbols and code sections of `binary` from its image. */
PK_MUST_USE pk_error *nm_list_open(struct binary *binary);
