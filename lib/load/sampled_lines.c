#include "sampled_lines.h"

#include "embedded_codec.h"
#include "run_range.h"
#include "run_view.h"

static bool mark_visited(const struct line_collector *collector, uint32_t *generation)
{
    const bool is_first_visit = *generation != collector->generation;
    *generation = collector->generation;
    return is_first_visit;
}

static void add_line(struct line_collector *collector, struct sampled_line line)
{
    if (!line.file || !line.line)
        return;
    const uint32_t id = TABLE_INTERN(&collector->arena, collector->lines, &line, sizeof line);
    VEC_EXTEND(&collector->arena, collector->line_generations, collector->lines.count);
    if (mark_visited(collector, &collector->line_generations.at[id]))
        VEC_PUSH(&collector->arena, collector->line_ids, id);
}

static void visit_location(struct line_collector *collector, uint32_t location)
{
    if (location == NONE || !mark_visited(collector, &collector->location_generations[location]))
        return;
    const struct profile *profile = collector->profile;
    const struct location_symbols *symbols = profile_get_symbols(profile, location);
    const string_id build =
        get_embedded_build(&profile->modules.at[profile->locations.at[location].module]);
    if (mark_visited(collector, &collector->function_generations[symbols->function]))
        VEC_PUSH(&collector->arena, collector->functions, symbols->function);
    for (uint32_t id = symbols->frame; id != NONE; id = profile->frames.at[id].inlined_into) {
        const struct frame *frame = &profile->frames.at[id];
        const struct function *function = &profile->functions.at[frame->function];
        add_line(collector,
                 (struct sampled_line){build, frame->file, frame->line, false, frame->function});
        add_line(collector, (struct sampled_line){build, function->file, function->line, true,
                                                  frame->function});
    }
}

static void visit_sample(struct line_collector *collector, uint32_t row)
{
    const struct profile *profile = collector->profile;
    const uint32_t leaf = profile->samples.at[row].stack;
    for (uint32_t split = collector->first_splits ? collector->first_splits[leaf] : NONE;
         split < profile->symbols.splits.count &&
         profile->symbols.splits.at[split].bin_stack == leaf;
         split++)
        visit_location(collector,
                       profile->stacks.at[profile->symbols.splits.at[split].part_stack].location);
    for (uint32_t stack = leaf;
         stack != NONE && mark_visited(collector, &collector->stack_generations[stack]);
         stack = profile->stacks.at[stack].parent)
        visit_location(collector, profile->stacks.at[stack].location);
}

static void visit_arc(struct line_collector *collector, uint32_t row)
{
    const struct arc *arc = &collector->profile->arcs.at[row];
    visit_location(collector, arc->caller);
    visit_location(collector, arc->callee);
    visit_location(collector, profile_get_call_site(collector->profile, arc));
}

static void visit_column(struct line_collector *collector, const struct column *column,
                         uint32_t run, void (*visit_row)(struct line_collector *, uint32_t))
{
    if (run == NONE) {
        for (uint32_t row = 0; row < column->totals.count; row++)
            if (column->totals.at[row])
                visit_row(collector, row);
        return;
    }
    VEC_EACH_OF_RUN (entry, column->entries, run)
        if (entry->value)
            visit_row(collector, entry->row);
}

void collect_sampled_lines(struct line_collector *collector, uint32_t run)
{
    const struct profile *profile = collector->profile;
    struct arena *arena = &collector->arena;
    if (!collector->generation++) {
        collector->stack_generations = NEW(arena, uint32_t, profile->stacks.count);
        collector->location_generations = NEW(arena, uint32_t, profile->locations.count);
        collector->function_generations = NEW(arena, uint32_t, profile->functions.count);
        collector->first_splits = index_first_splits(profile, arena);
    }
    collector->line_ids.count = collector->functions.count = 0;
    VEC_EACH (metric, profile->metrics) {
        visit_column(collector, &metric->samples, run, visit_sample);
        visit_column(collector, &metric->arcs, run, visit_arc);
    }
    visit_column(collector, &profile->calls, run, visit_arc);
}
