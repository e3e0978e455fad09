/* Costs by source line and by instruction, function by function. */
#pragma once

#include "flat.h"
#include "listing.h"
#include "sort.h"

struct line_cost {
    string_id file;
    uint32_t line;                         /* 0 for the function's code that has none */
    double self, total;                    /* `total` is NaN if the capture cannot give it */
    int64_t calls_in;                      /* into the function, on the line where it begins */
    int64_t calls_out;                     /* made from this line */
    const struct cost_pair *operand_costs; /* as in struct flat_row */
    double saturated_count;                /* its part of the saturated histogram bins */
};

struct function_lines {
    uint32_t function;
    struct flat_row figures;
    VEC(struct line_cost) lines; /* by file, the function's own first, and then by line */
};

/* The costs of one metric from which those of instructions follow. */
struct address_costs {
    double *location_self;
    double *callee_costs; /* by row of `by_address`: its total minus its self cost */
};

struct line_costs {
    struct view view; /* by function */
    struct flat flat;
    VEC(struct function_lines) functions; /* the rows of `flat` */
    /* For instructions, once asked for. */
    pk_query query;
    struct view by_address;
    struct groups locations;               /* by function */
    struct address_costs *address_costs;   /* by operand of the flat profile's metrics */
    struct address_costs saturated_counts; /* zero unless a bin is saturated */
};

/* Ends with line_costs_deinit(), whether it fails or not. The profile must have its lines. */
PK_MUST_USE pk_error *line_costs_init(struct line_costs *costs, struct names *names,
                                      const pk_query *query);
void line_costs_deinit(struct line_costs *costs);
#define LINE_COSTS(name) CLEANUP(line_costs_deinit) struct line_costs name = {}

/* The instructions [first, end) of `code` that share a location's samples; false if none does. */
bool location_instructions(const struct profile *profile, uint32_t id,
                           const struct function_code *code, uint32_t *first, uint32_t *end);

struct instruction_cost {
    double self, total;
    const struct cost_pair *operand_costs; /* as in struct flat_row */
    double saturated_count;                /* as in struct line_cost */
};

/* `*out` gets one for each instruction of `code`, and lasts as long as `costs`. */
PK_MUST_USE pk_error *instruction_costs(struct line_costs *costs, const struct function_code *code,
                                        struct instruction_cost **out);
