#include "markdown.h"

cmark_mem *markdown_get_allocator()
{
    static const cmark_mem allocator = {library_calloc, library_realloc, library_free};
    return (cmark_mem *)&allocator;
}

cmark_node *markdown_parse(struct bytes markdown, int options)
{
    cmark_parser *parser = cmark_parser_new_with_mem(options, markdown_get_allocator());
    cmark_parser_feed(parser, (const char *)markdown.start, markdown.size);
    return cmark_parser_finish(parser);
}
