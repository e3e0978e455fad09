#include "workers.h"

#include "arena.h"
#include <sched.h>
#include <stdatomic.h>

/* Past the first, memory bandwidth is the limit; each thread also holds a partial result. */
enum { DEFAULT_JOBS_MAX = 16, JOBS_MAX = 256 };

struct job {
    work_function *work;
    void *context;
    uint32_t item_count;
    atomic_size_t next_item;
    atomic_bool failed;
};

struct worker {
    struct job *job;
    pthread_t thread;
    unsigned number;
    uint32_t item;
    pk_error *error;
};

unsigned workers_count(unsigned jobs)
{
    if (jobs)
        return MIN(jobs, JOBS_MAX);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return DEFAULT_JOBS_MAX;
    return MIN((unsigned)CPU_COUNT(&allowed), DEFAULT_JOBS_MAX);
}

static pk_error *take_items(void *argument)
{
    struct worker *worker = argument;
    struct job *job = worker->job;
    while (!job->failed) {
        size_t item = job->next_item++;
        if (item >= job->item_count)
            break;
        worker->item = (uint32_t)item;
        TRY(job->work(job->context, worker->item, worker->number));
    }
    return nullptr;
}

static void *worker_main(void *argument)
{
    struct worker *worker = argument;
    worker->error = memory_guard(take_items, worker);
    if (worker->error)
        worker->job->failed = true;
    return nullptr;
}

pk_error *workers_run(unsigned jobs, uint32_t item_count, work_function *work, void *context)
{
    struct job job = {.work = work, .context = context, .item_count = item_count};
    struct worker workers[JOBS_MAX];
    workers[0] = (struct worker){.job = &job};
    unsigned started = 1;
    for (; started < MIN(MIN(jobs, JOBS_MAX), item_count); started++) {
        workers[started] = (struct worker){.job = &job, .number = started};
        if (pthread_create(&workers[started].thread, nullptr, worker_main, &workers[started]) != 0)
            break; /* the threads that did start share the work */
    }
    worker_main(&workers[0]);

    struct worker *first = &workers[0];
    for (unsigned i = 1; i < started; i++) {
        struct worker *other = &workers[i];
        pthread_join(other->thread, nullptr);
        bool earlier = other->error && (!first->error || other->item < first->item);
        pk_error_destroy(earlier ? first->error : other->error);
        if (earlier)
            first = other;
    }
    if (first->error == error_out_of_memory())
        memory_exhausted();
    return first->error;
}

void workers_run_all(unsigned jobs, uint32_t item_count, work_function *work, void *context)
{
    SCOPED_ERROR(error) = workers_run(jobs, item_count, work, context);
    if (error)
        memory_exhausted();
}

static void *background_main(void *argument)
{
    struct background *background = argument;
    background->error = memory_guard(background->work, background->argument);
    return nullptr;
}

void background_start(struct background *background, unsigned jobs, pk_error *(*work)(void *),
                      void *argument)
{
    *background = (struct background){work, argument};
    background->is_running =
        jobs > 1 && pthread_create(&background->thread, nullptr, background_main, background) == 0;
    if (!background->is_running)
        background_main(background);
}

pk_error *background_wait(struct background *background)
{
    if (background->is_running)
        pthread_join(background->thread, nullptr);
    pk_error *error = background->error;
    *background = (struct background){};
    return error;
}

void background_deinit(struct background *background)
{
    pk_error_destroy(background_wait(background));
}
