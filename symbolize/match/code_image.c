#include "code_image.h"

#include "sort.h"

/* The ranges must be added by ascending start. */
static void add_range(struct arena *arena, address_range_vec *ranges, struct address_range range)
{
    if (!ranges->count || range.start >= ranges->at[ranges->count - 1].end) {
        VEC_PUSH(arena, *ranges, range);
        return;
    }
    struct address_range *last = &ranges->at[ranges->count - 1];
    last->end = MAX(last->end, range.end);
}

static const struct address_range *find_overlap(address_range_vec ranges,
                                                struct address_range range)
{
    const uint32_t count = VEC_COUNT_AT_MOST(ranges, range.end - 1);
    return count && range.start < ranges.at[count - 1].end ? &ranges.at[count - 1] : nullptr;
}

static struct address_range create_range(uint64_t start, uint64_t size)
{
    return (struct address_range){start, start + MIN(size, ~start)};
}

static bool ranges_overlap(struct address_range a, struct address_range b)
{
    return a.start < b.end && b.start < a.end;
}

bool has_overlay_sections(const struct binary *binary)
{
    const struct code_section *sections = binary->code.at;
    for (uint32_t i = 1; i < binary->code.count; i++)
        if (sections[i].address - sections[i - 1].address < sections[i - 1].size)
            return true;
    return false;
}

struct code_image create_code_image(struct arena *arena, struct binding binding)
{
    struct code_image image = {binding};
    VEC_EACH (section, binding.binary->code) {
        const uint32_t previous_count = image.ranges.count;
        add_range(arena, &image.ranges, create_range(section->address, section->size));
        if (image.ranges.count == previous_count)
            add_range(arena, &image.overlay_ranges, image.ranges.at[previous_count - 1]);
    }
    for (uint32_t id = 0; image.overlay_ranges.count && id < binding.binary->symbols.count; id++) {
        const struct symbol *symbol = &binding.binary->symbols.at[id];
        if (symbol->kind <= SYMBOL_LABEL && symbol->size &&
            find_overlap(image.overlay_ranges, create_range(symbol->address, symbol->size)))
            VEC_PUSH(arena, image.overlay_symbols, symbol);
    }
    return image;
}

static struct address_range get_link_range(const struct code_image *image,
                                           const struct location *location)
{
    return create_range(location->address - image->binding.bias, MAX(location->span, 1));
}

const struct address_range *code_image_find_range(const struct code_image *image,
                                                  const struct location *location)
{
    return find_overlap(image->ranges, get_link_range(image, location));
}

bool code_image_is_in_overlay(const struct code_image *image, const struct location *location)
{
    return find_overlap(image->overlay_ranges, get_link_range(image, location));
}

/* The extents of a binary have one function for each address, so overlays need its symbols. */
static void list_overlay_functions(const struct code_image *image, struct address_range range,
                                   struct arena *arena, string_vec *names)
{
    uint32_t expected_count = names->count;
    VEC_EACH (section, image->binding.binary->code)
        expected_count += ranges_overlap(range, create_range(section->address, section->size));
    VEC_EACH (symbol, image->overlay_symbols)
        if (ranges_overlap(range, create_range((*symbol)->address, (*symbol)->size)))
            VEC_PUSH(arena, *names, (*symbol)->name);
    if (names->count < expected_count)
        VEC_PUSH(arena, *names, nullptr);
}

void code_image_list_functions(const struct code_image *image, const struct location *location,
                               struct arena *arena, string_vec *names)
{
    const struct address_range range = get_link_range(image, location);
    if (code_image_is_in_overlay(image, location)) {
        list_overlay_functions(image, range, arena, names);
        return;
    }
    const struct binary *binary = image->binding.binary;
    const uint32_t previous_count = names->count;
    for (uint32_t end = VEC_COUNT_AT_MOST(binary->extents, range.end - 1);
         end && binary->extents.at[end - 1].end > range.start; end--)
        VEC_PUSH(arena, *names, binary->extents.at[end - 1].symbol->name);
    if (names->count == previous_count)
        VEC_PUSH(arena, *names, nullptr);
}

uint64_t count_common_code_bytes(const struct code_image *a, const struct code_image *b)
{
    uint64_t byte_count = 0;
    for (uint32_t i = 0, k = 0; i < a->ranges.count && k < b->ranges.count;) {
        const uint64_t a_end = a->ranges.at[i].end + a->binding.bias;
        const uint64_t b_end = b->ranges.at[k].end + b->binding.bias;
        const uint64_t start =
            MAX(a->ranges.at[i].start + a->binding.bias, b->ranges.at[k].start + b->binding.bias);
        byte_count += MAX(MIN(a_end, b_end), start) - start;
        ++*(a_end < b_end ? &i : &k);
    }
    return byte_count;
}
