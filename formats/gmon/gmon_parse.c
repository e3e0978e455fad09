/* From bytes to records. No variant of the format names its word size or its writer. */
#include "gmon.h"

#include "core_state.h"
#include "profil_scale.h"

enum {
    TAGGED_HEADER_SIZE = 20,
    VERSION_LD_PROFILE = 0x1ffff,
    OPENOCD_BINS_MAX = 131072,
};

static uint64_t word(struct gmon_file *file, const char *what)
{
    return cursor_uint(&file->in, file->word_size, what);
}

/* glibc rounds the number of bins up and derives profil()'s scale from it, in single precision.
 * Its bins are then a little under 4 bytes each. */
static uint32_t glibc_scale(const struct histogram *bins)
{
    uint64_t range = bins->high - bins->low;
    if (!range || range % 4 || bins->bin_count < range / 4 || bins->bin_count > range / 4 + 3)
        return 0;
    return compute_profil_scale(range, bins->bin_count);
}

static void add_histogram(struct arena *arena, struct gmon_file *file, struct gmon_histogram record)
{
    struct histogram *bins = &record.bins;
    bins->counts = cursor_array(&file->in, bins->bin_count, bins->count_size, "histogram bins");
    bins->big_endian = file->big_endian;
    bins->scale = glibc_scale(bins);
    if (!file->in.failed)
        VEC_PUSH(arena, file->histograms, record);
}

/* OpenOCD does not filter the PC of a halted core, and the end of its range then overflows. */
static void restore_wrapped_end(struct histogram *bins)
{
    const uint64_t high = bins->high + HALTED_CORE_PC + 1;
    if (bins->high <= 2 && bins->low > bins->high && bins->low <= HALTED_CORE_PC &&
        (bins->bin_count == (high - bins->low + 1) / 2 || bins->bin_count == OPENOCD_BINS_MAX))
        bins->high = high;
}

static void read_histogram(struct arena *arena, struct gmon_file *file)
{
    struct cursor *in = &file->in;
    size_t start = in->offset;
    struct gmon_histogram record = {.bins.count_size = 2};
    record.bins.low = word(file, "histogram start");
    record.bins.high = word(file, "histogram end");
    record.bins.bin_count = cursor_u32(in, "histogram size");
    record.rate = cursor_u32(in, "sampling rate");
    struct bytes unit = cursor_bytes(in, GMON_UNIT_SIZE, "histogram unit");
    memcpy(record.unit, unit.start, unit.size);
    record.abbreviation = (char)cursor_uint(in, 1, "histogram unit");
    if (file->word_size == 4)
        restore_wrapped_end(&record.bins);
    uint64_t range = record.bins.high - record.bins.low;
    if (!in->failed &&
        (record.bins.high < record.bins.low || record.bins.bin_count / 2 > range + 2)) {
        in->offset = start;
        cursor_fail(in, "the address range of a histogram", 0);
    }
    add_histogram(arena, file, record);
}

static void read_arc(struct arena *arena, struct gmon_file *file, unsigned count_size)
{
    struct gmon_arc arc;
    arc.from = word(file, "arc caller");
    arc.self = word(file, "arc callee");
    arc.count = cursor_uint(&file->in, count_size, "arc count");
    if (!file->in.failed)
        VEC_PUSH(arena, file->arcs, arc);
}

static void read_blocks(struct arena *arena, struct gmon_file *file, bool version_0)
{
    struct cursor *in = &file->in;
    uint32_t count = cursor_u32(in, "number of basic blocks");
    if (version_0)
        cursor_string(in, "name of a basic-block record");
    for (uint32_t i = 0; i < count && !in->failed; i++) {
        uint64_t first = word(file, "basic block"), second = word(file, "basic block");
        if (version_0) {
            cursor_string(in, "function of a basic block");
            cursor_string(in, "file of a basic block");
            cursor_u32(in, "line of a basic block");
        }
        if (!in->failed)
            VEC_PUSH(arena, file->blocks, {version_0 ? second : first, version_0 ? first : second});
    }
    file->block_records++;
}

static void read_tagged(struct arena *arena, struct gmon_file *file, bool version_0)
{
    while (cursor_left(&file->in)) {
        uint64_t tag = cursor_uint(&file->in, 1, "record tag");
        if (tag == GMON_TAG_ARC) {
            read_arc(arena, file, 4);
        } else if (tag == GMON_TAG_HISTOGRAM) {
            read_histogram(arena, file);
        } else if (tag == GMON_TAG_BLOCKS) {
            read_blocks(arena, file, version_0);
        } else {
            file->in.offset--;
            cursor_fail(&file->in, "the record tag", 0);
        }
    }
}

static void read_ld_profile(struct arena *arena, struct gmon_file *file)
{
    struct cursor *in = &file->in;
    cursor_u32(in, "record tag");
    read_histogram(arena, file);
    if (cursor_u32(in, "record tag") != GMON_TAG_ARC)
        cursor_fail(in, "the record tag", 0);
    for (uint32_t left = cursor_u32(in, "number of arcs"); left && !in->failed; left--)
        read_arc(arena, file, 4);
    VEC_EACH (arc, file->arcs) { /* offsets from the histogram's start; 0 is a caller outside */
        arc->from += arc->from ? file->histograms.at[0].bins.low : 0;
        arc->self += file->histograms.at[0].bins.low;
    }
}

static bool has_text_unit(const struct gmon_file *file)
{
    return file->histograms.count && file->histograms.at[0].unit[0] > ' ' &&
           file->histograms.at[0].unit[1] > ' ';
}

/* Under the wrong word size the records go wrong within a few bytes. */
static uint64_t plausibility(const struct gmon_file *file, size_t first_record)
{
    size_t unit = first_record + 2 * (size_t)file->word_size + 8;
    bool unit_in_place =
        has_text_unit(file) || bytes_start_with(bytes_from(file->in.data, unit), "seconds");
    return (uint64_t)unit_in_place << 63 | (uint64_t)!file->in.failed << 62 | file->in.offset;
}

static void recognize_tagged_writer(struct gmon_file *file, struct bytes spare)
{
    bool ours = bytes_start_with(spare, GMON_SIGNATURE);
    file->writer = ours ? GMON_SIGNATURE : "glibc, or a writer of the same format";
    if (ours || file->word_size != 4)
        return;
    static const uint8_t zeros[GMON_UNIT_SIZE] = {};
    VEC_EACH (record, file->histograms) {
        uint64_t halfwords = (record->bins.high - record->bins.low) / 2;
        size_t used = strlen(record->unit);
        if (!file->big_endian && record->bins.bin_count == halfwords &&
            memcmp(record->unit + used, zeros, GMON_UNIT_SIZE - used) != 0) {
            /* It derives the rate from the time that was left on its timer. */
            file->writer = "android-ndk-profiler";
            file->rate_doubt = "100 Hz assumed, android-ndk-profiler's default: its rate field is "
                               "wrong (--rate overrides)";
            record->rate = GMON_USUAL_RATE;
        } else if (!file->arcs.count && memcmp(spare.start, zeros, spare.size) == 0 &&
                   record->bins.bin_count == MIN(halfwords, OPENOCD_BINS_MAX)) {
            file->writer = "OpenOCD";
            file->is_address_space = true;
            record->bins.big_endian = false;
            record->bins.scale = 0;
        }
    }
}

/* A writer that repeats a range for counts above 16 bits does not clamp them. */
static bool has_repeated_range(const struct gmon_file *file)
{
    for (uint32_t i = 1; i < file->histograms.count; i++)
        if (file->histograms.at[i].bins.low == file->histograms.at[i - 1].bins.low)
            return true;
    return false;
}

/* Completes `is_address_space`, and the histograms' flags that depend on the writer. */
static void classify_histograms(struct gmon_file *file, struct bytes spare)
{
    const bool is_repeated = has_repeated_range(file);
    bool is_clamped = !is_repeated;
    if (bytes_start_with(spare, GMON_SIGNATURE)) {
        const unsigned flags = spare.start[sizeof GMON_SIGNATURE];
        file->is_address_space = flags & GMON_SUM_IS_ADDRESS_SPACE;
        is_clamped = flags & GMON_SUM_IS_CLAMPED;
    } else if (file->word_size == 4 && !file->arcs.count && file->histograms.count > 1) {
        file->is_address_space |= !is_repeated; /* GNU gprof's sum of OpenOCD's files */
    }
    file->is_address_space &= !file->arcs.count && !file->blocks.count;
    VEC_EACH (record, file->histograms) {
        record->bins.is_clamped = is_clamped;
        record->bins.has_halted_bin = file->word_size == 4 && record->bins.high >= HALTED_CORE_PC;
    }
}

static pk_error *parse_with_magic(struct arena *arena, struct bytes data, struct gmon_file *file)
{
    struct cursor header = {.data = data, .offset = 4};
    uint32_t version = cursor_u32(&header, "gmon header");
    struct bytes spare = cursor_bytes(&header, TAGGED_HEADER_SIZE - 8, "gmon header");
    TRY(cursor_error(&header));
    header.big_endian = version > 1 && version != VERSION_LD_PROFILE;
    version = (uint32_t)load_uint(data.start + 4, 4, header.big_endian);
    if (version > 1 && version != VERSION_LD_PROFILE)
        return error_create(PK_ERROR_FORMAT,
                            "offset 0x4: gmon version 0x%x is not one that is known", version);

    enum gmon_layout layout = version <= 1 ? GMON_TAGGED : GMON_LD_PROFILE;
    size_t first_record = TAGGED_HEADER_SIZE + (layout == GMON_TAGGED ? 1 : 4);
    *file = (struct gmon_file){};
    for (unsigned attempt = 0; attempt < (version ? 2 : 4); attempt++) {
        struct gmon_file guess = {.layout = layout, .word_size = attempt % 2 ? 4 : 8, .in = header};
        guess.big_endian = guess.in.big_endian |= attempt >= 2; /* version 0 does not tell */
        if (layout == GMON_TAGGED)
            read_tagged(arena, &guess, version == 0);
        else
            read_ld_profile(arena, &guess);
        if (!attempt || plausibility(&guess, first_record) > plausibility(file, first_record))
            *file = guess;
        if (!file->in.failed && has_text_unit(file))
            break;
    }
    if (data.size == TAGGED_HEADER_SIZE)
        file->word_size = 0;
    if (layout == GMON_TAGGED) {
        recognize_tagged_writer(file, spare);
        classify_histograms(file, spare);
    } else {
        file->writer = "glibc's LD_PROFILE";
    }
    return nullptr;
}

/* Reads a BSD header in the file's word size and byte order, if it makes sense in them. */
static bool read_bsd_header(struct gmon_file *file, struct gmon_histogram *record)
{
    struct cursor *in = &file->in;
    *record = (struct gmon_histogram){
        .bins.count_size = 2, .rate = GMON_USUAL_RATE, .unit = "seconds", .abbreviation = 's'};
    record->bins.low = word(file, "header");
    record->bins.high = word(file, "header");
    uint64_t size = cursor_u32(in, "header"), range = record->bins.high - record->bins.low;
    struct cursor rest = *in;
    file->layout = cursor_u32(&rest, "header") == GMON_BSD_44_VERSION ? GMON_BSD_44 : GMON_BSD_OLD;
    int32_t bits = 0;
    if (file->layout == GMON_BSD_44) {
        *in = rest;
        record->rate = cursor_u32(in, "header");
        bits = (int32_t)cursor_u32(in, "header");
        cursor_bytes(in, 8, "header");
    } else if (file->word_size == 8 && size >= 24 &&
               ((size - 24) * 2 == range || size - 24 == range)) {
        cursor_u32(in, "header"); /* a C struct's padding */
    }
    if (in->failed || record->bins.high <= record->bins.low || size <= in->offset)
        return false;
    size -= in->offset;
    /* FreeBSD keeps the counter's width here, and others leave junk. With one counter for each 16
     * bytes of code, only its wide counters give this size. */
    if ((bits == 64 || bits == -64) && size * 2 == range && size % 8 == 0)
        record->bins.count_size = 8;
    record->bins.bin_count = (uint32_t)(size / record->bins.count_size);
    if (file->layout == GMON_BSD_44)
        return true;
    /* With no magic number to go by, the bins must be a power of two of bytes each. */
    for (uint64_t width = 2; width <= 64; width *= 2)
        if (size % 2 == 0 && range >= 64 && range / width <= size / 2 + 4 &&
            size / 2 <= range / width + 4)
            return true;
    return false;
}

static bool find_bsd_header(struct bytes data, struct gmon_file *file,
                            struct gmon_histogram *record)
{
    for (unsigned attempt = 0; attempt < 4; attempt++) {
        *file = (struct gmon_file){.word_size = attempt % 2 ? 4 : 8, .big_endian = attempt >= 2};
        file->in = (struct cursor){.data = data, .big_endian = file->big_endian};
        if (read_bsd_header(file, record))
            return true;
    }
    return false;
}

/* 64-bit MinGW writes a 32-bit count and 4 bytes of whatever its stack held. */
static void drop_count_padding(struct gmon_file *file)
{
    VEC_EACH (arc, file->arcs)
        if (arc->count >> 32 != file->arcs.at[0].count >> 32)
            return;
    VEC_EACH (arc, file->arcs)
        arc->count &= UINT32_MAX;
}

bool gmon_detect(struct bytes data)
{
    struct gmon_file file;
    struct gmon_histogram record;
    if (bytes_start_with(data, "gmon")) /* and not a list of files, such as "gmon.out.1" */
        return data.size < 8 || memchr(data.start + 4, 0, 4);
    return find_bsd_header(data, &file, &record);
}

bool gmon_confirm_detection(const char *path, struct bytes data)
{
    if (bytes_start_with(data, "gmon")) /* a truncated header, and not a word of text */
        return data.size == 4 || data.start[4] <= 1 || data.size >= 8;
    struct gmon_file file;
    struct gmon_histogram record;
    if (!find_bsd_header(data, &file, &record))
        return false;
    if (file.layout != GMON_BSD_OLD || strstr(path_base(path), "gmon"))
        return true;
    /* This layout has no magic number, so it needs arcs that lead into the profiled range. */
    SCRATCH(scratch);
    SCOPED_ERROR(error) = gmon_parse(&scratch, data, &file);
    if (error || file.in.failed)
        return false;
    VEC_EACH (arc, file.arcs)
        if (arc->self < record.bins.low || arc->self >= record.bins.high)
            return false;
    return file.arcs.count;
}

bool gmon_is_sum(struct bytes head)
{
    return bytes_start_with(head, "gmon") && bytes_start_with(bytes_from(head, 8), GMON_SIGNATURE);
}

pk_error *gmon_parse(struct arena *arena, struct bytes data, struct gmon_file *file)
{
    if (bytes_start_with(data, "gmon"))
        return parse_with_magic(arena, data, file);
    struct gmon_histogram record;
    if (!find_bsd_header(data, file, &record))
        return error_create(PK_ERROR_FORMAT, "offset 0: not a gmon.out file");
    record.bins.is_clamped = record.bins.count_size == 2;
    add_histogram(arena, file, record);
    while (cursor_left(&file->in))
        read_arc(arena, file, file->word_size);
    if (file->layout == GMON_BSD_44 && !file->big_endian)
        drop_count_padding(file);
    file->writer = file->layout == GMON_BSD_44 ? "4.4BSD, MinGW or Cygwin" : "old BSD or Solaris";
    if (file->layout == GMON_BSD_OLD)
        file->rate_doubt = "100 Hz assumed: old BSD files record no rate (--rate overrides)";
    return nullptr;
}

/* Other writers have other bins, no rate, or a range of whole pages. */
bool gmon_is_from_monstartup(const struct gmon_file *file)
{
    const struct gmon_histogram *record = file->histograms.at;
    return !file->is_address_space && file->histograms.count == 1 && record->bins.scale &&
           record->rate != 1 && (record->bins.low | record->bins.high) % 4096;
}

pk_error *gmon_damage(const struct gmon_file *file)
{
    return error_advise(cursor_error(&file->in),
                        "The file is %s: copy it again, as binary, or profile again",
                        file->in.bytes_wanted ? "cut off" : "damaged");
}
