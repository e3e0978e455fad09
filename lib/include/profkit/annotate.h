/* Source and instructions with their cost in the margin. */
#ifndef PROFKIT_ANNOTATE_H
#define PROFKIT_ANNOTATE_H

#include <profkit/report.h>

/** The functions that have a cost, or that the query's `function` matches, costliest first. */
PK_API PK_MUST_USE pk_error *pk_report_source(pk_profile *profile, const pk_query *query,
                                              const pk_output *output);

/** The same, instruction by instruction, between the source lines. */
PK_API PK_MUST_USE pk_error *pk_report_assembly(pk_profile *profile, const pk_query *query,
                                                const pk_output *output);

#endif
