/* The unwind information of binaries, by address. */
#pragma once

#include "arm_emulation.h"
#include "frame_pointer.h"
#include "frame_rules.h"

enum unwind_method {
    METHOD_NO_BINARY,
    METHOD_OUTERMOST, /* the entry point of a program or thread */
    METHOD_CFI,
    METHOD_EXIDX,
    METHOD_FRAME_POINTER,
};

enum return_site { RETURN_SITE_UNKNOWN, RETURN_SITE_VALID, RETURN_SITE_INVALID };

/* How to unwind at one address. */
struct unwind_entry {
    enum unwind_method method;
    enum return_site return_site; /* whether a function can return to this address */
    enum frame_stage stage;       /* METHOD_FRAME_POINTER */
    struct frame_rules rules;     /* METHOD_CFI */
    struct bytes opcodes;         /* METHOD_EXIDX */
    struct arm_code code;         /* METHOD_EXIDX */
};

/* Zero-initialize it. One thread at a time may use it. */
struct table_cache {
    struct arena arena;
    VEC(struct binary_tables) binaries;
};

/* `address` is a link-time address. The result points into `arena` and `binary`. */
struct unwind_entry table_cache_find_entry(struct table_cache *cache, struct binary *binary,
                                           uint64_t address, struct arena *arena);

void table_cache_deinit(struct table_cache *cache);
