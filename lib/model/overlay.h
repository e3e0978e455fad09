/* Deriving a profile from another, as symbolization does. The base is never modified: the derived
 * profile shares each of its arrays until the overlay first writes to it. Ids of the base remain
 * valid in the derived profile. An `intern` function returns the id of the record with the given
 * key, inserting it if absent. */
#pragma once

#include "function_table.h"

struct profile_overlay {
    struct profile profile;   /* the result so far */
    struct arena arena;       /* for the fields below */
    string_id function_build; /* the `build` of the functions that are interned */
    bool has_function_table;
    struct function_table functions;
    index_vec roots;      /* by location: its root stack node plus 1, or 0; filled on first use */
    number_map new_nodes; /* from a parent and a location to a node that `base` lacks */
};

/* `base` must outlive the derived profile. */
struct profile_overlay overlay_create(const struct profile *base);
void overlay_deinit(struct profile_overlay *overlay);
#define PROFILE_OVERLAY(name, base) \
    CLEANUP(overlay_deinit) struct profile_overlay name = overlay_create(base)

/* Moves the result to `*profile`. */
void overlay_finish(struct profile_overlay *overlay, struct profile *profile);

/* Evaluates to a mutable pointer to the items of `overlay->profile.array`, which it first copies if
 * the base still shares them. The array may then also be appended to. */
#define OVERLAY_EDIT(overlay, array) \
    ((overlay)->profile.array.at == (overlay)->profile.base->array.at \
         ? (void)((overlay)->profile.array.at = overlay_copy_items( \
                      overlay, (overlay)->profile.array.at, (overlay)->profile.array.count, \
                      &(overlay)->profile.array.capacity, sizeof *(overlay)->profile.array.at)) \
         : (void)0, \
     VEC_MUTABLE((overlay)->profile.array))

#define OVERLAY_PUSH(overlay, array, ...) \
    do { \
        (void)OVERLAY_EDIT(overlay, array); \
        VEC_PUSH(&(overlay)->profile.arena, (overlay)->profile.array, __VA_ARGS__); \
    } while (0)

/* The implementation of OVERLAY_EDIT(). */
void *overlay_copy_items(struct profile_overlay *overlay, const void *items, uint32_t count,
                         uint32_t *capacity, size_t item_size);

/* `text` may be nullptr, which is "". */
string_id overlay_intern_string(struct profile_overlay *overlay, const char *text);

uint32_t overlay_intern_function(struct profile_overlay *overlay, struct function function);
uint32_t overlay_intern_frame(struct profile_overlay *overlay, struct frame frame);

/* A new location is symbolized as its `presymbolized_frame`. */
uint32_t overlay_intern_location(struct profile_overlay *overlay, struct location location);

static inline uint32_t overlay_intern_address(struct profile_overlay *overlay, uint32_t module,
                                              uint64_t address, enum location_kind kind)
{
    return overlay_intern_location(overlay, (struct location){address, module, 0, kind, NONE});
}

/* `parent` is NONE for a root. A node with a parent may duplicate one of the base. */
uint32_t overlay_intern_stack_node(struct profile_overlay *overlay, uint32_t parent,
                                   uint32_t location);

/* Gives every location an entry in the symbolization table, by default its pre-symbolized frame. */
void overlay_complete_symbols(struct profile_overlay *overlay);

/* `link_address` and `line_start` are as in struct location_symbols. */
void overlay_set_symbols(struct profile_overlay *overlay, uint32_t location, uint32_t frame,
                         uint64_t link_address, uint64_t line_start);

void overlay_set_call_site(struct profile_overlay *overlay, uint32_t arc, uint32_t location);

/* `module` is the one that the diagnostic concerns, or NONE. */
PRINTF_LIKE(4)
void overlay_add_diagnostic(struct profile_overlay *overlay, uint32_t module,
                            enum severity severity, const char *format, ...);
