/* pprof's text formats: a heading, a line or block for each stack, and perhaps maps. */
#include "pprof.h"

#include "scan.h"
#include <math.h>

struct reader {
    struct profile_builder *builder;
    struct arena arena;
    struct bytes text, line; /* what is left before the maps; what is left of the current line */
    size_t line_number;
    struct locator locator;
    struct address_space space;
    struct context context;
    index_vec locations;
    bool in_allocator; /* stacks may begin inside malloc */
};

static bool is_comment(struct bytes line)
{
    return !line.size || line.start[0] == '#' || line.start[0] == '%';
}

static bool next_line(struct reader *r)
{
    while (scan_line(&r->text, &r->line)) {
        r->line_number++;
        r->line = scan_trim(r->line);
        if (!is_comment(r->line))
            return true;
    }
    return false;
}

static pk_error *line_error(const struct reader *r, const char *expected)
{
    return error_create(PK_ERROR_FORMAT, "line %zu: expected %s, and found '%.*s'", r->line_number,
                        expected, BYTES_PRINTF(bytes_slice(r->line, 0, 40)));
}

static void push_frame(struct reader *r, uint64_t address, enum location_kind role)
{
    VEC_PUSH(
        &r->arena, r->locations,
        address_space_locate(&r->locator, &r->space, address - (role == LOCATION_RETURN), role));
}

/* Go follows a stack with "#\t0x4de1c4\tmain.churn+0x24\tmain.go:45" for each frame it shows. */
static bool take_named_frame(struct reader *r, struct bytes line)
{
    uint64_t address, number = 0;
    if (!scan_literal(&line, "#") || !scan_literal(&line, "0x") || !scan_hex(&line, &address))
        return false;
    scan_blanks(&line);
    struct bytes name = scan_until(&line, '\t'), file = scan_trim(line);
    const uint8_t *plus = memrchr(name.start, '+', name.size);
    const uint8_t *colon = memrchr(file.start, ':', file.size);
    push_frame(r, address + 1, LOCATION_RETURN);
    if (!plus || !colon)
        return true;
    name.size = (size_t)(plus - name.start);
    line = bytes_from(file, (size_t)(colon - file.start) + 1);
    file.size = (size_t)(colon - file.start);
    scan_decimal(&line, &number);

    struct profile_builder *builder = r->builder;
    uint32_t *id = &r->locations.at[r->locations.count - 1];
    struct location location = builder->profile.locations.at[*id];
    struct frame frame = {0, builder_intern_bytes(builder, file), (uint32_t)number, NONE};
    frame.function = builder_intern_named_function(builder, location.module,
                                                   builder_intern_bytes(builder, name), frame.file);
    location.presymbolized_frame = builder_intern_frame(builder, frame);
    *id = builder_intern_location(builder, location);
    return true;
}

static void take_named_frames(struct reader *r)
{
    uint32_t nameless = r->locations.count;
    for (struct bytes line; bytes_start_with(r->text, "#") && scan_line(&r->text, &line);) {
        r->line_number++;
        take_named_frame(r, line);
    }
    if (r->locations.count > nameless) {
        r->locations.count -= nameless;
        memmove(r->locations.at, r->locations.at + nameless,
                r->locations.count * sizeof *r->locations.at);
    }
}

/* By module, since the names that would tell are absent from a stripped allocator. */
static bool is_allocator(const struct profile_builder *builder, uint32_t location)
{
    const struct module *module =
        &builder->profile.modules.at[builder->profile.locations.at[location].module];
    struct bytes name = bytes_of(builder_get_text(builder, module->name));
    return bytes_start_with(name, "libtcmalloc") || bytes_start_with(name, "libjemalloc");
}

static uint32_t make_sample(struct reader *r)
{
    uint32_t first = 0;
    while (r->in_allocator && first + 1 < r->locations.count &&
           is_allocator(r->builder, r->locations.at[first]))
        first++;
    uint32_t stack =
        builder_intern_stack(r->builder, first ? r->locations.at + first : r->locations.at,
                             MIN(r->locations.count - first, STACK_DEPTH_MAX));
    return builder_intern_sample(r->builder, builder_intern_context(r->builder, r->context), stack);
}

/* "@ 0x... 0x...", to the end of the line. */
static pk_error *take_stack(struct reader *r, uint32_t *sample)
{
    if (!scan_literal(&r->line, "@"))
        return line_error(r, "'@' and a stack");
    r->locations.count = 0;
    for (uint64_t address; scan_hex(&r->line, &address);)
        push_frame(r, address, LOCATION_RETURN);
    if (r->line.size)
        return line_error(r, "an address");
    take_named_frames(r);
    *sample = make_sample(r);
    return nullptr;
}

/* Objects and bytes in use, then the same ever allocated. */
enum { HEAP_VALUES = 4 };

struct heap {
    uint64_t rate; /* the mean number of bytes between samples */
    uint32_t metrics[HEAP_VALUES];
};

static bool take_heap_values(struct bytes *line, int64_t values[HEAP_VALUES])
{
    return scan_signed(line, &values[0]) && scan_literal(line, ":") &&
           scan_signed(line, &values[1]) && scan_literal(line, "[") &&
           scan_signed(line, &values[2]) && scan_literal(line, ":") &&
           scan_signed(line, &values[3]) && scan_literal(line, "]");
}

static void begin_heap(struct reader *r, struct heap *heap, bool has_allocated)
{
    struct profile_builder *builder = r->builder;
    heap->metrics[2] = heap->metrics[3] = NONE;
    if (has_allocated) {
        heap->metrics[2] = builder_intern_metric(builder, "alloc_objects", UNIT_COUNT, nullptr);
        heap->metrics[3] = builder_intern_metric(builder, "alloc_space", UNIT_BYTES, nullptr);
    }
    static const char *const names[2][2] = {{"objects", "inuse_objects"}, {"space", "inuse_space"}};
    for (unsigned i = 0; i < 2; i++) {
        heap->metrics[i] = builder_intern_metric(builder, names[i][has_allocated],
                                                 i ? UNIT_BYTES : UNIT_COUNT, nullptr);
        builder_set_metric_alias(builder, heap->metrics[i],
                                 builder_intern_string(builder, names[i][!has_allocated]));
    }
    builder_get_run(builder)->default_metric = heap->metrics[1];
    if (heap->rate > 1)
        builder_add_diagnostic(builder, SEVERITY_HEADER,
                               "estimated from one sample in %" PRIu64 " bytes", heap->rate);
    r->in_allocator = true;
    r->context.drop_frames = builder_intern_string(
        builder, "(tc_|je_|__libc_|malloc_zone_|do_|__)?(malloc|calloc|realloc|free|cfree|valloc|"
                 "pvalloc|memalign|posix_memalign|aligned_alloc)|tc_(new|delete).*|do_malloc.*|"
                 "tcmalloc::.*|operator new(\\[])?|cpp_alloc|DoSampledAllocation|runtime\\..*|"
                 /* Static jemalloc, whose malloc() is absent from a stack after its tail call. */
                 "(je_|_rjem_|imalloc|do_rallocx|prof_backtrace|prof_tctx_create|prof_alloc_prep|"
                 "newImpl<|fallbackNewImpl<|fallback_impl<).*|[mrx]allocx|malloc_default");
    r->context.keep_frames =
        builder_intern_string(builder, "runtime\\.(panic|reflectcall|call[0-9]*)");
}

/* A sampler misses small objects more often than large ones. */
static void add_heap_values(struct reader *r, const struct heap *heap, uint32_t sample,
                            const int64_t values[HEAP_VALUES])
{
    for (unsigned i = 0; i < HEAP_VALUES && heap->metrics[i] != NONE; i++) {
        double objects = (double)values[i & 2], size = (double)values[i | 1];
        int64_t value = values[i];
        if (heap->rate > 1 && (objects == 0 || size == 0))
            value = 0;
        else if (heap->rate > 1)
            value = round_saturating(
                trunc((double)value * (1 / (1 - exp(-(size / objects) / (double)heap->rate)))));
        builder_add_sample_value(r->builder, heap->metrics[i], sample, value, NO_TIME);
    }
}

static pk_error *read_heap(struct reader *r)
{
    int64_t values[HEAP_VALUES];
    if (!take_heap_values(&r->line, values) || !scan_literal(&r->line, "@"))
        return line_error(r, "the heap's totals, as 'N: BYTES [N: BYTES] @ KIND'");
    struct heap heap = {};
    struct bytes kind = scan_trim(scan_until(&r->line, '/'));
    bool is_exact = bytes_equal(kind, "heapprofile"), is_go = bytes_equal(kind, "heap");
    if (is_go || bytes_equal(kind, "heap_v2") || bytes_equal(kind, "heapz_v2")) {
        scan_decimal(&r->line, &heap.rate);
        heap.rate /= is_go ? 2 : 1;
    } else if (!is_exact && !bytes_start_with(kind, "growth") &&
               !bytes_start_with(kind, "fragmentation")) {
        r->line = kind;
        return line_error(r, "a kind of heap profile, such as heapprofile or heap_v2");
    }
    builder_add_metadata(r->builder, "kind", "%.*s", BYTES_PRINTF(kind));
    begin_heap(r, &heap,
               is_exact || (values[2] && values[2] != values[0]) ||
                   (values[3] && values[3] != values[1]));
    while (next_line(r)) {
        uint32_t sample = NONE;
        if (!take_heap_values(&r->line, values) || (!values[0] && values[1]))
            return line_error(r, "'OBJECTS: BYTES [OBJECTS: BYTES] @ STACK'");
        TRY(take_stack(r, &sample));
        add_heap_values(r, &heap, sample, values);
    }
    if (!is_exact && !is_go)
        builder_add_diagnostic(r->builder, SEVERITY_IF_EMPTY,
                               "no allocation was sampled. tcmalloc samples only if "
                               "TCMALLOC_SAMPLE_PARAMETER is set, to 524288 for example");
    return nullptr;
}

/* A stack on one line, then its values for all threads ("t*:") and for each. */
static pk_error *read_jemalloc(struct reader *r)
{
    struct heap heap = {};
    if (!scan_decimal(&r->line, &heap.rate))
        return line_error(r, "the sampling rate");
    begin_heap(r, &heap, true);
    for (uint32_t sample = NONE; next_line(r);) {
        int64_t values[HEAP_VALUES];
        if (!bytes_start_with(r->line, "t") && !bytes_start_with(r->line, "f:")) {
            TRY(take_stack(r, &sample));
        } else if (sample != NONE && scan_literal(&r->line, "t*:")) {
            if (!take_heap_values(&r->line, values))
                return line_error(r, "'OBJECTS: BYTES [OBJECTS: BYTES]'");
            add_heap_values(r, &heap, sample, values);
        }
    }
    return nullptr;
}

static pk_error *read_contention(struct reader *r)
{
    struct profile_builder *builder = r->builder;
    int64_t cycles_per_second = 0, period = 1;
    bool more;
    while ((more = next_line(r)) && bytes_contain(r->line, "=")) {
        struct bytes key = scan_trim(scan_until(&r->line, '='));
        int64_t value = 0;
        scan_signed(&r->line, &value);
        if (bytes_equal(key, "format") || bytes_equal(key, "resolution"))
            return pprof_java_error();
        if (bytes_equal(key, "cycles/second"))
            cycles_per_second = value;
        else if (bytes_equal(key, "sampling period"))
            period = MAX(value, 1);
        else if (bytes_equal(key, "ms since reset"))
            builder_get_run(builder)->duration_ns = multiply_saturating(value, 1000000);
    }
    uint32_t contentions = builder_intern_metric(builder, "contentions", UNIT_COUNT, nullptr);
    uint32_t delay = builder_intern_metric(
        builder, "delay", cycles_per_second > 0 ? UNIT_NANOSECONDS : "cycles", nullptr);
    builder_get_run(builder)->default_metric = delay;
    for (; more && !bytes_start_with(r->line, "---"); more = next_line(r)) {
        int64_t cycles, count;
        uint32_t sample = NONE;
        if (!scan_signed(&r->line, &cycles) || !scan_signed(&r->line, &count))
            return line_error(r, "'CYCLES COUNT @ STACK'");
        TRY(take_stack(r, &sample));
        if (cycles_per_second > 0)
            cycles = round_saturating(
                trunc((double)cycles * (double)period / ((double)cycles_per_second / 1e9)));
        builder_add_sample_value(builder, contentions, sample, multiply_saturating(count, period),
                                 NO_TIME);
        builder_add_sample_value(builder, delay, sample, cycles, NO_TIME);
    }
    return nullptr;
}

static uint32_t begin_count(struct reader *r, struct bytes name)
{
    const char *text = arena_copy(&r->arena, name.start, name.size);
    return builder_get_run(r->builder)->default_metric =
               builder_intern_metric(r->builder, text, UNIT_COUNT, nullptr);
}

static pk_error *read_go_count(struct reader *r)
{
    uint32_t metric = begin_count(r, scan_word(&r->line));
    while (next_line(r) && !bytes_start_with(r->line, "---")) {
        int64_t count;
        uint32_t sample = NONE;
        if (!scan_signed(&r->line, &count))
            return line_error(r, "'COUNT @ STACK'");
        TRY(take_stack(r, &sample));
        builder_add_sample_value(r->builder, metric, sample, count, NO_TIME);
    }
    return nullptr;
}

/* "7f794ab90940 (name: main/14748) stack: ---" */
static void name_thread(struct reader *r)
{
    scan_until(&r->line, ':');
    const uint8_t *slash = memrchr(r->line.start, '/', r->line.size);
    struct bytes name = {r->line.start, slash ? (size_t)(slash - r->line.start) : 0};
    struct bytes rest = bytes_from(r->line, name.size + 1);
    uint64_t tid;
    r->context.thread = builder_intern_bytes(r->builder, scan_trim(name));
    r->context.tid = slash && scan_decimal(&rest, &tid) && tid <= INT32_MAX ? (int32_t)tid : -1;
}

/* Leaves the previous thread's stack in place if this one is said to be the same. */
static bool take_thread_stack(struct reader *r)
{
    uint64_t seen = 0, leaf = 0;
    bool more, same = false;
    while ((more = next_line(r)) && !bytes_start_with(r->line, "---")) {
        same |= bytes_contain(r->line, "same as previous thread");
        for (struct bytes word; (word = scan_word(&r->line)).size;) {
            uint64_t address;
            if (!bytes_start_with(word, "0x") || !scan_hex(&word, &address))
                continue;
            if (!seen++) {
                r->locations.count = 0;
                push_frame(r, leaf = address, LOCATION_CODE);
            } else if (seen > 2 || address != leaf) {
                push_frame(r, address, LOCATION_RETURN);
            }
        }
    }
    if (!seen && !same)
        r->locations.count = 0;
    return more;
}

static pk_error *read_threads(struct reader *r)
{
    uint32_t metric = begin_count(r, bytes_of("thread"));
    for (bool more = true; more && !bytes_start_with(r->line, "---- no stack trace");) {
        if (!scan_literal(&r->line, "--- Thread ")) {
            more = next_line(r);
            continue;
        }
        name_thread(r);
        more = take_thread_stack(r);
        builder_add_sample_value(r->builder, metric, make_sample(r), 1, NO_TIME);
    }
    return nullptr;
}

static pk_error *read_java(struct reader *)
{
    return pprof_java_error();
}

static const struct kind {
    const char *heading, *description;
    pk_error *(*read)(struct reader *r);
    bool keeps_heading;
} kinds[] = {
    {"heap profile:", "heap profiler", read_heap},
    {"heap_v2/", "jemalloc", read_jemalloc},
    {"--- contentionz ", "contention profiler", read_contention},
    {"--- contention:", "Go", read_contention},
    {"--- mutex:", "Go", read_contention},
    {"--- threadz ", "thread dump", read_threads},
    {"--- Thread ", "thread dump", read_threads, true},
    {"--- heapz ", "Java", read_java},
    {nullptr, "Go", read_go_count, true},
};

/* Leaves the reader on the heading. */
static const struct kind *take_heading(struct reader *r)
{
    r->text = scan_without_mark(r->text);
    if (!next_line(r))
        return nullptr;
    const struct kind *kind = kinds;
    for (; kind->heading; kind++) {
        if (bytes_start_with(r->line, kind->heading)) {
            r->line = bytes_from(r->line, kind->keeps_heading ? 0 : strlen(kind->heading));
            return kind;
        }
    }
    struct bytes rest = bytes_slice(r->line, 0, 200);
    scan_word(&rest);
    return scan_literal(&rest, "profile: total ") ? kind : nullptr;
}

static bool text_detect(struct bytes data)
{
    return take_heading(&(struct reader){.text = bytes_slice(data, 0, 65536)});
}

/* A log may start with one of the headings, but lacks what follows them in a profile. */
static bool text_confirm_detection(const char *, struct bytes data)
{
    static const char *const markers[] = {"@ 0x", "] @ ", "stack: ---", "cycles/second",
                                          "\nMAPPED_LIBRARIES:"};
    for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
        if (bytes_contain(data, markers[i]))
            return true;
    return false;
}

/* Cuts `text` short of the maps, and returns them. */
static struct bytes take_maps(struct bytes *text)
{
    struct bytes rest = *text;
    for (struct bytes line; scan_line(&rest, &line);) {
        size_t before = (size_t)(line.start - text->start);
        if (scan_literal(&line, "MAPPED_LIBRARIES:") || scan_literal(&line, "--- Memory map:")) {
            text->size = before;
            break;
        }
    }
    return rest;
}

static pk_error *read_text(struct reader *r, const struct capture *capture)
{
    const struct kind *kind = take_heading(r);
    if (!kind) /* the file has changed since it was detected */
        return error_create(PK_ERROR_FORMAT, "line 1: expected the heading of a pprof profile");
    builder_get_run(r->builder)->writer = builder_intern_string(r->builder, kind->description);
    bool has_maps;
    TRY(pprof_map_process(capture, take_maps(&r->text), &r->locator, &r->space, &has_maps));
    pk_error *error = kind->read(r);
    bool is_last_line = !r->text.size && !has_maps && r->builder->profile.samples.count;
    if (!error || !is_last_line || capture->data.start[capture->data.size - 1] == '\n')
        return error;
    builder_add_corruption(r->builder, error_advise(error, "The file is cut off there"));
    return nullptr;
}

static pk_error *text_read(const struct capture *capture, struct profile_builder *builder)
{
    struct reader r = {.builder = builder, .text = capture->data, .context = CONTEXT_UNKNOWN};
    ARENA_GUARD(&r.arena);
    r.locator = locator_create(&r.arena, builder);
    return read_text(&r, capture);
}

const struct format format_pprof_text = {.name = "pprof-text",
                                         .detect = text_detect,
                                         .confirm_detection = text_confirm_detection,
                                         .has_function_definitions = true,
                                         .read = text_read};
