/* Running a report of the public API: the output, the memory guard and the final checks. */
#pragma once

#include "listing.h"
#include "page.h"
#include "profile_handle.h"

struct report_call {
    pk_profile *handle;    /* nullptr for a report that opens its own inputs */
    const pk_query *query; /* never nullptr */
    struct page *page;
    const void *argument;
};

typedef pk_error *report_writer(const struct report_call *call);

/* Opens the output, calls `write` under memory_guard(), and commits the output if that succeeds.
 * `query` and `output` may be nullptr. */
PK_MUST_USE pk_error *run_report(pk_profile *handle, const pk_query *query, const pk_output *output,
                                 report_writer *write, const void *argument);

/* The same for a report that opens its own inputs with `options`, which may be nullptr. */
PK_MUST_USE pk_error *run_standalone_report(const pk_open_options *options, const pk_query *query,
                                            const pk_output *output, report_writer *write,
                                            const void *argument);

/* Fails if a binary of `handle` was truncated. */
PK_MUST_USE pk_error *check_handle_binaries(pk_profile *handle);

/* Fails if the output of `page` would replace an input of `handle`, or if one of its binaries was
 * truncated. run_report() checks this for its own handle. */
PK_MUST_USE pk_error *check_report_inputs(const struct page *page, pk_profile *handle);

/* Fails if the output of `page` would replace a source file of `listing`, or if one was truncated.
 */
PK_MUST_USE pk_error *check_report_sources(const struct page *page,
                                           const struct code_listing *listing);
