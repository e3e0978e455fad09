#include "shared_reader.h"

#include "path.h"
#include "shared_records.h"

uint32_t query_read_metric(struct query *query, struct profile_builder *builder)
{
    const char *name = query_read_text(query), *unit = query_read_text(query);
    string_id alias = query_read_string(query, builder);
    uint32_t metric = builder_intern_metric(builder, name, unit, query_read_text(query));
    if (alias)
        builder_set_metric_alias(builder, metric, alias);
    return metric;
}

static struct module read_module_columns(struct query *query, struct profile_builder *builder)
{
    struct module module = {.low = (uint64_t)query_read_integer(query)};
    module.high = (uint64_t)query_read_integer(query);
    module.mtime = query_read_integer(query);
    module.inode = (uint64_t)query_read_integer(query);
    module.path = query_read_string(query, builder);
    module.build_id = query_read_string(query, builder);
    module.base_symbol = query_read_string(query, builder);
    module.addressing = query_read_u32(query);
    module.kind = query_read_u32(query);
    module.word_size = query_read_u32(query);
    module.big_endian = query_read_u32(query);
    module.binary_id = query_read_string(query, builder);
    module.name = query_read_string(query, builder);
    module.file = query_read_string(query, builder);
    module.machine = query_read_string(query, builder);
    module.rejected = query_read_string(query, builder);
    module.bias = (uint64_t)query_read_integer(query);
    module.flags = query_read_u32(query);
    return module;
}

uint32_t query_read_module(struct query *query, struct profile_builder *builder)
{
    return builder_intern_shared_module(builder, read_module_columns(query, builder));
}

uint32_t query_read_context(struct query *query, struct profile_builder *builder)
{
    struct context context = {.pid = (int32_t)query_read_optional(query, -1)};
    context.tid = (int32_t)query_read_optional(query, -1);
    context.cpu = (int32_t)query_read_optional(query, -1);
    context.process = query_read_string(query, builder);
    context.thread = query_read_string(query, builder);
    context.labels = query_read_string(query, builder);
    context.drop_frames = query_read_string(query, builder);
    context.keep_frames = query_read_string(query, builder);
    return builder_intern_context(builder, context);
}

void query_read_marker(struct query *query, struct profile_builder *builder)
{
    struct marker marker = {builder->profile.runs.count - 1,
                            (int32_t)query_read_optional(query, -1)};
    marker.time_ns = query_read_integer(query);
    marker.duration_ns = query_read_integer(query);
    marker.channel = query_read_string(query, builder);
    marker.text = query_read_string(query, builder);
    VEC_PUSH(&builder->profile.arena, builder->profile.markers, marker);
}

void query_read_counter(struct query *query, struct profile_builder *builder)
{
    struct counter counter = {builder->profile.runs.count - 1, query_read_string(query, builder)};
    counter.unit = query_read_string(query, builder);
    counter.kind = query_read_code(query, "counter", COUNTER_LIMIT);
    counter.cpu = (int32_t)query_read_optional(query, -1);
    counter.tid = (int32_t)query_read_optional(query, -1);
    counter.start_ns = query_read_integer(query);
    VEC_PUSH(&builder->profile.arena, builder->profile.counters, counter);
}

static uint32_t get_record(struct shared_reader *reader, number_map *ids, int64_t id,
                           const char *table, const char *sql,
                           uint32_t (*read)(struct query *query, struct profile_builder *builder))
{
    uint32_t *record = map_slot(&reader->arena, ids, (uint64_t)id);
    if (*record != NONE)
        return *record;
    QUERY(row, reader->store, sql, sql_integer(id));
    if (query_next(&row))
        *record = read(&row, reader->builder);
    else
        store_fail_corrupt(reader->store, table);
    return *record;
}

uint32_t shared_reader_get_metric(struct shared_reader *reader, int64_t id)
{
    return get_record(reader, &reader->metrics, id, "metric",
                      "SELECT name, unit, alias, counted_by FROM metric WHERE id = ?",
                      query_read_metric);
}

/* Whether `name` is the base name of the module's path, or a path suffix with that base name. */
static bool is_derived_from_path(const struct profile_builder *builder, string_id name,
                                 const struct module *module)
{
    const char *base_name = path_base(builder_get_text(builder, module->path));
    return *base_name && *builder_get_text(builder, name) != '[' &&
           strcmp(path_base(builder_get_text(builder, name)), base_name) == 0;
}

/* A stored path suffix is valid only for the runs of its import: module_names_assign() computes the
 * one for the runs that are read. */
static void reset_module_name(struct shared_reader *reader, struct module *module)
{
    struct profile_builder *builder = reader->builder;
    if (!is_derived_from_path(builder, module->name, module))
        return;
    SCRATCH(scratch);
    const string_id base_name = builder_intern_string(
        builder, arena_strdup(&scratch, path_base(builder_get_text(builder, module->path))));
    uint32_t *first_path = map_slot(&reader->arena, &reader->first_module_paths, base_name);
    if (*first_path == NONE)
        *first_path = module->path;
    if (module->name != base_name || (reader->has_other_inputs && *first_path != module->path))
        *map_slot(&reader->arena, &reader->ambiguous_module_names, base_name) = 0;
    module->name = base_name;
}

uint32_t shared_reader_get_module(struct shared_reader *reader, int64_t id)
{
    uint32_t *record = map_slot(&reader->arena, &reader->modules, (uint64_t)id);
    if (*record != NONE)
        return *record;
    QUERY(row, reader->store, "SELECT " MODULE_COLUMNS " FROM module WHERE id = ?",
          sql_integer(id));
    if (!query_next(&row)) {
        store_fail_corrupt(reader->store, "module");
        return NONE;
    }
    struct module module = read_module_columns(&row, reader->builder);
    reset_module_name(reader, &module);
    return *record = builder_intern_shared_module(reader->builder, module);
}

string_id shared_reader_get_file(struct shared_reader *reader, int64_t id)
{
    string_id path =
        !id ? 0
            : get_record(reader, &reader->files, id, "source_file",
                         "SELECT path FROM source_file WHERE id = ?", query_read_string);
    return path == NONE ? 0 : path;
}

uint64_t shared_reader_get_function_key(const struct shared_reader *reader, int64_t dictionary,
                                        int64_t id)
{
    const uint64_t common_key = pair_key(0, (uint32_t)id);
    return map_get(&reader->functions, common_key) != NONE
               ? common_key
               : pair_key((uint32_t)dictionary, (uint32_t)id);
}

uint32_t shared_reader_get_function(struct shared_reader *reader, int64_t dictionary, int64_t id,
                                    uint32_t module_id)
{
    struct profile_builder *builder = reader->builder;
    const bool separates_builds = builder_retains(builder, DIMENSION_BUILDS);
    const uint32_t cached =
        map_get(&reader->functions, shared_reader_get_function_key(reader, dictionary, id));
    if (cached != NONE || module_id == NONE)
        return cached;
    QUERY(row, reader->store,
          "SELECT f.module, f.symbol, f.scope, f.instance, d.linkage, d.file, d.line, d.address, "
          "d.declaration_line "
          "FROM function f, dictionary_function d "
          "WHERE f.id = ?2 AND d.dictionary = ?1 AND d.function = ?2",
          sql_integer(dictionary), sql_integer(id));
    if (!query_next(&row)) {
        store_fail_corrupt(reader->store, "function");
        return NONE;
    }
    struct function function = {.module = query_read_string(&row, builder)};
    function.name = query_read_string(&row, builder);
    function.scope = query_read_string(&row, builder);
    function.instance = query_read_u32(&row);
    function.linkage = query_read_u32(&row);
    function.file = shared_reader_get_file(reader, query_read_integer(&row));
    function.line = query_read_u32(&row);
    function.address = (uint64_t)query_read_integer(&row);
    function.declaration_line = query_read_u32(&row);
    if (separates_builds)
        function.build =
            builder_intern_printf(builder, "%s %" PRId64, reader->store->path, dictionary);

    const struct module *module = &builder->profile.modules.at[module_id];
    const bool is_per_dictionary =
        separates_builds || map_get(&reader->ambiguous_module_names, module->name) != NONE;
    if (is_derived_from_path(builder, function.module, module) &&
        is_derived_from_path(builder, module->name, module) &&
        map_get(&reader->version_1_dictionaries, (uint64_t)dictionary) == NONE)
        function.module = builder_get_function_module(builder, module_id);
    const uint32_t record = builder_intern_function(builder, function);
    return *map_slot(&reader->arena, &reader->functions,
                     pair_key(is_per_dictionary ? (uint32_t)dictionary : 0, (uint32_t)id)) = record;
}
