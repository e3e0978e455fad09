#include "dwarf_files.h"

#include "debug_files.h"
#include "elf_sections.h"
#include "package.h"
#include "search_order.h"

struct dwarf_file_search {
    struct symbol_request request;
    struct binary *binary;
    const struct binary *result;
};

static const char *check_candidate(const struct dwarf_file_search *search, struct arena *arena,
                                   const struct binary *candidate)
{
    if (search->request.kind == REQUEST_PACKAGE)
        return check_package(search->binary, candidate);
    if (strcmp(candidate->build_id, search->request.build_id) == 0)
        return nullptr;
    return arena_printf(arena, "its build id is %s, and .gnu_debugaltlink requires %s",
                        *candidate->build_id ? candidate->build_id : "missing",
                        search->request.build_id);
}

static bool evaluate_candidates(void *context, const struct symbol_provider *,
                                symbol_candidate_vec candidates)
{
    SCRATCH(scratch);
    struct dwarf_file_search *search = context;
    VEC_EACH (candidate, candidates) {
        const struct binary *file =
            open_debug_candidate(search->request.index, candidate, search->binary);
        /* Neither kind of file has code. */
        if (!file || file->code.count)
            continue;
        const char *reason = check_candidate(search, &scratch, file);
        if (!reason) {
            search->result = file;
            return true;
        }
        if (candidate->source != CANDIDATE_BY_CONTENT || path_has_suffix(file->path, ".dwp"))
            binary_add_rejection(search->binary, file->path, reason);
    }
    return false;
}

static const struct binary *run_search(struct binary *binary, struct symbol_request request)
{
    struct dwarf_file_search search = {request, binary};
    run_symbol_providers(&search.request, evaluate_candidates, &search);
    return search.result;
}

/* .gnu_debugaltlink has a path, a NUL, and the common file's build id. */
static void resolve_common_file(struct binary_index *index, struct binary *binary,
                                const struct binary *source)
{
    SCRATCH(scratch);
    struct cursor in = {.data = elf_find_section_bytes(source, ".gnu_debugaltlink")};
    const char *path = (const char *)cursor_string(&in, "path").start;
    struct bytes id = cursor_bytes(&in, cursor_left(&in), "build id");
    if (!id.size) {
        binary_add_rejection(binary, source->path, "its .gnu_debugaltlink section is corrupt");
        return;
    }
    binary->common_file = run_search(
        binary, (struct symbol_request){.kind = REQUEST_COMMON_FILE,
                                        .index = index,
                                        .path = path,
                                        .build_id = arena_hex(&scratch, id.start, id.size),
                                        .stripped_binary = source});
    if (!binary->common_file)
        binary_add_rejection(binary, path, "this dwz common file was not found");
}

void resolve_dwarf_files(struct binary_index *index, struct binary *binary)
{
    if (binary->has_searched_dwarf_files || !binary->has_lines)
        return;
    SCRATCH(scratch);
    const struct binary *source = debug_info_get_source(binary);
    if (source->has_alternate_link)
        resolve_common_file(index, binary, source);
    if (source->has_address_table)
        binary->package =
            run_search(binary, (struct symbol_request){.kind = REQUEST_PACKAGE,
                                                       .index = index,
                                                       .path = JOIN(&scratch, binary->path, ".dwp"),
                                                       .build_id = "",
                                                       .stripped_binary = binary});
    binary->has_searched_dwarf_files = true;
}
