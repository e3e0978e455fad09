/* Provider of this process's vDSO, which has the recorded build id if the host runs the kernel that
 * was profiled. */
#include "symbol_provider.h"

#include "build_id.h"
#include <link.h>
#include <sys/auxv.h>

static void find_running_vdso(const struct symbol_request *request, struct arena *arena,
                              symbol_candidate_vec *candidates)
{
    if (strcmp(request->path, "[vdso]") != 0 || !*request->build_id)
        return;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval() returns addresses as integers. */
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return;
    /* The kernel maps the whole file, which ends with the section headers. */
    struct bytes image = {(const uint8_t *)header,
                          header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
    uint32_t file_id = binary_index_add_image(request->index, "[vdso]", image);
    const struct binary *binary = request->index->files.at[file_id].binary;
    if (binary && build_id_matches(request->build_id, binary->build_id))
        VEC_PUSH(arena, *candidates, {.file_id = file_id, .source = CANDIDATE_BY_IDENTITY});
}

const struct symbol_provider provider_running_vdso = {
    .name = "running vDSO",
    .request_kinds = REQUEST_NAMED_MODULE | REQUEST_STORED_MODULE,
    .find_candidates = find_running_vdso,
};
