/* The progress text on the last screen line. Other threads report it, and ncurses is not
 * thread-safe, so they draw only while the main thread is blocked in a query. */
#pragma once

/* If `is_direct`, the reporting thread draws the text, and the caller must not use ncurses.
 * Otherwise the text is stored for progress_line_draw(). */
void progress_line_set_direct(bool is_direct);

/* Draws the stored text, unless it is empty. */
void progress_line_draw();
