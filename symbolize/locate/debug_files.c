#include "debug_files.h"

#include "binary_loader.h"
#include "debug_link.h"
#include "elf_binary.h"
#include "file_names.h"
#include "search_order.h"

struct debug_file_search {
    struct symbol_request request;
    struct binary *stripped_binary;
    struct binary *best_binary; /* initially the stripped binary */
};

bool binaries_have_same_code(const struct binary *a, const struct binary *b)
{
    if (a->code.count != b->code.count || a->is_debug_only || b->is_debug_only)
        return false;
    for (uint32_t i = 0; i < a->code.count; i++) {
        const struct code_section *first = &a->code.at[i], *second = &b->code.at[i];
        if (first->address != second->address || first->data.size != second->data.size ||
            memcmp(first->data.start, second->data.start, first->data.size) != 0)
            return false;
    }
    return true;
}

/* Line information ranks above a symbol table. */
static unsigned score_debug_information(const struct binary *binary)
{
    return 2U * binary->has_lines + binary->has_symbol_table;
}

static bool have_same_code_layout(const struct binary *a, const struct binary *b)
{
    for (uint32_t i = 0; i < MIN(a->code.count, b->code.count); i++)
        if (a->code.at[i].address != b->code.at[i].address ||
            a->code.at[i].size != b->code.at[i].size)
            return false;
    return a->code.count == b->code.count;
}

/* Returns a rejection reason, or nullptr if `file` has the debug information of `stripped`. */
static const char *check_debug_file(struct arena *arena, const struct indexed_file *file,
                                    const struct binary *stripped)
{
    const struct binary *candidate = file->binary;
    if (candidate->machine != stripped->machine)
        return "it is for another architecture";
    bool has_build_ids = *stripped->build_id && *candidate->build_id;
    if (has_build_ids && strcmp(stripped->build_id, candidate->build_id) != 0)
        return arena_printf(arena, "its build id is %s, and the binary's %s", candidate->build_id,
                            stripped->build_id);
    const struct code_section *stripped_text = binary_section_named(stripped, ".text");
    const struct code_section *candidate_text = binary_section_named(candidate, ".text");
    if (candidate->is_debug_only && stripped_text && candidate_text &&
        stripped_text->address != candidate_text->address)
        return "its .text section is at another address than the binary's";
    if (has_build_ids)
        return nullptr;
    if (!candidate->is_debug_only)
        return binaries_have_same_code(stripped, candidate) ? nullptr
                                                            : "its code differs from the binary's";
    struct debug_link link = debug_link_read(stripped);
    if (*link.name)
        return debug_link_matches(link, candidate)
                   ? nullptr
                   : "its checksum differs from the one in the binary's .gnu_debuglink";
    if (!file->is_explicit)
        return "the binary has neither a build id nor a .gnu_debuglink to verify it. Name this "
               "file with --symbols to use it";
    return !*stripped->build_id && !*candidate->build_id &&
                   have_same_code_layout(stripped, candidate)
               ? nullptr
               : "its code sections or build id differ from the binary's";
}

struct binary *open_debug_candidate(struct binary_index *index,
                                    const struct symbol_candidate *candidate, struct binary *binary)
{
    SCRATCH(scratch);
    struct binary *opened = binary_index_open_file(index, candidate->file_id);
    const struct indexed_file *file = &index->files.at[candidate->file_id];
    if (opened && opened->kind == &binary_kind_elf) {
        const char *section = elf_find_truncated_section(opened);
        if (!section)
            return opened;
        binary_add_rejection(
            binary, file->path,
            JOIN(&scratch, "section ", section, " extends past the end of the file"));
    } else if (file->open_error) {
        /* The message is "path: reason". */
        const char *separator = strstr(file->open_error, ": ");
        if (separator)
            binary_add_rejection(
                binary,
                arena_copy(&scratch, file->open_error, (size_t)(separator - file->open_error)),
                separator + 2);
    } else if (!opened &&
               (path_names_debug_file(file->path) || path_has_suffix(file->path, ".dwp"))) {
        binary_add_rejection(binary, file->path, "it is not a readable ELF file");
    }
    return nullptr;
}

static bool evaluate_candidates(void *context, const struct symbol_provider *,
                                symbol_candidate_vec candidates)
{
    SCRATCH(scratch);
    struct debug_file_search *search = context;
    struct binary *stripped = search->stripped_binary;
    VEC_EACH (candidate, candidates) {
        struct binary *binary = open_debug_candidate(search->request.index, candidate, stripped);
        if (!binary || binary->debug_file || !binary->code.count ||
            score_debug_information(binary) <= score_debug_information(search->best_binary))
            continue;
        const char *reason = check_debug_file(
            &scratch, &search->request.index->files.at[candidate->file_id], stripped);
        if (!reason)
            search->request.best_binary = search->best_binary = binary;
        else if (candidate->source != CANDIDATE_BY_CONTENT ||
                 (binary->is_debug_only && binary->has_interpreter && !*stripped->soname))
            binary_add_rejection(stripped, binary->path, reason);
    }
    return search->best_binary->has_lines && search->best_binary->has_symbol_table;
}

struct binary *resolve_debug_file(struct binary_index *index, struct binary *binary)
{
    if (binary->debug_file || binary->is_debug_only || binary->has_lines ||
        binary->kind != &binary_kind_elf)
        return binary;
    struct debug_file_search search = {
        .request = {.kind = REQUEST_DEBUG_FILE,
                    .index = index,
                    .path = binary->path,
                    .build_id = binary->build_id,
                    .stripped_binary = binary,
                    .best_binary = binary},
        .stripped_binary = binary,
        .best_binary = binary,
    };
    run_symbol_providers(&search.request, evaluate_candidates, &search);
    if (search.best_binary->has_lines)
        binary->rejections.count = 0;
    if (!search.best_binary->is_debug_only)
        return search.best_binary;
    binary->debug_file = search.best_binary;
    binary->has_symbol_table |= search.best_binary->has_symbol_table;
    binary->has_lines = search.best_binary->has_lines;
    binary_unload_symbols(binary);
    return binary;
}
