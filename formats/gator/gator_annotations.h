/* The texts, markers, jobs and counters that a program emitted with Arm's annotation library. They
 * are streams of bytes that are cut anywhere, so the pieces are joined first. */
#pragma once

#include "gator.h"

struct stream_piece {
    uint64_t offset;
    int64_t time_ns;
};

struct annotation_stream {
    byte_vec bytes;
    bool is_foreign; /* it speaks another protocol */
    /* Only a stream that came through the driver has these. */
    int32_t tid;
    VEC(struct stream_piece) pieces;
};

/* Zero-initialize it, and set `gator`. */
struct gator_annotations {
    struct gator *gator;
    VEC(struct annotation_stream) streams;
    number_map by_connection, by_thread;
    number_map open_spans; /* to the marker of each; NONE once it has ended */
    int64_t last_time_ns;  /* of any annotation */
};

void gator_annotations_add_external(struct gator_annotations *annotations, struct cursor *in);
void gator_annotations_add_driver(struct gator_annotations *annotations, struct cursor *in);

/* After all frames and samples: adds the markers and counters to the profile. */
void gator_annotations_read(struct gator_annotations *annotations);

/* Once the run has its duration: extends the spans that nothing ended to the end of the run. */
void gator_annotations_end_spans(struct gator_annotations *annotations);
