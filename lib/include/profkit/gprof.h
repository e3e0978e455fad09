/* GNU gprof's reports, in its layouts. docs/gprof.md has the options that the fields stand for. */
#ifndef PROFKIT_GPROF_H
#define PROFKIT_GPROF_H

#include <profkit/report.h>

enum {
    PK_GPROF_FLAT = 1,
    PK_GPROF_GRAPH = 2,
    PK_GPROF_COUNTS = 4,
    PK_GPROF_SOURCE = 8,
    PK_GPROF_FILE_INFO = 16,
    PK_GPROF_FUNCTION_ORDER = 32,
    PK_GPROF_FILE_ORDER = 64,
    PK_GPROF_SUM = 128,
    PK_GPROF_DUMP = 256
};

/** What a symspec selects for. */
typedef enum pk_symspec_list {
    PK_SYMSPEC_FLAT,
    PK_SYMSPEC_GRAPH, /* FROM/TO here selects arcs */
    PK_SYMSPEC_TIME,
    PK_SYMSPEC_COUNTS,
    PK_SYMSPEC_SOURCE,
} pk_symspec_list;

typedef struct pk_symspec {
    pk_symspec_list list;
    bool exclude;
    const char *text;
} pk_symspec;

typedef enum pk_sum_layout { PK_SUM_TAGGED, PK_SUM_BSD, PK_SUM_BSD44 } pk_sum_layout;

typedef struct pk_gprof_options {
    unsigned tables;  /* PK_GPROF_ flags; 0 is those that the captures have data for */
    unsigned omitted; /* from that default */
    const pk_symspec *symspecs;
    size_t symspec_count;
    bool brief, by_line, traditional, mangled;
    bool full_paths, inline_file_names, unused_functions;
    bool no_static, functions_only, static_calls;
    bool all_lines, separate_files;
    unsigned width;        /* of the index; 0 is 80 */
    unsigned table_length; /* of the list of top lines */
    int64_t min_count;
    const char *symbol_table; /* nm's text; or an executable, to sum gmon.out.0, gmon.out.1, ... */
    const char *file_map;     /* for PK_GPROF_FILE_ORDER */
    pk_sum_layout sum_layout;
    const char *metric; /* NULL is the captures' own */
} pk_gprof_options;

/** `inputs` are any that pk_profile_open() takes. A sum goes to ./gmon.sum. */
PK_API PK_MUST_USE pk_error *pk_gprof(const char *const *inputs, const pk_gprof_options *gprof,
                                      const pk_open_options *options, const pk_output *output);

#endif
