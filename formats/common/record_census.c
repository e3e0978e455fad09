#include "record_census.h"

/* A corrupt capture can have any number of unknown types. */
enum { KIND_COUNT_MAX = 64 };

void record_census_add(struct record_census *census, struct record_kind kind, uint64_t count)
{
    if (!count)
        return;
    VEC_EACH (entry, census->counts) {
        if (entry->kind.use == kind.use && strcmp(entry->kind.name, kind.name) == 0) {
            entry->count += count;
            return;
        }
    }
    VEC_PUSH(census->arena, census->counts, {kind, count});
}

void record_census_add_unknown(struct record_census *census, const char *noun, int64_t type,
                               uint64_t count)
{
    const char *name = census->counts.count < KIND_COUNT_MAX
                           ? arena_printf(census->arena, "%s type %" PRId64, noun, type)
                           : "other unknown types";
    record_census_add(census, (struct record_kind){name, RECORD_UNREAD}, count);
}

void record_census_report(const struct record_census *census, struct profile_builder *builder)
{
    static const char *const keys[] = {[RECORD_USED] = "records used",
                                       [RECORD_IRRELEVANT] = "records not needed",
                                       [RECORD_UNREAD] = "records not read"};
    SCRATCH(scratch);
    for (enum record_use use = 0; use < RECORD_USE_COUNT; use++) {
        const char *list = "";
        VEC_EACH (entry, census->counts)
            if (entry->kind.use == use)
                list = arena_printf(&scratch, "%s%s%s (%" PRIu64 ")", list, *list ? ", " : "",
                                    entry->kind.name, entry->count);
        if (*list)
            builder_add_metadata(builder, keys[use], "%s", list);
    }
}
