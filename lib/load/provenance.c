#include "provenance.h"

#include "compress.h"
#include "format_table.h"
#include "scan.h"
#include "walk.h"
#include "workers.h"
#include <sys/xattr.h>

#define RECORD_PREFIX "profkit sources:"
#define CALLGRIND_PREFIX "# callgrind format\n#"
#define ATTRIBUTE_NAME "user.profkit.sources"

enum { HASHED_SIZE_MAX = 8 << 20, ATTRIBUTE_SIZE_MAX = 128 };

/* Of a large file only the head and the tail are hashed. That does not suffice for a histogram,
 * where two runs may differ only in the middle. */
static uint64_t hash_contents(struct bytes data)
{
    if (data.size <= HASHED_SIZE_MAX || format_detect_summable(data))
        return hash_mix(hash_bytes(data), data.size);
    size_t part_size = HASHED_SIZE_MAX / 8;
    return hash_mix(hash_mix(hash_bytes(bytes_slice(data, 0, part_size)), data.size),
                    hash_bytes(bytes_from(data, data.size - part_size)));
}

static bool scan_record(struct bytes *text, struct provenance *provenance)
{
    uint64_t count, fingerprint;
    if (!scan_literal(text, RECORD_PREFIX) || !scan_decimal(text, &count) || count > UINT32_MAX ||
        !scan_hex(text, &fingerprint))
        return false;
    *provenance = (struct provenance){true, (uint32_t)count, fingerprint};
    return true;
}

static struct provenance read_attribute(const char *path)
{
    uint8_t buffer[ATTRIBUTE_SIZE_MAX];
    ssize_t size = getxattr(path, ATTRIBUTE_NAME, buffer, sizeof buffer);
    struct bytes text = {buffer, size > 0 ? (size_t)size : 0};
    struct provenance provenance;
    uint64_t content_hash;
    CLEANUP(file_close) struct file file = {};
    return scan_record(&text, &provenance) && scan_hex(&text, &content_hash) &&
                   file_try_open(&file, path) && hash_contents(file.data) == content_hash
               ? provenance
               : (struct provenance){};
}

struct provenance provenance_read(const char *path, struct bytes head)
{
    struct provenance provenance = {};
    if (is_gzip(head)) {
        struct bytes comment = gzip_get_comment(head);
        scan_record(&comment, &provenance);
    } else if (scan_literal(&head, CALLGRIND_PREFIX)) {
        scan_record(&head, &provenance);
    } else {
        /* Only text and our own gmon files can have the attribute. */
        const struct format *format = format_detect_summable(head);
        if (format ? format->is_sum(head) : !memchr(head.start, 0, head.size))
            provenance = read_attribute(path);
    }
    return provenance;
}

static uint64_t fingerprint_file(const char *path)
{
    CLEANUP(file_close) struct file file = {};
    if (!file_try_open(&file, path))
        return 0;
    /* A conversion may have the same bytes as its source, and must not pass for it. */
    struct provenance provenance = provenance_read(path, bytes_slice(file.data, 0, HEAD_SIZE));
    return hash_mix(hash_contents(file.data), provenance.source_fingerprint);
}

static void add_member_fingerprint(void *context, const char *path)
{
    uint64_t *fingerprint = context;
    *fingerprint += fingerprint_file(path);
}

uint64_t provenance_fingerprint_capture(const char *path, bool is_directory)
{
    if (!is_directory)
        return fingerprint_file(path);
    uint64_t fingerprint = 0;
    SCOPED_ERROR(error) =
        directory_walk(path, &(struct walk){nullptr, add_member_fingerprint, &fingerprint});
    return error ? 0 : hash_mix(fingerprint, 1);
}

struct source_scan {
    const struct profile *profile;
    const struct file_set *input_files;
    uint64_t *fingerprints; /* by run */
};

/* A run has no fingerprint if it came from a store or a stream, or if its file has changed. */
static pk_error *fingerprint_run(void *context, uint32_t run_id, unsigned)
{
    const struct source_scan *scan = context;
    const struct run *run = &scan->profile->runs.at[run_id];
    const char *path = profile_get_text(scan->profile, run->path);
    struct stat status;
    if (stat(path, &status) == 0 && file_set_contains(scan->input_files, file_get_id(&status)) &&
        (S_ISDIR(status.st_mode) || file_mtime_ns(&status) == run->mtime_ns))
        scan->fingerprints[run_id] = provenance_fingerprint_capture(path, S_ISDIR(status.st_mode));
    return nullptr;
}

struct provenance provenance_create(const struct profile *profile,
                                    const struct file_set *input_files, unsigned jobs)
{
    SCRATCH(scratch);
    struct source_scan scan = {profile, input_files, NEW(&scratch, uint64_t, profile->runs.count)};
    workers_run_all(jobs, profile->runs.count, fingerprint_run, &scan);
    struct provenance provenance = {true, profile->runs.count};
    for (uint32_t id = 0; id < profile->runs.count; id++) {
        if (!scan.fingerprints[id])
            return (struct provenance){.is_conversion = true};
        provenance.source_fingerprint += scan.fingerprints[id];
    }
    return provenance;
}

const char *provenance_format(struct arena *arena, struct provenance provenance)
{
    return arena_printf(arena, RECORD_PREFIX " %" PRIu32 " %016" PRIx64, provenance.source_count,
                        provenance.source_fingerprint);
}

void provenance_write_attribute(const char *path, struct provenance provenance)
{
    SCRATCH(scratch);
    CLEANUP(file_close) struct file file = {};
    if (!file_try_open(&file, path))
        return;
    const char *value =
        arena_printf(&scratch, "%s %016" PRIx64, provenance_format(&scratch, provenance),
                     hash_contents(file.data));
    setxattr(path, ATTRIBUTE_NAME, value, strlen(value), 0);
}
