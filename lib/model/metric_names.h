/* The names and units of the metrics that several formats share. */
#pragma once

/* Every sampling capture has METRIC_SAMPLES, and METRIC_CPU too if its rate is known. */
#define METRIC_SAMPLES "samples"
#define METRIC_CPU "cpu"
/* The time that threads spent off the CPU: in all, waiting for an event, and waiting for a CPU. */
#define METRIC_OFF_CPU "off-cpu"
#define METRIC_BLOCKED "blocked"
#define METRIC_PREEMPTED "preempted"
/* CPU time plus off-CPU time. */
#define METRIC_WALL "wall"
/* Derived from the arcs' call counts when a query selects it. */
#define METRIC_CALLS "calls"
/* The execution count of each basic block. */
#define METRIC_BLOCKS "executions"

#define UNIT_COUNT "count"
#define UNIT_NANOSECONDS "nanoseconds"
#define UNIT_BYTES "bytes"
/* Of a counter: a share of time, whose integral is in seconds. */
#define UNIT_TIME_SHARE "s/s"
