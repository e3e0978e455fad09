/* A series of values as a line of block characters. */
#pragma once

#include "arena.h"

/* Returns MIN(count, width) characters of one column each, scaled from 0 to the largest magnitude.
 * If `count` exceeds `width`, a character is the mean of consecutive values. 0 is a middle dot. */
const char *format_sparkline(struct arena *arena, const double *values, uint32_t count,
                             uint32_t width);
