#include "perf_unwind.h"

#include "perf_registers.h"

/* A frame takes at least a word of a copy of at most 64 KB, so only a loop reaches this depth. */
enum { UNWOUND_DEPTH_MAX = 16384 };

enum { CACHE_LINE_SIZE = 64 };

struct process_code {
    struct perf_tasks *tasks;
    const struct address_space *space;
    unsigned machine;
};

/* Returns NONE if no code is at `address`. */
static uint32_t locate_mapped_code(const struct process_code *code, uint64_t address,
                                   enum location_kind kind)
{
    struct perf_tasks *tasks = code->tasks;
    return address_space_find(code->space, address)
               ? address_space_locate(&tasks->locator, code->space, address, kind)
               : perf_jit_locate(&tasks->jit, code->space, address, kind, false);
}

/* The same for the call that returns to `return_address`, with a cache. */
static inline uint32_t locate_call(const struct process_code *code, uint64_t return_address)
{
    uint32_t tag = locator_get_client_tag(code->space);
    struct located *slot = locator_slot(&code->tasks->locator, return_address, tag);
    if (slot->address != return_address || slot->tag != tag)
        *slot = (struct located){return_address, tag,
                                 locate_mapped_code(code,
                                                    get_call_address(code->machine, return_address),
                                                    LOCATION_RETURN)};
    return slot->location;
}

static uint64_t strip_signature(const struct process_code *code, uint64_t address)
{
    return code->machine == EM_AARCH64 ? address_space_strip_signature(code->space, address)
                                       : address;
}

static uint32_t locate_instruction(void *context, uint64_t *address)
{
    const struct process_code *code = context;
    *address = strip_signature(code, *address);
    return locate_mapped_code(code, code->machine == EM_ARM ? *address & ~(uint64_t)1 : *address,
                              LOCATION_CODE);
}

static void count_result(struct perf_unwinding *unwinding, struct perf_tasks *tasks,
                         enum unwind_result result, uint32_t last_location)
{
    unwinding->stack_count++;
    unwinding->truncated_count += result == UNWIND_STACK_SHORT;
    if (result != UNWIND_NO_BINARY && result != UNWIND_NO_TABLES)
        return;
    uint32_t module = tasks->builder->profile.locations.at[last_location].module;
    VEC_EXTEND(tasks->arena, unwinding->failures, (size_t)module + 1);
    unwinding->failures.at[module].no_binary_count += result == UNWIND_NO_BINARY;
    unwinding->failures.at[module].no_tables_count += result == UNWIND_NO_TABLES;
}

void perf_unwind_sample(struct perf_unwinding *unwinding, struct perf_tasks *tasks,
                        const struct perf_events *events, unsigned machine,
                        const struct perf_sample *sample, index_vec *locations)
{
    const struct unwinder *unwinder = unwinding->unwinder;
    struct frame_state state;
    if (!unwinder)
        return;
    if (!perf_get_frame_state(events, sample, machine, &state)) {
        unwinding->has_unsupported_machine = true;
        return;
    }
    /* Each load of the unwinder depends on the previous one, so its cache misses do not overlap. */
    for (size_t offset = 0; offset < sample->stack.size; offset += CACHE_LINE_SIZE)
        __builtin_prefetch(sample->stack.start + offset);
    if (!unwinding->session) {
        builder_get_run(tasks->builder)->flags |= RUN_HAS_STACK_COPIES;
        unwinding->session = unwinder->begin(unwinder->context, &tasks->builder->profile);
    }
    struct process_code code = {tasks, perf_tasks_get_space(tasks, sample->pid), state.machine};
    const struct code_map code_map = {locate_instruction, &code};
    uint32_t location = address_space_locate(&tasks->locator, code.space, state.pc, LOCATION_CODE);
    if (sample->mode != PERF_RECORD_MISC_USER || !locations->count)
        VEC_PUSH(tasks->arena, *locations, location);
    enum unwind_result result = UNWIND_END;
    while (locations->count < UNWOUND_DEPTH_MAX &&
           (result = unwinder->step(unwinding->session, location, &code_map, &state)) ==
               UNWIND_CALLER) {
        state.pc = strip_signature(&code, state.pc);
        location = state.interrupted ? locate_mapped_code(&code, state.pc, LOCATION_CODE)
                                     : locate_call(&code, state.pc);
        if (location == NONE)
            break;
        VEC_PUSH(tasks->arena, *locations, location);
    }
    count_result(unwinding, tasks, result, location);
}

static enum severity get_severity(const struct perf_unwinding *unwinding, uint64_t count)
{
    return count * 20 > unwinding->stack_count ? SEVERITY_WARNING : SEVERITY_DETAIL;
}

static void diagnose_module(const struct perf_unwinding *unwinding, struct profile_builder *builder,
                            string_id name, uint64_t count, const char *cause, const char *advice)
{
    if (count)
        builder_add_diagnostic(builder, get_severity(unwinding, count),
                               "%" PRIu64 " of %" PRIu64 " stacks end in %s, %s, so its callers "
                               "have too low a total. %s",
                               count, unwinding->stack_count, builder_get_text(builder, name),
                               cause, advice);
}

void perf_unwinding_diagnose(const struct perf_unwinding *unwinding,
                             struct profile_builder *builder)
{
    if (unwinding->has_unsupported_machine)
        builder_add_diagnostic(
            builder, SEVERITY_WARNING,
            "stack copies from this kind of machine cannot be unwound, so callers are "
            "missing. Record with --call-graph fp");
    if (unwinding->truncated_count)
        builder_add_diagnostic(builder, get_severity(unwinding, unwinding->truncated_count),
                               "%" PRIu64 " of %" PRIu64
                               " stacks are deeper than the copy that was "
                               "recorded, so outer functions have too low a total. Record with "
                               "--call-graph dwarf,65528",
                               unwinding->truncated_count, unwinding->stack_count);
    SCRATCH(scratch);
    TABLE(struct named_failures {
        string_id name;
        struct unwind_failures counts;
    })
    by_name = {};
    for (uint32_t module = 0; module < unwinding->failures.count; module++) {
        struct named_failures key = {builder->profile.modules.at[module].name};
        uint32_t id = TABLE_INTERN(&scratch, by_name, &key, sizeof key.name);
        by_name.at[id].counts.no_binary_count += unwinding->failures.at[module].no_binary_count;
        by_name.at[id].counts.no_tables_count += unwinding->failures.at[module].no_tables_count;
    }
    VEC_EACH (module, by_name) {
        diagnose_module(unwinding, builder, module->name, module->counts.no_binary_count,
                        "for lack of its unwind tables", "Give the binary that ran with --symbols");
        bool is_file = *builder_get_text(builder, module->name) != '[';
        diagnose_module(unwinding, builder, module->name, module->counts.no_tables_count,
                        "in code with neither unwind tables nor a frame pointer",
                        is_file ? "Give --symbols its debug file, or build it with "
                                  "-fasynchronous-unwind-tables"
                                : "If a JIT compiler generated it, make that keep frame pointers");
    }
}

void perf_unwinding_deinit(struct perf_unwinding *unwinding)
{
    if (unwinding->session)
        unwinding->unwinder->end(unwinding->session);
}
