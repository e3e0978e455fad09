#include "pc_line.h"

#include "csv/csv_log.h"
#include "scan.h"
#include <math.h>
#include <strings.h>

/* Reads hexadecimal digits from `cursor` up to `end` or another character, and returns the position
 * after them. `*value` is valid for at most 16 digits. */
static inline const uint8_t *read_hex_digits(const uint8_t *cursor, const uint8_t *end,
                                             uint64_t *value)
{
    /* A table, since a branch between digits and letters is mispredicted. Entries are 1 higher. */
    static const uint8_t digits[256] = {['0'] = 1,  2,  3,  4,  5,  6,  7,          8,  9,  10, /**/
                                        ['A'] = 11, 12, 13, 14, 15, 16, ['a'] = 11, 12, 13, 14,
                                        15,         16};
    uint64_t number = 0;
    for (; cursor < end && digits[*cursor]; cursor++)
        number = number * 16 + digits[*cursor] - 1;
    *value = number;
    return cursor;
}

static inline struct bytes trim_cell(struct bytes cell)
{
    return cell.size && (cell.start[0] <= ' ' || cell.start[cell.size - 1] <= ' ') ? scan_trim(cell)
                                                                                   : cell;
}

/* Takes a quoted cell, in which "" is a quote, off the front of `line`. */
static struct bytes take_quoted_cell(struct bytes *line)
{
    size_t end = 1;
    while (end < line->size &&
           (line->start[end] != '"' || bytes_start_with(bytes_from(*line, end), "\"\"")))
        end += line->start[end] == '"' ? 2 : 1;
    struct bytes cell = bytes_slice(*line, 1, end - 1);
    *line = bytes_from(*line, end + 1);
    return cell;
}

/* csv_each_row() copies every cell, which is too slow for millions of rows. */
uint32_t pc_line_split(struct bytes line, char separator,
                       struct bytes cells[static PC_CELL_COUNT_MAX])
{
    uint32_t cell_count = 0;
    for (uint32_t index = 0; line.size && index < PC_CELL_COUNT_MAX; index++) {
        if (separator == ' ') {
            cells[index] = scan_word(&line);
        } else if (line.start[0] == '"') {
            cells[index] = trim_cell(take_quoted_cell(&line));
            scan_until(&line, separator);
        } else {
            cells[index] = trim_cell(scan_until(&line, separator));
        }
        cell_count = cells[index].size ? index + 1 : cell_count;
    }
    return cell_count;
}

bool pc_cell_is_any_of(struct bytes cell, const char *const *names)
{
    for (; *names; names++)
        if (cell.size == strlen(*names) &&
            strncasecmp((const char *)cell.start, *names, cell.size) == 0)
            return true;
    return false;
}

/* Returns -1 unless `cell` is a count with the decimal mark `mark`. */
static double parse_formatted_count(struct bytes cell, char mark)
{
    double value;
    return cell_number(&cell, mark, &value) && !cell.size && value >= 0 && value < 0x1p63 &&
                   value == floor(value)
               ? value
               : -1;
}

bool pc_cell_parse_count(struct bytes cell, uint64_t *count)
{
    struct bytes rest = cell;
    if (scan_decimal(&rest, count) && !rest.size)
        return *count <= INT64_MAX;
    /* Before an exponent, digits are not grouped. */
    const bool has_exponent = bytes_contain(cell, "E") || bytes_contain(cell, "e");
    const bool has_comma = bytes_contain(cell, ",");
    const double with_point = has_exponent && has_comma ? -1 : parse_formatted_count(cell, '.');
    const double with_comma = has_exponent && !has_comma ? -1 : parse_formatted_count(cell, ',');
    *count = (uint64_t)MAX(MAX(with_point, with_comma), 0);
    /* "1.000" is ambiguous. */
    return with_point == with_comma ? with_point >= 0 : with_point < 0 || with_comma < 0;
}

static enum pc_line_kind parse_address(const struct pc_layout *layout, struct bytes text,
                                       struct pc_sample *sample)
{
    static const char *const sleep_names[] = {"**SLEEP**", "sleep", "sleeping", "idle",
                                              "[idle]",    "None",  nullptr};
    sample->address_text = text;
    if (layout->is_decimal) {
        struct bytes rest = text;
        if (scan_decimal(&rest, &sample->address) && !rest.size)
            return PC_LINE_SAMPLE;
    } else if (text.size) {
        const uint8_t *start = text.start + (pc_has_hex_prefix(text) ? 2 : 0);
        const uint8_t *end = text.start + text.size;
        if (end - start <= 16 && read_hex_digits(start, end, &sample->address) == end)
            return PC_LINE_SAMPLE;
    }
    sample->address = 0;
    return pc_cell_is_any_of(text, sleep_names) ? PC_LINE_SAMPLE : PC_LINE_INVALID;
}

static enum pc_line_kind parse_marked_line(const struct pc_layout *layout, struct bytes line,
                                           struct pc_sample *sample)
{
    const size_t marker_size = strlen(layout->marker);
    const uint8_t *marker =
        line.size ? memmem(line.start, line.size, layout->marker, marker_size) : nullptr;
    if (!marker)
        return PC_LINE_IGNORED;
    line = bytes_from(line, (size_t)(marker - line.start) + marker_size);
    if (layout->is_decimal && scan_literal(&line, "Some("))
        return parse_address(layout, scan_until(&line, ')'), sample);
    return parse_address(layout, trim_cell(scan_until(&line, ' ')), sample);
}

static bool is_header_line(const struct pc_layout *layout, struct bytes line)
{
    line = scan_without_mark(line);
    return layout->header.size && line.size == layout->header.size &&
           memcmp(line.start, layout->header.start, line.size) == 0;
}

/* Without a header the count is optional, and there are no other columns. */
static inline bool has_expected_columns(const struct pc_layout *layout, uint32_t cell_count)
{
    return layout->address_column < cell_count &&
           (layout->header.size ? layout->count_column == NONE || layout->count_column < cell_count
                                : cell_count <= 2);
}

static enum pc_line_kind parse_columns(const struct pc_layout *layout, const struct bytes *cells,
                                       uint32_t cell_count, struct pc_sample *sample)
{
    const bool has_count = layout->count_column < cell_count;
    if (layout->counts_executions && !(has_count && cells[layout->count_column].size))
        return PC_LINE_IGNORED;
    if (!has_expected_columns(layout, cell_count) ||
        (has_count && !pc_cell_parse_count(cells[layout->count_column], &sample->count)))
        return PC_LINE_INVALID;
    return parse_address(layout, cells[layout->address_column], sample);
}

enum pc_line_kind pc_line_parse(const struct pc_layout *layout, struct bytes line,
                                struct pc_sample *sample)
{
    static const char *const packet_types[] = {"PC Sample", "PC Sampling", "Periodic PC", nullptr};
    sample->count = 1;
    if (layout->syntax == PC_SYNTAX_MARKER)
        return parse_marked_line(layout, line, sample);
    struct bytes cells[PC_CELL_COUNT_MAX];
    const uint32_t cell_count = pc_line_split(line, layout->separator, cells);
    if (!cell_count || bytes_start_with(cells[0], "#"))
        return PC_LINE_IGNORED;
    if (layout->syntax == PC_SYNTAX_EVENT_PIPE) {
        uint64_t event;
        if (cell_count < 2 || !pc_cell_parse_count(cells[0], &event))
            return PC_LINE_INVALID;
        return event != 2       ? PC_LINE_IGNORED
               : cell_count > 3 ? PC_LINE_INVALID
                                : parse_address(layout, cells[cell_count - 1], sample);
    }
    if (layout->syntax == PC_SYNTAX_SWV_LOG)
        return cell_count < 3 || !pc_cell_is_any_of(cells[1], packet_types)
                   ? PC_LINE_IGNORED
                   : parse_address(layout, cells[2], sample);
    const enum pc_line_kind kind = parse_columns(layout, cells, cell_count, sample);
    return kind == PC_LINE_INVALID && is_header_line(layout, line) ? PC_LINE_IGNORED : kind;
}

/* The functions below return the position after what they read, or nullptr. */

static inline const uint8_t *read_address(const uint8_t *cursor, const uint8_t *end,
                                          uint64_t *address)
{
    cursor += pc_has_hex_prefix((struct bytes){cursor, (size_t)(end - cursor)}) ? 2 : 0;
    const uint8_t *next = read_hex_digits(cursor, end, address);
    return next > cursor && next - cursor <= 16 ? next : nullptr;
}

static inline const uint8_t *read_decimal(const uint8_t *cursor, const uint8_t *end,
                                          uint64_t *value)
{
    const uint8_t *next = cursor;
    uint64_t number = 0;
    for (; next < end && *next - (unsigned)'0' <= 9; next++)
        number = number * 10 + *next - '0';
    *value = number;
    return next > cursor && next - cursor <= 18 ? next : nullptr;
}

/* Stops at `delimiter`, and at any blank, control character, quote or #. */
static inline const uint8_t *skip_plain_cell(const uint8_t *cursor, const uint8_t *end,
                                             char delimiter)
{
    const uint8_t *next = cursor;
    while (next < end && *next > '#' && *next != (uint8_t)delimiter)
        next++;
    return next > cursor ? next : nullptr;
}

static inline const uint8_t *skip_literal(const uint8_t *cursor, const uint8_t *end,
                                          const char *literal)
{
    const size_t size = strlen(literal);
    return cursor && (size_t)(end - cursor) >= size && memcmp(cursor, literal, size) == 0
               ? cursor + size
               : nullptr;
}

static inline const uint8_t *read_common_columns(const struct pc_layout *layout,
                                                 const uint8_t *cursor, const uint8_t *end,
                                                 struct pc_sample *sample)
{
    uint32_t column = 0;
    for (;; column++, cursor++) {
        cursor = column == layout->address_column ? read_address(cursor, end, &sample->address)
                 : column == layout->count_column ? read_decimal(cursor, end, &sample->count)
                                                  : skip_plain_cell(cursor, end, layout->separator);
        if (!cursor || cursor == end || *cursor != (uint8_t)layout->separator)
            break;
    }
    return has_expected_columns(layout, column + 1) ? cursor : nullptr;
}

static inline const uint8_t *read_common_marked_line(const struct pc_layout *layout,
                                                     const uint8_t *cursor, const uint8_t *end,
                                                     struct pc_sample *sample)
{
    if (*cursor == '[') /* a timestamp */
        cursor = skip_literal(skip_plain_cell(cursor, end, ' '), end, " ");
    cursor = skip_literal(cursor, end, layout->marker);
    if (!layout->is_decimal)
        return cursor ? read_address(cursor, end, &sample->address) : nullptr;
    cursor = skip_literal(cursor, end, "Some(");
    return cursor ? skip_literal(read_decimal(cursor, end, &sample->address), end, ") }") : nullptr;
}

static inline const uint8_t *read_common_event(const uint8_t *cursor, const uint8_t *end,
                                               struct pc_sample *sample)
{
    cursor = skip_literal(cursor, end, "2,");
    cursor = cursor ? skip_literal(skip_plain_cell(cursor, end, ','), end, ",") : nullptr;
    return cursor ? read_address(cursor, end, &sample->address) : nullptr;
}

const uint8_t *pc_line_parse_common(const struct pc_layout *layout, const uint8_t *cursor,
                                    const uint8_t *end, struct pc_sample *sample)
{
    if (cursor == end || layout->syntax == PC_SYNTAX_SWV_LOG)
        return nullptr;
    sample->count = 1;
    cursor = layout->syntax == PC_SYNTAX_COLUMNS ? read_common_columns(layout, cursor, end, sample)
             : layout->syntax == PC_SYNTAX_MARKER
                 ? read_common_marked_line(layout, cursor, end, sample)
                 : read_common_event(cursor, end, sample);
    if (!cursor || end - cursor < 2)
        return nullptr;
    cursor += *cursor == '\r';
    return *cursor == '\n' ? cursor + 1 : nullptr;
}
