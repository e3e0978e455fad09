/* What the HTML report shows before its script runs, and to readers without one. */
#pragma once

#include "html_facts.h"

/* The warnings, any verdict, the notes, which are Markdown, and the costliest functions. */
void html_summary(struct out *out, const struct html_facts *facts, struct html_profile *profile,
                  const struct flat *flat, struct bytes notes);
