#include "merge.h"

/* Each array maps the ids of one kind of record from `source` to `builder`. */
struct merger {
    struct profile_builder *builder;
    const struct profile *source;
    struct arena *arena;
    uint32_t first_run;
    uint32_t *strings, *metrics, *modules, *functions, *frames, *locations, *stacks, *contexts,
        *samples, *arcs;
};

static uint32_t map_optional_id(const uint32_t *map, uint32_t id)
{
    return id == NONE ? NONE : map[id];
}

#define MAP_STRINGS(merger, ...) \
    map_strings(merger, (string_id *[]){__VA_ARGS__}, ARRAY_SIZE(((string_id *[]){__VA_ARGS__})))

static void map_strings(const struct merger *merger, string_id *const *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *fields[i] = merger->strings[*fields[i]];
}

static void merge_strings_and_metrics(struct merger *merger)
{
    const struct profile *source = merger->source;
    merger->strings = NEW(merger->arena, uint32_t, source->strings.count + 1);
    for (uint32_t id = 1; id < source->strings.count; id++)
        merger->strings[id] = builder_intern_string(merger->builder, profile_get_text(source, id));
    merger->metrics = NEW(merger->arena, uint32_t, source->metrics.count);
    for (uint32_t id = 0; id < source->metrics.count; id++) {
        const struct metric *metric = &source->metrics.at[id];
        merger->metrics[id] = builder_intern_metric(
            merger->builder, profile_get_text(source, metric->name),
            profile_get_text(source, metric->unit), profile_get_text(source, metric->counted_by));
        if (metric->alias)
            builder_set_metric_alias(merger->builder, merger->metrics[id],
                                     merger->strings[metric->alias]);
    }
}

static void merge_code(struct merger *merger)
{
    const struct profile *source = merger->source;
    struct profile_builder *builder = merger->builder;
    merger->modules = NEW(merger->arena, uint32_t, source->modules.count);
    for (uint32_t id = 0; id < source->modules.count; id++) {
        struct module module = source->modules.at[id];
        MAP_STRINGS(merger, &module.path, &module.build_id, &module.base_symbol, &module.binary_id,
                    &module.name, &module.file, &module.machine, &module.rejected);
        merger->modules[id] = builder_intern_shared_module(builder, module);
    }
    merger->functions = NEW(merger->arena, uint32_t, source->functions.count);
    for (uint32_t id = 0; id < source->functions.count; id++) {
        struct function function = source->functions.at[id];
        MAP_STRINGS(merger, &function.module, &function.name, &function.scope, &function.file,
                    &function.build);
        merger->functions[id] = builder_intern_function(builder, function);
    }
    merger->frames = NEW(merger->arena, uint32_t, source->frames.count);
    for (uint32_t id = 0; id < source->frames.count; id++) {
        const struct frame *frame = &source->frames.at[id];
        merger->frames[id] = builder_intern_frame(
            builder,
            (struct frame){merger->functions[frame->function], merger->strings[frame->file],
                           frame->line, map_optional_id(merger->frames, frame->inlined_into)});
    }
}

static void merge_locations(struct merger *merger)
{
    const struct profile *source = merger->source;
    merger->locations = NEW(merger->arena, uint32_t, source->locations.count);
    for (uint32_t id = 0; id < source->locations.count; id++) {
        struct location location = source->locations.at[id];
        location.module = merger->modules[location.module];
        location.presymbolized_frame =
            map_optional_id(merger->frames, location.presymbolized_frame);
        merger->locations[id] = builder_intern_location(merger->builder, location);
    }
    for (uint32_t id = 0; id < source->symbols.locations.count; id++) {
        struct location_symbols symbols = source->symbols.locations.at[id];
        if (symbols.frame == NONE)
            continue;
        symbols.frame = merger->frames[symbols.frame];
        builder_add_location_symbols(merger->builder, merger->locations[id], symbols);
    }
}

static void merge_stacks(struct merger *merger)
{
    const struct profile *source = merger->source;
    merger->stacks = NEW(merger->arena, uint32_t, source->stacks.count);
    for (uint32_t id = 0; id < source->stacks.count; id++)
        merger->stacks[id] = builder_intern_stack_node(
            merger->builder, map_optional_id(merger->stacks, source->stacks.at[id].parent),
            merger->locations[source->stacks.at[id].location]);
    VEC(struct split) splits = {};
    VEC_EACH (split, source->symbols.splits)
        VEC_PUSH(
            merger->arena, splits,
            {merger->stacks[split->bin_stack], merger->stacks[split->part_stack], split->share});
    builder_add_splits(merger->builder, splits.at, splits.count);
}

static void merge_rows(struct merger *merger)
{
    const struct profile *source = merger->source;
    struct profile_builder *builder = merger->builder;
    merger->contexts = NEW(merger->arena, uint32_t, source->contexts.count);
    for (uint32_t id = 0; id < source->contexts.count; id++) {
        struct context context = source->contexts.at[id];
        MAP_STRINGS(merger, &context.process, &context.thread, &context.labels,
                    &context.drop_frames, &context.keep_frames);
        merger->contexts[id] = builder_intern_context(builder, context);
    }
    merger->samples = NEW(merger->arena, uint32_t, source->samples.count);
    for (uint32_t id = 0; id < source->samples.count; id++) {
        const struct sample *sample = &source->samples.at[id];
        merger->samples[id] = builder_intern_sample(builder, merger->contexts[sample->context],
                                                    merger->stacks[sample->stack]);
    }
    merger->arcs = NEW(merger->arena, uint32_t, source->arcs.count);
    for (uint32_t id = 0; id < source->arcs.count; id++) {
        const struct arc *arc = &source->arcs.at[id];
        merger->arcs[id] = builder_intern_arc(builder, merger->contexts[arc->context],
                                              map_optional_id(merger->locations, arc->caller),
                                              merger->locations[arc->callee]);
        uint32_t call_site = profile_get_call_site(source, arc);
        if (call_site != arc->caller)
            builder_set_call_site(builder, merger->arcs[id],
                                  map_optional_id(merger->locations, call_site));
    }
}

static void merge_column(const struct merger *merger, struct column_builder *result,
                         const struct column *column, const uint32_t *rows)
{
    struct arena *arena = &merger->builder->profile.arena;
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++) {
        value_vec totals = profile_get_class_totals(merger->source, column, run_class);
        for (uint32_t row = 0; row < totals.count; row++)
            column_builder_add_class_total(result, arena, run_class, rows[row], totals.at[row]);
    }
    for (uint32_t i = 0; i < column->entries.count; i++) {
        const struct entry *entry = &column->entries.at[i];
        column_builder_add_entry(
            result, arena,
            (struct entry){entry->value, merger->first_run + entry->run, rows[entry->row]},
            column_get_time(column, i));
    }
    VEC_EACH (log, column->logs)
        column_builder_copy_log(result, arena, log, merger->first_run + log->run, rows, 1);
}

static struct run_attribute map_attribute(const struct merger *merger,
                                          const struct run_attribute *attribute)
{
    return (struct run_attribute){merger->first_run + attribute->run,
                                  merger->strings[attribute->key],
                                  merger->strings[attribute->value]};
}

static void merge_embedded_items(const struct merger *merger)
{
    struct profile *result = &merger->builder->profile;
    const uint32_t first_item = result->embedded_items.count;
    VEC_EACH (item, merger->source->embedded_items)
        VEC_PUSH(&result->arena, result->embedded_items, embedded_item_copy(item, &result->arena));
    VEC_EACH (use, merger->source->embedded_uses)
        VEC_PUSH(&result->arena, result->embedded_uses,
                 {merger->first_run + use->run, first_item + use->item});
}

static void merge_runs(const struct merger *merger)
{
    const struct profile *source = merger->source;
    struct profile *result = &merger->builder->profile;
    struct arena *arena = &result->arena;
    result->run_classes |= source->run_classes;
    VEC_EACH (source_run, source->runs) {
        struct run run = *source_run;
        MAP_STRINGS(merger, &run.path, &run.real_path, &run.format, &run.writer);
        run.default_metric = map_optional_id(merger->metrics, run.default_metric);
        VEC_PUSH(arena, result->runs, run);
    }
    VEC_EACH (label, source->labels)
        VEC_PUSH(arena, result->labels, map_attribute(merger, label));
    VEC_EACH (item, source->metadata)
        VEC_PUSH(arena, result->metadata, map_attribute(merger, item));
    VEC_EACH (use, source->run_modules)
        VEC_PUSH(arena, result->run_modules,
                 {merger->first_run + use->run, merger->modules[use->module]});
    VEC_EACH (diagnostic, source->diagnostics)
        VEC_PUSH(arena, result->diagnostics,
                 {merger->strings[diagnostic->text], diagnostic->severity,
                  diagnostic->run == NONE ? NONE : merger->first_run + diagnostic->run,
                  map_optional_id(merger->modules, diagnostic->module)});
}

static void merge_timeline(const struct merger *merger)
{
    struct profile *result = &merger->builder->profile;
    VEC_EACH (source_counter, merger->source->counters) {
        struct counter counter = *source_counter;
        counter.run += merger->first_run;
        MAP_STRINGS(merger, &counter.name, &counter.unit);
        counter.points = (typeof(counter.points)){};
        VEC_APPEND(&result->arena, counter.points, source_counter->points.at,
                   source_counter->points.count);
        VEC_PUSH(&result->arena, result->counters, counter);
    }
    VEC_EACH (source_marker, merger->source->markers) {
        struct marker marker = *source_marker;
        marker.run += merger->first_run;
        MAP_STRINGS(merger, &marker.channel, &marker.text);
        VEC_PUSH(&result->arena, result->markers, marker);
    }
}

void builder_merge_profile(struct profile_builder *builder, const struct profile *source)
{
    SCRATCH(scratch);
    struct merger merger = {builder, source, &scratch, builder->profile.runs.count};
    merge_strings_and_metrics(&merger);
    merge_code(&merger);
    merge_locations(&merger);
    merge_stacks(&merger);
    merge_rows(&merger);
    for (uint32_t id = 0; id < source->metrics.count; id++) {
        const struct metric *metric = &source->metrics.at[id];
        struct metric_builder *columns = &builder->metrics.at[merger.metrics[id]];
        merge_column(&merger, &columns->samples, &metric->samples, merger.samples);
        merge_column(&merger, &columns->callee_costs, &metric->callee_costs, merger.samples);
        merge_column(&merger, &columns->arcs, &metric->arcs, merger.arcs);
    }
    merge_column(&merger, &builder->calls, &source->calls, merger.arcs);
    merge_runs(&merger);
    merge_timeline(&merger);
    merge_embedded_items(&merger);
}

void builder_merge(struct profile_builder *builder, struct profile_builder *source)
{
    if (!builder->profile.runs.count && !builder->profile.modules.count) {
        builder_deinit(builder);
        *builder = *source;
        *source = (struct profile_builder){.profile.plan = builder->profile.plan};
        return;
    }
    PROFILE(profile);
    builder_finish(source, &profile);
    builder_merge_profile(builder, &profile);
}
