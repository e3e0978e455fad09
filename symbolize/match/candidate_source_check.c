#include "candidate_source_check.h"

#include "capture_time.h"
#include "kernel_symbol_list.h"
#include "renamed_binary.h"

/* Many libraries have a code mapping of a few pages; few share a size as large as this. */
enum { DISTINCTIVE_MAPPING_SIZE = 256 << 10 };

static bool is_system_path(const char *path)
{
    static const char *const prefixes[] = {"/lib",      "/usr/lib",   "/bin/", "/sbin/",
                                           "/usr/bin/", "/usr/sbin/", "/boot/"};
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (bytes_start_with(bytes_of(path), prefixes[i]))
            return true;
    return false;
}

static const char *check_recorded_path(const struct match_constraints *constraints,
                                       const struct validation_result *result)
{
    const struct module *module = constraints->module;
    const struct stat *status = &result->binding.binary->file.status;
    if (module->mtime)
        return module->mtime == status->st_mtime
                   ? nullptr
                   : "its modification time differs from the capture's";
    if (module->inode && module->inode != status->st_ino)
        return "it is this host's file, and its inode differs from the capture's";
    /* A rebuild often reuses the inode. */
    if (is_modified_after_capture(constraints->profile, module, file_mtime_ns(status)))
        return "it was modified after the capture, which has no build id. If it is the same build, "
               "name it with --symbols";
    if (module->inode || result->verified_call_count > 1 ||
        !is_system_path(profile_get_text(constraints->profile, module->path)))
        return nullptr;
    return "it is this host's file, and the capture has too little data to verify it";
}

static bool is_verified_by_content(const struct module *module,
                                   const struct validation_result *result)
{
    return result->verified_call_count || (result->confidence == CONFIDENCE_MAPPING_SIZE &&
                                           module->high - module->low >= DISTINCTIVE_MAPPING_SIZE);
}

static const char *check_shared_path(const struct module *module,
                                     const struct validation_result *result)
{
    enum { DISTINCTIVE_CALL_COUNT = 8 };
    return module->inode == result->binding.binary->file.status.st_ino ||
                   result->verified_call_count >= DISTINCTIVE_CALL_COUNT
               ? nullptr
               : "the recorded path was several files, and neither the inode nor the call sites "
                 "show that this is the one";
}

const char *check_candidate_source(const struct match_constraints *constraints,
                                   const struct validation_result *result,
                                   enum candidate_source source, bool is_explicit)
{
    if (source == CANDIDATE_BY_KERNEL_BUILD && result->confidence < CONFIDENCE_MAPPING_SIZE &&
        !module_is_kernel_image(constraints->profile, constraints->module))
        return "it has this module at an address other than the capture's, so it may list another "
               "build. If the build is the same, name it with --symbols";
    if (result->confidence == CONFIDENCE_BUILD_ID || result->binding.binary->is_symbol_list)
        return nullptr;
    if (constraints->module->flags & MODULE_SHARES_PATH)
        return check_shared_path(constraints->module, result);
    if (source == CANDIDATE_BY_RECORDED_PATH)
        return check_recorded_path(constraints, result);
    if (source == CANDIDATE_BY_CONTENT && is_explicit &&
        !is_verified_by_content(constraints->module, result) &&
        is_only_possible_module(constraints, result))
        return nullptr;
    if ((source == CANDIDATE_BY_SONAME && result->confidence == CONFIDENCE_UNVERIFIED) ||
        (source == CANDIDATE_BY_CONTENT && !is_verified_by_content(constraints->module, result)))
        return "its name differs, and the capture has too little data to verify it";
    return nullptr;
}
