/* From the images that a session's paths name to the profile's modules. */
#pragma once

#include "oprofile.h"

/* Zero-initialize all after `offsets`. The owner ends `arena`. */
struct images {
    struct profile_builder *builder;
    const struct session *session;
    enum addressing offsets; /* as in struct read_options */
    struct arena arena;
    string_vec jit_paths;
    number_map jit_of_process; /* to an index in `jit_paths` */
    number_map modules;        /* by image_key() */
};

uint64_t image_key(const struct image_name *image);

/* TGID.jo, an ELF file with the symbols of a process's generated code. */
void images_add_jit_file(struct images *images, uint64_t tgid, const char *path);

/* The image that was sampled, or that calls. A program that was rebuilt between two runs of one
 * session is two modules. */
uint32_t images_own_module(struct images *images, const struct sample_name *name,
                           const struct sample_table *table, bool names_processes);

/* No header has a callee's modification time, so ask for its own files' modules first. */
uint32_t images_callee_module(struct images *images, const struct sample_name *name,
                              const struct sample_table *table);
