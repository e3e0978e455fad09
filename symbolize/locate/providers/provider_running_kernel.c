/* Provider of /proc/kallsyms, if the host runs the kernel build that was profiled. */
#include "symbol_provider.h"

#include "build_id.h"
#include "file_names.h"

/* A shorter id could occur in the kernel's notes by coincidence. */
enum { BUILD_ID_LENGTH_MIN = 16 };

static bool notes_contain_build_id(struct arena *arena, const char *path, const char *build_id)
{
    CLEANUP(file_close) struct file notes = {};
    return build_id_is_valid(build_id) && strlen(build_id) >= BUILD_ID_LENGTH_MIN &&
           file_try_open(&notes, path) &&
           strstr(arena_hex(arena, notes.data.start, notes.data.size), build_id);
}

static void find_running_kernel(const struct symbol_request *request, struct arena *arena,
                                symbol_candidate_vec *candidates)
{
    /* Only offsets stay valid across boots, which randomize the addresses. */
    enum addressing addressing = request->module->addressing;
    if ((addressing != ADDRESS_SYMBOL_OFFSET && addressing != ADDRESS_TEXT_OFFSET) ||
        !notes_contain_build_id(arena, "/sys/kernel/notes", request->kernel_build_id))
        return;
    enum candidate_source source = CANDIDATE_BY_KERNEL_BUILD;
    if (addressing == ADDRESS_TEXT_OFFSET && *request->build_id) {
        const char *path = JOIN(arena, "/sys/module/", get_kernel_module_name(arena, request->path),
                                "/notes/.note.gnu.build-id");
        if (notes_contain_build_id(arena, path, request->build_id))
            source = CANDIDATE_BY_IDENTITY;
        else if (path_is_file(path))
            return;
    }
    append_path_candidate(arena, candidates, request->index, "/proc/kallsyms", source);
}

const struct symbol_provider provider_running_kernel = {
    .name = "running kernel",
    .request_kinds = REQUEST_NAMED_MODULE,
    .find_candidates = find_running_kernel,
};
