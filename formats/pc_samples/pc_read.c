/* From a list of PC samples to the profile. */
#include "pc_samples.h"

#include "address_counts.h"
#include "core_state.h"
#include "pc_layout.h"
#include "scan.h"

struct pc_reader {
    struct pc_layout layout;
    struct address_counts counts;
    address_count_vec entries; /* `counts`, once all lines are read */
};

/* Takes a batch of lines in the common form off `text`. Returns their number. */
static size_t read_common_lines(struct pc_reader *reader, struct bytes *text)
{
    enum { BATCH_LINE_COUNT = 256 };
    struct pc_sample samples[BATCH_LINE_COUNT];
    const uint8_t *line = text->start, *end = line + text->size, *next;
    size_t line_count = 0;
    for (; line_count < BATCH_LINE_COUNT &&
           (next = pc_line_parse_common(&reader->layout, line, end, &samples[line_count]));
         line_count++, line = next)
        __builtin_prefetch(&reader->counts.slots[address_counts_get_home_index(
            &reader->counts, samples[line_count].address)]);
    for (size_t i = 0; i < line_count; i++)
        address_counts_add(&reader->counts, samples[i].address, (int64_t)samples[i].count);
    *text = bytes_from(*text, (size_t)(line - text->start));
    return line_count;
}

static pk_error *create_line_error(const struct pc_layout *layout, struct bytes line,
                                   size_t line_number)
{
    enum { QUOTED_SIZE_MAX = 60 };
    return error_create(PK_ERROR_FORMAT,
                        "line %zu: expected %s address%s, as in the lines before, but found '%.*s'",
                        line_number, layout->is_decimal ? "a decimal" : "a hexadecimal",
                        layout->count_column == NONE ? ""
                        : layout->header.size        ? " and an integer count"
                                                     : " and optionally an integer count",
                        BYTES_PRINTF(bytes_slice(line, 0, QUOTED_SIZE_MAX)));
}

static pk_error *read_lines(struct pc_reader *reader, const struct capture *capture,
                            struct bytes text, struct profile_builder *builder)
{
    const struct pc_layout *layout = &reader->layout;
    const uint8_t *first_sample = text.start + layout->first_sample_offset;
    const uint8_t *end = text.start + text.size;
    struct bytes line;
    for (size_t line_number = 1; scan_line(&text, &line); line_number++) {
        if (line.start < first_sample)
            continue;
        struct pc_sample sample;
        const enum pc_line_kind kind = pc_line_parse(layout, line, &sample);
        if (kind == PC_LINE_SAMPLE) {
            address_counts_add(&reader->counts, sample.address, (int64_t)sample.count);
        } else if (kind == PC_LINE_INVALID) {
            pk_error *error = create_line_error(layout, line, line_number);
            if (line.start + line.size < end)
                return error_advise(error, "Remove the line, or start it with #");
            builder_add_corruption(builder, error_advise(error, "The file is truncated there"));
        }
        line_number += read_common_lines(reader, &text);
        file_release(capture->file, capture->data.size - text.size);
    }
    return nullptr;
}

/* Reads the hexadecimal digits of `digits` as decimal ones. Returns false if one is a letter. */
static bool reinterpret_as_decimal(uint64_t digits, uint64_t *value)
{
    *value = 0;
    for (uint64_t weight = 1; digits; digits /= 16, weight *= 10) {
        if (digits % 16 > 9)
            return false;
        *value += digits % 16 * weight;
    }
    return true;
}

/* Addresses without a letter are decimal if there are too many for chance, or if as hexadecimal
 * they all just exceed 32 bits. */
static bool has_decimal_addresses(const struct pc_reader *reader)
{
    enum { CONCLUSIVE_ADDRESS_COUNT = 24 };
    if (reader->layout.is_decimal || reader->layout.is_hexadecimal)
        return false;
    bool exceeds_32_bits = true;
    VEC_EACH (entry, reader->entries) {
        uint64_t value;
        if (!reinterpret_as_decimal(entry->address, &value))
            return false;
        exceeds_32_bits &= !value || (entry->address > UINT32_MAX && value <= UINT32_MAX);
    }
    return exceeds_32_bits || reader->entries.count >= CONCLUSIVE_ADDRESS_COUNT;
}

static void add_samples(const struct pc_reader *reader, struct profile_builder *builder)
{
    const uint32_t metric = reader->layout.counts_executions
                                ? builder_intern_metric(builder, METRIC_BLOCKS, UNIT_COUNT, nullptr)
                                : builder_add_timer_metrics(builder, 0).samples;
    builder_get_run(builder)->default_metric = metric;
    /* Every list has the same range, so that lists share their locations. */
    const uint32_t module = builder_intern_module(
        builder, (struct module){.high = UINT64_MAX,
                                 .addressing = ADDRESS_RANGE,
                                 .name = builder_intern_string(builder, "program"),
                                 .flags = MODULE_IS_MAIN | MODULE_IS_ADDRESS_SPACE});
    const uint32_t context = builder_intern_context(builder, CONTEXT_UNKNOWN);
    VEC_EACH (entry, reader->entries) {
        const uint32_t location =
            !entry->address ? intern_core_state(builder, CORE_SLEEPING)
            : entry->address == HALTED_CORE_PC || entry->address == UINT64_MAX
                ? intern_core_state(builder, CORE_HALTED)
                : builder_intern_address(builder, module, entry->address, LOCATION_CODE);
        const uint32_t stack = builder_intern_stack_node(builder, NONE, location);
        builder_add_sample_value(builder, metric, builder_intern_sample(builder, context, stack),
                                 entry->count, NO_TIME);
    }
}

static pk_error *read_pc_samples(const struct capture *capture, struct profile_builder *builder)
{
    SCRATCH(scratch);
    struct pc_reader reader = {.counts.arena = &scratch};
    address_counts_grow(&reader.counts);
    const struct bytes text = scan_without_mark(capture->data);
    if (!pc_layout_detect(text, &reader.layout))
        return error_create(PK_ERROR_FORMAT, "line 1: not a list of PC samples");
    TRY(pc_layout_check_columns(&reader.layout, text));
    TRY(read_lines(&reader, capture, text, builder));
    reader.entries = address_counts_finish(&reader.counts);
    if (has_decimal_addresses(&reader)) {
        VEC_EACH (entry, reader.entries)
            reinterpret_as_decimal(entry->address, &entry->address);
        builder_add_diagnostic(builder, SEVERITY_HEADER,
                               "the addresses were read as decimal, since none has a hexadecimal "
                               "letter or 0x");
    }
    builder_get_run(builder)->writer = builder_intern_string(builder, reader.layout.writer);
    if (!builder->profile.plan.period_ns && !reader.layout.counts_executions)
        builder_add_diagnostic(builder, SEVERITY_DETAIL,
                               "a list of PC samples records no rate: --rate HZ gives time");
    add_samples(&reader, builder);
    return nullptr;
}

static bool detect_pc_samples(struct bytes data)
{
    struct pc_layout layout;
    return pc_layout_detect(scan_without_mark(data), &layout);
}

/* A directory may have lists of addresses for other purposes. */
static bool confirm_pc_samples(const char *path, struct bytes data)
{
    struct pc_layout layout;
    return pc_layout_detect(scan_without_mark(data), &layout) &&
           (layout.names_pc || path_has_suffix(path, ".pcs") || path_has_suffix(path, ".pcs.gz"));
}

const struct format format_pc_samples = {.name = "pc-samples",
                                         .detect = detect_pc_samples,
                                         .confirm_detection = confirm_pc_samples,
                                         .read = read_pc_samples};
