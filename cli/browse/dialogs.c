#include "dialogs.h"

#include "progress_line.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void erase_last_character(char *text)
{
    char *last = text;
    for (char *next = text; *next; next += MAX(mblen(next, MB_LEN_MAX), 1))
        last = next;
    *last = '\0';
}

static void append_character(char *text, int code)
{
    char bytes[MB_LEN_MAX];
    const size_t size = wcrtomb(bytes, code, &(mbstate_t){}), used_size = strlen(text);
    if (size <= MB_LEN_MAX && used_size + size < INPUT_SIZE)
        *(char *)mempcpy(text + used_size, bytes, size) = '\0';
}

bool run_prompt(const char *label, char text[static INPUT_SIZE],
                void (*redraw)(void *context, const char *text), void *context)
{
    enum { CONTROL_U = 'U' - '@' };
    for (;;) {
        redraw(context, text);
        draw_blank(LINES - 1, 0, COLS, STYLE_PLAIN);
        const int x = draw_text(LINES - 1, 0, COLS, STYLE_TITLE, label);
        const int width = measure_text(text), scroll = MAX(x + width + 2 - COLS, 0);
        draw_code(LINES - 1, x, COLS, STYLE_PLAIN, text, scroll);
        draw_blank(LINES - 1, x + width - scroll, 1, STYLE_CURSOR);
        const int key = terminal_read_key();
        if (key == INPUT_ENTER || key == INPUT_ESCAPE || key == INPUT_END)
            return key == INPUT_ENTER;
        if (key == INPUT_ERASE)
            erase_last_character(text);
        else if (key == CONTROL_U)
            *text = '\0';
        else if (key >= ' ')
            append_character(text, key);
    }
}

/* Returns the area that is left for the dialog. */
static struct area clear_dialog_screen(const char *hints)
{
    erase();
    draw_text(LINES - 1, 0, COLS, STYLE_DIM, hints);
    return (struct area){0, LINES - 1};
}

size_t run_menu(const struct table *table, size_t initial_index)
{
    struct cursor cursor = {initial_index};
    for (;;) {
        table_draw(table, &cursor, clear_dialog_screen("Enter select  Esc cancel"));
        const int key = terminal_read_key();
        if (key == INPUT_ENTER && table->row_count)
            return cursor.index;
        if (key == INPUT_ESCAPE || key == 'q' || key == INPUT_END)
            return PK_NO_INDEX;
        cursor_handle_key(&cursor, table->row_count, key);
    }
}

void run_pager(void (*print)(const void *context, struct page *page), const void *context)
{
    struct page page = {};
    int key;
    do {
        page_begin(&page, clear_dialog_screen("Up and Down scroll; any other key closes"));
        print(context, &page);
        key = terminal_read_key();
    } while (key == FUNCTION_KEY(KEY_RESIZE) || page_handle_key(&page, key));
}

static void print_error_page(const void *error, struct page *page)
{
    page_print(page, 0, STYLE_WARNING, "%s", pk_error_message(error));
}

void show_error(const pk_error *error)
{
    run_pager(print_error_page, error);
}

const struct result *wait_for_result(struct results *results, enum result_kind kind)
{
    const struct result *result;
    while (!(result = results_poll(results, kind))) {
        clear_dialog_screen("Esc cancel");
        draw_text(0, 0, COLS, STYLE_PLAIN, PENDING_MESSAGE);
        progress_line_draw();
        const int key = terminal_poll_key();
        if (key == INPUT_ESCAPE || key == 'q')
            return nullptr;
    }
    if (result->error)
        show_error(result->error);
    return result->error ? nullptr : result;
}
