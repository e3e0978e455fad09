#include "counter_series.h"
#include "gator.h"

/* A type is the name of a PMU or cluster, "_", and "cnt0", "ccnt", "freq" or the like. */
void gator_identify_counter(struct arena *arena, struct gator_counter *counter)
{
    const char *type = counter->type, *separator = strrchr(type, '_');
    const char *suffix = separator ? separator + 1 : type;
    const bool is_programmable = bytes_start_with(bytes_of(suffix), "cnt");
    const char *selector =
        is_programmable ? arena_printf(arena, "0x%" PRIx64, counter->event) : suffix;
    counter->identity = (struct event_description){
        counter->name, selector, arena_copy(arena, type, (size_t)(suffix - type)),
        JOIN(arena, counter->name, " (", is_programmable ? selector : type, ")")};
}

void gator_set_activity_class(struct gator_counter *counter)
{
    counter->is_activity = true;
    counter->kind = COUNTER_LEVEL;
    counter->unit = UNIT_TIME_SHARE;
    counter->scale = 1;
}

static uint32_t series_of(struct gator *gator, struct gator_series key)
{
    struct profile_builder *builder = gator->builder;
    struct gator_counter *counter = &gator->counters.at[key.counter];
    if (counter->last_series) {
        struct gator_series last = gator->series.at[counter->last_series - 1];
        if (last.cpu == key.cpu && last.tid == key.tid)
            return last.id;
    }
    key.id = builder->profile.counters.count;
    uint32_t at =
        TABLE_INTERN(gator->arena, gator->series, &key, offsetof(struct gator_series, id));
    counter->last_series = at + 1;
    if (gator->series.at[at].id == key.id) {
        struct counter *series =
            builder_add_counter(builder, nullptr, counter->unit, counter->kind, key.cpu, key.tid);
        if (counter->is_activity)
            VEC_PUSH(&builder->profile.arena, series->points, {0, 0});
    }
    return gator->series.at[at].id;
}

void gator_add_value(struct gator *gator, uint32_t counter, int32_t cpu, int32_t tid,
                     int64_t time_ns, double value)
{
    struct profile_builder *builder = gator->builder;
    if (counter == NONE || !(builder_retains(builder, DIMENSION_COUNTERS)))
        return;
    const struct gator_counter *listed = &gator->counters.at[counter];
    uint32_t id = series_of(gator, (struct gator_series){counter, listed->per_cpu ? cpu : -1, tid});
    VEC_PUSH(&builder->profile.arena, VEC_MUTABLE(builder->profile.counters)[id].points,
             {MAX(time_ns, 0), value * listed->scale});
}

static void add_by_key(struct gator *gator, int64_t key, int32_t cpu, int32_t tid, int64_t time_ns,
                       int64_t value)
{
    uint32_t counter = (uint64_t)key < ARRAY_SIZE(gator->small_key_counters)
                           ? gator->small_key_counters[key] - 1
                           : map_get(&gator->counter_by_key, (uint64_t)key);
    /* Early drivers write a frequency as a signed 32-bit number, which ends at 2.1 GHz. */
    if (value < 0 && gator->protocol <= 18 && counter != NONE &&
        strcmp(gator->counters.at[counter].type, "Linux_power_cpu_freq") == 0)
        value = (uint32_t)value;
    gator_add_value(gator, counter, cpu, tid, time_ns, (double)value);
}

void gator_read_counter_frame(struct gator *gator, struct cursor *in)
{
    while (cursor_left(in)) {
        int64_t time_ns = gator_int(in, "time");
        int32_t core = (int32_t)gator_int(in, "core");
        int64_t key = gator_int(in, "key"), value = gator_int(in, "value");
        if (!in->failed)
            add_by_key(gator, key, core, -1, time_ns, value);
    }
}

void gator_read_block_counter_frame(struct gator *gator, struct cursor *in, int32_t core)
{
    enum { KEY_TIME, KEY_THREAD, KEY_CORE };
    int64_t time_ns = 0;
    int32_t cpu = core, tid = -1;
    while (cursor_left(in)) {
        int64_t key = gator_int(in, "key"), value = gator_int(in, "value");
        if (in->failed)
            return;
        if (key == KEY_TIME) {
            time_ns = value;
            cpu = core;
            tid = -1;
        } else if (key == KEY_THREAD) {
            tid = value ? (int32_t)value : -1;
        } else if (key == KEY_CORE && gator->protocol >= 20) {
            cpu = (int32_t)value;
        } else {
            add_by_key(gator, key, cpu, tid, time_ns, value);
        }
    }
}

void gator_finish_counters(struct gator *gator)
{
    if (!gator->series.count)
        return;
    SCRATCH(scratch);
    struct event_table table = event_table_create(&scratch);
    uint32_t *events = NEW(&scratch, uint32_t, gator->counters.count);
    for (uint32_t id = 0; id < gator->counters.count; id++)
        events[id] = event_table_add(&table, gator->counters.at[id].identity);
    string_id *names = NEW(&scratch, string_id, table.events.count);
    struct run *run = builder_get_run(gator->builder);
    VEC_EACH (series, gator->series) {
        const uint32_t event = events[series->counter];
        if (!names[event])
            names[event] =
                builder_intern_string(gator->builder, event_table_get_name(&table, event));
        struct counter *counter = VEC_MUTABLE(gator->builder->profile.counters) + series->id;
        counter->name = names[event];
        counter->is_estimate = gator->counters.at[series->counter].is_estimate;
        counter_sort(counter);
        run->duration_ns =
            MAX(run->duration_ns, counter->points.at[counter->points.count - 1].time_ns);
    }
}
