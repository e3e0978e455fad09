#include "labels.h"

#include "file.h"
#include "number.h"

static constexpr uint32_t SEVERAL = NONE - 1;

static uint64_t name_key(const struct function *function)
{
    return pair_key(function->module, function->name);
}

void labels_init_in_arena(struct labels *labels, struct arena *arena, unsigned jobs,
                          const struct view *view, const uint32_t *rows, uint32_t count)
{
    *labels = (struct labels){.view = view, .arena = arena};
    index_vec functions = {};
    for (uint32_t i = 0; i < count; i++) {
        const struct row_key *key = &view->rows.at[rows[i]];
        labels->several_modules |= key->module != view->rows.at[rows[0]].module;
        if (key->function == NONE)
            continue;
        uint32_t *owner = map_slot(labels->arena, &labels->namesakes,
                                   name_key(&view->profile->functions.at[key->function]));
        *owner = *owner == NONE || *owner == key->function ? key->function : SEVERAL;
        VEC_PUSH(labels->arena, functions, key->function);
    }
    names_prepare(view->names, functions.at, functions.count, jobs);
}

void labels_init(struct labels *labels, struct page *page, const struct view *view,
                 const uint32_t *rows, uint32_t count)
{
    labels_init_in_arena(labels, &page->arena, page->jobs, view, rows, count);
}

static const char *context_label(struct labels *labels, uint32_t row)
{
    const struct row_key *key = &labels->view->rows.at[row];
    const char *name = view_get_row_name(labels->view, row);
    if (key->number < 0)
        return *name ? name : labels->view->by == PK_BY_TAG ? "[untagged]" : "[not recorded]";
    return *name ? arena_printf(labels->arena, "%s (%" PRId32 ")", name, key->number)
                 : arena_printf(labels->arena, "%" PRId32, key->number);
}

const char *labels_row(struct labels *labels, uint32_t row)
{
    const struct view *view = labels->view;
    const struct profile *profile = view->profile;
    const struct row_key *key = &view->rows.at[row];
    const char *file = profile_get_text(profile, key->file),
               *module = profile_get_text(profile, key->module);
    if (view->context_row)
        return context_label(labels, row);
    if (key->function == NONE)
        return *file                    ? file
               : view->by == PK_BY_FILE ? arena_printf(labels->arena, "[no source: %s]", module)
                                        : module;

    const struct function *function = &profile->functions.at[key->function];
    const char *label = names_get_function(view->names, key->function);
    if (key->line)
        label = JOIN(labels->arena, label, " (", path_base(file), ":",
                     number_integer(key->line).text, ")");
    else if (function->scope && map_get(&labels->namesakes, name_key(function)) == SEVERAL)
        label =
            arena_printf(labels->arena, function->instance ? "%s (%s #%" PRIu32 ")" : "%s (%s)",
                         label, profile_get_text(profile, function->scope), function->instance + 1);
    else if (function->instance > 1)
        label = arena_printf(labels->arena, "%s (#%" PRIu32 ")", label, function->instance);
    return view->by == PK_BY_ADDRESS
               ? arena_printf(labels->arena, "0x%" PRIx64 " %s", key->address, label)
               : label;
}

const char **labels_list_unique(struct labels *labels, const uint32_t *rows, uint32_t count)
{
    SCRATCH(scratch);
    const struct view *view = labels->view;
    const char **unique = NEW(labels->arena, const char *, view->rows.count);
    string_table texts = {};
    string_id *text_ids = NEW(&scratch, string_id, count);
    uint32_t *modules = arena_indexes(&scratch, (size_t)count + 1); /* by text id, or SEVERAL */
    for (uint32_t i = 0; i < count; i++) {
        unique[rows[i]] = labels_row(labels, rows[i]);
        text_ids[i] = string_intern(&scratch, &texts, bytes_of(unique[rows[i]]));
        const string_id module = view->rows.at[rows[i]].module;
        uint32_t *owner = &modules[text_ids[i]];
        *owner = *owner == NONE || *owner == module ? module : SEVERAL;
    }
    for (uint32_t i = 0; i < count; i++) {
        const char *module = profile_get_text(view->profile, view->rows.at[rows[i]].module);
        if (modules[text_ids[i]] == SEVERAL && *module)
            unique[rows[i]] = JOIN(labels->arena, unique[rows[i]], " (", module, ")");
    }
    return unique;
}

struct row_parts row_parts(const struct view *view, uint32_t row)
{
    const struct profile *profile = view->profile;
    const struct row_key *key = &view->rows.at[row];
    struct row_parts parts = {"", profile_get_text(profile, key->module),
                              profile_get_text(profile, key->file), key->line};
    if (key->function == NONE)
        return parts;
    const struct function *function = &profile->functions.at[key->function];
    parts.function = names_get_function(view->names, key->function);
    if (!key->file)
        parts.file = profile_get_text(profile, function->file ? function->file : function->scope);
    if (view->by == PK_BY_FUNCTION)
        parts.line = function->line;
    return parts;
}

void table_row_parts(struct table *table, const struct view *view, uint32_t row)
{
    struct row_parts parts = row_parts(view, row);
    table_text(table, parts.function);
    table_text(table, parts.module);
    table_text(table, parts.file);
    table_count(table, parts.line ? (int64_t)parts.line : -1);
}
