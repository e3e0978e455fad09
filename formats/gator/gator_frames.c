/* The data file: a series of frames, in no particular order. */
#include "gator_annotations.h"
#include "gator_driver.h"
#include "gator_metrics.h"
#include "scan.h"

/* It has every kind of line end, so that a transfer that changes them shows. */
#define CANARY "1\n2\r\n3\r4\n\r5"

struct parts {
    struct gator *gator;
    struct gator_driver driver;
    struct gator_perf perf;
    struct gator_annotations annotations;
    uint64_t frame_counts[FRAME_TYPE_COUNT];
};

struct gator_frame {
    int64_t type;
    int32_t core; /* -1 if it has none */
    struct cursor in;
};

static bool has_core(int64_t protocol, int64_t type)
{
    return protocol <= 19 || type == FRAME_BACKTRACE || type == FRAME_NAME ||
           type == FRAME_SCHEDULER || type == FRAME_BLOCK_COUNTER || type == FRAME_PERF_ATTRS ||
           (type == FRAME_PERF_DATA && protocol == 20);
}

/* Gives what there is of a frame that is cut off, and fails `all` at its start. */
static bool next_frame(struct gator *gator, struct cursor *all, struct gator_frame *frame)
{
    uint32_t size = 0;
    while (!size && cursor_left(all))
        size = cursor_u32(all, "frame length");
    if (!size)
        return false;
    frame->in =
        (struct cursor){bytes_slice(all->data, 0, all->offset + (uint64_t)size), all->offset};
    cursor_bytes(all, size, "frame");
    gator->is_cut_off |= all->failed != nullptr;
    gator_note_read(gator, size);
    frame->type = gator_int(&frame->in, "frame type");
    frame->core =
        has_core(gator->protocol, frame->type) ? (int32_t)gator_int(&frame->in, "core") : -1;
    return true;
}

static void read_uname(struct gator *gator, struct bytes uname)
{
    builder_add_metadata(gator->builder, "system", "%.*s", BYTES_PRINTF(uname));
    struct bytes last = {}, release = uname;
    scan_word(&release); /* the system */
    scan_word(&release); /* the host */
    gator->replay.lacks_preemption = !perf_kernel_reports_preemption(release);
    for (struct bytes word; (word = scan_word(&uname)).size && !bytes_equal(word, "GNU/Linux");)
        last = word;
    gator->machine = perf_machine_named(last);
}

static void read_summary(struct gator *gator, struct cursor *in)
{
    if (!bytes_equal(gator_string(in, "canary"), CANARY))
        cursor_fail(in, "canary", 0);
    int64_t wall_ns = gator_int(in, "wall time");
    gator_int(in, "uptime");
    uint64_t start = (uint64_t)gator_int(in, "start");
    gator_skip(in, gator->protocol >= 910, "monotonic time");
    bool is_first = !in->failed && !gator->has_summary;
    if (is_first) {
        gator->has_summary = true;
        gator->start = start;
        builder_get_run(gator->builder)->start_ns = MAX(wall_ns, 0);
    }
    for (struct bytes key; (key = gator_string(in, "key")).size;) {
        struct bytes value = gator_string(in, "value");
        gator->shares_clock |= bytes_equal(key, "nosync");
        if (is_first && bytes_equal(key, "uname"))
            read_uname(gator, value);
    }
}

static void read_summary_frame(struct gator *gator, struct cursor *in)
{
    enum { SUMMARY = 1, CORE_NAME = 3 };
    while (cursor_left(in)) {
        int64_t code = gator->protocol == 17 ? SUMMARY : gator_int(in, "message");
        if (code == SUMMARY) {
            read_summary(gator, in);
        } else if (code == CORE_NAME) {
            gator_skip(in, 2, "core");
            gator_string(in, "core name");
        } else {
            cursor_fail(in, "kind of message", 0);
        }
    }
}

/* All but the driver's samples, which need the names that may come after them. */
static void read_frame(struct parts *parts, struct gator_frame *frame)
{
    struct gator *gator = parts->gator;
    struct cursor *in = &frame->in;
    bool keeps_counters = builder_retains(gator->builder, DIMENSION_COUNTERS);
    if ((uint64_t)frame->type < FRAME_TYPE_COUNT)
        parts->frame_counts[frame->type]++;
    else
        record_census_add_unknown(&gator->replay.census, "frame", frame->type, 1);
    if (frame->type == FRAME_SUMMARY)
        read_summary_frame(gator, in);
    else if (frame->type == FRAME_NAME)
        gator_driver_read_names(&parts->driver, in);
    else if (frame->type == FRAME_PERF_ATTRS)
        gator_perf_read_attrs(&parts->perf, in);
    else if (frame->type == FRAME_PERF_DATA)
        gator_perf_add_data(&parts->perf, in, frame->core);
    else if (frame->type == FRAME_COUNTER && keeps_counters)
        gator_read_counter_frame(gator, in);
    else if (frame->type == FRAME_BLOCK_COUNTER && keeps_counters)
        gator_read_block_counter_frame(gator, in, frame->core);
    else if (frame->type == FRAME_ANNOTATE && keeps_counters)
        gator_annotations_add_driver(&parts->annotations, in);
    else if (frame->type == FRAME_EXTERNAL && keeps_counters)
        gator_annotations_add_external(&parts->annotations, in);
    else if (frame->type == FRAME_SCHEDULER && !gator->wraps_perf)
        gator_driver_read_switches(&parts->driver, in, frame->core);
    else if (frame->type == FRAME_ACTIVITY)
        gator_driver_read_activity(&parts->driver, in);
    gator_check_frame(gator, in);
}

/* Whether the digits of the canary are there, with other line ends between them. */
static bool has_mangled_canary(struct bytes data)
{
    for (size_t start = 0; start < data.size; start++) {
        size_t at = start;
        uint8_t digit = '1';
        while (at < data.size && data.start[at] == digit && digit < '5') {
            size_t first = ++at;
            while (at < data.size && (data.start[at] == '\r' || data.start[at] == '\n'))
                at++;
            digit = at > first ? digit + 1 : 0xff;
        }
        if (digit == '5' && at < data.size && data.start[at] == digit)
            return !bytes_start_with(bytes_from(data, start), CANARY);
    }
    return false;
}

static void read_driver_samples(struct parts *parts)
{
    struct gator *gator = parts->gator;
    gator_driver_prepare(&parts->driver);
    struct cursor all = {.data = gator->frames};
    for (struct gator_frame frame; next_frame(gator, &all, &frame);) {
        if (frame.type == FRAME_BACKTRACE) {
            gator_driver_read_samples(&parts->driver, &frame.in, frame.core);
            gator_check_frame(gator, &frame.in);
        }
    }
}

static void count_frames(struct parts *parts)
{
    static const struct record_kind kinds[FRAME_TYPE_COUNT] = {
        [FRAME_SUMMARY] = {"summary frame", RECORD_USED},
        [FRAME_BACKTRACE] = {"backtrace frame", RECORD_USED},
        [FRAME_NAME] = {"name frame", RECORD_USED},
        [FRAME_COUNTER] = {"counter frame", RECORD_USED},
        [FRAME_BLOCK_COUNTER] = {"block counter frame", RECORD_USED},
        [FRAME_ANNOTATE] = {"annotation frame", RECORD_USED},
        [FRAME_SCHEDULER] = {"scheduler frame", RECORD_USED},
        [FRAME_GPU_TRACE] = {"GPU trace frame", RECORD_UNREAD},
        [FRAME_IDLE] = {"idle state frame", RECORD_UNREAD},
        [FRAME_EXTERNAL] = {"external frame", RECORD_USED},
        [FRAME_PERF_ATTRS] = {"perf attribute frame", RECORD_USED},
        [FRAME_PERF_DATA] = {"perf data frame", RECORD_USED},
        [FRAME_ACTIVITY] = {"activity frame", RECORD_USED},
        [FRAME_PERF_AUX] = {"hardware trace frame", RECORD_UNREAD},
        [FRAME_PERF_SYNC] = {"clock synchronization frame", RECORD_IRRELEVANT}};
    struct record_census *census = &parts->gator->replay.census;
    if (parts->frame_counts[0])
        record_census_add_unknown(census, "frame", 0, parts->frame_counts[0]);
    /* Each kind of capture has frames of its own for samples and scheduling. */
    const unsigned foreign_types = parts->gator->wraps_perf
                                       ? 1U << FRAME_BACKTRACE | 1U << FRAME_SCHEDULER
                                       : 1U << FRAME_PERF_DATA;
    for (unsigned type = 1; type < FRAME_TYPE_COUNT; type++)
        record_census_add(census,
                          (struct record_kind){kinds[type].name, foreign_types >> type & 1
                                                                     ? RECORD_UNREAD
                                                                     : kinds[type].use},
                          parts->frame_counts[type]);
}

/* Returns the number of samples. Counters and samples both determine the duration of the run, at
 * which the scheduler's counters and the open spans end. */
static uint64_t read_timeline(struct parts *parts)
{
    struct gator *gator = parts->gator;
    if (gator->wraps_perf) {
        gator_perf_prepare(&parts->perf);
        gator_perf_replay(&parts->perf);
        gator_metrics_finish(&parts->perf);
    } else {
        read_driver_samples(parts);
    }
    gator_annotations_read(&parts->annotations);
    gator_finish_counters(gator);
    if (gator->wraps_perf)
        perf_replay_finish(&gator->replay);
    else
        gator_driver_finish(&parts->driver);
    gator_annotations_end_spans(&parts->annotations);
    return gator->wraps_perf ? gator->replay.sample_count : parts->driver.sample_count;
}

static void diagnose(struct gator *gator, const struct cursor *all, uint64_t sample_count)
{
    struct profile_builder *builder = gator->builder;
    builder_add_corruption(
        builder, error_advise(error_prefix(cursor_error(all), GATOR_DATA_FILE " is cut off"),
                              "Copy it again"));
    builder_add_corruption(builder,
                           error_advise(error_prefix(cursor_error(&gator->damage), GATOR_DATA_FILE),
                                        "The rest of %" PRIu64 " frame%s is left out",
                                        gator->damaged_frames, plural(gator->damaged_frames)));
    if (!gator->has_summary && !all->failed)
        builder_add_diagnostic(builder, SEVERITY_CORRUPTION,
                               GATOR_DATA_FILE
                               " has no summary frame, so it is not whole and times may be off");
    if (gator->has_hardware_trace)
        builder_add_diagnostic(builder, SEVERITY_WARNING,
                               "the capture has a hardware trace (Arm SPE), which is left out");
    if (!sample_count)
        builder_add_diagnostic(builder, SEVERITY_IF_EMPTY,
                               "the capture has no samples. Set a sample rate in the session; "
                               "'profkit counters' shows what else it holds");
}

pk_error *gator_read_frames(struct gator *gator)
{
    struct parts parts = {gator, {gator}, {gator}, {gator}};
    struct cursor all = {.data = gator->frames};
    for (struct gator_frame frame; next_frame(gator, &all, &frame);)
        read_frame(&parts, &frame);
    if (!gator->has_summary && has_mangled_canary(gator->frames))
        return error_create(
            PK_ERROR_FORMAT,
            "its line ends were changed by a text-mode transfer, such as 'adb shell "
            "cat' or FTP in ASCII mode. Copy it again as binary, with 'adb pull' or scp");
    count_frames(&parts);
    gator->has_hardware_trace = parts.frame_counts[FRAME_PERF_AUX];
    const uint64_t sample_count = read_timeline(&parts);
    record_census_report(&gator->replay.census, gator->builder);
    diagnose(gator, &all, sample_count);
    return nullptr;
}
