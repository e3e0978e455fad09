/* Tags: the labels of samples, which --tag filters on and --by tag:KEY groups by. */
#pragma once

#include "profile.h"

/* Clears the flag, in `context_kept`, of each context that fails the conditions in `text`: lines of
 * KEY=VALUE or KEY!=VALUE. */
PK_MUST_USE pk_error *filter_contexts_by_tags(const struct profile *profile, const char *text,
                                              bool *context_kept);

/* Fails, listing the keys that there are, unless some context has the tag `key`. */
PK_MUST_USE pk_error *check_tag_key(const struct profile *profile, const char *key);

/* The value of the tag `key`; "" if it is absent. Several values are joined with ", ". */
const char *get_tag_value(const struct profile *profile, const struct context *context,
                          const char *key, struct arena *arena);
