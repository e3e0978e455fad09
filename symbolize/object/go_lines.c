#include "go_lines.h"

#include "sort.h"

/* Bounds the chain of a corrupt table that has a cycle. */
enum { INLINE_DEPTH_MAX = 512 };

/* The decoded tables of one function. */
struct function_lines {
    const struct go_table *table;
    struct go_function function;
    go_value_range_vec files, lines, inline_indexes;
};

/* Returns a range with the value -1 if none contains `offset`. */
static struct go_value_range find_range(go_value_range_vec ranges, uint64_t offset)
{
    uint32_t count = VEC_COUNT_AT_MOST(ranges, offset);
    return count && offset < ranges.at[count - 1].end ? ranges.at[count - 1]
                                                      : (struct go_value_range){.value = -1};
}

/* Returns nullptr if any part of the chain is invalid. */
static const struct source_line *create_chain(struct arena *arena,
                                              const struct function_lines *decoded, uint64_t offset)
{
    struct source_line *innermost = NEW(arena, struct source_line, 1), *line = innermost;
    for (unsigned depth = 0; depth < INLINE_DEPTH_MAX; depth++) {
        int32_t file = find_range(decoded->files, offset).value;
        int32_t number = find_range(decoded->lines, offset).value;
        int32_t inline_index = find_range(decoded->inline_indexes, offset).value;
        if (file < 0 || number <= 0)
            return nullptr;
        line->file = go_table_get_file(decoded->table, &decoded->function, (uint32_t)file);
        line->line = line->file ? (uint32_t)number : 0;
        line->declaration_line = decoded->function.start_line;
        if (inline_index < 0 || !decoded->table->function_data.size)
            return innermost;
        struct go_inlined_call call =
            go_table_get_inlined_call(decoded->table, &decoded->function, (uint32_t)inline_index);
        if (!*call.name)
            return nullptr;
        struct source_line *caller = NEW(arena, struct source_line, 1);
        line->function = call.name;
        line->declaration_line = call.start_line;
        line->inlined_into = caller;
        line = caller;
        offset = call.call_offset;
    }
    return nullptr;
}

void go_lines_resolve(struct arena *arena, const struct go_table *table, struct line_query *queries,
                      uint32_t count)
{
    SCRATCH(scratch);
    struct function_lines decoded = {table};
    const struct go_function *function = &decoded.function;
    uint32_t decoded_index = NONE;
    for (struct line_query *query = queries; query < queries + count; query++) {
        uint32_t index = go_table_find_function(table, query->address);
        if (index == NONE)
            continue;
        if (index != decoded_index) {
            decoded.function = go_table_get_function(table, decoded_index = index);
            go_table_read_values(table, function, function->files, &scratch, &decoded.files);
            go_table_read_values(table, function, function->lines, &scratch, &decoded.lines);
            go_table_read_values(table, function, function->inline_indexes, &scratch,
                                 &decoded.inline_indexes);
        }
        uint64_t offset = query->address - function->address;
        query->found = *function->name ? create_chain(arena, &decoded, offset) : nullptr;
        uint64_t line_start = find_range(decoded.lines, offset).start;
        uint64_t file_start = find_range(decoded.files, offset).start;
        query->line_start = function->address + MAX(line_start, file_start);
    }
}
