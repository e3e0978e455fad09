/* captured.xml lists the counters of a capture, and events.xml says what they mean. */
#include "gator.h"

#include "file.h"
#include "library_heap.h"
#include "scan.h"
#include <expat.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

/* An event with an option set stands for one event per option, whose code is the sum of theirs. */
struct event_option {
    const char *set, *name;
    uint64_t code_delta;
};

struct xml_reader {
    struct gator *gator;
    bool has_root;
    const char *counter_set;          /* of the open category, or nullptr */
    bool per_cpu;                     /* likewise */
    VEC(struct event_option) options; /* likewise */
    const char *option_set;           /* the last that was opened, or nullptr */
};

enum { OPTIONS_MAX = 1024 };

/* nullptr if the element lacks it. */
static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return nullptr;
}

static bool is_one_of(const char *value, const char *first, const char *second)
{
    return value && (strcmp(value, first) == 0 || strcmp(value, second) == 0);
}

/* Hex with 0x, and else decimal; 0 if there is none. */
static uint64_t integer(const char **attributes, const char *name)
{
    const char *value = attribute(attributes, name);
    struct bytes text = bytes_of(value ? value : "");
    uint64_t number = 0;
    scan_literal(&text, "-"); /* a development build's protocol is negative */
    bool found =
        bytes_start_with(text, "0x") ? scan_hex(&text, &number) : scan_decimal(&text, &number);
    return found ? number : 0;
}

const char *gator_counter_name(struct arena *arena, const char *title, const char *name)
{
    return arena_printf(arena, "%s%s%s", title, *title && *name ? ": " : "", name);
}

static double scale_of(const char **attributes)
{
    const char *multiplier = attribute(attributes, "multiplier");
    locale_t plain = multiplier ? newlocale(LC_ALL_MASK, "C", nullptr) : nullptr;
    if (multiplier && !plain)
        memory_exhausted();
    double scale = plain ? strtod_l(multiplier, nullptr, plain) : 0;
    if (plain)
        freelocale(plain);
    return isnormal(scale) ? scale : 1.0 / (double)MAX(integer(attributes, "modifier"), 1);
}

static void describe(struct xml_reader *reader, struct gator_counter *counter,
                     const char **attributes)
{
    struct arena *arena = reader->gator->arena;
    const char *title = attribute(attributes, "title"), *name = attribute(attributes, "name");
    if (!title || !name)
        return;
    const char *class = attribute(attributes, "class"), *display = attribute(attributes, "display");
    const char *unit = attribute(attributes, "units"), *per_cpu = attribute(attributes, "per_cpu");
    const char *field = attribute(attributes, "arg");
    /* Before there were classes, only the way of charting a counter told a level. */
    bool is_level =
        class ? is_one_of(class, "absolute", "constant")
              : reader->gator->protocol == 17 && (is_one_of(display, "maximum", "minimum") ||
                                                  (display && strcmp(display, "average") == 0));
    counter->name = gator_counter_name(arena, title, name);
    counter->unit = unit ? arena_strdup(arena, unit) : nullptr;
    counter->field = field ? arena_strdup(arena, field) : nullptr;
    counter->scale = scale_of(attributes);
    counter->kind = is_level ? COUNTER_LEVEL : COUNTER_DELTA;
    counter->per_cpu = per_cpu ? is_one_of(per_cpu, "yes", "true") : reader->per_cpu;
    counter->is_described = true;
    if (class && strcmp(class, "activity") == 0)
        gator_set_activity_class(counter);
}

static void add_counter(struct xml_reader *reader, const char **attributes)
{
    struct gator *gator = reader->gator;
    const char *type = attribute(attributes, "type");
    type = type ? type : attribute(attributes, "counter");
    type = arena_strdup(gator->arena, type ? type : "[unknown]");
    struct gator_counter counter = {.type = type,
                                    .name = type,
                                    .event = integer(attributes, "event"),
                                    .sample_period = integer(attributes, "count"),
                                    .scale = 1,
                                    .kind = COUNTER_DELTA,
                                    .per_cpu = true};
    describe(reader, &counter, attributes);
    gator->has_metrics |= strstr(type, GATOR_METRIC_INFIX) != nullptr;
    const uint64_t key = integer(attributes, "key");
    *map_slot(gator->arena, &gator->counter_by_key, key) = gator->counters.count;
    if (key < ARRAY_SIZE(gator->small_key_counters))
        gator->small_key_counters[key] = gator->counters.count + 1;
    VEC_PUSH(gator->arena, gator->counters, counter);
}

static void on_captured_element(void *context, const char *element, const char **attributes)
{
    struct xml_reader *reader = context;
    struct gator *gator = reader->gator;
    if (strcmp(element, "captured") == 0) {
        reader->has_root = true;
        gator->protocol = (int64_t)MIN(integer(attributes, "protocol"), INT32_MAX);
        gator->wraps_perf = is_one_of(attribute(attributes, "type"), "Perf", "perf");
    } else if (strcmp(element, "target") == 0) {
        const char *name = attribute(attributes, "name");
        gator->sample_rate = integer(attributes, "sample_rate");
        if (name && strcmp(name, "unknown") != 0)
            builder_add_metadata(gator->builder, "device", "%s", name);
        builder_add_metadata(gator->builder, "cores", "%" PRIu64, integer(attributes, "cores"));
    } else if (strcmp(element, "counter") == 0 && gator->counters.count < GATOR_COUNTERS_MAX) {
        add_counter(reader, attributes);
    }
}

/* A processor's counters are its set's name and a number, and can each count any of its events. */
static bool is_in_set(const struct gator_counter *counter, const char *set)
{
    if (!set || !bytes_start_with(bytes_of(counter->type), set))
        return false;
    const char *number = counter->type + strlen(set);
    return *number && !number[strspn(number, "0123456789")];
}

/* "${cluster}_freq" stands for a counter of each cluster. */
static bool has_type(const struct gator_counter *counter, const char *type)
{
    static const char any_cluster[] = "${cluster}";
    return bytes_start_with(bytes_of(type), any_cluster)
               ? path_has_suffix(counter->type, type + strlen(any_cluster))
               : strcmp(counter->type, type) == 0;
}

/* Returns the option of `set` that turns event code `base` into `code`, or nullptr. */
static const struct event_option *find_option(const struct xml_reader *reader, const char *set,
                                              uint64_t base, uint64_t code)
{
    VEC_EACH (option, reader->options)
        if (base + option->code_delta == code && strcmp(option->set, set) == 0)
            return option;
    return nullptr;
}

static void apply_event(struct xml_reader *reader, const char **attributes)
{
    struct gator *gator = reader->gator;
    const char *type = attribute(attributes, "counter");
    const char *option_set = attribute(attributes, "option_set");
    const bool has_code = attribute(attributes, "event");
    const uint64_t code = integer(attributes, "event");
    VEC_EACH (counter, gator->counters) {
        if (counter->is_described)
            continue;
        const struct event_option *option =
            has_code && option_set && is_in_set(counter, reader->counter_set)
                ? find_option(reader, option_set, code, counter->event)
                : nullptr;
        if (option || (type && has_type(counter, type)) ||
            (has_code && !option_set && code == counter->event &&
             is_in_set(counter, reader->counter_set)))
            describe(reader, counter, attributes);
        if (option && counter->is_described)
            counter->name = JOIN(gator->arena, counter->name, " (", option->name, ")");
    }
    if (!gator->has_metrics || !has_code || !reader->counter_set)
        return;
    const char *title = attribute(attributes, "title"), *name = attribute(attributes, "name");
    if (title && name)
        VEC_PUSH(gator->arena, gator->event_names,
                 {reader->counter_set, gator_counter_name(gator->arena, title, name), code});
}

static void on_events_element(void *context, const char *element, const char **attributes)
{
    struct xml_reader *reader = context;
    struct gator *gator = reader->gator;
    bool is_category = strcmp(element, "category") == 0;
    if (is_category || strcmp(element, "counter_set") == 0) {
        const char *set = attribute(attributes, is_category ? "counter_set" : "name");
        reader->counter_set = set ? arena_strdup(gator->arena, set) : nullptr;
        if (is_category) {
            reader->per_cpu = is_one_of(attribute(attributes, "per_cpu"), "yes", "true");
            reader->options.count = 0;
        }
    } else if (strcmp(element, "event") == 0) {
        apply_event(reader, attributes);
    } else if (strcmp(element, "option_set") == 0) {
        const char *name = attribute(attributes, "name");
        reader->option_set = name ? arena_strdup(gator->arena, name) : nullptr;
    } else if (strcmp(element, "option") == 0 && reader->options.count < OPTIONS_MAX) {
        const char *name = attribute(attributes, "name");
        if (name && reader->option_set)
            VEC_PUSH(gator->arena, reader->options,
                     {reader->option_set, arena_strdup(gator->arena, name),
                      integer(attributes, "event_delta")});
    }
}

static pk_error *parse(struct xml_reader *reader, struct bytes xml, XML_StartElementHandler handler)
{
    static const XML_Memory_Handling_Suite allocator = {library_malloc, library_realloc,
                                                        library_free};
    LIBRARY_HEAP(heap);
    XML_Parser parser = XML_ParserCreate_MM(nullptr, &allocator, nullptr);
    XML_SetUserData(parser, reader);
    XML_SetStartElementHandler(parser, handler);
    if (XML_Parse(parser, xml.size ? (const char *)xml.start : "", (int)MIN(xml.size, INT32_MAX),
                  true) != XML_STATUS_OK)
        return error_create(PK_ERROR_FORMAT, "line %lu: %s",
                            (unsigned long)XML_GetCurrentLineNumber(parser),
                            XML_ErrorString(XML_GetErrorCode(parser)));
    return nullptr;
}

pk_error *gator_read_captured_xml(struct gator *gator, struct bytes xml)
{
    struct xml_reader reader = {.gator = gator, .per_cpu = true};
    TRY(parse(&reader, xml, on_captured_element));
    return reader.has_root ? nullptr
                           : error_create(PK_ERROR_FORMAT, "it has no <captured> element");
}

pk_error *gator_read_events_xml(struct gator *gator, struct bytes xml)
{
    return parse(&(struct xml_reader){.gator = gator}, xml, on_events_element);
}
