/* Helpers for the tests of the public API. They run in tests/corpus, and include no internal
 * header.
 */
#pragma once

#include <math.h>
#include <profkit/profkit.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, nullptr})
#define DEMO_BINARIES "demo/bin/demo", "demo/lib/libcodec.so"
#define GMON "gmon/x86_64-pie/"
#define GMON_RUN LIST(GMON "demo", GMON "gmon.out")
#define GMON_RUNS LIST(GMON "demo", GMON "gmon.out", GMON "gmon.out.2")
#define PERF_STACKS LIST("perf/fp/perf.data", DEMO_BINARIES)
#define CALLGRIND LIST("callgrind/default/callgrind.out")

static inline void assert_success(pk_error *error)
{
    if (error)
        fail_msg("unexpected error: %s", pk_error_message(error));
}

static inline void assert_error(pk_error *error, pk_error_kind expected_kind)
{
    assert_non_null(error);
    assert_int_equal(pk_error_get_kind(error), expected_kind);
    pk_error_destroy(error);
}

/* Adds the demo's source directory to `options`. */
static inline pk_profile *open_profile(const char *const *inputs, pk_open_options options)
{
    pk_profile *profile = nullptr;
    options.sources = LIST("../../data/samples/src");
    assert_success(pk_profile_open(inputs, &options, &profile));
    return profile;
}

static inline size_t choose_index(unsigned *seed, size_t count)
{
    return (size_t)rand_r(seed) % count;
}
