/* Arm Streamline's captures, as gator writes them: a folder of XML files and one of frames. Those
 * of the gator.ko driver have samples of their own kind; later ones wrap perf records. */
#pragma once

#include "perf_replay.h"

extern const struct format format_gator;

#define GATOR_DATA_FILE "0000000000"

/* Protocol versions: 17 to 23 are releases 5.17 to 5.23, and 610 is 6.1. */
enum { GATOR_PROTOCOL_OLDEST = 17, GATOR_PROTOCOL_NEWEST = 950 };

enum gator_frame_type {
    FRAME_SUMMARY = 1,
    FRAME_BACKTRACE = 2,
    FRAME_NAME = 3,
    FRAME_COUNTER = 4,
    FRAME_BLOCK_COUNTER = 5,
    FRAME_ANNOTATE = 6,
    FRAME_SCHEDULER = 7,
    FRAME_GPU_TRACE = 8,
    FRAME_IDLE = 9,
    FRAME_EXTERNAL = 10,
    FRAME_PERF_ATTRS = 11,
    FRAME_PERF_DATA = 12,
    FRAME_ACTIVITY = 13,
    FRAME_PERF_AUX = 14,
    FRAME_PERF_SYNC = 15,
    FRAME_TYPE_COUNT,
};

/* Of those that captured.xml lists; annotations may define as many again. */
enum { GATOR_COUNTERS_MAX = 4096 };

/* What separates the cluster from the metric in the type of a counter such as a top-down ratio. */
#define GATOR_METRIC_INFIX "_metric_"

/* A counter that the capture lists. */
struct gator_counter {
    const char *type, *name, *unit;
    uint64_t event;
    uint64_t sample_period; /* if the profile was sampled on it; else 0 */
    const char *field;      /* of its tracepoint, that holds its value; or nullptr */
    double scale;
    enum counter_kind kind;
    bool per_cpu, is_described;
    bool is_activity; /* its values say whether a unit is busy */
    bool is_estimate;
    struct event_description identity;
    uint32_t last_series; /* the one that last got a value, plus 1 */
};

/* A PMU event that events.xml describes. */
struct gator_event_name {
    const char *counter_set, *name;
    uint64_t code;
};

struct gator_series {
    uint32_t counter;
    int32_t cpu, tid;
    /* Not part of the key. */
    uint32_t id; /* among the profile's counters */
};

struct gator {
    struct perf_replay replay;
    struct arena *arena; /* the replay's */
    struct profile_builder *builder;
    struct file *file; /* that holds the frames, for giving pages back; may be nullptr */
    struct bytes frames;

    int64_t protocol;
    bool wraps_perf;
    uint64_t sample_rate;
    VEC(struct gator_counter) counters;
    number_map counter_by_key;
    uint32_t small_key_counters[256];         /* the same plus 1, without hashing */
    VEC(struct gator_event_name) event_names; /* only if `has_metrics` */
    bool has_metrics;
    TABLE(struct gator_series) series;

    bool has_summary;
    bool shares_clock; /* perf records are timed by the clock of `start` */
    uint64_t start;    /* on CLOCK_MONOTONIC_RAW */
    unsigned machine;  /* as ELF numbers them, or 0 */

    size_t bytes_held; /* read since pages were last given back */
    bool is_cut_off, has_hardware_trace;
    struct cursor damage; /* where the first frame failed that could not be read to its end */
    uint64_t damaged_frames;
};

/* A signed LEB128 number, as nearly all of gator's are. */
__attribute__((always_inline)) static inline int64_t gator_int(struct cursor *in, const char *what)
{
    /* Their lengths vary too much for a loop to be predicted, so eight bytes are taken at once. */
    uint64_t word =
        cursor_left(in) >= 8 ? load_uint(in->data.start + in->offset, 8, false) : UINT64_MAX;
    uint64_t ends = ~word & 0x8080808080808080U;
    if (!ends)
        return cursor_signed_varint(in, what);
    unsigned size = (unsigned)__builtin_ctzll(ends) / 8 + 1, unused = 64 - 7 * size;
    in->offset += size;
    word = (word & 0x007f007f007f007fU) | (word & 0x7f007f007f007f00U) >> 1;
    word = (word & 0x00003fff00003fffU) | (word & 0x3fff00003fff0000U) >> 2;
    word = (word & 0x000000000fffffffU) | (word & 0x0fffffff00000000U) >> 4;
    return (int64_t)(word << unused) >> unused;
}

static inline struct bytes gator_string(struct cursor *in, const char *what)
{
    return cursor_bytes(in, (uint64_t)gator_int(in, what), what);
}

static inline void gator_skip(struct cursor *in, int64_t count, const char *what)
{
    for (; count > 0 && !in->failed; count--)
        gator_int(in, what);
}

/* Adds all that `frames` holds to the profile. */
PK_MUST_USE pk_error *gator_read_frames(struct gator *gator);

/* Keeps a large file from counting as memory in use. */
void gator_note_read(struct gator *gator, size_t size);

/* Notes it if the cursor, which is on `frames`, has failed. */
void gator_check_frame(struct gator *gator, const struct cursor *in);

/* Reads captured.xml; then events.xml, which describes the counters. */
PK_MUST_USE pk_error *gator_read_captured_xml(struct gator *gator, struct bytes xml);
PK_MUST_USE pk_error *gator_read_events_xml(struct gator *gator, struct bytes xml);

/* "title: name", or the one that is not empty. */
const char *gator_counter_name(struct arena *arena, const char *title, const char *name);

/* Sets the identity of a counter of captured.xml from its name, type and event code. */
void gator_identify_counter(struct arena *arena, struct gator_counter *counter);

/* Makes `counter` the share of time for which a unit, such as a GPU's job slot, is busy. */
void gator_set_activity_class(struct gator_counter *counter);

/* `counter` may be NONE, and is else an index in `counters`. `tid` is -1 for the whole system. */
void gator_add_value(struct gator *gator, uint32_t counter, int32_t cpu, int32_t tid,
                     int64_t time_ns, double value);

/* Each of these takes a cursor on the messages of one frame. */
void gator_read_counter_frame(struct gator *gator, struct cursor *in);
void gator_read_block_counter_frame(struct gator *gator, struct cursor *in, int32_t core);

/* Puts each series in time order, and gives different counters different names. */
void gator_finish_counters(struct gator *gator);
