#include "input_list.h"

#include "binary_loader.h"
#include "compress.h"
#include "derived_inputs.h"
#include "file_names.h"
#include "format_table.h"
#include "input_aliases.h"
#include "listener.h"
#include "provenance.h"
#include "rank_gaps.h"
#include "scan.h"
#include "store.h"
#include "stored_captures.h"
#include "walk.h"
#include "workers.h"

enum { LIST_DEPTH_MAX = 8, FILES_PER_BATCH = 64 };

struct discovery {
    struct input_list *list;
    const struct discovery_options *options;
    struct arena *scratch;
    candidate_vec candidates;
    bool has_collection; /* a directory or an @FILE list was named */
};

static void add_candidate(struct discovery *discovery, const char *path, enum input_kind kind,
                          bool is_named)
{
    VEC_PUSH(discovery->scratch, discovery->candidates,
             {{arena_strdup(&discovery->list->arena, path), kind, is_named}});
}

static void visit_file(void *discovery, const char *path)
{
    add_candidate(discovery, path, INPUT_FILE, false);
}

static bool enter_directory(void *discovery, const char *path)
{
    bool is_capture = format_detect_directory(path);
    if (is_capture)
        add_candidate(discovery, path, INPUT_DIRECTORY, false);
    return !is_capture;
}

static pk_error *expand_name(struct discovery *discovery, const char *name, unsigned depth);

static pk_error *expand_list_file(struct discovery *discovery, const char *path, unsigned depth)
{
    if (depth == LIST_DEPTH_MAX)
        return error_create(PK_ERROR_LIMIT, "%s: lists are nested too deeply. Does it name itself?",
                            path);
    CLEANUP(file_close) struct file file = {};
    TRY(file_open_stream(&file, path));
    if (memchr(file.data.start, 0, file.data.size))
        return error_create(PK_ERROR_FORMAT,
                            "%s: not a list of inputs, since it has NUL bytes. Save it as UTF-8 "
                            "text, with one path a line",
                            path);
    file_set_add(&discovery->list->files, &discovery->list->arena, file_get_id(&file.status));
    discovery->has_collection = true;
    struct bytes text = scan_without_mark(file.data), line;
    for (size_t line_number = 1; scan_line(&text, &line); line_number++) {
        const char *name = arena_copy(discovery->scratch, line.start, line.size);
        struct stat status;
        /* Surrounding blanks are part of the name only if such a file exists. */
        line = scan_trim(line);
        if (strlen(name) != line.size && stat(name, &status) != 0)
            name = arena_copy(discovery->scratch, line.start, line.size);
        if (line.size)
            TRY(error_prefix(expand_name(discovery, name, depth + 1), "%s: line %zu", path,
                             line_number));
    }
    return file_check_unchanged(&file);
}

static pk_error *expand_name(struct discovery *discovery, const char *name, unsigned depth)
{
    struct stat status = {};
    if (strcmp(name, "-") != 0 && stat(name, &status) != 0)
        return name[0] == '@' && name[1] ? expand_list_file(discovery, name + 1, depth)
                                         : error_from_errno("%s", name);
    if (S_ISDIR(status.st_mode) && !format_detect_directory(name)) {
        discovery->has_collection = true;
        return directory_walk(name, &(struct walk){enter_directory, visit_file, discovery, true});
    }
    add_candidate(discovery, name, S_ISDIR(status.st_mode) ? INPUT_DIRECTORY : INPUT_FILE, true);
    return nullptr;
}

static void classify_candidate(struct candidate_input *candidate)
{
    struct input *input = &candidate->input;
    uint8_t buffer[HEAD_SIZE];
    struct stat status = {};
    struct bytes head = {};
    bool is_stdin = strcmp(input->path, "-") == 0;
    if (is_stdin)
        fstat(fileno(stdin), &status);
    else
        head = file_head(input->path, buffer, sizeof buffer, &status);
    input->id = file_get_id(&status);
    input->size = (uint64_t)status.st_size;
    input->mtime_ns = file_mtime_ns(&status);
    input->is_rereadable = !is_stdin && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    if (!head.size)
        return;
    input->kind = binary_detect(head) || path_names_compressed_module(path_base(input->path))
                      ? INPUT_BINARY
                  : store_detect(head) ? INPUT_STORE
                                       : INPUT_FILE;
    candidate->sum_format = format_detect_summable(head);
    candidate->is_sum = candidate->sum_format && candidate->sum_format->is_sum(head);
    if (input->kind != INPUT_FILE || (candidate->sum_format && !candidate->is_sum))
        return;
    candidate->is_gzip = is_gzip(head);
    struct provenance provenance = provenance_read(input->path, head);
    candidate->is_conversion = provenance.is_conversion;
    candidate->source_fingerprint = provenance.source_fingerprint;
}

static pk_error *classify_batch(void *context, uint32_t batch, unsigned)
{
    const struct discovery *discovery = context;
    uint32_t end = MIN((batch + 1) * FILES_PER_BATCH, discovery->candidates.count);
    for (uint32_t i = batch * FILES_PER_BATCH; i < end; i++)
        classify_candidate(&discovery->candidates.at[i]);
    return nullptr;
}

static uint64_t hash_directory(const char *path)
{
    return hash_bytes(bytes_slice(bytes_of(path), 0, (size_t)(path_base(path) - path)));
}

static void exclude_candidate(const struct discovery *discovery, struct candidate_input *candidate)
{
    if (!candidate->is_excluded)
        listener_warn(discovery->options->listener,
                      "%s is left out, since it may hold the runs beside it. Name it to count it",
                      candidate->input.path);
    candidate->is_excluded = true;
}

/* A directory that has only sums holds the parts of a larger sum. One that also has single runs may
 * hold both a sum and its terms. */
static void exclude_aggregates(struct discovery *discovery)
{
    number_map directories_with_runs = {};
    VEC_EACH (candidate, discovery->candidates)
        if (candidate->sum_format && !candidate->is_sum)
            *map_slot(discovery->scratch, &directories_with_runs,
                      hash_directory(candidate->input.path)) = 0;
    VEC_EACH (candidate, discovery->candidates) {
        const struct input *input = &candidate->input;
        const struct format *format = candidate->sum_format;
        if (!input->is_named &&
            (input->kind == INPUT_STORE ||
             (format && strcmp(path_base(input->path), format->sum_file_name) == 0) ||
             (candidate->is_sum &&
              map_get(&directories_with_runs, hash_directory(input->path)) != NONE)))
            exclude_candidate(discovery, candidate);
    }
}

static bool is_capture(const struct input *input)
{
    SCRATCH(scratch);
    CLEANUP(file_close) struct file file = {};
    struct input_contents contents;
    SCOPED_ERROR(error) = input_open(input, &file, &scratch, &contents);
    return error || contents.format;
}

static bool is_output_named(const struct discovery *discovery, struct file_id output_id)
{
    VEC_EACH (candidate, discovery->candidates)
        if (candidate->input.is_named && file_ids_equal(candidate->input.id, output_id))
            return true;
    return false;
}

static pk_error *exclude_output(struct discovery *discovery)
{
    const char *output_path = discovery->options->output_path;
    struct stat status;
    if (!output_path || stat(output_path, &status) != 0)
        return nullptr;
    VEC_EACH (candidate, discovery->candidates) {
        const struct input *input = &candidate->input;
        candidate->is_output = file_ids_equal(input->id, file_get_id(&status));
        if (input->is_named || !candidate->is_output)
            continue;
        if (!candidate->is_conversion && !is_output_named(discovery, input->id)) {
            if (candidate->is_sum)
                exclude_candidate(discovery, candidate);
            else if (input->kind == INPUT_FILE && is_capture(input))
                return create_replaced_input_error(output_path);
        }
        candidate->is_excluded = true;
    }
    return nullptr;
}

/* Returns whether a file other than a binary occurs more than once. */
static bool record_candidate_files(struct discovery *discovery)
{
    struct input_list *list = discovery->list;
    bool has_repeated_file = false;
    VEC_EACH (candidate, discovery->candidates) {
        if (candidate->is_excluded)
            continue;
        uint32_t previous_count = list->files.ids.count;
        file_set_add(&list->files, &list->arena, candidate->input.id);
        has_repeated_file |=
            list->files.ids.count == previous_count && candidate->input.kind != INPUT_BINARY;
    }
    return has_repeated_file;
}

/* Lists the runs of the input stores and the destination store that may be sources of a candidate.
 * Opens no store unless a candidate is a sum or a conversion. */
static run_identity_vec list_stored_sources(const struct discovery *discovery, bool *has_conversion)
{
    const struct discovery_options *options = discovery->options;
    run_identity_vec runs = {};
    int64_t mtime_max_ns = INT64_MIN;
    VEC_EACH (candidate, discovery->candidates)
        if (!candidate->is_excluded && (candidate->is_sum || candidate->source_fingerprint)) {
            mtime_max_ns = MAX(mtime_max_ns, candidate->input.mtime_ns);
            *has_conversion |= candidate->source_fingerprint != 0;
        }
    if (!options->selector || mtime_max_ns == INT64_MIN)
        return runs;
    if (options->destination_store_path && path_is_file(options->destination_store_path))
        list_complete_stored_runs(options->destination_store_path, &(struct run_selector){},
                                  options->lock_policy, mtime_max_ns, discovery->scratch, &runs);
    VEC_EACH (candidate, discovery->candidates)
        if (!candidate->is_excluded && candidate->input.kind == INPUT_STORE)
            list_complete_stored_runs(candidate->input.path, options->selector,
                                      options->lock_policy, mtime_max_ns, discovery->scratch,
                                      &runs);
    return runs;
}

/* Appends to `*candidates` the unchanged captures of stored runs that it lacks. */
static void add_stored_captures(const struct discovery *discovery, candidate_vec *candidates)
{
    bool has_conversion = false;
    const run_identity_vec runs = list_stored_sources(discovery, &has_conversion);
    if (!runs.count)
        return;
    struct file_set files = {};
    VEC_EACH (candidate, *candidates)
        if (!candidate->is_excluded)
            file_set_add(&files, discovery->scratch, candidate->input.id);
    VEC_EACH (run, runs) {
        struct candidate_input candidate = {
            {run->real_path, path_is_directory(run->real_path) ? INPUT_DIRECTORY : INPUT_FILE},
            .is_stored = true};
        classify_candidate(&candidate);
        if ((has_conversion || candidate.sum_format || candidate.is_gzip) &&
            !file_set_contains(&files, candidate.input.id) &&
            is_unchanged_capture(&candidate.input, run)) {
            file_set_add(&files, discovery->scratch, candidate.input.id);
            VEC_PUSH(discovery->scratch, *candidates, candidate);
        }
    }
}

static void exclude_duplicates(struct discovery *discovery)
{
    const struct discovery_options *options = discovery->options;
    struct duplicate_filter filter = {discovery->candidates, options->retains_named_inputs,
                                      options->reads_only_summable, options->jobs,
                                      options->listener};
    if (record_candidate_files(discovery))
        exclude_aliases(&filter);
    exclude_aggregates(discovery);
    const uint32_t alias_count = filter.excluded_count;
    add_stored_captures(discovery, &filter.candidates);
    exclude_conversions(&filter);
    exclude_sums(&filter);
    if (filter.candidates.count > discovery->candidates.count)
        discovery->list->stored_duplicate_count = filter.excluded_count - alias_count;
    discovery->candidates = filter.candidates;
    warn_of_unlisted_duplicates(&filter);
}

static pk_error *add_default_capture(struct discovery *discovery)
{
    if (!path_is_file(DEFAULT_CAPTURE_PATH))
        return error_create(PK_ERROR_IO,
                            "no capture was named, and there is no " DEFAULT_CAPTURE_PATH
                            " here. Name one, or build your program with -pg and let it run to a "
                            "normal exit");
    struct candidate_input candidate = {{DEFAULT_CAPTURE_PATH, INPUT_FILE, .is_named = true}};
    classify_candidate(&candidate);
    VEC_PUSH(&discovery->list->arena, discovery->list->captures, candidate.input);
    file_set_add(&discovery->list->files, &discovery->list->arena, candidate.input.id);
    return nullptr;
}

pk_error *input_list_init(struct input_list *list, const char *const *names,
                          const struct discovery_options *options)
{
    SCRATCH(scratch);
    struct discovery discovery = {list, options, &scratch};
    for (; names && *names; names++)
        TRY(expand_name(&discovery, *names, 0));
    uint32_t batch_count = (discovery.candidates.count + FILES_PER_BATCH - 1) / FILES_PER_BATCH;
    workers_run_all(options->jobs, batch_count, classify_batch, &discovery);
    TRY(exclude_output(&discovery));
    exclude_duplicates(&discovery);
    VEC_EACH (candidate, discovery.candidates) {
        if (candidate->is_excluded || candidate->is_stored)
            continue;
        input_vec *inputs =
            candidate->input.kind == INPUT_BINARY ? &list->binaries : &list->captures;
        VEC_PUSH(&list->arena, *inputs, candidate->input);
        if (candidate->input.kind == INPUT_DIRECTORY)
            file_set_add_capture_directory(&list->files, &list->arena, candidate->input.path);
    }
    warn_of_rank_gaps(options->listener, list->captures.at, list->captures.count);
    return list->captures.count || discovery.has_collection || options->omits_default_capture
               ? nullptr
               : add_default_capture(&discovery);
}

void input_list_deinit(struct input_list *list)
{
    arena_deinit(&list->arena);
}

void warn_of_unrecognized_files(const pk_listener *listener, const char *first_path, uint32_t count)
{
    if (count)
        listener_warn(listener, "passed over %" PRIu32 " empty or unrecognized file%s%s %s", count,
                      plural(count), count == 1 ? ":" : ", such as", first_path);
}
