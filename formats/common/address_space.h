/* A process's mappings: from a run-time address to a module and an address in it. */
#pragma once

#include "run_builder.h"

/* An address in [start, end) is `address - start + offset` in the module. */
struct mapping {
    uint64_t start, end, offset;
    uint32_t module;
};

/* Zero-initialize it; doing so again, as on exec, empties it. */
struct address_space {
    struct mapping_node *root;
    uint32_t version; /* of the contents: spaces with one version map alike */
    uint32_t owner;   /* marks the nodes that no other space shares */
    uint32_t process; /* identifies the process to the locator's `locate`; 0 if there is none */
};

struct located {
    uint64_t address;
    uint32_t tag, location;
};

enum { LOCATOR_CACHE_BITS = 15 };

/* What the address spaces of one capture share. */
struct locator {
    struct profile_builder *builder;
    struct arena *arena;
    unsigned word_size; /* of the target, or 0; given to the modules of mapped files */
    bool big_endian;
    unsigned machine; /* an ELF machine, or 0 if it is unknown */
    uint32_t serial;
    struct located *cache;
    number_map copies; /* from a file's base name to the path of a copy that the capture holds */
    /* Returns the location of a runtime address from the capture's own symbols, or NONE. It may be
     * nullptr, and so may `mapping`. */
    uint32_t (*locate)(void *context, const struct address_space *space,
                       const struct mapping *mapping, uint64_t address, enum location_kind kind);
    void *context;
};

/* `arena` holds the spaces, and need only last while the capture is read. */
struct locator locator_create(struct arena *arena, struct profile_builder *builder);

/* Replaces what it overlaps, and leaves the rest of an older mapping in place. */
void address_space_add(struct locator *locator, struct address_space *space,
                       struct mapping mapping);

/* Discards the cached locations of `space`, for when the results of `locate` change. */
static inline void address_space_invalidate(struct locator *locator, struct address_space *space)
{
    space->version = ++locator->serial;
}

/* Points the module at the capture's own copy of its file, if there is one. */
void locator_use_copy(struct locator *locator, struct module *module);

/* A mapping as the kernel describes it. Fields that the capture lacks are 0. */
struct file_mapping {
    uint64_t start, end, offset, inode;
    struct bytes path; /* may be empty, or a name such as [vdso] or //anon */
    string_id build_id;
    bool shares_path; /* see MODULE_SHARES_PATH */
};

/* Whether `path` is one of the kernel's names for memory that no file backs. */
bool mapping_path_is_anonymous(struct bytes path);

/* Its module, whose addresses do not depend on where it was loaded if a file holds the code. */
struct mapping mapping_of_file(struct locator *locator, const struct file_mapping *file);

/* A copy, as on fork, in constant time. Spaces must not be copied by assignment. */
struct address_space address_space_copy(struct address_space *space);

/* nullptr if nothing is mapped there. It lasts until the space changes. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);

/* Removes an arm64 pointer authentication code from a user address that is unmapped with it. */
uint64_t address_space_strip_signature(const struct address_space *space, uint64_t address);

uint32_t address_space_locate_uncached(struct locator *locator, const struct address_space *space,
                                       uint64_t address, enum location_kind role);

static inline uint32_t locator_tag(const struct address_space *space, enum location_kind role)
{
    return space->version << 3 | (role + 1U);
}

/* A tag that no location kind has, for a client that caches lookups of its own. */
static inline uint32_t locator_get_client_tag(const struct address_space *space)
{
    return space->version << 3 | 7;
}

static inline struct located *locator_slot(const struct locator *locator, uint64_t address,
                                           uint32_t tag)
{
    return &locator->cache[(address + tag * 0x10001U) * 0x9e3779b97f4a7c15U >>
                           (64 - LOCATOR_CACHE_BITS)];
}

/* address_space_locate() for a loop that computes `tag`, locator_tag(space, role), once. */
static inline uint32_t address_space_locate_tagged(struct locator *locator,
                                                   const struct address_space *space,
                                                   uint64_t address, enum location_kind role,
                                                   uint32_t tag)
{
    struct located *slot = locator_slot(locator, address, tag);
    if (slot->address != address || slot->tag != tag)
        *slot = (struct located){address, tag,
                                 address_space_locate_uncached(locator, space, address, role)};
    return slot->location;
}

/* The location of a run-time address, which is in the module [unknown] if nothing is mapped there.
 * The caller has already taken 1 from a return address. */
static inline uint32_t address_space_locate(struct locator *locator,
                                            const struct address_space *space, uint64_t address,
                                            enum location_kind role)
{
    return address_space_locate_tagged(locator, space, address, role, locator_tag(space, role));
}
