/* A unit's DWARF line program, versions 2 to 5. libdw can run one too, but it sorts the rows of
 * all sequences together, and so gives live code the lines of functions that the linker dropped. */
#pragma once

#include "debug_info.h"

struct line_file {
    const char *name;
    uint64_t directory;
    const char *path;   /* once asked for */
    const uint8_t *md5; /* or nullptr */
};

struct line_program {
    struct arena *arena;
    struct cursor code;
    const char *compile_directory;
    string_vec directories;
    VEC(struct line_file) files;
    unsigned instruction_size, line_range, first_special;
    uint64_t address_mask; /* as in struct debug_info */
    int line_base;
    struct bytes operand_counts;
};

/* Addresses with one file and line. */
struct line_stretch {
    uint64_t start;
    uint32_t file, line;
};

/* Adjoining stretches; the last only marks the end. */
typedef VEC(struct line_stretch) line_sequence;

/* False if the header cannot be read. */
bool line_program_init(struct line_program *program, struct arena *arena,
                       const struct debug_info *info, uint64_t offset,
                       const char *compile_directory);

/* Replaces `*sequence` with the next, which has at least one stretch. False at the end. */
bool line_program_next(struct line_program *program, line_sequence *sequence);

/* With its path and checksum in `keep`; nullptr if there is no such file. */
const struct line_file *line_program_file(struct line_program *program, struct arena *keep,
                                          uint64_t file);
