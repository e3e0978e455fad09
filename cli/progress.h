/* The progress line on standard error, which must be a terminal. A timer thread draws it, so that
 * it also appears during a step that reports nothing until it ends. */
#pragma once

#include <profkit/profile.h>

/* The callbacks of pk_listener and pk_open_options. */
void progress_update_files(void *context, size_t done, size_t total);
void progress_update_step(void *context, pk_step step, uint64_t done, uint64_t total);
void progress_update_download(void *context, const char *name, uint64_t done_bytes,
                              uint64_t total_bytes);

/* Erases the line, and keeps it erased until progress_resume(). */
void progress_pause();
void progress_resume();

/* Passes the line to `draw` instead of printing it, until called with nullptr. `draw` gets "" to
 * erase it, and runs on any thread, but only while some thread is inside a step. */
void progress_redirect(void (*draw)(const char *text));
