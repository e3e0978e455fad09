/* Working out a file's separator, header, decimal mark and time column from its first rows. */
#include "csv_log.h"

#include "scan.h"
#include <strings.h>

#define POWER_GADGET_TIME "Elapsed Time (sec)"
#define POWER_GADGET_CLOCK "RDTSC"

enum { HEAD_SIZE = 256 << 10, HEAD_ROWS = 400 };

struct head {
    struct arena *arena;
    VEC(struct csv_row) rows;
};

static pk_error *keep_row(void *context, const struct csv_row *row)
{
    struct head *head = context;
    if (head->rows.count == HEAD_ROWS)
        return error_create(PK_ERROR_LIMIT, "enough rows");
    struct bytes *cells = NEW(head->arena, struct bytes, row->count);
    for (uint32_t i = 0; i < row->count; i++)
        cells[i] = bytes_of(arena_copy(head->arena, row->cells[i].start, row->cells[i].size));
    VEC_PUSH(head->arena, head->rows, {cells, row->count, row->line});
    return nullptr;
}

/* A number, with nothing after it but what may be a unit. */
static bool reads_as_number(struct bytes cell, char mark, double *value)
{
    enum { UNIT_SIZE_MAX = 7 };
    if (!cell_number(&cell, mark, value) || cell.size > UNIT_SIZE_MAX)
        return false;
    for (size_t i = 0; i < cell.size; i++)
        if (strchr("0123456789.,:;-", cell.start[i]))
            return false;
    return true;
}

static bool is_number(struct bytes cell)
{
    double value;
    return reads_as_number(cell, '.', &value) || reads_as_number(cell, ',', &value);
}

static bool is_value(struct bytes cell)
{
    struct moment moment;
    return is_number(cell) || cell_moment(cell, &moment);
}

static uint32_t count_values(const struct csv_row *row)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < row->count; i++)
        count += is_value(row->cells[i]);
    return count;
}

/* A few columns may be named by a number, as a core or a supply rail is. */
static bool may_be_header(const struct csv_row *row)
{
    uint32_t named = 0, first = 0;
    for (uint32_t i = 0; i < row->count; i++)
        named += row->cells[i].size != 0;
    while (first + 1 < row->count && !row->cells[first].size)
        first++;
    return named >= 2 && !is_value(row->cells[first]);
}

enum likeness { UNLIKE_TIME, MENTIONS_TIME, IS_TIME };

static bool same_name(struct bytes a, struct bytes b)
{
    return a.size == b.size &&
           strncasecmp((const char *)a.start, (const char *)b.start, a.size) == 0;
}

static bool has_cell(const struct csv_row *row, const char *text)
{
    for (uint32_t i = 0; i < row->count; i++)
        if (same_name(row->cells[i], bytes_of(text)))
            return true;
    return false;
}

static bool is_one_of(struct bytes word, const char *words)
{
    for (struct bytes rest = bytes_of(words), each; (each = scan_word(&rest)).size;)
        if (same_name(each, word))
            return true;
    return false;
}

/* Takes the next run of letters, of which a capital after a small letter starts another. */
static struct bytes scan_letters(struct bytes *text)
{
    while (text->size && (text->start[0] | 0x20U) - 'a' >= 26)
        *text = bytes_from(*text, 1);
    size_t size = 0;
    while (size < text->size && (text->start[size] | 0x20U) - 'a' < 26 &&
           !(size && text->start[size] < 'a' && text->start[size - 1] >= 'a'))
        size++;
    struct bytes word = bytes_slice(*text, 0, size);
    *text = bytes_from(*text, size);
    return word;
}

static enum likeness time_likeness(struct bytes name)
{
    struct bytes unit, title = name_split_unit(name, &unit);
    if (is_one_of(title, "t ts") || unit_nanoseconds(title) == 1000000000 ||
        is_one_of(title, "ms millis milliseconds"))
        return IS_TIME;
    bool has_time = false, has_more = false;
    for (struct bytes word; (word = scan_letters(&title)).size;) {
        bool is_time = is_one_of(word, "time timestamp datetime elapsed epoch uptime");
        has_time |= is_time;
        has_more |= !is_time && !unit_nanoseconds(word) &&
                    !is_one_of(word, "stamp date and system unix utc local relative sample in");
    }
    return !has_time ? UNLIKE_TIME : has_more ? MENTIONS_TIME : IS_TIME;
}

static bool names_time(const struct csv_row *row)
{
    for (uint32_t i = 0; i < row->count; i++)
        if (time_likeness(row->cells[i]))
            return true;
    return false;
}

/* The header is the row above the first two of values. Titles and notes may come before it. */
static uint32_t find_header(const struct head *head)
{
    const struct csv_row *rows = head->rows.at;
    uint32_t without_time = NONE;
    for (uint32_t i = 0; i + 1 < head->rows.count; i++) {
        if (!may_be_header(&rows[i]) || !count_values(&rows[i + 1]))
            continue;
        bool above_units = i && may_be_header(&rows[i - 1]) && names_time(&rows[i - 1]) &&
                           !count_values(&rows[i - 1]) && !count_values(&rows[i]);
        if ((names_time(&rows[i]) || above_units) &&
            (!count_values(&rows[i]) || !may_be_header(&rows[i + 1])))
            return i;
        if (without_time == NONE && !count_values(&rows[i]) && count_values(&rows[i + 1]) >= 2)
            without_time = i;
    }
    return without_time;
}

static bool has_units(const struct csv_row *names, const struct csv_row *units)
{
    for (uint32_t i = 0; may_be_header(names) && i < names->count; i++) {
        struct bytes unit = i < units->count ? units->cells[i] : bytes_of("");
        if (time_likeness(names->cells[i]) && names->count >= units->count)
            return unit_nanoseconds(unit) || !time_likeness(unit);
    }
    return false;
}

static void add_column(struct arena *arena, struct csv_layout *layout, struct bytes name,
                       struct bytes stated_unit)
{
    struct bytes unit;
    bool is_stated = !cell_is_missing(stated_unit);
    name_split_unit(is_stated ? stated_unit : name, &unit);
    if (is_stated && !unit.size)
        unit = stated_unit;
    else if (!is_stated && bytes_equal(unit, "MW") &&
             name.start[name.size - 1] == 'W') /* as in POWER_MW */
        unit = bytes_of("mW");
    VEC_PUSH(arena, layout->columns,
             {arena_copy(arena, name.start, name.size), arena_copy(arena, unit.start, unit.size)});
}

static void name_columns(struct arena *arena, const struct head *head, uint32_t header,
                         struct csv_layout *layout)
{
    const struct csv_row *names = &head->rows.at[header], *units = nullptr;
    layout->header_line = names->line;
    if (header && !count_values(names - 1) && has_units(names - 1, names) &&
        (!names_time(names) || names->count == names[-1].count))
        units = names--;
    layout->is_power_gadget =
        has_cell(names, POWER_GADGET_CLOCK) && has_cell(names, POWER_GADGET_TIME);
    for (uint32_t i = 0; i < names->count; i++) {
        struct bytes name = names->cells[i];
        if (!i && scan_literal(&name, "#"))
            scan_blanks(&name);
        /* On Linux, Power Gadget forgets the comma before this name. */
        const char *joint = strstr((const char *)name.start, ")DRAM Power");
        if (layout->is_power_gadget && joint) {
            size_t size = (size_t)(joint + 1 - (const char *)name.start);
            add_column(arena, layout, bytes_slice(name, 0, size), bytes_of(""));
            name = bytes_from(name, size);
        }
        add_column(arena, layout, name, units && i < units->count ? units->cells[i] : bytes_of(""));
    }
}

/* How many numbers only a decimal point reads, and how many only a decimal comma. */
struct votes {
    uint32_t point, comma;
    const char *doubtful[2]; /* one that both read, with a point in it and with a comma */
    size_t doubtful_line[2];
};

static void vote(struct votes *votes, struct bytes cell, size_t line)
{
    double with_point, with_comma;
    bool point = reads_as_number(cell, '.', &with_point);
    bool comma = reads_as_number(cell, ',', &with_comma);
    votes->point += point && !comma;
    votes->comma += comma && !point;
    bool has_comma = memchr(cell.start, ',', cell.size);
    if (point && comma && with_point != with_comma && !votes->doubtful[has_comma]) {
        votes->doubtful[has_comma] = (const char *)cell.start;
        votes->doubtful_line[has_comma] = line;
    }
}

/* Semicolons go with decimal commas, and other separators with points. Without any number that
 * proves it, a file that seems to have it the other way is doubtful. */
static void choose_decimal_mark(const struct votes *votes, struct csv_layout *layout)
{
    bool comma_is_usual = layout->separator == ';';
    bool is_comma = votes->point == votes->comma ? comma_is_usual : votes->comma > votes->point;
    layout->decimal_mark = is_comma ? ',' : '.';
    if (!votes->point && !votes->comma && !layout->is_power_gadget) {
        layout->doubtful_number = votes->doubtful[!comma_is_usual];
        layout->doubtful_line = votes->doubtful_line[!comma_is_usual];
    }
}

static void study_values(const struct head *head, uint32_t first, struct csv_layout *layout)
{
    SCRATCH(scratch);
    struct votes votes = {};
    int *balance = NEW(&scratch, int, layout->columns.count); /* of numbers over texts */
    for (const struct csv_row *row = head->rows.at + first; row < head->rows.at + head->rows.count;
         row++) {
        for (uint32_t i = 0; row->count > 1 && i < MIN(row->count, layout->columns.count); i++) {
            vote(&votes, row->cells[i], row->line);
            if (!cell_is_missing(row->cells[i]))
                balance[i] += is_number(row->cells[i]) ? 4 : -1;
        }
    }
    VEC_EACH (column, layout->columns)
        column->is_counter =
            balance[column - layout->columns.at] >= 0 &&
            !(layout->is_power_gadget && strcasecmp(column->name, POWER_GADGET_CLOCK) == 0);
    choose_decimal_mark(&votes, layout);
}

static bool has_time_column(const struct csv_layout *layout)
{
    VEC_EACH (column, layout->columns)
        if (time_likeness(bytes_of(column->name)))
            return true;
    return false;
}

bool csv_layout_find(struct arena *arena, struct bytes text, struct csv_layout *layout)
{
    struct bytes start = bytes_slice(text, 0, HEAD_SIZE);
    *layout = (struct csv_layout){};
    if (memchr(start.start, 0, MIN(start.size, 512)))
        return false;
    /* A comma may also be in the names and numbers of a file that has another separator. */
    for (const char *separator = "\t;|,"; *separator && !has_time_column(layout); separator++) {
        struct head head = {arena};
        if (memchr(start.start, *separator, start.size))
            pk_error_destroy(csv_each_row(start, *separator, 1, keep_row, &head));
        uint32_t header = find_header(&head);
        if (header >= head.rows.count)
            continue;
        struct csv_layout found = {.separator = *separator};
        name_columns(arena, &head, header, &found);
        study_values(&head, header + 1, &found);
        if (!layout->columns.count || has_time_column(&found))
            *layout = found;
    }
    return layout->columns.count;
}

static int64_t column_unit_ns(const struct csv_column *column)
{
    int64_t unit_ns = unit_nanoseconds(bytes_of(column->unit));
    for (struct bytes name = bytes_of(column->name), word; !unit_ns && name.size;)
        if ((word = scan_letters(&name)).size)
            unit_ns = unit_nanoseconds(word);
    return unit_ns;
}

static const char *list_columns(struct arena *arena, const struct csv_layout *layout,
                                enum likeness least)
{
    enum { LISTED = 12 };
    const char *list = "";
    unsigned count = 0;
    VEC_EACH (column, layout->columns)
        if (time_likeness(bytes_of(column->name)) >= least && count++ < LISTED)
            list = arena_printf(arena, "%s%s'%s'", list, *list ? ", " : "", column->name);
    return count > LISTED ? arena_printf(arena, "%s, ...", list) : list;
}

/* The name may be given with or without its unit, or with a unit that the file leaves out. */
static pk_error *find_wanted(const struct csv_layout *layout, const char *wanted,
                             struct time_column *time)
{
    struct bytes name = scan_trim(bytes_of(wanted)), unit, own_unit;
    struct bytes title = name_split_unit(name, &unit);
    for (unsigned attempt = 0; attempt < 3; attempt++) {
        VEC_EACH (column, layout->columns) {
            struct bytes own = bytes_of(column->name), own_title = name_split_unit(own, &own_unit);
            if (attempt == 0   ? same_name(name, own)
                : attempt == 1 ? same_name(name, own_title)
                               : same_name(title, own) && unit_nanoseconds(unit)) {
                *time = (struct time_column){(uint32_t)(column - layout->columns.at),
                                             attempt == 2 ? unit_nanoseconds(unit)
                                                          : column_unit_ns(column)};
                return nullptr;
            }
        }
    }
    SCRATCH(scratch);
    return error_create(PK_ERROR_MISMATCH, "line %zu: no column is named '%s'. They are: %s",
                        layout->header_line, wanted, list_columns(&scratch, layout, UNLIKE_TIME));
}

pk_error *csv_time_column(const struct csv_layout *layout, const char *wanted,
                          struct time_column *time)
{
    /* Power Gadget's is known, so the user's choice can be meant for another of the inputs. */
    if (layout->is_power_gadget)
        wanted = POWER_GADGET_TIME;
    if (wanted)
        return find_wanted(layout, wanted, time);
    enum likeness best = MENTIONS_TIME;
    uint32_t count = 0;
    VEC_EACH (column, layout->columns) {
        enum likeness likeness = time_likeness(bytes_of(column->name));
        if (likeness < best)
            continue;
        count = likeness > best ? 1 : count + 1;
        best = likeness;
        *time = (struct time_column){(uint32_t)(column - layout->columns.at),
                                     column_unit_ns(column), likeness == MENTIONS_TIME};
    }
    SCRATCH(scratch);
    if (count == 1)
        return nullptr;
    return error_create(PK_ERROR_MISMATCH, "line %zu: %s: %s. Choose with --time-column NAME",
                        layout->header_line,
                        count ? "more than one column may be the time"
                              : "no column's name says that it is the time",
                        list_columns(&scratch, layout, count ? best : UNLIKE_TIME));
}
