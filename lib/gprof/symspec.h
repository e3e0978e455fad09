/* gprof's way of naming code: FILE, FUNCTION, LINE, FILE:FUNCTION or FILE:LINE. */
#pragma once

#include "view.h"

/* Sets the flag of each row that `spec` names; an empty one names all. Returns whether any is. */
bool symspec_mark(const struct view *view, struct bytes spec, bool *rows);

/* Splits FROM/TO. False if `spec` names no arc. */
bool symspec_split_arc(const char *spec, struct bytes *from, struct bytes *to);

/* Where a row begins. */
string_id row_file(const struct view *view, uint32_t row);
uint32_t row_line(const struct view *view, uint32_t row);
