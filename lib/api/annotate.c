#include <profkit/annotate.h>

#include "annotate_report.h"
#include "annotation.h"
#include "report_runner.h"

static pk_error *write_annotation(const struct report_call *call, bool with_assembly)
{
    ANNOTATION(annotation);
    TRY(annotation_init(&annotation, call->handle, call->query, nullptr));
    TRY(annotation_load_listing(&annotation, call->handle, with_assembly));
    TRY(check_report_sources(call->page, &annotation.listing));
    return annotate_report(call->page, &annotation.costs, annotation.costs.functions.count,
                           &annotation.listing, with_assembly);
}

static pk_error *write_source(const struct report_call *call)
{
    return write_annotation(call, false);
}

static pk_error *write_assembly(const struct report_call *call)
{
    return write_annotation(call, true);
}

pk_error *pk_report_source(pk_profile *profile, const pk_query *query, const pk_output *output)
{
    return run_report(profile, query, output, write_source, nullptr);
}

pk_error *pk_report_assembly(pk_profile *profile, const pk_query *query, const pk_output *output)
{
    return run_report(profile, query, output, write_assembly, nullptr);
}
