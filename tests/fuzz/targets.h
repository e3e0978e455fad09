/* A target for each parser: bytes are put where a user's file would be, and reported on. */
#pragma once

#include "bytes.h"

struct fuzz_target {
    const char *name;
    const char *seeds;  /* a glob under tests/corpus, or nullptr; tests/fuzz/inputs/NAME has more */
    const char *format; /* if not nullptr, bytes in any other format are passed over */
    const char *file;   /* where the bytes go, in an empty folder; nullptr is "input" */
    const char *beside; /* a folder of the corpus whose other files are put next to it */
    /* What is opened. Under "./" is the target's own folder, and elsewhere the corpus. */
    const char *input, *symbols;
    enum { FUZZ_INPUT, FUZZ_MAPS, FUZZ_GPROF_TEXT, FUZZ_SAMPLE_NAME } use;
};

/* Ends at one with no name. */
extern const struct fuzz_target fuzz_targets[];

/* Makes the target's folder, which lasts until the next call or the end of the program. */
void fuzz_begin(const struct fuzz_target *target);

/* Returns whether the bytes could be opened. `thorough` writes every report, not only one. */
bool fuzz_run(struct bytes data, bool thorough);

/* Calls `visit` with each seed of the target, and returns their number. */
unsigned fuzz_each_seed(void (*visit)(struct bytes seed, bool from_corpus));
