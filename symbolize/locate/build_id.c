#include "build_id.h"

#include "hash.h"

enum { HASHED_DIGIT_COUNT = 16, PERF_DIGIT_COUNT = 40 };

bool build_id_matches(const char *recorded_id, const char *file_id)
{
    size_t length = MIN(strlen(recorded_id), strlen(file_id));
    if (!length || strncmp(recorded_id, file_id, length) != 0)
        return false;
    const char *padding = recorded_id + length;
    return !padding[strspn(padding, "0")] && (!file_id[length] || length == PERF_DIGIT_COUNT);
}

uint64_t build_id_hash(const char *build_id)
{
    return hash_bytes(bytes_slice(bytes_of(build_id), 0, HASHED_DIGIT_COUNT));
}

bool build_id_is_valid(const char *build_id)
{
    size_t length = build_id ? strspn(build_id, "0123456789abcdef") : 0;
    return length >= 4 && !build_id[length];
}
