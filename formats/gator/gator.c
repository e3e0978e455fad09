#include "gator.h"

void gator_check_frame(struct gator *gator, const struct cursor *in)
{
    bool is_the_cut = gator->is_cut_off && in->data.size == gator->frames.size && in->bytes_wanted;
    if (!in->failed || is_the_cut)
        return;
    gator->damaged_frames++;
    if (!gator->damage.failed)
        gator->damage = *in;
}

void gator_note_read(struct gator *gator, size_t size)
{
    /* The cores' frames are read out of the file's order, so all pages are given back at once. */
    enum { HELD_MAX = 16 << 20 };
    gator->bytes_held += size;
    if (gator->file && gator->bytes_held > HELD_MAX) {
        file_release_all(gator->file);
        gator->bytes_held = 0;
    }
}
