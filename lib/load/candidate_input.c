#include "candidate_input.h"

#include "listener.h"

enum { LISTED_DUPLICATES_MAX = 5 };

void exclude_duplicate(struct duplicate_filter *filter, struct candidate_input *candidate,
                       const char *reason)
{
    if (candidate->is_stored || (candidate->input.is_named && filter->retains_named_inputs))
        return;
    candidate->is_excluded = true;
    if (filter->excluded_count++ < LISTED_DUPLICATES_MAX)
        listener_warn(filter->listener, "%s is left out, since %s", candidate->input.path, reason);
}

void warn_of_unlisted_duplicates(const struct duplicate_filter *filter)
{
    if (filter->excluded_count <= LISTED_DUPLICATES_MAX)
        return;
    uint32_t count = filter->excluded_count - LISTED_DUPLICATES_MAX;
    listener_warn(filter->listener,
                  "%" PRIu32 " more input%s left out, since other inputs have the same runs", count,
                  count == 1 ? " is" : "s are");
}
