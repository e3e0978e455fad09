#include "rank_gaps.h"

#include "format_table.h"
#include "listener.h"
#include "out.h"
#include "scan.h"
#include "sort.h"

enum { LISTED_GAPS_MAX = 10 };

/* `prefix` is the path up to the rank. */
static void check_ranks(const pk_listener *listener, struct bytes prefix, keyed_vec *ranks)
{
    sort_keyed(ranks->at, ranks->count);
    if (!ranks->count || ranks->at[0].key > 1) /* these are process ids */
        return;
    OUT_TO_MEMORY(gaps);
    uint64_t missing_count = 0, gap_count = 0;
    for (uint32_t i = 1; i < ranks->count; i++) {
        uint64_t first = ranks->at[i - 1].key + 1, end = ranks->at[i].key;
        if (first >= end)
            continue;
        missing_count += end - first;
        if (gap_count++ < LISTED_GAPS_MAX)
            out_printf(&gaps, first + 1 == end ? ", %" PRIu64 : ", %" PRIu64 "-%" PRIu64, first,
                       end - 1);
    }
    if (missing_count)
        listener_warn(listener,
                      "%.*sN has gaps: %" PRIu64
                      " %s missing (%s%s). A rank that crashed or was killed writes none",
                      (int)prefix.size, prefix.start, missing_count,
                      missing_count == 1 ? "file is" : "files are", out_contents(&gaps).start + 2,
                      gap_count > LISTED_GAPS_MAX ? ", ..." : "");
}

void warn_of_rank_gaps(const pk_listener *listener, const struct input *inputs, uint32_t count)
{
    SCRATCH(scratch);
    keyed_vec ranks = {};
    struct bytes prefix = bytes_of("");
    for (const struct input *input = inputs; count--; input++) {
        struct bytes suffix = bytes_of(path_base(input->path));
        if (input->is_named || !scan_literal(&suffix, DEFAULT_CAPTURE_PATH "."))
            continue;
        size_t prefix_size = strlen(input->path) - suffix.size;
        uint64_t rank;
        if (!scan_decimal(&suffix, &rank))
            continue;
        if (prefix_size != prefix.size || memcmp(prefix.start, input->path, prefix_size) != 0) {
            check_ranks(listener, prefix, &ranks);
            ranks.count = 0;
            prefix = bytes_slice(bytes_of(input->path), 0, prefix_size);
        }
        VEC_PUSH(&scratch, ranks, {rank, 0});
    }
    check_ranks(listener, prefix, &ranks);
}
