/* gprof's gmon.out, as its writers really write it. */
#pragma once

#include "format.h"
#include "histogram.h"
#include "out.h"

extern const struct format format_gmon;

enum gmon_layout { GMON_TAGGED, GMON_LD_PROFILE, GMON_BSD_OLD, GMON_BSD_44 };

enum gmon_tag { GMON_TAG_HISTOGRAM, GMON_TAG_ARC, GMON_TAG_BLOCKS };

/* We sign the spare bytes of the header, so that our files are not taken for another writer's. */
#define GMON_SIGNATURE "profkit"

/* In the spare byte after our signature and its NUL. GNU gprof ignores it. */
enum gmon_sum_flags {
    GMON_SUM_IS_ADDRESS_SPACE = 1 << 0,
    GMON_SUM_IS_CLAMPED = 1 << 1, /* a count of SATURATED_COUNT marks a bin that was saturated */
};

enum { GMON_UNIT_SIZE = 15, GMON_USUAL_RATE = 100, GMON_BSD_44_VERSION = 0x51879 };

struct gmon_histogram {
    struct histogram bins;
    uint32_t rate; /* samples per unit */
    char unit[GMON_UNIT_SIZE + 1];
    char abbreviation;
};

struct gmon_arc {
    uint64_t from, self, count;
};

struct gmon_block {
    uint64_t address, count;
};

/* The records of one file, with its writer's quirks undone. The bins stay in the file. */
struct gmon_file {
    enum gmon_layout layout;
    unsigned word_size; /* 0 if there is no record to tell by */
    bool big_endian;
    bool is_address_space; /* as MODULE_IS_ADDRESS_SPACE */
    const char *writer;
    const char *rate_doubt; /* why the rate is an assumption, or nullptr */
    VEC(struct gmon_histogram) histograms;
    VEC(struct gmon_arc) arcs;
    VEC(struct gmon_block) blocks;
    uint32_t block_records;
    struct cursor in; /* failed if the records above are only the whole ones */
};

bool gmon_detect(struct bytes data);
bool gmon_confirm_detection(const char *path, struct bytes data);

/* Whether a file that starts so is one in which we have added up others. */
bool gmon_is_sum(struct bytes head);

/* Works out the layout, word size and byte order from the bytes alone. */
PK_MUST_USE pk_error *gmon_parse(struct arena *arena, struct bytes data, struct gmon_file *file);

/* Whether the file has the form that monstartup() gives it. */
bool gmon_is_from_monstartup(const struct gmon_file *file);

/* Where the file is cut off or broken, or nullptr. */
PK_MUST_USE pk_error *gmon_damage(const struct gmon_file *file);

/* See `fingerprint_counts` in struct format. It is the sum of the three terms below over a file. */
PK_MUST_USE pk_error *gmon_fingerprint_counts(struct bytes data, uint64_t *fingerprint);
uint64_t gmon_fingerprint_bin(const struct histogram *bins, uint32_t bin, uint64_t count);
uint64_t gmon_fingerprint_arc(const struct gmon_arc *arc);
uint64_t gmon_fingerprint_block(const struct gmon_block *block);
