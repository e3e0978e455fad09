#include "incomplete_capture.h"

#include "hash.h"
#include "path.h"
#include "scan.h"
#include "statement.h"

/* A recorder rewrites its header when it finishes, so a fingerprint starts after these bytes. */
enum { HEADER_SIZE = 128 };

/* data/schema.sql has an index for this key. */
#define FINGERPRINT_KEY "incomplete file"

static const char *format_fingerprint(struct arena *arena, const struct file *file, size_t size)
{
    return arena_printf(arena, "%zu bytes, hash %016" PRIx64, size,
                        hash_bytes(bytes_slice(file->data, HEADER_SIZE, size - HEADER_SIZE)));
}

bool record_incomplete_capture(struct profile_builder *builder, const struct input *input,
                               const struct file *file)
{
    if (input->kind != INPUT_FILE || !builder_get_run(builder)->real_path ||
        file->data.size <= HEADER_SIZE)
        return false;
    SCRATCH(scratch);
    builder_add_metadata(builder, FINGERPRINT_KEY, "%s",
                         format_fingerprint(&scratch, file, file->data.size));
    return true;
}

incomplete_run_vec list_incomplete_runs(struct store *store, struct arena *arena)
{
    incomplete_run_vec runs = {};
    QUERY(rows, store,
          "SELECT r.id, r.real_path, f.value FROM fact f CROSS JOIN run r ON r.id = f.run "
          "WHERE f.key = '" FINGERPRINT_KEY "'");
    while (query_next(&rows)) {
        struct incomplete_run run = {query_read_integer(&rows)};
        run.real_path = arena_strdup(arena, query_read_text(&rows));
        run.fingerprint = arena_strdup(arena, query_read_text(&rows));
        VEC_PUSH(arena, runs, run);
    }
    return runs;
}

int64_t find_incomplete_run(const incomplete_run_vec *incomplete_runs, const char *real_path)
{
    VEC_EACH (run, *incomplete_runs) {
        SCRATCH(scratch);
        CLEANUP(file_close) struct file file = {};
        struct bytes value = bytes_of(run->fingerprint);
        uint64_t size;
        if (strcmp(path_base(run->real_path), path_base(real_path)) == 0 &&
            scan_decimal(&value, &size) && size > HEADER_SIZE && file_try_open(&file, real_path) &&
            file.data.size > size &&
            strcmp(format_fingerprint(&scratch, &file, size), run->fingerprint) == 0)
            return run->id;
    }
    return -1;
}
