/* Visiting the files under a folder. */
#pragma once

#include "errors.h"
#include <dirent.h>

/* opendir(), except that ENOMEM calls memory_exhausted(). */
DIR *directory_open(const char *path);

/* For CLEANUP. Accepts a pointer to nullptr, and leaves one. */
void directory_close(DIR **directory);

struct walk {
    /* Asked of each folder below the first; nullptr enters all. */
    bool (*enter)(void *context, const char *path);
    /* Called for each regular file. The path lasts only for the call. */
    void (*visit)(void *context, const char *path);
    void *context;
    bool sorted; /* by name within a folder, numbers by value; else as the system lists them */
};

/* Visits everything under `directory`, following links but entering no folder twice. Goes on past
 * a folder that cannot be read, and returns the first such failure. */
PK_MUST_USE pk_error *directory_walk(const char *directory, const struct walk *walk);
