/* Telling apart static functions that agree in name and in the base name of their file, as those
 * of two util.c may. */
#pragma once

#include "binary.h"

/* Numbers them again by their source paths, which do not change with the order of linking. Opens
 * DWARF, so it is worth doing only if one of them is in a profile. */
void number_duplicate_names_by_path(struct binary *binary, unsigned jobs);
