/* The orders of a flat profile other than by self cost. */
#pragma once

#include "flat.h"

/* Reorders the rows of `flat`; ties keep their order. Fails if `flat` lacks the key. */
PK_MUST_USE pk_error *sort_flat_rows(struct flat *flat, const struct view *view, pk_sort key,
                                     unsigned jobs);
