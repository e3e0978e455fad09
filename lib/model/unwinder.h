/* The interface for unwinding a copy of a thread's stack. That takes the binaries, which readers
 * never open, so the loader passes an implementation to them. */
#pragma once

#include "profile.h"

enum { UNWIND_REGISTERS = 32 };

/* The state of a thread in one frame. */
struct frame_state {
    unsigned machine; /* an ELF e_machine */
    unsigned word_size;
    bool big_endian;
    uint64_t registers[UNWIND_REGISTERS]; /* by DWARF register number */
    uint32_t known;                       /* a bit for each register whose value is valid */
    unsigned stack_pointer;               /* its register number */
    uint64_t pc;
    bool interrupted;              /* `pc` is the interrupted instruction, not a return address */
    bool is_stack_pointer_inexact; /* it is only a lower bound */
    uint64_t stack_address;
    struct bytes stack;
};

enum unwind_result {
    UNWIND_CALLER,      /* the state is now the caller's */
    UNWIND_END,         /* there is no caller, or it cannot be determined */
    UNWIND_NO_BINARY,   /* the binary of this code was not found */
    UNWIND_NO_TABLES,   /* this code has neither an unwind entry nor a valid frame pointer */
    UNWIND_STACK_SHORT, /* the caller's frame is beyond the copy */
};

/* The executable memory of the process that is being unwound. */
struct code_map {
    /* Returns the LOCATION_CODE location of `*address`, or NONE if no code is there. It first
     * removes any pointer authentication code from `*address`. */
    uint32_t (*locate)(void *context, uint64_t *address);
    void *context;
};

struct unwinder {
    /* A session serves one profile under construction, on one thread. Several may be open. */
    struct unwind_session *(*begin)(void *context, const struct profile *profile);
    /* `location` is that of the state's pc. */
    enum unwind_result (*step)(struct unwind_session *session, uint32_t location,
                               const struct code_map *code_map, struct frame_state *state);
    void (*end)(struct unwind_session *session);
    void *context;
};
