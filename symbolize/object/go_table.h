/* The function table of a Go program (pclntab), which the Go runtime needs and so survives
 * stripping. Supports the layouts of Go 1.18 and later. */
#pragma once

#include "binary.h"

struct go_table {
    bool big_endian;
    bool has_start_lines; /* Go 1.20 and later */
    unsigned instruction_size;
    uint32_t function_count;
    uint64_t text_address; /* what function entries are relative to */
    struct bytes names, unit_files, file_names, pc_values, functions;
    struct bytes function_data; /* contains the inline trees; empty if it was not found */
};

struct go_function {
    uint64_t address, size_max; /* `size_max` extends to the next function */
    const char *name;           /* "" if the record is corrupt */
    uint32_t start_line;        /* 0 if unknown */
    uint32_t first_unit_file;
    uint32_t frame_sizes, files, lines, inline_indexes; /* offsets in `pc_values`; 0 if absent */
    uint32_t inline_tree;                               /* an offset in `function_data`, or NONE */
};

struct go_inlined_call {
    const char *name;     /* "" if the record is corrupt */
    uint32_t call_offset; /* of an instruction that has the call's line, from the entry */
    uint32_t start_line;
};

/* A value, and the offsets from the function's entry for which it holds. */
struct go_value_range {
    uint64_t start, end;
    int32_t value;
};

typedef VEC(struct go_value_range) go_value_range_vec;

/* If `binary` is a Go program that lacks a symbol table or DWARF, supplies them from its table.
 * Records a rejection in `binary` if the table is corrupt or unsupported. */
void load_go_table(struct binary *binary);

/* `index` is below `table->function_count`. */
struct go_function go_table_get_function(const struct go_table *table, uint32_t index);

/* Returns the index of the last function that starts at or before `address`, or NONE. */
uint32_t go_table_find_function(const struct go_table *table, uint64_t address);

struct go_inlined_call go_table_get_inlined_call(const struct go_table *table,
                                                 const struct go_function *function,
                                                 uint32_t index);

/* `index` is a value of `function->files`. Returns nullptr if there is no such file. */
const char *go_table_get_file(const struct go_table *table, const struct go_function *function,
                              uint32_t index);

/* Replaces `*ranges` with the table of `function` at `offset` in `pc_values`. */
void go_table_read_values(const struct go_table *table, const struct go_function *function,
                          uint32_t offset, struct arena *arena, go_value_range_vec *ranges);
