#include "pc_layout.h"

#include "scan.h"
#include <strings.h>

enum { HEAD_BYTE_COUNT = 8192, TITLE_LINE_COUNT_MAX = 16, EXAMINED_LINE_COUNT = 64 };

static const char separators[] = {',', ';', '\t', ' '};

/* Counts over the first lines of a file, under one candidate layout. */
struct line_counts {
    uint32_t valid, invalid, ignored;
    uint32_t prefixed;    /* addresses with 0x */
    uint32_t hexadecimal; /* those, and others that cannot be decimal */
    uint32_t words;       /* "addresses" such as "add" or "f1", which may be function names */
    size_t digit_count_max;
    bool has_folded_stack;
};

static void count_address(struct line_counts *counts, struct bytes text)
{
    bool has_letter = false, has_digit = false;
    for (size_t i = 0; i < text.size; i++)
        *(text.start[i] > '9' ? &has_letter : &has_digit) = true;
    const bool is_prefixed = pc_has_hex_prefix(text);
    counts->prefixed += is_prefixed;
    counts->hexadecimal += has_letter || (text.start[0] == '0' && text.size % 8 == 0);
    counts->words += !is_prefixed && has_letter && text.size < (has_digit ? 3 : 8);
    counts->digit_count_max = MAX(counts->digit_count_max, is_prefixed ? 8 : text.size);
}

static struct line_counts count_lines(const struct pc_layout *layout, struct bytes head)
{
    struct line_counts counts = {};
    struct bytes text = bytes_from(head, layout->first_sample_offset), line;
    while (counts.valid + counts.invalid < EXAMINED_LINE_COUNT && scan_line(&text, &line)) {
        struct pc_sample sample;
        const enum pc_line_kind kind = pc_line_parse(layout, line, &sample);
        counts.valid += kind == PC_LINE_SAMPLE;
        counts.ignored += kind == PC_LINE_IGNORED && line.size;
        /* The last line may be truncated. */
        counts.invalid += kind == PC_LINE_INVALID && text.size;
        counts.has_folded_stack |=
            kind == PC_LINE_INVALID && layout->separator == ' ' && bytes_contain(line, ";");
        if (kind == PC_LINE_SAMPLE && sample.address)
            count_address(&counts, sample.address_text);
    }
    return counts;
}

/* A few invalid lines are left for the reader to report. `digit_count_min` applies if the addresses
 * may be decimal numbers of any meaning. */
static bool confirm_layout(struct pc_layout *layout, struct bytes head, size_t digit_count_min)
{
    const struct line_counts counts = count_lines(layout, head);
    layout->is_hexadecimal = counts.hexadecimal && !layout->is_decimal;
    if (counts.valid <= counts.invalid || counts.has_folded_stack ||
        2 * counts.words >= counts.valid)
        return false;
    if (layout->syntax == PC_SYNTAX_MARKER)
        return true;
    /* With no header, only a prefix shows that a later column has addresses. */
    if (!layout->header.size && (layout->address_column || layout->syntax != PC_SYNTAX_COLUMNS))
        return counts.prefixed && counts.prefixed == counts.hexadecimal;
    return counts.hexadecimal || counts.digit_count_max >= digit_count_min;
}

static bool detect_marker(struct bytes head, struct pc_layout *layout)
{
    static const struct pc_layout layouts[] = {
        {PC_SYNTAX_MARKER, "pyOCD", "DWT: PC="},
        {PC_SYNTAX_MARKER, "itm-decode", "PeriodicPcSample { pc: ", .is_decimal = true},
        {PC_SYNTAX_MARKER, "OpenOCD's mdw of DWT_PCSR", "0xe000101c: "},
        {PC_SYNTAX_SWV_LOG, "STM32CubeIDE", "\";\"P", .separator = ';'},
    };
    for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
        *layout = layouts[i];
        layout->names_pc = true;
        layout->count_column = NONE;
        if (bytes_contain(head, layout->marker) && confirm_layout(layout, head, 0))
            return true;
    }
    return false;
}

/* "PC (hex)" gives "PC". */
static struct bytes strip_unit(struct bytes name)
{
    name = scan_until(&name, '(');
    return scan_trim(scan_until(&name, '['));
}

static uint32_t find_column(const struct bytes *cells, uint32_t cell_count,
                            const char *const *names)
{
    for (uint32_t index = 0; index < cell_count; index++)
        if (pc_cell_is_any_of(strip_unit(cells[index]), names))
            return index;
    return NONE;
}

static bool parse_header(struct bytes line, struct pc_layout *layout)
{
    static const char *const pc_names[] = {
        "pc", "program counter", "program_counter", "pc sample", "pc_sample", "pcsr", nullptr};
    static const char *const address_names[] = {"address", "addr", nullptr};
    static const char *const count_names[] = {"count",        "counts",       "samples", "hits",
                                              "sample count", "sample_count", nullptr};
    static const char *const execution_names[] = {"times executed", nullptr};
    struct bytes cells[PC_CELL_COUNT_MAX];
    const uint32_t cell_count = pc_line_split(line, layout->separator, cells);
    const uint32_t pc_column = find_column(cells, cell_count, pc_names);
    const uint32_t execution_column = find_column(cells, cell_count, execution_names);
    layout->header = line;
    layout->counts_executions = execution_column != NONE;
    layout->writer = layout->counts_executions ? "SEGGER Ozone" : nullptr;
    layout->names_pc = pc_column != NONE || layout->counts_executions;
    layout->address_column =
        pc_column != NONE ? pc_column : find_column(cells, cell_count, address_names);
    layout->count_column =
        layout->counts_executions ? execution_column : find_column(cells, cell_count, count_names);
    return layout->address_column != NONE;
}

/* `uniq -c` right-aligns its counts in 7 columns. */
static bool has_uniq_count(struct bytes line)
{
    struct bytes rest = line;
    uint64_t count;
    return line.size > 8 && line.start[0] == ' ' && scan_decimal(&rest, &count) &&
           rest.start == line.start + 7 && rest.start[0] == ' ';
}

/* Tries the layouts without a header in which `line`, at `offset`, is the first sample. */
static bool detect_bare_columns(struct bytes head, struct bytes line, size_t offset,
                                bool follows_title, struct pc_layout *layout)
{
    /* Under a title, decimal numbers are a counter log. */
    const size_t digit_count_min = follows_title ? SIZE_MAX : 4;
    struct pc_sample sample;
    *layout = (struct pc_layout){PC_SYNTAX_EVENT_PIPE, "orbuculum", .separator = ',',
                                 .count_column = NONE, .first_sample_offset = offset};
    const struct pc_layout pipe_layout = *layout;
    for (size_t i = 0; i < ARRAY_SIZE(separators); i++) {
        for (uint32_t column = 2; column--;) {
            const bool is_uniq = separators[i] == ' ' && column && has_uniq_count(line);
            *layout =
                (struct pc_layout){.separator = separators[i],
                                   .address_column = column,
                                   .count_column = is_uniq  ? 0
                                                   : column ? NONE
                                                            : 1,
                                   .header = is_uniq ? bytes_of("count address") : (struct bytes){},
                                   .first_sample_offset = offset};
            if (pc_line_parse(layout, line, &sample) != PC_LINE_SAMPLE ||
                !confirm_layout(layout, head, digit_count_min))
                continue;
            /* Where every sample is "2,ADDRESS", the 2 is an event number. */
            const struct line_counts events = count_lines(&pipe_layout, head);
            if (column && separators[i] == ',' && !events.invalid &&
                events.valid > events.ignored && count_lines(layout, head).invalid)
                break;
            return true;
        }
    }
    *layout = pipe_layout;
    layout->names_pc = true;
    return pc_line_parse(layout, line, &sample) != PC_LINE_INVALID &&
           confirm_layout(layout, head, digit_count_min);
}

bool pc_layout_detect(struct bytes text, struct pc_layout *layout)
{
    enum { NAMED_COLUMN_DIGIT_COUNT_MIN = 6 };
    const struct bytes head = bytes_slice(text, 0, HEAD_BYTE_COUNT);
    if (!head.size || memchr(head.start, 0, head.size))
        return false;
    if (detect_marker(head, layout))
        return true;
    struct bytes rest = head, line;
    for (uint32_t title_count = 0; title_count < TITLE_LINE_COUNT_MAX && scan_line(&rest, &line);) {
        const struct bytes content = scan_trim(line);
        if (!content.size)
            continue;
        const size_t offset = (size_t)(line.start - head.start);
        for (size_t i = 0; i < ARRAY_SIZE(separators); i++) {
            *layout = (struct pc_layout){.separator = separators[i],
                                         .first_sample_offset = offset + line.size};
            /* "# pc count" would shift the columns by one. */
            if (!bytes_start_with(content, "# ") && parse_header(line, layout) &&
                confirm_layout(layout, head, NAMED_COLUMN_DIGIT_COUNT_MIN))
                return true;
        }
        if (content.start[0] == '#')
            continue;
        if (detect_bare_columns(head, line, offset, title_count++, layout))
            return true;
        /* A title does not start as a sample or a folded stack does. */
        if (pc_has_hex_prefix(content))
            break;
    }
    return false;
}

/* Whether a column named `name` identifies or times a sample, and so does not weigh it. */
static bool is_attribute_column(struct bytes name)
{
    static const char *const names[] = {"",    "#",   "t",   "ts",   "id",   "no",    "index",
                                        "idx", "seq", "cpu", "core", "hart", "delta", "sample",
                                        "lr",  "sp",  "tid", "task", "line", nullptr};
    static const char *const prefixes[] = {"time", "tick", "cycle", "thread"};
    name = strip_unit(name);
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (name.size >= strlen(prefixes[i]) &&
            strncasecmp((const char *)name.start, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return pc_cell_is_any_of(name, names);
}

pk_error *pc_layout_check_columns(const struct pc_layout *layout, struct bytes text)
{
    if (layout->syntax != PC_SYNTAX_COLUMNS || layout->count_column != NONE)
        return nullptr;
    struct bytes rest = bytes_from(text, layout->first_sample_offset), line = {};
    struct pc_sample sample;
    while (scan_line(&rest, &line) && pc_line_parse(layout, line, &sample) != PC_LINE_SAMPLE)
        continue;
    struct bytes names[PC_CELL_COUNT_MAX], cells[PC_CELL_COUNT_MAX];
    const uint32_t name_count = pc_line_split(layout->header, layout->separator, names);
    const uint32_t cell_count = pc_line_split(line, layout->separator, cells);
    uint64_t count;
    /* orbuculum's "DELTA,ADDRESS" has a comma. */
    if (!name_count && layout->separator != ',' && pc_cell_parse_count(cells[0], &count))
        return error_create(PK_ERROR_FORMAT,
                            "the number before the address in '%.*s' may be a sample count or a "
                            "time. Add a header line that names the columns 'count' or 'time', "
                            "and 'pc'",
                            BYTES_PRINTF(line));
    for (uint32_t index = 0; index < MIN(name_count, cell_count); index++)
        if (index != layout->address_column && !is_attribute_column(names[index]) &&
            pc_cell_parse_count(cells[index], &count))
            return error_create(PK_ERROR_FORMAT,
                                "column '%.*s' has integers, which may be sample counts. If they "
                                "are, name it 'count'; if each row is one sample, remove it",
                                BYTES_PRINTF(names[index]));
    return nullptr;
}
