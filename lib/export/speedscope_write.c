/* speedscope's JSON: a profile for each thread, with its samples in time order if that is known. */
#include "export.h"

#include "escape.h"
#include "sort.h"
#include "tree.h"

struct weighted {
    uint32_t thread, node;
    const struct tree *tree; /* that has `node` */
    double weight;
};

struct thread_key {
    int32_t tid;
    string_id name;
    uint32_t is_estimated;
};

struct thread {
    struct thread_key key;
    double total;
};

struct writer {
    const struct view *view;
    struct out *out;
    struct arena arena;
    struct tree trees[RUN_CLASS_COUNT]; /* by part of the view; the others are empty */
    TABLE(struct thread) threads;
    VEC(struct weighted) samples;
    uint32_t *frame_of_row, frame_count;
    index_vec path;
};

static void add_sample(struct writer *w, const struct tree *tree, const struct context *context,
                       uint32_t node, double weight)
{
    if (node == NONE || weight == 0)
        return;
    struct thread key = {
        {context ? context->tid : -1, context ? context->thread : 0, tree->estimated}};
    uint32_t thread = TABLE_INTERN(&w->arena, w->threads, &key, sizeof key.key);
    w->threads.at[thread].total += weight;
    VEC_PUSH(&w->arena, w->samples, {thread, node, tree, weight});
}

static void add_row(struct writer *w, const struct tree *tree, uint32_t row, int64_t value)
{
    const struct view *view = w->view;
    const struct sample *sample = &view->profile->samples.at[row];
    if (view_keeps_context(view, sample->context) && view_keeps_stack(view, sample->stack))
        add_sample(w, tree, &view->profile->contexts.at[sample->context],
                   tree->node_of_stack[sample->stack], (double)value);
}

static int by_time(const void *context, uint32_t a, uint32_t b)
{
    const struct column *column = context;
    int order = ORDER(column->entries.at[a].run, column->entries.at[b].run);
    return order ? order : ORDER(column_get_time(column, a), column_get_time(column, b));
}

/* Whether `part` has a value in a histogram bin that several functions or lines share. */
static bool has_split_values(const struct view *part)
{
    const struct profile *profile = part->profile;
    const struct column *column = &view_metric(part)->samples;
    SCRATCH(scratch);
    bool *is_split = NEW(&scratch, bool, profile->stacks.count);
    VEC_EACH (split, profile->symbols.splits)
        is_split[split->bin_stack] = true;
    for (uint32_t row = 0; row < column->totals.count; row++)
        if (column->totals.at[row] && is_split[profile->samples.at[row].stack])
            return true;
    return false;
}

/* Adds the samples of `part`, whose runs have one class, and builds their `tree`. */
static void collect_samples(struct writer *w, const struct view *part, struct tree *tree)
{
    tree_build(tree, &w->arena, part);
    const struct column *column = &view_metric(w->view)->samples;
    if (tree->estimated || has_split_values(part)) {
        for (uint32_t id = 0; id < tree->nodes.count; id++)
            add_sample(w, tree, nullptr, id, tree->nodes.at[id].self);
    } else if (column->times.count) {
        index_vec order = {};
        for (uint32_t i = 0; i < column->entries.count; i++)
            if (run_is_in_classes(&part->profile->runs.at[column->entries.at[i].run],
                                  &part->profile->run_classes))
                VEC_PUSH(&w->arena, order, i);
        sort_ids(order.at, order.count, by_time, column);
        VEC_EACH (id, order)
            add_row(w, tree, column->entries.at[*id].row, column->entries.at[*id].value);
    } else {
        const value_vec totals = view_metric(part)->samples.totals;
        for (uint32_t row = 0; row < totals.count; row++)
            add_row(w, tree, row, totals.at[row]);
    }
}

/* Writes the frames that no earlier tree has. */
static void write_frames(struct writer *w, const struct tree *tree)
{
    const struct profile *profile = w->view->profile;
    VEC_EACH (node, tree->nodes) {
        if (w->frame_of_row[node->row] != NONE)
            continue;
        uint32_t id = w->view->rows.at[node->row].function;
        const struct function *function = &profile->functions.at[id];
        out_text(w->out, w->frame_count ? ",\n{\"name\":" : "\n{\"name\":");
        escape_json(w->out, bytes_of(names_get_function(w->view->names, id)));
        if (function->file) {
            out_text(w->out, ",\"file\":");
            escape_json(w->out, bytes_of(profile_get_text(profile, function->file)));
        }
        if (function->line)
            out_printf(w->out, ",\"line\":%" PRIu32, function->line);
        out_char(w->out, '}');
        w->frame_of_row[node->row] = w->frame_count++;
    }
}

static void write_stack(struct writer *w, const struct weighted *sample)
{
    const struct tree_node *nodes = sample->tree->nodes.at;
    for (uint32_t node = sample->node; node != NONE; node = nodes[node].parent)
        VEC_PUSH(&w->arena, w->path, w->frame_of_row[nodes[node].row]);
    out_char(w->out, '[');
    while (w->path.count) {
        out_integer(w->out, w->path.at[--w->path.count], 0);
        out_char(w->out, w->path.count ? ',' : ']');
    }
}

static void write_thread(struct writer *w, const struct thread *thread, const uint32_t *samples,
                         uint32_t count)
{
    const struct profile *profile = w->view->profile;
    const struct metric *metric = view_metric(w->view);
    const char *unit = profile_get_text(profile, metric->unit);
    const char *name =
        profile_get_text(profile, thread->key.name ? thread->key.name : metric->name);
    if (thread->key.tid >= 0)
        name = arena_printf(&w->arena, "%s (%" PRId32 ")", thread->key.name ? name : "thread",
                            thread->key.tid);
    if (thread->key.is_estimated)
        name = arena_printf(&w->arena, "%s (" ESTIMATED_STACKS ")", name);
    out_text(w->out, "\n{\"type\":\"sampled\",\"name\":");
    escape_json(w->out, bytes_of(name));
    out_printf(w->out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":",
               !strcmp(unit, UNIT_NANOSECONDS) || !strcmp(unit, UNIT_BYTES) ? unit : "none");
    out_number(w->out, thread->total);
    out_text(w->out, ",\n\"samples\":[");
    for (uint32_t i = 0; i < count; i++) {
        out_repeat(w->out, ',', i > 0);
        write_stack(w, &w->samples.at[samples[i]]);
    }
    out_text(w->out, "],\n\"weights\":[");
    for (uint32_t i = 0; i < count; i++) {
        out_repeat(w->out, ',', i > 0);
        out_number(w->out, w->samples.at[samples[i]].weight);
    }
    out_text(w->out, "]}");
}

static pk_error *write_file(struct writer *w)
{
    VIEW_PARTS(parts);
    view_split_by_class(w->view, &parts);
    for (uint32_t i = 0; i < parts.count; i++)
        collect_samples(w, &parts.at[i], &w->trees[i]);
    VEC_EACH (sample, w->samples)
        if (sample->weight < 0)
            return error_create(PK_ERROR_MISMATCH,
                                "speedscope cannot show negative values, which a difference of "
                                "profiles has. Use --to pprof or --to folded");
    if (!w->threads.count)
        VEC_PUSH(&w->arena, w->threads, {.key.tid = -1});
    uint32_t busiest = 0;
    for (uint32_t id = 0; id < w->threads.count; id++)
        busiest = w->threads.at[id].total > w->threads.at[busiest].total ? id : busiest;

    const struct profile *profile = w->view->profile;
    out_text(w->out,
             "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"name\":");
    escape_json(w->out, bytes_of(profile_get_text(profile, profile->runs.at[0].path)));
    out_printf(w->out, ",\"exporter\":\"profkit\",\"activeProfileIndex\":%" PRIu32, busiest);
    out_text(w->out, ",\n\"shared\":{\"frames\":[");
    w->frame_of_row = arena_indexes(&w->arena, w->view->rows.count);
    for (uint32_t i = 0; i < parts.count; i++)
        write_frames(w, &w->trees[i]);
    out_text(w->out, "]},\n\"profiles\":[");
    struct groups groups = VEC_GROUP_BY(&w->arena, w->samples, thread, w->threads.count);
    for (uint32_t id = 0; id < w->threads.count; id++) {
        out_repeat(w->out, ',', id > 0);
        write_thread(w, &w->threads.at[id], groups.members + groups.start[id],
                     groups.start[id + 1] - groups.start[id]);
    }
    out_text(w->out, "]}\n");
    return nullptr;
}

pk_error *export_speedscope(struct view *view, struct out *out)
{
    struct writer w = {.view = view, .out = out};
    ARENA_GUARD(&w.arena);
    return write_file(&w);
}
