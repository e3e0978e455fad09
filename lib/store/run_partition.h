/* Partitioning the runs of a profile into the groups that can share a dictionary. */
#pragma once

#include "dictionary_writer.h"

typedef VEC(index_vec) run_partition;

/* In a group, a module name has one build or path, and a function has one definition. It
 * replaces the selection of `writer`. */
run_partition partition_runs(struct arena *arena, struct dictionary_writer *writer,
                             const index_vec *runs);
