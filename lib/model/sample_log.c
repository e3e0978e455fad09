#include "sample_log.h"

enum { VARINT_SIZE_MAX = 10, FIELD_COUNT = 3 };

/* Writes `value - previous`, modulo 2^64, as a zigzag LEB128 integer. Returns its end. */
static uint8_t *write_delta(uint8_t *position, int64_t value, int64_t previous)
{
    uint64_t delta = (uint64_t)value - (uint64_t)previous;
    for (delta = delta << 1 ^ -(delta >> 63); delta >= 0x80; delta >>= 7)
        *position++ = (uint8_t)(delta | 0x80);
    *position++ = (uint8_t)delta;
    return position;
}

static int64_t read_delta(struct sample_log_reader *reader, int64_t previous)
{
    uint64_t delta = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
        byte = *reader->position++;
        delta |= (uint64_t)(byte & 0x7f) << shift;
    }
    return (int64_t)((uint64_t)previous + (delta >> 1 ^ -(delta & 1)));
}

void sample_log_append(struct sample_log *log, struct arena *arena, struct logged_sample sample)
{
    VEC_RESERVE(arena, log->data, (size_t)log->data.count + (size_t)FIELD_COUNT * VARINT_SIZE_MAX);
    uint8_t *end = write_delta(log->data.at + log->data.count, sample.value, log->last.value);
    end = write_delta(end, sample.time_ns, log->last.time_ns);
    end = write_delta(end, sample.row, log->last.row);
    log->data.count = (uint32_t)(end - log->data.at);
    log->last = sample;
    log->count++;
}

struct logged_sample sample_log_read_next(struct sample_log_reader *reader)
{
    struct logged_sample *sample = &reader->last;
    sample->value = read_delta(reader, sample->value);
    sample->time_ns = read_delta(reader, sample->time_ns);
    sample->row = (uint32_t)read_delta(reader, sample->row);
    return *sample;
}
