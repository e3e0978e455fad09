/* The files of a capture, in an .apc folder or in its zip. */
#include "gator.h"

#include "walk.h"
#include "zip.h"

#define CAPTURED_XML "captured.xml"

struct reader {
    struct gator gator;
    const struct capture *capture;
    struct zip zip;
    bool is_zipped;
    const char *folder; /* in a zip, "" or a name that ends with / */
    struct file data_file, other_file;
};

/* The folder in the zip that has the frames; nullptr if none has. A second one is counted. */
static const char *find_folder(struct zip *zip, uint32_t *count)
{
    const char *folder = nullptr;
    VEC_EACH (entry, zip->entries) {
        const char *base = path_base(entry->name);
        if (strcmp(base, GATOR_DATA_FILE) == 0 && !(*count)++)
            folder = arena_copy(&zip->arena, entry->name, (size_t)(base - entry->name));
    }
    return folder;
}

static bool gator_detect(struct bytes data)
{
    if (!is_zip(data))
        return false;
    CLEANUP(zip_close) struct zip zip = {};
    uint32_t count = 0;
    pk_error *error = zip_open(&zip, data);
    pk_error_destroy(error);
    if (!error)
        return find_folder(&zip, &count);
    /* A zip that is cut off has no list of entries, but starts with the name of one. */
    struct bytes head = bytes_slice(data, 0, 512);
    return bytes_contain(head, ".apc/");
}

static bool gator_detect_folder(const char *path)
{
    SCRATCH(scratch);
    return path_is_file(path_join(&scratch, path, GATOR_DATA_FILE)) &&
           (path_is_file(path_join(&scratch, path, CAPTURED_XML)) ||
            path_is_file(path_join(&scratch, path, "events.xml")) ||
            path_is_file(path_join(&scratch, path, "session.xml")) ||
            path_has_suffix(path, ".apc"));
}

/* `*out` has no start if there is no such file. From a folder, it lasts until `file` is reused. */
static pk_error *load(struct reader *reader, const char *name, struct file *file, struct bytes *out)
{
    struct arena *arena = reader->gator.arena;
    *out = (struct bytes){};
    if (reader->is_zipped) {
        const struct zip_entry *entry =
            zip_find(&reader->zip, arena_printf(arena, "%s%s", reader->folder, name));
        if (!entry)
            return nullptr;
        TRY(zip_read(&reader->zip, entry, arena, out));
    } else {
        const char *path = path_join(arena, reader->folder, name);
        if (!path_is_file(path))
            return nullptr;
        TRY(file_check_unchanged(file));
        TRY(file_open(file, path));
        *out = file->data;
    }
    *out = bytes_from(*out, 0);
    return nullptr;
}

static pk_error *read_captured(struct reader *reader)
{
    struct gator *gator = &reader->gator;
    struct bytes xml;
    TRY(load(reader, CAPTURED_XML, &reader->other_file, &xml));
    if (!xml.start)
        return error_create(
            PK_ERROR_TRUNCATED, CAPTURED_XML
            " is missing, and only it tells how to read the rest. gatord "
            "writes it last: stop gatord with Ctrl-C, let it finish, and copy the whole folder");
    TRY(error_prefix(gator_read_captured_xml(gator, xml), CAPTURED_XML));
    if (gator->protocol < GATOR_PROTOCOL_OLDEST)
        return error_create(PK_ERROR_FORMAT,
                            CAPTURED_XML ": protocol %" PRId64
                                         " is older than %d (gator 5.17), the "
                                         "oldest that can be read. Record with a newer gator",
                            gator->protocol, GATOR_PROTOCOL_OLDEST);
    if (gator->protocol > GATOR_PROTOCOL_NEWEST)
        builder_add_diagnostic(gator->builder, SEVERITY_WARNING,
                               "protocol %" PRId64
                               " is newer than %d, the newest that is known. It is "
                               "read as that one, so what has changed may be missing",
                               gator->protocol, GATOR_PROTOCOL_NEWEST);
    builder_get_run(gator->builder)->writer =
        builder_intern_printf(gator->builder, "%s, protocol %" PRId64,
                              gator->wraps_perf ? "gatord" : "gator.ko", gator->protocol);
    return nullptr;
}

/* It may be megabytes long, and the samples need it only to name the counter that took them. */
static pk_error *read_events(struct reader *reader)
{
    struct gator *gator = &reader->gator;
    bool keeps_counters = builder_retains(gator->builder, DIMENSION_COUNTERS),
         needed = keeps_counters || gator->has_metrics;
    VEC_EACH (counter, gator->counters)
        needed |= counter->sample_period > 0;
    struct bytes xml = {};
    if (needed)
        TRY(load(reader, "events.xml", &reader->other_file, &xml));
    if (xml.start)
        builder_add_corruption(gator->builder,
                               error_prefix(gator_read_events_xml(gator, xml), "events.xml"));
    uint32_t undescribed = 0;
    VEC_EACH (counter, gator->counters) {
        undescribed += !counter->is_described;
        gator_identify_counter(gator->arena, counter);
    }
    if (keeps_counters && undescribed)
        builder_add_diagnostic(gator->builder, SEVERITY_WARNING,
                               "events.xml does not describe %" PRIu32
                               " counter%s, whose values are taken "
                               "to be amounts and not levels. Copy the whole folder",
                               undescribed, plural(undescribed));
    return nullptr;
}

/* gatord writes one data file, but the format allows it to go on in others. */
static pk_error *load_frames(struct reader *reader)
{
    struct gator *gator = &reader->gator;
    TRY(load(reader, GATOR_DATA_FILE, &reader->data_file, &gator->frames));
    gator->file = reader->is_zipped ? nullptr : &reader->data_file;
    byte_vec joined = {};
    for (uint32_t number = 1;; number++) {
        struct bytes more;
        TRY(load(reader, arena_printf(gator->arena, "%010" PRIu32, number), &reader->other_file,
                 &more));
        if (!more.size)
            return nullptr;
        if (number == 1)
            VEC_APPEND(gator->arena, joined, gator->frames.start, gator->frames.size);
        VEC_APPEND(gator->arena, joined, more.start, more.size);
        gator->frames = (struct bytes){joined.at, joined.count};
    }
}

static pk_error *open_zip(struct reader *reader, struct bytes data)
{
    uint32_t count = 0;
    TRY(zip_open(&reader->zip, data));
    reader->folder = find_folder(&reader->zip, &count);
    return count == 1 ? nullptr
                      : error_create(PK_ERROR_FORMAT,
                                     "the zip holds %" PRIu32 " captures, and must "
                                     "hold one. Unpack it, and name the folder",
                                     count);
}

static void add_binary(void *context, const char *path)
{
    struct gator *gator = context;
    string_id name = builder_intern_string(gator->builder, path_base(path));
    *map_slot(gator->arena, &gator->replay.tasks.locator.copies, name) =
        builder_intern_string(gator->builder, path);
}

static bool stay_out(void *, const char *)
{
    return false;
}

/* gatord copies the images that the session names into the capture. Each capture's code is tied
 * to its own copies, so that captures of two builds can be read together. */
static void find_binaries(struct reader *reader, const char *path)
{
    struct gator *gator = &reader->gator;
    const char *real_path = strcmp(path, "-") == 0 ? "" : path_real(gator->arena, path);
    if (!*real_path)
        return;
    if (!reader->is_zipped)
        pk_error_destroy(directory_walk(real_path, &(struct walk){stay_out, add_binary, gator}));
    VEC_EACH (entry, reader->zip.entries)
        if (bytes_start_with(bytes_of(entry->name), reader->folder) &&
            path_base(entry->name) == entry->name + strlen(reader->folder))
            add_binary(gator, arena_printf(gator->arena, "%s!/%s", real_path, entry->name));
}

static void reader_deinit(struct reader *reader)
{
    zip_close(&reader->zip);
    file_close(&reader->data_file);
    file_close(&reader->other_file);
    perf_replay_deinit(&reader->gator.replay);
}

static pk_error *read_capture(struct reader *reader)
{
    if (reader->is_zipped)
        TRY(open_zip(reader, reader->capture->data));
    find_binaries(reader, reader->capture->path);
    TRY(read_captured(reader));
    TRY(read_events(reader));
    TRY(load_frames(reader));
    return error_prefix(gator_read_frames(&reader->gator), GATOR_DATA_FILE);
}

static pk_error *gator_read(const struct capture *capture, struct profile_builder *builder)
{
    CLEANUP(reader_deinit)
    struct reader reader = {
        .capture = capture, .is_zipped = capture->data.size, .folder = capture->path};
    struct gator *gator = &reader.gator;
    perf_replay_init(&gator->replay, builder, capture->options);
    gator->arena = &gator->replay.arena;
    gator->builder = builder;
    return file_check_read(&reader.data_file,
                           file_check_read(&reader.other_file, read_capture(&reader)));
}

static bool gator_is_member(const char *relative_path)
{
    return strcmp(relative_path, GATOR_DATA_FILE) == 0 || path_has_suffix(relative_path, ".xml");
}

const struct format format_gator = {.name = "gator",
                                    .detect = gator_detect,
                                    .detect_directory = gator_detect_folder,
                                    .is_member = gator_is_member,
                                    .read = gator_read};
