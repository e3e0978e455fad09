#include "binary_selection.h"

#include "binary_validation.h"
#include "build_identity.h"
#include "candidate_source_check.h"
#include "capture_time.h"
#include "debug_files.h"
#include "file_names.h"
#include "kernel_symbol_list.h"
#include "match_score.h"
#include "renamed_binary.h"
#include "search_order.h"

struct selector {
    struct arena *arena;
    const struct match_constraints *constraints;
    bool allow_mismatch;
    struct symbol_request request;
    number_map evaluated_file_ids; /* a set; providers may return the same file */
    struct binary_selection selection;
    struct match_score best_score;
};

void add_rejection(struct arena *arena, struct binary_selection *selection, const char *line)
{
    if (selection->rejection_count++ < LISTED_REJECTION_COUNT_MAX)
        selection->rejections =
            JOIN(arena, selection->rejections, *selection->rejections ? "\n" : "", line);
}

void reject_ambiguous_selection(struct arena *arena, struct binary_selection *selection)
{
    /* This line is listed even if the list is full. */
    selection->rejection_count = MIN(selection->rejection_count, LISTED_REJECTION_COUNT_MAX - 1);
    add_rejection(
        arena, selection,
        arena_printf(
            arena,
            "%s: it matches, but so does %s, which is a different build. Name the one that ran",
            selection->best.binding.binary->path, selection->tied_binary->path));
    selection->best.binding.binary = nullptr;
}

/* Returns 0 if the file has no .text contents. */
static uint64_t get_text_file_offset(const struct binary *binary)
{
    const struct code_section *text = binary_section_named(binary, ".text");
    return text && text->data.size ? (uint64_t)(text->data.start - binary->image.start) : 0;
}

/* Post-link tools may have changed the file offset of the code in the deployed copy. */
static void rebind_to_unstripped(struct binding *binding, struct binary *unstripped)
{
    uint64_t deployed_offset = get_text_file_offset(binding->binary);
    uint64_t unstripped_offset = get_text_file_offset(unstripped);
    if (binding->by_segments && deployed_offset && unstripped_offset)
        binding->bias += deployed_offset - unstripped_offset;
    binding->binary = unstripped;
}

static void update_best(struct selector *selector, const struct validation_result *result,
                        struct match_score score)
{
    struct binary_selection *selection = &selector->selection;
    struct binary *best = selection->best.binding.binary, *binary = result->binding.binary;
    bool is_better = !best || match_score_exceeds(score, selector->best_score);
    if (!best || score.likelihood > selector->best_score.likelihood) {
        selection->tied_binary = nullptr;
        selection->has_multiple_ties = false;
    } else if (score.likelihood == selector->best_score.likelihood &&
               !binaries_are_same_build(best, binary)) {
        selection->has_multiple_ties |=
            selection->tied_binary && !binaries_are_same_build(selection->tied_binary, binary);
        selection->tied_binary = is_better ? best : binary;
    }
    if (is_better) {
        selection->best = *result;
        selector->best_score = score;
    }
}

/* A search by content evaluates many unrelated files. Of those, an explicit file is reported if the
 * user may have meant it for this module. */
static bool should_report_rejection(const struct selector *selector,
                                    const struct symbol_candidate *candidate,
                                    bool failed_validation)
{
    const struct indexed_file *file = &selector->request.index->files.at[candidate->file_id];
    const char *module_path =
        profile_get_text(selector->constraints->profile, selector->constraints->module->path);
    if (candidate->source != CANDIDATE_BY_CONTENT)
        return true;
    return file->is_explicit && has_compatible_type(file->binary, module_path) &&
           (!path_names_shared_library(module_path) ||
            has_related_name(file->binary, module_path) ||
            (!failed_validation && !*file->binary->soname));
}

static bool is_other_than_stored_build(const struct symbol_request *request, struct binary *binary)
{
    return request->kind == REQUEST_STORED_MODULE &&
           !build_identities_match(request->build_id, binary_identity(binary));
}

/* Returns nullptr if the file is not a binary with code, or is not the build that a store names. */
static struct binary *open_candidate(struct selector *selector,
                                     const struct symbol_candidate *candidate)
{
    const struct symbol_request *request = &selector->request;
    struct binary *binary = binary_index_open_file(request->index, candidate->file_id);
    const struct indexed_file *file = &request->index->files.at[candidate->file_id];
    if (file->open_error && (candidate->source != CANDIDATE_BY_CONTENT || file->is_explicit))
        add_rejection(selector->arena, &selector->selection, file->open_error);
    if (!binary || !binary->code.count)
        return nullptr;
    return is_other_than_stored_build(request, binary) ? nullptr : binary;
}

/* Without a build id, a file of the right name may be another build. That is certain if the file
 * that ran is still at the recorded path, and has other instructions. */
static const char *compare_with_recorded_file(const struct selector *selector,
                                              const struct binary *binary)
{
    const struct module *module = selector->constraints->module;
    const struct symbol_request *request = &selector->request;
    struct stat status;
    if (request->kind != REQUEST_NAMED_MODULE || module->build_id || !module->inode ||
        module->inode == binary->file.status.st_ino || binary->is_debug_only ||
        binary->is_symbol_list || request->path[0] != '/' || stat(request->path, &status) != 0 ||
        status.st_ino != module->inode ||
        is_modified_after_capture(selector->constraints->profile, module, file_mtime_ns(&status)))
        return nullptr;
    const struct binary *recorded = binary_index_open_file(
        request->index, binary_index_intern_path(request->index, request->path));
    return recorded && !binaries_have_same_code(recorded, binary)
               ? "its code differs from that of the file that ran, which is still at the recorded "
                 "path"
               : nullptr;
}

static void evaluate_candidate(struct selector *selector, const struct symbol_candidate *candidate)
{
    struct binary *binary = open_candidate(selector, candidate);
    if (!binary)
        return;
    struct binary_index *index = selector->request.index;
    struct match_constraints constraints = *selector->constraints;
    constraints.image_offset = candidate->image_offset;
    /* Range validation uses symbols. Other modules search for debug files only after a match. */
    bool requires_symbols = constraints.module->addressing == ADDRESS_RANGE;
    struct validation_result result =
        validate_binary(selector->arena, &constraints,
                        requires_symbols ? resolve_debug_file(index, binary) : binary);
    bool failed_validation = result.rejection_reason;
    if (selector->request.kind == REQUEST_STORED_MODULE)
        result.rejection_reason = nullptr; /* open_candidate() verified its identity */
    else if (!failed_validation)
        result.rejection_reason =
            check_candidate_source(&constraints, &result, candidate->source,
                                   index->files.at[candidate->file_id].is_explicit);
    if (!result.rejection_reason)
        result.rejection_reason = compare_with_recorded_file(selector, binary);

    if (result.rejection_reason) {
        if (!should_report_rejection(selector, candidate, failed_validation))
            return;
        add_rejection(selector->arena, &selector->selection,
                      JOIN(selector->arena, binary->path, ": ", result.rejection_reason));
        if (!selector->allow_mismatch ||
            (failed_validation && candidate->source == CANDIDATE_BY_CONTENT))
            return;
    }
    if (!requires_symbols)
        rebind_to_unstripped(&result.binding, resolve_debug_file(index, binary));
    /* A stripped copy matches every build with its code, but its debug file may not. */
    if (!result.binding.binary ||
        is_other_than_stored_build(&selector->request, result.binding.binary))
        return;
    update_best(selector, &result,
                compute_match_score(&constraints, &index->files.at[candidate->file_id], &result));
}

static bool evaluate_candidates(void *context, const struct symbol_provider *,
                                symbol_candidate_vec candidates)
{
    struct selector *selector = context;
    VEC_EACH (candidate, candidates) {
        uint32_t *slot =
            map_slot(selector->arena, &selector->evaluated_file_ids, candidate->file_id);
        if (*slot != NONE)
            continue;
        *slot = 0;
        evaluate_candidate(selector, candidate);
    }
    const struct binary_selection *selection = &selector->selection;
    selector->request.best_binary = selection->best.binding.binary;
    selector->request.has_rejections = selection->rejection_count > 0;
    return selection->best.binding.binary && !selection->best.rejection_reason;
}

static bool requires_binary(const struct match_constraints *constraints)
{
    const struct module *module = constraints->module;
    return module->binary_id || module->addressing == ADDRESS_RANGE ||
           (module->addressing != ADDRESS_NONE && constraints->location_count);
}

static struct symbol_request create_request(struct binary_index *index,
                                            const struct match_constraints *constraints)
{
    const struct profile *profile = constraints->profile;
    const struct module *module = constraints->module;
    struct symbol_request request = {.kind = REQUEST_NAMED_MODULE,
                                     .index = index,
                                     .path = profile_get_text(profile, module->path),
                                     .build_id = profile_get_text(profile, module->build_id),
                                     .module = module,
                                     .kernel_build_id = get_kernel_build_id(profile, module)};
    if (module->binary_id) {
        request.kind = REQUEST_STORED_MODULE;
        request.path = profile_get_text(profile, module->file);
        request.build_id = profile_get_text(profile, module->binary_id);
    } else if (module->addressing == ADDRESS_RANGE || (!module->path && !module->build_id)) {
        request.kind = REQUEST_UNNAMED_MODULE;
    } else if (module_is_in_archive(profile, module)) {
        request.kind = REQUEST_ARCHIVED_MODULE;
        request.archive_offset = constraints_get_location(constraints, 0)->address;
    }
    return request;
}

struct binary_selection select_binary(struct arena *arena, struct binary_index *index,
                                      const struct match_constraints *constraints,
                                      bool allow_mismatch)
{
    struct selector selector = {.arena = arena,
                                .constraints = constraints,
                                .allow_mismatch = allow_mismatch,
                                .selection.rejections = ""};
    if (requires_binary(constraints)) {
        selector.request = create_request(index, constraints);
        run_symbol_providers(&selector.request, evaluate_candidates, &selector);
    }
    return selector.selection;
}
