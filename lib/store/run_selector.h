/* Selecting runs by label and id: --where and --run. */
#pragma once

#include "arena.h"

struct label_condition {
    const char *key, *value;
    bool is_negated; /* KEY!=VALUE, which a run without that key also satisfies */
};

/* A run is selected if it has one of the `run_ids` (or there are none), one of the values of each
 * key that has conditions KEY=VALUE, and none of the values of the negated conditions. */
struct run_selector {
    VEC(struct label_condition) conditions;
    VEC(int64_t) run_ids;
};

/* Parses the lists, which may be nullptr, into `arena`. */
PK_MUST_USE pk_error *run_selector_init(struct run_selector *selector, struct arena *arena,
                                        const char *const *conditions, const char *const *run_ids);

static inline bool run_selector_is_empty(const struct run_selector *selector)
{
    return !selector->conditions.count && !selector->run_ids.count;
}

/* Whether it selects a run that has no id and no labels, as one outside a store does. */
bool run_selector_accepts_captures(const struct run_selector *selector);

/* The error for a selection of no runs; nullptr if the selector is empty. */
PK_MUST_USE pk_error *run_selector_explain_no_match(const struct run_selector *selector);

/* Splits KEY=VALUE, and rejects KEY!=VALUE. `option` names it in the error. */
PK_MUST_USE pk_error *parse_label(struct arena *arena, const char *text, const char *option,
                                  struct label_condition *label);
