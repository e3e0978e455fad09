/* Adding up gmon.out files, on several threads and without keeping any. */
#include "gmon_merge.h"

#include "derived_inputs.h"
#include "inherited_counts.h"
#include "input_list.h"
#include "listener.h"
#include "report_runner.h"
#include "step_progress.h"
#include "workers.h"

enum { FAILURES_LISTED = 5 };

struct adder {
    struct gmon_sum sum;
    struct file file;
    const char *rate_doubt;
};

struct summing {
    const char *path;
    const char *const *names;
    pk_open_options options;
    struct sum_style style;
    pk_merge_result result;
    struct input_list inputs;
    unsigned jobs;
    struct adder *adders;           /* by worker */
    pk_error **failures;            /* by input */
    bool *unknown;                  /* by input: in a directory, and not a capture */
    struct signed_run *signed_runs; /* by input */
    struct progress progress;
};

static pk_error *parse(struct summing *summing, uint32_t item, struct adder *adder,
                       struct arena *arena, struct gmon_file *file)
{
    const struct input *input = &summing->inputs.captures.at[item];
    struct input_contents contents = {};
    *file = (struct gmon_file){};
    if (input->kind == INPUT_FILE)
        TRY(input_open(input, &adder->file, arena, &contents));

    summing->unknown[item] = input->kind == INPUT_FILE && !contents.format;
    if (summing->unknown[item])
        return nullptr;
    pk_error *error =
        contents.format != &format_gmon
            ? error_create(PK_ERROR_FORMAT,
                           "not a gmon.out file. 'profkit import' merges every format")
            : gmon_parse(arena, contents.data, file);
    error = error ? error : gmon_damage(file);
    if (!error && contents.is_truncated)
        error = create_truncated_stream_error(&adder->file);
    if (summing->options.rate_hz > 0)
        VEC_EACH (record, file->histograms)
            record->rate =
                (uint32_t)MIN(MAX(round_saturating(summing->options.rate_hz), 1), INT32_MAX);
    else if (file->rate_doubt)
        adder->rate_doubt = file->rate_doubt;
    return error_prefix(error, "%s", input->path);
}

static pk_error *add_input(void *context, uint32_t item, unsigned worker)
{
    struct summing *summing = context;
    struct adder *adder = &summing->adders[worker];
    const char *path = summing->inputs.captures.at[item].path;
    SCRATCH(scratch);
    struct gmon_file file;
    pk_error *error = parse(summing, item, adder, &scratch, &file);
    bool is_file = summing->inputs.captures.at[item].kind == INPUT_FILE;
    if (is_file)
        error = file_check_read(&adder->file, error);
    if (!error) {
        gmon_sum_begin(&adder->sum, &file, path);
        error = error_prefix(
            gmon_sum_add(&adder->sum, &file, &summing->signed_runs[item].signature), "%s", path);
        summing->signed_runs[item].path = path;
        summing->failures[item] = error;
        /* Part of it is in the sum by now, so --keep-going cannot skip it. */
        TRY(is_file ? file_check_unchanged(&adder->file) : nullptr);
    }
    summing->failures[item] = error;
    progress_advance(&summing->progress, worker);
    return nullptr;
}

struct remainder {
    struct summing *summing;
    uint32_t first;
};

static pk_error *add_remaining(void *context, uint32_t item, unsigned worker)
{
    struct remainder *remainder = context;
    return add_input(remainder->summing, remainder->first + item, worker);
}

/* The first file with a histogram sets the ranges and rates for every thread. Whether a new range
 * is accepted depends on the files before it, so a sum that accepts them uses one thread. */
static pk_error *add_all(struct summing *summing)
{
    struct gmon_sum *total = &summing->adders[0].sum;
    struct remainder rest = {summing, 0};
    uint32_t count = summing->inputs.captures.count;
    while (rest.first < count && (!total->histograms.count || total->accepts_new_ranges))
        TRY(add_input(summing, rest.first++, 0));
    if (rest.first == count)
        return nullptr;
    struct gmon_file model = {.word_size = total->word_size, .big_endian = total->big_endian};
    VEC_APPEND(&total->arena, model.histograms, total->histograms.at, total->histograms.count);
    for (unsigned i = 1; i < summing->jobs; i++) {
        gmon_sum_begin(&summing->adders[i].sum, &model, total->first_path);
        summing->adders[i].sum.accepts_new_ranges = false;
    }
    TRY(workers_run(summing->jobs, count - rest.first, add_remaining, &rest));
    for (unsigned i = 1; i < summing->jobs; i++) {
        gmon_sum_merge(total, &summing->adders[i].sum);
        if (summing->adders[i].rate_doubt)
            summing->adders[0].rate_doubt = summing->adders[i].rate_doubt;
    }
    return nullptr;
}

static pk_error *account(struct summing *summing)
{
    struct input_list *inputs = &summing->inputs;
    const char *list = "", *first_unknown = nullptr;
    pk_error_kind kind = PK_ERROR_FORMAT;
    uint32_t unknown = 0;
    for (uint32_t i = 0; i < inputs->captures.count; i++) {
        const pk_error *failure = summing->failures[i];
        if (summing->unknown[i] && !unknown++)
            first_unknown = inputs->captures.at[i].path;
        summing->result.runs += !failure && !summing->unknown[i];
        if (!failure)
            continue;
        kind = kind == PK_ERROR_MISMATCH ? kind : pk_error_get_kind(failure);
        if (summing->result.skipped++ < FAILURES_LISTED)
            list = arena_printf(&inputs->arena, "%s\n%s", list, pk_error_message(failure));
        if (summing->options.keep_going)
            listener_warn(&summing->options.listener, "skipped %s", pk_error_message(failure));
    }
    warn_of_unrecognized_files(&summing->options.listener, first_unknown, unknown);
    if (summing->adders[0].rate_doubt)
        listener_warn(&summing->options.listener, "%s", summing->adders[0].rate_doubt);
    size_t failed = summing->result.skipped;
    if (failed && !summing->options.keep_going)
        return error_create(
            kind,
            "%zu input%s cannot be added, so nothing was written:%s%s\n%s--keep-going skips %s",
            failed, plural(failed), list, failed > FAILURES_LISTED ? "\n..." : "",
            kind == PK_ERROR_MISMATCH
                ? "'profkit flat' and 'profkit import' can merge such runs by function; "
                : "",
            failed == 1 ? "it" : "them");
    return summing->result.runs
               ? nullptr
               : error_create(PK_ERROR_MISMATCH, "there is no gmon.out file to add up");
}

static void warn_of_inherited_counts(const struct summing *summing)
{
    find_inherited_counts(summing->signed_runs, summing->inputs.captures.count);
    const char *first_path = nullptr;
    uint32_t run_count = 0;
    for (uint32_t i = 0; i < summing->inputs.captures.count; i++)
        if (summing->signed_runs[i].has_inherited_counts && !run_count++)
            first_path = summing->signed_runs[i].path;
    if (run_count)
        listener_warn(&summing->options.listener,
                      "%s and %" PRIu32 " more: " INHERITED_COUNTS_MESSAGE, first_path,
                      run_count - 1);
}

/* The sum may replace a file that it includes, and no other input. */
static pk_error *check_output(const struct summing *summing)
{
    struct stat status;
    if (!summing->path || stat(summing->path, &status) != 0)
        return nullptr;
    for (uint32_t i = 0; i < summing->inputs.captures.count; i++)
        if (!summing->failures[i] &&
            file_ids_equal(summing->inputs.captures.at[i].id, file_get_id(&status)))
            return nullptr;
    return check_output_spares_set(summing->path, &summing->inputs.files);
}

static uint64_t fingerprint_sum(const struct gmon_sum *sum)
{
    uint64_t fingerprint = 0;
    VEC_EACH (total, sum->bins)
        fingerprint += gmon_fingerprint_bin(&sum->histograms.at[total->histogram].bins, total->bin,
                                            total->count);
    VEC_EACH (arc, sum->arcs)
        fingerprint += gmon_fingerprint_arc(arc);
    VEC_EACH (block, sum->blocks)
        fingerprint += gmon_fingerprint_block(block);
    return fingerprint;
}

static pk_error *check_output_is_included(const struct summing *summing)
{
    if (!summing->path || !path_is_file(summing->path))
        return nullptr;
    SCRATCH(scratch);
    input_vec terms = {};
    VEC_RESERVE(&scratch, terms, summing->result.runs);
    for (uint32_t i = 0; i < summing->inputs.captures.count; i++)
        if (!summing->failures[i] && !summing->unknown[i])
            VEC_PUSH(&scratch, terms, summing->inputs.captures.at[i]);
    return check_sum_includes_output(summing->path, terms.at, terms.count,
                                     fingerprint_sum(&summing->adders[0].sum), summing->jobs);
}

static pk_error *write_sum(const struct report_call *call)
{
    struct summing *summing = (struct summing *)call->argument;
    struct arena *arena = &summing->inputs.arena;
    summing->jobs = call->page->jobs;
    if (summing->options.rate_hz != (double)round_saturating(summing->options.rate_hz))
        return error_create(PK_ERROR_USAGE, "a gmon file holds only a whole number as its rate");
    TRY(input_list_init(
        &summing->inputs, summing->names,
        &(struct discovery_options){.output_path = summing->path,
                                    .jobs = summing->jobs,
                                    .listener = &summing->options.listener,
                                    .retains_named_inputs = summing->style.retains_named_inputs,
                                    .reads_only_summable = true}));
    uint32_t count = summing->inputs.captures.count;
    summing->adders = NEW(arena, struct adder, summing->jobs);
    summing->failures = NEW(arena, pk_error *, count);
    summing->unknown = NEW(arena, bool, count);
    summing->signed_runs = NEW(arena, struct signed_run, count);
    summing->progress.listener = &summing->options.listener;
    summing->progress.total = count;
    STEP_GUARD(get_step_listener(&summing->options), PK_STEP_READ);
    TRY(add_all(summing));
    TRY(account(summing));
    warn_of_inherited_counts(summing);

    struct gmon_sum *sum = &summing->adders[0].sum;
    uint32_t kept = 0;
    VEC_EACH (arc, sum->arcs)
        if (!summing->style.keeps_arc || summing->style.keeps_arc(summing->style.context, arc))
            sum->arcs.at[kept++] = *arc;
    sum->arcs.count = kept;
    TRY(check_output_is_included(summing));
    TRY(check_output(summing));
    sum->layout = summing->style.layout;
    return gmon_sum_write(sum, &call->page->out);
}

pk_error *sum_files(const char *path, const char *const *inputs, const pk_open_options *options,
                    struct sum_style style, pk_merge_result *result)
{
    struct summing summing = {path, inputs, options ? *options : (pk_open_options){}, style};
    pk_error *error =
        run_standalone_report(options, nullptr, &(pk_output){.path = path}, write_sum, &summing);
    for (unsigned i = 0; summing.adders && i < summing.jobs; i++) {
        arena_deinit(&summing.adders[i].sum.arena);
        file_close(&summing.adders[i].file);
    }
    for (uint32_t i = 0; summing.failures && i < summing.inputs.captures.count; i++)
        pk_error_destroy(summing.failures[i]);
    input_list_deinit(&summing.inputs);
    if (result)
        *result = summing.result;
    return error;
}
