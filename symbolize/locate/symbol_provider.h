/* The interface of a source of symbols. A provider only lists candidate files; its caller
 * validates them. search_order.c has the table of providers. */
#pragma once

#include "binary_index.h"
#include "profile.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

/* Bit flags, so that a provider can declare several. */
enum request_kind {
    REQUEST_NAMED_MODULE = 1 << 0,    /* the capture has its path or build id */
    REQUEST_UNNAMED_MODULE = 1 << 1,  /* the capture has only addresses, as gmon.out does */
    REQUEST_ARCHIVED_MODULE = 1 << 2, /* its addresses are offsets in an APK */
    REQUEST_STORED_MODULE = 1 << 3,   /* a store has the path and identity of its binary */
    REQUEST_DEBUG_FILE = 1 << 4,      /* the symbol table or DWARF of `stripped_binary` */
    REQUEST_COMMON_FILE = 1 << 5, /* the dwz file that the DWARF of `stripped_binary` refers to */
    REQUEST_PACKAGE = 1 << 6,     /* the .dwp file that has the split units of `stripped_binary` */
};

struct symbol_request {
    enum request_kind kind;
    struct binary_index *index;
    const char *path, *build_id;          /* of the requested file; "" if unknown */
    const struct module *module;          /* nullptr if `stripped_binary` is set */
    const char *kernel_build_id;          /* of the kernel that ran `module`; may be nullptr */
    uint64_t archive_offset;              /* REQUEST_ARCHIVED_MODULE: any address of the module */
    const struct binary *stripped_binary; /* REQUEST_DEBUG_FILE and the kinds after it */

    /* The outcome of the earlier providers, which the evaluator updates. */
    const struct binary *best_binary; /* may be nullptr, except for REQUEST_DEBUG_FILE */
    bool has_rejections;
};

/* How a candidate was found, which determines how strictly it is validated. */
enum candidate_source {
    CANDIDATE_BY_IDENTITY,      /* name or build id: accepted unless a check fails */
    CANDIDATE_BY_SONAME,        /* may be another version of the library */
    CANDIDATE_BY_RECORDED_PATH, /* may be the host's file rather than the target's */
    CANDIDATE_BY_CONTENT,       /* its contents must confirm the match */
    CANDIDATE_BY_KERNEL_BUILD,  /* a symbol list; its loadable modules may be other builds */
};

struct symbol_candidate {
    uint32_t file_id; /* in the request's index */
    enum candidate_source source;
    uint64_t image_offset; /* of the binary in the module's APK; 0 if unknown */
};

typedef VEC(struct symbol_candidate) symbol_candidate_vec;

struct symbol_provider {
    const char *name;
    unsigned request_kinds; /* the provider is skipped for any other request_kind */
    /* Appends to `candidates`, which grows in `arena`. May add files to the request's index. */
    void (*find_candidates)(const struct symbol_request *request, struct arena *arena,
                            symbol_candidate_vec *candidates);
};

/* Appends one candidate per element of `file_ids`. */
static inline void append_candidates(struct arena *arena, symbol_candidate_vec *candidates,
                                     index_vec file_ids, enum candidate_source source)
{
    VEC_EACH (id, file_ids)
        VEC_PUSH(arena, *candidates, {.file_id = *id, .source = source});
}

/* Appends the file at `path`, which need not be on the search path. */
static inline void append_path_candidate(struct arena *arena, symbol_candidate_vec *candidates,
                                         struct binary_index *index, const char *path,
                                         enum candidate_source source)
{
    VEC_PUSH(arena, *candidates,
             {.file_id = binary_index_intern_path(index, path), .source = source});
}
