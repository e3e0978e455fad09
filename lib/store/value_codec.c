#include "value_codec.h"

#include "scan.h"
#include <math.h>

static void write_integer(struct out *out, char prefix, int64_t value)
{
    char buffer[24], *start = buffer + sizeof buffer;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--start = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (value < 0)
        *--start = '-';
    *--start = prefix;
    out_write(out, start, (size_t)(buffer + sizeof buffer - start));
}

void encode_sample(struct out *out, size_t object_offset, const struct stored_sample *sample)
{
    out_char(out, out->size == object_offset ? '{' : ',');
    write_integer(out, '"', sample->stack);
    if (sample->unpruned_stack != sample->stack)
        write_integer(out, '/', sample->unpruned_stack);
    if (sample->time_ns != NO_TIME)
        write_integer(out, ' ', sample->time_ns);
    out_char(out, '"');
    write_integer(out, ':', sample->value);
}

static inline bool skip_byte(struct bytes *data, char expected)
{
    if (!data->size || data->start[0] != (uint8_t)expected)
        return false;
    data->start++;
    data->size--;
    return true;
}

bool decode_sample(struct bytes *data, struct stored_sample *sample)
{
    struct bytes text = *data;
    uint64_t stack, unpruned_stack;
    if (skip_byte(data, '}') || !(skip_byte(&text, ',') || skip_byte(&text, '{')) ||
        !skip_byte(&text, '"') || !scan_decimal(&text, &stack))
        return false;
    unpruned_stack = stack;
    sample->time_ns = NO_TIME;
    if ((skip_byte(&text, '/') && !scan_decimal(&text, &unpruned_stack)) ||
        (skip_byte(&text, ' ') && !scan_signed(&text, &sample->time_ns)) ||
        !skip_byte(&text, '"') || !skip_byte(&text, ':') || !scan_signed(&text, &sample->value) ||
        !text.size)
        return false;
    sample->stack = (uint32_t)MIN(stack, NONE);
    sample->unpruned_stack = (uint32_t)MIN(unpruned_stack, NONE);
    *data = text;
    return true;
}

void encode_call(struct out *out, size_t object_offset, int64_t caller, int64_t callee,
                 int64_t calls, double total)
{
    out_char(out, out->size == object_offset ? '{' : ',');
    write_integer(out, '"', caller);
    write_integer(out, '/', callee);
    if (calls >= 0)
        write_integer(out, ' ', calls);
    out_char(out, '"');
    if (!isfinite(total)) {
        out_text(out, ":null");
    } else if (total == trunc(total) && fabs(total) < 0x1p63) {
        write_integer(out, ':', (int64_t)total);
    } else {
        /* A mantissa and a decimal exponent need no decimal point, which depends on the locale. */
        int exponent = (int)floor(log10(fabs(total))) - 15;
        write_integer(out, ':', round_saturating(total * pow(10, -exponent)));
        write_integer(out, 'e', exponent);
    }
}

void encode_arc(struct out *out, const struct stored_arc *arc)
{
    out_varint(out, arc->caller + 1U);
    out_varint(out, arc->callee + 1U);
    out_varint(out, arc->context + 1U);
    out_varint(out, arc->call_site + 1U);
}

struct stored_arc decode_arc(struct cursor *in)
{
    uint32_t ids[4];
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
        ids[i] = (uint32_t)cursor_varint(in, "arc") - 1;
    return (struct stored_arc){ids[0], ids[1], ids[2], ids[3]};
}

static void encode_zigzag(struct out *out, int64_t value)
{
    out_varint(out, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

void encode_arc_value(struct out *out, uint32_t previous_arc, struct stored_arc_value value)
{
    encode_zigzag(out, (int64_t)value.arc - previous_arc);
    encode_zigzag(out, value.value);
}
