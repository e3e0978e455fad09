/* Human-readable function names. Only the names that are displayed or matched get demangled. */
#pragma once

#include "demangle.h"
#include "profile.h"
#include <pthread.h>

/* A cache of the demangled function names of one profile. Threads may share it. */
struct names {
    const struct profile *profile;
    pk_demangling style;              /* may be set after names_init(), before the first use */
    _Atomic(const char *) *demangled; /* by string id; nullptr until first use */
    pthread_mutex_t lock;             /* protects `arena` */
    struct arena arena;
};

/* `names` must not be moved afterwards. */
void names_init(struct names *names, const struct profile *profile);

/* Also accepts a zero-initialized `names`. */
void names_deinit(struct names *names);
#define NAMES(name) CLEANUP(names_deinit) struct names name = {}

/* The result is valid until names_deinit(). */
const char *names_get_function(struct names *names, uint32_t function);

/* Fills the cache for `count` functions, on up to `jobs` threads. */
void names_prepare(struct names *names, const uint32_t *functions, uint32_t count, unsigned jobs);
