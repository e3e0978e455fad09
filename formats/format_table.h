/* The table of capture formats, and detection by content. */
#pragma once

#include "format.h"

/* nullptr if it is in no known format. */
const struct format *format_detect(struct bytes data);
const struct format *format_detect_directory(const char *path);

/* The format with an `is_sum` that a file starting with `head` has, or nullptr. */
const struct format *format_detect_summable(struct bytes head);

/* The capture that is read when the user names none. MPI ranks append ".RANK" to it. */
#define DEFAULT_CAPTURE_PATH "gmon.out"

/* Why a file that format_detect() does not know cannot be read. */
PK_MUST_USE pk_error *format_unknown_error(const char *path, struct bytes data);
