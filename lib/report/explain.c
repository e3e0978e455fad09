#include "explain.h"

#include "embedded.h"
#include "markdown.h"

enum { PROSE_WIDTH = 100 };

static void write_block(struct page *page, cmark_node *block, struct out *text)
{
    size_t width = page->style.width ? MIN(page->style.width, PROSE_WIDTH) : 80;
    cmark_node *parent = cmark_node_parent(block);
    bool is_item = cmark_node_get_type(parent) == CMARK_NODE_ITEM;
    bool is_heading = cmark_node_get_type(block) == CMARK_NODE_HEADING;
    if (!is_item || !cmark_node_previous(parent))
        out_char(&page->out, '\n');
    if (is_heading)
        page_color(page, COLOR_BOLD);
    write_wrapped(&page->out, out_contents(text), width, is_item ? 2 : 0);
    if (is_heading)
        page_color(page, COLOR_NONE);
    text->size = 0;
}

static void write_as_text(struct page *page, struct bytes markdown)
{
    LIBRARY_HEAP(heap);
    cmark_node *document = markdown_parse(markdown, CMARK_OPT_DEFAULT);
    cmark_iter *walk = cmark_iter_new(document);
    OUT_TO_MEMORY(text);
    for (cmark_event_type event; (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;) {
        cmark_node *node = cmark_iter_get_node(walk);
        cmark_node_type type = cmark_node_get_type(node);
        if (type == CMARK_NODE_TEXT || type == CMARK_NODE_CODE)
            out_text(&text, cmark_node_get_literal(node));
        else if (type == CMARK_NODE_SOFTBREAK)
            out_char(&text, ' ');
        else if (type == CMARK_NODE_ITEM && event == CMARK_EVENT_ENTER)
            out_text(&text, "- ");
        else if ((type == CMARK_NODE_PARAGRAPH || type == CMARK_NODE_HEADING) &&
                 event == CMARK_EVENT_EXIT)
            write_block(page, node, &text);
    }
}

void page_explain(struct page *page, const char *topic)
{
    if (!page->style.explain || !page_is_for_people(page))
        return;
    struct bytes markdown = embedded_file(arena_printf(&page->arena, "explain/%s.md", topic));
    if (page->style.format == PK_FORMAT_TEXT) {
        write_as_text(page, markdown);
        return;
    }
    page_gap(page);
    out_write(&page->out, markdown.start, markdown.size);
}
