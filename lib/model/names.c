#include "names.h"

#include "lock.h"
#include "workers.h"
#include <stdatomic.h>

enum { NAMES_PER_BATCH = 256 };

void names_init(struct names *names, const struct profile *profile)
{
    *names = (struct names){.profile = profile, .lock = PTHREAD_MUTEX_INITIALIZER};
    names->demangled =
        arena_alloc(&names->arena, (size_t)profile->strings.count + 1, sizeof *names->demangled);
}

void names_deinit(struct names *names)
{
    arena_deinit(&names->arena);
    names->demangled = nullptr;
}

const char *names_get_function(struct names *names, uint32_t function)
{
    string_id id = names->profile->functions.at[function].name;
    const char *name = atomic_load_explicit(&names->demangled[id], memory_order_acquire);
    if (name)
        return name;
    name = profile_get_text(names->profile, id);
    if (symbol_may_be_mangled(name, names->style)) {
        LOCK_GUARD(&names->lock);
        name = demangle_symbol_as(&names->arena, name, names->style);
    }
    atomic_store_explicit(&names->demangled[id], name, memory_order_release);
    return name;
}

struct demangling_job {
    struct names *names;
    index_vec symbols;    /* distinct string ids */
    struct arena *arenas; /* by worker */
    unsigned worker_count;
};

/* Also runs after a failure, since the cache already points into the workers' arenas. */
static void adopt_worker_arenas(struct demangling_job *job)
{
    LOCK_GUARD(&job->names->lock);
    for (unsigned i = 0; i < job->worker_count; i++)
        arena_adopt(&job->names->arena, &job->arenas[i]);
}

static pk_error *demangle_batch(void *context, uint32_t batch, unsigned worker)
{
    const struct demangling_job *job = context;
    uint32_t end = MIN((batch + 1) * NAMES_PER_BATCH, job->symbols.count);
    for (uint32_t i = batch * NAMES_PER_BATCH; i < end; i++) {
        string_id id = job->symbols.at[i];
        const char *symbol = profile_get_text(job->names->profile, id);
        atomic_store_explicit(&job->names->demangled[id],
                              demangle_symbol_as(&job->arenas[worker], symbol, job->names->style),
                              memory_order_release);
    }
    return nullptr;
}

void names_prepare(struct names *names, const uint32_t *functions, uint32_t count, unsigned jobs)
{
    SCRATCH(scratch);
    CLEANUP(adopt_worker_arenas)
    struct demangling_job job = {names, {}, NEW(&scratch, struct arena, jobs), jobs};
    bool *is_queued = NEW(&scratch, bool, (size_t)names->profile->strings.count + 1);
    for (uint32_t i = 0; i < count; i++) {
        string_id id = names->profile->functions.at[functions[i]].name;
        if (!is_queued[id] && !atomic_load_explicit(&names->demangled[id], memory_order_relaxed) &&
            symbol_may_be_mangled(profile_get_text(names->profile, id), names->style))
            VEC_PUSH(&scratch, job.symbols, id);
        is_queued[id] = true;
    }
    workers_run_all(jobs, (job.symbols.count + NAMES_PER_BATCH - 1) / NAMES_PER_BATCH,
                    demangle_batch, &job);
}
