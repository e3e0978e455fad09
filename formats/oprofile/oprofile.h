/* OProfile's sessions: folders of hash tables whose paths say what was counted. */
#pragma once

#include "format.h"

extern const struct format format_oprofile;

/* The contents of one sample file. The nodes stay in the file. */
struct sample_table {
    uint32_t version;
    bool big_endian;
    uint32_t event_code, unit_mask, events_per_sample;
    int64_t mtime; /* of the image; of the caller's, for arcs */
    bool is_kernel, callee_is_kernel;
    uint64_t anon_start, callee_anon_start; /* where an anonymous region was mapped */
    struct bytes nodes;
};

enum { SAMPLE_NODE_SIZE = 16 };

/* The first versions that operf wrote, and that only operf wrote. */
enum { OPROFILE_VERSION_0_9_8 = 0x12, OPROFILE_VERSION_1_0 = 0x13 };

bool sample_table_detect(struct bytes data);

/* Works out the writer's byte order and structure layout from the bytes alone. */
PK_MUST_USE pk_error *sample_table_parse(struct bytes data, struct sample_table *table);

static inline size_t sample_table_size(const struct sample_table *table)
{
    return table->nodes.size / SAMPLE_NODE_SIZE;
}

static inline uint64_t sample_table_key(const struct sample_table *table, size_t node)
{
    return load_uint(table->nodes.start + node * SAMPLE_NODE_SIZE, 8, table->big_endian);
}

static inline int64_t sample_table_count(const struct sample_table *table, size_t node)
{
    return (int64_t)load_uint(table->nodes.start + node * SAMPLE_NODE_SIZE + 8, 4,
                              table->big_endian);
}

enum image_kind { IMAGE_ABSENT, IMAGE_FILE, IMAGE_KERNEL_MODULE, IMAGE_ANONYMOUS };

struct image_name {
    enum image_kind kind;
    const char *name; /* an absolute path, a module's name, or a region's label */
    uint32_t tgid;    /* the rest is for an anonymous region */
    uint64_t start;
};

/* What the path of a sample file says. */
struct sample_name {
    struct image_name application, image;
    struct image_name callee; /* absent unless the file holds arcs */
    const char *event;
    uint64_t events_per_sample, unit_mask;
    int32_t tgid, tid, cpu; /* -1 for all */
};

/* `path` starts at the application's {root} or {kern}. False if it names no sample file. */
bool sample_name_parse(struct arena *arena, const char *path, struct sample_name *name);

/* Where a session lies. */
struct session {
    const char *path;
    const char *name;
    const char *samples; /* the folder above it, which has the logs and the other sessions */
    string_vec others;
    bool has_operf_log;
};

/* operf 0.9 adds an arc from every sample to itself, and always counts from a mapping's start. */
static inline bool session_is_from_old_operf(const struct session *session,
                                             const struct sample_table *table)
{
    return table->version == OPROFILE_VERSION_0_9_8 && session->has_operf_log;
}

static inline bool session_is_from_operf(const struct session *session,
                                         const struct sample_table *table)
{
    return table->version >= OPROFILE_VERSION_1_0 || session_is_from_old_operf(session, table);
}

bool session_detect(const char *path);

/* `path` is a data folder, its samples folder, or a session. */
PK_MUST_USE pk_error *session_find(struct arena *arena, const char *path, struct session *session);

/* Records the session's name, its neighbours, and what the profiler says that it lost. */
void session_describe(const struct session *session, bool is_from_operf, int64_t sample_count,
                      struct profile_builder *builder);
