/* A row for each run, with the odd ones marked. */
#pragma once

#include "labels.h"
#include "run_survey.h"

/* Why the run is an outlier; "" if it is none. */
const char *outlier_reason(struct labels *labels, const struct run_survey *survey,
                           const struct run_summary *run);

/* With `top`, only that many runs: the outliers, then the costliest. */
void runs_report(struct page *page, const struct view *view, size_t top);
