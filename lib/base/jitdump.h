/* Parsing jit-PID.dump, in which a JIT compiler logs the code that it generates. The perf reader
 * uses its events, and the symbolizer its names, lines and instructions. */
#pragma once

#include "arena.h"
#include "bytes.h"

struct jit_line {
    uint64_t offset; /* in the code; the line extends to the next entry's offset */
    const char *file;
    uint32_t line;
};

/* One compilation of a function. */
struct jit_code {
    struct bytes name, instructions;
    uint32_t first_line, line_count; /* in the dump's `lines`, by ascending offset */
};

/* From `time` on, `code` is at `address`. */
struct jit_event {
    uint64_t time, address;
    uint64_t old_address; /* 0 unless the code was moved */
    uint32_t code;
};

struct jitdump {
    unsigned machine; /* an ELF e_machine */
    uint32_t pid;     /* in the writer's PID namespace */
    bool big_endian;
    bool has_cycle_timestamps; /* of the processor's counter, not of CLOCK_MONOTONIC */
    const char *id;            /* hex; it does not change when records are appended */
    VEC(struct jit_code) codes;
    VEC(struct jit_line) lines;
    VEC(struct jit_event) events; /* in file order */
    const char *corruption;       /* why parsing stopped before the end, or nullptr */
};

bool jitdump_detect(struct bytes head);

/* `*dump` points into `data` and `arena`. Fails if no code precedes the first corrupt record. */
PK_MUST_USE pk_error *jitdump_parse(struct arena *arena, struct bytes data, struct jitdump *dump);

/* Runtime addresses are reused, so each element of `codes` has a link-time address of its own. They
 * are so far apart that no relative branch reaches another element. */
enum { JIT_CODE_ADDRESS_SHIFT = 32 };

static inline uint64_t jitdump_get_link_address(uint32_t code)
{
    return ((uint64_t)code + 1) << JIT_CODE_ADDRESS_SHIFT;
}
