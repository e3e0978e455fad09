#include "call_sites.h"

#include "calls.h"
#include "names.h"

/* What the code shows of the call behind one arc. */
struct sighting {
    uint64_t return_address;    /* 0 if no call was seen */
    const struct symbol *other; /* the function that the call goes to, if not the arc's callee */
};

static const struct symbol *symbol_at(const struct binary *binary, uint64_t address)
{
    const struct extent *extent = binary_extent_at(binary, without_mode_bit(binary, address));
    return extent ? extent->symbol : nullptr;
}

static bool is_stub_of(const struct symbol *stub, const struct symbol *function)
{
    size_t size = strlen(function->name);
    return strncmp(stub->name, function->name, size) == 0 && stub->name[size] == '@';
}

static bool follows_hook(const struct profile *profile, uint32_t module, uint64_t recorded)
{
    struct location key = {.address = recorded,
                           .module = module,
                           .kind = LOCATION_CALLEE,
                           .presymbolized_frame = NONE};
    return profile_find_location(profile, &key) != NONE;
}

static struct sighting look(const struct profile *profile, const struct binding *binding,
                            const struct location *near, const struct symbol *callee)
{
    const struct binary *binary = binding->binary;
    struct sighting indirect = {}, elsewhere = {};
    for (uint64_t recorded = near->address; recorded - near->address < near->span; recorded++) {
        uint64_t target;
        enum call call = call_before(binary, recorded - binding->bias, &target);
        if (call == CALL_UNKNOWN)
            break;
        if (call == CALL_DIRECT && target - callee->address < MAX(callee->size, 1))
            return (struct sighting){recorded, nullptr};
        if (call == CALL_NONE || follows_hook(profile, near->module, recorded))
            continue;
        const struct symbol *called = call == CALL_DIRECT ? symbol_at(binary, target) : nullptr;
        if (called && called->kind == SYMBOL_STUB && is_stub_of(called, callee))
            return (struct sighting){recorded, nullptr};
        if (call == CALL_INDIRECT && !indirect.return_address)
            indirect.return_address = recorded;
        if (called && called->address == target && !elsewhere.return_address)
            elsewhere = (struct sighting){recorded, called};
    }
    return indirect.return_address ? indirect : elsewhere;
}

struct bent_arc {
    uint32_t arc;
    const struct symbol *caller, *middle, *callee;
};

static uint64_t call_key(uint32_t caller, const struct symbol *callee)
{
    return hash_mix(hash_mix(0, caller), callee->address);
}

static void note_tail_calls(struct profile_overlay *overlay, const struct bent_arc *example,
                            uint32_t count)
{
    SCRATCH(scratch);
    const char *middle = demangle_symbol(&scratch, example->middle->name, false);
    const struct profile *profile = &overlay->profile;
    uint32_t module = profile->locations.at[profile->arcs.at[example->arc].caller].module;
    overlay_add_diagnostic(
        overlay, module, SEVERITY_WARNING,
        "%" PRIu32 " arc%s skip%s a function that ends in a tail call: %s calls %s, "
        "which jumps to %s, so that time is missing from the total of %s. Compile with "
        "-fno-optimize-sibling-calls for the true callers",
        count, plural(count), count == 1 ? "s" : "",
        demangle_symbol(&scratch, example->caller->name, false), middle,
        demangle_symbol(&scratch, example->callee->name, false), middle);
}

static bool has_approximate_call_sites(const struct profile *profile)
{
    VEC_EACH (location, profile->locations)
        if (location->kind == LOCATION_NEAR_RETURN)
            return true;
    return false;
}

void find_call_sites(struct profile_overlay *overlay, const struct symbolized_profile *binaries)
{
    const struct profile *profile = &overlay->profile;
    if (!profile->arcs.count || !has_approximate_call_sites(profile))
        return;
    SCRATCH(scratch);
    VEC(struct bent_arc) suspects = {};
    number_map confirmed = {};
    for (uint32_t id = 0; id < profile->arcs.count; id++) {
        const struct arc *arc = &profile->arcs.at[id];
        if (arc->caller == NONE || profile_get_call_site(profile, arc) != arc->caller)
            continue;
        const struct location near = profile->locations.at[arc->caller];
        const struct binding *binding = get_binding(binaries, near.module);
        const struct symbol *callee =
            binding && near.kind == LOCATION_NEAR_RETURN
                ? symbol_at(binding->binary,
                            profile->locations.at[arc->callee].address - binding->bias)
                : nullptr;
        struct sighting seen = callee ? look(profile, binding, &near, callee) : (struct sighting){};
        const struct symbol *caller =
            seen.return_address
                ? symbol_at(binding->binary, seen.return_address - 1 - binding->bias)
                : nullptr;
        if (!caller)
            continue;
        overlay_set_call_site(
            overlay, id,
            overlay_intern_address(overlay, near.module, seen.return_address - 1, LOCATION_RETURN));
        if (seen.other)
            VEC_PUSH(&scratch, suspects, {id, caller, seen.other, callee});
        else
            *map_slot(&scratch, &confirmed, call_key(arc->caller, callee)) = id;
    }

    /* It was a tail call for certain if the same call also has an arc to where it really goes. */
    const struct bent_arc *busiest = nullptr;
    uint32_t count = 0;
    VEC_EACH (bent, suspects) {
        if (map_get(&confirmed, call_key(profile->arcs.at[bent->arc].caller, bent->middle)) == NONE)
            continue;
        if (!count++ || column_get_total(&profile->calls, bent->arc) >
                            column_get_total(&profile->calls, busiest->arc))
            busiest = bent;
    }
    if (busiest)
        note_tail_calls(overlay, busiest, count);
}
