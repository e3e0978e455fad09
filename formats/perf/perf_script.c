/* A sample is a heading, "name pid/tid [cpu] seconds: period event:", and then its frames,
 * "address function+0x12 (module)": one on the same line, or a line each, innermost first. */
#include "perf_script.h"

#include "named_frames.h"
#include "perf_event_identity.h"
#include "perf_waits.h"
#include "record_census.h"
#include "scan.h"
#include "tracepoint_format.h"

#define RECORD_PREFIX "PERF_RECORD_"

enum { EVENTS_MAX = 256, NAME_WORDS_MAX = 16 };

struct heading {
    struct bytes thread, event, rest;
    int32_t pid, tid, cpu;
    int64_t time_ns;
    uint64_t period; /* 0 if it is not shown */
    bool has_fields; /* `rest` is the text of a tracepoint, and not a frame */
};

struct text_frame {
    uint64_t address;
    struct bytes name, module;
};

struct event {
    uint64_t name_hash;
    /* Not part of the key. */
    uint32_t logical_event;
    enum { KIND_EVENT, KIND_CLOCK, KIND_SWITCH, KIND_WAIT } kind;
};

/* It must not be moved. */
struct reader {
    struct profile_builder *builder;
    struct bytes text;
    struct arena arena;
    struct sample_queue queue; /* for waits only */
    struct scheduler scheduler;
    struct record_census census;
    struct event_table table;
    TABLE(struct event) events;
    VEC(struct bytes) lines; /* the frames of one sample */
    number_map known_frames;
    index_vec locations, reversed_locations; /* the first is outermost first */
    byte_vec labels;
    int64_t first_time_ns; /* NO_TIME until the first sample or switch */
    bool has_switches, has_wait_samples;
};

static bool take_id(struct bytes *text, int32_t *out)
{
    int64_t id;
    bool found = scan_signed(text, &id) && id >= -1 && id <= INT32_MAX;
    *out = found ? (int32_t)id : -1;
    return found;
}

static bool take_time(struct bytes *text, int64_t *out)
{
    int64_t seconds;
    uint64_t fraction;
    if (!scan_signed(text, &seconds) || !bytes_start_with(*text, ".") || !scan_literal(text, "."))
        return false;
    size_t size = text->size;
    if (!scan_decimal(text, &fraction) || size - text->size > 9)
        return false;
    for (size_t digits = size - text->size; digits < 9; digits++)
        fraction *= 10;
    *out = add_saturating(multiply_saturating(seconds, 1000000000), (int64_t)fraction);
    return scan_literal(text, ":");
}

static bool parse_from_ids(struct bytes text, struct heading *out)
{
    if (!take_id(&text, &out->tid))
        return false;
    out->pid = out->cpu = -1;
    if (bytes_start_with(text, "/") && scan_literal(&text, "/")) {
        out->pid = out->tid;
        take_id(&text, &out->tid);
    }
    if (!text.size || !is_blank(text.start[0]) ||
        (scan_literal(&text, "[") && !(take_id(&text, &out->cpu) && scan_literal(&text, "]"))) ||
        !take_time(&text, &out->time_ns))
        return false;
    struct bytes rest = text, word = scan_word(&rest);
    if (scan_decimal(&word, &out->period) && !word.size)
        text = rest;
    else
        out->period = 0;
    rest = text;
    word = scan_word(&rest);
    bool has_event = word.size && word.start[word.size - 1] == ':';
    out->event = bytes_slice(word, 0, has_event ? word.size - 1 : 0);
    out->rest = scan_trim(has_event ? rest : text);
    return true;
}

/* A thread's name may hold blanks and digits, so each word is tried as the first after it. */
static bool parse_heading(struct bytes line, struct heading *out)
{
    struct bytes rest = line;
    for (unsigned words = 0; words < NAME_WORDS_MAX && rest.size; words++) {
        scan_word(&rest);
        out->thread = scan_trim(bytes_slice(line, 0, line.size - rest.size));
        if (parse_from_ids(rest, out))
            return true;
    }
    return false;
}

/* Names and modules may both hold parentheses, so the module is the group that ends the line. */
static bool parse_frame(struct bytes line, struct text_frame *out)
{
    if (!scan_hex(&line, &out->address) || (line.size && !is_blank(line.start[0])))
        return false;
    size_t open = line.size;
    for (int depth = 0; open && (depth || (open == line.size && line.start[open - 1] == ')'));) {
        open--;
        depth += (line.start[open] == ')') - (line.start[open] == '(');
    }
    bool has_module = open && open < line.size && is_blank(line.start[open - 1]);
    out->module = bytes_slice(line, open + 1, has_module ? line.size - open - 2 : 0);
    out->name = scan_trim(bytes_slice(line, 0, has_module ? open : line.size));
    const uint8_t *plus = memrchr(out->name.start, '+', out->name.size);
    size_t before = plus ? (size_t)(plus - out->name.start) : 0;
    if (before && plus[-1] == '[') /* simpleperf's "libx.so[+29c3f0]" */
        out->name.size = 0;
    else if (plus && bytes_start_with(bytes_from(out->name, before), "+0x"))
        out->name.size = before;
    return true;
}

static bool next_line(struct bytes *text, struct bytes *line, size_t *number)
{
    while (scan_line(text, line)) {
        ++*number;
        if (scan_trim(*line).size && line->start[0] != '#')
            return true;
    }
    return false;
}

/* Options such as --show-switch-events add a line for each record of a type. */
static bool is_record_line(const struct heading *heading)
{
    return bytes_start_with(heading->event.size ? heading->event : heading->rest, RECORD_PREFIX);
}

static bool script_detect(struct bytes data)
{
    struct bytes text = scan_without_mark(bytes_slice(data, 0, 1 << 20)), line;
    size_t number = 0;
    struct heading heading;
    struct text_frame frame;
    if (!next_line(&text, &line, &number) || !parse_heading(line, &heading))
        return false;
    return is_record_line(&heading) || (parse_frame(heading.rest, &frame) && frame.module.size) ||
           bytes_equal(heading.event, "sched:sched_switch") ||
           (next_line(&text, &line, &number) && is_blank(line.start[0]) &&
            parse_frame(line, &frame));
}

/* An event keeps its modifiers in its name, since an event that differs in them may follow. */
static struct event declare_event(struct reader *r, const struct heading *heading)
{
    const char *name = arena_copy(&r->arena, heading->event.start, heading->event.size);
    struct event_description description =
        perf_describe_event_name(&r->arena, *name ? name : "period");
    if (strcmp(description.name, PERF_OFF_CPU_EVENT) == 0)
        return (struct event){.logical_event = NONE, KIND_WAIT};
    const bool is_switch = perf_is_switch_event(description.name) && heading->period <= 1;
    if (perf_metric_names_pmu(r->builder->profile.plan.query_metric))
        perf_separate_pmu(&description);
    description.name = description.qualified_name;
    struct event_table *table = &r->table;
    const uint32_t id = event_table_add(table, description);
    const struct logical_event *logical = &table->events.at[id];
    table->primary = 0;
    if (logical->count_metric == NONE) {
        event_table_declare_count(table, r->builder, id);
        if (heading->period || is_switch) {
            event_table_declare_amount(table, r->builder, id, logical->count_metric);
            /* An alias also matches without its modifiers. */
            builder_set_metric_alias(r->builder, logical->amount_metric,
                                     builder_intern_string(r->builder, description.name));
        }
    }
    const bool is_clock = id == table->clock_event && logical->amount_metric != NONE;
    r->scheduler.has_cpu_time |= is_clock;
    return (struct event){.logical_event = id,
                          is_clock    ? KIND_CLOCK
                          : is_switch ? KIND_SWITCH
                                      : KIND_EVENT};
}

/* An inlined frame has the address of the one that it lies in, which perf sometimes leaves out. */
static void locate_frames(struct reader *r)
{
    uint64_t outer_address = 0;
    VEC_RESERVE(&r->arena, r->locations, r->lines.count);
    r->locations.count = 0;
    for (uint32_t i = r->lines.count; i--;) {
        struct text_frame frame;
        if (!parse_frame(r->lines.at[i], &frame))
            continue;
        bool is_inlined = bytes_equal(frame.module, "inlined");
        uint32_t outer = is_inlined && r->locations.count && frame.address == outer_address
                             ? r->locations.at[--r->locations.count]
                             : NONE;
        if (is_inlined) {
            const struct profile_builder *builder = r->builder;
            uint32_t module = outer == NONE ? NONE : builder->profile.locations.at[outer].module;
            frame.module =
                bytes_of(module == NONE
                             ? ""
                             : builder_get_text(builder, builder->profile.modules.at[module].path));
        }
        uint32_t *known =
            map_slot(&r->arena, &r->known_frames, hash_mix(hash_bytes(r->lines.at[i]), outer));
        if (*known == NONE)
            *known = named_frame_location(r->builder, frame.module, frame.name, outer);
        r->locations.at[r->locations.count++] = *known;
        outer_address = frame.address;
    }
}

/* Returns the time of `heading` from the start of the run, which it extends. */
static int64_t advance_time(struct reader *r, const struct heading *heading)
{
    /* perf prints a sum of waits with a synthetic timestamp, which is saturated here. */
    if (heading->time_ns == INT64_MAX)
        return NO_TIME;
    if (r->first_time_ns == NO_TIME)
        r->first_time_ns = MAX(heading->time_ns, 0);
    const int64_t time_ns = MAX(add_saturating(heading->time_ns, -r->first_time_ns), 0);
    struct run *run = builder_get_run(r->builder);
    run->duration_ns = MAX(run->duration_ns, time_ns);
    return time_ns;
}

/* Scans the next "name=value" word of a tracepoint's text. */
static bool scan_field(struct bytes *text, struct bytes *name, struct bytes *value)
{
    while ((*value = scan_word(text)).size) {
        const bool is_field = bytes_contain(*value, "=");
        *name = scan_until(value, '=');
        if (is_field && name->size)
            return true;
    }
    return false;
}

static uint32_t intern_context(struct reader *r, const struct heading *heading)
{
    struct profile_builder *builder = r->builder;
    struct context context = {heading->pid, heading->tid, heading->cpu,
                              .thread = builder_intern_bytes(builder, heading->thread)};
    if (builder_retains(builder, DIMENSION_TAGS) && heading->has_fields) {
        r->labels.count = 0;
        for (struct bytes text = heading->rest, name, value; scan_field(&text, &name, &value);)
            append_label(&r->arena, &r->labels, name, value);
        context.labels =
            builder_intern_bytes(builder, (struct bytes){r->labels.at, r->labels.count});
    }
    return builder_intern_context(builder, context);
}

static const index_vec *reverse_locations(struct reader *r)
{
    r->reversed_locations.count = 0;
    for (uint32_t i = r->locations.count; i--;)
        VEC_PUSH(&r->arena, r->reversed_locations, r->locations.at[i]);
    return &r->reversed_locations;
}

/* Waits from switches are not added if the text also has perf's own sums of them. */
static void enable_switches(struct reader *r)
{
    if (!r->has_switches)
        r->scheduler.adds_waits &= !bytes_contain(r->text, " " PERF_OFF_CPU_EVENT ":");
    r->has_switches = true;
}

/* sched_switch is printed as "prev_pid=1 prev_state=S ==> next_pid=2", or by a plugin as
 * "name:1 [120] S ==> name:2 [120]". */
static void add_switch(struct reader *r, const struct heading *heading, struct switch_out change)
{
    struct bytes state = {}, next_tid = {};
    for (struct bytes text = heading->rest, name, value; scan_field(&text, &name, &value);) {
        state = bytes_equal(name, "prev_state") ? value : state;
        next_tid = bytes_equal(name, "next_pid") ? value : next_tid;
    }
    const struct bytes text = heading->rest;
    const uint8_t *arrow = text.size ? memmem(text.start, text.size, " ==> ", 5) : nullptr;
    if (!state.size && arrow) {
        state = scan_last_word(bytes_slice(text, 0, (size_t)(arrow - text.start)));
        const uint8_t *colon = memrchr(text.start, ':', text.size);
        next_tid = bytes_from(text, colon ? (size_t)(colon - text.start) + 1 : text.size);
    }
    change.state = !state.size                    ? THREAD_OFF_CPU
                   : state.start[0] == 'R'        ? THREAD_PREEMPTED
                   : strchr("XZ", state.start[0]) ? THREAD_UNKNOWN
                                                  : THREAD_BLOCKED;
    change.stack = reverse_locations(r);
    enable_switches(r);
    scheduler_switch_out(&r->scheduler, &change);
    int32_t tid;
    take_id(&next_tid, &tid);
    scheduler_switch_in(&r->scheduler, tid, change.cpu, change.time_ns, false);
}

static void apply_record_line(struct reader *r, const struct heading *heading)
{
    struct bytes text = heading->event.size ? heading->event : heading->rest;
    if (!bytes_start_with(text, RECORD_PREFIX "SWITCH")) {
        record_census_add(&r->census,
                          (struct record_kind){"other " RECORD_PREFIX "*", RECORD_UNREAD}, 1);
        return;
    }
    record_census_add(&r->census, (struct record_kind){"SWITCH", RECORD_USED}, 1);
    enable_switches(r);
    const int64_t time_ns = advance_time(r, heading);
    scan_word(&text);
    if (scan_literal(&text, "OUT"))
        scheduler_switch_out(
            &r->scheduler,
            &(struct switch_out){heading->tid, heading->cpu, time_ns,
                                 scan_literal(&text, "preempt") ? THREAD_PREEMPTED : THREAD_BLOCKED,
                                 0, intern_context(r, heading)});
    else
        scheduler_switch_in(&r->scheduler, heading->tid, heading->cpu, time_ns, true);
}

static void add_wait(struct reader *r, const struct heading *heading, uint32_t context,
                     int64_t time_ns)
{
    const int64_t length_ns = (int64_t)MIN(heading->period, INT64_MAX);
    r->has_wait_samples = true;
    wait_metrics_add(
        &r->scheduler.waits,
        &(struct thread_interval){THREAD_BLOCKED, context,
                                  time_ns == NO_TIME ? NO_TIME : MAX(time_ns - length_ns, 0),
                                  length_ns, reverse_locations(r)});
}

/* The text has no privilege level, but kernel addresses have their top bit set. */
static void add_activity(struct reader *r, const struct heading *heading, int64_t time_ns)
{
    struct text_frame frame;
    if (r->lines.count && parse_frame(r->lines.at[0], &frame))
        core_activity_add_sample(&r->scheduler.activity, heading->cpu,
                                 !heading->tid         ? ACTIVITY_SAMPLED_IDLE
                                 : frame.address >> 63 ? ACTIVITY_SYSTEM
                                                       : ACTIVITY_USER,
                                 time_ns, (int64_t)MIN(heading->period, INT64_MAX));
}

static void add_values(struct reader *r, struct logical_event *event, uint64_t period,
                       uint32_t context, int64_t time_ns)
{
    struct profile_builder *builder = r->builder;
    uint32_t stack = r->locations.count ? NONE : builder_intern_stack(builder, nullptr, 0);
    VEC_EACH (location, r->locations)
        stack = builder_intern_stack_node(builder, stack, *location);
    const uint32_t sample = builder_intern_sample(builder, context, stack);
    event->sample_count++;
    builder_add_sample_value(builder, event->count_metric, sample, 1, time_ns);
    if (event->amount_metric != NONE)
        builder_add_sample_value(builder, event->amount_metric, sample,
                                 (int64_t)MIN(period, INT64_MAX), time_ns);
}

static pk_error *add_sample(struct reader *r, const struct heading *heading)
{
    uint64_t name_hash = hash_bytes(heading->event);
    uint32_t id = TABLE_FIND(r->events, &name_hash, sizeof name_hash);
    if (id == NONE && r->events.count == EVENTS_MAX)
        return error_create(PK_ERROR_LIMIT, "more than %d kinds of event", EVENTS_MAX);
    if (id == NONE) {
        struct event event = declare_event(r, heading);
        event.name_hash = name_hash;
        id = TABLE_INTERN(&r->arena, r->events, &event, sizeof name_hash);
    }
    locate_frames(r);
    if (r->locations.count > STACK_DEPTH_MAX)
        return error_create(PK_ERROR_LIMIT, "a stack has more than %d frames, which is the limit",
                            STACK_DEPTH_MAX);
    const struct event event = r->events.at[id];
    const uint32_t context = intern_context(r, heading);
    const int64_t time_ns = advance_time(r, heading);
    if (event.kind == KIND_WAIT) {
        add_wait(r, heading, context, time_ns);
        return nullptr;
    }
    add_values(r, &r->table.events.at[event.logical_event],
               event.kind == KIND_SWITCH ? 1 : heading->period, context, time_ns);
    if (event.kind == KIND_SWITCH)
        add_switch(r, heading,
                   (struct switch_out){heading->tid, heading->cpu, time_ns, .source = 1 + id % 63,
                                       context});
    else if (r->has_switches || r->scheduler.retains_counters)
        scheduler_observe_thread(&r->scheduler, heading->tid, heading->cpu, time_ns,
                                 event.kind == KIND_CLOCK);
    if (event.kind == KIND_CLOCK && r->scheduler.retains_counters)
        add_activity(r, heading, time_ns);
    return nullptr;
}

static void finish_run(struct reader *r)
{
    const struct event_table *table = &r->table;
    struct cpu_time_source cpu_time = {};
    if (r->scheduler.has_cpu_time) {
        const struct logical_event *clock = &table->events.at[table->clock_event];
        cpu_time = (struct cpu_time_source){{clock->count_metric, clock->amount_metric}, 1};
    }
    scheduler_finish(&r->scheduler, cpu_time);
    const uint32_t default_event = event_table_finish(table, r->builder);
    if (default_event == NONE)
        builder_add_timer_metrics(r->builder, 0);
    perf_select_wait_metric(&r->scheduler, table, default_event, r->has_wait_samples);
    record_census_report(&r->census, r->builder);
}

static pk_error *read_samples(struct reader *r, const struct capture *capture)
{
    struct bytes text = scan_without_mark(capture->data), line;
    struct heading heading, next;
    size_t number = 0;
    if (!next_line(&text, &line, &number) || !parse_heading(line, &next))
        return error_create(PK_ERROR_FORMAT, "line %zu: expected a sample's heading", number);
    for (bool more = true; more;) {
        heading = next;
        r->lines.count = 0;
        while ((more = next_line(&text, &line, &number)) &&
               (line.start[0] == '\t' || !parse_heading(line, &next))) {
            if (!is_blank(line.start[0]) && text.size)
                return error_create(PK_ERROR_FORMAT,
                                    "line %zu: neither a sample's heading nor one of its frames. "
                                    "Run 'perf script' without -F, or give the perf.data itself",
                                    number);
            VEC_PUSH(&r->arena, r->lines, scan_trim(line));
        }
        struct text_frame frame;
        heading.has_fields =
            r->lines.count || !parse_frame(heading.rest, &frame) || !frame.module.size;
        if (!heading.has_fields)
            VEC_PUSH(&r->arena, r->lines, heading.rest);
        if (is_record_line(&heading))
            apply_record_line(r, &heading);
        else
            TRY(add_sample(r, &heading));
        file_release(capture->file, capture->data.size - text.size);
    }
    finish_run(r);
    return nullptr;
}

static void reader_deinit(struct reader *r)
{
    sample_queue_deinit(&r->queue);
    arena_deinit(&r->arena);
}

static pk_error *script_read(const struct capture *capture, struct profile_builder *builder)
{
    /* With one job, the queue never uses the builder concurrently. */
    CLEANUP(reader_deinit)
    struct reader r = {builder, capture->data, .queue = {builder, 1}, .first_time_ns = NO_TIME};
    r.census.arena = &r.arena;
    r.table = event_table_create(&r.arena);
    scheduler_init(&r.scheduler, &r.arena, &r.queue);
    return read_samples(&r, capture);
}

const struct format format_perf_script = {
    .name = "perf-script", .detect = script_detect, .read = script_read};
