/* Source text and instructions, which are loaded only for a report that shows them. */
#pragma once

#include "profile.h"

enum source_state {
    SOURCE_FOUND,
    SOURCE_NEWER,   /* than the binary, so it may have changed */
    SOURCE_CHANGED, /* its checksum differs from the one in the debug information */
    SOURCE_MISSING,
    SOURCE_AMBIGUOUS,  /* embedded for several builds, whose lines differ */
    SOURCE_INCOMPLETE, /* embedded, but without some of the sampled lines */
};

struct source_file {
    string_id path; /* as recorded; the key */
    enum source_state state;
    const char *found;       /* its current path; nullptr if it is missing */
    VEC(struct bytes) lines; /* without line terminators; line 1 has index 0 */
    bool is_embedded;        /* read from a store, so `found` is where it was at the import */
};

/* An embedded file has only excerpts; its other lines have a `start` of nullptr. */
static inline bool source_has_line(const struct source_file *file, uint32_t line)
{
    return line && line <= file->lines.count && file->lines.at[line - 1].start;
}

enum flow { FLOW_ON, FLOW_JUMP, FLOW_CALL };

enum { OPERAND_COLUMN = 8 }; /* in the text of an instruction */

/* Its file ids are for listing_get_path(). */
struct instruction {
    uint64_t address; /* link-time */
    uint32_t size;
    enum flow flow;
    const char *text;        /* a directive such as ".byte 0x62, 0xf1" if it cannot be decoded */
    uint64_t target;         /* of a direct jump or call; else 0 */
    const char *target_name; /* demangled, if the target is in another function; else nullptr */
    string_id file; /* with `line`, in the function itself: for inlined code, the call site */
    uint32_t line;
    const char *inlined; /* the innermost inlined function, demangled, or nullptr */
    string_id inlined_file;
    uint32_t inlined_line;
    bool is_undecoded; /* its text is bytes, although it is not data */
};

struct function_code {
    uint32_t function;   /* the key */
    string_id binary_id; /* of the build that the instructions are from */
    VEC(struct instruction) instructions;
    const char *undecoded_reason; /* why some are undecoded, and what to try; else nullptr */
};

/* Zero-initialize it. */
struct code_listing {
    struct arena arena;
    TABLE(struct source_file) files;
    TABLE(struct function_code) functions;
    string_table extra_paths; /* those that the profile lacks; their ids follow the profile's */
    const char *truncation;   /* the error message if a source file was truncated, else nullptr */
    string_vec undecoded_reasons; /* those of `functions`, each once */
};

static inline void listing_deinit(struct code_listing *listing)
{
    arena_deinit(&listing->arena);
}

#define CODE_LISTING(name) CLEANUP(listing_deinit) struct code_listing name = {}

/* Fails if a source file was truncated while it was read. */
PK_MUST_USE static inline pk_error *listing_check_sources(const struct code_listing *listing)
{
    return listing->truncation ? error_create(PK_ERROR_TRUNCATED, "%s", listing->truncation)
                               : nullptr;
}

/* `path` may be nullptr, which is "". */
static inline string_id listing_intern_path(struct code_listing *listing,
                                            const struct profile *profile, const char *path)
{
    string_id id = path ? string_find(&profile->strings, bytes_of(path)) : 0;
    return id != NONE ? id
                      : profile->strings.count +
                            string_intern(&listing->arena, &listing->extra_paths, bytes_of(path));
}

static inline const char *listing_get_path(const struct code_listing *listing,
                                           const struct profile *profile, string_id id)
{
    return id > profile->strings.count
               ? string_text(&listing->extra_paths, id - profile->strings.count)
               : profile_get_text(profile, id);
}

/* Returns the message for `reason` in `listing->undecoded_reasons`, adding it if absent. */
static inline const char *listing_intern_undecoded_reason(struct code_listing *listing,
                                                          const char *reason)
{
    const char *message = JOIN(&listing->arena, "Some instructions are listed as bytes: ", reason);
    VEC_EACH (known, listing->undecoded_reasons)
        if (strcmp(*known, message) == 0)
            return *known;
    VEC_PUSH(&listing->arena, listing->undecoded_reasons, message);
    return message;
}

/* Returns nullptr if the file was not added. */
static inline const struct source_file *listing_find_file(const struct code_listing *listing,
                                                          string_id path)
{
    uint32_t id = TABLE_FIND(listing->files, &path, sizeof path);
    return id == NONE ? nullptr : &listing->files.at[id];
}

/* Returns nullptr if the function was not added, or its binary was not found. */
static inline const struct function_code *listing_find_code(const struct code_listing *listing,
                                                            uint32_t function)
{
    uint32_t id = TABLE_FIND(listing->functions, &function, sizeof function);
    return id == NONE ? nullptr : &listing->functions.at[id];
}
