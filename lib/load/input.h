/* One input file or directory, and reading its contents. */
#pragma once

#include "format.h"

/* The number of bytes that discovery reads from the start of each file. */
enum { HEAD_SIZE = 512 };

enum input_kind {
    INPUT_FILE,      /* a capture, if its contents have a known format */
    INPUT_DIRECTORY, /* a capture that consists of several files */
    INPUT_STORE,
    INPUT_BINARY,
};

struct input {
    const char *path; /* "-" is standard input */
    enum input_kind kind;
    bool is_named;      /* by the user, as opposed to found in a directory */
    bool is_rereadable; /* not standard input, a pipe or a device */
    struct file_id id;
    uint64_t size;
    int64_t mtime_ns;
};

/* The contents of an INPUT_FILE or INPUT_DIRECTORY. */
struct input_contents {
    const struct format *format; /* nullptr for a file in a directory that is not a capture */
    struct bytes data;           /* decompressed; empty for a directory */
    bool is_truncated;           /* the compressed stream ends prematurely */
};

/* Opens `input` in `file`, decompresses it into `arena` and detects its format. It is an error that
 * a named input has no known format. */
PK_MUST_USE pk_error *input_open(const struct input *input, struct file *file, struct arena *arena,
                                 struct input_contents *contents);

/* Returns nullptr if `input` is unreadable or not a capture. */
const struct format *input_detect_format(const struct input *input);

/* For contents that have `is_truncated` set. */
PK_MUST_USE pk_error *create_truncated_stream_error(const struct file *file);
