#include "line_alignment.h"

#include <math.h>

/* Bounds the tables of both dynamic programs. */
enum { TABLE_CELLS_MAX = 16 << 20 };
/* The fraction of a function's cost that a shift must bring into agreement to be assumed. */
static constexpr double SHIFT_PENALTY = 0.02;
static constexpr double SIMILARITY_MIN = 0.7;

/* Pairs the lines whose numbers differ by `shift`. Returns whether all substantial lines have a
 * partner. */
static bool pair_by_shift(const struct function_version versions[SIDES], int64_t shift,
                          uint32_t *partners)
{
    const struct function_version *base = &versions[BASE], *changed = &versions[NEW_SIDE];
    bool is_complete = true;
    for (uint32_t i = 0, k = 0; i < base->lines.count || k < changed->lines.count;) {
        int64_t left = i < base->lines.count ? base->lines.at[i].number + shift : INT64_MAX;
        int64_t right = k < changed->lines.count ? changed->lines.at[k].number : INT64_MAX;
        if (left == right) {
            partners[i++] = k++;
        } else if (left < right) {
            is_complete &= !base->lines.at[i].is_substantial;
            partners[i++] = NONE;
        } else {
            is_complete &= !changed->lines.at[k++].is_substantial;
        }
    }
    return is_complete;
}

static double sum_costs(const struct function_version *version)
{
    double sum = 0;
    VEC_EACH (line, version->lines)
        sum += line->cost;
    return sum;
}

/* The best alignment that ends with a given pair of lines. */
struct alignment {
    double score;
    uint32_t last_pair; /* base index * new count + new index; NONE for the empty alignment */
};

/* Finds the order-preserving pairing whose costs agree best, with a penalty wherever the distance
 * between partners changes. That distance starts as `initial_shift`. Returns whether it changes. */
static bool pair_by_cost(const struct function_version versions[SIDES], int64_t initial_shift,
                         uint32_t *partners)
{
    const struct function_version *base = &versions[BASE], *changed = &versions[NEW_SIDE];
    uint32_t width = changed->lines.count;
    SCRATCH(scratch);
    double penalty = SHIFT_PENALTY * fmin(sum_costs(base), sum_costs(changed));
    uint32_t *previous_pairs = NEW(&scratch, uint32_t, (size_t)base->lines.count *width);
    /* best_before[k] uses only earlier base lines, and new lines below k. */
    struct alignment *best_before = NEW(&scratch, struct alignment, (size_t)width + 1);
    struct alignment *current = NEW(&scratch, struct alignment, width);
    for (uint32_t k = 0; k <= width; k++)
        best_before[k].last_pair = NONE;
    struct shift_state {
        int64_t shift;
        struct alignment best;
    };
    TABLE(struct shift_state) shifts = {};
    TABLE_INTERN(&scratch, shifts, (&(struct shift_state){initial_shift, {0, NONE}}),
                 sizeof(int64_t));
    for (uint32_t i = 0; i < base->lines.count; i++) {
        for (uint32_t k = 0; k < width; k++) {
            const struct weighted_line *left = &base->lines.at[i], *right = &changed->lines.at[k];
            struct shift_state key = {(int64_t)right->number - left->number, {-INFINITY, NONE}};
            uint32_t id = TABLE_INTERN(&scratch, shifts, &key, sizeof key.shift);
            struct alignment prefix = shifts.at[id].best;
            if (best_before[k].score - penalty > prefix.score)
                prefix =
                    (struct alignment){best_before[k].score - penalty, best_before[k].last_pair};
            double smaller = fmin(left->cost, right->cost);
            previous_pairs[i * width + k] = prefix.last_pair;
            current[k] = shifts.at[id].best = (struct alignment){
                prefix.score + smaller * smaller / fmax(left->cost, right->cost), i * width + k};
        }
        for (uint32_t k = 0; k < width; k++) {
            struct alignment best =
                current[k].score > best_before[k].score ? current[k] : best_before[k];
            if (best.score > best_before[k + 1].score)
                best_before[k + 1] = best;
        }
        partners[i] = NONE;
    }
    bool has_shift = false;
    for (uint32_t pair = best_before[width].last_pair; pair != NONE; pair = previous_pairs[pair]) {
        partners[pair / width] = pair % width;
        has_shift |= changed->lines.at[pair % width].number !=
                     base->lines.at[pair / width].number + initial_shift;
    }
    return has_shift;
}

/* The source lines from a function's start to its last line that has a cost. */
struct text_range {
    uint32_t first_number, count;
    string_id *texts;   /* without white space */
    uint32_t *partners; /* indexes into the other range */
};

static struct text_range get_text_range(const struct function_version *version)
{
    uint32_t first = version->lines.at[0].number;
    first = version->first_line ? MIN(first, version->first_line) : first;
    return (struct text_range){first,
                               version->lines.at[version->lines.count - 1].number - first + 1};
}

static void intern_texts(struct text_range *range, const struct function_version *version,
                         string_table *strings, struct arena *arena)
{
    range->texts = NEW(arena, string_id, range->count);
    range->partners = arena_indexes(arena, range->count);
    byte_vec text = {};
    for (uint32_t i = 0; i < range->count; i++) {
        struct bytes line = version->source[range->first_number - 1 + i];
        text.count = 0;
        for (size_t k = 0; k < line.size; k++)
            if (line.start[k] > ' ')
                VEC_PUSH(arena, text, line.start[k]);
        range->texts[i] =
            text.count ? string_intern(arena, strings, (struct bytes){text.at, text.count}) : 0;
    }
}

static void link_lines(struct text_range ranges[SIDES], uint32_t base_index, uint32_t new_index)
{
    ranges[BASE].partners[base_index] = new_index;
    ranges[NEW_SIDE].partners[new_index] = base_index;
}

static void link_common_subsequence(struct text_range ranges[SIDES])
{
    const struct text_range *base = &ranges[BASE], *changed = &ranges[NEW_SIDE];
    SCRATCH(scratch);
    size_t width = (size_t)changed->count + 1;
    /* Of the suffixes. A length is at most the square root of TABLE_CELLS_MAX. */
    uint16_t *lengths = NEW(&scratch, uint16_t, ((size_t)base->count + 1) * width);
    for (uint32_t i = base->count; i--;)
        for (uint32_t k = changed->count; k--;) {
            uint16_t *cell = &lengths[i * width + k];
            *cell = base->texts[i] == changed->texts[k] ? (uint16_t)(cell[width + 1] + 1)
                                                        : MAX(cell[width], cell[1]);
        }
    for (uint32_t i = 0, k = 0; i < base->count && k < changed->count;) {
        if (base->texts[i] == changed->texts[k])
            link_lines(ranges, i++, k++);
        else if (lengths[(i + 1) * width + k] >= lengths[i * width + k + 1])
            i++;
        else
            k++;
    }
}

/* Links a text that is unpaired exactly once on each side. */
static void link_moved_lines(struct text_range ranges[SIDES], uint32_t text_count)
{
    static constexpr uint32_t SEVERAL = NONE - 1;
    SCRATCH(scratch);
    uint32_t *indexes[SIDES];
    for (unsigned side = 0; side < SIDES; side++) {
        indexes[side] = arena_indexes(&scratch, (size_t)text_count + 1);
        for (uint32_t i = 0; i < ranges[side].count; i++) {
            uint32_t *index = &indexes[side][ranges[side].texts[i]];
            if (ranges[side].partners[i] == NONE)
                *index = *index == NONE ? i : SEVERAL;
        }
    }
    for (string_id text = 1; text <= text_count; text++)
        if (indexes[BASE][text] < SEVERAL && indexes[NEW_SIDE][text] < SEVERAL)
            link_lines(ranges, indexes[BASE][text], indexes[NEW_SIDE][text]);
}

static uint32_t count_unpaired(const struct text_range *range, uint32_t first)
{
    uint32_t end = first;
    while (end < range->count && range->partners[end] == NONE)
        end++;
    return end - first;
}

/* Whether a common prefix and suffix make up most of the longer text. */
static bool are_similar(const char *first, const char *second)
{
    size_t sizes[] = {strlen(first), strlen(second)}, limit = MIN(sizes[0], sizes[1]);
    size_t prefix = 0, suffix = 0;
    while (prefix < limit && first[prefix] == second[prefix])
        prefix++;
    while (prefix + suffix < limit && first[sizes[0] - 1 - suffix] == second[sizes[1] - 1 - suffix])
        suffix++;
    return limit && (double)(prefix + suffix) >= SIMILARITY_MIN * (double)MAX(sizes[0], sizes[1]);
}

/* The lines [first, end) of a range. */
struct line_block {
    uint32_t first, end;
};

/* Returns the only line of `block` in `range` that is similar to `text`, or NONE. */
static uint32_t find_similar_line(const struct text_range *range, struct line_block block,
                                  string_id text, const string_table *strings)
{
    uint32_t found = NONE;
    for (uint32_t i = block.first; i < block.end; i++) {
        if (!are_similar(string_text(strings, range->texts[i]), string_text(strings, text)))
            continue;
        if (found != NONE)
            return NONE;
        found = i;
    }
    return found;
}

/* Links the lines of the blocks that replace each other between the same neighbours: those that
 * are similar only to each other, and the rest in order if the blocks have equal lengths. */
static void link_edited_lines(struct text_range ranges[SIDES], const string_table *strings)
{
    const struct text_range *base = &ranges[BASE], *changed = &ranges[NEW_SIDE];
    for (uint32_t i = 0; i < base->count; i++) {
        uint32_t count = count_unpaired(base, i);
        if (!count)
            continue;
        uint32_t k = i ? base->partners[i - 1] + 1 : 0;
        uint32_t next = i + count < base->count ? base->partners[i + count] : changed->count;
        struct line_block removed = {i, i + count}, added = {k, k + count_unpaired(changed, k)};
        bool is_replacement = next == added.end && added.end - k == count;
        for (uint32_t line = removed.first; line < removed.end; line++) {
            uint32_t partner = find_similar_line(changed, added, base->texts[line], strings);
            if (partner != NONE &&
                find_similar_line(base, removed, changed->texts[partner], strings) == line) {
                link_lines(ranges, line, partner);
                is_replacement &= partner - k == line - i;
            }
        }
        for (uint32_t offset = 0; is_replacement && offset < count; offset++)
            link_lines(ranges, i + offset, k + offset);
        i += count;
    }
}

static bool pair_by_text(const struct function_version versions[SIDES], uint32_t *partners)
{
    struct text_range ranges[SIDES];
    for (unsigned side = 0; side < SIDES; side++) {
        ranges[side] = get_text_range(&versions[side]);
        if (ranges[side].first_number - 1 + ranges[side].count > versions[side].source_line_count)
            return false;
    }
    if ((uint64_t)ranges[BASE].count * ranges[NEW_SIDE].count > TABLE_CELLS_MAX)
        return false;
    SCRATCH(scratch);
    string_table strings = {};
    for (unsigned side = 0; side < SIDES; side++)
        intern_texts(&ranges[side], &versions[side], &strings, &scratch);
    link_common_subsequence(ranges);
    link_moved_lines(ranges, strings.count);
    link_edited_lines(ranges, &strings);
    uint32_t *new_indexes = arena_indexes(&scratch, ranges[NEW_SIDE].count);
    for (uint32_t k = 0; k < versions[NEW_SIDE].lines.count; k++)
        new_indexes[versions[NEW_SIDE].lines.at[k].number - ranges[NEW_SIDE].first_number] = k;
    for (uint32_t i = 0; i < versions[BASE].lines.count; i++) {
        uint32_t partner =
            ranges[BASE].partners[versions[BASE].lines.at[i].number - ranges[BASE].first_number];
        partners[i] = partner == NONE ? NONE : new_indexes[partner];
    }
    return true;
}

enum line_method align_lines(const struct function_version versions[SIDES], bool is_same_binary,
                             uint32_t *partners)
{
    const struct function_version *base = &versions[BASE], *changed = &versions[NEW_SIDE];
    if (is_same_binary) {
        pair_by_shift(versions, 0, partners);
        return LINE_BY_NUMBER;
    }
    if (pair_by_text(versions, partners))
        return LINE_BY_TEXT;
    /* Without first lines, the function is assumed not to have moved until its costs disagree. */
    bool has_offsets = base->first_line && changed->first_line;
    int64_t shift = has_offsets ? (int64_t)changed->first_line - base->first_line : 0;
    if (!pair_by_shift(versions, shift, partners) &&
        (uint64_t)base->lines.count * changed->lines.count <= TABLE_CELLS_MAX / 4) {
        if (pair_by_cost(versions, shift, partners))
            return LINE_BY_COST;
        pair_by_shift(versions, shift, partners);
    }
    return has_offsets ? LINE_BY_OFFSET : LINE_BY_NUMBER;
}
