#include "html_page.h"

#include "embedded.h"
#include "file.h"
#include "hash.h"
#include "html_block.h"
#include "markdown.h"
#include "scan.h"

static void image_to_link(cmark_node *image)
{
    cmark_node *link = cmark_node_new_with_mem(CMARK_NODE_LINK, markdown_get_allocator());
    cmark_node_set_url(link, cmark_node_get_url(image));
    for (cmark_node *child; (child = cmark_node_first_child(image));)
        cmark_node_append_child(link, child);
    cmark_node_replace(image, link);
    cmark_node_free(image);
}

/* In notes on a profile, <int> is more often part of a name than a tag. */
static void markup_to_text(cmark_node *markup)
{
    bool is_block = cmark_node_get_type(markup) == CMARK_NODE_HTML_BLOCK;
    cmark_node *text = cmark_node_new_with_mem(is_block ? CMARK_NODE_CODE_BLOCK : CMARK_NODE_TEXT,
                                               markdown_get_allocator());
    cmark_node_set_literal(text, cmark_node_get_literal(markup));
    cmark_node_replace(markup, text);
    cmark_node_free(markup);
}

void html_markdown(struct out *out, struct bytes markdown)
{
    LIBRARY_HEAP(heap);
    cmark_node *document = markdown_parse(markdown, CMARK_OPT_VALIDATE_UTF8);
    cmark_iter *walk = cmark_iter_new(document);
    for (cmark_event_type event; (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;) {
        cmark_node *node = cmark_iter_get_node(walk);
        cmark_node_type type = cmark_node_get_type(node);
        if (event == CMARK_EVENT_EXIT && type == CMARK_NODE_IMAGE &&
            !bytes_start_with(bytes_of(cmark_node_get_url(node)), "data:")) {
            image_to_link(node);
        } else if (type == CMARK_NODE_HTML_INLINE || type == CMARK_NODE_HTML_BLOCK) {
            markup_to_text(node);
        }
    }
    out_text(out, cmark_render_html(document, CMARK_OPT_DEFAULT));
}

/* Takes the text before `mark`, and the mark; all of it if there is none. */
static struct bytes take_until(struct bytes *text, const char *mark)
{
    const uint8_t *found = memmem(text->start, text->size, mark, strlen(mark));
    struct bytes before = {text->start, found ? (size_t)(found - text->start) : text->size};
    *text = bytes_from(*text, before.size + strlen(mark));
    return before;
}

struct bundle {
    struct out *out;
    struct arena *arena;
    string_table written;
};

/* A page that is one file cannot load modules, so they are joined into one, each after those that
 * it imports. Their top-level names must therefore differ. */
static void write_module(struct bundle *bundle, const char *name)
{
    uint32_t count = bundle->written.count;
    if (string_intern(bundle->arena, &bundle->written, bytes_of(name)) < count)
        return;
    struct bytes code = embedded_file(name);
    for (struct bytes rest = code; take_until(&rest, " from \".").size && rest.size; code = rest) {
        const char *folder =
            scan_literal(&rest, ".") ? "viewer" : path_directory(bundle->arena, name);
        struct bytes path = take_until(&rest, "\";\n");
        write_module(bundle, arena_printf(bundle->arena, "%s%.*s", folder, BYTES_PRINTF(path)));
    }
    out_write(bundle->out, code.start, code.size);
}

struct bytes html_viewer_pack(struct arena *arena)
{
    OUT_TO_MEMORY(code);
    OUT_TO_MEMORY(block);
    write_module(&(struct bundle){&code, arena}, "viewer/main.js");
    json_bytes(&block, nullptr, out_contents(&code));
    block_end_json(&block);
    return block_pack(&block, arena, "viewer");
}

/* Only elements that carry this may run or style. It depends on all the text from the inputs, so
 * that none of it can hold it. */
static uint64_t nonce_of(const struct html_page *page)
{
    uint64_t hash = hash_mix(hash_bytes(bytes_of(page->title)), hash_bytes(page->summary));
    return hash_mix(hash, hash_bytes(bytes_of(page->heading)));
}

static void fill_slot(struct out *out, const struct html_page *page, struct bytes slot)
{
    SCRATCH(scratch);
    if (bytes_equal(slot, "nonce"))
        out_printf(out, "%016" PRIx64, nonce_of(page));
    else if (bytes_equal(slot, "title"))
        escape_html(out, bytes_of(page->title));
    else if (bytes_equal(slot, "heading"))
        escape_html(out, bytes_of(page->heading));
    else if (bytes_equal(slot, "summary"))
        out_write(out, page->summary.start, page->summary.size);
    else if (bytes_equal(slot, "glossary"))
        html_markdown(out, embedded_file("explain/html.md"));
    else if (bytes_equal(slot, "script"))
        write_module(&(struct bundle){out, &scratch}, "viewer/boot.js");
    else if (bytes_equal(slot, "blocks"))
        for (size_t i = 0; i < page->block_count; i++)
            out_write(out, page->blocks[i].start, page->blocks[i].size);
    else
        out_text(out, (const char *)embedded_file(
                          arena_printf(&scratch, "viewer/%.*s", BYTES_PRINTF(slot)))
                          .start);
}

void html_page_write(struct out *out, const struct html_page *page)
{
    for (struct bytes rest = embedded_file("viewer/page.html"); rest.size;) {
        struct bytes text = scan_until(&rest, '{');
        out_write(out, text.start, text.size);
        if (rest.size)
            fill_slot(out, page, scan_until(&rest, '}'));
    }
}

size_t html_page_size()
{
    OUT_TO_MEMORY(out);
    html_page_write(&out, &(struct html_page){"", "", bytes_of("")});
    return out.size;
}
