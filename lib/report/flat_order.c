#include "flat_order.h"

#include "labels.h"
#include <math.h>

static int compare_totals(const void *first, const void *second)
{
    const struct flat_row *a = first, *b = second;
    return ORDER(fabs(b->total), fabs(a->total));
}

static int compare_calls(const void *first, const void *second)
{
    const struct flat_row *a = first, *b = second;
    return ORDER(b->calls, a->calls);
}

static int compare_labels(const void *first, const void *second, void *context)
{
    const char *const *labels = context;
    return strverscmp(labels[((const struct flat_row *)first)->row],
                      labels[((const struct flat_row *)second)->row]);
}

static void sort_by_label(struct flat *flat, const struct view *view, unsigned jobs)
{
    SCRATCH(scratch);
    uint32_t *rows = NEW(&scratch, uint32_t, flat->rows.count);
    for (uint32_t i = 0; i < flat->rows.count; i++)
        rows[i] = flat->rows.at[i].row;
    struct labels labels;
    labels_init_in_arena(&labels, &scratch, jobs, view, rows, flat->rows.count);
    sort_array_with_context(flat->rows.at, flat->rows.count, sizeof *flat->rows.at, compare_labels,
                            (void *)labels_list_unique(&labels, rows, flat->rows.count));
}

pk_error *sort_flat_rows(struct flat *flat, const struct view *view, pk_sort key, unsigned jobs)
{
    if ((unsigned)key > PK_SORT_NAME)
        return error_create(PK_ERROR_USAGE, "the query's 'sort' is %d, which is not a pk_sort",
                            (int)key);
    if (key == PK_SORT_SELF || !flat->rows.count)
        return nullptr;
    if (key == PK_SORT_TOTAL && !flat->has_totals)
        return error_create(PK_ERROR_MISMATCH,
                            "--sort total requires totals, but these rows have none. Record call "
                            "stacks (perf record -g) and group by function, or use --sort self");
    if (key == PK_SORT_CALLS && !flat->has_calls)
        return error_create(PK_ERROR_MISMATCH,
                            "--sort calls requires call counts, but these rows have none. gmon.out "
                            "and callgrind files count the calls of each function");
    if (key == PK_SORT_NAME)
        sort_by_label(flat, view, jobs);
    else
        sort_array(flat->rows.at, flat->rows.count, sizeof *flat->rows.at,
                   key == PK_SORT_TOTAL ? compare_totals : compare_calls);
    return nullptr;
}
