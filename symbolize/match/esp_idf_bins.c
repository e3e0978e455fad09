#include "esp_idf_bins.h"

#include "profil_scale.h"

enum { BIN_SIZE = 4 };

void correct_esp_idf_bins(struct profile_overlay *overlay, uint32_t module_id,
                          const struct binary *binary)
{
    const struct module *module = &overlay->profile.modules.at[module_id];
    const uint64_t range = module->high - module->low;
    /* The bin count is rounded up to an even number. Without rounding, both layouts are equal. */
    if (!(module->flags & MODULE_PROFILED_ITSELF) || module->word_size != 4 ||
        range % 8 != BIN_SIZE || !binary_symbol_named(binary, "_gprof_text_start"))
        return;
    const uint32_t scale = compute_profil_scale(range, range / BIN_SIZE + 1);
    for (uint32_t id = 0; id < overlay->profile.locations.count; id++) {
        struct location *location = OVERLAY_EDIT(overlay, locations) + id;
        if (location->module != module_id || location->kind != LOCATION_CODE || !location->span)
            continue;
        const uint64_t bin = (location->address - module->low) / 2 * scale / PROFIL_SCALE_ONE;
        location->address = module->low + BIN_SIZE * bin;
        location->span = BIN_SIZE;
    }
}
