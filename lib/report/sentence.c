#include "sentence.h"

void sentence_add_text(struct sentence *sentence, const char *format, ...)
{
    const char *text = FORMAT_ARGUMENTS(sentence->arena, format);
    VEC_PUSH(sentence->arena, sentence->parts, {text});
}

void sentence_add_quote(struct sentence *sentence, const char *text)
{
    VEC_PUSH(sentence->arena, sentence->parts, {text, true});
}

const char *sentence_join_parts(const struct sentence *sentence)
{
    const char *text = "";
    VEC_EACH (part, sentence->parts)
        text = JOIN(sentence->arena, text, part->text);
    return text;
}

void page_write_sentence(struct page *page, const struct sentence *sentence, bool is_title)
{
    if (page->style.format != PK_FORMAT_MARKDOWN) {
        (is_title ? page_title : page_line)(page, "%s", sentence_join_parts(sentence));
        return;
    }
    out_text(&page->out, is_title ? "### " : "");
    VEC_EACH (part, sentence->parts)
        if (part->is_quoted)
            escape_markdown_code(&page->out, bytes_of(part->text), false);
        else
            escape_markdown(&page->out, bytes_of(part->text));
    out_char(&page->out, '\n');
}
