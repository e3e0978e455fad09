/* Formatting values for table cells. An absent value gives "". */
#pragma once

#include <profkit/profkit.h>

struct cell {
    char text[40];
};

struct cell format_share(const pk_summary *summary, double cost);
struct cell format_cost(const pk_summary *summary, double cost);
struct cell format_count(int64_t count);

/* `name`, marked if self costs and calls are estimates. */
struct cell format_self_title(const pk_summary *summary, const char *name);

/* "self s" or "total s", with the unit of the costs and the mark of that cost. */
struct cell format_cost_title(const pk_summary *summary, pk_cost cost);

/* "total %", marked if the totals are estimates or lower bounds; "" if there are none. */
struct cell format_total_title(const pk_summary *summary);
