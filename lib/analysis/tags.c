#include "tags.h"

#include "pattern.h"
#include "scan.h"
#include "sort.h"

enum { LISTED_KEYS_MAX = 50 };

static struct bytes get_tags(const struct profile *profile, const struct context *context)
{
    return bytes_of(profile_get_text(profile, context->labels));
}

/* Consumes `*tags` up to and including the next tag that has `key`. Returns false if none has. */
static bool scan_tag_value(struct bytes *tags, const char *key, struct bytes *value)
{
    while (tags->size) {
        *value = scan_until(tags, '\n');
        if (bytes_equal(scan_until(value, '='), key))
            return true;
    }
    return false;
}

const char *get_tag_value(const struct profile *profile, const struct context *context,
                          const char *key, struct arena *arena)
{
    const char *joined = "";
    for (struct bytes tags = get_tags(profile, context), value; scan_tag_value(&tags, key, &value);)
        joined = arena_printf(arena, "%s%s%.*s", joined, *joined ? ", " : "", BYTES_PRINTF(value));
    return joined;
}

static int compare_keys(const void *keys, uint32_t a, uint32_t b)
{
    return strcmp(string_text(keys, a), string_text(keys, b));
}

/* In alphabetical order; "" if there are none. */
static const char *list_tag_keys(const struct profile *profile, struct arena *arena)
{
    string_table keys = {};
    index_vec ids = {};
    VEC_EACH (context, profile->contexts) {
        for (struct bytes tags = get_tags(profile, context); tags.size;) {
            struct bytes tag = scan_until(&tags, '\n');
            string_id id = string_intern(arena, &keys, scan_until(&tag, '='));
            if (id > ids.count)
                VEC_PUSH(arena, ids, id);
        }
    }
    sort_ids(ids.at, ids.count, compare_keys, &keys);
    const char *list = "";
    for (uint32_t i = 0; i < MIN(ids.count, LISTED_KEYS_MAX); i++)
        list = JOIN(arena, list, i ? ", " : "", string_text(&keys, ids.at[i]));
    return ids.count > LISTED_KEYS_MAX
               ? arena_printf(arena, "%s and %" PRIu32 " more", list, ids.count - LISTED_KEYS_MAX)
               : list;
}

pk_error *check_tag_key(const struct profile *profile, const char *key)
{
    VEC_EACH (context, profile->contexts) {
        struct bytes tags = get_tags(profile, context), value;
        if (scan_tag_value(&tags, key, &value))
            return nullptr;
    }
    SCRATCH(scratch);
    const char *keys = list_tag_keys(profile, &scratch);
    return error_create(PK_ERROR_MISMATCH, "the inputs have no tag '%s'. They have%s%s", key,
                        *keys ? ": "
                              : " no tags, which come from pprof labels and tracepoint fields. "
                                "--where selects stored runs by their labels",
                        keys);
}

struct tag_condition {
    const char *key, *value;
    bool is_negated;
};

typedef VEC(struct tag_condition) tag_conditions;

static pk_error *parse_tag_conditions(const char *text, struct arena *arena,
                                      tag_conditions *conditions)
{
    const string_vec lines = split_expressions(arena, text);
    VEC_EACH (line, lines) {
        size_t size = strcspn(*line, "=");
        const bool is_negated = size && (*line)[size - 1] == '!';
        if (!(*line)[size] || size == is_negated)
            return error_create(PK_ERROR_USAGE, "--tag takes KEY=VALUE or KEY!=VALUE, not '%s'",
                                *line);
        VEC_PUSH(arena, *conditions,
                 {arena_copy(arena, *line, size - is_negated), *line + size + 1, is_negated});
    }
    return nullptr;
}

static bool has_tag_value(struct bytes tags, const struct tag_condition *condition)
{
    bool has_key = false;
    for (struct bytes value; scan_tag_value(&tags, condition->key, &value); has_key = true)
        if (bytes_equal(value, condition->value))
            return true;
    return !has_key && !*condition->value;
}

/* A KEY=VALUE condition is also met by any other value that is given for its key. */
static bool meets_condition(struct bytes tags, const struct tag_condition *condition,
                            tag_conditions conditions)
{
    if (condition->is_negated)
        return !has_tag_value(tags, condition);
    VEC_EACH (other, conditions)
        if (!other->is_negated && strcmp(other->key, condition->key) == 0 &&
            has_tag_value(tags, other))
            return true;
    return false;
}

pk_error *filter_contexts_by_tags(const struct profile *profile, const char *text,
                                  bool *context_kept)
{
    SCRATCH(scratch);
    tag_conditions conditions = {};
    TRY(parse_tag_conditions(text, &scratch, &conditions));
    VEC_EACH (condition, conditions) {
        TRY(check_tag_key(profile, condition->key));
        for (uint32_t id = 0; id < profile->contexts.count; id++)
            context_kept[id] =
                context_kept[id] && meets_condition(get_tags(profile, &profile->contexts.at[id]),
                                                    condition, conditions);
    }
    return nullptr;
}
