/* Histogram bins that their writer clamped. Their costs are lower bounds. */
#pragma once

enum { SATURATED_COUNT = 65535 };

/* The metric that has SATURATED_COUNT for each such bin. */
#define METRIC_SATURATED "saturated"
