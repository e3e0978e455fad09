/* What all result objects share: their memory, their summary, and the steps that create them. */
#pragma once

#include "heading.h"
#include "profile_handle.h"
#include <profkit/result.h>

struct result_summary {
    pk_summary record; /* first, so that its address is that of the structure */
    VEC(pk_diagnostic) diagnostics;
    VEC(pk_metric_column) columns;
};

/* The first member of every result object. */
struct result {
    struct arena arena; /* owns the result object itself too */
    struct result_summary summary;
};

struct result_request {
    pk_profile *handle;
    const pk_query *query; /* never nullptr in a result_builder */
    unsigned flags;        /* PK_WITH_ flags */
    const void *argument;
};

/* Fills the zero-initialized result object that starts with `result`. */
typedef pk_error *result_builder(struct result *result, const struct result_request *request);

struct result_type {
    const char *function_name; /* of the public function, for error messages */
    size_t size;
    unsigned valid_flags;
    result_builder *build;
};

/* Checks the arguments and builds a result under memory_guard(). `out` is the address of a pointer
 * to the result object's type. */
PK_MUST_USE pk_error *result_create(const struct result_type *type, struct result_request request,
                                    void *out);

/* Accepts nullptr. */
void result_destroy(void *object);

/* Returns nullptr for nullptr. */
const pk_summary *result_get_summary(const void *object);

/* The address of an item of `object->vec`; nullptr if `object` is, or `index` is out of range. */
#define RESULT_ITEM(object, vec, index) \
    ((object) && (index) < (object)->vec.count ? &(object)->vec.at[index] : nullptr)

static inline unsigned get_request_snapshot_flags(const struct result_request *request)
{
    return request->flags & PK_WITH_SOURCE_LOCATIONS ? SNAPSHOT_LINES : 0U;
}

/* The number of the first `count` rows that the query's `top` retains. */
static inline uint32_t limit_to_top(const pk_query *query, uint32_t count)
{
    return query->top ? (uint32_t)MIN(query->top, count) : count;
}

/* The PK_TOTALS_ flags of a result that has inclusive costs. */
unsigned get_totals_flags(const struct view *view);

/* `totals` are PK_TOTALS_ flags. */
void summary_init(struct result_summary *summary, struct arena *arena, const struct view *view,
                  unsigned totals);

/* For a result that has no metric: only the diagnostics of `profile`. */
void summary_init_without_metric(struct result_summary *summary, struct arena *arena,
                                 const struct profile *profile);

/* Does nothing if the text of `note` is nullptr. */
void summary_add_diagnostic(struct result_summary *summary, struct arena *arena, struct note note);
