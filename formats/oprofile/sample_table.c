/* One sample file: a header in the writer's own structure layout, and a hash table. */
#include "oprofile.h"

enum {
    TABLE_HEAD_SIZE = 32,
    SLOT_SIZE = SAMPLE_NODE_SIZE + 4, /* a node and a bucket */
    SLOTS_MIN = 128,                  /* and always a power of two */
};

/* The offsets of the fields that move. The callee's region follows the caller's. */
struct layout {
    uint8_t first_version, last_version, size;
    uint8_t mtime, mtime_size; /* a size of 0 is 4 or 8 */
    uint8_t callee_is_kernel, anon_start;
};

static const struct layout layouts[] = {
    {0x10, 0x10, 64, 36, 4, 40, 44}, /* i386 */
    {0x10, 0x10, 72, 40, 4, 44, 48}, /* other 32-bit */
    {0x10, 0x10, 80, 40, 8, 48, 56}, /* 64-bit */
    {0x10, 0x11, 76, 36, 4, 40, 56}, /* i386, from 0.9.3 */
    {0x10, 0x11, 88, 40, 0, 44, 64}, /* all others */
    {0x12, 0x12, 80, 36, 8, 44, 60}, /* i386 */
    {0x12, 0x12, 88, 40, 8, 48, 64}, /* all others */
    {0x13, 0x13, 64, 36, 8, 44, 48}, /* i386 */
    {0x13, 0x13, 72, 40, 8, 48, 56}, /* all others */
};

bool sample_table_detect(struct bytes data)
{
    return bytes_start_with(data, "DAE\n") && (data.size < 8 || memchr(data.start + 4, 0, 4));
}

/* The header does not give its own size, but only one size leaves room for the table after it. */
static const struct layout *find_layout(struct bytes data, const struct sample_table *table)
{
    for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts); layout++) {
        struct cursor in = {.data = data, .offset = layout->size, .big_endian = table->big_endian};
        uint64_t slots = cursor_u32(&in, "table size");
        if (table->version >= layout->first_version && table->version <= layout->last_version &&
            slots >= SLOTS_MIN && !(slots & (slots - 1)) &&
            data.size == layout->size + TABLE_HEAD_SIZE + slots * SLOT_SIZE)
            return layout;
    }
    return nullptr;
}

static void read_header(const uint8_t *header, const struct layout *layout,
                        struct sample_table *table)
{
    bool big = table->big_endian;
    table->event_code = (uint32_t)load_uint(header + 12, 4, big);
    table->unit_mask = (uint32_t)load_uint(header + 16, 4, big);
    table->events_per_sample = (uint32_t)load_uint(header + 20, 4, big);
    table->is_kernel = load_uint(header + 24, 4, big);
    table->anon_start = load_uint(header + layout->anon_start, 8, big);
    table->callee_anon_start = load_uint(header + layout->anon_start + 8, 8, big);
    uint64_t flag = load_uint(header + layout->callee_is_kernel, 4, big);
    uint64_t mtime = load_uint(header + layout->mtime, MAX(layout->mtime_size, 4U), big);
    if (!layout->mtime_size) {
        /* `flag` may be half of a 64-bit time, and the true flag is then the next word. */
        mtime = mtime > 1 ? mtime : flag > 1 ? flag : 0;
        flag = flag == 1 || load_uint(header + layout->callee_is_kernel + 4, 4, big) == 1;
    }
    table->mtime = (int64_t)MIN(mtime, INT64_MAX);
    table->callee_is_kernel = flag;
}

pk_error *sample_table_parse(struct bytes data, struct sample_table *table)
{
    if (!data.size)
        return error_create(PK_ERROR_TRUNCATED, "offset 0: the sample file is empty");
    if (!sample_table_detect(data))
        return error_create(PK_ERROR_FORMAT, "offset 0: not an OProfile sample file");
    struct cursor in = {.data = data, .offset = 4, .big_endian = data.size > 4 && !data.start[4]};
    *table = (struct sample_table){cursor_u32(&in, "version"), in.big_endian};
    TRY(cursor_error(&in));
    if (table->version < layouts[0].first_version || table->version > OPROFILE_VERSION_1_0)
        return error_create(PK_ERROR_FORMAT,
                            "offset 0x4: sample file version 0x%" PRIx32
                            " is not known; 0x10 to 0x13 (OProfile 0.9 to 1.4) are",
                            table->version);
    const struct layout *layout = find_layout(data, table);
    if (!layout)
        return error_create(PK_ERROR_TRUNCATED,
                            "offset 0x%zx: the sample file ends where no table of samples can. It "
                            "is cut off, or was copied while the profiler ran",
                            data.size);
    read_header(data.start, layout, table);
    in.offset = layout->size;
    uint32_t slots = cursor_u32(&in, "table size"), used = cursor_u32(&in, "table size");
    if (!used || used > slots)
        return error_create(PK_ERROR_FORMAT,
                            "offset 0x%x: a table of %" PRIu32 " samples cannot hold %" PRIu32,
                            layout->size + 4U, slots, used);
    /* Node 0 is never used. */
    table->nodes = bytes_slice(data, layout->size + (size_t)TABLE_HEAD_SIZE + SAMPLE_NODE_SIZE,
                               (uint64_t)(used - 1) * SAMPLE_NODE_SIZE);
    return nullptr;
}
