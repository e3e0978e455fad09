/* profile.proto. Its tables come in any order, so they are listed first and decoded afterwards. */
#include "pprof.h"

#include "pprof_fields.h"
#include "protobuf.h"
#include "scan.h"

enum { FIELDS = 16, VALUES_MAX = 256, INLINE_DEPTH_MAX = 1024 };

/* The numeric fields of a message, by field number. */
struct numbers {
    uint64_t at[FIELDS];
};

struct span {
    size_t start, end;
};

typedef VEC(struct span) span_vec;

/* From an id to a position in its table. Nearly every writer counts from 1. */
struct ids {
    uint32_t counted; /* the ids from 1 to this are in order */
    number_map others;
};

struct value_type {
    uint32_t metric;
    int64_t scale;
};

struct named_function {
    string_id name, file;
    uint32_t line;
    uint32_t module, function; /* what it was last made into */
};

/* A location is checked against a binary only where it is a caller, so it may be needed twice. */
struct pending_location {
    struct location location;
    uint32_t by_role[2];
};

struct reader {
    struct profile_builder *builder;
    struct arena arena;
    struct cursor in;
    struct numbers top;
    span_vec tables[PROFILE_COMMENT + 1];
    uint32_t *strings;
    VEC(struct value_type) types;
    VEC(struct mapping) mappings;
    VEC(struct named_function) functions;
    VEC(struct pending_location) locations;
    struct ids mapping_ids, function_ids, location_ids;
    struct context plain; /* of a sample without labels */
    number_map contexts;  /* by the hash of the labels */
    index_vec stack;
    span_vec parts;
    struct sample_batch batch;
    VEC(int64_t) values; /* of the samples in the batch */
};

static bool is_message(uint32_t number)
{
    return number <= PROFILE_FUNCTION || number == PROFILE_PERIOD_TYPE;
}

static bool looks_right(const struct cursor *in, const struct field *field)
{
    if (!is_message(field->number))
        return field->number == PROFILE_COMMENT ||
               field->type == (field->number == PROFILE_STRING ? WIRE_BYTES : WIRE_VARINT);
    struct cursor inner = protobuf_enter(in, field);
    for (struct field part; protobuf_next(&inner, &part);)
        if (part.number >= FIELDS || (part.type != WIRE_VARINT && part.type != WIRE_BYTES))
            return false;
    return field->type == WIRE_BYTES && !inner.failed;
}

/* There is no magic number, and `data` may be only the start of the file. */
static bool proto_detect(struct bytes data)
{
    struct cursor in = {.data = data};
    unsigned messages = 0;
    bool has_strings = false;
    for (struct field field; messages < 8 && protobuf_next(&in, &field);) {
        bool is_first_string = field.number == PROFILE_STRING && !has_strings;
        if (field.number < FIELDS ? !looks_right(&in, &field) : !messages)
            return false;
        if (is_first_string && field.bytes.size)
            return false;
        has_strings |= is_first_string;
        messages += is_message(field.number) || is_first_string;
    }
    return messages >= 2 && (!in.failed || in.bytes_wanted);
}

static struct cursor enter(const struct reader *r, struct span span)
{
    return (struct cursor){.data = {r->in.data.start, span.end}, .offset = span.start};
}

static void fail(struct reader *r, struct span span, const char *what)
{
    struct cursor in = enter(r, span);
    cursor_fail(&in, what, 0);
    protobuf_leave(&r->in, &in);
}

static struct span span_of(const struct cursor *in, const struct field *field)
{
    return (struct span){in->offset - field->bytes.size, in->offset};
}

/* Nested messages go in `r->parts`, if asked for. */
static struct numbers read_numbers(struct reader *r, struct span span, uint32_t nested)
{
    struct numbers numbers = {};
    struct cursor in = enter(r, span);
    for (struct field field; protobuf_next(&in, &field);) {
        if (field.number == nested)
            VEC_PUSH(&r->arena, r->parts, span_of(&in, &field));
        else if (field.number < FIELDS)
            numbers.at[field.number] = field.value;
    }
    protobuf_leave(&r->in, &in);
    return numbers;
}

static string_id string_at(struct reader *r, struct span referrer, uint64_t index)
{
    const span_vec *strings = &r->tables[PROFILE_STRING];
    if (index >= strings->count) {
        fail(r, referrer, "string index");
        return 0;
    }
    struct span span = strings->at[index];
    if (r->strings[index] == NONE)
        r->strings[index] = builder_intern_bytes(
            r->builder, bytes_slice(r->in.data, span.start, span.end - span.start));
    return r->strings[index];
}

static const char *text_at(struct reader *r, struct span referrer, uint64_t index)
{
    string_id id = string_at(r, referrer, index);
    return builder_get_text(r->builder, id);
}

static inline uint32_t ids_find(const struct ids *ids, uint64_t id)
{
    return id - 1 < ids->counted ? (uint32_t)(id - 1) : map_get(&ids->others, id);
}

static void ids_add(struct reader *r, struct ids *ids, struct span span, uint64_t id)
{
    uint32_t position = ids->counted + ids->others.count;
    if (!id || ids_find(ids, id) != NONE)
        fail(r, span, "id, which is 0 or used twice");
    else if (id == ids->counted + 1U && !ids->others.count)
        ids->counted++;
    else
        *map_slot(&r->arena, &ids->others, id) = position;
}

static pk_error *list_tables(struct reader *r)
{
    size_t sample_count = 0;
    for (struct field field; protobuf_next(&r->in, &field);) {
        if (field.number == PROFILE_TIME && field.value && r->top.at[PROFILE_TIME])
            return error_create(PK_ERROR_FORMAT,
                                "offset 0x%zx: a second profile follows the first. Give them as "
                                "separate files, and they are merged",
                                r->in.offset);
        if (field.number >= FIELDS)
            continue;
        r->top.at[field.number] = field.value;
        sample_count += field.number == PROFILE_SAMPLE;
        if (field.number <= PROFILE_COMMENT && field.number != PROFILE_SAMPLE)
            VEC_PUSH(&r->arena, r->tables[field.number], span_of(&r->in, &field));
    }
    TRY(cursor_error(&r->in));
    const span_vec *strings = &r->tables[PROFILE_STRING];
    if (!strings->count || strings->at[0].start != strings->at[0].end)
        return error_create(PK_ERROR_TRUNCATED, "offset 0x%zx: the string table is missing",
                            r->in.offset);
    pprof_expect_stacks(r->builder, sample_count);
    r->strings = arena_indexes(&r->arena, strings->count);
    if (r->tables[PROFILE_SAMPLE_TYPE].count > VALUES_MAX)
        return error_create(PK_ERROR_LIMIT, "more than %d types of value", VALUES_MAX);
    return nullptr;
}

/* Captures in different units of one kind can then be added. */
static const char *base_unit(const char *unit, int64_t *scale)
{
    static const struct {
        const char *name, *base;
        int64_t scale;
    } units[] = {{"", UNIT_COUNT, 1},
                 {"ns", UNIT_NANOSECONDS, 1},
                 {"us", UNIT_NANOSECONDS, 1000},
                 {"microseconds", UNIT_NANOSECONDS, 1000},
                 {"ms", UNIT_NANOSECONDS, 1000000},
                 {"milliseconds", UNIT_NANOSECONDS, 1000000},
                 {"seconds", UNIT_NANOSECONDS, 1000000000},
                 {"kilobytes", UNIT_BYTES, 1 << 10},
                 {"megabytes", UNIT_BYTES, 1 << 20}};
    *scale = 1;
    for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
        if (strcmp(unit, units[i].name) == 0) {
            *scale = units[i].scale;
            return units[i].base;
        }
    }
    return unit;
}

static void read_value_types(struct reader *r)
{
    struct profile_builder *builder = r->builder;
    string_id wanted = string_at(r, (struct span){}, r->top.at[PROFILE_DEFAULT_TYPE]);
    uint32_t chosen = NONE, last = NONE;
    bool has_samples = false;
    VEC_EACH (span, r->tables[PROFILE_SAMPLE_TYPE])
        has_samples |= strcmp(text_at(r, *span, read_numbers(r, *span, 0).at[VALUE_TYPE_NAME]),
                              METRIC_SAMPLES) == 0;
    VEC_EACH (span, r->tables[PROFILE_SAMPLE_TYPE]) {
        struct numbers fields = read_numbers(r, *span, 0);
        struct value_type type;
        const char *name = text_at(r, *span, fields.at[VALUE_TYPE_NAME]);
        const char *unit = base_unit(text_at(r, *span, fields.at[VALUE_TYPE_UNIT]), &type.scale);
        bool sampled = has_samples && (!strcmp(name, METRIC_SAMPLES) || !strcmp(name, METRIC_CPU));
        type.metric = builder_intern_metric(builder, *name ? name : "value", unit,
                                            sampled ? METRIC_SAMPLES : nullptr);
        VEC_EACH (earlier, r->types)
            if (earlier->metric == type.metric)
                type.metric = builder_intern_metric(
                    builder, arena_printf(&r->arena, "%s_%" PRIu32, name, r->types.count + 1), unit,
                    nullptr);
        VEC_PUSH(&r->arena, r->types, type);
        last = type.metric;
        if (wanted && string_at(r, *span, fields.at[VALUE_TYPE_NAME]) == wanted)
            chosen = last;
    }
    builder_get_run(builder)->default_metric = chosen != NONE ? chosen : last;
}

static void read_description(struct reader *r)
{
    struct profile_builder *builder = r->builder;
    builder_get_run(builder)->start_ns = (int64_t)r->top.at[PROFILE_TIME];
    builder_get_run(builder)->duration_ns = MAX((int64_t)r->top.at[PROFILE_DURATION], 0);
    VEC_EACH (span, r->tables[PROFILE_PERIOD_TYPE]) {
        int64_t scale, period = MAX((int64_t)r->top.at[PROFILE_PERIOD], 0);
        const char *unit = text_at(r, *span, read_numbers(r, *span, 0).at[VALUE_TYPE_UNIT]);
        if (strcmp(base_unit(unit, &scale), UNIT_NANOSECONDS) == 0)
            builder_get_run(builder)->period_ns = multiply_saturating(period, scale);
    }
    VEC_EACH (span, r->tables[PROFILE_COMMENT]) {
        for (struct cursor in = enter(r, *span); cursor_left(&in);) {
            struct bytes text = bytes_of(text_at(r, *span, protobuf_varint(&in, "comment")));
            bool is_caveat = scan_literal(&text, PPROF_CAVEAT);
            text = bytes_slice(text, 0, 1000);
            if (is_caveat)
                builder_add_diagnostic(builder, SEVERITY_HEADER, "%.*s", BYTES_PRINTF(text));
            else
                builder_add_metadata(builder, "comment", "%.*s", BYTES_PRINTF(text));
        }
    }
    r->plain = CONTEXT_UNKNOWN;
    r->plain.drop_frames = string_at(r, (struct span){}, r->top.at[PROFILE_DROP_FRAMES]);
    r->plain.keep_frames = string_at(r, (struct span){}, r->top.at[PROFILE_KEEP_FRAMES]);
}

static struct mapping make_mapping(struct locator *locator, const struct file_mapping *file)
{
    struct profile_builder *builder = locator->builder;
    struct bytes anchor = file->path;
    struct module module = {.path = builder_intern_bytes(builder, file->path),
                            .build_id = file->build_id,
                            .addressing = ADDRESS_LINK_TIME};
    if (scan_literal(&anchor, "[kernel.kallsyms]") && anchor.size) {
        module.addressing = ADDRESS_SYMBOL_OFFSET;
        module.base_symbol = builder_intern_bytes(builder, anchor);
        module.kind = MODULE_KERNEL;
        module.path = builder_intern_string(builder, "[kernel.kallsyms]");
    } else if (file->start || file->offset || (file->end && file->end != UINT64_MAX)) {
        return mapping_of_file(locator, file);
    } else if (bytes_start_with(file->path, "[") && !file->build_id) {
        module.addressing = ADDRESS_NONE;
    }
    return (struct mapping){file->start, file->end, 0, builder_intern_module(builder, module)};
}

static void read_mappings(struct reader *r)
{
    struct locator locator = {.builder = r->builder};
    VEC_EACH (span, r->tables[PROFILE_MAPPING]) {
        struct numbers fields = read_numbers(r, *span, 0);
        struct file_mapping file = {.start = fields.at[MAPPING_START],
                                    .end = fields.at[MAPPING_LIMIT],
                                    .offset = fields.at[MAPPING_OFFSET],
                                    .path = bytes_of(text_at(r, *span, fields.at[MAPPING_PATH])),
                                    .build_id = string_at(r, *span, fields.at[MAPPING_BUILD_ID])};
        ids_add(r, &r->mapping_ids, *span, fields.at[MAPPING_ID]);
        VEC_PUSH(&r->arena, r->mappings, make_mapping(&locator, &file));
    }
    if (r->mappings.count)
        builder_mark_main_module(r->builder, r->mappings.at[0].module);
}

static void read_functions(struct reader *r)
{
    VEC_EACH (span, r->tables[PROFILE_FUNCTION]) {
        struct numbers fields = read_numbers(r, *span, 0);
        /* The plain name may have lost its parameters, and with them what tells overloads apart. */
        const char *symbol = text_at(r, *span, fields.at[FUNCTION_SYMBOL]);
        string_id name = string_at(r, *span, fields.at[FUNCTION_NAME]);
        if (!name || (symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R')))
            name = string_at(r, *span, fields.at[FUNCTION_SYMBOL]);
        ids_add(r, &r->function_ids, *span, fields.at[FUNCTION_ID]);
        VEC_PUSH(&r->arena, r->functions,
                 {name, string_at(r, *span, fields.at[FUNCTION_FILE]),
                  (uint32_t)fields.at[FUNCTION_LINE], NONE});
    }
}

static uint32_t function_in(struct profile_builder *builder, struct named_function *named,
                            uint32_t module)
{
    if (named->module != module) {
        named->module = module;
        named->function = builder_intern_named_function(builder, module, named->name, named->file);
        if (!builder->profile.functions.at[named->function].line)
            builder_edit_function(builder, named->function)->line = named->line;
    }
    return named->function;
}

/* The lines in `r->parts` run from the innermost inlined function to the real one. */
static uint32_t read_lines(struct reader *r, uint32_t module)
{
    uint32_t frame = NONE;
    for (uint32_t i = r->parts.count, depth = 0; i-- && depth++ < INLINE_DEPTH_MAX;) {
        struct numbers fields = read_numbers(r, r->parts.at[i], 0);
        uint32_t index = ids_find(&r->function_ids, fields.at[LINE_FUNCTION]);
        if (index == NONE && fields.at[LINE_FUNCTION])
            fail(r, r->parts.at[i], "function id");
        if (index == NONE || !r->functions.at[index].name)
            continue;
        struct named_function *named = &r->functions.at[index];
        uint32_t line = fields.at[LINE_NUMBER] <= INT32_MAX ? (uint32_t)fields.at[LINE_NUMBER] : 0;
        frame =
            builder_intern_frame(r->builder, (struct frame){function_in(r->builder, named, module),
                                                            named->file, line, frame});
    }
    return frame;
}

static void read_locations(struct reader *r)
{
    /* With neither mappings nor names, the addresses can only be those of a program's symbols. */
    struct mapping unmapped = {.module =
                                   r->mappings.count || r->functions.count
                                       ? builder_intern_module(r->builder, (struct module){})
                                       : pprof_unnamed_program(&(struct locator){r->builder})};
    VEC_EACH (span, r->tables[PROFILE_LOCATION]) {
        r->parts.count = 0;
        struct numbers fields = read_numbers(r, *span, LOCATION_LINE);
        uint32_t index = ids_find(&r->mapping_ids, fields.at[LOCATION_MAPPING]);
        struct mapping mapping = index != NONE ? r->mappings.at[index] : unmapped;
        uint64_t address = fields.at[LOCATION_ADDRESS];
        struct location location = {.address =
                                        address ? address - mapping.start + mapping.offset : 0,
                                    .module = mapping.module,
                                    .presymbolized_frame = read_lines(r, mapping.module)};
        ids_add(r, &r->location_ids, *span, fields.at[LOCATION_ID]);
        VEC_PUSH(&r->arena, r->locations, {location, {NONE, NONE}});
    }
}

static uint32_t intern_location(struct reader *r, struct pending_location *pending, bool is_caller)
{
    bool is_call = is_caller && pending->location.presymbolized_frame == NONE;
    pending->location.kind = is_call ? LOCATION_RETURN : LOCATION_CODE;
    return pending->by_role[is_caller] = builder_intern_location(r->builder, pending->location);
}

static void read_stack(struct reader *r, struct cursor in)
{
    VEC_RESERVE(&r->arena, r->stack, r->stack.count + MIN(cursor_left(&in), STACK_DEPTH_MAX));
    /* Local copies stay in registers. */
    const struct ids ids = r->location_ids;
    struct pending_location *locations = r->locations.at;
    uint32_t *stack = r->stack.at, depth = r->stack.count;
    while (cursor_left(&in)) {
        uint32_t index = ids_find(&ids, protobuf_varint(&in, "location id"));
        if (index == NONE || depth == STACK_DEPTH_MAX) {
            cursor_fail(&in, index == NONE ? "location id" : "stack depth", 0);
            break;
        }
        uint32_t location = locations[index].by_role[depth > 0];
        stack[depth] =
            location != NONE ? location : intern_location(r, &locations[index], depth > 0);
        depth++;
    }
    r->stack.count = depth;
    protobuf_leave(&r->in, &in);
}

static bool is_one_of(const char *key, const char *first, const char *second)
{
    return strcmp(key, first) == 0 || strcmp(key, second) == 0;
}

/* The format has no field for who ran, so writers use labels. */
static bool take_identity(struct profile_builder *builder, struct context *context, const char *key,
                          const char *value)
{
    int32_t *number = is_one_of(key, "tid", "thread_id")    ? &context->tid
                      : is_one_of(key, "pid", "process_id") ? &context->pid
                      : is_one_of(key, "cpu", "cpu_id")     ? &context->cpu
                                                            : nullptr;
    struct bytes digits = bytes_of(value);
    uint64_t id;
    if (number && scan_decimal(&digits, &id) && !digits.size && id <= INT32_MAX)
        *number = (int32_t)id;
    else if (is_one_of(key, "thread", "thread_name") || strcmp(key, "thread_comm") == 0)
        context->thread = builder_intern_string(builder, value);
    else if (is_one_of(key, "process", "comm"))
        context->process = builder_intern_string(builder, value);
    else
        return false;
    return true;
}

static uint32_t read_labels(struct reader *r)
{
    enum { LABELS_SIZE_MAX = 4096 };
    SCRATCH(scratch);
    struct context context = r->plain;
    const char *labels = "";
    VEC_EACH (span, r->parts) {
        struct numbers fields = read_numbers(r, *span, 0);
        const char *key = text_at(r, *span, fields.at[LABEL_KEY]);
        const char *value = fields.at[LABEL_TEXT] ? text_at(r, *span, fields.at[LABEL_TEXT])
                                                  : arena_printf(&scratch, "%" PRId64,
                                                                 (int64_t)fields.at[LABEL_NUMBER]);
        if (!take_identity(r->builder, &context, key, value) && strlen(labels) < LABELS_SIZE_MAX)
            labels = arena_printf(&scratch, "%s%s%.256s=%.1024s", labels, *labels ? "\n" : "", key,
                                  value);
    }
    context.labels = builder_intern_string(r->builder, labels);
    return builder_intern_context(r->builder, context);
}

static void add_batch(struct reader *r)
{
    const int64_t *value = r->values.at;
    uint32_t count = builder_intern_sample_batch(r->builder, &r->batch);
    for (uint32_t i = 0; i < count; i++)
        VEC_EACH (type, r->types)
            builder_add_sample_value(r->builder, type->metric, r->batch.samples[i],
                                     multiply_saturating(*value++, type->scale), NO_TIME);
    r->values.count = 0;
}

static void read_sample(struct reader *r, struct span span)
{
    uint32_t first_value = r->values.count;
    uint64_t labels_hash = 0;
    r->stack.count = r->parts.count = 0;
    struct cursor in = enter(r, span);
    for (struct field field; protobuf_next(&in, &field);) {
        struct cursor inner = protobuf_enter(&in, &field);
        if (field.number == SAMPLE_LOCATIONS) {
            read_stack(r, inner);
        } else if (field.number == SAMPLE_LABEL) {
            VEC_PUSH(&r->arena, r->parts, span_of(&in, &field));
            labels_hash = hash_mix(labels_hash, hash_bytes(field.bytes));
        }
        while (field.number == SAMPLE_VALUES && cursor_left(&inner))
            VEC_PUSH(&r->arena, r->values, (int64_t)protobuf_varint(&inner, "value"));
        protobuf_leave(&in, &inner);
    }
    protobuf_leave(&r->in, &in);
    if (r->values.count - first_value != r->types.count)
        fail(r, span, "number of values in a sample");
    if (r->in.failed)
        return;
    uint32_t *context = map_slot(&r->arena, &r->contexts, labels_hash);
    if (*context == NONE)
        *context = read_labels(r);
    if (sample_batch_add(r->builder, &r->arena, &r->batch, *context, &r->stack))
        add_batch(r);
}

static pk_error *read_profile(struct reader *r)
{
    static void (*const steps[])(struct reader *) = {read_value_types, read_description,
                                                     read_mappings, read_functions, read_locations};
    TRY(list_tables(r));
    for (size_t i = 0; i < ARRAY_SIZE(steps) && !r->in.failed; i++)
        steps[i](r);
    struct cursor in = {.data = r->in.data};
    for (struct field field; !r->in.failed && protobuf_next(&in, &field);)
        if (field.number == PROFILE_SAMPLE)
            read_sample(r, span_of(&in, &field));
    if (r->batch.count)
        add_batch(r);
    return cursor_error(&r->in);
}

static pk_error *proto_read(const struct capture *capture, struct profile_builder *builder)
{
    struct reader r = {.builder = builder, .in = {.data = capture->data}};
    ARENA_GUARD(&r.arena);
    pk_error *error = read_profile(&r);
    return error_advise(error, "A profile.proto can be read only whole: copy it again, as binary");
}

const struct format format_pprof = {
    .name = "pprof", .detect = proto_detect, .has_function_definitions = true, .read = proto_read};
