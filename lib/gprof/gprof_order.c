/* Suggested link orders, of functions and of object files. */
#include "gprof_layout.h"

#include "link_order.h"
#include "scan.h"

static void write_line(struct out *out, const char *text)
{
    escape_terminal(out, bytes_of(text));
    out_char(out, '\n');
}

void gprof_write_function_order(struct gprof_page *layout)
{
    const struct view *view = &layout->gprof->view;
    index_vec rows = link_order(&layout->gprof->graph, &layout->page->arena);
    VEC_EACH (row, rows)
        if (row_is_entry(view, *row) && row_function(view, *row)->linkage != LINKAGE_NO_SYMBOL &&
            !strpbrk(row_symbol(view, *row), "@["))
            write_line(&layout->page->out, row_symbol(view, *row));
}

void gprof_write_file_order(struct gprof_page *layout, struct bytes map)
{
    struct arena *arena = &layout->page->arena;
    string_table files = {};
    number_map file_of_symbol = {};
    for (struct bytes rest = scan_without_mark(map), line; scan_line(&rest, &line);) {
        /* FILE:ADDRESS TYPE NAME, where a member of an archive is ARCHIVE:FILE. */
        const uint8_t *colon = memrchr(line.start, ':', line.size);
        size_t size = colon ? (size_t)(colon - line.start) : 0;
        string_id file = string_intern(arena, &files, bytes_slice(line, 0, size));
        line = bytes_from(line, size + 1);
        scan_word(&line);
        scan_word(&line);
        uint32_t *known = map_slot(arena, &file_of_symbol, hash_bytes(scan_trim(line)));
        *known = *known == NONE ? file : *known;
    }
    index_vec order = link_order(&layout->gprof->graph, arena);
    VEC_EACH (row, order)
        *row =
            map_get(&file_of_symbol, hash_bytes(bytes_of(row_symbol(&layout->gprof->view, *row))));
    for (string_id file = 1; file < files.count; file++)
        VEC_PUSH(arena, order, file);
    bool *written = NEW(arena, bool, files.count);
    VEC_EACH (file, order) {
        if (*file && *file < files.count && !written[*file]) {
            written[*file] = true;
            write_line(&layout->page->out, string_text(&files, *file));
        }
    }
}
