#include "progress_line.h"

#include "progress.h"
#include "screen.h"
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* protects `stored_text` */
static char stored_text[160];

static void draw_line(const char *text)
{
    draw_blank(LINES - 1, 0, COLS, STYLE_PLAIN);
    draw_text(LINES - 1, 0, COLS, STYLE_WARNING, text);
    refresh();
}

static void store_text(const char *text)
{
    pthread_mutex_lock(&lock);
    snprintf(stored_text, sizeof stored_text, "%s", text);
    pthread_mutex_unlock(&lock);
}

void progress_line_set_direct(bool is_direct)
{
    progress_redirect(is_direct ? draw_line : store_text);
}

void progress_line_draw()
{
    pthread_mutex_lock(&lock);
    if (*stored_text)
        draw_line(stored_text);
    pthread_mutex_unlock(&lock);
}
