#include "code_ranges.h"

#include "scan.h"

void code_ranges_add(struct locator *locator, struct code_ranges *ranges, uint64_t start,
                     uint64_t size, struct bytes name)
{
    address_space_add(locator, &ranges->space,
                      (struct mapping){start, start + MIN(size, ~start),
                                       .module = name.size ? ranges->names.count : NONE});
    if (name.size)
        VEC_PUSH(locator->arena, ranges->names, name);
}

struct bytes code_ranges_find(const struct code_ranges *ranges, uint64_t address)
{
    const struct mapping *range = address_space_find(&ranges->space, address);
    return range && range->module != NONE ? ranges->names.at[range->module] : bytes_of("");
}

pk_error *code_ranges_add_perf_map(struct locator *locator, struct code_ranges *ranges,
                                   struct bytes text)
{
    size_t line_number = 0, first_invalid_line = 0, valid_count = 0, invalid_count = 0;
    text = scan_without_mark(text);
    for (struct bytes line; scan_line(&text, &line);) {
        line_number++;
        uint64_t start, size;
        if (!scan_trim(line).size)
            continue;
        if (scan_hex(&line, &start) && scan_hex(&line, &size) && line.size &&
            is_blank(line.start[0]) && bytes_until_nul(line).size == line.size) {
            code_ranges_add(locator, ranges, start, size, scan_trim(line));
            valid_count++;
        } else if (!invalid_count++) {
            first_invalid_line = line_number;
        }
    }
    /* A few are normal: V8 names a regular expression by its source, line breaks included. */
    if (invalid_count > valid_count)
        return error_create(PK_ERROR_FORMAT,
                            "line %zu: expected 'START SIZE NAME' with hexadecimal numbers; %zu of "
                            "%zu lines are invalid",
                            first_invalid_line, invalid_count, invalid_count + valid_count);
    return valid_count ? nullptr : error_create(PK_ERROR_FORMAT, "it is empty");
}
