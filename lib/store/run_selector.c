#include "run_selector.h"

#include "scan.h"

static pk_error *parse_condition(struct arena *arena, const char *text, const char *option,
                                 struct label_condition *label)
{
    const char *equals = strchr(text, '=');
    bool is_negated = equals && equals > text && equals[-1] == '!';
    if (!equals || equals - is_negated == text)
        return error_create(PK_ERROR_USAGE, "%s '%s' is not KEY=VALUE", option, text);
    *label = (struct label_condition){arena_copy(arena, text, (size_t)(equals - is_negated - text)),
                                      equals + 1, is_negated};
    return nullptr;
}

pk_error *parse_label(struct arena *arena, const char *text, const char *option,
                      struct label_condition *label)
{
    TRY(parse_condition(arena, text, option, label));
    return label->is_negated
               ? error_create(PK_ERROR_USAGE, "%s '%s' is not KEY=VALUE: a key cannot end with !",
                              option, text)
               : nullptr;
}

pk_error *run_selector_init(struct run_selector *selector, struct arena *arena,
                            const char *const *conditions, const char *const *run_ids)
{
    *selector = (struct run_selector){};
    for (; conditions && *conditions; conditions++) {
        struct label_condition condition;
        TRY(parse_condition(arena, *conditions, "--where", &condition));
        VEC_PUSH(arena, selector->conditions, condition);
    }
    for (; run_ids && *run_ids; run_ids++) {
        struct bytes text = bytes_of(*run_ids);
        uint64_t id;
        if (!scan_decimal(&text, &id) || text.size || id > INT64_MAX)
            return error_create(PK_ERROR_USAGE,
                                "--run takes a run_id that 'profkit runs' lists, and not '%s'",
                                *run_ids);
        VEC_PUSH(arena, selector->run_ids, (int64_t)id);
    }
    return nullptr;
}

bool run_selector_accepts_captures(const struct run_selector *selector)
{
    VEC_EACH (condition, selector->conditions)
        if (!condition->is_negated)
            return false;
    return !selector->run_ids.count;
}

pk_error *run_selector_explain_no_match(const struct run_selector *selector)
{
    if (run_selector_is_empty(selector))
        return nullptr;
    SCRATCH(scratch);
    const char *options = "";
    VEC_EACH (condition, selector->conditions)
        options = JOIN(&scratch, options, "--where ", condition->key,
                       condition->is_negated ? "!=" : "=", condition->value, " ");
    VEC_EACH (id, selector->run_ids)
        options = arena_printf(&scratch, "%s--run %" PRId64 " ", options, *id);
    return error_create(PK_ERROR_MISMATCH,
                        "%sleaves no runs. 'profkit runs' lists the ids and the labels, which "
                        "'profkit import --label' and 'profkit label' assign",
                        options);
}
