#include "derived_inputs.h"

#include "provenance.h"
#include "source_search.h"
#include "workers.h"

/* Returns 0 if `input` is not an intact capture in a format that has sums. */
static uint64_t fingerprint_counts(const struct input *input)
{
    SCRATCH(scratch);
    CLEANUP(file_close) struct file file = {};
    struct input_contents contents;
    uint64_t fingerprint = 0;
    SCOPED_ERROR(error) = input_open(input, &file, &scratch, &contents);
    if (!error && contents.format && contents.format->fingerprint_counts && !contents.is_truncated)
        error = contents.format->fingerprint_counts(contents.data, &fingerprint);
    return error ? 0 : fingerprint;
}

static bool can_be_source(const struct candidate_input *candidate)
{
    return !candidate->is_excluded && candidate->input.is_rereadable &&
           (candidate->input.kind == INPUT_FILE || candidate->input.kind == INPUT_DIRECTORY);
}

static bool can_be_term(const struct candidate_input *candidate)
{
    return can_be_source(candidate) && (candidate->sum_format || candidate->is_gzip);
}

struct lineage_scan {
    const struct duplicate_filter *filter;
    struct lineage *items; /* by candidate */
};

static pk_error *read_sum_lineage(void *context, uint32_t id, unsigned)
{
    const struct lineage_scan *scan = context;
    const struct candidate_input *candidate = &scan->filter->candidates.at[id];
    if (!can_be_term(candidate))
        return nullptr;
    uint64_t fingerprint = fingerprint_counts(&candidate->input);
    /* When a sum accumulates runs, the next run may have the sum's timestamp and equal counts. */
    scan->items[id] = (struct lineage){fingerprint, candidate->is_sum ? fingerprint : 0,
                                       candidate->input.mtime_ns - candidate->is_output};
    return nullptr;
}

static pk_error *read_conversion_lineage(void *context, uint32_t id, unsigned)
{
    const struct lineage_scan *scan = context;
    const struct candidate_input *candidate = &scan->filter->candidates.at[id];
    const struct input *input = &candidate->input;
    if (!can_be_source(candidate))
        return nullptr;
    scan->items[id] = (struct lineage){0, candidate->source_fingerprint, input->mtime_ns};
    const struct format *format = input_detect_format(input);
    if (format && (format->is_sum || !scan->filter->reads_only_summable))
        scan->items[id].fingerprint =
            provenance_fingerprint_capture(input->path, input->kind == INPUT_DIRECTORY);
    return nullptr;
}

static void exclude_derived(struct duplicate_filter *filter, work_function *read_lineage,
                            const char *noun)
{
    SCRATCH(scratch);
    uint32_t count = filter->candidates.count;
    struct lineage_scan scan = {filter, NEW(&scratch, struct lineage, count)};
    workers_run_all(filter->jobs, count, read_lineage, &scan);
    find_sources(scan.items, count);
    for (uint32_t id = 0; id < count; id++) {
        const struct lineage *item = &scan.items[id];
        if (!item->source_count)
            continue;
        const char *sources = filter->candidates.at[item->first_source].input.path;
        if (item->source_count > 1)
            sources = arena_printf(&scratch, "%s and %" PRIu32 " other input%s", sources,
                                   item->source_count - 1, plural(item->source_count - 1));
        exclude_duplicate(filter, &filter->candidates.at[id],
                          JOIN(&scratch, item->is_joint ? "it is part of a " : "it is a ", noun,
                               " of ", sources));
    }
}

static bool can_exclude(const struct duplicate_filter *filter,
                        const struct candidate_input *candidate)
{
    return !candidate->is_excluded && !candidate->is_stored &&
           !(candidate->input.is_named && filter->retains_named_inputs);
}

void exclude_conversions(struct duplicate_filter *filter)
{
    uint32_t source_count = 0;
    bool has_conversion = false;
    VEC_EACH (candidate, filter->candidates) {
        source_count += can_be_source(candidate);
        has_conversion |= candidate->source_fingerprint && can_exclude(filter, candidate);
    }
    if (has_conversion && source_count > 1)
        exclude_derived(filter, read_conversion_lineage, "conversion");
}

void exclude_sums(struct duplicate_filter *filter)
{
    uint32_t term_count = 0;
    bool has_sum = false;
    VEC_EACH (candidate, filter->candidates) {
        term_count += can_be_term(candidate);
        has_sum |= candidate->is_sum && can_exclude(filter, candidate);
    }
    if (has_sum && term_count > 1)
        exclude_derived(filter, read_sum_lineage, "sum");
}

struct term_scan {
    const struct input *terms;
    struct lineage *items; /* by term, and then the sum */
    int64_t sum_mtime_ns;
};

static pk_error *read_term_lineage(void *context, uint32_t id, unsigned)
{
    const struct term_scan *scan = context;
    const struct input *term = &scan->terms[id];
    if (term->is_rereadable && term->mtime_ns <= scan->sum_mtime_ns)
        scan->items[id] = (struct lineage){fingerprint_counts(term), 0, term->mtime_ns};
    return nullptr;
}

static bool is_sum_of_terms(struct lineage sum, const struct input *terms, uint32_t term_count,
                            unsigned jobs)
{
    SCRATCH(scratch);
    struct term_scan scan = {terms, NEW(&scratch, struct lineage, term_count + 1), sum.mtime_ns};
    workers_run_all(jobs, term_count, read_term_lineage, &scan);
    scan.items[term_count] = sum;
    find_sources(scan.items, term_count + 1);
    return scan.items[term_count].source_count;
}

pk_error *check_sum_includes_output(const char *output_path, const struct input *terms,
                                    uint32_t term_count, uint64_t sum_fingerprint, unsigned jobs)
{
    if (!output_path || strcmp(output_path, "-") == 0 || path_get_descriptor(output_path) >= 0)
        return nullptr;
    uint8_t buffer[HEAD_SIZE];
    struct stat status;
    struct bytes head = file_head(output_path, buffer, sizeof buffer, &status);
    if (!head.size)
        return nullptr;
    const struct input output = {output_path, INPUT_FILE, .id = file_get_id(&status)};
    for (uint32_t id = 0; id < term_count; id++)
        if (file_ids_equal(terms[id].id, output.id))
            return nullptr;
    const struct format *format = input_detect_format(&output);
    if (!format)
        return nullptr;
    /* GNU gprof's sums and the BSD layouts have no signature. */
    if (!format->is_sum ||
        !(format->is_sum(head) || strcmp(path_base(output_path), format->sum_file_name) == 0))
        return error_create(PK_ERROR_IO,
                            "%s is a %s capture, and the sum would replace it. Give -o another "
                            "name%s",
                            output_path, format->name,
                            format->is_sum ? ", or name it as an input to include it" : "");

    uint64_t fingerprint;
    {
        SCRATCH(scratch);
        CLEANUP(file_close) struct file file = {};
        struct input_contents contents;
        TRY(input_open(&output, &file, &scratch, &contents));
        SCOPED_ERROR(error) = format->fingerprint_counts(contents.data, &fingerprint);
        if (error)
            return error_create(PK_ERROR_IO,
                                "%s is an earlier sum that is corrupt (%s), and the new sum would "
                                "replace it. Delete it to discard it",
                                output_path, pk_error_message(error));
    }
    /* A repeated command is the usual case, and needs no second pass over the terms. */
    if (!fingerprint || fingerprint == sum_fingerprint ||
        is_sum_of_terms((struct lineage){0, fingerprint, file_mtime_ns(&status)}, terms, term_count,
                        jobs))
        return nullptr;
    return error_create(PK_ERROR_IO,
                        "%s is an earlier sum whose runs were not found among the inputs, and the "
                        "new sum would replace it. Name it as an input to include it, or delete it "
                        "to discard it",
                        output_path);
}
