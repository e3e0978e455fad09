/* The three families of files that pprof reads. */
#pragma once

#include "address_space.h"
#include "format.h"

extern const struct format format_gperftools; /* the binary CPU profile */
extern const struct format format_pprof_text; /* heap, contention, Go counts, thread dumps */
extern const struct format format_pprof;      /* profile.proto */

/* Fills `space` from the maps text in the capture, or else from --maps. With neither, addresses are
 * taken to be linked ones of a program that is not named, and `*found` is false. */
PK_MUST_USE pk_error *pprof_map_process(const struct capture *capture, struct bytes maps,
                                        struct locator *locator, struct address_space *space,
                                        bool *found);

/* A child process writes to "path_PID". If there is such a file, a sentence that points to it,
 * after ". "; else "". */
const char *gperftools_sibling_hint(struct arena *arena, const char *path);

/* Makes room for the stacks of this many samples, so that the index is not built again and again.
 */
void pprof_expect_stacks(struct profile_builder *builder, size_t sample_count);

/* The module for addresses that have no mapping: linked ones, of a program that is not named. */
uint32_t pprof_unnamed_program(const struct locator *locator);

/* For the profiles that Java's agents write in the same clothes. */
PK_MUST_USE pk_error *pprof_java_error();
