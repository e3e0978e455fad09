#include "store_overlap.h"

#include "append.h"
#include "listener.h"
#include "overlay.h"
#include "run_identity.h"
#include "sort.h"
#include "stored_runs.h"

struct overlap_search {
    const input_vec *inputs;
    struct arena *arena;
    struct symbolizer *symbolizer;
    struct lock_policy lock_policy;
    struct input_exclusion *exclusions;
    run_identity_vec known; /* the runs of the stores so far */
    index_vec known_inputs; /* by known run */
    uint32_t overlap_count;
    const char *first_path, *first_store_path; /* of the first overlap */
};

static bool is_more_complete(const struct run_identity *a, const struct run_identity *b)
{
    return a->from_ns <= b->from_ns && a->to_ns >= b->to_ns &&
           ((a->from_ns < b->from_ns && b->from_ns != RUN_POSSIBLY_PARTIAL) ||
            a->to_ns > b->to_ns ||
            (b->symbol_score != SYMBOL_SCORE_UNKNOWN && a->symbol_score > b->symbol_score));
}

/* Sets `*score` to the symbol score that run `run_id` would have if its capture were read now. */
static pk_error *predict_symbol_score(const struct overlap_search *search, const char *store_path,
                                      int64_t run_id, int64_t *score)
{
    STORE(store);
    PROFILE(stored);
    PROFILE(unresolved);
    CLEANUP(symbolized_profile_deinit) struct symbolized_profile bound = {};
    TRY(store_open(&store, store_path, STORE_READ, search->lock_policy));
    TRY(load_stored_profile(&store, &(run_id_vec){&run_id, 1}, &stored));
    PROFILE_OVERLAY(overlay, &stored);
    struct run *run = OVERLAY_EDIT(&overlay, runs);
    run->store_id = -1;
    run->flags &= ~(unsigned)RUN_IS_RESOLVED_LATE;
    for (uint32_t id = 0; id < stored.modules.count; id++) {
        struct module *module = OVERLAY_EDIT(&overlay, modules) + id;
        module->binary_id = module->file = 0;
        module->flags &= ~(uint32_t)(MODULE_HAS_SYMBOLS | MODULE_HAS_LINES);
    }
    overlay_finish(&overlay, &unresolved);
    pk_error *error = symbolizer_bind(search->symbolizer, &unresolved, false, &bound);
    symbolizer_forget_matches(search->symbolizer);
    if (!error)
        *score = compute_symbol_score(&bound.profile, 0);
    return error;
}

static void exclude_run(struct overlap_search *search, uint32_t input, int64_t run_id)
{
    if (run_id < 0)
        search->exclusions[input].is_excluded = true;
    else
        VEC_PUSH(search->arena, search->exclusions[input].run_ids, run_id);
}

/* `candidate_inputs` has the input of each candidate. A store's run is preferred, for its labels
 * and symbols, unless it is only a part of the capture or has a lower symbol score. */
static void resolve_overlaps(struct overlap_search *search, const run_identity_vec *candidates,
                             const index_vec *candidate_inputs)
{
    const struct input *inputs = search->inputs->at;
    uint32_t *matches = NEW(search->arena, uint32_t, candidates->count);
    match_run_identities(&search->known, candidates, matches);
    for (uint32_t i = 0; i < candidates->count; i++) {
        const uint32_t input = candidate_inputs->at[i], match = matches[i];
        if (match >= search->known_inputs.count) {
            VEC_PUSH(search->arena, search->known, candidates->at[i]);
            VEC_PUSH(search->arena, search->known_inputs, input);
            continue;
        }
        const uint32_t known_input = search->known_inputs.at[match];
        if (file_ids_equal(inputs[input].id, inputs[known_input].id))
            continue;
        if (!search->overlap_count++) {
            search->first_path = inputs[input].path;
            search->first_store_path = inputs[known_input].path;
        }
        struct run_identity candidate = candidates->at[i], *known = &search->known.at[match];
        /* Without stack copies, resolving the stored run gives what reading its capture would. */
        if (candidate.id < 0 && known->has_stack_copies)
            pk_error_destroy(predict_symbol_score(search, inputs[known_input].path, known->id,
                                                  &candidate.symbol_score));
        if (is_more_complete(&candidate, known)) {
            exclude_run(search, known_input, known->id);
            *known = candidate;
            search->known_inputs.at[match] = input;
        } else {
            exclude_run(search, input, candidates->at[i].id);
        }
    }
}

static void add_store(struct overlap_search *search, uint32_t input,
                      const struct run_selector *selector)
{
    STORE(store);
    SCOPED_ERROR(error) =
        store_open(&store, search->inputs->at[input].path, STORE_READ, search->lock_policy);
    if (error)
        return;
    run_identity_vec runs = {};
    index_vec run_inputs = {};
    const run_id_vec ids = store_select_runs(&store, selector, search->arena);
    VEC_EACH (id, ids)
        store_get_run_identity(&store, *id, search->arena, &runs);
    while (run_inputs.count < runs.count)
        VEC_PUSH(search->arena, run_inputs, input);
    resolve_overlaps(search, &runs, &run_inputs);
}

/* Hashes only the files that have the modification time of a stored run. */
static void add_captures(struct overlap_search *search)
{
    number_map mtimes = {};
    VEC_EACH (run, search->known)
        *map_slot(search->arena, &mtimes, (uint64_t)run->mtime_ns) = 0;
    run_identity_vec captures = {};
    index_vec capture_inputs = {};
    CLEANUP(file_close) struct file file = {};
    for (uint32_t i = 0; i < search->inputs->count; i++) {
        const struct input *input = &search->inputs->at[i];
        struct stat status;
        if (input->kind != INPUT_DIRECTORY &&
            (input->kind != INPUT_FILE || stat(input->path, &status) != 0 ||
             map_get(&mtimes, (uint64_t)file_mtime_ns(&status)) == NONE ||
             !file_try_open(&file, input->path)))
            continue;
        VEC_PUSH(search->arena, captures, compute_capture_identity(input, &file, search->arena));
        VEC_PUSH(search->arena, capture_inputs, i);
    }
    resolve_overlaps(search, &captures, &capture_inputs);
}

static int compare_run_ids(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

void find_store_overlaps(const input_vec *inputs, const struct run_selector *selector,
                         struct lock_policy lock_policy, struct symbolizer *symbolizer,
                         struct arena *arena, const struct input_exclusion **exclusions)
{
    struct overlap_search search = {inputs, arena, symbolizer, lock_policy};
    for (uint32_t i = 0; inputs->count > 1 && i < inputs->count; i++) {
        if (inputs->at[i].kind != INPUT_STORE)
            continue;
        if (!search.exclusions)
            search.exclusions = NEW(arena, struct input_exclusion, inputs->count);
        add_store(&search, i, selector);
    }
    if (search.known.count && run_selector_accepts_captures(selector))
        add_captures(&search);
    for (uint32_t i = 0; search.overlap_count && i < inputs->count; i++)
        sort_array(search.exclusions[i].run_ids.at, search.exclusions[i].run_ids.count,
                   sizeof(int64_t), compare_run_ids);
    if (search.overlap_count)
        listener_warn(
            lock_policy.listener,
            "%" PRIu32 " run%s in two inputs and count%s once, such as one in both %s and %s",
            search.overlap_count, search.overlap_count == 1 ? " is" : "s are",
            search.overlap_count == 1 ? "s" : "", search.first_store_path, search.first_path);
    *exclusions = search.exclusions;
}
