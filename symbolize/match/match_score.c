#include "match_score.h"

/* Each exceeds every match_confidence, which is added to them. */
enum {
    LIKELIHOOD_NOT_REJECTED = 128,
    LIKELIHOOD_EXPLICIT_FILE = 64,
    LIKELIHOOD_SYSROOT_PATH = 32,
    LIKELIHOOD_EXACT_METADATA = 32,
    /* Fewer checks can fail on a stripped copy, so it must not outrank the unstripped file. */
    LIKELIHOOD_SYMBOL_TABLE = 16,
};

enum {
    PREFERENCE_LINES = 4,
    PREFERENCE_INSTRUCTIONS = 2,
    PREFERENCE_DEPLOYED_LAYOUT = 1, /* validated through its stripped copy */
};

/* Returns whether `path` is some root directory followed by all of `recorded_path`. */
static bool is_sysroot_path(const char *path, const char *recorded_path)
{
    return recorded_path[0] == '/' && strchr(recorded_path + 1, '/') &&
           path_has_suffix(path, recorded_path);
}

struct match_score compute_match_score(const struct match_constraints *constraints,
                                       const struct indexed_file *file,
                                       const struct validation_result *result)
{
    const struct module *module = constraints->module;
    const struct binary *binary = result->binding.binary;
    struct match_score score = {.likelihood = result->confidence};
    if (!result->rejection_reason)
        score.likelihood += LIKELIHOOD_NOT_REJECTED;
    if (file->is_explicit && module->addressing != ADDRESS_RANGE)
        score.likelihood += LIKELIHOOD_EXPLICIT_FILE;
    if (is_sysroot_path(file->path, profile_get_text(constraints->profile, module->path)))
        score.likelihood += LIKELIHOOD_SYSROOT_PATH;
    if (result->confidence == CONFIDENCE_EXACT_METADATA)
        score.likelihood += LIKELIHOOD_EXACT_METADATA;
    if (binary->has_symbol_table && !binary->is_symbol_list)
        score.likelihood += LIKELIHOOD_SYMBOL_TABLE;

    if (binary->has_lines)
        score.preference += PREFERENCE_LINES;
    if (!binary->is_debug_only)
        score.preference += PREFERENCE_INSTRUCTIONS;
    if (binary != file->binary)
        score.preference += PREFERENCE_DEPLOYED_LAYOUT;
    return score;
}
