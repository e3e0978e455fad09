#include "perf_stack.h"

#include <elf.h>

static constexpr uint64_t CONTEXT_USER_DEFERRED =
    (uint64_t)-640; /* newer than some hosts' headers */

void perf_stacker_set_machine(struct perf_stacker *stacker, unsigned machine)
{
    stacker->machine = stacker->tasks->jit.machine = machine;
    stacker->tasks->locator.machine = machine;
}

static void push(struct perf_stacker *stacker, uint32_t location)
{
    VEC_PUSH(stacker->tasks->arena, stacker->locations, location);
}

/* Other values above PERF_CONTEXT_MAX, such as -1, are data that an invalid frame pointer led to.
 */
static bool is_context_marker(uint64_t address)
{
    return address == (uint64_t)PERF_CONTEXT_KERNEL || address == (uint64_t)PERF_CONTEXT_USER ||
           address == (uint64_t)PERF_CONTEXT_HV || address == (uint64_t)PERF_CONTEXT_GUEST ||
           address == (uint64_t)PERF_CONTEXT_GUEST_KERNEL ||
           address == (uint64_t)PERF_CONTEXT_GUEST_USER;
}

static unsigned mode_of_marker(uint64_t marker)
{
    return marker == (uint64_t)PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
           : marker == (uint64_t)PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
           : marker == (uint64_t)PERF_CONTEXT_HV   ? PERF_RECORD_MISC_HYPERVISOR
                                                   : PERF_RECORD_MISC_GUEST_KERNEL;
}

/* nullptr for a hypervisor or a guest, whose mappings are not recorded. */
static const struct address_space *space_of(struct perf_tasks *tasks, unsigned mode, int32_t pid)
{
    if (mode == PERF_RECORD_MISC_KERNEL && !tasks->kernel.root)
        perf_tasks_map_kernel(tasks, 0, UINT64_MAX, (struct bytes){}, 0);
    return mode == PERF_RECORD_MISC_KERNEL ? &tasks->kernel
           : mode <= PERF_RECORD_MISC_USER ? perf_tasks_get_space(tasks, pid)
                                           : nullptr;
}

static void push_stop(struct perf_stacker *stacker, const struct address_space *space,
                      unsigned mode, uint64_t address)
{
    struct profile_builder *builder = stacker->tasks->builder;
    if (space) {
        stacker->last_tag = locator_tag(space, LOCATION_CODE);
        push(stacker,
             address_space_locate(&stacker->tasks->locator, space, address, LOCATION_CODE));
        return;
    }
    const char *name = mode == PERF_RECORD_MISC_HYPERVISOR ? "[hypervisor]" : "[guest]";
    uint32_t module = builder_intern_module(
        builder, (struct module){.path = builder_intern_string(builder, name)});
    push(stacker, builder_intern_address(builder, module, address, LOCATION_CODE));
}

/* Pushes return addresses up to the next marker, and returns the rest of the chain. */
static struct bytes push_callers(struct perf_stacker *stacker, const struct address_space *space,
                                 struct bytes chain)
{
    struct locator *locator = &stacker->tasks->locator;
    const bool big_endian = stacker->events->big_endian, moved = stacker->callers_point_into_calls;
    const uint64_t mask = moved ? UINT64_MAX : get_call_address(stacker->machine, UINT64_MAX) + 1;
    const enum location_kind role = moved ? LOCATION_CODE : LOCATION_RETURN;
    const uint32_t tag = space ? locator_tag(space, role) : 0;
    VEC_RESERVE(stacker->tasks->arena, stacker->locations,
                stacker->locations.count + chain.size / 8);
    uint32_t *next = stacker->locations.at + stacker->locations.count;
    size_t at = 0;
    for (; at < chain.size; at += 8) {
        uint64_t address = load_uint(chain.start + at, 8, big_endian);
        if (address >= (uint64_t)PERF_CONTEXT_MAX)
            break;
        if (address && space)
            *next++ =
                address_space_locate_tagged(locator, space, (address & mask) - !moved, role, tag);
    }
    stacker->locations.count = (uint32_t)(next - stacker->locations.at);
    return bytes_from(chain, at);
}

/* Pushes the link register `link`, unless it equals the first address of `callers`. A leaf function
 * may not have saved it, and in any other function it is stale and will be pruned. */
static void push_link_register(struct perf_stacker *stacker, const struct address_space *space,
                               unsigned machine, uint64_t link, struct bytes callers)
{
    struct cursor in = {.data = callers, .big_endian = stacker->events->big_endian};
    uint64_t call = get_call_address(machine, link);
    uint64_t first_call = get_call_address(machine, cursor_uint(&in, 8, "caller"));
    if (machine == EM_AARCH64) {
        call = address_space_strip_signature(space, call);
        first_call = address_space_strip_signature(space, first_call);
    }
    if (link && call != first_call && address_space_find(space, call))
        push(stacker,
             address_space_locate(&stacker->tasks->locator, space, call, LOCATION_LINK_REGISTER));
}

/* On PowerPC, the kernel writes the link register before the return addresses of each context.
 * Returns `callers` without it. */
static struct bytes push_powerpc_link_register(struct perf_stacker *stacker,
                                               const struct address_space *space,
                                               struct bytes callers)
{
    if ((stacker->machine != EM_PPC64 && stacker->machine != EM_PPC) || !space || !callers.size)
        return callers;
    uint64_t link = load_uint(callers.start, 8, stacker->events->big_endian);
    if (link >= (uint64_t)PERF_CONTEXT_MAX)
        return callers;
    push_link_register(stacker, space, stacker->machine, link, bytes_from(callers, 8));
    return bytes_from(callers, 8);
}

/* Pushes the call instructions that the processor's last branch record (LBR) holds. */
static void push_recorded_calls(struct perf_stacker *stacker, const struct address_space *space,
                                struct bytes calls)
{
    for (size_t offset = 0; offset < calls.size; offset += PERF_BRANCH_ENTRY_SIZE) {
        uint64_t call = load_uint(calls.start + offset, 8, stacker->events->big_endian);
        bool is_in_kernel = call >> 63;
        if (call && !is_in_kernel)
            push(stacker,
                 address_space_locate(&stacker->tasks->locator, space, call, LOCATION_CODE));
    }
}

/* The kernel reports an exec before it replaces the user registers, so for the rest of that system
 * call the user `address` is in the old program. Pushes it and returns true in that case. */
static bool push_exec_caller(struct perf_stacker *stacker, const struct perf_sample *sample,
                             uint64_t address)
{
    struct perf_thread *process = perf_tasks_thread(stacker->tasks, sample->pid);
    if (!process->space_before_exec.root)
        return false;
    if (sample->mode != PERF_RECORD_MISC_KERNEL || address_space_find(&process->space, address)) {
        process->space_before_exec = (struct address_space){};
        return false;
    }
    push_stop(stacker, &process->space_before_exec, PERF_RECORD_MISC_USER, address);
    return true;
}

/* Returns whether the chain has the user part of the stack. If the sample has recorded calls, they
 * replace the chain's user callers, and the result is whether it has the user address. */
static bool push_chain(struct perf_stacker *stacker, const struct perf_sample *sample)
{
    const struct perf_event *event = &stacker->events->list.at[sample->event];
    struct cursor in = {.data = sample->chain, .big_endian = stacker->events->big_endian};
    unsigned mode = sample->mode;
    const struct address_space *space = space_of(stacker->tasks, mode, sample->pid);
    bool has_ip = event->sample_type & PERF_SAMPLE_IP, has_user_part = false;
    if (has_ip)
        push_stop(stacker, space, mode, sample->ip);
    while (cursor_left(&in)) {
        uint64_t address = cursor_uint(&in, 8, "address");
        if (address == CONTEXT_USER_DEFERRED) {
            stacker->deferred = cursor_uint(&in, 8, "cookie");
        } else if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            if (!is_context_marker(address))
                break;
            if (mode != mode_of_marker(address))
                space = space_of(stacker->tasks, mode = mode_of_marker(address), sample->pid);
        } else if (mode == PERF_RECORD_MISC_USER && push_exec_caller(stacker, sample, address)) {
            return true; /* the old stack is unmapped, so further addresses are not callers */
        } else {
            /* With a precise event, the chain starts a few instructions after the sample. */
            bool repeats_ip =
                has_ip && (address == sample->ip || (event->precise && mode == sample->mode));
            if (!repeats_ip)
                push_stop(stacker, space, mode, address);
            if (sample->calls.size && mode == PERF_RECORD_MISC_USER)
                return true;
            struct bytes callers = bytes_from(in.data, in.offset);
            has_user_part |= mode == PERF_RECORD_MISC_USER && (callers.size || !repeats_ip);
            uint64_t link;
            if (sample->registers.size && !sample->stack.size && mode == PERF_RECORD_MISC_USER &&
                !stacker->callers_point_into_calls &&
                perf_get_link_register(stacker->events, sample, stacker->machine, &link))
                push_link_register(
                    stacker, space,
                    perf_get_sample_machine(stacker->events, sample, stacker->machine), link,
                    callers);
            callers = push_powerpc_link_register(stacker, space, callers);
            in.offset = in.data.size - push_callers(stacker, space, callers).size;
            has_ip = false;
        }
    }
    return has_user_part;
}

void perf_stack_of_sample(struct perf_stacker *stacker, const struct perf_sample *sample)
{
    struct perf_tasks *tasks = stacker->tasks;
    stacker->locations.count = 0;
    stacker->deferred = 0;
    if (tasks->jit.has_timed_dumps)
        perf_jit_advance(&tasks->jit, perf_tasks_get_space(tasks, sample->pid), sample->time);
    bool has_user_part = push_chain(stacker, sample);
    if (sample->calls.size) {
        const struct address_space *space = perf_tasks_get_space(tasks, sample->pid);
        /* Without a user address, the target of the innermost call identifies the function. */
        if (!has_user_part && sample->mode != PERF_RECORD_MISC_USER)
            push_stop(stacker, space, PERF_RECORD_MISC_USER,
                      load_uint(sample->calls.start + 8, 8, stacker->events->big_endian));
        push_recorded_calls(stacker, space, sample->calls);
        stacker->deferred = 0;
    } else if (!has_user_part && sample->stack.size && sample->registers.size) {
        perf_unwind_sample(&stacker->unwinding, tasks, stacker->events, stacker->machine, sample,
                           &stacker->locations);
    }
}

void perf_stack_of_chain(struct perf_stacker *stacker, int32_t pid, struct bytes chain)
{
    const bool big_endian = stacker->events->big_endian;
    stacker->locations.count = 0;
    const struct address_space *space = perf_tasks_get_space(stacker->tasks, pid);
    if (chain.size && load_uint(chain.start, 8, big_endian) == (uint64_t)PERF_CONTEXT_USER)
        chain = bytes_from(chain, 8);
    if (chain.size) {
        push_stop(stacker, space, PERF_RECORD_MISC_USER, load_uint(chain.start, 8, big_endian));
        push_callers(stacker, space, bytes_from(chain, 8));
    }
}
