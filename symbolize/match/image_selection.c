#include "image_selection.h"

#include "absolute_symbols.h"
#include "binary_loader.h"
#include "binary_validation.h"
#include "build_identity.h"
#include "code_image.h"
#include "debug_files.h"
#include "sort.h"

struct image_candidate {
    struct binary_selection selection;
    struct code_image image;
    bool is_explicit;
    uint32_t location_count; /* in its code */
    double weight;           /* the samples of those */
};

typedef VEC(struct image_candidate) image_candidate_vec;

struct image_selector {
    struct arena *arena, *scratch;
    struct binary_index *index;
    struct match_constraints constraints;
    bool allow_mismatch;
    struct address_range sampled_range;
    double total_weight;
    image_candidate_vec candidates;
    struct binary_selection failure; /* has the rejections */
    struct image_selection *result;
};

static const char *format_range_mismatch(const struct image_selector *selector,
                                         const struct code_image *image)
{
    enum { LISTED_RANGE_COUNT_MAX = 4, GAP_SIZE_MAX = 64 << 10 };
    const char *list = "";
    const address_range_vec ranges = image->ranges;
    for (uint32_t first = 0, last = 0, count = 1; first < ranges.count; first = ++last, count++) {
        while (last + 1 < ranges.count &&
               (count == LISTED_RANGE_COUNT_MAX ||
                ranges.at[last + 1].start - ranges.at[last].end < GAP_SIZE_MAX))
            last++;
        list = arena_printf(selector->scratch, "%s%s0x%" PRIx64 "-0x%" PRIx64, list,
                            first ? ", " : "", ranges.at[first].start + image->binding.bias,
                            ranges.at[last].end - 1 + image->binding.bias);
    }
    return arena_printf(selector->arena,
                        "no sample is in its code, which is at %s. The samples are at 0x%" PRIx64
                        "-0x%" PRIx64,
                        *list ? list : "no address", selector->sampled_range.start,
                        selector->sampled_range.end - 1);
}

/* A build directory also has object files and the compiler's test programs, which may cover a few
 * samples by chance. */
static bool is_plausible_unnamed_image(const struct image_selector *selector,
                                       const struct image_candidate *candidate)
{
    const struct binary *binary = candidate->image.binding.binary;
    if (!binary->segments.count && !binary->is_symbol_list)
        return false;
    return 2 * candidate->weight >= selector->total_weight ||
           path_has_suffix(binary->path, ".elf") || path_has_suffix(binary->path, ".axf") ||
           path_has_suffix(binary->path, ".nm");
}

static void measure_coverage(const struct match_constraints *constraints,
                             struct image_candidate *candidate)
{
    for (uint32_t i = 0; i < constraints->location_count; i++) {
        if (!code_image_find_range(&candidate->image, constraints_get_location(constraints, i)))
            continue;
        candidate->location_count++;
        candidate->weight += constraints->self_weights[constraints->location_ids[i]];
    }
}

static void evaluate_file(struct image_selector *selector, uint32_t file_id)
{
    struct binary *binary = binary_index_open_file(selector->index, file_id);
    const struct indexed_file file = selector->index->files.at[file_id];
    if (file.open_error)
        add_rejection(selector->arena, &selector->failure, file.open_error);
    if (!binary)
        return;
    binary = resolve_debug_file(selector->index, binary);
    struct image_candidate candidate = {
        {validate_binary(selector->arena, &selector->constraints, binary), .rejections = ""},
        .is_explicit = file.is_explicit};
    struct validation_result *result = &candidate.selection.best;
    /* --load-address applies to the first binary that the user named. */
    selector->constraints.has_load_address &= !file.is_explicit;
    binary_load_symbols(binary);
    candidate.image = create_code_image(selector->scratch, result->binding);
    measure_coverage(&selector->constraints, &candidate);
    if (file.is_explicit && !result->rejection_reason)
        VEC_PUSH(selector->arena, selector->result->absolute_symbol_sources, binary);
    if (!result->rejection_reason && !candidate.location_count &&
        selector->constraints.location_count)
        result->rejection_reason = format_range_mismatch(selector, &candidate.image);
    if (!result->rejection_reason && !file.is_explicit &&
        !is_plausible_unnamed_image(selector, &candidate))
        result->rejection_reason = "most of the samples lie outside its code. If it is one of "
                                   "several images, name it";
    if (result->rejection_reason)
        add_rejection(selector->arena, &selector->failure,
                      JOIN(selector->arena, binary->path, ": ", result->rejection_reason));
    if (binary->code.count &&
        (!result->rejection_reason || (selector->allow_mismatch && file.is_explicit)))
        VEC_PUSH(selector->scratch, selector->candidates, candidate);
}

/* Whether a location of the module is in every one of `images`; or, without `is_inside`, in none.
 */
static bool has_location(const struct match_constraints *constraints,
                         const struct image_candidate *images, uint32_t image_count, bool is_inside)
{
    for (uint32_t i = 0; i < constraints->location_count; i++) {
        uint32_t index = 0;
        while (index < image_count &&
               (code_image_find_range(&images[index].image,
                                      constraints_get_location(constraints, i)) != nullptr) ==
                   is_inside)
            index++;
        if (index == image_count)
            return true;
    }
    return false;
}

static void find_candidates(struct image_selector *selector)
{
    struct binary_index *index = selector->index;
    for (uint32_t id = 0; id < index->files.count; id++)
        if (index->files.at[id].is_explicit)
            evaluate_file(selector, id);
    if (selector->candidates.count && !has_location(&selector->constraints, selector->candidates.at,
                                                    selector->candidates.count, false))
        return;
    binary_index_list_directories(index);
    for (uint32_t id = 0; id < index->files.count; id++) {
        const struct indexed_file *file = &index->files.at[id];
        if (!file->is_explicit && !file->archive &&
            indexed_file_is_in_scope(file, SEARCH_SCOPE_ALL))
            evaluate_file(selector, id);
    }
}

static unsigned rank_candidate(const struct image_candidate *candidate)
{
    const struct binary *binary = candidate->image.binding.binary;
    return (candidate->selection.best.rejection_reason ? 0U : 8U) +
           (binary->has_symbol_table ? 4U : 0U) + (candidate->is_explicit ? 2U : 0U) +
           !binary->is_symbol_list;
}

/* The result does not depend on the order in which the files were named. */
static int compare_candidates(const void *left, const void *right)
{
    const struct image_candidate *a = left, *b = right;
    const struct binary *a_binary = a->image.binding.binary, *b_binary = b->image.binding.binary;
    int order = ORDER(rank_candidate(b), rank_candidate(a));
    order = order ? order : ORDER(b->weight, a->weight);
    order = order ? order : ORDER(b_binary->has_lines, a_binary->has_lines);
    order = order ? order : ORDER(a_binary->is_debug_only, b_binary->is_debug_only);
    return order ? order : strcmp(a_binary->path, b_binary->path);
}

/* Two builds share most addresses and most function names. A boot loader and an application may
 * share the names, and two overlays the addresses, but not both. */
static bool are_builds_of_one_program(const struct code_image *a, const struct code_image *b)
{
    const struct binary *a_binary = a->binding.binary, *b_binary = b->binding.binary;
    if (2 * count_common_code_bytes(a, b) <
        MIN(count_common_code_bytes(a, a), count_common_code_bytes(b, b)))
        return false;
    SCRATCH(scratch);
    string_table names = {};
    VEC_EACH (extent, a_binary->extents)
        string_intern(&scratch, &names, bytes_of(extent->symbol->name));
    uint64_t common_count = 0;
    VEC_EACH (extent, b_binary->extents)
        common_count += string_find(&names, bytes_of(extent->symbol->name)) != NONE;
    const uint32_t function_count = MIN(a_binary->extents.count, b_binary->extents.count);
    return !function_count || 2 * common_count > function_count;
}

/* Returns whether `candidate` is an alternative to `accepted` and not an image beside it. Records a
 * tie if nothing decides between the two. */
static bool resolve_conflict(const struct match_constraints *constraints,
                             struct image_candidate *accepted,
                             const struct image_candidate *candidate)
{
    struct binary *first = accepted->image.binding.binary,
                  *second = candidate->image.binding.binary;
    if (!has_location(constraints, (struct image_candidate[]){*accepted, *candidate}, 2, true))
        return false;
    if (binaries_are_same_build(first, second))
        return true;
    if (accepted->is_explicit != candidate->is_explicit) {
        if (candidate->is_explicit) /* it is stripped, and so was ranked lower */
            *accepted = *candidate;
        return true;
    }
    const bool is_same_program = are_builds_of_one_program(&accepted->image, &candidate->image);
    if (is_same_program && (first->is_symbol_list || second->is_symbol_list) &&
        !binaries_have_conflicting_names(first, second))
        return true;
    if (candidate->is_explicit ? is_same_program : 2 * candidate->weight >= accepted->weight) {
        accepted->selection.has_multiple_ties |= accepted->selection.tied_binary != nullptr;
        accepted->selection.tied_binary = second;
    }
    return is_same_program || !candidate->is_explicit;
}

/* Whether a binary without code, such as a ROM's symbol file, names a sampled address. */
static bool has_symbol_file_match(const struct image_selector *selector)
{
    binary_vec symbol_files = {};
    VEC_EACH (binary, selector->result->absolute_symbol_sources)
        if (!(*binary)->code.count)
            VEC_PUSH(selector->scratch, symbol_files, *binary);
    const absolute_symbol_vec symbols =
        list_absolute_symbols(selector->scratch, symbol_files.at, symbol_files.count);
    for (uint32_t i = 0; symbols.count && i < selector->constraints.location_count; i++)
        if (find_absolute_symbol(symbols, constraints_get_location(&selector->constraints, i)))
            return true;
    return false;
}

static void measure_samples(struct image_selector *selector)
{
    const struct match_constraints *constraints = &selector->constraints;
    struct address_range *range = &selector->sampled_range;
    range->start = UINT64_MAX;
    for (uint32_t i = 0; i < constraints->location_count; i++) {
        const struct location *location = constraints_get_location(constraints, i);
        range->start = MIN(range->start, location->address);
        range->end = MAX(range->end, location->address + MAX(location->span, 1));
        selector->total_weight += constraints->self_weights[constraints->location_ids[i]];
    }
}

struct image_selection select_images(struct arena *arena, struct binary_index *index,
                                     const struct match_constraints *constraints,
                                     bool allow_mismatch)
{
    SCRATCH(scratch);
    struct image_selection result = {};
    struct image_selector selector = {arena,
                                      &scratch,
                                      index,
                                      *constraints,
                                      allow_mismatch,
                                      .failure.rejections = "",
                                      .result = &result};
    measure_samples(&selector);
    find_candidates(&selector);
    if (selector.candidates.count)
        sort_array(selector.candidates.at, selector.candidates.count,
                   sizeof *selector.candidates.at, compare_candidates);
    image_candidate_vec accepted = {};
    VEC_EACH (candidate, selector.candidates) {
        bool is_redundant = accepted.count && !candidate->location_count;
        VEC_EACH (image, accepted)
            is_redundant = is_redundant || resolve_conflict(constraints, image, candidate);
        if (!is_redundant)
            VEC_PUSH(&scratch, accepted, *candidate);
    }
    VEC_EACH (image, accepted) {
        VEC_PUSH(arena, result.images, image->selection);
        if (!image->is_explicit)
            VEC_PUSH(arena, result.absolute_symbol_sources, image->image.binding.binary);
    }
    if (accepted.count)
        return result;
    if (has_symbol_file_match(&selector))
        selector.failure = (struct binary_selection){.rejections = ""};
    else
        result.absolute_symbol_sources.count = 0;
    VEC_PUSH(arena, result.images, selector.failure);
    // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): only `selector` refers to `scratch`.
    return result;
}
