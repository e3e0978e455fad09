#include "export.h"

#include "escape.h"
#include "sort.h"
#include "tree.h"

/* The tree again, by name alone, so that no line comes twice. */
struct folder {
    struct arena arena;
    string_table names;
    TABLE(struct tree_node) nodes; /* `row` is a name */
};

static string_id frame_name(struct folder *folder, const struct view *view, uint32_t row)
{
    OUT_TO_MEMORY(text);
    escape_terminal(&text, bytes_of(names_get_function(view->names, view->rows.at[row].function)));
    for (size_t i = 0; i < text.size; i++)
        text.buffer[i] = text.buffer[i] == ';' ? ':' : text.buffer[i];
    return string_intern(&folder->arena, &folder->names, out_contents(&text));
}

static void join_namesakes(struct folder *folder, const struct view *view, const struct tree *tree)
{
    uint32_t *names = arena_indexes(&folder->arena, view->rows.count);
    uint32_t *joined = NEW(&folder->arena, uint32_t, tree->nodes.count);
    double *carries = NEW(&folder->arena, double, view->rows.count);
    for (uint32_t id = 0; id < tree->nodes.count; id++) {
        const struct tree_node *node = &tree->nodes.at[id];
        if (names[node->row] == NONE)
            names[node->row] = frame_name(folder, view, node->row);
        struct tree_node key = {node->parent == NONE ? NONE : joined[node->parent],
                                names[node->row]};
        joined[id] =
            TABLE_INTERN(&folder->arena, folder->nodes, &key, offsetof(struct tree_node, self));
        if (node->self != 0)
            folder->nodes.at[joined[id]].self +=
                (double)round_carrying(node->self, &carries[node->row]);
    }
}

static int by_falling_name(const void *context, uint32_t a, uint32_t b)
{
    const struct folder *folder = context;
    return strcmp(string_text(&folder->names, folder->nodes.at[b].row),
                  string_text(&folder->names, folder->nodes.at[a].row));
}

static void write_lines(struct folder *folder, struct out *out)
{
    struct arena *arena = &folder->arena;
    struct groups children = VEC_GROUP_BY(arena, folder->nodes, parent, folder->nodes.count);
    uint32_t *line_size = NEW(arena, uint32_t, folder->nodes.count);
    index_vec pending = {};
    byte_vec line = {};
    VEC_RESERVE(arena, line, 4096);
    for (uint32_t id = 0; id < folder->nodes.count; id++)
        if (folder->nodes.at[id].parent == NONE)
            VEC_PUSH(arena, pending, id);
    for (uint32_t sorted = 0; pending.count;) {
        sort_ids(pending.at + sorted, pending.count - sorted, by_falling_name, folder);
        uint32_t id = pending.at[--pending.count];
        const struct tree_node *node = &folder->nodes.at[id];
        struct bytes name = bytes_of(string_text(&folder->names, node->row));
        line.count = node->parent == NONE ? 0 : line_size[node->parent];
        VEC_APPEND(arena, line, name.start, name.size);
        if (node->self != 0) {
            out_write(out, line.at, line.count);
            out_char(out, ' ');
            out_integer(out, round_saturating(node->self), 0);
            out_char(out, '\n');
        }
        VEC_PUSH(arena, line, ';');
        line_size[id] = line.count;
        sorted = pending.count;
        VEC_APPEND(arena, pending, children.members + children.start[id],
                   children.start[id + 1] - children.start[id]);
    }
}

pk_error *export_folded(struct view *view, struct out *out)
{
    struct folder folder = {};
    ARENA_GUARD(&folder.arena);
    struct tree tree;
    tree_build(&tree, &folder.arena, view);
    join_namesakes(&folder, view, &tree);
    write_lines(&folder, out);
    return nullptr;
}
