#include "tracepoint_format.h"

#include "scan.h"
#include <stdio.h>

enum { FIELD_COUNT_MAX = 64, LABEL_SIZE_MAX = 256 };

/* Scans "key:NUMBER;". */
static bool scan_property(struct bytes *line, const char *key, uint64_t *value)
{
    return scan_literal(line, key) && scan_decimal(line, value) && scan_literal(line, ";");
}

/* Parses the rest of a line such as "field:char comm[16]; offset:8; size:16; signed:0;". */
static struct tracepoint_field parse_field(struct bytes line)
{
    const struct bytes declaration = scan_trim(scan_until(&line, ';'));
    uint64_t offset, size, is_signed = 0;
    if (!scan_property(&line, "offset:", &offset) || !scan_property(&line, "size:", &size) ||
        offset > UINT16_MAX || size > UINT16_MAX)
        return (struct tracepoint_field){};
    scan_property(&line, "signed:", &is_signed);
    struct bytes word = scan_last_word(declaration);
    while (bytes_start_with(word, "*"))
        word = bytes_from(word, 1);
    struct tracepoint_field field = {scan_until(&word, '['), (uint32_t)offset, (uint32_t)size};
    const bool is_array = bytes_contain(declaration, "[");
    if (is_array && bytes_contain(declaration, "char") && !bytes_contain(declaration, "unsigned"))
        field.kind = bytes_start_with(declaration, "__data_loc")  ? FIELD_STRING_OFFSET
                     : bytes_start_with(declaration, "__rel_loc") ? FIELD_RELATIVE_STRING_OFFSET
                                                                  : FIELD_STRING;
    else
        field.kind = bytes_contain(declaration, "*") ? FIELD_POINTER
                     : is_signed                     ? FIELD_SIGNED
                                                     : FIELD_UNSIGNED;
    const bool is_readable =
        field.kind == FIELD_STRING ||
        (size <= 8 && !(size & (size - 1)) && (!is_array || field.kind > FIELD_STRING));
    return is_readable && !bytes_start_with(field.name, "common_") ? field
                                                                   : (struct tracepoint_field){};
}

/* Consumes the lines of `text` that list fields. */
static void parse_fields(struct arena *arena, struct bytes *text, struct tracepoint_format *format)
{
    for (struct bytes rest = *text, line; scan_line(&rest, &line); *text = rest) {
        if (scan_literal(&line, "field:")) {
            struct tracepoint_field field = parse_field(line);
            if (field.size && format->fields.count < FIELD_COUNT_MAX)
                VEC_PUSH(arena, format->fields, field);
        } else if (scan_trim(line).size && !scan_literal(&line, "format:")) {
            return;
        }
    }
}

void tracepoint_formats_add(struct arena *arena, tracepoint_format_table *formats,
                            struct bytes data)
{
    static const char prefix[] = "name: ";
    for (const uint8_t *start;
         data.size && (start = memmem(data.start, data.size, prefix, strlen(prefix)));) {
        data = bytes_from(data, (size_t)(start - data.start) + strlen(prefix));
        struct tracepoint_format format = {.name = scan_trim(scan_until(&data, '\n'))};
        if (!scan_literal(&data, "ID:") || !scan_decimal(&data, &format.id))
            continue;
        parse_fields(arena, &data, &format);
        TABLE_INTERN(arena, *formats, &format, sizeof format.id);
    }
}

struct tracepoint_format tracepoint_formats_find(const tracepoint_format_table *formats,
                                                 uint64_t id)
{
    uint32_t index = TABLE_FIND(*formats, &id, sizeof id);
    return index == NONE ? (struct tracepoint_format){} : formats->at[index];
}

struct tracepoint_field tracepoint_find_field(const struct tracepoint_format *format,
                                              const char *name)
{
    VEC_EACH (field, format->fields)
        if (bytes_equal(field->name, name))
            return *field;
    return (struct tracepoint_field){};
}

void append_label(struct arena *arena, byte_vec *labels, struct bytes name, struct bytes value)
{
    if (labels->count)
        VEC_PUSH(arena, *labels, '\n');
    VEC_APPEND(arena, *labels, name.start, MIN(name.size, LABEL_SIZE_MAX));
    VEC_PUSH(arena, *labels, '=');
    for (size_t i = 0; i < MIN(value.size, LABEL_SIZE_MAX) && value.start[i]; i++)
        VEC_PUSH(arena, *labels, value.start[i] == '\n' ? ' ' : value.start[i]);
}

void tracepoint_format_labels(const struct tracepoint_format *format, struct bytes raw,
                              bool big_endian, struct arena *arena, byte_vec *labels)
{
    labels->count = 0;
    VEC_EACH (field, format->fields) {
        uint64_t number = 0;
        if (field->kind != FIELD_STRING &&
            !tracepoint_read_number(*field, raw, big_endian, &number))
            continue;
        char digits[24] = "";
        const unsigned unused_bits = 64 - 8 * MIN(field->size, 8);
        if (field->kind == FIELD_SIGNED)
            snprintf(digits, sizeof digits, "%" PRId64,
                     (int64_t)(number << unused_bits) >> unused_bits);
        else if (field->kind < FIELD_STRING)
            snprintf(digits, sizeof digits, field->kind == FIELD_POINTER ? "%#" PRIx64 : "%" PRIu64,
                     number);
        /* A string offset has the length in its upper 16 bits. */
        const uint32_t base =
            field->kind == FIELD_RELATIVE_STRING_OFFSET ? field->offset + field->size : 0;
        append_label(arena, labels, field->name,
                     field->kind < FIELD_STRING ? bytes_of(digits)
                     : field->kind == FIELD_STRING
                         ? bytes_slice(raw, field->offset, field->size)
                         : bytes_slice(raw, base + (number & 0xffff), number >> 16));
    }
}
