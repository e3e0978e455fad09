/* The parts of gprof that are about gmon.out files themselves, and not about a profile. */
#pragma once

#include "page.h"
#include <profkit/gprof.h>

/* -i and -d: the records of each file, counted or listed. */
PK_MUST_USE pk_error *gprof_describe_files(struct page *page, const char *const *inputs,
                                           unsigned tables);

/* Blue Gene's -S: adds up gmon.out.0, gmon.out.1 and so on, as far as the first gap. */
PK_MUST_USE pk_error *gprof_sum_ranks(struct page *page, const pk_open_options *options);
