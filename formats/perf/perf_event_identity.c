#include "perf_event_identity.h"

#include "scan.h"

#define MODIFIERS "ukhIGHpPSDWebRX"

struct event_syntax {
    struct bytes pmu, name, terms, modifiers;
};

/* Whether `term` is a setting, as in "cycles/period=9/", and not an event, as in "cpu/cycles/". */
static bool is_setting(struct bytes term)
{
    return !term.size || bytes_contain(term, "=") || bytes_start_with(term, "no-") ||
           bytes_equal(term, "inherit") || bytes_equal(term, "overwrite") ||
           bytes_equal(term, "time") || bytes_equal(term, "percore");
}

/* Moves a suffix such as ":upp" from the name to the modifiers. */
static void split_modifiers(struct event_syntax *syntax)
{
    size_t start = syntax->name.size;
    while (start && strchr(MODIFIERS, syntax->name.start[start - 1]))
        start--;
    if (start < 2 || syntax->name.start[start - 1] != ':')
        return;
    syntax->modifiers = bytes_from(syntax->name, start);
    syntax->name.size = start - 1;
}

static struct event_syntax parse_event(const char *text)
{
    struct event_syntax syntax = {.name = bytes_of(text)};
    if (strchr(text, '/') != strrchr(text, '/')) {
        struct bytes rest = syntax.name;
        syntax.name = scan_until(&rest, '/');
        syntax.terms = scan_until(&rest, '/');
        syntax.modifiers = bytes_from(rest, bytes_start_with(rest, ":"));
        struct bytes other_terms = syntax.terms, first_term = scan_until(&other_terms, ',');
        if (!is_setting(first_term))
            syntax = (struct event_syntax){syntax.name, first_term, other_terms, syntax.modifiers};
        else if (bytes_contain(syntax.terms, "event=") || bytes_contain(syntax.terms, "config="))
            return (struct event_syntax){.name = bytes_of(text)}; /* a code of that PMU alone */
    }
    split_modifiers(&syntax);
    return syntax;
}

static bool is_core_pmu(struct bytes pmu)
{
    return bytes_equal(pmu, "cpu") || bytes_start_with(pmu, "cpu_") ||
           bytes_start_with(pmu, "armv") || bytes_start_with(pmu, "apple_");
}

/* "uncore_imc" for "uncore_imc_3". */
static struct bytes strip_instance_number(struct bytes pmu)
{
    size_t size = pmu.size;
    while (size && strchr("0123456789", pmu.start[size - 1]))
        size--;
    return size > 1 && size < pmu.size && pmu.start[size - 1] == '_' ? bytes_slice(pmu, 0, size - 1)
                                                                     : pmu;
}

/* The modifiers that select which code is counted, in a fixed order. */
static const char *get_privilege_modifiers(struct arena *arena, struct bytes modifiers)
{
    const char *result = "";
    for (const char *modifier = "ukhIGH"; *modifier; modifier++)
        if (modifiers.size && memchr(modifiers.start, *modifier, modifiers.size))
            result = arena_printf(arena, "%s%c", result, *modifier);
    return result;
}

struct event_description perf_describe_event_name(struct arena *arena, const char *name)
{
    const struct event_syntax syntax = parse_event(name);
    struct event_description description = {
        .name = arena_copy(arena, syntax.name.start, syntax.name.size),
        .selector = get_privilege_modifiers(arena, syntax.modifiers),
        .qualified_name = name,
        .alias = name};
    if (syntax.pmu.size) {
        description.pmu = arena_copy(arena, syntax.pmu.start, syntax.pmu.size);
        /* Units of different kinds have different events of one name. */
        if (!is_core_pmu(syntax.pmu))
            description.name =
                arena_printf(arena, "%.*s/%s/", BYTES_PRINTF(strip_instance_number(syntax.pmu)),
                             description.name);
        const char *terms = arena_copy(arena, syntax.terms.start, syntax.terms.size),
                   *modifiers = arena_copy(arena, syntax.modifiers.start, syntax.modifiers.size);
        description.qualified_name =
            *terms ? JOIN(arena, description.name, "/", terms, "/", modifiers)
                   : JOIN(arena, description.name, *modifiers ? ":" : "", modifiers);
    }
    if (strcmp(description.name, "cpu-clock") == 0 || strcmp(description.name, "task-clock") == 0) {
        description.flags = EVENT_IS_CLOCK;
        description.alias = strchr(name, '/') ? description.name : name;
    } else if (perf_is_switch_event(description.name)) {
        description.flags = EVENT_IS_SWITCH;
    }
    return description;
}

struct event_description perf_describe_event(struct arena *arena, const struct perf_event *event)
{
    struct event_description description =
        perf_describe_event_name(arena, perf_event_name(arena, event));
    if (perf_event_is_clock(event))
        description.flags = EVENT_IS_CLOCK;
    else if (perf_event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES))
        description.flags = EVENT_IS_SWITCH;
    else
        description.flags &= ~(unsigned)EVENT_IS_CLOCK;
    if (description.pmu)
        return description;
    const uint64_t code = perf_event_get_code(event);
    description.selector = arena_printf(arena, "%s %" PRIx64, description.selector, code);
    description.pmu =
        arena_printf(arena, "%" PRIu32 " %" PRIx64, event->type, event->config - code);
    return description;
}

bool perf_metric_names_pmu(const char *metric)
{
    for (const char *start = metric; start && *start;) {
        const struct bytes pmu = bytes_slice(bytes_of(start), 0, strcspn(start, ",/"));
        const char *separator = start + pmu.size;
        start = separator + (*separator != '\0');
        const size_t event_size = strcspn(start, ",/=");
        const bool has_siblings = (is_core_pmu(pmu) && !bytes_equal(pmu, "cpu")) ||
                                  strip_instance_number(pmu).size != pmu.size;
        if (has_siblings && *separator == '/' && event_size && start[event_size] == '/')
            return true;
    }
    return false;
}

void perf_separate_pmu(struct event_description *description)
{
    if (description->alias && strchr(description->alias, '/'))
        description->name = description->qualified_name = description->alias;
}

bool perf_is_switch_event(const char *name)
{
    return strcmp(name, "sched:sched_switch") == 0 || strcmp(name, "context-switches") == 0 ||
           strcmp(name, "cs") == 0;
}
