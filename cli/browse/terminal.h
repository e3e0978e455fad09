/* Entering and leaving the terminal's full-screen mode, and reading keys. */
#pragma once

#include <limits.h>
#include <wchar.h>

/* ncurses' key codes overlap code points, so a key is a code point or FUNCTION_KEY(KEY_...). */
#define FUNCTION_KEY(code) (-(code))
enum {
    INPUT_END = 0,
    INPUT_TIMEOUT = INT_MIN,
    INPUT_TAB = '\t',
    INPUT_ENTER = '\n',
    INPUT_ESCAPE = 27,
    INPUT_ERASE = 127
};

/* Checks for a usable terminal, without changing it. Returns nullptr, or what is missing. */
const char *terminal_check();

/* Until terminal_leave(), the terminal is also restored at exit and on any fatal signal. Returns
 * false if ncurses cannot start. */
bool terminal_enter();
void terminal_leave();

/* Updates the screen and blocks for a key. Returns INPUT_END if the terminal has hung up. */
int terminal_read_key();

/* The same, but returns INPUT_TIMEOUT if no key arrives within a few milliseconds. */
int terminal_poll_key();
