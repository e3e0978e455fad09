/* Costs by source line and by instruction, as data. result.h has the rules for ownership, lifetime
 * and failure. */
#ifndef PROFKIT_LINE_COSTS_H
#define PROFKIT_LINE_COSTS_H

#include <profkit/flat_profile.h>

typedef struct pk_line_costs pk_line_costs;

/** Only a function's own file and the files of its pk_line_cost records are searched for. */
typedef struct pk_source_file {
    const char *recorded_path; /* in the debug information */
    const char *path;          /* where it was found; "" if it was not */
    const char *warning;       /* says that it is missing, or may have changed since the build */
    size_t line_count;
} pk_source_file;

/** The text of line `line`, from 1, without its terminator and up to any NUL. NULL if `file` is
 *  NULL or has no such line. `file` is a pointer that a result returned, not a copy. */
PK_API const char *pk_source_file_get_line(const pk_source_file *file, int line);

typedef struct pk_annotated_function {
    pk_flat_row row;
    size_t line_count;
    size_t instruction_count; /* 0 without PK_WITH_INSTRUCTIONS, or if the binary was not found */
} pk_annotated_function;

typedef struct pk_line_cost {
    const pk_source_file *file; /* NULL for code without line information */
    int line;
    const char *source; /* the line's text */
    double self, total;
    int64_t calls;     /* into the function, on the line where it starts */
    int64_t calls_out; /* from this line */
    const double *self_by_column, *total_by_column; /* as in pk_flat_row */
} pk_line_cost;

typedef struct pk_instruction {
    uint64_t address; /* link-time */
    const char *text;
    uint64_t target;             /* of a direct jump or call; otherwise 0 */
    const char *target_function; /* if `target` is in another function */
    const pk_source_file *file;  /* may be NULL; for inlined code, with `line`, the call site */
    int line;
    const char *inlined_function; /* the innermost */
    double self, total;
    const double *self_by_column, *total_by_column; /* as in pk_flat_row */
} pk_instruction;

/** The functions of pk_report_source(), costliest first; it fails as that does. If `function` is
 *  not NULL, the result has at most that one, whose key may come from another result. `flags` is 0
 *  or PK_WITH_INSTRUCTIONS. The caller releases `*out`, before `profile`. */
PK_API PK_MUST_USE pk_error *pk_line_costs_create(pk_profile *profile, const pk_query *query,
                                                  const pk_row_key *function, unsigned flags,
                                                  pk_line_costs **out);
PK_API void pk_line_costs_destroy(pk_line_costs *costs);

PK_API const pk_summary *pk_line_costs_get_summary(const pk_line_costs *costs);
PK_API size_t pk_line_costs_get_function_count(const pk_line_costs *costs);
/** NULL if `function` is out of range. */
PK_API const pk_annotated_function *pk_line_costs_get_function(const pk_line_costs *costs,
                                                               size_t function);

/** The lines that have a cost or calls: by file, the function's own first, and then by line. NULL
 *  if `function` or `index` is out of range. */
PK_API const pk_line_cost *pk_line_costs_get_line(const pk_line_costs *costs, size_t function,
                                                  size_t index);

/** All instructions, by address. NULL if `function` or `index` is out of range. */
PK_API const pk_instruction *pk_line_costs_get_instruction(const pk_line_costs *costs,
                                                           size_t function, size_t index);

#endif
