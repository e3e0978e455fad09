#include "duplicate_names.h"

#include "lines.h"
#include "sort.h"
#include "symbol_instances.h"

static const char *path_of(const struct line_query *query)
{
    const struct source_line *line = query->found;
    while (line && line->inlined_into)
        line = line->inlined_into;
    return line && line->file ? line->file : "";
}

static int compare_paths(const void *context, uint32_t a, uint32_t b)
{
    const struct line_query *queries = context;
    return strcmp(path_of(&queries[a]), path_of(&queries[b]));
}

void number_duplicate_names_by_path(struct binary *binary, unsigned jobs)
{
    SCRATCH(scratch);
    VEC(struct line_query) queries = {};
    index_vec symbols = {}, order = {};
    VEC_EACH (extent, binary->extents) {
        if (!extent->symbol->has_duplicate_name || extent->start != extent->symbol->address)
            continue;
        VEC_PUSH(&scratch, order, queries.count);
        VEC_PUSH(&scratch, queries, {.address = extent->start});
        VEC_PUSH(&scratch, symbols, (uint32_t)(extent->symbol - binary->symbols.at));
    }
    if (queries.count)
        lines_resolve(&scratch, binary, queries.at, queries.count, jobs, false);
    sort_ids(order.at, order.count, compare_paths, queries.at);
    VEC_EACH (id, order)
        *id = symbols.at[*id];
    binary_assign_instances(binary, order);
    VEC_EACH (id, symbols)
        binary->symbols.at[*id].has_duplicate_name = false; /* its instance is final */
}
