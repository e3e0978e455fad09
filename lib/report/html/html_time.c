#include "html_time.h"

#include "cpu_filter.h"
#include "html_block.h"
#include "sort.h"
#include "timeline.h"

enum { COUNTERS_MAX = 100, CHANNELS_MAX = 50, MARKERS_PER_CHANNEL_MAX = 2000 };

static const char *lane_label(struct arena *arena, const struct profile *profile, const char *name,
                              uint32_t run, int32_t tid)
{
    if (tid >= 0)
        name = arena_printf(arena, "%s, thread %" PRId32, name, tid);
    return profile->runs.count > 1 ? arena_printf(arena, "%s, run %" PRIu32, name, run + 1) : name;
}

/* Returns how many were left out. */
static uint32_t write_counters(const struct profile *profile, const struct timeline *timeline,
                               struct out *json, struct out *columns)
{
    uint32_t count = 0;
    json_open(json, "counters", '[');
    SCRATCH(scratch);
    counter_summaries counters = counters_summarize(profile, &scratch);
    VEC_EACH (counter, counters) {
        if (count == COUNTERS_MAX || (counter->min == 0 && counter->max == 0))
            continue;
        json_open(json, nullptr, '{');
        json_text(json, "name",
                  lane_label(&scratch, profile, profile_get_text(profile, counter->name),
                             counter->run, counter->tid));
        json_text(json, "unit",
                  arena_printf(&scratch, "%s%s", profile_get_text(profile, counter->unit),
                               counter->kind == COUNTER_DELTA ? "/s" : ""));
        out_char(json, '}');
        double *means = timeline_counter(timeline, &scratch, profile, *counter);
        for (uint32_t tick = 0; tick < timeline->tick_count; tick++)
            means[tick] = (float)means[tick]; /* enough to draw by, and half the bytes */
        block_numbers(columns, "counter", count++, means, timeline->tick_count);
    }
    out_char(json, ']');
    return counters.count - count;
}

/* A lane for each channel of each thread. Returns how many markers were left out. */
static uint32_t write_markers(const struct profile *profile, const struct timeline *timeline,
                              struct out *json)
{
    SCRATCH(scratch);
    struct channel {
        uint32_t run, name;
        int32_t tid;
    };
    TABLE(struct channel) channels = {};
    uint32_t *channel_of = NEW(&scratch, uint32_t, profile->markers.count), written = 0;
    for (uint32_t id = 0; id < profile->markers.count; id++) {
        const struct marker *marker = &profile->markers.at[id];
        struct channel key = {marker->run, marker->channel, marker->tid};
        channel_of[id] = TABLE_INTERN(&scratch, channels, &key, sizeof key);
    }
    struct groups groups =
        group_by(&scratch, channel_of, sizeof *channel_of, profile->markers.count, channels.count);
    json_open(json, "channels", '[');
    for (uint32_t id = 0; id < MIN(channels.count, CHANNELS_MAX); id++) {
        const struct channel *channel = &channels.at[id];
        const char *name = channel->name ? profile_get_text(profile, channel->name) : "Markers";
        json_open(json, nullptr, '{');
        json_text(json, "label", lane_label(&scratch, profile, name, channel->run, channel->tid));
        json_open(json, "spans", '[');
        uint32_t end = MIN(groups.start[id + 1], groups.start[id] + MARKERS_PER_CHANNEL_MAX);
        for (uint32_t k = groups.start[id]; k < end; k++, written++) {
            const struct marker *marker = &profile->markers.at[groups.members[k]];
            double from = (double)marker->time_ns / (double)timeline->tick_ns;
            json_open(json, nullptr, '[');
            json_number(json, nullptr, from);
            json_number(json, nullptr,
                        from + (double)marker->duration_ns / (double)timeline->tick_ns);
            json_text(json, nullptr, profile_get_text(profile, marker->text));
            out_char(json, ']');
        }
        out_text(json, "]}");
    }
    out_char(json, ']');
    return profile->markers.count - written;
}

/* Ticks, and within a tick the samples, are stored as differences. */
static void write_moments(const struct profile *profile, const struct timeline *timeline,
                          struct out *columns)
{
    SCRATCH(scratch);
    index_vec ticks = {}, samples = {};
    struct moment last = {};
    VEC_EACH (moment, timeline->moments) {
        VEC_PUSH(&scratch, ticks, moment->tick - last.tick);
        VEC_PUSH(&scratch, samples, moment->sample - (moment->tick == last.tick ? last.sample : 0));
        last = *moment;
    }
    block_indexes(columns, "tick", NONE, ticks);
    block_indexes(columns, "sample", NONE, samples);
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++)
        block_numbers(columns, "value", metric, timeline->values[metric], ticks.count);
}

struct timed_runs {
    const struct run *runs;
    bool *has_timestamps; /* by run */
};

static bool lacks_timestamps(const struct run *run, const void *context)
{
    const struct timed_runs *timed = context;
    return (run->flags & RUN_HAS_VALUES) && !timed->has_timestamps[run - timed->runs];
}

/* Lists the runs that have values but no sample timestamps; "" if there are none. */
static const char *list_untimed_runs(const struct profile *profile, struct arena *arena)
{
    struct timed_runs timed = {profile->runs.at, NEW(arena, bool, profile->runs.count)};
    VEC_EACH (metric, profile->metrics)
        for (uint32_t id = 0; id < metric->samples.times.count; id++)
            timed.has_timestamps[metric->samples.entries.at[id].run] |=
                metric->samples.times.at[id] != NO_TIME;
    uint32_t count;
    return profile_list_runs(profile, lacks_timestamps, &timed, arena, &count);
}

struct bytes html_time_pack(struct html_profile *p, string_vec *omissions)
{
    const struct profile *profile = p->view.profile;
    struct arena *arena = &p->page->arena;
    SCRATCH(scratch);
    struct timeline timeline;
    timeline_build(&timeline, &scratch, profile, &p->outline);
    if (!timeline.moments.count)
        return (struct bytes){};
    const char *untimed_runs = list_untimed_runs(profile, &scratch);
    if (*untimed_runs) {
        VEC_PUSH(arena, *omissions,
                 JOIN(arena,
                      "The time strip is omitted, because there are no sample timestamps in ",
                      html_prose(p, untimed_runs)));
        return (struct bytes){};
    }
    OUT_TO_MEMORY(block);
    OUT_TO_MEMORY(columns);
    write_moments(profile, &timeline, &columns);
    json_open(&block, nullptr, '{');
    json_number(&block, "tick", (double)timeline.tick_ns);
    json_number(&block, "ticks", timeline.tick_count);
    /* html_profile_init() has checked the list. */
    pk_error_destroy(select_cpu_counters(&profile, p->query.cpu, &scratch));
    uint32_t counters = write_counters(profile, &timeline, &block, &columns);
    uint32_t markers = write_markers(profile, &timeline, &block);
    out_char(&block, '}');
    if (counters)
        VEC_PUSH(arena, *omissions,
                 arena_printf(arena,
                              "The time strip leaves out %" PRIu32 " counter%s, for staying at 0 "
                              "or coming after the first %d. 'profkit counters' has all",
                              counters, plural(counters), COUNTERS_MAX));
    if (markers)
        VEC_PUSH(arena, *omissions,
                 arena_printf(arena,
                              "The time strip leaves out %" PRIu32 " marker%s: it has the first "
                              "%d of each of %d channels",
                              markers, plural(markers), MARKERS_PER_CHANNEL_MAX, CHANNELS_MAX));
    block_end_json(&block);
    out_write(&block, columns.buffer, columns.size);
    return block_pack(&block, arena, "time");
}
