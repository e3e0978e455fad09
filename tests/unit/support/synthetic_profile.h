/* Profiles that a test builds: function n is named "fn", and has location n. */
#pragma once

#include "overlay.h"
#include "run_builder.h"
#include "view.h"

#define SYNTHETIC_BUILDER(name) PROFILE_BUILDER(name, (struct load_plan){DIMENSIONS_ALL})

/* Begins the only run, with a sampling period of 1 ns. */
static inline struct timer_metrics begin_synthetic_run(struct profile_builder *builder,
                                                       uint32_t function_count)
{
    builder_begin_run(builder, "run", "test");
    uint32_t module = builder_intern_module(
        builder, (struct module){.path = builder_intern_string(builder, "app")});
    for (uint32_t n = 0; n < function_count; n++) {
        uint32_t function = builder_intern_named_function(
            builder, module, builder_intern_printf(builder, "f%" PRIu32, n), 0);
        uint32_t frame = builder_intern_frame(builder, (struct frame){function, 0, 0, NONE});
        builder_intern_location(builder,
                                (struct location){.module = module, .presymbolized_frame = frame});
    }
    return builder_add_timer_metrics(builder, 1);
}

/* `functions` are innermost first. */
static inline void add_stack(struct profile_builder *builder, const struct timer_metrics *timer,
                             const uint32_t *functions, size_t depth, int64_t sample_count)
{
    uint32_t stack = builder_intern_stack(builder, functions, depth);
    uint32_t context = builder_intern_context(builder, CONTEXT_UNKNOWN);
    builder_add_timer_samples(builder, timer, builder_intern_sample(builder, context, stack),
                              sample_count, NO_TIME);
}

static inline void add_calls(struct profile_builder *builder, uint32_t caller, uint32_t callee,
                             int64_t call_count)
{
    uint32_t context = builder_intern_context(builder, CONTEXT_UNKNOWN);
    builder_add_calls(builder, builder_intern_arc(builder, context, caller, callee), call_count);
}

/* Ends the run, and declares an unfiltered view by function of it. Row n is function n. */
#define SYNTHETIC_VIEW(name, builder) \
    builder_end_run(builder); \
    PROFILE(name##_recorded); \
    builder_finish(builder, &name##_recorded); \
    PROFILE_OVERLAY(name##_overlay, &name##_recorded); \
    overlay_complete_symbols(&name##_overlay); \
    NAMES(name##_names); \
    names_init(&name##_names, &name##_overlay.profile); \
    VIEW(name); \
    assert_null(view_init(&name, &name##_names, &(pk_query){}))
