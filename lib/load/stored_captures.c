#include "stored_captures.h"

#include "run_identity.h"

void list_complete_stored_runs(const char *path, const struct run_selector *selector,
                               struct lock_policy lock_policy, int64_t mtime_max_ns,
                               struct arena *arena, run_identity_vec *runs)
{
    STORE(store);
    SCOPED_ERROR(error) = store_open(&store, path, STORE_READ, lock_policy);
    if (error)
        return;
    run_identity_vec selected = {};
    const run_id_vec ids = store_select_runs(&store, selector, arena);
    VEC_EACH (id, ids)
        store_get_run_identity(&store, *id, arena, &selected);
    VEC_EACH (run, selected)
        if (*run->real_path && run->from_ns <= RUN_POSSIBLY_PARTIAL && run->to_ns == INT64_MAX &&
            run->mtime_ns <= mtime_max_ns)
            VEC_PUSH(arena, *runs, *run);
}

bool is_unchanged_capture(const struct input *input, const struct run_identity *run)
{
    SCRATCH(scratch);
    CLEANUP(file_close) struct file file = {};
    if (input->kind != INPUT_DIRECTORY &&
        (input->kind != INPUT_FILE || !input->is_rereadable || input->mtime_ns != run->mtime_ns ||
         !file_try_open(&file, input->path)))
        return false;
    const struct run_identity current = compute_capture_identity(input, &file, &scratch);
    return current.content_hash == run->content_hash && current.mtime_ns == run->mtime_ns;
}
