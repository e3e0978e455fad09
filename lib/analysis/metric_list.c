#include "metric_list.h"

#include <math.h>

/* How the text from one offset on parses. */
struct parse_step {
    uint32_t metric;
    size_t end; /* of the name; 0 if the text does not parse */
};

struct list_parser {
    const struct profile *profile;
    const char *text;
    size_t size, name_size_max;
    struct parse_step (*steps)[2]; /* by offset, and by whether a denominator starts there */
    struct arena *arena;
};

static bool starts_name(const struct list_parser *parser, size_t offset)
{
    return !offset || strchr(",/", parser->text[offset - 1]);
}

/* The metric that the text in [start, end) names if a separator follows it, else NONE. */
static uint32_t find_named_metric(const struct list_parser *parser, size_t start, size_t end)
{
    return strchr(",/", parser->text[end])
               ? profile_find_metric(parser->profile,
                                     arena_copy(parser->arena, parser->text + start, end - start))
               : NONE;
}

static size_t get_name_end_max(const struct list_parser *parser, size_t start)
{
    return MIN(parser->size, start + parser->name_size_max);
}

/* The steps of all later offsets must be known. */
static void parse_name(struct list_parser *parser, size_t start)
{
    for (size_t end = start + 1; end <= get_name_end_max(parser, start); end++) {
        const uint32_t metric = find_named_metric(parser, start, end);
        const bool precedes_denominator = parser->text[end] == '/';
        if (metric == NONE ||
            (end < parser->size && !parser->steps[end + 1][precedes_denominator].end))
            continue;
        parser->steps[start][false] = (struct parse_step){metric, end};
        if (!precedes_denominator)
            parser->steps[start][true] = (struct parse_step){metric, end};
    }
}

/* The first name that is unknown when the longest known names are taken from the left. */
static const char *find_unknown_name(const struct list_parser *parser)
{
    for (size_t start = 0, end; start < parser->size; start = end + 1) {
        end = get_name_end_max(parser, start);
        while (end > start && find_named_metric(parser, start, end) == NONE)
            end--;
        const size_t size = strcspn(parser->text + start, ",/");
        if (end == start)
            return size ? arena_copy(parser->arena, parser->text + start, size) : parser->text;
    }
    return parser->text;
}

static uint32_t intern_operand(struct metric_list *list, uint32_t metric, struct arena *arena)
{
    for (uint32_t id = 0; id < list->operands.count; id++)
        if (list->operands.at[id].metric == metric)
            return id;
    VEC_PUSH(arena, list->operands, {metric});
    return list->operands.count - 1;
}

static void add_column(struct metric_list *list, struct metric_column column, struct arena *arena)
{
    VEC_EACH (other, list->columns)
        if (strcmp(other->name, column.name) == 0)
            return;
    VEC_PUSH(arena, list->columns, column);
}

const char *metric_list_parse(struct metric_list *list, const struct profile *profile,
                              const char *text, struct arena *arena)
{
    *list = (struct metric_list){};
    struct list_parser parser = {profile, text, strlen(text), .arena = arena};
    VEC_EACH (metric, profile->metrics)
        parser.name_size_max =
            MAX(parser.name_size_max, MAX(strlen(profile_get_text(profile, metric->name)),
                                          strlen(profile_get_text(profile, metric->alias))));
    parser.steps = arena_alloc(arena, parser.size + 1, sizeof *parser.steps);
    for (size_t start = parser.size; start--;)
        if (starts_name(&parser, start))
            parse_name(&parser, start);
    if (!parser.steps[0][false].end)
        return find_unknown_name(&parser);
    for (size_t start = 0; start < parser.size;) {
        struct parse_step step = parser.steps[start][false];
        struct metric_column column = {.numerator = intern_operand(list, step.metric, arena),
                                       .denominator = NONE};
        if (text[step.end] == '/') {
            step = parser.steps[step.end + 1][true];
            column.denominator = intern_operand(list, step.metric, arena);
        }
        column.name = arena_copy(arena, text + start, step.end - start);
        add_column(list, column, arena);
        start = step.end + 1;
    }
    return nullptr;
}

double divide_costs(double numerator, double denominator)
{
    return denominator != 0 ? numerator / denominator : NAN;
}

struct cost_pair metric_column_evaluate(const struct metric_list *list,
                                        const struct metric_column *column,
                                        const struct cost_pair *operand_costs)
{
    struct cost_pair costs = operand_costs[column->numerator];
    if (column->denominator != NONE)
        costs =
            (struct cost_pair){divide_costs(costs.self, operand_costs[column->denominator].self),
                               divide_costs(costs.total, operand_costs[column->denominator].total)};
    costs.total = metric_column_has_totals(list, column) ? costs.total : NAN;
    return costs;
}

bool has_operand_cost(const struct metric_list *list, const struct cost_pair *operand_costs)
{
    for (uint32_t id = 0; operand_costs && id < list->operands.count; id++)
        if (operand_costs[id].self != 0 || fabs(operand_costs[id].total) > 0)
            return true;
    return false;
}
