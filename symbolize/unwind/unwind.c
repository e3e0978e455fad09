/* The entry for a location is looked up once, and each step then costs a few loads. */
#include "unwind.h"

#include "arm_exidx.h"
#include "lock.h"
#include <elf.h>

struct session_module {
    unsigned attempt_count;
    struct binding binding;
};

struct unwind_session {
    struct unwind_tables *tables;
    const struct profile *profile;
    struct arena arena;
    VEC(struct session_module) modules;
    VEC(struct unwind_entry *) entries; /* by location */
};

/* No file has tables for the code of a JIT compiler or, usually, the vDSO. */
static bool is_generated_code(const struct profile *profile, const struct module *module)
{
    return module->path &&
           (*profile_get_text(profile, module->name) == '[' ||
            bytes_start_with(bytes_of(profile_get_text(profile, module->path)), "/memfd:"));
}

[[gnu::noinline]] static struct unwind_entry find_entry(struct unwind_session *session,
                                                        uint32_t location_id, unsigned machine)
{
    /* Without a build id, one unusual address can make the right binary fail validation. */
    enum { ATTEMPT_COUNT_MAX = 4 };
    LOCK_GUARD(&session->tables->lock);
    const struct profile *profile = session->profile;
    const struct location *location = &profile->locations.at[location_id];
    VEC_EXTEND(&session->arena, session->modules, (size_t)location->module + 1);
    struct session_module *module = &session->modules.at[location->module];
    if (!module->binding.binary && module->attempt_count++ < ATTEMPT_COUNT_MAX)
        module->binding = symbolizer_bind_early(session->tables->symbolizer, profile, location_id);
    struct binary *binary = module->binding.binary;
    uint64_t address;
    struct unwind_entry entry = {METHOD_NO_BINARY};
    if (binary && binary->machine == machine &&
        binding_to_link_address(&module->binding, location->address, &address))
        entry = table_cache_find_entry(&session->tables->cache, binary, address, &session->arena);
    if (is_generated_code(profile, &profile->modules.at[location->module])) {
        entry.method = entry.method == METHOD_NO_BINARY ? METHOD_FRAME_POINTER : entry.method;
        entry.return_site = RETURN_SITE_UNKNOWN; /* its calls leave the file */
    }
    return entry;
}

static inline const struct unwind_entry *get_entry(struct unwind_session *session,
                                                   uint32_t location, unsigned machine)
{
    VEC_EXTEND(&session->arena, session->entries, (size_t)location + 1);
    if (!session->entries.at[location]) {
        struct unwind_entry *entry = NEW(&session->arena, struct unwind_entry, 1);
        *entry = find_entry(session, location, machine);
        session->entries.at[location] = entry;
    }
    return session->entries.at[location];
}

static enum return_site classify_caller(struct unwind_session *session,
                                        const struct code_map *code_map, struct frame_state *caller)
{
    uint32_t location = code_map->locate(code_map->context, &caller->pc);
    return location == NONE      ? RETURN_SITE_INVALID
           : caller->interrupted ? RETURN_SITE_VALID
                                 : get_entry(session, location, caller->machine)->return_site;
}

/* Commits `caller`, the outcome of a step that may be wrong, unless its return address is invalid.
 */
static enum unwind_result verify_step(struct unwind_session *session,
                                      const struct code_map *code_map, enum unwind_result result,
                                      struct frame_state *caller, struct frame_state *state)
{
    if (result != UNWIND_CALLER)
        return result;
    if (classify_caller(session, code_map, caller) == RETURN_SITE_INVALID)
        return UNWIND_NO_TABLES;
    *state = *caller;
    return UNWIND_CALLER;
}

/* For an interrupted function whose return address may not be in a frame record yet. */
static bool try_frameless_step(struct unwind_session *session, uint32_t location,
                               enum frame_stage stage, const struct code_map *code_map,
                               struct frame_state *state)
{
    /* 32-bit x86 makes system calls in the vDSO, after pushing ecx, edx and ebp. */
    enum { VDSO_PUSHED_WORD_COUNT = 3 };
    const struct profile *profile = session->profile;
    string_id module_name = profile->modules.at[profile->locations.at[location].module].name;
    bool is_in_vdso =
        state->machine == EM_386 && strcmp(profile_get_text(profile, module_name), "[vdso]") == 0;
    if ((stage == FRAME_COMPLETE && !is_in_vdso) || stage == FRAME_UNKNOWN)
        return false;
    struct frame_state caller = *state;
    if (frameless_step(&caller, stage == FRAME_COMPLETE ? VDSO_PUSHED_WORD_COUNT
                                                        : stage == FRAME_PUSHED) != UNWIND_CALLER)
        return false;
    enum return_site site = classify_caller(session, code_map, &caller);
    bool is_certain = stage == FRAME_ABSENT || stage == FRAME_PUSHED;
    if (site == RETURN_SITE_INVALID || (site == RETURN_SITE_UNKNOWN && !is_certain))
        return false;
    *state = caller;
    state->is_stack_pointer_inexact = state->machine == EM_AARCH64 && !is_certain;
    return true;
}

[[gnu::noinline]] static enum unwind_result
step_without_tables(struct unwind_session *session, uint32_t location, enum frame_stage stage,
                    const struct code_map *code_map, struct frame_state *state)
{
    if (state->interrupted && try_frameless_step(session, location, stage, code_map, state))
        return UNWIND_CALLER;
    struct frame_state caller = *state;
    enum unwind_result result = frame_pointer_step(&caller, stage == FRAME_COMPLETE);
    return verify_step(session, code_map, result, &caller, state);
}

[[gnu::noinline]] static enum unwind_result step_with_exidx(struct unwind_session *session,
                                                            const struct unwind_entry *entry,
                                                            const struct code_map *code_map,
                                                            struct frame_state *state)
{
    struct frame_state caller = *state;
    enum unwind_result result =
        state->interrupted ? arm_unwind_interrupted(entry->code, entry->opcodes, &caller)
                           : exidx_apply(entry->opcodes, state->registers[ARM_SP], &caller);
    return verify_step(session, code_map, result, &caller, state);
}

static enum unwind_result step(struct unwind_session *session, uint32_t location,
                               const struct code_map *code_map, struct frame_state *state)
{
    const struct unwind_entry *entry = get_entry(session, location, state->machine);
    switch (entry->method) {
    case METHOD_CFI:
        if (state->is_stack_pointer_inexact && !entry->rules.is_outermost &&
            !frame_rules_recover_stack_pointer(&entry->rules,
                                               frame_pointer_get_register(state->machine), state))
            return UNWIND_NO_TABLES;
        return frame_rules_apply(&entry->rules, state);
    case METHOD_EXIDX:
        return step_with_exidx(session, entry, code_map, state);
    case METHOD_FRAME_POINTER:
        return step_without_tables(session, location, entry->stage, code_map, state);
    case METHOD_OUTERMOST:
        return UNWIND_END;
    default:
        return UNWIND_NO_BINARY;
    }
}

static struct unwind_session *begin(void *tables, const struct profile *profile)
{
    struct arena arena = {};
    struct unwind_session *session = NEW(&arena, struct unwind_session, 1);
    *session = (struct unwind_session){tables, profile, arena};
    return session;
}

static void end(struct unwind_session *session)
{
    struct arena arena = session->arena;
    arena_deinit(&arena);
}

struct unwinder unwinder_create(struct unwind_tables *tables)
{
    pthread_mutex_init(&tables->lock, nullptr);
    return (struct unwinder){begin, step, end, tables};
}

void unwind_tables_deinit(struct unwind_tables *tables)
{
    table_cache_deinit(&tables->cache);
    pthread_mutex_destroy(&tables->lock);
}
