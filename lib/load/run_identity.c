#include "run_identity.h"

#include "file_hash.h"
#include "walk.h"
#include <time.h>

static void hash_directory_member(void *context, const char *path)
{
    struct run_identity *identity = context;
    CLEANUP(file_close) struct file file = {};
    if (!file_try_open(&file, path))
        return;
    identity->content_hash = hash_mix(identity->content_hash, file_hash_contents(&file));
    identity->mtime_ns = MAX(identity->mtime_ns, file_mtime_ns(&file.status));
}

struct run_identity compute_capture_identity(const struct input *input, struct file *file,
                                             struct arena *arena)
{
    struct run_identity identity = {.id = -1,
                                    .real_path = "",
                                    .from_ns = INT64_MIN,
                                    .to_ns = INT64_MAX,
                                    .symbol_score = SYMBOL_SCORE_UNKNOWN};
    const bool is_directory = input->kind == INPUT_DIRECTORY;
    if (is_directory) {
        pk_error_destroy(directory_walk(
            input->path, &(struct walk){nullptr, hash_directory_member, &identity, true}));
    } else {
        identity.content_hash = file_hash_contents(file);
        identity.mtime_ns = file_mtime_ns(&file->status);
    }
    struct stat now;
    if (strcmp(input->path, "-") != 0 && (is_directory || S_ISREG(file->status.st_mode))) {
        identity.real_path = path_real(arena, input->path);
        identity.device = input->id.device;
        identity.inode = input->id.inode;
    } else if (clock_gettime(CLOCK_REALTIME, &now.st_mtim) == 0) {
        identity.mtime_ns = file_mtime_ns(&now); /* a stream is a new run each time it is read */
    }
    return identity;
}

void set_run_identity(struct profile_builder *builder, const struct input *input, struct file *file)
{
    struct run *run = builder_get_run(builder);
    if (!builder_retains(builder, DIMENSION_RUN_IDENTITY)) {
        bool is_regular_file = input->kind == INPUT_FILE && S_ISREG(file->status.st_mode);
        run->mtime_ns = is_regular_file ? file_mtime_ns(&file->status) : 0;
        return;
    }
    SCRATCH(scratch);
    const struct run_identity identity = compute_capture_identity(input, file, &scratch);
    run->real_path = builder_intern_string(builder, identity.real_path);
    run->content_hash = identity.content_hash;
    run->device = identity.device;
    run->inode = identity.inode;
    run->mtime_ns = identity.mtime_ns;
}

struct run_identity get_run_identity(const struct profile *profile, const struct run *run)
{
    return (struct run_identity){run->store_id,     profile_get_text(profile, run->real_path),
                                 run->content_hash, run->device,
                                 run->inode,        run->mtime_ns,
                                 run->from_ns,      run->to_ns};
}

static uint64_t hash_contents(const struct run_identity *identity)
{
    return hash_mix(hash_mix(0, identity->content_hash), (uint64_t)identity->mtime_ns);
}

uint64_t hash_run_identity(const struct run_identity *identity)
{
    return hash_mix(hash_contents(identity), hash_bytes(bytes_of(identity->real_path)));
}

/* Whether the capture is no longer where it was read. */
static bool has_moved(const struct run_identity *identity)
{
    struct stat status;
    return *identity->real_path &&
           (stat(identity->real_path, &status) != 0 ||
            (S_ISREG(status.st_mode) && file_mtime_ns(&status) != identity->mtime_ns));
}

/* A move preserves the contents and the modification time, and within a file system the inode. */
static uint64_t hash_moved_identity(const struct run_identity *identity, bool includes_inode)
{
    uint64_t hash = hash_contents(identity);
    return includes_inode ? hash_mix(hash_mix(hash, identity->device), identity->inode) : hash;
}

static void match_moved_runs(const run_identity_vec *known, const run_identity_vec *candidates,
                             bool includes_inode, bool *is_matched, uint32_t *matches)
{
    SCRATCH(scratch);
    number_map first_by_hash = {};
    uint32_t *next = NEW(&scratch, uint32_t, known->count);
    for (uint32_t i = known->count; i--;) {
        uint32_t *first =
            map_slot(&scratch, &first_by_hash, hash_moved_identity(&known->at[i], includes_inode));
        next[i] = *first;
        *first = i;
    }
    for (uint32_t i = 0; i < candidates->count; i++) {
        const struct run_identity *candidate = &candidates->at[i];
        /* That two runs of stores have lost their captures does not make them one. */
        if (matches[i] != NONE || !*candidate->real_path ||
            (!includes_inode && candidate->id >= 0) || (includes_inode && !candidate->inode))
            continue;
        uint32_t *first =
            map_slot(&scratch, &first_by_hash, hash_moved_identity(candidate, includes_inode));
        while (*first != NONE &&
               (is_matched[*first] ||
                !(has_moved(&known->at[*first]) || (includes_inode && has_moved(candidate)))))
            *first = next[*first];
        if (*first != NONE)
            is_matched[matches[i] = *first] = true;
    }
}

void match_run_identities(const run_identity_vec *known, const run_identity_vec *candidates,
                          uint32_t *matches)
{
    SCRATCH(scratch);
    bool *is_matched = NEW(&scratch, bool, known->count);
    number_map by_path = {};
    for (uint32_t i = known->count; i--;)
        *map_slot(&scratch, &by_path, hash_run_identity(&known->at[i])) = i;
    for (uint32_t i = 0; i < candidates->count; i++)
        if ((matches[i] = map_get(&by_path, hash_run_identity(&candidates->at[i]))) != NONE)
            is_matched[matches[i]] = true;
    if (!known->count)
        return;
    match_moved_runs(known, candidates, true, is_matched, matches);
    match_moved_runs(known, candidates, false, is_matched, matches);
}
