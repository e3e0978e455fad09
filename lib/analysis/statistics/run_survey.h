/* Each run of a view with its total, its costliest row and its outlier status. The profile must
 * have been read with KEEP_RUNS. */
#pragma once

#include "outliers.h"
#include "view.h"

struct run_summary {
    uint32_t run; /* index into the profile's runs */
    double total;
    uint32_t top_row; /* NONE if the run has no cost */
    double top_cost;
    struct outlier outlier; /* its item is a row of the view */
};

struct run_survey {
    VEC(struct run_summary) runs;
    double median_total;
    uint32_t outlier_count;
};

struct run_survey run_survey_build(const struct view *view, struct arena *arena);

/* The rows that `survey` refers to, with duplicates. */
index_vec list_survey_rows(const struct run_survey *survey, struct arena *arena);
