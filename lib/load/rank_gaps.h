/* Detecting the missing files of an MPI job, whose ranks write gmon.out.0, gmon.out.1 and so on. */
#pragma once

#include "input.h"
#include <profkit/profile.h>

/* The files of one directory must be adjacent in `inputs`. */
void warn_of_rank_gaps(const pk_listener *listener, const struct input *inputs, uint32_t count);
