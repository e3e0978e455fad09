#include "html_block.h"

#include "compress.h"
#include "name_forms.h"
#include <math.h>

/* Higher levels take twice the time to save a few percent. */
enum { DEFLATE_LEVEL = 5 };

static void json_name(struct out *out, const char *name)
{
    if (out->size && !strchr("[{", out->buffer[out->size - 1]))
        out_char(out, ',');
    if (name) {
        escape_json(out, bytes_of(name));
        out_char(out, ':');
    }
}

void json_open(struct out *out, const char *name, char bracket)
{
    json_name(out, name);
    out_char(out, bracket);
}

void json_bytes(struct out *out, const char *name, struct bytes text)
{
    json_name(out, name);
    escape_json(out, text);
}

void json_text(struct out *out, const char *name, const char *text)
{
    json_bytes(out, name, bytes_of(text ? text : ""));
}

void json_number(struct out *out, const char *name, double value)
{
    json_name(out, name);
    if (isfinite(value))
        out_number(out, value);
    else
        out_text(out, "null");
}

void json_bool(struct out *out, const char *name, bool value)
{
    json_name(out, name);
    out_text(out, value ? "true" : "false");
}

void json_name_elisions(struct out *out, const char *name, const char *function_name)
{
    SCRATCH(scratch);
    const char *text = function_name ? function_name : "";
    const elision_vec elisions = name_list_elisions(&scratch, text);
    json_open(out, name, '[');
    if (elisions.count)
        json_number(out, nullptr, (double)strlen(text));
    VEC_EACH (elision, elisions) {
        json_number(out, nullptr, (double)elision->start);
        json_number(out, nullptr, (double)elision->end);
        json_number(out, nullptr, 2 * elision->level + elision->has_ellipsis);
    }
    out_char(out, ']');
}

void block_end_json(struct out *block)
{
    out_char(block, 0);
}

/* The values that follow are varints, to be multiplied by `step`; for a step of 0, doubles. */
static void begin_column(struct out *block, const char *name, uint32_t variant, uint32_t count,
                         uint64_t step)
{
    out_text(block, name);
    if (variant != NONE)
        out_printf(block, ".%" PRIu32, variant);
    out_char(block, 0);
    out_varint(block, count);
    out_varint(block, step);
}

/* Their greatest common divisor, such as the sampling period; 0 unless all are counts that a
 * script's numbers hold exactly. */
static uint64_t common_step(const double *values, uint32_t count)
{
    uint64_t step = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!(values[i] >= 0 && values[i] < 0x1p53) || values[i] != (double)(int64_t)values[i])
            return 0;
        for (uint64_t other = (uint64_t)values[i]; other && step != 1;) {
            uint64_t rest = step % other;
            step = other;
            other = rest;
        }
    }
    return MAX(step, 1);
}

void block_numbers(struct out *block, const char *name, uint32_t variant, const double *values,
                   uint32_t count)
{
    uint64_t step = common_step(values, count);
    begin_column(block, name, variant, count, step);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        if (step)
            out_varint(block, (uint64_t)values[i] / step);
        else
            out_uint(block, bits, sizeof bits, false);
    }
}

void block_indexes(struct out *block, const char *name, uint32_t variant, index_vec values)
{
    begin_column(block, name, variant, values.count, 1);
    VEC_EACH (value, values)
        out_varint(block, *value);
}

static void write_base64(struct out *out, struct bytes data)
{
    static const uint8_t digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t *text = out_extend(out, (data.size + 2) / 3 * 4);
    for (size_t i = 0; i < data.size; i += 3) {
        size_t present = MIN(data.size - i, 3);
        uint32_t group = 0;
        for (size_t k = 0; k < 3; k++)
            group = group << 8 | (k < present ? data.start[i + k] : 0U);
        for (size_t k = 0; k < 4; k++)
            *text++ = k <= present ? digits[group >> (18 - 6 * k) & 63] : '=';
    }
}

struct bytes block_pack(struct out *block, struct arena *arena, const char *name)
{
    SCRATCH(scratch);
    OUT_TO_MEMORY(element);
    out_printf(&element, "<script id=\"block-%s\" type=\"application/octet-stream\">", name);
    write_base64(&element,
                 deflate_bytes(&scratch, out_contents(block), WRAPPING_ZLIB, DEFLATE_LEVEL));
    out_text(&element, "</script>\n");
    return (struct bytes){(const uint8_t *)arena_copy(arena, element.buffer, element.size),
                          element.size};
}
