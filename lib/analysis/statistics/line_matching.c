#include "line_matching.h"

#include "line_alignment.h"
#include "path.h"
#include "scan.h"
#include "sort.h"
#include "stack_walk.h"
#include <math.h>

/* A line with this many expected samples has none with a probability of 0.005%. */
enum { SUBSTANTIAL_SAMPLES_MIN = 10 };
/* A function's name is at most this many lines above its first instruction's line. */
enum { DECLARATION_LINES_MAX = 8 };

struct line_row {
    uint32_t function;  /* an item of the matching */
    string_id file_key; /* the base name; 0 for the function's own file, which may be renamed */
    uint32_t side, number, row;
};

struct line_matcher {
    const struct view *const *views;
    const struct code_listing *listings;
    struct matching *matching;
    struct arena *arena;
    const double *costs[SIDES]; /* by row, in a unit that both sides share */
    double substantial_cost;
    match_vec lines;
};

static int compare_line_rows(const void *left, const void *right)
{
    const struct line_row *a = left, *b = right;
    int order = ORDER(a->function, b->function);
    order = order ? order : ORDER(a->number != 0, b->number != 0);
    order = order ? order : ORDER(a->file_key, b->file_key);
    order = order ? order : ORDER(a->side, b->side);
    return order ? order : ORDER(a->number, b->number);
}

static void weigh_side(struct line_matcher *matcher, unsigned side, bool normalizes,
                       struct arena *arena)
{
    const struct view *view = matcher->views[side];
    double *costs = view_weigh_rows(view, arena, &view_metric(view)->samples);
    const double *totals = stack_row_totals(view, arena);
    double divisor = normalizes ? view->whole : view->profile->runs.count;
    for (uint32_t row = 0; row < view->rows.count; row++)
        costs[row] = divisor > 0 ? fabs(costs[row] != 0 ? costs[row] : totals[row]) / divisor : 0;
    matcher->costs[side] = costs;
    double sample_count = view_sample_total(view);
    if (sample_count > 0 && divisor > 0)
        matcher->substantial_cost =
            fmax(matcher->substantial_cost,
                 SUBSTANTIAL_SAMPLES_MIN * view->whole / sample_count / divisor);
}

static const struct row_key *get_row_key(const struct line_matcher *matcher,
                                         const struct line_row *row)
{
    return &matcher->views[row->side]->rows.at[row->row];
}

/* The rows of one function in one file on one side. */
struct row_span {
    const struct line_row *first, *end;
    const struct source_file *source; /* nullptr unless it fits the build */
    const char *binary_id;
};

static struct function_version create_version(const struct line_matcher *matcher,
                                              struct row_span span, struct arena *arena)
{
    struct function_version version = {};
    for (const struct line_row *row = span.first; row < span.end; row++) {
        const struct function *function =
            &matcher->views[row->side]->profile->functions.at[get_row_key(matcher, row)->function];
        if (!row->file_key && function->line &&
            (!version.first_line || function->line < version.first_line))
            version.first_line = function->line;
        if (row == span.first || row[-1].number != row->number)
            VEC_PUSH(arena, version.lines, {row->number});
        struct weighted_line *line = &version.lines.at[version.lines.count - 1];
        line->cost += matcher->costs[row->side][row->row];
        line->is_substantial = line->cost > 0 && line->cost >= matcher->substantial_cost;
        line->cost = fmax(line->cost, 0x1p-100); /* a call site that has only an estimated cost */
    }
    return version;
}

/* Whether the lines that end at `first_line` have the last identifier of `name`. */
static bool declares_function(const struct source_file *source, uint32_t first_line,
                              const char *name)
{
    size_t end = strcspn(name, "(<"), start = end;
    while (start && !strchr(":. ", name[start - 1]))
        start--;
    if (first_line > source->lines.count || start == end)
        return false;
    for (uint32_t i = first_line - MIN(first_line, DECLARATION_LINES_MAX); i < first_line; i++)
        if (source_has_line(source, i + 1) &&
            memmem(source->lines.at[i].start, source->lines.at[i].size, name + start, end - start))
            return true;
    return false;
}

static void find_span_source(const struct line_matcher *matcher, struct row_span *span)
{
    if (span->first == span->end)
        return;
    unsigned side = span->first->side;
    const struct row_key *key = get_row_key(matcher, span->first);
    const struct source_file *source = listing_find_file(&matcher->listings[side], key->file);
    span->source = source && source->state == SOURCE_FOUND ? source : nullptr;
    span->binary_id = get_module_binary_id(matcher->views[side]->profile, key->module);
}

static const char *copy_line_text(const struct source_file *source, uint32_t number,
                                  struct arena *arena)
{
    if (!source || !source_has_line(source, number))
        return "";
    struct bytes text = source->lines.at[number - 1];
    scan_blanks(&text);
    return arena_copy(arena, text.start, text.size);
}

static uint32_t add_line(struct line_matcher *matcher, const struct row_span spans[SIDES],
                         uint32_t base_number, uint32_t new_number, enum line_method method)
{
    const struct row_span *span = &spans[new_number || spans[BASE].first == spans[BASE].end];
    struct line_match *line = NEW(matcher->arena, struct line_match, 1);
    const char *path = profile_get_text(matcher->views[span->first->side]->profile,
                                        get_row_key(matcher, span->first)->file);
    *line = (struct line_match){
        arena_strdup(matcher->arena, path),
        {base_number, new_number},
        copy_line_text(span->source, new_number ? new_number : base_number, matcher->arena),
        method};
    struct match item = matcher->matching->items.at[span->first->function];
    item.line = line;
    VEC_PUSH(matcher->arena, matcher->lines, item);
    return matcher->lines.count - 1;
}

static void match_spans(struct line_matcher *matcher, struct row_span spans[SIDES])
{
    SCRATCH(scratch);
    struct function_version versions[SIDES];
    uint32_t *items[SIDES];
    for (unsigned side = 0; side < SIDES; side++) {
        find_span_source(matcher, &spans[side]);
        versions[side] = create_version(matcher, spans[side], &scratch);
        items[side] = arena_indexes(&scratch, versions[side].lines.count);
    }
    bool has_both_sides = versions[BASE].lines.count && versions[NEW_SIDE].lines.count;
    bool is_same_binary = has_both_sides && *spans[BASE].binary_id &&
                          strcmp(spans[BASE].binary_id, spans[NEW_SIDE].binary_id) == 0;
    /* One file cannot be the source of two builds: it was edited, and fits at most the newer. */
    if (!is_same_binary && spans[BASE].source && spans[NEW_SIDE].source &&
        !spans[BASE].source->is_embedded &&
        strcmp(spans[BASE].source->found, spans[NEW_SIDE].source->found) == 0) {
        spans[BASE].source = nullptr;
        if (!declares_function(spans[NEW_SIDE].source, versions[NEW_SIDE].first_line,
                               matcher->matching->items.at[spans[BASE].first->function].name))
            spans[NEW_SIDE].source = nullptr;
    }
    for (unsigned side = 0; side < SIDES; side++)
        if (spans[side].source) {
            versions[side].source = spans[side].source->lines.at;
            versions[side].source_line_count = spans[side].source->lines.count;
        }
    uint32_t *partners = arena_indexes(&scratch, versions[BASE].lines.count);
    enum line_method method = LINE_UNKNOWN;
    if (has_both_sides && spans[BASE].first->number)
        method = align_lines(versions, is_same_binary, partners);
    else if (has_both_sides)
        partners[0] = 0;
    const struct weighted_line *new_lines = versions[NEW_SIDE].lines.at;
    for (uint32_t i = 0; i < versions[BASE].lines.count; i++) {
        items[BASE][i] = add_line(matcher, spans, versions[BASE].lines.at[i].number,
                                  partners[i] == NONE ? 0 : new_lines[partners[i]].number, method);
        if (partners[i] != NONE)
            items[NEW_SIDE][partners[i]] = items[BASE][i];
    }
    for (uint32_t k = 0; k < versions[NEW_SIDE].lines.count; k++)
        if (items[NEW_SIDE][k] == NONE)
            items[NEW_SIDE][k] = add_line(matcher, spans, 0, new_lines[k].number, method);
    for (unsigned side = 0; side < SIDES; side++) {
        uint32_t index = 0;
        for (const struct line_row *row = spans[side].first; row < spans[side].end; row++) {
            index += row > spans[side].first && row[-1].number != row->number;
            matcher->matching->of_row[side][row->row] = items[side][index];
        }
    }
}

static bool have_same_file(const struct line_row *first, const struct line_row *second)
{
    return first->function == second->function && first->file_key == second->file_key &&
           !first->number == !second->number;
}

void matching_split_by_line(struct matching *matching, const struct view *const views[SIDES],
                            const struct code_listing listings[SIDES], bool normalizes,
                            struct arena *arena)
{
    SCRATCH(scratch);
    struct line_matcher matcher = {views, listings, matching, arena};
    VEC(struct line_row) rows = {};
    string_table file_names = {};
    for (unsigned side = 0; side < SIDES; side++) {
        const struct profile *profile = views[side]->profile;
        weigh_side(&matcher, side, normalizes, &scratch);
        for (uint32_t row = 0; row < views[side]->rows.count; row++) {
            if (matching->of_row[side][row] == NONE)
                continue;
            const struct row_key *key = &views[side]->rows.at[row];
            string_id file = key->file == profile->functions.at[key->function].file ? 0 : key->file;
            const char *file_name = path_base(profile_get_text(profile, file));
            VEC_PUSH(&scratch, rows,
                     {matching->of_row[side][row],
                      string_intern(&scratch, &file_names, bytes_of(file_name)), side, key->line,
                      row});
        }
    }
    sort_array(rows.at, rows.count, sizeof *rows.at, compare_line_rows);
    for (uint32_t first = 0, end = 0; first < rows.count; first = end) {
        uint32_t middle = first;
        for (; end < rows.count && have_same_file(&rows.at[first], &rows.at[end]); end++)
            middle += rows.at[end].side == BASE;
        match_spans(&matcher, (struct row_span[]){{rows.at + first, rows.at + middle},
                                                  {rows.at + middle, rows.at + end}});
    }
    matching->items = matcher.lines;
}
