/* The fuzz targets without a fuzzer: every seed opens, and nothing that a fuzzer once found, no
 * prefix of a seed and no seeded change to one does harm. The sanitizers are the judges of that. */
#include "../unit/testing.h"

#include "targets.h"

/* A capture is truncated at every byte of its header, at every HEAD_STRIDE bytes of its head, which
 * reaches each alignment, and at CUTS_IN_REST sizes after that. */
enum { HEADER_SIZE = 256, HEAD_SIZE = 4096, HEAD_STRIDE = 7, CUTS_IN_REST = 150, CHANGES = 150 };

static unsigned seeds_seen, opened;
static bool is_capture;

static size_t get_truncation_stride(struct bytes seed, size_t size)
{
    const size_t sparse_stride = seed.size / CUTS_IN_REST + 1;
    if (!is_capture || size >= HEAD_SIZE)
        return sparse_stride;
    return size < HEADER_SIZE ? 1 : MIN(HEAD_STRIDE, sparse_stride);
}

static void try_seed(struct bytes seed, bool from_corpus)
{
    opened += fuzz_run(seed, !seeds_seen || !from_corpus);
    if (!from_corpus || seeds_seen++)
        return;
    SCRATCH(scratch);
    uint8_t *copy = (uint8_t *)arena_copy(&scratch, seed.start, seed.size);
    for (size_t size = 0; size < seed.size; size += get_truncation_stride(seed, size))
        fuzz_run(bytes_slice(seed, 0, size), false);
    uint64_t random = seed.size;
    for (int i = 0; i < CHANGES; i++) {
        uint32_t at = random_below(&random, (uint32_t)(i % 2 ? seed.size : MIN(seed.size, 600)));
        copy[at] = (uint8_t)(i % 3 ? random_bits(&random) : 0xff);
        fuzz_run((struct bytes){copy, seed.size}, false);
        copy[at] = seed.start[at];
    }
}

static void test_target(void **state)
{
    const struct fuzz_target *target = *state;
    seeds_seen = opened = 0;
    is_capture =
        target->format || (target->input && *target->input == '.' && !strstr(target->name, "xml"));
    fuzz_begin(target);
    assert_true(fuzz_each_seed(try_seed) > 0);
    assert_true(opened > 0);
}

int main()
{
    int failed = 0;
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        const struct CMUnitTest tests[] = {
            {target->name, test_target, .initial_state = (void *)target}};
        failed += cmocka_run_group_tests(tests, nullptr, nullptr);
    }
    return failed != 0;
}
