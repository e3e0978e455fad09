/* The ordered table of symbol providers. */
#pragma once

#include "symbol_provider.h"

/* Receives all candidates of one provider, possibly none, and returns true to end the search.
 * `candidates` is valid only during the call. */
typedef bool candidate_evaluator(void *context, const struct symbol_provider *provider,
                                 symbol_candidate_vec candidates);

/* Runs the providers for `request->kind` in order, until `evaluate` returns true. `evaluate` may
 * update `*request` through `context`. */
void run_symbol_providers(const struct symbol_request *request, candidate_evaluator *evaluate,
                          void *context);
