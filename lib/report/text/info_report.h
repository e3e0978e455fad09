/* What the captures hold, which symbols were found, and how to fill each gap. */
#pragma once

#include "module_summary.h"
#include "name_filter.h"
#include "page.h"

struct info {
    const struct profile *profile;
    const struct view *view; /* nullptr if the captures measure no code */
    size_t top;              /* how many runs and modules to show; 0 is a screenful */
    bool (*has_source)(void *context, const char *recorded_path);
    void *context;
    struct module_selection modules; /* the modules to list */
};

/* For programs, it is a row for each module. */
void info_report(struct page *page, const struct info *info);

/* What a module has, and the first thing that it lacks. */
struct module_state {
    const char *symbols, *lines, *source;
    const char *advice;
};

struct module_state module_state(const struct info *info, const struct module_summary *summary);

struct named_text {
    const char *name, *text;
};

typedef VEC(struct named_text) named_text_vec;

/* What a run says of itself beyond its path and format, and its labels. */
named_text_vec run_facts(const struct profile *profile, uint32_t id, struct arena *arena);

/* The modules that `info->modules` selects, costliest first. */
module_summary_table select_info_modules(const struct info *info, struct arena *arena);
