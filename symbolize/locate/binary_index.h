/* The files that may be binaries, indexed by path and name. The index owns every binary and archive
 * that it opens. Directories are listed on the first lookup, and files are opened on demand. */
#pragma once

#include "binary.h"
#include "debuginfod.h"
#include "hash.h"
#include "zip.h"

/* An APK, or any other zip file that contains libraries. */
struct binary_archive {
    const char *path;
    bool open_attempted;
    bool on_search_path;
    struct file file;
    struct zip zip;
};

struct indexed_file {
    const char *path;    /* "app.apk!/lib/arm64-v8a/libgame.so" for an archive entry */
    bool is_explicit;    /* the user named this file, not a directory or archive that contains it */
    bool on_search_path; /* false if only a capture or another binary refers to it */
    bool open_attempted;
    struct binary *binary;          /* nullptr until it is opened */
    const char *open_error;         /* set if it has a binary's magic number but cannot be opened */
    uint32_t next_same_name;        /* a file id or NONE; valid only if `on_search_path` */
    struct binary_archive *archive; /* nullptr unless it is an archive entry */
    const struct zip_entry *entry;
    const char *build_id, *soname; /* nullptr until header_index.c has read the headers */
    bool is_header_indexed; /* unset after a scan that ran out of memory, which is repeated */
};

/* The files on the search path that a search by content may open. */
enum search_scope {
    SEARCH_SCOPE_NONE,
    SEARCH_SCOPE_LIBRARIES, /* explicit files, and those named like a library or a debug file */
    SEARCH_SCOPE_ALL,
};

/* Zero-initialize it, then set `jobs`. */
struct binary_index {
    struct arena arena;
    unsigned jobs;
    string_vec directories;
    uint32_t listed_directory_count;
    VEC(struct indexed_file) files;
    VEC(struct binary_archive *) archives;
    struct index by_path, by_name;
    struct debuginfod_session *debuginfod; /* owned; nullptr without --debuginfod */
    const char *perf_cache_directory;      /* nullptr until the first lookup */

    /* Filled by header_index.c. */
    uint32_t next_unscanned_id[SEARCH_SCOPE_ALL + 1]; /* by scope */
    struct index by_build_id, by_soname;
    VEC(struct arena) worker_arenas; /* own each file's `build_id` and `soname` */
};

void binary_index_deinit(struct binary_index *index);

/* Adds a path that the user gave: a binary, a zip archive, or a directory to search recursively.
 * Fails if `path` is none of these, except for a corrupt debug file, which gets an `open_error`. */
PK_MUST_USE pk_error *binary_index_add_search_path(struct binary_index *index, const char *path);

/* Adds a file to the search path without opening it, and returns its id. */
uint32_t binary_index_add_file(struct binary_index *index, const char *path);

/* Returns the id of `path`, inserting it if absent, without adding it to the search path. */
uint32_t binary_index_intern_path(struct binary_index *index, const char *path);

/* Returns the id of a binary in memory, which is not on the search path. `image` must outlive the
 * index. */
uint32_t binary_index_add_image(struct binary_index *index, const char *name, struct bytes image);

/* Returns the id of a file that a provider failed to obtain, with `message` as its `open_error`. */
uint32_t binary_index_add_failure(struct binary_index *index, const char *message);

/* Returns whether the search path contains any directory or file. */
bool binary_index_has_search_path(const struct binary_index *index);

/* Adds the files of every directory that has not been listed yet. */
void binary_index_list_directories(struct binary_index *index);

/* Lists the directories, then adds the libraries of every archive that has not been listed yet. */
void binary_index_list_archives(struct binary_index *index);

/* Appends to `file_ids` the files on the search path whose canonical name equals that of `name`. */
void binary_index_find_by_name(struct binary_index *index, const char *name, struct arena *arena,
                               index_vec *file_ids);

/* Returns nullptr if the file is not a binary, or if opening it failed and set `open_error`. */
struct binary *binary_index_open_file(struct binary_index *index, uint32_t file_id);

bool indexed_file_is_in_scope(const struct indexed_file *file, enum search_scope scope);

/* Like binary_open(), but succeeds and leaves `*out` unchanged if `path` is not a binary. */
PK_MUST_USE pk_error *open_file_if_binary(const char *path, struct binary **out);
