/* Names by which linker scripts mark addresses and sizes, as opposed to functions. */
#pragma once

/* For a symbol in a code section: "_etext", "__exidx_start". */
bool is_section_marker_name(const char *name);

/* For an absolute symbol: those, and "_Min_Stack_Size", "UART0", "flash_base". */
bool is_linker_constant_name(const char *name);
