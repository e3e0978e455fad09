/* What the HTML report says in words: its heading, warnings and facts. */
#pragma once

#include "diff_report.h"
#include "heading.h"
#include "html_listing.h"
#include "module_summary.h"
#include <profkit/html.h>

/* Its lists may be added to until they are written. */
struct html_facts {
    const char *title, *heading;
    const char *baseline; /* its heading, or nullptr */
    module_summary_table modules;
    const char *empty;           /* why there is no cost, or nullptr */
    struct verdict_text verdict; /* all nullptr without a baseline */
    string_vec warnings;         /* change how the figures should be read */
    string_vec remarks;          /* shown in the summary */
    string_vec details;          /* shown only with the capture's facts */
};

/* Sets the title and the heading, and adds the profile's notes. */
void html_facts_init(struct html_facts *facts, const struct html_profile *profile);

/* Adds a profile's notes, each after `prefix`, and tells the listener of the warnings. */
void html_facts_add(struct html_facts *facts, const struct html_profile *profile,
                    const struct heading *heading, const char *prefix);

/* The block that data/viewer/app.js reads. The profile has been packed. */
struct bytes html_facts_pack(const struct html_facts *facts, struct html_profile *profile,
                             struct html_listing *listing, const pk_html_options *options,
                             const char *version);
