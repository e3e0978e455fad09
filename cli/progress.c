#include "progress.h"

#include "background_thread.h"
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { DELAY_MS = 500, INTERVAL_MS = 100, LINE_SIZE = 160 };

/* `lock` protects all of it, and is held while the line is drawn. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    pk_step step;
    uint64_t done, total;
    size_t done_file_count, file_count;
    char download_name[41]; /* "" if there is no download */
    uint64_t downloaded_bytes, download_size;
    int64_t start_ms, last_active_ms;
    bool has_timer;
    char shown_line[LINE_SIZE];
    void (*draw)(const char *text);
} state;

static int64_t get_monotonic_ms()
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static bool is_active()
{
    return state.step != PK_STEP_NONE || *state.download_name;
}

__attribute__((format(printf, 2, 3))) static void append_text(char line[static LINE_SIZE],
                                                              const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + strlen(line), LINE_SIZE - strlen(line), format, arguments);
    va_end(arguments);
}

static void append_megabytes(char line[static LINE_SIZE], uint64_t done, uint64_t total)
{
    append_text(line, ": %" PRIu64 " MB", done >> 20);
    if (total >> 20)
        append_text(line, " of %" PRIu64 " MB", total >> 20);
}

static void format_line(char line[static LINE_SIZE], int64_t elapsed_ms)
{
    if (*state.download_name) {
        append_text(line, "debuginfod: %s", state.download_name);
        append_megabytes(line, state.downloaded_bytes, state.download_size);
    } else if (state.step == PK_STEP_SYMBOLS) {
        append_text(line, "reading symbols");
        if (state.total)
            append_text(line, ": binary %" PRIu64 " of %" PRIu64, state.done + 1, state.total);
    } else if (state.step == PK_STEP_IMPORT) {
        append_text(line, "importing");
        if (state.total > 1)
            append_text(line, ": %" PRIu64 " of %" PRIu64 " runs", state.done, state.total);
    } else if (state.file_count > 1 && state.done_file_count < state.file_count) {
        append_text(line, "read %zu of %zu files (%zu%%)", state.done_file_count, state.file_count,
                    100 * state.done_file_count / state.file_count);
    } else {
        append_text(line, "reading");
        if (state.total)
            append_megabytes(line, state.done, state.total);
    }
    if (elapsed_ms >= 1000)
        append_text(line, " [%" PRId64 " s]", elapsed_ms / 1000);
}

static void show_line(const char *line)
{
    if (strcmp(line, state.shown_line) == 0)
        return;
    strcpy(state.shown_line, line);
    if (state.draw) {
        state.draw(line);
        return;
    }
    /* A line that wraps could not be erased, and a background job's would overwrite the prompt. */
    struct winsize size;
    const pid_t foreground_group = tcgetpgrp(STDERR_FILENO);
    const int width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    if (foreground_group < 0 || foreground_group == getpgrp())
        fprintf(stderr, "\r\33[K%.*s", width - 1, line);
}

static void draw_line()
{
    char line[LINE_SIZE] = "";
    const int64_t elapsed_ms = get_monotonic_ms() - state.start_ms;
    if (is_active() && (elapsed_ms >= DELAY_MS || *state.download_name))
        format_line(line, elapsed_ms);
    show_line(line);
}

/* Ends once there is nothing to show. */
static void *run_timer(void *)
{
    for (bool is_running = true; is_running;) {
        nanosleep(&(struct timespec){.tv_nsec = INTERVAL_MS * 1000000L}, nullptr);
        pthread_mutex_lock(&lock);
        draw_line();
        is_running = state.has_timer = is_active();
        pthread_mutex_unlock(&lock);
    }
    return nullptr;
}

/* Steps that follow each other closely count as one, so that their sum passes the delay. */
static void begin_update()
{
    pthread_mutex_lock(&lock);
    const int64_t now_ms = get_monotonic_ms();
    if (!is_active() && now_ms - state.last_active_ms > INTERVAL_MS)
        state.start_ms = now_ms;
    state.last_active_ms = now_ms;
}

static void end_update()
{
    pthread_t timer;
    if (!is_active()) {
        show_line("");
    } else if (!state.has_timer && start_background_thread(&timer, run_timer, nullptr)) {
        pthread_detach(timer);
        state.has_timer = true;
    }
    pthread_mutex_unlock(&lock);
}

void progress_update_files(void *, size_t done, size_t total)
{
    begin_update();
    state.done_file_count = done;
    state.file_count = total;
    end_update();
}

void progress_update_step(void *, pk_step step, uint64_t done, uint64_t total)
{
    begin_update();
    if (step != PK_STEP_READ)
        state.file_count = 0;
    state.step = step;
    state.done = done;
    state.total = total;
    end_update();
}

void progress_update_download(void *, const char *name, uint64_t done_bytes, uint64_t total_bytes)
{
    begin_update();
    /* `name` comes from a capture, so it may contain control characters. */
    size_t size = 0;
    for (; name && name[size] && size < sizeof state.download_name - 1; size++)
        state.download_name[size] = name[size] >= ' ' && name[size] <= '~' ? name[size] : '?';
    state.download_name[size] = '\0';
    state.downloaded_bytes = done_bytes;
    state.download_size = total_bytes;
    draw_line();
    end_update();
}

void progress_pause()
{
    pthread_mutex_lock(&lock);
    show_line("");
}

void progress_resume()
{
    pthread_mutex_unlock(&lock);
}

void progress_redirect(void (*draw)(const char *text))
{
    progress_pause();
    state.draw = draw;
    progress_resume();
}
