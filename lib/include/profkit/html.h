/* The HTML report: one file that works offline. */
#ifndef PROFKIT_HTML_H
#define PROFKIT_HTML_H

#include <profkit/compare.h>

typedef struct pk_html_options {
    pk_profile *base;  /* to compare with, or NULL */
    pk_gate *gate;     /* for the comparison, as in pk_report_diff(); or NULL */
    const char *notes; /* the path of a Markdown file for the summary, or NULL */
    bool no_source, no_assembly;
    bool no_paths;   /* name files without their folders */
    size_t max_size; /* in bytes; 0 is 10 MB */
    /* Lists, for the page to quote: the inputs and the options that other commands share, and the
     * options that only `profkit html` has. */
    const char *const *arguments, *const *own_arguments;
} pk_html_options;

typedef struct pk_html_result {
    size_t size;         /* in bytes */
    size_t source_files; /* of which the report holds text */
    size_t disassembled; /* functions */
} pk_html_result;

/** For the time strip, open the profile with PK_KEEP_TIMES and PK_KEEP_COUNTERS; to compare, open
 *  both as for pk_report_diff().
 *  The page holds only what the query's filters keep. `options` and `result` may be NULL. */
PK_API PK_MUST_USE pk_error *pk_report_html(pk_profile *profile, const pk_query *query,
                                            const pk_html_options *options, const pk_output *output,
                                            pk_html_result *result);

#endif
