/* The record that `convert` leaves in its output: the number of source captures and the sum of
 * their fingerprints. It contains no path, name or time. */
#pragma once

#include "input.h"
#include "output_guard.h"

struct provenance {
    bool is_conversion;
    uint32_t source_count; /* 0 if the sources cannot be identified */
    uint64_t source_fingerprint;
};

/* `head` is the start of the file at `path`. */
struct provenance provenance_read(const char *path, struct bytes head);

/* The contribution of a capture file or directory to `source_fingerprint`; 0 if unreadable. */
uint64_t provenance_fingerprint_capture(const char *path, bool is_directory);

/* For a conversion of the runs of `profile`, which was loaded from `input_files`. */
struct provenance provenance_create(const struct profile *profile,
                                    const struct file_set *input_files, unsigned jobs);

/* One line, for a gzip header's comment or the comment in the second line of a callgrind file. */
const char *provenance_format(struct arena *arena, struct provenance provenance);

/* For a format without comments: sets an extended attribute, which is valid while the contents of
 * `path` are unchanged. Does nothing if the file system does not support it. */
void provenance_write_attribute(const char *path, struct provenance provenance);
