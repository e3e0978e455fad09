/* Writers of other tools' formats. Each writes what the filters of the view keep. */
#pragma once

#include "out.h"
#include "view.h"
#include <math.h>

/* Gzipped profile.proto with every metric, of which the view's is the default. */
PK_MUST_USE pk_error *export_pprof(struct view *view, struct out *out);

/* Every metric that has no negative cost, the view's first. `query` is the view's. `comment` is
 * the second line. */
PK_MUST_USE pk_error *export_callgrind(struct view *view, const pk_query *query,
                                       const char *comment, struct out *out);

/* The view's metric. */
PK_MUST_USE pk_error *export_folded(struct view *view, struct out *out);
PK_MUST_USE pk_error *export_speedscope(struct view *view, struct out *out);

#define ESTIMATED_STACKS "stacks are estimated from caller-callee pairs; self costs are as recorded"

/* Rounds a series of values so that their running sum stays right. `carry` starts at 0. */
static inline int64_t round_carrying(double value, double *carry)
{
    int64_t whole = round_saturating(value + *carry);
    *carry = fabs(value) < 0x1p52 ? value + *carry - (double)whole : 0;
    return whole;
}
