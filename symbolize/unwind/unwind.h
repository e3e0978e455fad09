/* The unwinder: call frame information, Arm exception tables, and else frame pointers. */
#pragma once

#include "symbolizer.h"
#include "unwind_tables.h"
#include <pthread.h>

/* Zero-initialize it, and set `symbolizer`. */
struct unwind_tables {
    struct symbolizer *symbolizer; /* finds the binaries */
    pthread_mutex_t lock;          /* over the symbolizer, and all below */
    struct table_cache cache;
};

/* `tables` must outlive the sessions. */
struct unwinder unwinder_create(struct unwind_tables *tables);

void unwind_tables_deinit(struct unwind_tables *tables);
