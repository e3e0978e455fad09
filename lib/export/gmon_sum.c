#include "gmon_sum.h"

#include "sort.h"

/* Repeating records is no way to store counts that no real run reaches. */
static constexpr uint64_t REPEATED_SIZE_MAX = (uint64_t)64 << 30;

static struct gmon_range_key get_range_key(const struct histogram *bins)
{
    return (struct gmon_range_key){bins->low, bins->high, bins->bin_count};
}

static uint32_t intern_histogram(struct gmon_sum *sum, const struct gmon_histogram *record)
{
    const struct gmon_range_key key = get_range_key(&record->bins);
    const uint32_t id = TABLE_INTERN(&sum->arena, sum->ranges, &key, sizeof key);
    if (id == sum->histograms.count)
        VEC_PUSH(&sum->arena, sum->histograms, *record);
    return id;
}

/* Such a file covers all the code of a process, so another range means another build or load
 * address. A 32-bit file without arcs may as well be firmware's. */
static bool covers_whole_program(const struct gmon_file *file)
{
    if (file->layout != GMON_TAGGED || file->rate_doubt)
        return true;
    return file->histograms.count && file->histograms.at->bins.scale && !file->is_address_space &&
           (file->arcs.count || file->word_size == 8);
}

void gmon_sum_begin(struct gmon_sum *sum, const struct gmon_file *file, const char *path)
{
    if (sum->histograms.count || !file->word_size)
        return;
    sum->first_path = arena_strdup(&sum->arena, path);
    sum->word_size = file->word_size;
    sum->big_endian = file->big_endian;
    sum->accepts_new_ranges = !covers_whole_program(file);
    VEC_EACH (record, file->histograms)
        intern_histogram(sum, record);
}

static const struct gmon_histogram *find_overlapping_histogram(const struct gmon_sum *sum,
                                                               const struct histogram *bins)
{
    VEC_EACH (known, sum->histograms)
        if (known->bins.low < bins->high && bins->low < known->bins.high)
            return known;
    return nullptr;
}

static pk_error *check_histogram(const struct gmon_sum *sum, const struct gmon_file *file,
                                 const struct gmon_histogram *record)
{
    if (!sum->histograms.at)
        return nullptr;
    const struct gmon_range_key key = get_range_key(&record->bins);
    const uint32_t id = TABLE_FIND(sum->ranges, &key, sizeof key);
    const struct gmon_histogram *known = &sum->histograms.at[id == NONE ? 0 : id];
    const struct gmon_histogram *conflict = id != NONE ? nullptr
                                            : sum->accepts_new_ranges && !covers_whole_program(file)
                                                ? find_overlapping_histogram(sum, &record->bins)
                                                : known;
    if (conflict)
        return error_create(
            PK_ERROR_MISMATCH,
            "covers 0x%" PRIx64 "-0x%" PRIx64 " in %" PRIu32 " bins, but %s%s covers "
            "0x%" PRIx64 "-0x%" PRIx64 " in %" PRIu32
            ": another build, load address or OpenOCD session",
            record->bins.low, record->bins.high, record->bins.bin_count,
            conflict == sum->histograms.at ? "" : "the sum that starts with ", sum->first_path,
            conflict->bins.low, conflict->bins.high, conflict->bins.bin_count);
    if (record->rate != known->rate || strcmp(record->unit, known->unit) != 0)
        return error_create(PK_ERROR_MISMATCH,
                            "has a rate of %" PRIu32 " (%s), but %s has %" PRIu32
                            " (%s); if one is wrong, --rate HZ replaces both",
                            record->rate, record->unit, sum->first_path, known->rate, known->unit);
    return nullptr;
}

static uint64_t add_counts(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

void gmon_sum_add_bin(struct gmon_sum *sum, uint32_t histogram, uint32_t bin, uint64_t count)
{
    struct gmon_bin_total key = {histogram, bin, 0};
    uint32_t id =
        TABLE_INTERN(&sum->arena, sum->bins, &key, offsetof(struct gmon_bin_total, count));
    sum->bins.at[id].count = add_counts(sum->bins.at[id].count, count);
}

void gmon_sum_mark_saturated(struct gmon_sum *sum, uint32_t histogram, uint32_t bin)
{
    *map_slot(&sum->arena, &sum->saturated_bins, pair_key(histogram, bin)) = 0;
}

void gmon_sum_add_arc(struct gmon_sum *sum, struct gmon_arc arc)
{
    struct gmon_arc key = {arc.from, arc.self, 0};
    uint32_t id = TABLE_INTERN(&sum->arena, sum->arcs, &key, offsetof(struct gmon_arc, count));
    sum->arcs.at[id].count = add_counts(sum->arcs.at[id].count, arc.count);
}

static void add_block(struct gmon_sum *sum, struct gmon_block block)
{
    struct gmon_block key = {block.address, 0};
    uint32_t id = TABLE_INTERN(&sum->arena, sum->blocks, &key, sizeof key.address);
    sum->blocks.at[id].count = add_counts(sum->blocks.at[id].count, block.count);
}

static void add_histogram(struct gmon_sum *sum, const struct gmon_histogram *record,
                          struct count_signature *signature)
{
    const struct histogram *bins = &record->bins;
    const uint32_t id = intern_histogram(sum, record);
    for (uint32_t bin = 0; (bin = histogram_next(bins, bin)) < bins->bin_count; bin++) {
        const uint64_t count = histogram_count(bins, bin);
        gmon_sum_add_bin(sum, id, bin, count);
        count_signature_add_bin(signature, bin, count);
        if (count == SATURATED_COUNT && bins->is_clamped)
            gmon_sum_mark_saturated(sum, id, bin);
    }
}

pk_error *gmon_sum_add(struct gmon_sum *sum, const struct gmon_file *file,
                       struct count_signature *signature)
{
    if (file->word_size &&
        (file->word_size != sum->word_size || file->big_endian != sum->big_endian))
        return error_create(PK_ERROR_MISMATCH, "has another word size or byte order than %s",
                            sum->first_path);
    VEC_EACH (record, file->histograms)
        TRY(check_histogram(sum, file, record));

    struct count_signature counts = {};
    sum->is_address_space |= file->is_address_space;
    VEC_EACH (record, file->histograms)
        add_histogram(sum, record, &counts);
    VEC_EACH (arc, file->arcs) {
        gmon_sum_add_arc(sum, *arc);
        counts.call_count += arc->count;
    }
    if (gmon_is_from_monstartup(file))
        *signature = counts;
    VEC_EACH (block, file->blocks)
        add_block(sum, *block);
    return nullptr;
}

void gmon_sum_merge(struct gmon_sum *sum, const struct gmon_sum *other)
{
    VEC_EACH (total, other->bins)
        gmon_sum_add_bin(sum, total->histogram, total->bin, total->count);
    sum->is_address_space |= other->is_address_space;
    VEC_EACH (bin, other->saturated_bins)
        *map_slot(&sum->arena, &sum->saturated_bins, bin->key) = 0;
    VEC_EACH (arc, other->arcs)
        gmon_sum_add_arc(sum, *arc);
    VEC_EACH (block, other->blocks)
        add_block(sum, *block);
}

struct writer {
    const struct gmon_sum *sum;
    struct out *out;
    struct arena arena;
};

static void put(struct writer *writer, uint64_t value, unsigned width)
{
    out_uint(writer->out, value, width, writer->sum->big_endian);
}

static void put_zeros(struct writer *writer, uint64_t size)
{
    for (uint64_t step; (step = MIN(size, 1 << 16)); size -= step)
        out_repeat(writer->out, 0, (ptrdiff_t)step);
}

static void write_histogram_header(struct writer *writer, const struct gmon_histogram *record)
{
    const struct gmon_sum *sum = writer->sum;
    if (sum->layout == GMON_TAGGED)
        put(writer, GMON_TAG_HISTOGRAM, 1);
    put(writer, record->bins.low, sum->word_size);
    put(writer, record->bins.high, sum->word_size);
    if (sum->layout != GMON_TAGGED) {
        bool has_rate = sum->layout == GMON_BSD_44;
        put(writer, 2 * ((uint64_t)sum->word_size + record->bins.bin_count) + (has_rate ? 24 : 4),
            4);
        if (has_rate) {
            put(writer, GMON_BSD_44_VERSION, 4);
            put(writer, record->rate, 4);
            put_zeros(writer, 12);
        }
        return;
    }
    put(writer, record->bins.bin_count, 4);
    put(writer, record->rate, 4);
    out_text(writer->out, record->unit);
    put_zeros(writer, GMON_UNIT_SIZE - strlen(record->unit));
    out_char(writer->out, record->abbreviation);
}

/* In a sum with saturated bins, SATURATED_COUNT marks them, so other bins stay below it. */
static uint64_t get_count_limit(const struct gmon_sum *sum, uint32_t histogram, uint32_t bin)
{
    return sum->saturated_bins.count &&
                   map_get(&sum->saturated_bins, pair_key(histogram, bin)) == NONE
               ? SATURATED_COUNT - 1
               : SATURATED_COUNT;
}

/* Writes what fits in one record, and deducts it from `counts`, which is indexed as `sum->bins` is.
 * Returns whether any count is left. */
static bool write_histogram(struct writer *writer, uint32_t histogram, const keyed_vec *bins,
                            uint64_t *counts)
{
    const struct gmon_sum *sum = writer->sum;
    const struct gmon_histogram *record = &sum->histograms.at[histogram];
    write_histogram_header(writer, record);
    bool has_remainder = false;
    uint64_t next = 0;
    VEC_EACH (bin, *bins) {
        const uint64_t count =
            MIN(counts[bin->id], get_count_limit(sum, histogram, (uint32_t)bin->key));
        put_zeros(writer, 2 * (bin->key - next));
        put(writer, count, 2);
        counts[bin->id] -= count;
        has_remainder |= counts[bin->id] > 0;
        next = bin->key + 1;
    }
    put_zeros(writer, 2 * (record->bins.bin_count - next));
    return has_remainder;
}

static void write_histograms(struct writer *writer)
{
    const struct gmon_sum *sum = writer->sum;
    keyed_vec *bins = NEW(&writer->arena, keyed_vec, sum->histograms.count);
    uint64_t *counts = NEW(&writer->arena, uint64_t, sum->bins.count);
    for (uint32_t i = 0; i < sum->bins.count; i++) {
        VEC_PUSH(&writer->arena, bins[sum->bins.at[i].histogram], {sum->bins.at[i].bin, i});
        counts[i] = sum->bins.at[i].count;
    }
    keyed_vec order = {};
    for (uint32_t i = 0; i < sum->histograms.count; i++)
        VEC_PUSH(&writer->arena, order, {sum->histograms.at[i].bins.low, i});
    sort_keyed(order.at, order.count);
    VEC_EACH (item, order) {
        sort_keyed(bins[item->id].at, bins[item->id].count);
        while (write_histogram(writer, item->id, &bins[item->id], counts))
            continue;
    }
}

static void write_arcs(struct writer *writer)
{
    const struct gmon_sum *sum = writer->sum;
    keyed_vec order = {};
    for (uint32_t i = 0; i < sum->arcs.count; i++)
        VEC_PUSH(&writer->arena, order, {sum->arcs.at[i].self, i});
    sort_keyed(order.at, order.count);
    VEC_EACH (item, order)
        item->key = sum->arcs.at[item->id].from;
    sort_keyed(order.at, order.count);
    VEC_EACH (item, order) {
        struct gmon_arc arc = sum->arcs.at[item->id];
        do {
            if (sum->layout == GMON_TAGGED)
                put(writer, GMON_TAG_ARC, 1);
            put(writer, arc.from, sum->word_size);
            put(writer, arc.self, sum->word_size);
            put(writer, MIN(arc.count, UINT32_MAX),
                sum->layout == GMON_TAGGED ? 4 : sum->word_size);
        } while ((arc.count -= MIN(arc.count, UINT32_MAX)));
    }
}

static void write_blocks(struct writer *writer)
{
    const struct gmon_sum *sum = writer->sum;
    uint64_t most = sum->word_size == 8 ? UINT64_MAX : UINT32_MAX;
    keyed_vec entries = {};
    for (uint32_t i = 0; i < sum->blocks.count; i++)
        for (uint64_t left = MAX(sum->blocks.at[i].count, 1); left; left -= MIN(left, most))
            VEC_PUSH(&writer->arena, entries, {sum->blocks.at[i].address, i});
    sort_keyed(entries.at, entries.count);
    put(writer, GMON_TAG_BLOCKS, 1);
    put(writer, entries.count, 4);
    uint64_t left = 0;
    VEC_EACH (entry, entries) {
        left = left ? left : sum->blocks.at[entry->id].count;
        put(writer, entry->key, sum->word_size);
        put(writer, MIN(left, most), sum->word_size);
        left -= MIN(left, most);
    }
}

static bool is_too_large(const struct gmon_sum *sum)
{
    double size = 0;
    VEC_EACH (total, sum->bins) {
        double bins = sum->histograms.at[total->histogram].bins.bin_count;
        size = MAX(size, (double)total->count / UINT16_MAX * (2 * bins + 41));
    }
    VEC_EACH (arc, sum->arcs)
        size += (double)(arc->count >> 32) * 21;
    return size > (double)REPEATED_SIZE_MAX;
}

static bool fits_bsd_layout(const struct gmon_sum *sum)
{
    VEC_EACH (total, sum->bins)
        if (total->count > get_count_limit(sum, total->histogram, total->bin))
            return false;
    return sum->histograms.count == 1 && !sum->blocks.count &&
           (sum->layout == GMON_BSD_44 || sum->histograms.at[0].rate == GMON_USUAL_RATE);
}

pk_error *gmon_sum_write(const struct gmon_sum *sum, struct out *out)
{
    if (sum->layout != GMON_TAGGED && !fits_bsd_layout(sum))
        return error_create(
            PK_ERROR_LIMIT,
            "a BSD file would lose some of this sum: it holds one histogram of 16-bit counts, no "
            "basic blocks and, in the old layout, no rate. Write the usual layout");
    if (is_too_large(sum))
        return error_create(PK_ERROR_LIMIT,
                            "these counts would need a gmon file of more than 64 GB, since its "
                            "fields hold only 16 and 32 bits. 'profkit import' has no such limit");
    struct writer writer = {.sum = sum, .out = out};
    ARENA_GUARD(&writer.arena);
    char spare[12] = GMON_SIGNATURE;
    spare[sizeof GMON_SIGNATURE] = (char)((sum->is_address_space ? GMON_SUM_IS_ADDRESS_SPACE : 0) |
                                          (sum->saturated_bins.count ? GMON_SUM_IS_CLAMPED : 0));
    if (sum->layout == GMON_TAGGED) {
        out_text(out, "gmon");
        put(&writer, 1, 4);
        out_write(out, spare, sizeof spare);
    }
    write_histograms(&writer);
    write_arcs(&writer);
    if (sum->blocks.count)
        write_blocks(&writer);
    return nullptr;
}
