#include "mon.h"

#include "histogram.h"

enum { USUAL_RATE = 100, BYTES_PER_BIN_MAX = 256 };

struct mon_file {
    unsigned word_size;
    struct cursor slots; /* an address and a count for each function that was called */
    struct histogram bins;
};

/* Slots are filled in order, each with an address in the profiled range. */
static bool slots_are_sound(const struct mon_file *file)
{
    bool ended = false;
    for (struct cursor in = file->slots; cursor_left(&in);) {
        uint64_t address = cursor_uint(&in, file->word_size, "address");
        uint64_t count = cursor_uint(&in, file->word_size, "count");
        ended |= !address;
        if (ended ? address || count : address < file->bins.low || address > file->bins.high)
            return false;
    }
    return true;
}

static bool parse_as(struct bytes data, unsigned word_size, bool big_endian, struct mon_file *file)
{
    struct cursor in = {.data = data, .big_endian = big_endian};
    *file = (struct mon_file){word_size, in, {.count_size = 2, .big_endian = big_endian}};
    struct histogram *bins = &file->bins;
    bins->low = cursor_uint(&in, word_size, "header");
    bins->high = cursor_uint(&in, word_size, "header");
    uint64_t slot_count = cursor_uint(&in, word_size, "header");
    file->slots.data = cursor_array(&in, slot_count, 2 * (size_t)word_size, "call counts");
    bins->counts = cursor_bytes(&in, cursor_left(&in), "histogram");
    uint64_t count = bins->counts.size / 2, range = bins->high - bins->low;
    uint64_t units = range / 2 + range % 2;
    if (in.failed || bins->high <= bins->low || bins->counts.size % 2 || count < 4 ||
        count > INT32_MAX || count > units + word_size || range / count > BYTES_PER_BIN_MAX)
        return false;
    bins->bin_count = (uint32_t)count;
    bins->scale = count >= units ? 0xffff : (uint32_t)(count * 65536 / units);
    return slots_are_sound(file);
}

/* There is no magic number, and nothing says what the target was. */
static bool parse(struct bytes data, struct mon_file *file)
{
    return parse_as(data, 8, false, file) || parse_as(data, 8, true, file) ||
           parse_as(data, 4, false, file) || parse_as(data, 4, true, file);
}

static bool is_versioned(struct bytes data)
{
    return data.size >= 6 &&
           (memcmp(data.start, "PROF\0\1", 6) == 0 || memcmp(data.start, "FORP\1\0", 6) == 0);
}

static bool mon_detect(struct bytes data)
{
    struct mon_file file;
    return is_versioned(data) || parse(data, &file);
}

/* Without a magic number, it needs its conventional name, or call counts in the profiled range. */
static bool mon_confirm_detection(const char *path, struct bytes data)
{
    struct mon_file file;
    if (is_versioned(data) || strstr(path_base(path), "mon"))
        return true;
    return parse(data, &file) && cursor_uint(&file.slots, file.word_size, "address") &&
           cursor_uint(&file.slots, file.word_size, "count");
}

static void add_calls(struct mon_file *file, struct profile_builder *builder, uint32_t module)
{
    uint32_t context = builder_intern_context(builder, CONTEXT_UNKNOWN);
    uint64_t address;
    while ((address = cursor_uint(&file->slots, file->word_size, "address"))) {
        uint64_t calls = cursor_uint(&file->slots, file->word_size, "count");
        uint32_t callee = builder_intern_address(builder, module, address, LOCATION_CALLEE);
        builder_add_calls(builder, builder_intern_arc(builder, context, NONE, callee),
                          (int64_t)MIN(calls, INT64_MAX));
    }
}

static pk_error *mon_read(const struct capture *capture, struct profile_builder *builder)
{
    struct mon_file file;
    if (is_versioned(capture->data) || !parse(capture->data, &file))
        return error_create(PK_ERROR_FORMAT,
                            "offset 0: this is Solaris's versioned profile, which profkit does not "
                            "read. It reads the plain mon.out of a program built with cc -p");
    builder_get_run(builder)->writer = builder_intern_string(builder, "System V monitor()");
    if (!builder->profile.plan.period_ns)
        builder_add_diagnostic(builder, SEVERITY_HEADER,
                               "mon.out has no rate: %d Hz is assumed (see --rate)", USUAL_RATE);
    uint32_t module = builder_intern_module(
        builder, (struct module){.low = file.bins.low,
                                 .high = file.bins.high,
                                 .addressing = ADDRESS_RANGE,
                                 .word_size = file.word_size,
                                 .big_endian = file.bins.big_endian,
                                 .name = builder_intern_string(builder, "program"),
                                 .flags = MODULE_IS_MAIN});
    struct timer_metrics timer = builder_add_timer_metrics(builder, 1000000000 / USUAL_RATE);
    if (!histogram_add_samples(&file.bins, builder, module, &timer))
        builder_add_diagnostic(
            builder, SEVERITY_IF_EMPTY,
            "no sample fell in the profiled code. Either the run used less processor "
            "time than one clock tick, or it spent it in shared libraries or the "
            "kernel");
    add_calls(&file, builder, module);
    return nullptr;
}

const struct format format_mon = {.name = "mon",
                                  .detect = mon_detect,
                                  .confirm_detection = mon_confirm_detection,
                                  .read = mon_read};
