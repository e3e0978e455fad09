/* The samples and context switches of the gator.ko driver. */
#pragma once

#include "gator.h"

struct thread_name {
    uint64_t time_ns;
    string_id name;
};

struct driver_thread {
    int32_t tid;
    /* Not part of the key. */
    VEC(struct thread_name) names;
    int32_t pid, executable; /* -1 until a link message gives them */
};

/* Who ran on a core, and the context that this makes while no name changes. */
struct runner {
    int32_t executable, pid, tid, core;
    uint32_t context;
    uint64_t from_ns, to_ns;
};

/* A scheduler message: `tid` enters `core`, or exits. */
struct driver_switch {
    int64_t time_ns;
    int32_t core, tid;
    enum thread_state previous_state; /* of the thread that it replaces */
    bool is_exit;
};

/* Zero-initialize it, and set `gator`. */
struct gator_driver {
    struct gator *gator;
    number_map cookie_names;
    number_map modules;              /* by cookie, and whether it was in the kernel */
    VEC(struct address_space) files; /* by module */
    TABLE(struct driver_thread) threads;
    struct runner runners[1024]; /* the latest, by thread and core */
    VEC(struct driver_switch) switches;
    struct timer_metrics metrics;
    index_vec locations;
    uint64_t sample_count;
};

/* Names may come after the samples that use them, so all are read first. */
void gator_driver_read_names(struct gator_driver *driver, struct cursor *in);

void gator_driver_read_switches(struct gator_driver *driver, struct cursor *in, int32_t core);

/* gatord writes these frames too, for a GPU. */
void gator_driver_read_activity(struct gator_driver *driver, struct cursor *in);

/* Between the names and the samples. */
void gator_driver_prepare(struct gator_driver *driver);

void gator_driver_read_samples(struct gator_driver *driver, struct cursor *in, int32_t core);

/* After the samples: replays the context switches. */
void gator_driver_finish(struct gator_driver *driver);
