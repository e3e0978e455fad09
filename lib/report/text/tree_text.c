#include "tree_text.h"

#include "distinct_names.h"
#include "heading.h"
#include "labels.h"
#include "units.h"
#include <math.h>

enum {
    GUIDE_WIDTH = 2,           /* of each level of indentation, and of an arrow */
    NAME_WIDTH_MIN = 28,       /* deeper indentation is replaced with its level */
    LEVEL_PREFIX_WIDTH = 4,    /* "+12 " */
    UNLIMITED_LINE_WIDTH = 80, /* at which a chain wraps without a terminal */
};

/* A node, or consecutive frames of one function in a chain, or the pruned children of a node. */
struct tree_item {
    uint32_t node;         /* the last of the frames */
    uint32_t repeat_count; /* 0 for the pruned children of `node` */
    bool continues_chain;  /* it has the total of the previous item, and may share its line */
    const char *prefix;    /* the guides of a line that starts with this item */
};

/* A node that is yet to be listed. */
struct pending_item {
    uint32_t node;
    uint32_t level;       /* of indentation, including its own branch */
    bool is_pruned_group; /* it stands for the pruned children of `node` */
    enum { LINK_ROOT, LINK_ONLY_CHILD, LINK_BRANCH, LINK_LAST_BRANCH } link;
};

struct tree_writer {
    struct page *page;
    struct arena arena;
    const struct view *view;
    const struct sorted_node *nodes;
    const struct tree_shape *shape;
    struct table table;
    struct scale scale;
    size_t name_column_width; /* 0 is unlimited */
    const char *arrow;
    VEC(struct pending_item) pending;
    VEC(bool) has_later_sibling; /* by level of indentation */
    VEC(struct tree_item) items;
};

static const char *create_prefix(struct tree_writer *writer, uint32_t level, const char *branch,
                                 bool has_arrow)
{
    /* Markdown renderers collapse blanks, even in a code span. */
    const char *blank = writer->page->style.format == PK_FORMAT_MARKDOWN ? "\u00a0" : " ";
    const size_t width = writer->name_column_width, reserved = NAME_WIDTH_MIN + GUIDE_WIDTH;
    const size_t level_max = width ? MAX(width - MIN(width, reserved), 8) / GUIDE_WIDTH : SIZE_MAX;
    OUT_TO_MEMORY(prefix);
    uint32_t first_level = 0;
    if (level > level_max) {
        /* Shifts by many levels at once, so that most lines keep their relative indentation. */
        const uint32_t step = (uint32_t)level_max - LEVEL_PREFIX_WIDTH / GUIDE_WIDTH;
        first_level = (level - 1) / step * step;
        out_padded(&prefix, JOIN(&writer->arena, "+", number_integer(first_level).text, " "),
                   -LEVEL_PREFIX_WIDTH);
    }
    for (uint32_t i = first_level; i < level; i++) {
        out_text(&prefix, branch && i + 1 == level          ? branch
                          : writer->has_later_sibling.at[i] ? "│"
                                                            : blank);
        out_text(&prefix, blank);
    }
    out_text(&prefix, has_arrow ? writer->arrow : "");
    return arena_copy(&writer->arena, out_contents(&prefix).start, prefix.size);
}

static bool is_chain_link(const struct sorted_node *node)
{
    return node->child_count == 1 && node->self == 0 && !node->omitted_count;
}

static void push_children(struct tree_writer *writer, uint32_t id, uint32_t level)
{
    const struct sorted_node *node = &writer->nodes[id];
    const bool has_pruned_group =
        node->omitted_count &&
        (node->child_count ? fabs(node->omitted) >= writer->shape->minimum_total : !id);
    const uint32_t count = node->child_count + has_pruned_group;
    for (uint32_t i = count; i--;) {
        const bool is_pruned_group = i == node->child_count;
        VEC_PUSH(&writer->arena, writer->pending,
                 {is_pruned_group ? id : node->first_child + i, level + (id && count > 1),
                  is_pruned_group,
                  !id             ? LINK_ROOT
                  : count == 1    ? LINK_ONLY_CHILD
                  : i + 1 < count ? LINK_BRANCH
                                  : LINK_LAST_BRANCH});
    }
}

/* Appends the items of the chain that starts at `start`, and returns its last node. */
static uint32_t add_chain(struct tree_writer *writer, struct pending_item start)
{
    static const char *const branches[] = {[LINK_BRANCH] = "├", [LINK_LAST_BRANCH] = "└"};
    if (branches[start.link]) {
        VEC_EXTEND(&writer->arena, writer->has_later_sibling, start.level);
        writer->has_later_sibling.at[start.level - 1] = start.link == LINK_BRANCH;
    }
    VEC_PUSH(
        &writer->arena, writer->items,
        {start.node, !start.is_pruned_group, false,
         create_prefix(writer, start.level, branches[start.link], start.link == LINK_ONLY_CHILD)});
    uint32_t id = start.node;
    for (const char *prefix = nullptr;
         !start.is_pruned_group && is_chain_link(&writer->nodes[id]);) {
        struct tree_item *last = &writer->items.at[writer->items.count - 1];
        id = writer->nodes[id].first_child;
        if (writer->nodes[id].row == writer->nodes[last->node].row) {
            last->node = id;
            last->repeat_count++;
            continue;
        }
        prefix = prefix ? prefix : create_prefix(writer, start.level, nullptr, true);
        VEC_PUSH(&writer->arena, writer->items, {id, 1, true, prefix});
    }
    return id;
}

static void list_items(struct tree_writer *writer)
{
    push_children(writer, 0, 0);
    while (writer->pending.count) {
        const struct pending_item next = writer->pending.at[--writer->pending.count];
        const uint32_t last_node = add_chain(writer, next);
        if (!next.is_pruned_group)
            push_children(writer, last_node, next.level);
    }
}

static const char *format_repeat_count(struct tree_writer *writer, const struct tree_item *item)
{
    return item->repeat_count > 1
               ? JOIN(&writer->arena, " ×", number_integer(item->repeat_count).text)
               : "";
}

/* Returns the names of the items, by index. */
static const struct name_request *create_names(struct tree_writer *writer,
                                               const sorted_node_vec *nodes)
{
    const index_vec rows = list_tree_rows(nodes, writer->view, &writer->arena);
    struct labels labels;
    labels_init_in_arena(&labels, &writer->arena, writer->page->jobs, writer->view, rows.at,
                         rows.count);
    const char **row_labels = labels_list_unique(&labels, rows.at, rows.count);
    struct name_request *names = NEW(&writer->arena, struct name_request, writer->items.count);
    for (uint32_t i = 0; i < writer->items.count; i++) {
        const struct tree_item *item = &writer->items.at[i];
        const struct sorted_node *node = &writer->nodes[item->node];
        const size_t used_width = terminal_width(bytes_of(item->prefix)) +
                                  terminal_width(bytes_of(format_repeat_count(writer, item)));
        names[i].name =
            item->repeat_count
                ? row_labels[node->row]
                : JOIN(&writer->arena, "[", number_grouped(node->omitted_count, 0).text, " more]");
        names[i].width = !writer->name_column_width
                             ? SIZE_MAX
                             : MAX(writer->name_column_width, used_width + 8) - used_width;
    }
    names_shorten_distinctly(&writer->arena, names, writer->items.count, NAME_SYNTAX_FUNCTION);
    return names;
}

/* Returns the width that the column takes, with its gap. */
static size_t add_figure_column(struct tree_writer *writer, const char *title, size_t value_width)
{
    table_column(&writer->table, title, COLUMN_FIGURE);
    return MAX(terminal_width(bytes_of(title)), value_width) + 2;
}

static void add_columns(struct tree_writer *writer, const sorted_node_vec *nodes,
                        const char *total_mark)
{
    struct value_range range = {};
    VEC_EACH (node, *nodes)
        range_add(&range, node->total);
    writer->scale = scale_for(view_unit(writer->view), range);
    size_t total_width = 0, percent_width = 0;
    VEC_EACH (node, *nodes) {
        const double values[] = {node->total, node->omitted, node->self};
        for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
            total_width = MAX(total_width, strlen(scaled(writer->scale, values[i]).text));
            percent_width =
                MAX(percent_width, strlen(percentage(values[i], writer->view->percent_base).text));
        }
    }
    const char *unit = writer->scale.name;
    size_t width =
        add_figure_column(writer, JOIN(&writer->arena, total_mark, "total %"), percent_width);
    width += add_figure_column(
        writer, JOIN(&writer->arena, total_mark, "total", *unit ? " " : "", unit), total_width);
    if (!writer->shape->inverted)
        width += add_figure_column(
            writer, JOIN(&writer->arena, *total_mark == '~' ? "~" : "", "self %"), percent_width);
    const bool is_text = writer->page->style.format == PK_FORMAT_TEXT;
    const size_t limit = is_text ? writer->page->style.width : 0;
    writer->name_column_width = limit ? MAX(limit, width + 16) - width : 0;
    table_column(&writer->table, "function", is_text ? COLUMN_TEXT : COLUMN_CODE);
}

/* A chain has its total on its first line, and its self cost on its last. */
static void add_line(struct tree_writer *writer, const struct tree_item *first,
                     const struct tree_item *last, const char *text)
{
    struct table *table = &writer->table;
    const double base = writer->view->percent_base;
    const struct sorted_node *node = &writer->nodes[last->node];
    const double total = last->repeat_count ? node->total : node->omitted;
    const double self = last->repeat_count ? node->self : 0;
    table_color(table, heat_color(fabs(total) / base));
    table_text(table, first->continues_chain ? "" : percentage(total, base).text);
    table_text(table, first->continues_chain ? "" : scaled(writer->scale, total).text);
    if (!writer->shape->inverted) {
        table_color(table, heat_color(fabs(self) / base));
        table_text(table, self != 0 ? percentage(self, base).text : "");
    }
    table_color(table, last->repeat_count ? COLOR_NONE : COLOR_DIM);
    table_text(table, text);
}

static void add_lines(struct tree_writer *writer, const struct name_request *names)
{
    const size_t width_limit =
        writer->name_column_width ? writer->name_column_width : UNLIMITED_LINE_WIDTH;
    const struct tree_item *items = writer->items.at;
    for (uint32_t start = 0, end; start < writer->items.count; start = end) {
        const char *text = items[start].prefix;
        for (end = start; end < writer->items.count && (end == start || items[end].continues_chain);
             end++) {
            const char *longer =
                JOIN(&writer->arena, text, end > start ? " " : "", end > start ? writer->arrow : "",
                     names[end].short_name, format_repeat_count(writer, &items[end]));
            if (end > start && terminal_width(bytes_of(longer)) > width_limit)
                break;
            text = longer;
        }
        add_line(writer, &items[start], &items[end - 1], text);
    }
}

static void write_omissions(struct tree_writer *writer, const sorted_node_vec *nodes,
                            double minimum_percent)
{
    double omitted = 0, omitted_count = 0;
    VEC_EACH (node, *nodes) {
        omitted += node->omitted;
        omitted_count += node->omitted_count;
    }
    if (omitted_count == 0)
        return;
    const struct tree_shape *shape = writer->shape;
    const double base = writer->view->percent_base;
    page_gap(writer->page);
    page_line(writer->page, "Hidden: %s subtree%s with %s in all (--min-percent %s%s%s).",
              number_grouped(omitted_count, 0).text, plural((uint64_t)omitted_count),
              percentage(omitted, base).text, number_trimmed(minimum_percent, 6).text,
              shape->level_limit ? ", --max-depth" : "", shape->node_limit ? ", --top" : "");
}

void write_tree_text(struct page *page, const struct view *view, const sorted_node_vec *nodes,
                     const struct tree_shape *shape, double minimum_percent, const char *total_mark)
{
    if (!nodes->at[0].child_count && !nodes->at[0].omitted_count)
        return;
    struct tree_writer writer = {
        page,           .view = view,       .nodes = nodes->at,
        .shape = shape, .table.page = page, .arrow = shape->inverted ? "← " : "→ "};
    ARENA_GUARD(&writer.arena);
    page_gap(page);
    if (shape->is_root_function)
        page_title(page, shape->inverted ? "Callers" : "Callees");
    add_columns(&writer, nodes, total_mark);
    list_items(&writer);
    add_lines(&writer, create_names(&writer, nodes));
    table_end(&writer.table);
    write_omissions(&writer, nodes, minimum_percent);
}
