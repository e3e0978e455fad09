#include "report_runner.h"

#include "lock.h"
#include "workers.h"

struct report_job {
    struct report_call call;
    report_writer *write;
};

pk_error *check_handle_binaries(pk_profile *handle)
{
    LOCK_GUARD(&handle->lock);
    return symbolizer_check_binaries(&handle->symbolizer);
}

static pk_error *check_output_spares_symbols(const struct page *page, pk_profile *handle)
{
    LOCK_GUARD(&handle->lock);
    SCRATCH(scratch);
    struct file_set symbol_files = {};
    VEC_EACH (file, handle->symbolizer.binaries.files)
        if (file->binary)
            file_set_add(&symbol_files, &scratch, file_get_id(&file->binary->file.status));
    VEC_EACH (archive, handle->symbolizer.binaries.archives)
        file_set_add(&symbol_files, &scratch, file_get_id(&(*archive)->file.status));
    return check_output_spares_set(page->style.path, &symbol_files);
}

pk_error *check_report_inputs(const struct page *page, pk_profile *handle)
{
    TRY(check_output_spares_set(page->style.path, &handle->input_files));
    TRY(check_output_spares_symbols(page, handle));
    return check_handle_binaries(handle);
}

pk_error *check_report_sources(const struct page *page, const struct code_listing *listing)
{
    TRY(listing_check_sources(listing));
    SCRATCH(scratch);
    struct file_set sources = {};
    VEC_EACH (file, listing->files)
        file_set_add_path(&sources, &scratch, page->style.path ? file->found : nullptr);
    return check_output_spares_set(page->style.path, &sources);
}

static pk_error *open_and_write(void *argument)
{
    const struct report_job *job = argument;
    struct page *page = job->call.page;
    TRY(query_check(job->call.query));
    TRY(check_output_is_replaceable(page->style.path));
    TRY(out_open(&page->out, page->style.path, page->style.stream ? page->style.stream : stdout));
    TRY(job->write(&job->call));
    return job->call.handle ? check_report_inputs(page, job->call.handle) : nullptr;
}

static pk_error *run_job(struct page page, struct report_job job)
{
    static const pk_query default_query = {};
    job.call.query = job.call.query ? job.call.query : &default_query;
    job.call.page = &page;
    pk_error *error = memory_guard(open_and_write, &job);
    if (page.out.stream)
        error = out_close(&page.out, error);
    arena_deinit(&page.arena);
    return error;
}

pk_error *run_report(pk_profile *handle, const pk_query *query, const pk_output *output,
                     report_writer *write, const void *argument)
{
    return run_job((struct page){.style = output ? *output : (pk_output){},
                                 .listener = handle->listener,
                                 .jobs = handle->jobs},
                   (struct report_job){{handle, query, nullptr, argument}, write});
}

pk_error *run_standalone_report(const pk_open_options *options, const pk_query *query,
                                const pk_output *output, report_writer *write, const void *argument)
{
    return run_job((struct page){.style = output ? *output : (pk_output){},
                                 .listener = options ? options->listener : (pk_listener){},
                                 .jobs = workers_count(options ? options->jobs : 0)},
                   (struct report_job){{nullptr, query, nullptr, argument}, write});
}
