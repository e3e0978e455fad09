#include "calls_metric.h"

#include "column_builder.h"
#include "overlay.h"

bool profile_can_derive_calls_metric(const struct profile *profile)
{
    return profile->calls.totals.count && profile_find_metric(profile, METRIC_CALLS) == NONE;
}

/* By arc: a new sample whose stack is the callee. */
static uint32_t *add_callee_samples(struct profile_overlay *overlay)
{
    const struct profile *profile = &overlay->profile;
    uint32_t *samples = NEW(&overlay->arena, uint32_t, profile->arcs.count);
    number_map new_samples = {};
    for (uint32_t id = 0; id < profile->arcs.count; id++) {
        const struct arc *arc = &profile->arcs.at[id];
        uint32_t stack = overlay_intern_stack_node(overlay, NONE, arc->callee);
        uint32_t *sample = map_slot(&overlay->arena, &new_samples, pair_key(arc->context, stack));
        if (*sample == NONE) {
            *sample = profile->samples.count;
            OVERLAY_PUSH(overlay, samples, {arc->context, stack});
        }
        samples[id] = *sample;
    }
    return samples;
}

void profile_derive_calls_metric(const struct profile *base, struct profile *result)
{
    PROFILE_OVERLAY(overlay, base);
    struct arena *arena = &overlay.profile.arena;
    const uint32_t *samples = add_callee_samples(&overlay);
    struct column_builder column = {};
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++) {
        value_vec calls = profile_get_class_totals(base, &base->calls, run_class);
        for (uint32_t arc = 0; arc < calls.count; arc++)
            column_builder_add_class_total(&column, arena, run_class, samples[arc], calls.at[arc]);
    }
    VEC_EACH (entry, base->calls.entries)
        column_builder_add_entry(
            &column, arena, (struct entry){entry->value, entry->run, samples[entry->row]}, NO_TIME);
    struct metric metric = {.name = overlay_intern_string(&overlay, METRIC_CALLS),
                            .samples = column_builder_finish(&column, arena, base->run_classes)};
    metric.unit = overlay_intern_string(&overlay, UNIT_COUNT);
    OVERLAY_PUSH(&overlay, metrics, metric);
    overlay_finish(&overlay, result);
}
