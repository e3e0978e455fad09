/* One line of a list of PC samples. */
#pragma once

#include "bytes.h"

enum { PC_CELL_COUNT_MAX = 64 };

enum pc_syntax {
    PC_SYNTAX_COLUMNS,    /* every line is a sample */
    PC_SYNTAX_EVENT_PIPE, /* orbuculum: the event number, and an address in the last column */
    PC_SYNTAX_SWV_LOG,    /* STM32CubeIDE: an index, the packet type and its data */
    PC_SYNTAX_MARKER,     /* the address follows `marker`, and other lines are other events */
};

struct pc_layout {
    enum pc_syntax syntax;
    const char *writer;
    const char *marker;
    char separator;                        /* ' ' is any sequence of blanks */
    uint32_t address_column, count_column; /* `count_column` may be NONE */
    struct bytes header;                   /* the line that names the columns, if there is one */
    size_t first_sample_offset;
    bool is_decimal;        /* the writer prints addresses in decimal */
    bool is_hexadecimal;    /* an address in the first lines cannot be decimal */
    bool names_pc;          /* the text itself says that the addresses are program counters */
    bool counts_executions; /* the counts are exact, and not samples */
};

struct pc_sample {
    uint64_t address, count; /* the address of a sleeping core is 0 */
    struct bytes address_text;
};

enum pc_line_kind { PC_LINE_SAMPLE, PC_LINE_IGNORED, PC_LINE_INVALID };

/* Fills `cells`, trimmed and unquoted. Returns their number without the empty ones at the end. */
uint32_t pc_line_split(struct bytes line, char separator,
                       struct bytes cells[static PC_CELL_COUNT_MAX]);

/* Sets `*sample` for PC_LINE_SAMPLE. */
enum pc_line_kind pc_line_parse(const struct pc_layout *layout, struct bytes line,
                                struct pc_sample *sample);

/* The fast path of pc_line_parse(), for a sample without quotes or padding in the line that starts
 * at `cursor`. Returns the start of the next line, or nullptr if the line has another form. */
const uint8_t *pc_line_parse_common(const struct pc_layout *layout, const uint8_t *cursor,
                                    const uint8_t *end, struct pc_sample *sample);

/* Accepts an integer that is not negative, also with grouped digits or a zero fraction. */
bool pc_cell_parse_count(struct bytes cell, uint64_t *count);

/* Compares without regard to case. `names` ends with nullptr. */
bool pc_cell_is_any_of(struct bytes cell, const char *const *names);

static inline bool pc_has_hex_prefix(struct bytes text)
{
    return text.size > 2 && text.start[0] == '0' && (text.start[1] | 0x20) == 'x';
}
