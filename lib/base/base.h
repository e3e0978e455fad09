/* The few names that every part uses. */
#pragma once

#include <inttypes.h>
#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The 32-bit index that refers to nothing. */
static constexpr uint32_t NONE = UINT32_MAX;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
/* Runs on every exit from the scope, including the unwinding by memory_exhausted(). `function` must
 * not allocate, and the variable must be initialized before anything that does. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define CONCATENATE_TOKENS(a, b) a##b
#define CONCATENATE(a, b) CONCATENATE_TOKENS(a, b)
/* Declares an unnamed variable that exists only for its cleanup `function`. */
#define SCOPE_GUARD(function, type, value) \
    CLEANUP(function) __attribute__((unused)) type CONCATENATE(scope_guard_, __LINE__) = (value)

/* Compiles a loop once per instruction set and picks at run time. The picking runs before
 * ThreadSanitizer is ready. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

/* Sums of values from a file stop at the ends of the range, where they would wrap. */
static inline int64_t add_saturating(int64_t a, int64_t b)
{
    int64_t sum;
    return !ckd_add(&sum, a, b) ? sum : b > 0 ? INT64_MAX : INT64_MIN;
}

static inline int64_t multiply_saturating(int64_t a, int64_t b)
{
    int64_t product;
    return !ckd_mul(&product, a, b) ? product : (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
}

/* The nearest integer that exists; 0 for a NaN. */
static inline int64_t round_saturating(double value)
{
    return value >= 0x1p63    ? INT64_MAX
           : value <= -0x1p63 ? INT64_MIN
           : value == value   ? (int64_t)__builtin_llround(value)
                              : 0;
}

/* "1 file", "2 files". */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
