#include "annotate_report.h"

#include "ambiguous_name.h"
#include "bin_text.h"
#include "explain.h"
#include "file.h"
#include "heading.h"
#include "labels.h"
#include "metric_columns.h"
#include "scan.h"
#include "source_excerpt.h"
#include "units.h"
#include <math.h>

/* Lines shown around a costly one, and the least that is worth folding. */
enum { CONTEXT = 2, FOLD_MIN = 3, INSTRUCTION_CONTEXT = 8, TAB_WIDTH = 4 };

struct annotator {
    struct page *page;
    struct line_costs *costs;
    const struct view *view;
    const struct code_listing *listing;
    struct labels labels;
    struct table table;
    struct scale scale;
    struct metric_layout metrics; /* its `list` is nullptr for a single metric */
    struct out text;              /* scratch */
    bool assembly, with_calls;
    const struct function_lines *function;
    struct line_range entry_excerpt, previous_excerpt, next_excerpt; /* limit the context lines */
    struct bin_uncertainty uncertainty; /* zero unless a bin is saturated */
};

const char *source_caution(struct arena *arena, const struct source_file *file, uint32_t last_line)
{
    if (file->state == SOURCE_MISSING)
        return "source not found; give --source DIR";
    if (file->state == SOURCE_CHANGED)
        return "changed since the build: its checksum differs, so the text may not match";
    if (file->state == SOURCE_AMBIGUOUS)
        return "differs between the builds, so the differing lines are omitted; select one build "
               "with --where or --run";
    if (file->state == SOURCE_INCOMPLETE)
        return "the store lacks some of its lines; import the runs again with --embed";
    if (last_line > file->lines.count)
        return arena_printf(arena, "changed since the build: it ends before line %" PRIu32,
                            last_line);
    return file->state == SOURCE_NEWER ? "newer than the binary, so it may have changed" : nullptr;
}

/* With tabs expanded, and a NUL shown as what it is. */
static const char *source_text(struct annotator *a, string_id path, uint32_t line)
{
    const struct source_file *file = listing_find_file(a->listing, path);
    struct bytes rest =
        file && source_has_line(file, line) ? file->lines.at[line - 1] : bytes_of("");
    a->text.size = 0;
    for (size_t column = 0; rest.size;) {
        struct bytes part = scan_until(&rest, '\t');
        escape_terminal(&a->text, part);
        column += terminal_width(part);
        size_t blanks = rest.size ? TAB_WIDTH - column % TAB_WIDTH : 0;
        out_repeat(&a->text, ' ', (ptrdiff_t)blanks);
        column += blanks;
    }
    return (const char *)out_contents(&a->text).start;
}

static void add_cost_columns(struct annotator *a)
{
    const char *unit = a->scale.name, *mark = get_total_mark(a->view);
    table_column(&a->table, JOIN(&a->page->arena, get_self_mark(a->view), "self %"), COLUMN_FIGURE);
    table_column(
        &a->table,
        arena_printf(&a->page->arena, "%sself%s%s", get_self_mark(a->view), *unit ? " " : "", unit),
        COLUMN_FIGURE);
    if (a->costs->flat.has_totals)
        table_column(&a->table,
                     arena_printf(&a->page->arena, "%stotal%s%s", mark, *unit ? " " : "", unit),
                     COLUMN_FIGURE);
}

static void begin_table(struct annotator *a, const char *place)
{
    a->table = (struct table){.page = a->page};
    if (a->metrics.list)
        table_add_metric_columns(&a->table, &a->metrics);
    else
        add_cost_columns(a);
    if (a->with_calls)
        table_column(&a->table, JOIN(&a->page->arena, get_self_mark(a->view), "calls"),
                     COLUMN_FIGURE);
    table_column(&a->table, place, COLUMN_FIGURE);
    table_column(&a->table, "", COLUMN_CODE);
}

static void add_cost_cells(struct annotator *a, const struct line_cost *cost, enum color heat)
{
    struct table *table = &a->table;
    struct bin_uncertainty bounds = a->uncertainty; /* with this cost as row 0 */
    bounds.saturated_counts = bounds.saturated_counts ? &cost->saturated_count : nullptr;
    table_color(table, heat);
    table_text(table, cost->self != 0 ? mark_number(get_share_mark(&bounds, 0),
                                                    percentage(cost->self, a->view->percent_base))
                                            .text
                                      : "");
    table_color(table, heat);
    table_text(table,
               cost->self != 0
                   ? mark_number(get_self_cost_mark(&bounds, 0), scaled(a->scale, cost->self)).text
                   : "");
    if (a->costs->flat.has_totals)
        table_text(table, cost->total != 0 ? scaled(a->scale, cost->total).text : "");
}

/* `cost` may be nullptr. */
static void add_row(struct annotator *a, const struct line_cost *cost, const char *place,
                    const char *text, enum color color)
{
    static const struct line_cost nothing = {};
    struct table *table = &a->table;
    cost = cost ? cost : &nothing;
    enum color heat = heat_color(fabs(cost->self) / a->view->percent_base);
    if (a->metrics.list)
        table_add_metric_cells(table, &a->metrics, cost->operand_costs);
    else
        add_cost_cells(a, cost, heat);
    int64_t calls = cost->calls_in ? cost->calls_in : cost->calls_out;
    if (a->with_calls)
        table_text(table, calls ? number_grouped((double)calls, 0).text : "");
    table_color(table, COLOR_DIM);
    table_text(table, place);
    table_color(table, color ? color : heat);
    table_text(table, text);
}

static void add_fold(struct annotator *a, uint32_t count, const char *what)
{
    add_row(a, nullptr, "",
            arena_printf(&a->page->arena, "... %" PRIu32 " %s with no cost", count, what),
            COLOR_DIM);
}

static void add_cold_lines(struct annotator *a, string_id path, uint32_t first, uint32_t end)
{
    const struct source_file *file = listing_find_file(a->listing, path);
    for (uint32_t line = first; file && line < end && line <= file->lines.count; line++)
        if (line_range_contains(a->entry_excerpt, line) ||
            line_range_contains(a->previous_excerpt, line) ||
            line_range_contains(a->next_excerpt, line))
            add_row(a, nullptr, number_integer(line).text, source_text(a, path, line), COLOR_NONE);
}

static void name_file(struct annotator *a, string_id path, uint32_t last_line)
{
    const struct source_file *file = listing_find_file(a->listing, path);
    const char *caution = file ? source_caution(&a->page->arena, file, last_line) : nullptr;
    if (file)
        page_line(a->page, caution ? "%s (%s)" : "%s",
                  file->found ? file->found : profile_get_text(a->view->profile, path), caution);
    if (a->page->style.format == PK_FORMAT_MARKDOWN)
        page_gap(a->page);
}

/* The lines from `first` to `end` are of one file. */
static void write_file(struct annotator *a, const struct line_cost *first,
                       const struct line_cost *end)
{
    const struct function *function = &a->view->profile->functions.at[a->function->function];
    string_id path = first->file;
    const struct source_file *file = listing_find_file(a->listing, path);
    name_file(a, path, end[-1].line);
    begin_table(a, "line");
    uint32_t next =
        function->file == path && function->line ? MIN(function->line, first->line) : first->line;
    next -= next > 1; /* the first line of code is often the brace under the name */
    a->entry_excerpt = source_find_excerpt(file, function->file == path ? function->line : 0, true);
    a->next_excerpt = (struct line_range){};
    for (const struct line_cost *cost = first; cost < end; next = cost++->line + 1) {
        a->previous_excerpt = a->next_excerpt;
        a->next_excerpt = source_find_excerpt(file, cost->line, false);
        if (cost->line - next >= 2 * CONTEXT + FOLD_MIN && file && file->found) {
            add_cold_lines(a, path, next, next + CONTEXT);
            add_fold(a, cost->line - next - 2 * CONTEXT, "lines");
            next = cost->line - CONTEXT;
        }
        add_cold_lines(a, path, next, cost->line);
        add_row(a, cost, cost->line ? number_integer(cost->line).text : "",
                cost->line ? source_text(a, path, cost->line) : "(no line information)",
                COLOR_NONE);
    }
    add_cold_lines(a, path, next, next + 1);
    table_end(&a->table);
}

static void write_source(struct annotator *a)
{
    const struct line_cost *lines = a->function->lines.at;
    for (uint32_t first = 0, end = 0; first < a->function->lines.count; first = end) {
        while (end < a->function->lines.count && lines[end].file == lines[first].file)
            end++;
        write_file(a, lines + first, lines + end);
    }
}

static const char *instruction_text(struct annotator *a, const struct instruction *instruction,
                                    const char *indent)
{
    return instruction->target_name ? JOIN(&a->page->arena, indent, instruction->text, " <",
                                           instruction->target_name, ">")
                                    : JOIN(&a->page->arena, indent, instruction->text);
}

static const char *place_of(struct annotator *a, string_id file, uint32_t line)
{
    return JOIN(&a->page->arena, path_base(listing_get_path(a->listing, a->view->profile, file)),
                ":", number_integer(line).text);
}

static void add_source_row(struct annotator *a, const struct instruction *at)
{
    struct arena *arena = &a->page->arena;
    struct bytes text = scan_trim(bytes_of(source_text(a, at->file, at->line)));
    const char *inlined = at->inlined
                              ? arena_printf(arena, "  [inlined %s, %s]", at->inlined,
                                             place_of(a, at->inlined_file, at->inlined_line))
                              : "";
    add_row(a, nullptr, place_of(a, at->file, at->line),
            arena_printf(arena, "%.*s%s", BYTES_PRINTF(text), inlined), COLOR_COOL);
}

static bool same_place(const struct instruction *a, const struct instruction *b)
{
    return a->file == b->file && a->line == b->line && a->inlined_file == b->inlined_file &&
           a->inlined_line == b->inlined_line;
}

static void write_assembly(struct annotator *a, const struct function_code *code,
                           const struct instruction_cost *costs)
{
    const struct instruction *instructions = code->instructions.at, *shown = nullptr;
    uint32_t count = code->instructions.count;
    if (code->undecoded_reason)
        page_line(a->page, "%s.", code->undecoded_reason);
    name_file(a, a->view->profile->functions.at[code->function].file, 0);
    begin_table(a, "address");
    for (uint32_t i = 0, cold_start = 0, hot = 0; i < count; i++) {
        while (hot < count &&
               (hot < i || (costs[hot].total == 0 &&
                            !has_operand_cost(&a->costs->flat.metrics, costs[hot].operand_costs))))
            hot++;
        if (i == cold_start + INSTRUCTION_CONTEXT && hot > i + 3 * INSTRUCTION_CONTEXT) {
            add_fold(a, hot - INSTRUCTION_CONTEXT - i, "instructions");
            i = hot - INSTRUCTION_CONTEXT;
            shown = nullptr;
        }
        cold_start = i == hot ? i + 1 : cold_start;
        if (instructions[i].line && !(shown && same_place(shown, &instructions[i])))
            add_source_row(a, shown = &instructions[i]);
        add_row(a,
                &(struct line_cost){.self = costs[i].self,
                                    .total = costs[i].total,
                                    .saturated_count = costs[i].saturated_count,
                                    .operand_costs = costs[i].operand_costs},
                number_hex(instructions[i].address).text,
                instruction_text(a, &instructions[i], "    "), COLOR_NONE);
    }
    table_end(&a->table);
}

static void write_title(struct annotator *a)
{
    const struct flat_row *figures = &a->function->figures;
    struct arena *arena = &a->page->arena;
    const char *title = labels_row(&a->labels, figures->row);
    if (a->labels.several_modules && *title != '[')
        title =
            arena_printf(arena, "%s in %s", title,
                         profile_get_text(a->view->profile, a->view->rows.at[figures->row].module));
    const char *facts =
        a->view->percent_base > 0
            ? arena_printf(arena, ", self %s%s", get_self_mark(a->view),
                           mark_number(get_share_mark(&a->uncertainty, figures->row),
                                       percentage(figures->self, a->view->percent_base))
                               .text)
            : "";
    if (a->costs->flat.has_totals && a->view->percent_base > 0)
        facts = arena_printf(arena, "%s, total %s%s", facts, get_total_mark(a->view),
                             percentage(figures->total, a->view->percent_base).text);
    if (a->metrics.list) {
        const char *costs = describe_metric_costs(a->metrics.list, figures->operand_costs, arena);
        facts = JOIN(arena, *costs ? ", " : "", costs);
    }
    if (figures->calls > 0)
        facts = arena_printf(arena, "%s, %s%s call%s", facts, get_self_mark(a->view),
                             number_grouped((double)figures->calls, 0).text,
                             plural((uint64_t)figures->calls));
    page_gap(a->page);
    page_title(a->page, "%s%s%s", title, *facts ? ":" : "", facts + (*facts != 0));
}

static void add_plain_row(struct annotator *a, const struct line_cost *cost)
{
    struct table *table = &a->table;
    struct row_parts parts = row_parts(a->view, a->function->figures.row);
    bool counted = a->costs->flat.has_calls && !a->assembly;
    table_text(table, parts.function);
    table_text(table, parts.module);
    table_text(table, listing_get_path(a->listing, a->view->profile, cost->file));
    table_count(table, cost->line ? (int64_t)cost->line : -1);
    const struct metric_list *metrics = &a->costs->flat.metrics;
    const struct cost_pair costs = get_first_column_costs(
        metrics, (struct cost_pair){cost->self, cost->total}, cost->operand_costs);
    table_number(table, costs.self);
    table_number(table, costs.total);
    table_count(table, counted ? cost->calls_in : -1);
    table_count(table, counted ? cost->calls_out : -1);
    table_text(table, get_column_unit(metrics, metrics->columns.at, &a->page->arena));
    table_text(table, source_text(a, cost->file, cost->line));
}

static void end_plain_row(struct annotator *a, const struct line_cost *cost)
{
    table_add_plain_metric_cells(&a->table, &a->costs->flat.metrics, cost->operand_costs);
    table_add_saturated_cell(&a->table, a->view,
                             cost->saturated_count > 0 || cost->total > cost->self);
    table_add_estimated_cell(&a->table, find_estimated_operand(&a->costs->flat.metrics));
}

static void write_for_programs(struct annotator *a, const struct function_code *code,
                               const struct instruction_cost *costs)
{
    const char *reason = code ? code->undecoded_reason : nullptr; /* a comment on its first row */
    for (uint32_t i = 0; code && i < code->instructions.count; i++) {
        const struct instruction *at = &code->instructions.at[i];
        const struct line_cost cost = {at->file,
                                       at->line,
                                       costs[i].self,
                                       costs[i].total,
                                       .operand_costs = costs[i].operand_costs,
                                       .saturated_count = costs[i].saturated_count};
        add_plain_row(a, &cost);
        table_text(&a->table, JOIN(&a->page->arena, "0x", number_hex(at->address).text));
        const char *text = instruction_text(a, at, "");
        if (at->is_undecoded && reason) {
            text = JOIN(&a->page->arena, text, " ; ", reason);
            reason = nullptr;
        }
        table_text(&a->table, text);
        end_plain_row(a, &cost);
    }
    for (uint32_t i = 0; !code && i < a->function->lines.count; i++) {
        add_plain_row(a, &a->function->lines.at[i]);
        for (int k = 0; a->assembly && k < 2; k++)
            table_text(&a->table, "");
        end_plain_row(a, &a->function->lines.at[i]);
    }
}

static pk_error *write_function(struct annotator *a)
{
    const struct function_code *code =
        a->assembly ? listing_find_code(a->listing, a->function->function) : nullptr;
    struct instruction_cost *costs = nullptr;
    if (code)
        TRY(instruction_costs(a->costs, code, &costs));
    if (!page_is_for_people(a->page)) {
        write_for_programs(a, code, costs);
        return nullptr;
    }
    write_title(a);
    a->with_calls = a->costs->flat.has_calls && !code;
    const struct function *function = &a->view->profile->functions.at[a->function->function];
    if (function->linkage == LINKAGE_NO_SYMBOL) {
        page_line(a->page, "This code has no symbols: 'profkit info' says why.");
    } else if (is_ambiguous_function_name(profile_get_text(a->view->profile, function->name))) {
        page_line(a->page, "No lines or instructions: overlays or images share these addresses, "
                           "and a sample does not identify the one that ran.");
    } else if (code) {
        write_assembly(a, code, costs);
    } else {
        if (a->assembly)
            page_line(a->page, "No instructions: %s",
                      a->costs->query.inlines ? "inlined code is listed in its caller."
                                              : "its binary was not found; give --symbols.");
        if (a->function->lines.count == 1 && !a->function->lines.at[0].line)
            page_line(a->page, "No line information: compile with -g%s.",
                      a->assembly ? "" : ", or try --asm");
        else
            write_source(a);
    }
    return nullptr;
}

struct saved_arena {
    struct arena *target, contents;
};

static void restore_arena(struct saved_arena *saved)
{
    arena_deinit(saved->target);
    *saved->target = saved->contents;
}

/* All the instructions of a program are too much text to keep until the page ends. */
static pk_error *write_and_forget(struct annotator *a)
{
    CLEANUP(restore_arena) struct saved_arena saved = {&a->page->arena, a->page->arena};
    a->page->arena = (struct arena){};
    return write_function(a);
}

static void warn_of_files(struct annotator *a)
{
    VEC_EACH (file, a->listing->files) {
        const char *caution = source_caution(&a->page->arena, file, 0);
        if (caution)
            page_warn(a->page, "%s: %s", profile_get_text(a->view->profile, file->path), caution);
    }
}

pk_error *annotate_report(struct page *page, struct line_costs *costs, uint32_t count,
                          const struct code_listing *listing, bool assembly)
{
    struct annotator a = {
        page, costs, &costs->view, listing, .table.page = page, .assembly = assembly};
    OUT_GUARD(&a.text);
    uint32_t *rows = NEW(&page->arena, uint32_t, count);
    struct value_range range = {.fractional = assembly};
    if (!metric_list_is_single(&costs->flat.metrics))
        a.metrics = metric_layout_create(page, &costs->flat.metrics, assembly);
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = costs->functions.at[i].figures.row;
        VEC_EACH (line, costs->functions.at[i].lines) {
            range_add(&range, line->self);
            metric_layout_add_row(&a.metrics, line->operand_costs);
        }
    }
    labels_init(&a.labels, page, a.view, rows, count);
    if (find_saturated_column(a.view))
        a.uncertainty = compute_bin_uncertainty(a.view, &page->arena);
    a.scale = scale_for(view_unit(a.view), range);
    page_heading(page, a.view, assembly ? "Instructions" : "Source");
    write_metric_list_header(page, &costs->flat.metrics);
    if (!page_is_for_people(page)) {
        warn_of_files(&a);
        table_columns(&a.table, "function module file line self total calls calls_out unit source");
        table_columns(&a.table, assembly ? "address instruction" : "");
        table_add_plain_metric_columns(&a.table, &costs->flat.metrics);
        table_columns(&a.table, get_saturated_column_title(a.view));
        table_columns(&a.table, get_estimated_column(find_estimated_operand(&costs->flat.metrics)));
    }
    SCOPED_ERROR(error) = nullptr;
    for (uint32_t i = 0; i < count && !error; i++) {
        a.function = &costs->functions.at[i];
        error = assembly ? write_and_forget(&a) : write_function(&a);
    }
    if (!page_is_for_people(page))
        table_end(&a.table);
    page_explain(page, "annotate");
    return error_take(&error);
}
