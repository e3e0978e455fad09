/* gperftools' CPU profile: words of the target, then the text of /proc/self/maps. */
#include "pprof.h"

enum { HEADER_WORDS = 5, HANDLER_FRAMES_MAX = 2, KERNEL_TICK_US = 4000 };

struct layout {
    unsigned word_size;
    bool big_endian;
    uint64_t version, period_us;
};

struct record {
    uint64_t count;
    const uint8_t *frames;
    uint32_t depth;
};

struct reader {
    struct arena arena;
    struct layout layout;
    VEC(struct record) records;
    struct bytes maps;
    bool finished;
    uint64_t handlers[HANDLER_FRAMES_MAX];
    unsigned handler_count;
};

static bool find_layout(struct bytes data, struct layout *out)
{
    for (unsigned i = 0; i < 4; i++) {
        struct cursor in = {.data = data, .big_endian = i & 1};
        unsigned size = i & 2 ? 4 : 8;
        uint64_t words[HEADER_WORDS];
        for (unsigned k = 0; k < HEADER_WORDS; k++)
            words[k] = cursor_uint(&in, size, "header");
        *out = (struct layout){size, in.big_endian, words[2], words[3]};
        if (!in.failed && !words[0] && words[1] == 3 && words[2] <= 1 && words[3] && !words[4])
            return true;
    }
    return false;
}

static bool gperftools_detect(struct bytes data)
{
    struct layout layout;
    return find_layout(data, &layout);
}

static inline uint64_t frame_at(struct layout layout, const struct record *record, uint32_t index)
{
    return load_uint(record->frames + (size_t)index * layout.word_size, layout.word_size,
                     layout.big_endian);
}

/* The error, if any, says where the whole records end. */
static pk_error *list_records(struct reader *r, struct bytes data)
{
    enum { PREFETCH_DISTANCE = 2048 };
    unsigned size = r->layout.word_size;
    struct cursor in = {data, (size_t)HEADER_WORDS * size, r->layout.big_endian};
    while (cursor_left(&in) && !r->finished) {
        /* The position of each record depends on the one before. */
        __builtin_prefetch(data.start + MIN(in.offset + PREFETCH_DISTANCE, data.size - 1));
        uint64_t count = cursor_uint(&in, size, "sample count");
        uint64_t depth = cursor_uint(&in, size, "stack depth");
        if (count > INT64_MAX || (depth > STACK_DEPTH_MAX && depth <= cursor_left(&in) / size))
            cursor_fail(&in, "sample count or stack depth", 0);
        struct bytes stack = cursor_array(&in, depth, size, "stack");
        struct record record = {count, stack.start, (uint32_t)depth};
        if (in.failed)
            return cursor_error(&in);
        r->finished = !count && stack.size == size && !frame_at(r->layout, &record, 0);
        if (count)
            VEC_PUSH(&r->arena, r->records, record);
    }
    r->maps = bytes_from(data, in.offset);
    return nullptr;
}

/* The index of the first caller that is not one of the supposed handler frames. */
static inline uint32_t after_handlers(const struct reader *r, const struct record *record)
{
    uint32_t index = 1;
    for (unsigned i = 0; i < MIN(r->handler_count, HANDLER_FRAMES_MAX) && index < record->depth;
         i++)
        index += frame_at(r->layout, record, index) == r->handlers[i];
    return index;
}

static uint64_t first_caller(const struct reader *r, const struct record *record)
{
    uint32_t index = after_handlers(r, record);
    return index < record->depth ? frame_at(r->layout, record, index) : 0;
}

/* Old profilers leave their signal handler and its trampoline above every leaf. One very hot call
 * looks the same, so symbols decide later. */
static bool find_handler(struct reader *r)
{
    uint64_t commonest = 0;
    uint32_t lead = 0, others = 0;
    VEC_EACH (record, r->records) {
        uint64_t caller = first_caller(r, record);
        commonest = lead ? commonest : caller;
        lead = caller == commonest ? lead + 1 : lead - 1;
    }
    VEC_EACH (record, r->records)
        if (first_caller(r, record) != commonest && ++others > r->records.count / 32)
            return false;
    r->handlers[r->handler_count] = commonest;
    r->handler_count += commonest != 0;
    return commonest;
}

static inline uint32_t locate_frames(const struct reader *r, struct layout layout,
                                     const struct record *record, struct locator *locator,
                                     const struct address_space *space, uint32_t *out)
{
    if (!record->depth)
        return 0;
    uint64_t leaf = frame_at(layout, record, 0);
    uint32_t depth = 0, index = 1;
    out[depth++] = address_space_locate(locator, space, leaf, LOCATION_CODE);
    for (uint32_t end = after_handlers(r, record); index < end; index++)
        out[depth++] = address_space_locate(locator, space, frame_at(layout, record, index) - 1,
                                            LOCATION_MAYBE_HANDLER);
    /* Some unwinders give the interrupted address a second time. */
    index += index < record->depth && frame_at(layout, record, index) == leaf;
    for (; index < record->depth; index++)
        out[depth++] = address_space_locate(locator, space, frame_at(layout, record, index) - 1,
                                            LOCATION_RETURN);
    return depth;
}

static void add_samples(struct reader *r, const struct capture *capture, struct locator *locator,
                        const struct address_space *space)
{
    struct profile_builder *builder = locator->builder;
    struct timer_metrics timer = builder_add_timer_metrics(
        builder, multiply_saturating((int64_t)MIN(r->layout.period_us, INT64_MAX), 1000));
    uint32_t context = builder_intern_context(builder, CONTEXT_UNKNOWN);
    index_vec locations = {};
    struct sample_batch batch = {};
    pprof_expect_stacks(builder, r->records.count);
    for (uint32_t next = 1; next <= r->records.count; next++) {
        const struct record *record = &r->records.at[next - 1];
        VEC_RESERVE(&r->arena, locations, (size_t)record->depth + 1);
        locations.count = locate_frames(r, r->layout, record, locator, space, locations.at);
        if (!sample_batch_add(builder, &r->arena, &batch, context, &locations) &&
            next < r->records.count)
            continue;
        uint32_t count = builder_intern_sample_batch(builder, &batch);
        for (uint32_t i = 0; i < count; i++)
            builder_add_timer_samples(builder, &timer, batch.samples[i],
                                      (int64_t)r->records.at[next - count + i].count, NO_TIME);
        file_release(capture->file, (size_t)(record->frames - capture->data.start));
    }
}

static void describe(const struct reader *r, const struct capture *capture,
                     struct profile_builder *builder)
{
    uint32_t deepest = 0;
    VEC_EACH (record, r->records)
        deepest = MAX(deepest, record->depth);
    builder_get_run(builder)->writer = builder_intern_string(builder, "gperftools CPU profiler");
    builder_add_metadata(builder, "target", "%u-bit %s-endian", 8 * r->layout.word_size,
                         r->layout.big_endian ? "big" : "little");
    if (deepest == 64 || deepest == 254)
        builder_add_diagnostic(builder, SEVERITY_DETAIL,
                               "the profiler keeps only the innermost %" PRIu32
                               " frames, and some stacks "
                               "are that deep, so the totals of outer functions may be too low",
                               deepest);
    if (r->layout.period_us < KERNEL_TICK_US && !builder->profile.plan.period_ns)
        builder_add_diagnostic(
            builder, SEVERITY_DETAIL,
            "the timer cannot fire faster than the kernel's tick, often 250 Hz, so at "
            "this rate seconds may be too low. Shares are right; --rate HZ corrects it");
    SCRATCH(scratch);
    if (!r->records.count)
        builder_add_diagnostic(
            builder, SEVERITY_IF_EMPTY,
            "the profiler took no sample. The program used less processor time than "
            "one period (give it more work, or raise CPUPROFILE_FREQUENCY), or it was "
            "waiting (CPUPROFILE_REALTIME=1 samples by the clock)%s",
            builder->profile.runs.count > 1 ? ""
                                            : gperftools_sibling_hint(&scratch, capture->path));
}

static void report_unfinished(struct profile_builder *builder, const pk_error *cut, bool has_maps)
{
    builder_add_diagnostic(
        builder, SEVERITY_CORRUPTION,
        "%s%sthe profile is unfinished, and its last samples are missing: the process "
        "was killed, or never called ProfilerStop()%s",
        cut ? pk_error_message(cut) : "", cut ? ": " : "",
        has_maps ? ""
                 : ". The list of libraries is missing too: give a copy of "
                   "/proc/PID/maps, saved while the process ran, with --maps FILE");
}

static pk_error *read_records(struct reader *r, const struct capture *capture,
                              struct profile_builder *builder)
{
    SCOPED_ERROR(cut) = list_records(r, capture->data);
    if (cut && !r->records.count)
        return error_advise(error_take(&cut),
                            "Not one sample is whole: copy the file again, as binary");
    size_t maps_size = r->maps.size;
    while (r->maps.size && r->maps.start[r->maps.size - 1] != '\n')
        r->maps.size--;
    if (!r->finished)
        report_unfinished(builder, cut, capture->options->maps_path);
    else if (r->maps.size < maps_size && !capture->options->maps_path)
        builder_add_diagnostic(
            builder, SEVERITY_CORRUPTION,
            "the list of libraries at the end is cut off. Copy the file again, or "
            "give a copy of /proc/PID/maps with --maps FILE");

    struct locator locator = locator_create(&r->arena, builder);
    locator.word_size = r->layout.word_size;
    locator.big_endian = r->layout.big_endian;
    struct address_space space = {};
    bool has_maps;
    TRY(pprof_map_process(capture, r->maps, &locator, &space, &has_maps));
    if (r->finished && !has_maps)
        builder_add_diagnostic(builder, SEVERITY_DETAIL,
                               "it lists no libraries: name the program, or give --maps FILE");
    while (r->handler_count < HANDLER_FRAMES_MAX && find_handler(r))
        continue;
    add_samples(r, capture, &locator, &space);
    describe(r, capture, builder);
    return nullptr;
}

static pk_error *gperftools_read(const struct capture *capture, struct profile_builder *builder)
{
    struct reader r = {};
    ARENA_GUARD(&r.arena);
    find_layout(capture->data, &r.layout);
    return r.layout.version ? pprof_java_error() : read_records(&r, capture, builder);
}

const struct format format_gperftools = {
    .name = "gperftools", .detect = gperftools_detect, .read = gperftools_read};
