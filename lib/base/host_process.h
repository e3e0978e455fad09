/* This host and the processes that are running on it. */
#pragma once

#include "bytes.h"

bool host_has_name(struct bytes name);

/* The current Unix time. */
int64_t host_get_time_ns();

struct host_process {
    int64_t start_ns;       /* Unix time */
    uint64_t namespace_pid; /* its id in its own PID namespace */
};

/* Returns false if no process has the id `pid`, or /proc does not show it. */
bool host_find_process(int32_t pid, struct host_process *process);
