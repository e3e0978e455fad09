#include "dictionary_reader.h"

#include "value_codec.h"

/* Stepping over this many rows costs about as much as seeking. */
enum { SKIPPED_ROWS_MAX = 8 };

struct stored_location {
    struct location location; /* its frame is an index in the dictionary */
    struct location_symbols symbols;
    int64_t module_id;
};

struct stored_frame {
    int64_t function_id, file_id;
    uint32_t line, inlined_into;
};

/* The rows that are needed, in descending order of id, with the indexes of the dictionary. */
struct dictionary_rows {
    struct dictionary *dictionary;
    struct shared_reader *reader;
    struct store *store;
    struct arena *arena;
    VEC(struct stored_arc) arcs; /* in ascending order */
    VEC(struct split) splits;    /* in ascending order */
    VEC(struct stack) stacks;
    VEC(struct stored_location) locations;
    VEC(struct stored_frame) frames;
    int64_t *frame_modules; /* by index: the store's id of a module that contains the frame */
};

struct dictionary dictionary_open(struct store *store, int64_t id)
{
    struct dictionary dictionary = {id};
    QUERY(
        row, store,
        "SELECT run_count, first_frame, frame_count, first_location, location_count, first_stack, "
        "stack_count, first_context, context_count, 0, arc_count FROM dictionary WHERE id = ?",
        sql_integer(id));
    /* This keeps a false count from allocating more than the size of the file justifies. */
    const int64_t count_limit =
        STORE_EXECUTE(store, "PRAGMA page_count") * STORE_EXECUTE(store, "PRAGMA page_size");
    if (!query_next(&row)) {
        store_fail_corrupt(store, "dictionary");
        return dictionary;
    }
    dictionary.run_count = query_read_u32(&row);
    struct id_table *tables[] = {&dictionary.frames, &dictionary.locations, &dictionary.stacks,
                                 &dictionary.contexts, &dictionary.arcs};
    for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
        tables[i]->first = query_read_integer(&row);
        uint32_t count =
            query_read_index(&row, "dictionary", 0, (uint32_t)MIN(count_limit, 1 << 30), false);
        if (tables[i]->first < 0 || tables[i]->first > INT64_MAX / 2)
            store_fail_corrupt(store, "dictionary");
        tables[i]->count = store->error ? 0 : count;
    }
    return dictionary;
}

void dictionary_allocate(struct dictionary *dictionary, struct arena *arena)
{
    struct id_table *tables[] = {&dictionary->frames, &dictionary->locations, &dictionary->stacks,
                                 &dictionary->contexts, &dictionary->arcs};
    for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
        tables[i]->ids = arena_indexes(arena, tables[i]->count);
}

void dictionary_mark_all(struct dictionary *dictionary)
{
    struct id_table *tables[] = {&dictionary->stacks, &dictionary->contexts, &dictionary->arcs};
    for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
        for (uint32_t index = 0; index < tables[i]->count; index++)
            id_table_mark(tables[i], index);
}

/* Reads an id of `target` and marks it. `limit` bounds its index. */
static uint32_t read_reference(struct query *row, const char *table, struct id_table *target,
                               uint32_t limit, bool is_optional)
{
    uint32_t index = query_read_index(row, table, target->first, limit, is_optional);
    id_table_mark(target, index);
    return index;
}

typedef void row_reader(struct dictionary_rows *rows, struct query *row, uint32_t index);

/* Calls `read` for each needed record in descending order, so that it may mark lower ones. `sql`
 * selects the id and the columns of the rows from its parameter downwards. */
static inline void scan_needed_rows(struct dictionary_rows *rows, const struct id_table *ids,
                                    const char *table, const char *sql, row_reader *read)
{
    QUERY(row, rows->store, sql, sql_integer(-1));
    uint32_t position = NONE; /* the index of the current row */
    for (uint32_t index = ids->count; index-- && !rows->store->error;) {
        if (ids->ids[index] != RECORD_NEEDED)
            continue;
        const int64_t id = ids->first + index;
        if (position == NONE || position - index > SKIPPED_ROWS_MAX)
            query_restart(&row, id);
        int64_t found_id;
        do
            found_id = query_next(&row) ? query_read_integer(&row) : -1;
        while (found_id > id);
        position = index;
        if (found_id == id)
            read(rows, &row, index);
        else
            store_fail_corrupt(rows->store, table);
    }
}

static void read_arcs(struct dictionary_rows *rows)
{
    struct dictionary *dictionary = rows->dictionary;
    if (!dictionary->arcs.count)
        return;
    QUERY(row, rows->store, "SELECT arcs FROM dictionary WHERE id = ?",
          sql_integer(dictionary->id));
    struct cursor in = {.data = query_next(&row) ? query_read_bytes(&row) : bytes_of("")};
    for (uint32_t index = 0; index < dictionary->arcs.count && !in.failed; index++) {
        struct stored_arc arc = decode_arc(&in);
        if (dictionary->arcs.ids[index] != RECORD_NEEDED)
            continue;
        id_table_mark(&dictionary->locations, arc.caller);
        id_table_mark(&dictionary->locations, arc.callee);
        id_table_mark(&dictionary->locations, arc.call_site);
        id_table_mark(&dictionary->contexts, arc.context);
        VEC_PUSH(rows->arena, rows->arcs, arc);
    }
    if (in.failed)
        store_fail_corrupt(rows->store, "dictionary");
}

static void read_splits(struct dictionary_rows *rows)
{
    struct id_table *stacks = &rows->dictionary->stacks;
    QUERY(row, rows->store,
          "SELECT bin_stack, part_stack, share FROM split WHERE bin_stack >= ? AND bin_stack < ?",
          sql_integer(stacks->first), sql_integer(stacks->first + stacks->count));
    while (query_next(&row)) {
        struct split split = {query_read_index(&row, "split", stacks->first, stacks->count, false)};
        if (split.bin_stack == NONE || stacks->ids[split.bin_stack] != RECORD_NEEDED)
            continue;
        split.part_stack = read_reference(&row, "split", stacks, stacks->count, false);
        split.share = query_read_real(&row);
        if (!(split.share >= 0 && split.share <= 1))
            store_fail_corrupt(rows->store, "split");
        VEC_PUSH(rows->arena, rows->splits, split);
    }
}

static void read_stack(struct dictionary_rows *rows, struct query *row, uint32_t index)
{
    struct id_table *locations = &rows->dictionary->locations;
    uint32_t parent = read_reference(row, "stack", &rows->dictionary->stacks, index, true);
    VEC_PUSH(rows->arena, rows->stacks,
             {parent, read_reference(row, "stack", locations, locations->count, false)});
}

static void set_frame_module(struct dictionary_rows *rows, uint32_t frame, int64_t module_id)
{
    if (frame != NONE)
        rows->frame_modules[frame] = module_id;
}

static void read_location(struct dictionary_rows *rows, struct query *row, uint32_t)
{
    struct id_table *frames = &rows->dictionary->frames;
    struct stored_location stored = {{(uint64_t)query_read_integer(row)}};
    stored.module_id = query_read_integer(row);
    stored.location.span = query_read_u32(row);
    stored.location.kind = query_read_u32(row);
    stored.location.presymbolized_frame =
        read_reference(row, "location", frames, frames->count, true);
    stored.symbols.frame = read_reference(row, "location", frames, frames->count, false);
    stored.symbols.link_address = (uint64_t)query_read_integer(row);
    stored.symbols.line_start = (uint64_t)query_read_integer(row);
    set_frame_module(rows, stored.location.presymbolized_frame, stored.module_id);
    set_frame_module(rows, stored.symbols.frame, stored.module_id);
    VEC_PUSH(rows->arena, rows->locations, stored);
}

static void read_frame(struct dictionary_rows *rows, struct query *row, uint32_t index)
{
    struct stored_frame frame = {query_read_integer(row)};
    frame.file_id = query_read_integer(row);
    frame.line = query_read_u32(row);
    frame.inlined_into = read_reference(row, "frame", &rows->dictionary->frames, index, true);
    set_frame_module(rows, frame.inlined_into, rows->frame_modules[index]);
    VEC_PUSH(rows->arena, rows->frames, frame);
}

static void read_contexts(struct dictionary_rows *rows)
{
    struct id_table *contexts = &rows->dictionary->contexts;
    for (uint32_t index = 0; index < contexts->count; index++) {
        if (contexts->ids[index] != RECORD_NEEDED)
            continue;
        QUERY(
            row, rows->store,
            "SELECT pid, tid, cpu, process, thread, labels, drop_frames, keep_frames FROM context "
            "WHERE id = ?",
            sql_integer(contexts->first + index));
        if (query_next(&row))
            contexts->ids[index] = query_read_context(&row, rows->reader->builder);
        else
            store_fail_corrupt(rows->store, "context");
    }
}

static uint32_t get_optional_id(const struct id_table *ids, uint32_t index)
{
    return index == NONE ? NONE : ids->ids[index];
}

static void intern_frames(struct dictionary_rows *rows)
{
    struct id_table *frames = &rows->dictionary->frames;
    for (uint32_t index = 0, row = rows->frames.count; row && !rows->store->error; index++) {
        if (frames->ids[index] != RECORD_NEEDED)
            continue;
        const struct stored_frame *stored = &rows->frames.at[--row];
        const uint32_t module = shared_reader_get_module(rows->reader, rows->frame_modules[index]);
        struct frame frame = {shared_reader_get_function(rows->reader, rows->dictionary->id,
                                                         stored->function_id, module),
                              shared_reader_get_file(rows->reader, stored->file_id), stored->line,
                              get_optional_id(frames, stored->inlined_into)};
        frames->ids[index] = builder_intern_frame(rows->reader->builder, frame);
    }
}

static void intern_locations(struct dictionary_rows *rows)
{
    struct profile_builder *builder = rows->reader->builder;
    struct id_table *locations = &rows->dictionary->locations;
    const struct id_table *frames = &rows->dictionary->frames;
    if (!builder->profile.locations.count)
        builder_reserve_locations(builder, rows->locations.count, 0);
    for (uint32_t index = 0, row = rows->locations.count; row && !rows->store->error; index++) {
        if (locations->ids[index] != RECORD_NEEDED)
            continue;
        struct stored_location stored = rows->locations.at[--row];
        stored.location.module = shared_reader_get_module(rows->reader, stored.module_id);
        stored.location.presymbolized_frame =
            get_optional_id(frames, stored.location.presymbolized_frame);
        locations->ids[index] = builder_intern_location(builder, stored.location);
        stored.symbols.frame = frames->ids[stored.symbols.frame];
        builder_add_location_symbols(builder, locations->ids[index], stored.symbols);
    }
}

static void intern_stacks(struct dictionary_rows *rows)
{
    struct profile_builder *builder = rows->reader->builder;
    struct id_table *stacks = &rows->dictionary->stacks;
    builder_reserve_stack_nodes(builder, rows->stacks.count);
    for (uint32_t index = 0, row = rows->stacks.count; row; index++) {
        if (stacks->ids[index] != RECORD_NEEDED)
            continue;
        const struct stack *node = &rows->stacks.at[--row];
        stacks->ids[index] =
            builder_intern_stack_node(builder, get_optional_id(stacks, node->parent),
                                      rows->dictionary->locations.ids[node->location]);
    }
    VEC_EACH (split, rows->splits)
        *split = (struct split){stacks->ids[split->bin_stack], stacks->ids[split->part_stack],
                                split->share};
    builder_add_splits(builder, rows->splits.at, rows->splits.count);
}

static uint32_t get_arc_location(const struct dictionary_rows *rows, uint32_t index)
{
    return index == NONE
               ? NONE
               : id_table_get(&rows->dictionary->locations, index, rows->store, "dictionary");
}

static void intern_arcs(struct dictionary_rows *rows)
{
    struct profile_builder *builder = rows->reader->builder;
    struct dictionary *dictionary = rows->dictionary;
    for (uint32_t index = 0, row = 0; row < rows->arcs.count; index++) {
        if (dictionary->arcs.ids[index] != RECORD_NEEDED)
            continue;
        const struct stored_arc *arc = &rows->arcs.at[row++];
        uint32_t caller = get_arc_location(rows, arc->caller);
        uint32_t call_site = get_arc_location(rows, arc->call_site);
        uint32_t callee =
            id_table_get(&dictionary->locations, arc->callee, rows->store, "dictionary");
        uint32_t context =
            id_table_get(&dictionary->contexts, arc->context, rows->store, "dictionary");
        if (rows->store->error)
            return;
        dictionary->arcs.ids[index] = builder_intern_arc(builder, context, caller, callee);
        if (call_site != caller)
            builder_set_call_site(builder, dictionary->arcs.ids[index], call_site);
    }
}

void dictionary_read(struct dictionary *dictionary, struct shared_reader *reader)
{
    SCRATCH(scratch);
    struct dictionary_rows rows = {dictionary, reader, reader->store, &scratch};
    rows.frame_modules = NEW(&scratch, int64_t, dictionary->frames.count);
    read_arcs(&rows);
    read_splits(&rows);
    scan_needed_rows(&rows, &dictionary->stacks, "stack",
                     "SELECT id, parent, location FROM stack WHERE id <= ? ORDER BY id DESC",
                     read_stack);
    scan_needed_rows(&rows, &dictionary->locations, "location",
                     "SELECT id, address, module, span, kind, presymbolized_frame, frame, "
                     "link_address, line_start FROM location WHERE id <= ? ORDER BY id DESC",
                     read_location);
    scan_needed_rows(&rows, &dictionary->frames, "frame",
                     "SELECT id, function, file, line, inlined_into FROM frame WHERE id <= ? "
                     "ORDER BY id DESC",
                     read_frame);
    void (*const steps[])(struct dictionary_rows *) = {
        read_contexts, intern_frames, intern_locations, intern_stacks, intern_arcs};
    for (size_t i = 0; i < ARRAY_SIZE(steps) && !rows.store->error; i++)
        steps[i](&rows);
}
