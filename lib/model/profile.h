/* The profile: what every reader produces and every report reads. It is immutable, so any number of
 * threads may read one. builder.h creates a profile from captures, and overlay.h derives one from
 * another. docs/architecture.md describes the model. */
#pragma once

#include "embedded_item.h"
#include "load_plan.h"
#include "metric_names.h"
#include "records.h"

/* The symbolization of one location. */
struct location_symbols {
    uint32_t frame;        /* the innermost; NONE only before symbolization */
    uint32_t function;     /* of the outermost frame */
    uint64_t link_address; /* 0 unless a binary has a symbol for it */
    uint64_t line_start;   /* the link-time address at which this range of its line starts, or 0 */
};

/* The share of a histogram bin that belongs to one of the functions or lines that it overlaps. */
struct split {
    uint32_t bin_stack, part_stack; /* root stack nodes */
    double share;
};

/* What the binaries add to the recorded data. A symbolized profile has an entry of `locations` for
 * every location; a profile that was only loaded has those that a store provides. */
struct symbolization {
    VEC(const struct location_symbols) locations;
    VEC(const uint32_t) call_sites; /* by arc: see profile_get_call_site() */
    VEC(const struct split) splits; /* those of one bin are adjacent */
};

struct profile {
    struct arena arena;         /* owns the arrays that it does not share with `base` */
    const struct profile *base; /* the profile that it was derived from, or nullptr */
    struct load_plan plan;
    unsigned run_classes; /* a bit for the class of each run that has values */

    string_table strings;
    VEC(const struct run) runs;
    VEC(const struct run_attribute) labels, metadata;
    VEC(const struct run_module) run_modules; /* in run order */
    VEC(const struct diagnostic) diagnostics;

    VEC(const struct module) modules;
    VEC(const struct function) functions;
    VEC(const struct frame) frames;
    VEC(const struct location) locations;
    struct index location_index; /* of the locations that `base` lacks */
    struct symbolization symbols;

    VEC(const struct stack) stacks;
    VEC(const struct context) contexts;
    VEC(const struct sample) samples;
    VEC(const struct arc) arcs;
    VEC(const struct metric) metrics;
    struct column calls; /* by arc */

    VEC(const struct counter) counters;
    VEC(const struct marker) markers;

    /* From stores, and only with DIMENSION_ADDRESSES. Read them in profile_get_recorded(). */
    VEC(const struct embedded_item) embedded_items;
    VEC(const struct embedded_use) embedded_uses; /* in run order */
};

/* Profiles that were derived from it must not be used afterwards. */
void profile_deinit(struct profile *profile);
#define PROFILE(name) CLEANUP(profile_deinit) struct profile name = {}

static inline const char *profile_get_text(const struct profile *profile, string_id id)
{
    return string_text(&profile->strings, id);
}

/* The sampling period that all runs share, or 0. */
int64_t profile_get_period_ns(const struct profile *profile);

/* Returns the metric with this name or alias, or NONE. */
uint32_t profile_find_metric(const struct profile *profile, const char *name);

/* Returns the id of `location`, or NONE. */
uint32_t profile_find_location(const struct profile *profile, const struct location *location);

/* The profile as it was loaded, whose samples have their unpruned stacks. */
const struct profile *profile_get_recorded(const struct profile *profile);

/* `profile` must be symbolized. */
static inline const struct location_symbols *profile_get_symbols(const struct profile *profile,
                                                                 uint32_t location)
{
    return &profile->symbols.locations.at[location];
}

/* The link-time address of a location if it has one, else its recorded address. */
static inline uint64_t profile_get_display_address(const struct profile *profile, uint32_t location)
{
    uint64_t link_address = profile_get_symbols(profile, location)->link_address;
    return link_address ? link_address : profile->locations.at[location].address;
}

/* The location of an arc's call instruction if the code identifies it, else the arc's caller. */
static inline uint32_t profile_get_call_site(const struct profile *profile, const struct arc *arc)
{
    size_t id = (size_t)(arc - profile->arcs.at);
    return id < profile->symbols.call_sites.count ? profile->symbols.call_sites.at[id]
                                                  : arc->caller;
}

/* The outermost frame of an inline chain. Its line is the call site of any inlined code. */
static inline const struct frame *profile_get_outer_frame(const struct profile *profile,
                                                          uint32_t frame)
{
    while (profile->frames.at[frame].inlined_into != NONE)
        frame = profile->frames.at[frame].inlined_into;
    return &profile->frames.at[frame];
}

static inline bool profile_has_mixed_runs(const struct profile *profile)
{
    return profile->run_classes & (profile->run_classes - 1);
}

/* The classes of its runs that have arcs in place of stacks, with a bit for each. */
static inline unsigned get_arc_classes(const struct profile *profile)
{
    return profile->run_classes &
           (get_method_classes(INCLUSIVE_ARC_COSTS) | get_method_classes(INCLUSIVE_ESTIMATE));
}

/* The part of `column` that the runs of `run_class` contribute. */
value_vec profile_get_class_totals(const struct profile *profile, const struct column *column,
                                   unsigned run_class);

/* A copy of `profile`, allocated in `arena`, that shares its arrays and needs no profile_deinit().
 */
struct profile *profile_copy_shallow(const struct profile *profile, struct arena *arena);

/* A shallow copy of `profile`, allocated in `arena`, whose columns have only the totals of the runs
 * of `run_class`, and no entries. */
const struct profile *profile_select_class(const struct profile *profile, unsigned run_class,
                                           struct arena *arena);

/* Lists, for a message, the paths and formats of the runs for which `is_listed` is true:
 * "'a' (format gmon), 'b' (format gmon) and 3 more". Sets `*count` to their number. */
const char *profile_list_runs(const struct profile *profile,
                              bool (*is_listed)(const struct run *run, const void *context),
                              const void *context, struct arena *arena, uint32_t *count);
