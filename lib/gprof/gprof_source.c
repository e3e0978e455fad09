/* Execution counts, as a list and in the margin of the source. */
#include "gprof_layout.h"

#include "file.h"
#include "number.h"
#include "symspec.h"
#include <unistd.h>

enum { MARGIN = 16 };

static uint64_t address_of(const struct view *view, uint32_t row)
{
    return row_is_entry(view, row) ? row_function(view, row)->address : view->rows.at[row].address;
}

static int compare_places(const void *context, uint32_t a, uint32_t b)
{
    const struct view *view = context;
    int order = row_file(view, a) == row_file(view, b)
                    ? 0
                    : strcmp(profile_get_text(view->profile, row_file(view, a)),
                             profile_get_text(view->profile, row_file(view, b)));
    order = order ? order : ORDER(row_line(view, a), row_line(view, b));
    return order ? order : ORDER(address_of(view, a), address_of(view, b));
}

static void write_count_line(struct gprof_page *layout, uint32_t row, uint64_t address,
                             int64_t count)
{
    const struct view *view = &layout->gprof->view;
    struct out *out = &layout->page->out;
    if (!count && !layout->gprof->options->unused_functions)
        return;
    string_id file = row_file(view, row);
    escape_terminal(out, bytes_of(file ? profile_get_text(view->profile, file) : "<unknown>"));
    out_printf(out, ":%" PRIu32 ": (", row_line(view, row));
    escape_terminal(out, bytes_of(row_symbol(view, row)));
    out_printf(out, ":0x%" PRIx64 ") %" PRId64 " executions\n", address, count);
}

void gprof_write_counts(struct gprof_page *layout)
{
    const struct gprof_view *gprof = layout->gprof;
    const struct groups *blocks = &gprof->row_blocks;
    index_vec rows = {};
    for (uint32_t row = 0; row < gprof->view.rows.count; row++)
        if (selection_has(&gprof->selections[PK_SYMSPEC_COUNTS], row))
            VEC_PUSH(&layout->page->arena, rows, row);
    sort_ids(rows.at, rows.count, compare_places, &gprof->view);
    gprof_begin_section(layout);
    VEC_EACH (row, rows) {
        write_count_line(layout, *row, address_of(&gprof->view, *row),
                         gprof->graph.nodes.at[*row].calls);
        for (uint32_t i = blocks->start[*row]; i < blocks->start[*row + 1]; i++)
            write_count_line(layout, *row, gprof->blocks.at[blocks->members[i]].address,
                             gprof->blocks.at[blocks->members[i]].count);
    }
}

static bool is_annotated(const struct gprof_view *gprof, uint32_t row)
{
    return row_line(&gprof->view, row) && selection_has(&gprof->selections[PK_SYMSPEC_SOURCE], row);
}

number_map gprof_source_files(const struct gprof_view *gprof, const index_vec *listed,
                              struct arena *arena)
{
    const struct view *view = &gprof->view;
    number_map mentioned = {}, files = {};
    VEC_EACH (location, *listed)
        map_slot(arena, &mentioned, row_file(view, view_outer_row(view, *location)));
    for (uint32_t row = 0; row < view->rows.count; row++) {
        bool ran = gprof->graph.nodes.at[row].calls ||
                   gprof->row_blocks.start[row] != gprof->row_blocks.start[row + 1];
        if (is_annotated(gprof, row) && (ran || gprof->options->unused_functions))
            *map_slot(arena, &mentioned, row_file(view, row)) = view->rows.at[row].function;
    }
    for (uint32_t i = mentioned.count; i--;)
        if (mentioned.at[i].value != NONE)
            *map_slot(arena, &files, mentioned.at[i].key) = mentioned.at[i].value;
    return files;
}

/* All that starts on one source line. */
struct line_counts {
    bool has_code, is_entry;
    int64_t calls;
    index_vec blocks;
};

struct annotation {
    const struct gprof_view *gprof;
    struct out *out;
    struct arena arena;
    VEC(struct line_counts) lines; /* by line */
    int64_t last_count;
    uint32_t marked;
};

static void gather(struct annotation *a, const uint32_t *rows, uint32_t count, uint32_t line_count)
{
    const struct gprof_view *gprof = a->gprof;
    for (const uint32_t *row = rows; count--; row++) {
        uint32_t line = row_line(&gprof->view, *row);
        if (line > line_count)
            continue;
        VEC_EXTEND(&a->arena, a->lines, (size_t)line + 1);
        struct line_counts *counts = &a->lines.at[line];
        counts->has_code = true;
        counts->is_entry |= row_is_entry(&gprof->view, *row);
        counts->calls = add_saturating(counts->calls, gprof->graph.nodes.at[*row].calls);
        uint32_t first = gprof->row_blocks.start[*row];
        VEC_APPEND(&a->arena, counts->blocks, gprof->row_blocks.members + first,
                   gprof->row_blocks.start[*row + 1] - first);
    }
}

static void write_margin(struct annotation *a, const struct line_counts *line)
{
    const pk_gprof_options *options = a->gprof->options;
    OUT_TO_MEMORY(text);
    int64_t sum = 0;
    for (uint32_t i = !line->is_entry; i <= line->blocks.count; i++) {
        int64_t count = i ? a->gprof->blocks.at[line->blocks.at[i - 1]].count : line->calls;
        if (!text.size || count != a->last_count || options->all_lines)
            out_printf(&text, "%s%" PRId64, text.size ? "," : "", count);
        sum = add_saturating(sum, a->last_count = count);
    }
    if (!text.size && options->all_lines && line->has_code)
        out_integer(&text, sum = a->last_count, 0);
    if (!text.size) {
        out_repeat(a->out, ' ', MARGIN);
        return;
    }
    a->marked++;
    out_padded(a->out, sum < options->min_count ? "#####" : (const char *)out_contents(&text).start,
               MARGIN - 4);
    out_text(a->out, " -> ");
}

static int compare_calls(const void *context, uint32_t a, uint32_t b)
{
    const struct line_counts *lines = context;
    return ORDER(lines[b].calls, lines[a].calls);
}

static void write_summary(struct annotation *a)
{
    index_vec lines = {};
    int64_t total = 0;
    for (uint32_t line = 0; line < a->lines.count; line++) {
        if (a->lines.at[line].has_code)
            VEC_PUSH(&a->arena, lines, line);
        total = add_saturating(total, a->lines.at[line].calls);
    }
    unsigned length = a->gprof->options->table_length;
    sort_ids(lines.at, lines.count, compare_calls, a->lines.at);
    if (length)
        out_printf(a->out, "\n\nTop %u Lines:\n\n     Line      Count\n\n", length);
    for (uint32_t i = 0; i < MIN(length, lines.count) && a->lines.at[lines.at[i]].calls; i++)
        out_printf(a->out, "%9" PRIu32 " %10" PRId64 "\n", lines.at[i],
                   a->lines.at[lines.at[i]].calls);
    out_printf(a->out,
               "\nExecution Summary:\n\n%9" PRIu32 "   Executable lines in this file\n%9" PRIu32
               "   Lines executed\n"
               "%9s   Percent of the file executed\n\n%9" PRId64
               "   Total number of line executions\n"
               "%9s   Average executions per line\n",
               lines.count, a->marked,
               number_fixed(lines.count ? 100.0 * a->marked / lines.count : 100, 2).text, total,
               number_fixed(lines.count ? (double)total / lines.count : 0, 2).text);
}

static bool is_valid_utf8(const struct source_file *file)
{
    VEC_EACH (line, file->lines)
        for (struct bytes rest = *line; rest.size;)
            if (utf8_next(&rest) < 0)
                return false;
    return true;
}

static bool is_copied_verbatim(uint8_t byte, bool copies_non_ascii)
{
    return byte == '\t' || byte == '\f' || (byte >= 0x80 && copies_non_ascii);
}

/* Tabs and form feeds stay, as in gprof; other control characters are escaped. */
static void write_source_line(struct out *out, struct bytes line, bool copies_non_ascii)
{
    while (line.size) {
        size_t size = 0;
        while (size < line.size && !is_copied_verbatim(line.start[size], copies_non_ascii))
            size++;
        escape_terminal(out, bytes_slice(line, 0, size));
        out_write(out, line.start + size, size < line.size);
        line = bytes_from(line, size + 1);
    }
    out_char(out, '\n');
}

static void annotate_file(const struct gprof_view *gprof, struct out *out,
                          const struct source_file *file, const uint32_t *rows, uint32_t count)
{
    static const struct line_counts no_code = {};
    struct annotation a = {gprof, out};
    ARENA_GUARD(&a.arena);
    gather(&a, rows, count, file->lines.count);
    /* Text in a legacy encoding is for the reader to decode. In a terminal its bytes could be C1
     * control characters. */
    const bool copies_non_ascii = !isatty(fileno(out->stream)) && !is_valid_utf8(file);
    for (uint32_t line = 1; line <= file->lines.count; line++) {
        write_margin(&a, line < a.lines.count ? &a.lines.at[line] : &no_code);
        write_source_line(out, file->lines.at[line - 1], copies_non_ascii);
    }
    write_summary(&a);
}

pk_error *gprof_write_source(struct gprof_page *layout, const struct code_listing *listing)
{
    const struct gprof_view *gprof = layout->gprof;
    const struct view *view = &gprof->view;
    struct page *page = layout->page;
    uint32_t *file_of = arena_indexes(&page->arena, view->rows.count);
    for (uint32_t row = 0; row < view->rows.count; row++)
        if (is_annotated(gprof, row))
            file_of[row] =
                TABLE_FIND(listing->files, &(string_id){row_file(view, row)}, sizeof(string_id));
    struct groups rows =
        group_by(&page->arena, file_of, sizeof *file_of, view->rows.count, listing->files.count);
    for (uint32_t id = 0, written = 0; id < listing->files.count; id++) {
        const struct source_file *file = &listing->files.at[id];
        const char *path = profile_get_text(view->profile, file->path);
        if (file->state != SOURCE_FOUND)
            page_warn(page,
                      file->found ? "`%s' may have changed since the build"
                                  : "could not locate `%s'; give -I DIR",
                      path);
        if (!file->found)
            continue;
        CLEANUP(out_deinit) struct out separate = {};
        struct out *out = gprof->options->separate_files ? &separate : &page->out;
        if (out == &separate) {
            TRY(out_open(out, arena_printf(&page->arena, "./%s-ann", path_base(path)), nullptr));
        } else {
            out_repeat(out, '\n', written++ > 0);
            gprof_begin_section(layout);
            out_text(out, "*** File ");
            escape_terminal(out, bytes_of(path));
            out_text(out, ":\n");
        }
        annotate_file(gprof, out, file, rows.members + rows.start[id],
                      rows.start[id + 1] - rows.start[id]);
        if (out == &separate)
            TRY(out_close(out, nullptr));
    }
    return nullptr;
}
