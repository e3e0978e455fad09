#include "callgrind.h"

#include "scan.h"

enum { EVENTS_MAX = 256, POSITIONS_MAX = 3, HEADER_LINES_MAX = 1000 };

enum name_space { NAMES_OF_MODULES, NAMES_OF_FILES, NAMES_OF_FUNCTIONS, NAME_SPACES };

/* A function, as the lines before a cost or a call name it. */
struct place {
    string_id module, file, function;
};

#define PLACE_UNSAID ((struct place){NONE, NONE, NONE})

struct position {
    uint64_t columns[POSITIONS_MAX];
};

/* A function and its module, as the profile numbers them. */
struct target {
    uint32_t module;
    uint32_t function; /* NONE for code that has no name */
};

/* What the next line of costs belongs to. */
struct call {
    uint32_t callee; /* a location; NONE if the costs are the function's own */
    uint64_t count;
    bool reenters; /* the callee is running already, so the cost is part of an earlier call's */
};

struct reader {
    struct profile_builder *builder;
    struct arena arena;
    bool merges_addresses; /* as in struct read_options */
    size_t line_number;
    bool names_its_writer; /* as cachegrind does not */
    bool has_command, is_from_valgrind, calls_are_samples, next_call_is_uncounted;
    bool in_body, is_closed; /* of this part */

    uint32_t metrics[EVENTS_MAX], event_count;
    int64_t sums[EVENTS_MAX];
    number_map units;                                     /* from an event's name to its unit */
    unsigned position_count, address_column, line_column; /* POSITIONS_MAX for no column */
    struct context context;
    uint32_t context_id; /* NONE after a change */

    number_map names[NAME_SPACES];
    number_map plain_names; /* from a function's name to the same without its suffixes */
    struct place place, callee;
    string_id line_file;
    struct target target; /* of `place`; its module is NONE after a change */
    struct position position;
    struct call call;
    struct frame last_frame;
    uint32_t last_frame_id;
    uint32_t location,
        sample; /* of the last line of costs; `sample` is NONE until it is interned */
};

static void reader_deinit(struct reader *r)
{
    arena_deinit(&r->arena);
}

static bool is_digit(uint8_t c)
{
    return c >= '0' && c <= '9';
}

/* Takes the letters that start a line, and gives the ':' or '=' after them; else 0. */
static char scan_key(struct bytes *line, struct bytes *key)
{
    size_t size = 0;
    while (size < line->size && (line->start[size] | 0x20U) - 'a' < 26)
        size++;
    if (!size || size == line->size || (line->start[size] != ':' && line->start[size] != '='))
        return 0;
    char mark = (char)line->start[size];
    *key = bytes_slice(*line, 0, size);
    *line = scan_trim(bytes_from(*line, size + 1));
    return mark;
}

static bool callgrind_detect(struct bytes data)
{
    struct bytes text = scan_without_mark(data), line, key;
    for (unsigned count = 0; count < HEADER_LINES_MAX && scan_line(&text, &line); count++) {
        line = scan_trim(line);
        if (bytes_equal(line, "# callgrind format"))
            return true;
        if (!line.size || line.start[0] == '#')
            continue;
        if (scan_key(&line, &key) != ':')
            return false;
        if (bytes_equal(key, "events"))
            return true;
    }
    return false;
}

/* Configuration files have "key: value" lines too, so a cost line's context must follow. */
static bool callgrind_confirm_detection(const char *, struct bytes data)
{
    return bytes_start_with(scan_without_mark(data), "# callgrind format") ||
           bytes_contain(data, "\nfn=");
}

static pk_error *bad_line(const struct reader *r, const char *cause)
{
    return error_create(PK_ERROR_FORMAT, "line %zu: %s", r->line_number, cause);
}

/* Cachegrind gives inlined code a file of its own, so there a file does not tell functions apart.
 */
static bool is_cachegrind(const struct reader *r)
{
    return r->has_command && !r->names_its_writer;
}

/* "(12) name" defines a number, and "(12)" uses it. */
static pk_error *read_name(struct reader *r, enum name_space space, struct bytes text,
                           string_id *name)
{
    struct bytes rest = bytes_from(text, 1);
    uint64_t number = 0;
    bool is_numbered = text.size > 1 && text.start[0] == '(' && is_digit(text.start[1]) &&
                       scan_decimal(&rest, &number) && scan_literal(&rest, ")");
    if (is_numbered && !rest.size) {
        *name = map_get(&r->names[space], number);
        return *name == NONE ? bad_line(r, "no earlier line gives this number a name") : nullptr;
    }
    text = is_numbered ? scan_trim(rest) : text;
    *name = bytes_equal(text, "???") ? 0 : builder_intern_bytes(r->builder, text);
    if (is_numbered)
        *map_slot(&r->arena, &r->names[space], number) = *name;
    return nullptr;
}

/* Where "'2" (the depth of recursion) or "'caller" begins. A quote in brackets is the name's. */
static size_t suffix_start(const char *name)
{
    int depth = 0;
    size_t at = 0;
    for (; name[at]; at++) {
        if (name[at] == '\'' && depth <= 0 && at && name[at + 1])
            break;
        if (at >= 8 && strncmp(name + at - 8, "operator", 8) == 0 && name[at] == '<')
            at += name[at + 1] == '<';
        else
            depth += (name[at] == '<' || name[at] == '(') - (name[at] == '>' || name[at] == ')');
    }
    return at;
}

static string_id plain_name(struct reader *r, string_id name)
{
    uint32_t *plain = map_slot(&r->arena, &r->plain_names, name);
    const char *text = builder_get_text(r->builder, name);
    if (*plain == NONE)
        *plain = r->is_from_valgrind
                     ? builder_intern_bytes(r->builder,
                                            bytes_slice(bytes_of(text), 0, suffix_start(text)))
                     : name;
    return *plain;
}

/* The first suffix is a depth, and not a caller that is named by its address. */
static bool is_reentry(struct reader *r, string_id name)
{
    size_t size = strlen(builder_get_text(r->builder, plain_name(r, name)));
    struct bytes suffix = bytes_from(bytes_of(builder_get_text(r->builder, name)), size + 1);
    uint64_t depth;
    return scan_decimal(&suffix, &depth) && (!suffix.size || suffix.start[0] == '\'');
}

/* That is what we write for the code of a module that has no symbol. */
static bool is_module_in_brackets(const struct profile_builder *builder, string_id name,
                                  uint32_t module)
{
    struct bytes text = bytes_of(builder_get_text(builder, name));
    const struct module *record = &builder->profile.modules.at[module];
    if (text.start[0] != '[')
        return false;
    /* A name such as "a/demo" was written as the path. */
    struct bytes inner = bytes_slice(text, 1, text.size - 2);
    return name == record->name || bytes_equal(inner, builder_get_text(builder, record->name)) ||
           (record->path && bytes_equal(inner, builder_get_text(builder, record->path)));
}

static struct target find_target(struct reader *r, struct place place)
{
    struct profile_builder *builder = r->builder;
    bool has_addresses = r->address_column < POSITIONS_MAX && place.module;
    uint32_t module = builder_intern_module(
        builder, (struct module){.path = place.module,
                                 .addressing = has_addresses ? ADDRESS_LINK_TIME : ADDRESS_NONE});
    string_id name = plain_name(r, place.function);
    if (!name || is_module_in_brackets(builder, name, module))
        return (struct target){module, NONE};
    return (struct target){module, builder_intern_named_function(
                                       builder, module, name, is_cachegrind(r) ? 0 : place.file)};
}

static uint64_t position_column(const struct position *position, unsigned column)
{
    return column < POSITIONS_MAX ? position->columns[column] : 0;
}

static uint32_t position_line(const struct reader *r, const struct position *position)
{
    uint64_t line = position_column(position, r->line_column);
    return line <= INT32_MAX ? (uint32_t)line : 0;
}

static uint32_t locate(struct reader *r, struct target target, string_id file,
                       const struct position *position)
{
    uint64_t address = position_column(position, r->address_column);
    if (target.function == NONE)
        return builder_intern_address(r->builder, target.module, address, LOCATION_CODE);
    struct frame frame = {target.function, file, position_line(r, position), NONE};
    if (r->merges_addresses) {
        frame.file = frame.line = 0;
        address = 0;
    }
    if (r->last_frame_id == NONE || memcmp(&frame, &r->last_frame, sizeof frame) != 0) {
        r->last_frame = frame;
        r->last_frame_id = builder_intern_frame(r->builder, frame);
    }
    /* The span keeps a function that has no source from being named again, by a binary that
     * nothing here can check. */
    return builder_intern_location(r->builder,
                                   (struct location){.address = address,
                                                     .module = target.module,
                                                     .span = address && !file,
                                                     .presymbolized_frame = r->last_frame_id});
}

static inline bool scan_number(struct bytes *text, uint64_t *value)
{
    return text->size > 2 && text->start[1] == 'x' ? scan_hex(text, value)
                                                   : scan_decimal(text, value);
}

/* Each column is a number, or is relative to the same column of the last line of costs. */
static bool scan_position(const struct reader *r, struct bytes *text, struct position *position)
{
    *position = r->position;
    for (unsigned i = 0; i < r->position_count; i++) {
        scan_blanks(text);
        uint8_t sign = text->size ? text->start[0] : 0;
        uint64_t value = 0, *column = &position->columns[i];
        if (!is_digit(sign) && sign != '+' && sign != '-' && sign != '*')
            return false;
        *text = bytes_from(*text, !is_digit(sign));
        if (sign != '*' && !scan_number(text, &value))
            return false;
        *column = is_digit(sign) ? value : sign == '-' ? *column - value : *column + value;
    }
    return true;
}

/* Gives how many there are, or NONE. PHP's profilers write memory that was freed as negative. */
static uint32_t scan_costs(const struct reader *r, struct bytes text, int64_t *costs)
{
    uint32_t count = 0;
    for (; scan_blanks(&text), text.size; count++) {
        uint64_t value = 0;
        bool negative = text.start[0] == '-', is_dot = text.start[0] == '.';
        text = bytes_from(text, negative || is_dot);
        if (count == r->event_count || !(is_dot || scan_number(&text, &value)) ||
            (text.size && !is_blank(text.start[0])))
            return NONE;
        costs[count] = (negative ? -1 : 1) * (int64_t)MIN(value, INT64_MAX);
    }
    return count;
}

static void add_own_costs(struct reader *r, const int64_t *costs, uint32_t count)
{
    struct profile_builder *builder = r->builder;
    if (r->sample == NONE)
        r->sample = builder_intern_sample(builder, r->context_id,
                                          builder_intern_stack_node(builder, NONE, r->location));
    for (uint32_t i = 0; i < count; i++) {
        builder_add_sample_value(builder, r->metrics[i], r->sample, costs[i], NO_TIME);
        r->sums[i] = add_saturating(r->sums[i], costs[i]);
    }
}

static void add_call(struct reader *r, uint32_t site, const int64_t *costs, uint32_t count)
{
    struct profile_builder *builder = r->builder;
    uint32_t arc = builder_intern_arc(builder, r->context_id, site, r->call.callee);
    if (!r->calls_are_samples && !r->next_call_is_uncounted)
        builder_add_calls(builder, arc, (int64_t)MIN(r->call.count, INT64_MAX));
    r->next_call_is_uncounted = false;
    for (uint32_t i = 0; i < count && !r->call.reenters; i++)
        if (costs[i])
            builder_add_arc_value(builder, r->metrics[i], arc, costs[i]);
    r->call.callee = NONE;
}

static pk_error *read_costs(struct reader *r, struct bytes line)
{
    int64_t costs[EVENTS_MAX];
    struct position position;
    if (!r->event_count)
        return bad_line(r, "costs come before the 'events:' line that names them");
    if (!scan_position(r, &line, &position))
        return bad_line(r, "expected a line number or an address");
    uint32_t count = scan_costs(r, line, costs);
    if (count == NONE)
        return bad_line(r, "expected at most one whole number for each event");
    r->position = position;
    r->in_body = true;
    r->is_closed = false;
    if (!count && r->call.callee == NONE)
        return nullptr; /* where a jump starts */
    const bool has_same_location = r->merges_addresses && r->target.module != NONE &&
                                   r->target.function != NONE && r->context_id != NONE;
    if (r->target.module == NONE)
        r->target = find_target(r, r->place);
    if (r->context_id == NONE)
        r->context_id = builder_intern_context(r->builder, r->context);
    if (!has_same_location) {
        r->location = locate(r, r->target, r->line_file, &position);
        r->sample = NONE;
    }
    if (r->call.callee == NONE)
        add_own_costs(r, costs, count);
    else
        add_call(r, r->location, costs, count);
    return nullptr;
}

static pk_error *read_call(struct reader *r, struct bytes text)
{
    struct position entry;
    if (!scan_decimal(&text, &r->call.count))
        return bad_line(r, "expected the number of calls");
    if (r->callee.function == NONE)
        return bad_line(r, "no 'cfn=' line says what is called");
    if (!scan_position(r, &text, &entry))
        entry = (struct position){};
    struct place place = {r->callee.module == NONE ? r->place.module : r->callee.module,
                          r->callee.file == NONE ? r->line_file : r->callee.file,
                          r->callee.function};
    struct target target = find_target(r, place);
    r->call.callee = locate(r, target, place.file, &entry);
    r->call.reenters = is_reentry(r, place.function);
    r->callee.module = r->callee.file = NONE;
    if (target.function == NONE)
        return nullptr;
    struct function *function = builder_edit_function(r->builder, target.function);
    if (!function->line && function->file == place.file)
        function->line = position_line(r, &entry);
    if (!function->address)
        function->address = position_column(&entry, r->address_column);
    return nullptr;
}

static pk_error *read_specification(struct reader *r, struct bytes key, struct bytes value)
{
    string_id unused;
    const struct {
        const char *key;
        enum name_space space;
        string_id *name;
    } names[] = {{"cfn", NAMES_OF_FUNCTIONS, &r->callee.function},
                 {"fi", NAMES_OF_FILES, &r->line_file},
                 {"fe", NAMES_OF_FILES, &r->line_file},
                 {"cfi", NAMES_OF_FILES, &r->callee.file},
                 {"cob", NAMES_OF_MODULES, &r->callee.module},
                 {"fn", NAMES_OF_FUNCTIONS, &r->place.function},
                 {"fl", NAMES_OF_FILES, &r->place.file},
                 {"ob", NAMES_OF_MODULES, &r->place.module},
                 {"cfl", NAMES_OF_FILES, &r->callee.file},
                 {"jfi", NAMES_OF_FILES, &unused},
                 {"jfn", NAMES_OF_FUNCTIONS, &unused}};
    if (key.start[0] == 'j' && key.size > 3) /* jump=, jcnd= */
        return nullptr;
    if (bytes_equal(key, "calls"))
        return read_call(r, value);
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (!bytes_equal(key, names[i].key))
            continue;
        string_id *name = names[i].name;
        TRY(read_name(r, names[i].space, value, name));
        if (name == &r->place.function || name == &r->place.file)
            r->line_file = r->place.file;
        if (name == &r->place.function || name == &r->place.file || name == &r->place.module)
            r->target.module = NONE;
        break;
    }
    return nullptr;
}

/* "NAME : long name (unit)" */
static void read_event_unit(struct reader *r, struct bytes text)
{
    SCRATCH(scratch);
    string_id name = builder_intern_bytes(r->builder, scan_trim(scan_until(&text, ':')));
    const char *long_name = arena_copy(&scratch, text.start, text.size);
    const char *unit = path_has_suffix(long_name, "(" UNIT_NANOSECONDS ")") ? UNIT_NANOSECONDS
                       : path_has_suffix(long_name, "(" UNIT_BYTES ")")     ? UNIT_BYTES
                                                                            : UNIT_COUNT;
    *map_slot(&r->arena, &r->units, name) = builder_intern_string(r->builder, unit);
}

static pk_error *read_events(struct reader *r, struct bytes text)
{
    struct profile_builder *builder = r->builder;
    r->event_count = 0;
    memset(r->sums, 0, sizeof r->sums);
    for (struct bytes word; (word = scan_word(&text)).size;) {
        if (r->event_count == EVENTS_MAX || builder->profile.metrics.count > 2 * EVENTS_MAX)
            return error_create(PK_ERROR_LIMIT, "line %zu: there are more than %d events",
                                r->line_number, EVENTS_MAX);
        string_id name = builder_intern_bytes(builder, word), unit = map_get(&r->units, name);
        r->metrics[r->event_count++] =
            builder_intern_metric(builder, builder_get_text(builder, name),
                                  unit == NONE ? UNIT_COUNT : builder_get_text(builder, unit),
                                  bytes_equal(word, METRIC_SAMPLES) ? METRIC_SAMPLES : nullptr);
    }
    if (!r->event_count)
        return bad_line(r, "'events:' names no event");
    if (builder_get_run(builder)->default_metric == NONE)
        builder_get_run(builder)->default_metric = r->metrics[0];
    return nullptr;
}

static pk_error *read_positions(struct reader *r, struct bytes text)
{
    r->position_count = 0;
    r->address_column = r->line_column = POSITIONS_MAX;
    r->target.module = NONE;
    for (struct bytes word; (word = scan_word(&text)).size; r->position_count++) {
        if (r->position_count == POSITIONS_MAX)
            return bad_line(r, "'positions:' has more than 'instr bb line'");
        if (bytes_equal(word, "instr"))
            r->address_column = r->position_count;
        else if (bytes_equal(word, "line"))
            r->line_column = r->position_count;
    }
    return nullptr;
}

static void check_totals(struct reader *r, struct bytes text)
{
    int64_t totals[EVENTS_MAX];
    uint32_t count = scan_costs(r, text, totals);
    for (uint32_t i = 0; count != NONE && i < count; i++) {
        if (totals[i] == r->sums[i])
            continue;
        builder_add_diagnostic(
            r->builder, SEVERITY_CORRUPTION,
            "line %zu: the total of %s is given as %" PRId64 ", but the costs add up "
            "to %" PRId64 ". The file was changed, or two processes wrote to it",
            r->line_number,
            builder_get_text(r->builder, r->builder->profile.metrics.at[r->metrics[i]].name),
            totals[i], r->sums[i]);
        break;
    }
    memset(r->sums, 0, sizeof r->sums);
    r->is_closed = true;
}

static void read_command(struct reader *r, struct bytes text)
{
    if (!r->has_command)
        builder_add_metadata(r->builder, "command", "%.*s", BYTES_PRINTF(text));
    r->has_command = true;
    const char *program =
        builder_get_text(r->builder, builder_intern_bytes(r->builder, scan_word(&text)));
    r->context.process = builder_intern_string(r->builder, path_base(program));
}

static void read_description(struct reader *r, struct bytes text)
{
    r->calls_are_samples |= bytes_start_with(text, "Calls: not counted");
    struct bytes topic = scan_until(&text, ':');
    if (!r->in_body && topic.size == strlen("LL cache") &&
        bytes_equal(bytes_from(topic, 2), " cache"))
        builder_add_metadata(r->builder,
                             builder_get_text(r->builder, builder_intern_bytes(r->builder, topic)),
                             "%.*s", BYTES_PRINTF(scan_trim(text)));
}

static pk_error *read_header(struct reader *r, struct bytes key, struct bytes value)
{
    uint64_t number;
    r->context_id = NONE;
    r->names_its_writer |=
        bytes_equal(key, "version") || bytes_equal(key, "creator") || bytes_equal(key, "positions");
    if (bytes_equal(key, "events"))
        return read_events(r, value);
    if (bytes_equal(key, "positions"))
        return read_positions(r, value);
    if (bytes_equal(key, "event")) {
        read_event_unit(r, value);
    } else if (bytes_equal(key, "cmd")) {
        read_command(r, value);
    } else if (bytes_equal(key, "desc")) {
        read_description(r, value);
    } else if (bytes_equal(key, "creator")) {
        builder_get_run(r->builder)->writer = builder_intern_bytes(r->builder, value);
        r->is_from_valgrind = bytes_start_with(value, "callgrind");
    } else if (bytes_equal(key, "pid") && scan_decimal(&value, &number) && number <= INT32_MAX) {
        r->context.pid = (int32_t)number;
    } else if (bytes_equal(key, "thread") && scan_decimal(&value, &number) && number <= INT32_MAX) {
        r->context.tid = (int32_t)number;
    } else if (bytes_equal(key, "totals") ||
               (bytes_equal(key, "summary") && is_cachegrind(r) && r->in_body)) {
        check_totals(r, value);
    }
    return nullptr;
}

static pk_error *read_line(struct reader *r, struct bytes line)
{
    scan_blanks(&line);
    uint8_t first = line.size ? line.start[0] : '#';
    if (is_digit(first) || first == '+' || first == '-' || first == '*')
        return read_costs(r, line);
    r->next_call_is_uncounted |= first == '#' && bytes_start_with(line, CALLGRIND_UNCOUNTED_CALL);
    if (first == '#' || first == '=') /* Xdebug starts each request with a line of '=' */
        return nullptr;
    struct bytes key;
    char mark = scan_key(&line, &key);
    if (!mark)
        return bad_line(r, "expected costs, 'key=value' or 'key: value'");
    return mark == '=' ? read_specification(r, key, line) : read_header(r, key, line);
}

static pk_error *read_lines(struct reader *r, const struct capture *capture)
{
    struct bytes text = scan_without_mark(capture->data), line;
    bool ends_in_mid_line = text.size && text.start[text.size - 1] != '\n';
    while (scan_line(&text, &line)) {
        r->line_number++;
        /* Valgrind ends with the totals, so any other last line may have lost digits. */
        if (!text.size && ends_in_mid_line && (r->is_from_valgrind || is_cachegrind(r)) &&
            !bytes_start_with(line, "totals:") && !bytes_start_with(line, "summary:"))
            break;
        TRY(read_line(r, line));
        file_release(capture->file, capture->data.size - text.size);
    }
    if (r->event_count && r->call.callee == NONE &&
        (r->is_closed || !(r->is_from_valgrind || is_cachegrind(r))))
        return nullptr;
    return error_create(PK_ERROR_TRUNCATED,
                        "line %zu: the file ends before its totals. It is cut off, or the program "
                        "is still running",
                        r->line_number);
}

static pk_error *callgrind_read(const struct capture *capture, struct profile_builder *builder)
{
    CLEANUP(reader_deinit)
    struct reader r = {.builder = builder,
                       .merges_addresses = !builder_retains(builder, DIMENSION_ADDRESSES),
                       .position_count = 1,
                       .address_column = POSITIONS_MAX,
                       .context = CONTEXT_UNKNOWN,
                       .context_id = NONE,
                       .callee = PLACE_UNSAID,
                       .target.module = NONE,
                       .call.callee = NONE,
                       .last_frame_id = NONE};
    pk_error *error = read_lines(&r, capture);
    if (error && !r.in_body)
        return error;
    builder_add_corruption(builder, error_advise(error, "Only the lines before it are counted"));
    if (is_cachegrind(&r))
        builder_get_run(builder)->writer = builder_intern_string(builder, "cachegrind");
    if (!r.in_body)
        builder_add_diagnostic(
            builder, SEVERITY_IF_EMPTY,
            "nothing was collected. Check that the function of --toggle-collect ran, "
            "and that instrumentation was switched on");
    return nullptr;
}

const struct format format_callgrind = {.name = "callgrind",
                                        .detect = callgrind_detect,
                                        .confirm_detection = callgrind_confirm_detection,
                                        .has_function_definitions = true,
                                        .read = callgrind_read};
