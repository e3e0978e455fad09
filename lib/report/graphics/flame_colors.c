#include "flame_colors.h"

#include "color.h"
#include "difference_text.h"
#include "sort.h"
#include "units.h"
#include <math.h>

enum { WHITE = 0xffffff, NEUTRAL = 0xd4d4d4, SLOWER = 0xf0644f, FASTER = 0x5b9be6 };

/* Black text is legible on each. */
static const uint32_t module_palette[] = {0xf5a04c, 0x7db8ea, 0x86cc8e, 0xe9cf55,
                                          0xc3a2e2, 0xf0928f, 0x6fd0c8};

struct module_area {
    string_id module;
    double area;
};

static int compare_areas(const void *first, const void *second)
{
    return ORDER(((const struct module_area *)second)->area,
                 ((const struct module_area *)first)->area);
}

struct flame_colors color_by_module(const struct view *view, const sorted_node_vec *nodes,
                                    struct arena *arena)
{
    SCRATCH(scratch);
    TABLE(struct module_area) areas = {};
    for (uint32_t id = 1; id < nodes->count; id++) {
        const struct module_area key = {view->rows.at[nodes->at[id].row].module};
        const uint32_t index = TABLE_INTERN(&scratch, areas, &key, sizeof key.module);
        areas.at[index].area += fabs(nodes->at[id].total);
    }
    sort_array(areas.at, areas.count, sizeof *areas.at, compare_areas);
    struct flame_colors colors = {NEW(arena, uint32_t, view->rows.count),
                                  NEW(arena, const char *, view->rows.count)};
    const uint32_t hue_count = (uint32_t)MIN(areas.count, ARRAY_SIZE(module_palette));
    for (uint32_t i = 0; i < hue_count; i++) {
        const char *name = profile_get_text(view->profile, areas.at[i].module);
        VEC_PUSH(arena, colors.legend, {module_palette[i], *name ? name : "no module"});
    }
    if (hue_count < areas.count)
        VEC_PUSH(arena, colors.legend, {NEUTRAL, "other modules"});
    const index_vec rows = list_tree_rows(nodes, view, &scratch);
    VEC_EACH (row, rows) {
        const struct row_key *key = &view->rows.at[*row];
        uint32_t rank = 0;
        while (rank < hue_count && areas.at[rank].module != key->module)
            rank++;
        /* The tint distinguishes adjacent functions, and is the same in every graph. */
        const char *symbol =
            profile_get_text(view->profile, view->profile->functions.at[key->function].name);
        const double tint = (double)(hash_bytes(bytes_of(symbol)) % 64) / 160;
        colors.of_row[*row] =
            interpolate_color(rank < hue_count ? module_palette[rank] : NEUTRAL, WHITE, tint);
    }
    return colors;
}

struct flame_colors color_by_change(const struct view *view, const struct comparison *comparison,
                                    struct arena *arena)
{
    struct flame_colors colors = {NEW(arena, uint32_t, view->rows.count),
                                  NEW(arena, const char *, view->rows.count)};
    VEC_PUSH(arena, colors.legend, {SLOWER, "self cost higher"});
    VEC_PUSH(arena, colors.legend, {FASTER, "self cost lower"});
    VEC_PUSH(arena, colors.legend, {NEUTRAL, "within noise"});
    for (uint32_t row = 0; row < view->rows.count; row++) {
        const uint32_t index = comparison->change_of_row[NEW_SIDE][row];
        colors.of_row[row] = NEUTRAL;
        if (index >= comparison->significant_count)
            continue;
        const struct change *change = &comparison->changes.at[index];
        const double amount = change_get_amount(change),
                     largest = change_get_amount(comparison->changes.at);
        const double *means = change->statistics.difference.mean;
        colors.of_row[row] = interpolate_color(WHITE, amount > 0 ? SLOWER : FASTER,
                                               0.4 + 0.6 * sqrt(fabs(amount / largest)));
        colors.descriptions[row] =
            JOIN(arena, get_verdict_name(change_get_verdict(change)), ": self cost per run ",
                 quantity(comparison->unit, means[BASE]).text, " → ",
                 quantity(comparison->unit, means[NEW_SIDE]).text, ", on all paths");
    }
    return colors;
}
