#include "gator_driver.h"

#include "perf_tasks.h"
#include "sort.h"
#include <elf.h>

enum { NAME_COOKIE = 1, NAME_THREAD, NAME_CORE, NAME_LINK, NAME_INTERRUPT };

/* Any other cookie stands for a file. */
enum { COOKIE_ANONYMOUS = -1, COOKIE_KERNEL = 0, COOKIE_END = 1 };

static struct driver_thread *intern_thread(struct gator_driver *driver, int32_t tid)
{
    struct driver_thread key = {tid, .pid = -1, .executable = COOKIE_ANONYMOUS};
    uint32_t id = TABLE_INTERN(driver->gator->arena, driver->threads, &key, sizeof key.tid);
    return &driver->threads.at[id];
}

static void link_thread(struct gator_driver *driver, struct runner who)
{
    struct driver_thread *thread = intern_thread(driver, who.tid);
    thread->pid = who.pid;
    thread->executable = who.executable;
}

static void read_link(struct gator_driver *driver, struct cursor *in)
{
    gator_int(in, "time");
    struct runner who = {(int32_t)gator_int(in, "executable")};
    who.pid = (int32_t)gator_int(in, "pid");
    who.tid = (int32_t)gator_int(in, "tid");
    if (!in->failed)
        link_thread(driver, who);
}

/* Returns the tid. Up to protocol 18, the message also has the thread's process. */
static int32_t read_scheduled_thread(struct gator_driver *driver, struct cursor *in)
{
    if (driver->gator->protocol > 18)
        return (int32_t)gator_int(in, "tid");
    struct runner who = {.pid = (int32_t)gator_int(in, "pid")};
    who.tid = (int32_t)gator_int(in, "tid");
    who.executable = (int32_t)gator_int(in, "executable");
    if (!in->failed)
        link_thread(driver, who);
    return who.tid;
}

void gator_driver_read_switches(struct gator_driver *driver, struct cursor *in, int32_t core)
{
    enum { SWITCH = 1, EXIT, START, STATE_PREEMPTED = 1 };
    while (cursor_left(in)) {
        const int64_t code = gator_int(in, "message");
        if (code < SWITCH || code > START)
            cursor_fail(in, "kind of message", 0);
        struct driver_switch change = {gator_int(in, "time"), core, .is_exit = code == EXIT};
        change.tid =
            code == EXIT ? (int32_t)gator_int(in, "tid") : read_scheduled_thread(driver, in);
        if (code == SWITCH)
            change.previous_state =
                gator_int(in, "state") == STATE_PREEMPTED ? THREAD_PREEMPTED : THREAD_BLOCKED;
        if (!in->failed && code != START && change.time_ns >= 0)
            VEC_PUSH(driver->gator->arena, driver->switches, change);
    }
}

static void read_activity_switch(struct gator *gator, struct cursor *in)
{
    const int64_t time_ns = gator_int(in, "time");
    const int32_t core = (int32_t)gator_int(in, "core");
    const uint32_t counter = map_get(&gator->counter_by_key, (uint64_t)gator_int(in, "key"));
    const bool is_busy = gator_int(in, "activity");
    gator_skip(in, 2, "thread and state");
    if (in->failed || counter == NONE)
        return;
    gator_set_activity_class(&gator->counters.at[counter]);
    gator->counters.at[counter].per_cpu = true; /* the cores of that unit */
    gator_add_value(gator, counter, core, -1, time_ns, is_busy);
}

void gator_driver_read_activity(struct gator_driver *driver, struct cursor *in)
{
    enum { LINK = 1, SWITCH, EXIT };
    while (cursor_left(in)) {
        const int64_t code = gator_int(in, "message");
        if (code == LINK)
            read_link(driver, in);
        else if (code == SWITCH)
            read_activity_switch(driver->gator, in);
        else if (code == EXIT)
            gator_skip(in, 2, "exit");
        else
            cursor_fail(in, "kind of message", 0);
    }
}

static void read_thread_name(struct gator_driver *driver, struct cursor *in)
{
    struct gator *gator = driver->gator;
    int64_t time_ns = gator_int(in, "time");
    const int32_t tid = (int32_t)gator_int(in, "tid");
    string_id name = builder_intern_bytes(gator->builder, gator_string(in, "thread name"));
    if (in->failed)
        return;
    struct driver_thread *thread = intern_thread(driver, tid);
    VEC_PUSH(gator->arena, thread->names, {(uint64_t)MAX(time_ns, 0), name});
}

void gator_driver_read_names(struct gator_driver *driver, struct cursor *in)
{
    struct gator *gator = driver->gator;
    while (cursor_left(in)) {
        int64_t code = gator_int(in, "message");
        if (code == NAME_THREAD) {
            read_thread_name(driver, in);
        } else if (code == NAME_COOKIE || code == NAME_INTERRUPT) {
            uint32_t cookie = (uint32_t)gator_int(in, "cookie");
            *map_slot(gator->arena, &driver->cookie_names, cookie) =
                builder_intern_bytes(gator->builder, gator_string(in, "file name"));
            gator_skip(in, code == NAME_INTERRUPT, "interrupt");
        } else if (code == NAME_CORE) {
            gator_skip(in, 2, "core");
            gator_string(in, "core name");
        } else if (code == NAME_LINK) {
            read_link(driver, in);
        } else {
            cursor_fail(in, "kind of message", 0);
        }
    }
}

static int compare_names(const void *left, const void *right)
{
    const struct thread_name *a = left, *b = right;
    return a->time_ns != b->time_ns ? ORDER(a->time_ns, b->time_ns) : ORDER(a->name, b->name);
}

/* The driver repeats a name many times. Only the changes are kept. */
static void order_names(struct driver_thread *thread)
{
    sort_array(thread->names.at, thread->names.count, sizeof *thread->names.at, compare_names);
    uint32_t kept = 0;
    VEC_EACH (name, thread->names)
        if (!kept || name->name != thread->names.at[kept - 1].name)
            thread->names.at[kept++] = *name;
    thread->names.count = kept;
    thread->names.at[0].time_ns = 0;
}

void gator_driver_prepare(struct gator_driver *driver)
{
    struct gator *gator = driver->gator;
    struct profile_builder *builder = gator->builder;
    VEC_EACH (thread, driver->threads)
        if (thread->names.count)
            order_names(thread);
    /* A counter that triggers the samples takes the timer's place. */
    VEC_EACH (counter, gator->counters) {
        if (!counter->sample_period)
            continue;
        driver->metrics = builder_add_timer_metrics(builder, 0);
        driver->metrics.period_ns = (int64_t)MIN(counter->sample_period, INT64_MAX);
        driver->metrics.cpu =
            builder_intern_metric(builder, counter->name, UNIT_COUNT, METRIC_SAMPLES);
        builder_get_run(builder)->default_metric = driver->metrics.cpu;
        return;
    }
    driver->metrics = builder_add_timer_metrics(
        builder, gator->sample_rate ? (int64_t)(1000000000 / gator->sample_rate) : 0);
    gator->replay.scheduler.has_cpu_time = driver->metrics.period_ns > 0;
}

/* 0 if it was dropped when a buffer was full. */
static string_id cookie_name(const struct gator_driver *driver, int32_t cookie)
{
    uint32_t name = map_get(&driver->cookie_names, (uint32_t)cookie);
    return name == NONE ? 0 : name;
}

/* Narrows the runner's times to those at which the thread has this name. */
static string_id thread_name(const struct gator_driver *driver, int32_t tid, uint64_t time_ns,
                             struct runner *runner)
{
    uint32_t id = TABLE_FIND(driver->threads, &tid, sizeof tid);
    if (id == NONE || !driver->threads.at[id].names.count)
        return 0;
    const struct driver_thread *thread = &driver->threads.at[id];
    uint32_t next = VEC_COUNT_AT_MOST(thread->names, time_ns);
    runner->from_ns = MAX(runner->from_ns, thread->names.at[next - 1].time_ns);
    if (next < thread->names.count)
        runner->to_ns = MIN(runner->to_ns, thread->names.at[next].time_ns);
    return thread->names.at[next - 1].name;
}

static inline uint32_t context_of(struct gator_driver *driver, struct runner who, uint64_t time_ns)
{
    struct runner *known =
        &driver
             ->runners[((uint32_t)who.tid * 8 + (uint32_t)who.core) % ARRAY_SIZE(driver->runners)];
    if (known->tid == who.tid && known->pid == who.pid && known->core == who.core &&
        known->executable == who.executable && known->from_ns <= time_ns && time_ns < known->to_ns)
        return known->context;
    *known = who;
    known->to_ns = UINT64_MAX;
    struct context context = {who.pid, who.tid, who.core, cookie_name(driver, who.executable),
                              thread_name(driver, who.tid, time_ns, known)};
    if (!context.process)
        context.process =
            thread_name(driver, who.pid, UINT64_MAX, &(struct runner){}); /* its last */
    return known->context = builder_intern_context(driver->gator->builder, context);
}

static uint32_t add_module(struct gator_driver *driver, int32_t cookie, bool in_kernel)
{
    struct profile_builder *builder = driver->gator->builder;
    struct module module = {.kind = in_kernel ? MODULE_KERNEL : MODULE_USER};
    if (cookie == COOKIE_KERNEL && in_kernel) {
        module.path = builder_intern_string(builder, PERF_KERNEL_PATH);
        module.addressing = ADDRESS_LINK_TIME;
    } else if (cookie == COOKIE_KERNEL || cookie == COOKIE_ANONYMOUS) {
        module.path = builder_intern_string(builder, "[anon]");
    } else if ((module.path = cookie_name(driver, cookie))) {
        module.addressing = in_kernel ? ADDRESS_TEXT_OFFSET : ADDRESS_FILE_OFFSET;
        locator_use_copy(&driver->gator->replay.tasks.locator, &module);
    }
    /* Offsets are looked up as if the file were mapped at 0, which keeps the answers at hand. */
    uint32_t id = builder_intern_module(builder, module);
    VEC_EXTEND(driver->gator->arena, driver->files, (size_t)id + 1);
    if (!driver->files.at[id].root)
        address_space_add(&driver->gator->replay.tasks.locator, &driver->files.at[id],
                          (struct mapping){0, UINT64_MAX, 0, id});
    return id;
}

static uint32_t module_of(struct gator_driver *driver, int32_t cookie, bool in_kernel)
{
    uint64_t key = pair_key(in_kernel, (uint32_t)cookie);
    uint32_t module = map_get(&driver->modules, key);
    if (module == NONE)
        module = *map_slot(driver->gator->arena, &driver->modules, key) =
            add_module(driver, cookie, in_kernel);
    return module;
}

/* A user stack is the pc, the link register whatever it holds, and then true return addresses. */
static inline void read_stack(struct gator_driver *driver, struct cursor *in, bool in_kernel)
{
    struct gator *gator = driver->gator;
    struct location link = {.module = NONE};
    int32_t cookie, last_cookie = COOKIE_END;
    uint32_t module = NONE;
    driver->locations.count = 0;
    for (uint32_t entry = 0; (cookie = (int32_t)gator_int(in, "cookie")) != COOKIE_END; entry++) {
        uint64_t address = (uint64_t)gator_int(in, "address");
        if (entry == STACK_DEPTH_MAX)
            cursor_fail(in, "stack depth", 0);
        if (in->failed)
            return;
        if (gator->protocol > 17 && !entry)
            in_kernel = cookie == COOKIE_KERNEL;
        if (cookie != last_cookie)
            module = module_of(driver, cookie,
                               in_kernel || (gator->protocol > 17 && cookie == COOKIE_KERNEL));
        last_cookie = cookie;
        address = (gator->machine == EM_ARM ? (uint32_t)address : address) - (entry > 0);
        enum location_kind role = !entry                     ? LOCATION_CODE
                                  : entry == 1 && !in_kernel ? LOCATION_LINK_REGISTER
                                                             : LOCATION_RETURN;
        if (role == LOCATION_LINK_REGISTER)
            link = (struct location){address, module};
        else if (entry == 2 && link.module == module && link.address == address)
            driver->locations.count--;
        VEC_PUSH(gator->arena, driver->locations,
                 address_space_locate(&gator->replay.tasks.locator, &driver->files.at[module],
                                      address, role));
    }
}

static inline void skip_stack(struct cursor *in)
{
    while ((int32_t)gator_int(in, "cookie") != COOKIE_END && !in->failed)
        gator_int(in, "address");
}

void gator_driver_read_samples(struct gator_driver *driver, struct cursor *frame, int32_t core)
{
    struct cursor own = *frame, *in = &own; /* which the compiler can keep in registers */
    struct profile_builder *builder = driver->gator->builder;
    struct sample_queue *queue = &driver->gator->replay.queue;
    const struct timer_metrics metrics = driver->metrics;
    const bool skips_stacks = driver->gator->replay.skips_stacks;
    struct scheduler *scheduler = &driver->gator->replay.scheduler;
    const bool has_mode = driver->gator->protocol == 17;
    const bool adds_activity = scheduler->retains_counters && scheduler->has_cpu_time;
    int64_t last_ns = 0;
    while (cursor_left(in)) {
        int64_t time_ns = gator_int(in, "time");
        struct runner who = {.executable = (int32_t)gator_int(in, "executable"), .core = core};
        who.pid = (int32_t)gator_int(in, "pid");
        who.tid = (int32_t)gator_int(in, "tid");
        bool in_kernel = has_mode && gator_int(in, "mode");
        const size_t stack_offset = in->offset;
        if (skips_stacks)
            skip_stack(in);
        else
            read_stack(driver, in, in_kernel);
        if (in->failed)
            break;
        time_ns = MAX(time_ns, 0);
        last_ns = MAX(last_ns, time_ns);
        if (adds_activity) {
            /* COOKIE_KERNEL is encoded as that byte. */
            in_kernel = has_mode ? in_kernel : in->data.start[stack_offset] == COOKIE_KERNEL;
            core_activity_add_sample(&scheduler->activity, core,
                                     !who.tid    ? ACTIVITY_SAMPLED_IDLE
                                     : in_kernel ? ACTIVITY_SYSTEM
                                                 : ACTIVITY_USER,
                                     time_ns, metrics.period_ns);
        }
        driver->sample_count++;
        if (skips_stacks)
            continue;
        struct queued_sample sample = {NONE, metrics.samples, metrics.cpu, metrics.period_ns,
                                       time_ns};
        if (who.tid) {
            sample.context = context_of(driver, who, (uint64_t)time_ns);
            sample_queue_add(queue, &sample, &driver->locations);
        } else {
            sample_queue_add_idle(queue, sample, core);
        }
    }
    builder_get_run(builder)->duration_ns = MAX(builder_get_run(builder)->duration_ns, last_ns);
    *frame = own;
}

/* A message names only the thread that enters the core. The driver records no stack. */
static void replay_switch(struct gator_driver *driver, const struct driver_switch *change)
{
    struct scheduler *scheduler = &driver->gator->replay.scheduler;
    if (change->is_exit) {
        scheduler_exit_thread(scheduler, change->tid, change->time_ns);
        scheduler_reuse_tid(scheduler, change->tid);
        return;
    }
    const int32_t tid = scheduler_get_current_thread(scheduler, change->core);
    if (tid == change->tid && tid)
        return;
    struct switch_out previous = {tid, change->core, change->time_ns, change->previous_state,
                                  .context = NONE};
    if (tid > 0 && scheduler->adds_waits) {
        const struct driver_thread *thread = intern_thread(driver, tid);
        previous.context =
            context_of(driver, (struct runner){thread->executable, thread->pid, tid, change->core},
                       (uint64_t)change->time_ns);
    }
    scheduler_switch_out(scheduler, &previous);
    scheduler_switch_in(scheduler, change->tid, change->core, change->time_ns, true);
}

void gator_driver_finish(struct gator_driver *driver)
{
    struct gator *gator = driver->gator;
    SCRATCH(scratch);
    struct keyed *order = NEW(&scratch, struct keyed, driver->switches.count);
    for (uint32_t i = 0; i < driver->switches.count; i++)
        order[i] = (struct keyed){(uint64_t)driver->switches.at[i].time_ns, i};
    sort_keyed(order, driver->switches.count);
    struct run *run = builder_get_run(gator->builder);
    for (uint32_t i = 0; i < driver->switches.count; i++) {
        replay_switch(driver, &driver->switches.at[order[i].id]);
        run->duration_ns = MAX(run->duration_ns, (int64_t)order[i].key);
    }
    struct scheduler *scheduler = &gator->replay.scheduler;
    scheduler_finish(scheduler,
                     (struct cpu_time_source){{driver->metrics.samples, driver->metrics.cpu},
                                              scheduler->has_cpu_time});
}
