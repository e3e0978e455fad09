/* ESP-IDF writes a gmon.out that is identical in form to glibc's, but its bins are exactly 4 bytes,
 * where glibc's are slightly narrower. Only the binary identifies the writer. */
#pragma once

#include "binary.h"
#include "overlay.h"

/* If `binary` is such a program, moves the histogram bins of `module` to their true addresses. */
void correct_esp_idf_bins(struct profile_overlay *overlay, uint32_t module,
                          const struct binary *binary);
