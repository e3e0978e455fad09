/* The conclusions of a history as sentences. */
#pragma once

#include "history.h"
#include "history_steps.h"
#include "page.h"
#include "sentence.h"

struct history_report {
    struct page *page;
    struct arena *arena;
    const struct history *history;
    const struct history_steps *steps;
};

/* The most important step, or that there is none. */
struct sentence create_history_summary(const struct history_report *report);

/* A machine-readable format has a result other than GATE_PASSED as a warning. */
void write_history_gate(const struct history_report *report);

/* The metric, and the runs and points that the report covers. */
void write_history_basis(const struct history_report *report);
