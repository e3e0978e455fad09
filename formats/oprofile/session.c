/* Finding a session among OProfile's folders, and what its logs and counters say of it. */
#include "oprofile.h"

#include "scan.h"
#include "sort.h"
#include "walk.h"

/* A smaller loss is shown only by `info`. */

static bool has_folder(const char *path, const char *name)
{
    SCRATCH(scratch);
    return path_is_directory(path_join(&scratch, path, name));
}

static bool has_file(const char *path, const char *name)
{
    SCRATCH(scratch);
    return path_is_file(path_join(&scratch, path, name));
}

static bool is_session(const char *path)
{
    return has_folder(path, "{root}") || has_folder(path, "{kern}");
}

static int compare_session_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static string_vec list_sessions(struct arena *arena, const char *samples)
{
    string_vec names = {};
    CLEANUP(directory_close) DIR *directory = directory_open(samples);
    for (struct dirent *entry; directory && (entry = readdir(directory));)
        if (entry->d_name[0] != '.' && is_session(path_join(arena, samples, entry->d_name)))
            VEC_PUSH(arena, names, arena_strdup(arena, entry->d_name));
    sort_array((void *)names.at, names.count, sizeof *names.at, compare_session_names);
    return names;
}

/* Sessions that someone gathered in a folder of their own are separate captures. */
static bool is_samples_folder(const char *path)
{
    SCRATCH(scratch);
    if (has_folder(path, "current"))
        if (has_file(path, "operf.log") || has_file(path, "oprofiled.log") ||
            is_session(path_join(&scratch, path, "current")))
            return true;
    return strcmp(path_base(path), "samples") == 0 && list_sessions(&scratch, path).count;
}

/* The samples folder that `path` is or has; nullptr if none. */
static const char *samples_folder(struct arena *arena, const char *path)
{
    const char *inner = path_join(arena, path, "samples");
    if (is_samples_folder(inner))
        return inner;
    return is_samples_folder(path_real(arena, path)) ? path : nullptr;
}

bool session_detect(const char *path)
{
    SCRATCH(scratch);
    return is_session(path) || samples_folder(&scratch, path);
}

static const char *join_names(struct arena *arena, const string_vec *names)
{
    enum { LISTED = 20 };
    const char *list = "";
    for (uint32_t i = 0; i < MIN(names->count, LISTED); i++)
        list = arena_printf(arena, "%s%s%s", list, i ? ", " : "", names->at[i]);
    return names->count > LISTED ? arena_printf(arena, "%s, ...", list) : list;
}

pk_error *session_find(struct arena *arena, const char *path, struct session *session)
{
    const char *samples = is_session(path) ? nullptr : samples_folder(arena, path);
    if (samples) {
        *session = (struct session){path_join(arena, samples, "current"), "current", samples};
    } else {
        const char *real = path_real(arena, path);
        *session = (struct session){path, path_base(real), path_directory(arena, real)};
    }
    string_vec names = {};
    if (samples || is_samples_folder(session->samples))
        names = list_sessions(arena, session->samples);
    VEC_EACH (name, names)
        if (strcmp(*name, session->name) != 0)
            VEC_PUSH(arena, session->others, *name);
    session->has_operf_log = has_file(session->samples, "operf.log");
    if (is_session(session->path) || !names.count)
        return nullptr;
    return error_create(PK_ERROR_MISMATCH,
                        "the OProfile session 'current' has no samples. Name one of the others "
                        "(%s), as in %s",
                        join_names(arena, &names), path_join(arena, samples, names.at[0]));
}

struct losses {
    struct profile_builder *builder;
    int64_t samples, frames;
    int64_t unmapped_addresses, unmapped_frames; /* parts of `samples` and `frames` */
    bool counted;
};

static void add_loss(struct losses *losses, struct bytes cause, uint64_t count)
{
    bool of_frames = bytes_contain(cause, "backtrace") || bytes_contain(cause, "bt_");
    int64_t *sum = of_frames ? &losses->frames : &losses->samples;
    *sum = add_saturating(*sum, (int64_t)MIN(count, INT64_MAX));
    if (bytes_contain(cause, "no_mapping") || bytes_contain(cause, "no file mapping") ||
        bytes_contain(cause, "no permanent mapping"))
        *(of_frames ? &losses->unmapped_frames : &losses->unmapped_addresses) =
            (int64_t)MIN(count, INT64_MAX);
}

/* A file of stats/ holds one number. */
static void read_statistic(void *context, const char *path)
{
    struct losses *losses = context;
    const char *name = path_base(path);
    SCRATCH(scratch);
    if (strcmp(path_base(path_directory(&scratch, path)), "throttled") == 0)
        builder_add_diagnostic(
            losses->builder, SEVERITY_WARNING,
            "the kernel throttled %s, so busy periods have too few samples. Record "
            "with a larger count",
            name);
    if (!strstr(name, "lost"))
        return;
    uint8_t buffer[32];
    struct stat status;
    struct bytes text = file_head(path, buffer, sizeof buffer, &status);
    uint64_t count;
    if (scan_decimal(&text, &count)) {
        add_loss(losses, bytes_of(name), count);
        losses->counted = true;
    }
}

/* A log has a block of "Nr. WHAT: COUNT" for each run, and outlives the sessions. The last block
 * is this session's if its total is. */
static void read_log(const struct session *session, int64_t sample_count, struct losses *losses)
{
    SCRATCH(scratch);
    CLEANUP(file_close) struct file file = {};
    const char *name = session->has_operf_log ? "operf.log" : "oprofiled.log";
    if (!file_try_open(&file, path_join(&scratch, session->samples, name)))
        return;
    struct losses block = {losses->builder};
    for (struct bytes text = file.data, line; scan_line(&text, &line);) {
        if (!scan_literal(&line, "Nr. "))
            continue;
        struct bytes what = scan_until(&line, ':');
        uint64_t count;
        if (!scan_decimal(&line, &count))
            continue;
        if (bytes_equal(what, "non-backtrace samples"))
            block = (struct losses){losses->builder, .counted = count == (uint64_t)sample_count};
        else if (bytes_contain(what, "lost") || bytes_contain(what, "skipped") ||
                 bytes_contain(what, "dropped"))
            add_loss(&block, what, count);
    }
    builder_add_corruption(losses->builder, file_check_unchanged(&file));
    if (block.counted)
        *losses = block;
}

void session_describe(const struct session *session, bool is_from_operf, int64_t sample_count,
                      struct profile_builder *builder)
{
    SCRATCH(scratch);
    builder_add_metadata(builder, "session", "%s", session->name);
    if (session->others.count)
        builder_add_metadata(builder, "other sessions", "%s",
                             join_names(&scratch, &session->others));
    struct losses losses = {builder};
    const struct walk walk = {.visit = read_statistic, .context = &losses, .sorted = true};
    pk_error_destroy(directory_walk(path_join(&scratch, session->path, "stats"), &walk));
    if (!losses.counted)
        read_log(session, sample_count, &losses);
    /* operf counts an unmapped stack frame among the unmapped addresses too. */
    if (is_from_operf)
        losses.samples -= MIN(losses.unmapped_addresses, losses.unmapped_frames);
    if (losses.counted)
        builder_add_metadata(builder, "lost samples", "%" PRId64, losses.samples);
    if (is_loss_significant((double)losses.samples, (double)sample_count))
        builder_add_diagnostic(builder, SEVERITY_WARNING,
                               "the profiler lost %" PRId64 " sample%s and kept %" PRId64
                               ". Record with a larger count, or a larger buffer",
                               losses.samples, plural((uint64_t)losses.samples), sample_count);
    if (losses.frames)
        builder_add_metadata(builder, "lost stack frames", "%" PRId64, losses.frames);
}
