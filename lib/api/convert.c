/* An export format is one writer in lib/export and one row of `targets`. */
#include <profkit/convert.h>

#include "compress.h"
#include "convert_gmon.h"
#include "export.h"
#include "heading.h"
#include "provenance.h"
#include "query_views.h"
#include "report_runner.h"

struct conversion {
    const struct report_call *call;
    const struct snapshot *snapshot;
    struct view *view;
};

static struct provenance create_provenance(const pk_profile *handle)
{
    return provenance_create(&handle->recorded, &handle->input_files, handle->jobs);
}

static const char *format_provenance(const struct report_call *call)
{
    return provenance_format(&call->page->arena, create_provenance(call->handle));
}

static pk_error *write_pprof(const struct conversion *conversion)
{
    struct page *page = conversion->call->page;
    OUT_TO_MEMORY(gzip);
    TRY(export_pprof(conversion->view, &gzip));
    struct bytes result =
        gzip_add_comment(&page->arena, out_contents(&gzip), format_provenance(conversion->call));
    out_write(&page->out, result.start, result.size);
    return nullptr;
}

static pk_error *write_callgrind(const struct conversion *conversion)
{
    return export_callgrind(conversion->view, conversion->call->query,
                            format_provenance(conversion->call), &conversion->call->page->out);
}

static pk_error *write_gmon(const struct conversion *conversion)
{
    return convert_gmon(conversion->call->page, &conversion->snapshot->symbolized,
                        conversion->view);
}

static const struct target {
    pk_target description;
    unsigned snapshot_flags;
    bool needs_stacks; /* which are estimated for a capture that has only arcs */
    /* A writer that needs only the view, or else one that needs more. */
    pk_error *(*write_view)(struct view *view, struct out *out);
    pk_error *(*write)(const struct conversion *conversion);
    bool needs_attribute; /* profkit reads the format, but it has no comment for the provenance */
} targets[] = {
    {{"pprof", .is_binary = true, .has_threads = true}, SNAPSHOT_LINES, true, .write = write_pprof},
    {{"callgrind", .by = PK_BY_LINE}, SNAPSHOT_LINES, .write = write_callgrind},
    {{"folded"}, 0, true, export_folded, .needs_attribute = true},
    {{"speedscope", .keep = PK_KEEP_TIMES, .has_threads = true},
     SNAPSHOT_LINES,
     true,
     export_speedscope},
    {{"gmon", .is_binary = true, .by = PK_BY_ADDRESS},
     SNAPSHOT_BINARIES,
     .write = write_gmon,
     .needs_attribute = true},
};

const pk_target *pk_convert_target(size_t index)
{
    return index < ARRAY_SIZE(targets) ? &targets[index].description : nullptr;
}

static unsigned get_target_dimensions(const pk_target *target)
{
    return target->has_threads ? DIMENSIONS_OF_EXPORT
                               : query_get_dimensions(&(pk_query){.by = target->by});
}

static pk_error *write_conversion(const struct report_call *call)
{
    const struct target *target = call->argument;
    struct page *page = call->page;
    const pk_query query = create_function_query(call->query);
    struct snapshot *snapshot;
    TRY(profile_handle_prepare_query(call->handle, &query,
                                     get_target_dimensions(&target->description),
                                     target->snapshot_flags, &snapshot));
    VIEW(view);
    TRY(view_init(&view, &snapshot->names, &query));
    if (view.estimated_classes && !target->needs_stacks)
        return error_create(
            PK_ERROR_MISMATCH,
            "without call stacks, --focus, --exclude and --hide give estimates, which "
            "the format %s would pass off as recorded calls. Convert to pprof, folded or "
            "speedscope",
            target->description.name);
    page->style.format = PK_FORMAT_TSV; /* so that the notes of the header become warnings */
    page_heading(page, &view, "");
    if (target->needs_stacks && view_has_arc_totals(&view))
        page_warn(page, "%s" ESTIMATED_STACKS,
                  view_uses_method(&view, INCLUSIVE_STACKS) ? "some " : "");
    return target->write_view ? target->write_view(&view, &page->out)
                              : target->write(&(struct conversion){call, snapshot, &view});
}

struct attribute_request {
    const pk_profile *handle;
    const pk_output *output;
    const char *path; /* nullptr if the conversion will not be the whole of a regular file */
    char descriptor_path[32];
};

static pk_error *find_output_file(void *argument)
{
    struct attribute_request *request = argument;
    const pk_output *output = request->output;
    bool has_path = output->path && strcmp(output->path, "-") != 0;
    int descriptor = has_path ? path_get_descriptor(output->path)
                              : fileno(output->stream ? output->stream : stdout);
    struct stat status;
    if (has_path && descriptor < 0) {
        request->path = output->path;
    } else if (descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
               !status.st_size) {
        snprintf(request->descriptor_path, sizeof request->descriptor_path, "/proc/self/fd/%d",
                 descriptor);
        request->path = request->descriptor_path;
    }
    return nullptr;
}

static pk_error *write_attribute(void *argument)
{
    const struct attribute_request *request = argument;
    if (path_is_file(request->path))
        provenance_write_attribute(request->path, create_provenance(request->handle));
    return nullptr;
}

static pk_error *convert_to_target(pk_profile *profile, const struct target *target,
                                   const pk_query *query, const pk_output *output)
{
    struct attribute_request request = {profile, output ? output : &(pk_output){}};
    if (target->needs_attribute)
        TRY(memory_guard(find_output_file, &request));
    TRY(run_report(profile, query, output, write_conversion, target));
    /* The output is already committed, and is valid without the attribute. */
    if (request.path)
        pk_error_destroy(memory_guard(write_attribute, &request));
    return nullptr;
}

static pk_error *reject_target(void *name)
{
    return error_create(PK_ERROR_USAGE, "cannot convert to '%s'", (const char *)name);
}

pk_error *pk_convert(pk_profile *profile, const char *name, const pk_query *query,
                     const pk_output *output)
{
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
        if (strcmp(targets[i].description.name, name) == 0)
            return convert_to_target(profile, &targets[i], query, output);
    return memory_guard(reject_target, (void *)name);
}
