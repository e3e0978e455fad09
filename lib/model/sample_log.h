/* One run's timed values of one metric, delta-encoded in about 7 bytes each, where an entry and its
 * time take 24. It can only be read sequentially, which suffices for an import. */
#pragma once

#include "arena.h"
#include "bytes.h"

struct logged_sample {
    int64_t value, time_ns;
    uint32_t row;
};

/* Zero-initialize all but `run`. */
struct sample_log {
    uint32_t run, count;
    byte_vec data;
    struct logged_sample last;
};

void sample_log_append(struct sample_log *log, struct arena *arena, struct logged_sample sample);

struct sample_log_reader {
    const uint8_t *position;
    struct logged_sample last;
};

static inline struct sample_log_reader sample_log_create_reader(const struct sample_log *log)
{
    return (struct sample_log_reader){log->data.at};
}

/* May be called `count` times. */
struct logged_sample sample_log_read_next(struct sample_log_reader *reader);
