#include <profkit/store.h>

#include "gmon_merge.h"
#include "heading.h"
#include "import.h"
#include "report_runner.h"
#include "sql_report.h"
#include "store_editor.h"

static const pk_open_options default_options = {};

struct store_call {
    const char *path;
    const char *const *inputs, *const *labels;
    const pk_open_options *options;
    pk_merge_result result;
};

static pk_error *run_import(void *argument)
{
    struct store_call *call = argument;
    const struct import_request request = {call->path, call->labels, call->options};
    TRY(check_import_labels(&request));
    const struct open_request open_request = create_import_open_request(&request, call->inputs);
    PROFILE_HANDLE(handle);
    struct snapshot *snapshot;
    TRY(profile_handle_open(&open_request, &handle));
    TRY(profile_handle_get_snapshot(handle, SNAPSHOT_LINES, &snapshot));
    warn_of_diagnostics(&snapshot->names, &handle->listener);
    return import_profile(&request, handle, &call->result);
}

pk_error *pk_import(const char *path, const char *const *inputs, const char *const *labels,
                    const pk_open_options *options, pk_merge_result *result)
{
    struct store_call call = {path, inputs, labels, options ? options : &default_options};
    TRY(memory_guard(run_import, &call));
    if (result)
        *result = call.result;
    return nullptr;
}

static pk_error *run_removal(void *argument)
{
    struct store_call *call = argument;
    return remove_stored_runs(call->path, call->options, &call->result.runs);
}

static pk_error *run_labelling(void *argument)
{
    struct store_call *call = argument;
    return label_stored_runs(call->path, call->labels, call->options, &call->result.runs);
}

static pk_error *edit_store(pk_error *(*edit)(void *), struct store_call call, size_t *run_count)
{
    call.options = call.options ? call.options : &default_options;
    pk_error *error = memory_guard(edit, &call);
    if (run_count)
        *run_count = call.result.runs;
    return error;
}

pk_error *pk_remove_runs(const char *path, const pk_open_options *options, size_t *run_count)
{
    return edit_store(run_removal, (struct store_call){path, .options = options}, run_count);
}

pk_error *pk_label_runs(const char *path, const char *const *labels, const pk_open_options *options,
                        size_t *run_count)
{
    return edit_store(run_labelling, (struct store_call){path, nullptr, labels, options},
                      run_count);
}

pk_error *pk_sum(const char *path, const char *const *inputs, const pk_open_options *options,
                 pk_merge_result *result)
{
    return sum_files(path, inputs, options, (struct sum_style){GMON_TAGGED}, result);
}

struct sql_arguments {
    const char *sql;
    const char *const *inputs;
    const pk_open_options *options;
};

static pk_error *write_sql(const struct report_call *call)
{
    const struct sql_arguments *arguments = call->argument;
    return write_sql_report(call->page, arguments->sql, arguments->inputs, arguments->options);
}

pk_error *pk_sql(const char *sql, const char *const *inputs, const pk_open_options *options,
                 const pk_output *output)
{
    return run_standalone_report(options, nullptr, output, write_sql,
                                 &(struct sql_arguments){sql, inputs, options});
}
