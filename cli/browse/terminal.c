#include "terminal.h"

#include "command.h"
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

static FILE *keyboard;
static SCREEN *screen;

/* What the signal handler needs, since it cannot call ncurses. */
static struct termios shell_mode;
static int keyboard_descriptor;
static char reset_sequence[256];
static size_t reset_size;
static volatile sig_atomic_t is_active;

const char *terminal_check()
{
    if (!isatty(STDOUT_FILENO))
        return "standard output is not one";
    /* Standard input may be a capture. */
    keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!keyboard)
        return "neither standard input nor /dev/tty is one";
    int status;
    if (setupterm(nullptr, STDOUT_FILENO, &status) != OK)
        return "terminfo has no entry for $TERM (TERM=xterm suits most terminals)";
    const bool can_move_cursor = tigetstr("cup");
    del_curterm(cur_term);
    return can_move_cursor ? nullptr : "the one that $TERM names cannot move its cursor";
}

static int append_reset_byte(int byte)
{
    if (reset_size < sizeof reset_sequence)
        reset_sequence[reset_size++] = (char)byte;
    return byte;
}

static void handle_fatal_signal(int number)
{
    if (is_active) {
        [[maybe_unused]] ssize_t size = write(STDOUT_FILENO, reset_sequence, reset_size);
        tcsetattr(keyboard_descriptor, TCSANOW, &shell_mode);
    }
    signal(number, SIG_DFL);
    raise(number);
}

/* ncurses then leaves these alone, and handles SIGTSTP and SIGWINCH. */
static void install_signal_handlers()
{
    static const int numbers[] = {SIGHUP, SIGINT,  SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGILL,
                                  SIGFPE, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        struct sigaction previous;
        if (sigaction(numbers[i], nullptr, &previous) == 0 && previous.sa_handler == SIG_DFL)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = handle_fatal_signal}, nullptr);
    }
}

bool terminal_enter()
{
    static const char *const reset_capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    enum { ESCAPE_TIMEOUT_MS = 50 };
    setlocale(LC_CTYPE, "");
    keyboard_descriptor = fileno(keyboard);
    tcgetattr(keyboard_descriptor, &shell_mode);
    install_signal_handlers();
    screen = newterm(nullptr, stdout, keyboard);
    if (!screen)
        return false;
    for (size_t i = 0; i < COUNT(reset_capabilities); i++)
        if (tigetstr(reset_capabilities[i]))
            tputs(tigetstr(reset_capabilities[i]), 1, append_reset_byte);
    is_active = true;
    atexit(terminal_leave);
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_TIMEOUT_MS);
    return true;
}

void terminal_leave()
{
    if (!is_active)
        return;
    endwin();
    is_active = false;
    delscreen(screen);
}

/* `kind` and `key` are the results of a successful get_wch(). */
static int translate_key(int kind, wint_t key)
{
    if (kind == KEY_CODE_YES)
        return key == KEY_ENTER       ? INPUT_ENTER
               : key == KEY_BACKSPACE ? INPUT_ERASE
                                      : FUNCTION_KEY((int)key);
    return key == '\r' ? INPUT_ENTER : key == '\b' ? INPUT_ERASE : (int)key;
}

int terminal_read_key()
{
    /* One failure may be a byte that the locale cannot decode; a hangup fails every time. */
    enum { FAILURE_COUNT_MAX = 4096 };
    refresh();
    for (int failure_count = 0; failure_count < FAILURE_COUNT_MAX;) {
        wint_t key;
        errno = 0;
        const int kind = get_wch(&key);
        if (kind != ERR && key)
            return translate_key(kind, key);
        failure_count += kind == ERR && errno != EINTR;
    }
    return INPUT_END;
}

int terminal_poll_key()
{
    enum { TIMEOUT_MS = 10 };
    refresh();
    wint_t key;
    timeout(TIMEOUT_MS);
    const int kind = get_wch(&key);
    timeout(-1);
    return kind == ERR || !key ? INPUT_TIMEOUT : translate_key(kind, key);
}
