/* What perf's event syntax and a perf_event_attr say about the identity of an event. */
#pragma once

#include "event_table.h"
#include "perf_event.h"

/* The event that `perf record --off-cpu` adds. */
#define PERF_OFF_CPU_EVENT "offcpu-time"

/* Parses a name such as "cycles:u", "cycles/period=1000/u" or "cpu_core/cycles/P". `name` must
 * outlive the result. */
struct event_description perf_describe_event_name(struct arena *arena, const char *name);

struct event_description perf_describe_event(struct arena *arena, const struct perf_event *event);

/* Whether `metric`, a value of --metric or nullptr, has an event of one PMU among several, such as
 * "cpu_core/cycles/". Each event is then a metric of its own: see perf_separate_pmu(). */
bool perf_metric_names_pmu(const char *metric);

/* Gives an event with a PMU in its name that whole name, so that it is added to no other. */
void perf_separate_pmu(struct event_description *description);

/* Whether `name`, which is that of a description, is an event that occurs when a thread leaves a
 * CPU. */
bool perf_is_switch_event(const char *name);
