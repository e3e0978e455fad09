/* profile.proto. A record's id is its index in the profile, plus 1. */
#include "export.h"

#include "coverage.h"
#include "heading.h"

#include "compress.h"
#include "file.h"
#include "pprof_fields.h"
#include "scan.h"
#include "sort.h"
#include "tree.h"

/* A message being written; `item` is one inside it, and `part` one inside that. */
struct writer {
    struct view *view;
    const struct profile *profile;
    struct arena arena;
    struct out file, item, part;
    string_table strings;
    unsigned *estimated_classes; /* by metric: the classes of runs whose stacks are estimated */
    int64_t *values;             /* by metric */
    bool *location_used, *row_used, *function_used;
    bool *module_used, *module_named;
    struct bytes *labels; /* by context, once encoded */
};

static void put_number(struct out *out, unsigned field, uint64_t value)
{
    if (value) {
        out_varint(out, field << 3);
        out_varint(out, value);
    }
}

static void put_bytes(struct out *out, unsigned field, struct bytes bytes)
{
    out_varint(out, field << 3 | 2);
    out_varint(out, bytes.size);
    out_write(out, bytes.start, bytes.size);
}

/* Empties `inner`. */
static void put_message(struct out *out, unsigned field, struct out *inner)
{
    put_bytes(out, field, (struct bytes){inner->buffer, inner->size});
    inner->size = 0;
}

static void put_text(struct writer *w, struct out *out, unsigned field, const char *text)
{
    put_number(out, field, string_intern(&w->arena, &w->strings, bytes_of(text)));
}

static void put_string(struct writer *w, struct out *out, unsigned field, string_id text)
{
    put_text(w, out, field, profile_get_text(w->profile, text));
}

static void put_value_type(struct writer *w, unsigned field, const char *name, const char *unit)
{
    put_text(w, &w->item, VALUE_TYPE_NAME, name);
    put_text(w, &w->item, VALUE_TYPE_UNIT, unit);
    put_message(&w->file, field, &w->item);
}

static void put_label(struct writer *w, struct out *out, struct bytes key, struct bytes text)
{
    if (!text.size)
        return;
    put_number(&w->part, LABEL_KEY, string_intern(&w->arena, &w->strings, key));
    put_number(&w->part, LABEL_TEXT, string_intern(&w->arena, &w->strings, text));
    put_message(out, SAMPLE_LABEL, &w->part);
}

/* Numbers go as text, since pprof loses a numeric label of 0. */
static struct bytes encode_labels(struct writer *w, const struct context *context)
{
    OUT_TO_MEMORY(all);
    const struct {
        const char *key;
        int32_t number;
    } numbers[] = {{"pid", context->pid}, {"tid", context->tid}, {"cpu", context->cpu}};
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        if (numbers[i].number >= 0)
            put_label(w, &all, bytes_of(numbers[i].key),
                      bytes_of(arena_printf(&w->arena, "%" PRId32, numbers[i].number)));
    put_label(w, &all, bytes_of("process"),
              bytes_of(profile_get_text(w->profile, context->process)));
    put_label(w, &all, bytes_of("thread"), bytes_of(profile_get_text(w->profile, context->thread)));
    struct bytes rest = bytes_of(profile_get_text(w->profile, context->labels));
    for (struct bytes line; scan_line(&rest, &line);) {
        struct bytes key = scan_until(&line, '=');
        put_label(w, &all, key, line);
    }
    return (struct bytes){
        (const uint8_t *)arena_copy(&w->arena, out_contents(&all).start, all.size), all.size};
}

/* The sample's locations are in `w->part`, and its values in `w->values`. */
static void put_sample(struct writer *w, uint32_t context)
{
    put_message(&w->item, SAMPLE_LOCATIONS, &w->part);
    for (uint32_t i = 0; i < w->profile->metrics.count; i++)
        out_varint(&w->part, (uint64_t)w->values[i]);
    put_message(&w->item, SAMPLE_VALUES, &w->part);
    if (context != NONE) {
        if (!w->labels[context].start)
            w->labels[context] = encode_labels(w, &w->profile->contexts.at[context]);
        out_write(&w->item, w->labels[context].start, w->labels[context].size);
    }
    put_message(&w->file, PROFILE_SAMPLE, &w->item);
}

static void put_stack(struct writer *w, uint32_t context, uint32_t stack)
{
    bool any = false;
    for (uint32_t i = 0; i < w->profile->metrics.count; i++)
        any |= w->values[i] != 0;
    if (!any || !view_keeps_stack(w->view, stack))
        return;
    for (; stack != NONE; stack = w->profile->stacks.at[stack].parent) {
        const struct stack *node = &w->profile->stacks.at[stack];
        /* As in a report, a hidden function with no caller keeps its own cost. */
        if (view_outer_row(w->view, node->location) == NONE &&
            (node->parent != NONE || w->part.size))
            continue;
        w->location_used[node->location] = true;
        out_varint(&w->part, node->location + 1U);
    }
    put_sample(w, context);
}

/* The value of `sample` in the runs whose stacks are written as they were recorded. */
static int64_t get_recorded_value(const struct writer *w, uint32_t metric, uint32_t sample)
{
    const struct column *column = &w->profile->metrics.at[metric].samples;
    if (!w->estimated_classes[metric])
        return column_get_total(column, sample);
    int64_t value = 0;
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++) {
        value_vec totals = profile_get_class_totals(w->profile, column, run_class);
        if (!(w->estimated_classes[metric] >> run_class & 1) && sample < totals.count)
            value = add_saturating(value, totals.at[sample]);
    }
    return value;
}

static void put_recorded_samples(struct writer *w)
{
    const struct profile *profile = w->profile;
    struct groups parts =
        VEC_GROUP_BY(&w->arena, profile->symbols.splits, bin_stack, profile->stacks.count);
    double *carries = NEW(&w->arena, double, profile->metrics.count);
    for (uint32_t id = 0; id < profile->samples.count; id++) {
        const struct sample *sample = &profile->samples.at[id];
        if (!view_keeps_context(w->view, sample->context))
            continue;
        uint32_t part = parts.start[sample->stack], end = parts.start[sample->stack + 1];
        do {
            const struct split *split =
                part < end ? &profile->symbols.splits.at[parts.members[part]] : nullptr;
            for (uint32_t i = 0; i < profile->metrics.count; i++) {
                int64_t value = get_recorded_value(w, i, id);
                w->values[i] = split && value
                                   ? round_carrying((double)value * split->share, &carries[i])
                                   : value;
            }
            put_stack(w, sample->context, split ? split->part_stack : sample->stack);
        } while (++part < end);
    }
}

/* Estimated stacks are of functions, which take the location ids after the profile's own. */
static void put_estimated_samples(struct writer *w, const struct view *part)
{
    const uint32_t metric = part->metric;
    SCRATCH(scratch);
    struct tree tree;
    tree_build(&tree, &scratch, part);
    double *carries = NEW(&scratch, double, w->view->rows.count);
    memset(w->values, 0, w->profile->metrics.count * sizeof *w->values);
    VEC_EACH (leaf, tree.nodes) {
        w->values[metric] = leaf->self != 0 ? round_carrying(leaf->self, &carries[leaf->row]) : 0;
        if (!w->values[metric])
            continue;
        for (const struct tree_node *node = leaf; node;
             node = node->parent == NONE ? nullptr : &tree.nodes.at[node->parent]) {
            w->row_used[node->row] = true;
            out_varint(&w->part, (uint64_t)w->profile->locations.count + node->row + 1);
        }
        put_sample(w, NONE);
    }
}

static void put_samples(struct writer *w)
{
    uint32_t chosen = w->view->metric;
    bool any_estimated = false;
    for (uint32_t i = 0; w->profile->arcs.count && i < w->profile->metrics.count; i++) {
        view_set_metric(w->view, i);
        VIEW_PARTS(parts);
        view_split_by_class(w->view, &parts);
        for (const struct view *part = parts.at; part < parts.at + parts.count; part++) {
            if (!view_has_arc_totals(part))
                continue;
            w->estimated_classes[i] |= part->profile->run_classes;
            any_estimated = true;
            put_estimated_samples(w, part);
        }
    }
    if (w->view->metric != chosen)
        view_set_metric(w->view, chosen);
    put_recorded_samples(w);
    if (any_estimated)
        put_text(w, &w->file, PROFILE_COMMENT,
                 w->profile->run_classes & get_method_classes(INCLUSIVE_STACKS)
                     ? PPROF_CAVEAT "some " ESTIMATED_STACKS
                     : PPROF_CAVEAT ESTIMATED_STACKS);
}

/* Offsets need a mapping. Linked addresses have the stand-in for one, which starts and ends at 0.
 */
static uint64_t mapping_start(const struct module *module)
{
    return module->addressing == ADDRESS_FILE_OFFSET && !module->bias ? (uint64_t)1 << 32 : 0;
}

static uint64_t pprof_address(const struct module *module, uint64_t address)
{
    if (mapping_start(module))
        return address - module->low + mapping_start(module);
    bool can_be_said = module->file || module->addressing == ADDRESS_LINK_TIME ||
                       module->addressing == ADDRESS_NONE;
    return can_be_said ? address - module->bias : 0;
}

static void put_location(struct writer *w, uint64_t id, uint32_t module, uint64_t address,
                         struct frame frame)
{
    const struct profile *profile = w->profile;
    w->module_used[module] = true;
    put_number(&w->item, LOCATION_ID, id);
    put_number(&w->item, LOCATION_MAPPING, module + 1U);
    put_number(&w->item, LOCATION_ADDRESS, pprof_address(&profile->modules.at[module], address));
    while (profile->functions.at[frame.function].linkage != LINKAGE_NO_SYMBOL) {
        w->function_used[frame.function] = w->module_named[module] = true;
        put_number(&w->part, LINE_FUNCTION, frame.function + 1U);
        /* The format has a file for each function, and none for each line. */
        if (frame.file == profile->functions.at[frame.function].file)
            put_number(&w->part, LINE_NUMBER, frame.line);
        put_message(&w->item, LOCATION_LINE, &w->part);
        if (frame.inlined_into == NONE)
            break;
        frame = profile->frames.at[frame.inlined_into];
    }
    put_message(&w->file, PROFILE_LOCATION, &w->item);
}

static void put_locations(struct writer *w)
{
    const struct profile *profile = w->profile;
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.at[id];
        if (w->location_used[id])
            put_location(w, id + 1U, location->module, location->address,
                         profile->frames.at[profile_get_symbols(profile, id)->frame]);
        uint32_t row = view_outer_row(w->view, id);
        if (row == NONE || !w->row_used[row])
            continue;
        w->row_used[row] = false;
        struct frame entry = {w->view->rows.at[row].function, .inlined_into = NONE};
        entry.file = profile->functions.at[entry.function].file;
        entry.line = profile->functions.at[entry.function].line;
        put_location(w, (uint64_t)profile->locations.count + row + 1, location->module,
                     location->address, entry);
    }
}

/* Returns a path from which a reader derives the module's name again, or else the name. */
static const char *get_mapping_path(const struct profile *profile, const struct module *module)
{
    const char *name = profile_get_text(profile, module->name);
    const char *recorded_path = profile_get_text(profile, module->path);
    const char *path = module->file ? profile_get_text(profile, module->file) : recorded_path;
    if (strcmp(path_base(path), name) == 0)
        return path;
    return path_base(name) != name && path_has_suffix(recorded_path, name) ? recorded_path : name;
}

static void put_mapping(struct writer *w, uint32_t id)
{
    const struct module *module = &w->profile->modules.at[id];
    const char *build_id =
        profile_get_text(w->profile, module->binary_id ? module->binary_id : module->build_id);
    uint64_t start = mapping_start(module);
    put_number(&w->item, MAPPING_ID, id + 1U);
    put_number(&w->item, MAPPING_START, start);
    put_number(&w->item, MAPPING_LIMIT, start ? start + module->high - module->low : 0);
    put_number(&w->item, MAPPING_OFFSET, start ? module->low : 0);
    put_text(w, &w->item, MAPPING_PATH, get_mapping_path(w->profile, module));
    put_text(w, &w->item, MAPPING_BUILD_ID, strchr(build_id, '-') ? "" : build_id);
    /* Or pprof would name the code again, from whatever file it finds at the path. */
    put_number(&w->item, MAPPING_HAS_FUNCTIONS,
               w->module_named[id] || module->file || module->rejected);
    for (unsigned field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINES; field++)
        put_number(&w->item, field, !!(module->flags & MODULE_HAS_LINES));
    put_message(&w->file, PROFILE_MAPPING, &w->item);
}

static void put_functions_and_mappings(struct writer *w)
{
    const struct profile *profile = w->profile;
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.at[id];
        if (!w->function_used[id])
            continue;
        put_number(&w->item, FUNCTION_ID, id + 1U);
        put_text(w, &w->item, FUNCTION_NAME, names_get_function(w->view->names, id));
        put_string(w, &w->item, FUNCTION_SYMBOL, function->name);
        put_string(w, &w->item, FUNCTION_FILE, function->file ? function->file : function->scope);
        put_number(&w->item, FUNCTION_LINE,
                   function->declaration_line ? function->declaration_line : function->line);
        put_message(&w->file, PROFILE_FUNCTION, &w->item);
    }
    /* The first mapping is taken for the program. */
    SCRATCH(scratch);
    const struct coverage coverage = coverage_build(w->view, &scratch);
    const string_id program = find_program_name(w->view, &coverage);
    for (unsigned pass = 0; pass < 3; pass++)
        for (uint32_t id = 0; id < profile->modules.count; id++) {
            const struct module *module = &profile->modules.at[id];
            const unsigned rank = module->flags & MODULE_IS_MAIN ? 0
                                  : module->name == program      ? 1
                                                                 : 2;
            if (w->module_used[id] && rank == pass)
                put_mapping(w, id);
        }
}

static void put_description(struct writer *w)
{
    const struct profile *profile = w->profile;
    int64_t start_ns = 0, duration_ns = 0, period_ns = profile_get_period_ns(profile);
    VEC_EACH (run, profile->runs) {
        start_ns =
            !start_ns || (run->start_ns && run->start_ns < start_ns) ? run->start_ns : start_ns;
        duration_ns = add_saturating(duration_ns, run->duration_ns);
    }
    put_number(&w->file, PROFILE_TIME, (uint64_t)start_ns);
    put_number(&w->file, PROFILE_DURATION, (uint64_t)duration_ns);
    if (period_ns)
        put_value_type(w, PROFILE_PERIOD_TYPE, METRIC_CPU, UNIT_NANOSECONDS);
    put_number(&w->file, PROFILE_PERIOD, (uint64_t)period_ns);
    put_string(w, &w->file, PROFILE_DEFAULT_TYPE, view_metric(w->view)->name);
    const note_vec notes = profile_notes(profile, &w->arena);
    VEC_EACH (note, notes)
        if (note->severity == SEVERITY_HEADER)
            put_text(w, &w->file, PROFILE_COMMENT,
                     arena_printf(&w->arena, PPROF_CAVEAT "%s", note->text));

    /* Frames that have no name yet may still have to be dropped. */
    struct context rules = profile->contexts.count ? profile->contexts.at[0] : (struct context){};
    VEC_EACH (context, profile->contexts)
        if (context->drop_frames != rules.drop_frames || context->keep_frames != rules.keep_frames)
            return;
    put_string(w, &w->file, PROFILE_DROP_FRAMES, rules.drop_frames);
    put_string(w, &w->file, PROFILE_KEEP_FRAMES, rules.keep_frames);
}

pk_error *export_pprof(struct view *view, struct out *out)
{
    enum { GZIP_LEVEL = 3 };
    const struct profile *profile = view->profile;
    struct writer w = {.view = view, .profile = profile};
    ARENA_GUARD(&w.arena);
    OUT_GUARD(&w.file);
    OUT_GUARD(&w.item);
    OUT_GUARD(&w.part);
    w.estimated_classes = NEW(&w.arena, unsigned, profile->metrics.count);
    w.values = NEW(&w.arena, int64_t, profile->metrics.count);
    w.location_used = NEW(&w.arena, bool, profile->locations.count);
    w.row_used = NEW(&w.arena, bool, view->rows.count);
    w.function_used = NEW(&w.arena, bool, profile->functions.count);
    w.module_used = NEW(&w.arena, bool, profile->modules.count);
    w.module_named = NEW(&w.arena, bool, profile->modules.count);
    w.labels = NEW(&w.arena, struct bytes, profile->contexts.count);

    VEC_EACH (metric, profile->metrics)
        put_value_type(&w, PROFILE_SAMPLE_TYPE, profile_get_text(profile, metric->name),
                       profile_get_text(profile, metric->unit));
    put_samples(&w);
    put_locations(&w);
    put_functions_and_mappings(&w);
    put_description(&w);
    for (uint32_t id = 0; id < w.strings.count; id++)
        put_bytes(&w.file, PROFILE_STRING, bytes_of(string_text(&w.strings, id)));

    struct bytes gzip = deflate_bytes(&w.arena, out_contents(&w.file), WRAPPING_GZIP, GZIP_LEVEL);
    out_write(out, gzip.start, gzip.size);
    return nullptr;
}
