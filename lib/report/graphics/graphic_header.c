#include "graphic_header.h"

#include "heading.h"
#include "units.h"

struct graphic_header create_graphic_header(struct page *page, const struct view *view,
                                            const char *report_name)
{
    enum { NOTE_COUNT_MAX = 6 };
    struct arena *arena = &page->arena;
    const struct heading heading = heading_build(view, arena);
    struct graphic_header header = {
        JOIN(arena, report_name, " of ", heading.subject, ": ", heading.amount)};
    if (heading.empty)
        VEC_PUSH(arena, header.notes, heading.empty);
    else if (view->filtered)
        VEC_PUSH(
            arena, header.notes,
            JOIN(arena, "The filters keep ", percentage(view->shown, view->whole).text, " of it."));
    uint32_t count = 0;
    VEC_EACH (note, heading.notes)
        if (note->severity >= SEVERITY_HEADER && count++ < NOTE_COUNT_MAX)
            VEC_PUSH(arena, header.notes, JOIN(arena, "Note: ", note->text, "."));
    if (count > NOTE_COUNT_MAX)
        VEC_PUSH(
            arena, header.notes,
            arena_printf(arena, "'profkit info' has %" PRIu32 " more.", count - NOTE_COUNT_MAX));
    return header;
}

void warn_of_view_diagnostics(const struct page *page, const struct view *view)
{
    /* The header of a machine-readable report consists only of warnings. */
    struct page silent_page = {.style.format = PK_FORMAT_TSV, .listener = page->listener};
    ARENA_GUARD(&silent_page.arena);
    page_heading(&silent_page, view, "");
}
