#include "results.h"

#include "background_thread.h"
#include "function_key.h"
#include "screen.h"
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

struct entry {
    enum { ENTRY_EMPTY, ENTRY_COMPUTING, ENTRY_READY } status;
    struct result result;
    struct results *owner;
};

struct results {
    pk_profile *profile;
    pk_query query;
    pk_row_key line_function; /* this and `line_flags` are the arguments of RESULT_LINE_COSTS */
    unsigned line_flags;
    struct entry entries[RESULT_KIND_COUNT];
    unsigned reference_count; /* the creator and each worker */
    bool has_prefetched, is_cancelled;
};

/* Protects `worker_count`, and each `status`, `reference_count` and `is_cancelled`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t state_changed = PTHREAD_COND_INITIALIZER;
static unsigned worker_count;

static void restore_locale(const locale_t *previous)
{
    freelocale(uselocale(*previous));
}

/* The screen uses the user's locale. Filters must match as in the other commands, which do not. */
#define C_LOCALE_GUARD \
    [[gnu::cleanup(restore_locale), maybe_unused]] const locale_t previous_locale = \
        uselocale(require_memory(newlocale(LC_ALL_MASK, "C", nullptr)))

struct results *results_create(pk_profile *profile, const pk_query *query)
{
    struct results *results = require_memory(calloc(1, sizeof *results));
    results->profile = profile;
    results->query = *query;
    for (int kind = 0; kind < RESULT_KIND_COUNT; kind++)
        results->entries[kind].owner = results;
    results->reference_count = 1;
    return results;
}

static void release_results(struct results *results)
{
    pthread_mutex_lock(&lock);
    const bool is_referenced = --results->reference_count;
    pthread_mutex_unlock(&lock);
    if (is_referenced)
        return;
    const struct entry *entries = results->entries;
    pk_flat_profile_destroy(entries[RESULT_FLAT].result.flat);
    pk_call_tree_destroy(entries[RESULT_TREE].result.tree);
    pk_call_tree_destroy(entries[RESULT_INVERTED_TREE].result.tree);
    pk_call_graph_destroy(entries[RESULT_GRAPH].result.graph);
    pk_module_list_destroy(entries[RESULT_MODULES].result.modules);
    pk_metric_list_destroy(entries[RESULT_METRICS].result.metrics);
    pk_flat_profile_destroy(entries[RESULT_THREADS].result.flat);
    pk_line_costs_destroy(entries[RESULT_LINE_COSTS].result.line_costs);
    for (int kind = 0; kind < RESULT_KIND_COUNT; kind++)
        pk_error_destroy(entries[kind].result.error);
    function_key_deinit(&results->line_function);
    free(results);
}

void results_destroy(struct results *results)
{
    if (!results)
        return;
    pthread_mutex_lock(&lock);
    results->is_cancelled = true;
    pthread_mutex_unlock(&lock);
    release_results(results);
}

void results_wait_for_workers()
{
    pthread_mutex_lock(&lock);
    while (worker_count)
        pthread_cond_wait(&state_changed, &lock);
    pthread_mutex_unlock(&lock);
}

static double get_minimum_share(struct results *results)
{
    const pk_summary *summary =
        pk_flat_profile_get_summary(results->entries[RESULT_FLAT].result.flat);
    return TREE_MINIMUM_SHARE *
           (summary ? fmin(fabs(summary->filtered_total / summary->percent_base), 1) : 1);
}

static pk_error *compute_result(struct results *results, enum result_kind kind, struct result *out)
{
    C_LOCALE_GUARD;
    pk_profile *profile = results->profile;
    const pk_query *query = &results->query;
    if (kind == RESULT_FLAT)
        return pk_flat_profile_create(profile, query, 0, &out->flat);
    if (kind == RESULT_GRAPH)
        return pk_call_graph_create(profile, query, 0, &out->graph);
    if (kind == RESULT_MODULES)
        return pk_module_list_create(profile, query, &out->modules);
    if (kind == RESULT_METRICS)
        return pk_metric_list_create(profile, &out->metrics);
    if (kind == RESULT_LINE_COSTS)
        return pk_line_costs_create(profile, query, &results->line_function, results->line_flags,
                                    &out->line_costs);
    if (kind == RESULT_THREADS) {
        pk_query thread_query = *query;
        thread_query.by = PK_BY_THREAD;
        thread_query.thread = nullptr;
        return pk_flat_profile_create(profile, &thread_query, 0, &out->flat);
    }
    if (kind == RESULT_GROUPINGS) {
        out->groupings = find_groupings(profile, query->metric);
        return nullptr;
    }
    const pk_tree_options options = {.inverted = kind == RESULT_INVERTED_TREE,
                                     .minimum_share = get_minimum_share(results)};
    return pk_call_tree_create(profile, query, &options, &out->tree);
}

/* Returns whether the caller is the one to compute `entry`. */
static bool claim_entry(struct entry *entry)
{
    pthread_mutex_lock(&lock);
    const bool is_claimed = entry->status == ENTRY_EMPTY && !entry->owner->is_cancelled;
    if (is_claimed)
        entry->status = ENTRY_COMPUTING;
    pthread_mutex_unlock(&lock);
    return is_claimed;
}

static void compute_entry(struct entry *entry)
{
    entry->result.error = compute_result(
        entry->owner, (enum result_kind)(entry - entry->owner->entries), &entry->result);
    pthread_mutex_lock(&lock);
    entry->status = ENTRY_READY;
    pthread_cond_broadcast(&state_changed);
    pthread_mutex_unlock(&lock);
}

/* Returns whether `entry` is ready. `timeout_ms` is below 1000. */
static bool wait_for_entry(const struct entry *entry, long timeout_ms)
{
    constexpr long NS_PER_SECOND = 1'000'000'000;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += timeout_ms * 1'000'000;
    deadline.tv_sec += deadline.tv_nsec / NS_PER_SECOND;
    deadline.tv_nsec %= NS_PER_SECOND;
    pthread_mutex_lock(&lock);
    for (int error = 0; entry->status == ENTRY_COMPUTING && !error;)
        error = pthread_cond_timedwait(&state_changed, &lock, &deadline);
    const bool is_ready = entry->status == ENTRY_READY;
    pthread_mutex_unlock(&lock);
    return is_ready;
}

static void end_worker(struct results *results)
{
    release_results(results);
    pthread_mutex_lock(&lock);
    worker_count--;
    pthread_cond_broadcast(&state_changed);
    pthread_mutex_unlock(&lock);
}

static void *run_entry_worker(void *argument)
{
    struct entry *entry = argument;
    compute_entry(entry);
    end_worker(entry->owner);
    return nullptr;
}

static void *run_prefetch_worker(void *argument)
{
    struct results *results = argument;
    for (auto kind = RESULT_TREE; kind <= RESULT_INVERTED_TREE; kind++)
        if (claim_entry(&results->entries[kind]))
            compute_entry(&results->entries[kind]);
    end_worker(results);
    return nullptr;
}

/* `run` must call end_worker(). If no thread can start, it runs in the calling thread. */
static void start_worker(struct results *results, void *(*run)(void *), void *argument)
{
    pthread_mutex_lock(&lock);
    results->reference_count++;
    worker_count++;
    pthread_mutex_unlock(&lock);
    pthread_t thread;
    if (start_background_thread(&thread, run, argument))
        pthread_detach(thread);
    else
        run(argument);
}

const struct result *results_get_flat(struct results *results)
{
    struct entry *entry = &results->entries[RESULT_FLAT];
    if (claim_entry(entry))
        compute_entry(entry);
    return &entry->result;
}

void results_prefetch(struct results *results)
{
    if (!results->has_prefetched)
        start_worker(results, run_prefetch_worker, results);
    results->has_prefetched = true;
}

const struct result *results_poll(struct results *results, enum result_kind kind)
{
    /* A result that takes less than this appears without an intermediate screen. */
    enum { TIMEOUT_MS = 4 };
    struct entry *entry = &results->entries[kind];
    if (claim_entry(entry))
        start_worker(results, run_entry_worker, entry);
    return wait_for_entry(entry, TIMEOUT_MS) ? &entry->result : nullptr;
}

const struct result *results_poll_line_costs(struct results *results, const pk_row_key *function,
                                             unsigned flags)
{
    struct entry *entry = &results->entries[RESULT_LINE_COSTS];
    const bool has_arguments = results->line_function.symbol;
    if (!has_arguments || flags != results->line_flags ||
        !pk_is_same_function(function, &results->line_function)) {
        /* A worker may still be reading the previous arguments. */
        if (has_arguments && !wait_for_entry(entry, 0))
            return nullptr;
        pk_line_costs_destroy(entry->result.line_costs);
        pk_error_destroy(entry->result.error);
        *entry = (struct entry){.owner = results};
        function_key_assign(&results->line_function, function);
        results->line_flags = flags;
    }
    return results_poll(results, RESULT_LINE_COSTS);
}
