#include "run_stacks.h"

#include "run_range.h"

struct run_stack_reader run_stack_reader_create(const struct view *view, struct arena *arena)
{
    /* All parts of a histogram bin have one context. */
    struct run_stack_reader reader = {view, arena, &view_metric(view)->samples,
                                      view->context_row ? nullptr
                                                        : index_first_splits(view->profile, arena)};
    if (view->estimated_classes)
        reader.projector = run_projector_create_for_view(arena, view, nullptr, view->rows.count);
    return reader;
}

/* An estimate has costs either by stack or by context row, so the other field is NONE. */
static void add_estimated_costs(struct run_stack_reader *reader, uint32_t run)
{
    VIEW(view);
    run_view_init_from_source(&view, &reader->projector, run);
    if (!view.context_row) {
        for (uint32_t id = 0; id < view.profile->stacks.count; id++)
            if (view.self[id] != 0)
                VEC_PUSH(reader->arena, reader->costs,
                         {reader->projector.stacks.ids.at[id], NONE, view.self[id]});
        return;
    }
    double *row_costs = view_weigh_rows(&view, &view.arena, &view_metric(&view)->samples);
    VEC_EACH (sample, view.profile->samples) {
        double *cost = &row_costs[view.context_row[sample->context]];
        if (*cost != 0)
            VEC_PUSH(reader->arena, reader->costs, {NONE, sample->context, *cost});
        *cost = 0;
    }
}

static inline void add_stack_cost(struct run_stack_reader *reader, struct stack_cost cost)
{
    if (cost.cost != 0 && view_keeps_stack(reader->view, cost.stack))
        VEC_PUSH(reader->arena, reader->costs, cost);
}

const stack_cost_vec *read_run_stacks(struct run_stack_reader *reader, uint32_t run)
{
    const struct profile *profile = reader->view->profile;
    const struct symbolization *symbols = &profile->symbols;
    reader->costs.count = 0;
    if (view_estimates_run(reader->view, run)) {
        add_estimated_costs(reader, run);
        return &reader->costs;
    }
    VEC_EACH_OF_RUN (entry, reader->column->entries, run) {
        const struct sample *sample = &profile->samples.at[entry->row];
        if (!view_keeps_context(reader->view, sample->context))
            continue;
        uint32_t split = reader->first_splits ? reader->first_splits[sample->stack] : NONE;
        if (split == NONE)
            add_stack_cost(
                reader, (struct stack_cost){sample->stack, sample->context, (double)entry->value});
        for (;
             split < symbols->splits.count && symbols->splits.at[split].bin_stack == sample->stack;
             split++)
            add_stack_cost(reader, (struct stack_cost){
                                       symbols->splits.at[split].part_stack, sample->context,
                                       (double)entry->value * symbols->splits.at[split].share});
    }
    return &reader->costs;
}
