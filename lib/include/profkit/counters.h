/* Counters over time, and markers: what gator captures and power logs hold. */
#ifndef PROFKIT_COUNTERS_H
#define PROFKIT_COUNTERS_H

#include <profkit/report.h>

typedef enum pk_counter_part {
    PK_COUNTERS_SUMMARY, /* a row per counter; text and Markdown also list the first markers */
    PK_COUNTERS_SERIES,  /* every value */
    PK_COUNTERS_MARKERS,
} pk_counter_part;

typedef struct pk_counter_options {
    pk_counter_part part;
    const char *counter; /* expressions for names, as in pk_query, or NULL */
    const char *thread;  /* as in pk_query: only the counters and markers of these threads */
    size_t top;          /* at most this many counters, markers or values; 0 is the default limit */
    const char *cpu;     /* as in pk_query: only the counters of these CPUs, and no markers */
} pk_counter_options;

/** The profile must have been opened with PK_KEEP_COUNTERS, or it fails with PK_ERROR_USAGE.
 *  `options` and `output` may be NULL. */
PK_API PK_MUST_USE pk_error *
pk_report_counters(pk_profile *profile, const pk_counter_options *options, const pk_output *output);

#endif
