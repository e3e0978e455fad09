/* A saved /proc/kallsyms or a System.map: a kernel's symbols without its code. */
#pragma once

#include "binary.h"

/* Section .text starts at _stext. Each loadable module is a section named "[module]". A list in
 * perf's cache has the build id that is the name of its directory. */
extern const struct binary_kind binary_kind_kallsyms;
