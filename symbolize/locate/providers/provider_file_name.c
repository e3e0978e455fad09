/* Providers of the files on the search path that have the requested base name. */
#include "symbol_provider.h"

#include "file_names.h"

/* A capture may record a loadable module as "ext4", "[ext4]" or ".../ext4.ko.xz". */
static void find_kernel_aliases(const struct symbol_request *request, struct arena *arena,
                                index_vec *file_ids)
{
    const char *name = path_base(request->path);
    name += *name == '[';
    bool may_be_loadable_module = request->module->addressing == ADDRESS_TEXT_OFFSET;
    bool is_kernel_image =
        (bytes_start_with(bytes_of(name), "kernel") && !may_be_loadable_module) ||
        strstr(name, "vmlinux") || strstr(name, "kallsyms");
    if (!is_kernel_image) {
        const char *file_name = JOIN(arena, get_kernel_module_name(arena, name), ".ko");
        binary_index_find_by_name(request->index, file_name, arena, file_ids);
        return;
    }
    binary_index_find_by_name(request->index, "vmlinux", arena, file_ids);
    binary_index_find_by_name(request->index, "kallsyms", arena, file_ids);
    if (!file_ids->count)
        binary_index_find_by_name(request->index, "System.map", arena, file_ids);
}

static void find_by_file_name(const struct symbol_request *request, struct arena *arena,
                              symbol_candidate_vec *candidates)
{
    index_vec file_ids = {};
    binary_index_find_by_name(request->index, path_base(request->path), arena, &file_ids);
    if (request->module && request->module->kind == MODULE_KERNEL)
        find_kernel_aliases(request, arena, &file_ids);
    append_candidates(arena, candidates, file_ids, CANDIDATE_BY_IDENTITY);
}

const struct symbol_provider provider_file_name = {
    .name = "file name",
    .request_kinds = REQUEST_NAMED_MODULE | REQUEST_STORED_MODULE | REQUEST_DEBUG_FILE |
                     REQUEST_COMMON_FILE | REQUEST_PACKAGE,
    .find_candidates = find_by_file_name,
};

/* A separate provider, so that no archive is opened if a plain file matches. */
static void find_by_archive_entry_name(const struct symbol_request *request, struct arena *arena,
                                       symbol_candidate_vec *candidates)
{
    binary_index_list_archives(request->index);
    find_by_file_name(request, arena, candidates);
}

const struct symbol_provider provider_archive_entry_name = {
    .name = "archive entry name",
    .request_kinds = REQUEST_NAMED_MODULE,
    .find_candidates = find_by_archive_entry_name,
};

/* A separate provider, so that a module's .ko file takes precedence. */
static void find_module_symbol_lists(const struct symbol_request *request, struct arena *arena,
                                     symbol_candidate_vec *candidates)
{
    index_vec file_ids = {};
    if (request->module->kind == MODULE_KERNEL)
        binary_index_find_by_name(request->index, "kallsyms", arena, &file_ids);
    append_candidates(arena, candidates, file_ids, CANDIDATE_BY_IDENTITY);
}

const struct symbol_provider provider_saved_kallsyms = {
    .name = "saved kallsyms",
    .request_kinds = REQUEST_NAMED_MODULE,
    .find_candidates = find_module_symbol_lists,
};
