#include "file_hash.h"

#include "hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t file_hash_contents(struct file *file)
{
    enum { STEP_SIZE = 4 << 20 };
    if (file->data.size <= STEP_SIZE)
        return hash_bytes(file->data);
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    for (size_t offset = 0; offset < file->data.size; offset += STEP_SIZE) {
        struct bytes step = bytes_slice(file->data, offset, STEP_SIZE);
        XXH3_64bits_update(&state, step.start, step.size);
        file_release(file, offset + step.size);
    }
    file_release(file, 0);
    return XXH3_64bits_digest(&state);
}
