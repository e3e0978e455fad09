/* From a gmon.out's records to the profile. */
#include "gmon.h"

static uint32_t add_module(const struct gmon_file *file, const struct capture *capture,
                           struct profile_builder *builder)
{
    struct module module = {.addressing = ADDRESS_RANGE,
                            .word_size = file->word_size,
                            .big_endian = file->big_endian,
                            .name = builder_intern_string(builder, "program"),
                            .flags = MODULE_IS_MAIN |
                                     (gmon_is_from_monstartup(file) ? MODULE_PROFILED_ITSELF : 0U) |
                                     (file->is_address_space ? MODULE_IS_ADDRESS_SPACE : 0U)};
    SCRATCH(scratch);
    if (capture->options->has_several_binaries) /* two builds may cover the same range */
        module.base_symbol =
            builder_intern_string(builder, path_directory(&scratch, capture->path));
    VEC_EACH (record, file->histograms) {
        bool first = record == file->histograms.at;
        module.low = first ? record->bins.low : MIN(module.low, record->bins.low);
        module.high = MAX(module.high, record->bins.high);
    }
    return builder_intern_module(builder, module);
}

static bool add_histogram(const struct gmon_histogram *record, struct profile_builder *builder,
                          uint32_t module)
{
    bool in_seconds = strcmp(record->unit, "seconds") == 0 || !record->unit[0];
    if (!in_seconds)
        builder_add_diagnostic(builder, SEVERITY_HEADER, "%" PRIu32 " samples make one of '%s'",
                               record->rate, record->unit);
    else if (!record->rate && !builder->profile.plan.period_ns)
        builder_add_diagnostic(
            builder, SEVERITY_WARNING,
            "the sampling rate is missing (0), so costs are sample counts and not "
            "time. Give it with --rate HZ");
    struct timer_metrics timer = builder_add_timer_metrics(
        builder, in_seconds && record->rate ? round_saturating(1e9 / record->rate) : 0);
    return histogram_add_samples(&record->bins, builder, module, &timer);
}

/* Writers round a caller's address down, by up to two words. The addresses show by how much. */
static uint32_t caller_rounding(const struct gmon_file *file, uint64_t low)
{
    uint64_t bits = 2 * (uint64_t)file->word_size;
    VEC_EACH (arc, file->arcs)
        bits |= arc->from ? arc->from - low : 0;
    return (uint32_t)(bits & -bits);
}

static void add_arcs(const struct gmon_file *file, struct profile_builder *builder, uint32_t module)
{
    uint32_t context = builder_intern_context(builder, CONTEXT_UNKNOWN);
    struct location caller = {.module = module,
                              .span =
                                  caller_rounding(file, builder->profile.modules.at[module].low),
                              .kind = LOCATION_NEAR_RETURN,
                              .presymbolized_frame = NONE};
    if (builder->profile.runs.count == 1) /* later runs mostly repeat its arcs */
        builder_reserve_locations(builder, 0, file->arcs.count);
    uint64_t call_count = 0;
    VEC_EACH (arc, file->arcs) {
        call_count += arc->count;
        caller.address = arc->from;
        bool outside = !arc->from && file->layout == GMON_LD_PROFILE;
        uint32_t from = outside ? NONE : builder_intern_location(builder, caller);
        uint32_t to = builder_intern_address(builder, module, arc->self, LOCATION_CALLEE);
        builder_add_calls(builder, builder_intern_arc(builder, context, from, to),
                          (int64_t)MIN(arc->count, INT64_MAX));
    }
    builder_get_run(builder)->count_signature.call_count = call_count;
}

static void add_blocks(const struct gmon_file *file, struct profile_builder *builder,
                       uint32_t module)
{
    uint32_t context = builder_intern_context(builder, CONTEXT_UNKNOWN);
    uint32_t metric = builder_intern_metric(builder, METRIC_BLOCKS, UNIT_COUNT, nullptr);
    VEC_EACH (block, file->blocks) {
        uint32_t location = builder_intern_address(builder, module, block->address, LOCATION_CODE);
        uint32_t sample = builder_intern_sample(builder, context,
                                                builder_intern_stack_node(builder, NONE, location));
        /* A count of 0 records that the block never ran. */
        builder_record_sample_value(builder, metric, sample, (int64_t)MIN(block->count, INT64_MAX),
                                    NO_TIME);
    }
    if (!file->histograms.count)
        builder_get_run(builder)->default_metric = metric;
}

static void explain_no_samples(const struct gmon_file *file, struct profile_builder *builder)
{
    builder_add_diagnostic(
        builder, SEVERITY_IF_EMPTY, "%s",
        !file->histograms.count
            ? "the file has no histogram, so it records no time"
            : "no sample fell in the profiled code. Either the run used less processor time than "
              "one sampling period (give it more work, or add up many runs), or it spent its time "
              "where gmon.out does not look: in shared libraries, in the kernel, or waiting (link "
              "with -static, or record with perf)");
}

static pk_error *gmon_read(const struct capture *capture, struct profile_builder *builder)
{
    SCRATCH(scratch);
    struct gmon_file file;
    TRY(gmon_parse(&scratch, capture->data, &file));
    if (!file.histograms.count && !file.arcs.count && !file.blocks.count)
        TRY(gmon_damage(&file));
    builder_add_corruption(builder, gmon_damage(&file));
    builder_get_run(builder)->writer = builder_intern_string(builder, file.writer);
    if (gmon_is_sum(capture->data))
        builder_get_run(builder)->flags |= RUN_IS_SUM;
    if (file.rate_doubt && !builder->profile.plan.period_ns)
        builder_add_diagnostic(builder, SEVERITY_HEADER, "%s", file.rate_doubt);

    uint32_t module = add_module(&file, capture, builder);
    bool sampled = false;
    if (!file.histograms.count)
        builder_add_timer_metrics(builder, 0);
    VEC_EACH (record, file.histograms)
        sampled |= add_histogram(record, builder, module);
    add_arcs(&file, builder, module);
    if (file.blocks.count)
        add_blocks(&file, builder, module);
    if (!sampled)
        explain_no_samples(&file, builder);
    return nullptr;
}

const struct format format_gmon = {.name = "gmon",
                                   .detect = gmon_detect,
                                   .confirm_detection = gmon_confirm_detection,
                                   .is_sum = gmon_is_sum,
                                   .sum_file_name = "gmon.sum",
                                   .fingerprint_counts = gmon_fingerprint_counts,
                                   .read = gmon_read};
