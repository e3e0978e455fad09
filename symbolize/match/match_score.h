/* The ranking of the candidates for one module. Higher values are better. */
#pragma once

#include "binary_index.h"
#include "match_constraints.h"

struct match_score {
    unsigned likelihood; /* different builds with equal likelihood are an ambiguous match */
    unsigned preference; /* breaks ties in favor of more debug information */
};

/* `result->binding.binary` is the binary of `file`, or an unstripped copy of it. */
struct match_score compute_match_score(const struct match_constraints *constraints,
                                       const struct indexed_file *file,
                                       const struct validation_result *result);

static inline bool match_score_exceeds(struct match_score a, struct match_score b)
{
    return a.likelihood != b.likelihood ? a.likelihood > b.likelihood : a.preference > b.preference;
}
