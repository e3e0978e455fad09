/* A treap, so that no order of mappings is slow. A copy shares its nodes until they change. */
#include "address_space.h"

#include "file.h"
#include <elf.h>

struct mapping_node {
    struct mapping mapping;
    struct mapping_node *below, *above;
    uint32_t priority, owner;
};

struct editor {
    struct locator *locator;
    uint32_t owner;
};

struct locator locator_create(struct arena *arena, struct profile_builder *builder)
{
    return (struct locator){.builder = builder,
                            .arena = arena,
                            .cache = NEW(arena, struct located, 1 << LOCATOR_CACHE_BITS)};
}

static struct mapping_node *node_create(struct editor editor, struct mapping mapping)
{
    struct mapping_node *node = NEW(editor.locator->arena, struct mapping_node, 1);
    node->mapping = mapping;
    node->priority = (uint32_t)hash_mix(hash_mix(0, ++editor.locator->serial), mapping.start);
    node->owner = editor.owner;
    return node;
}

static struct mapping_node *writable(struct editor editor, struct mapping_node *node)
{
    if (node->owner == editor.owner)
        return node;
    struct mapping_node *copy = NEW(editor.locator->arena, struct mapping_node, 1);
    *copy = *node;
    copy->owner = editor.owner;
    return copy;
}

static struct mapping_node *join(struct editor editor, struct mapping_node *below,
                                 struct mapping_node *above)
{
    struct mapping_node *root, **link = &root;
    while (below && above) {
        if (below->priority > above->priority) {
            *link = writable(editor, below);
            link = &(*link)->above;
            below = *link;
        } else {
            *link = writable(editor, above);
            link = &(*link)->below;
            above = *link;
        }
    }
    *link = below ? below : above;
    return root;
}

/* Leaves what lies below `address` in `*tree`, and returns the rest. */
static struct mapping_node *split(struct editor editor, struct mapping_node **tree,
                                  uint64_t address)
{
    struct mapping_node *rest, **above = &rest, *cut = nullptr;
    for (struct mapping_node *node = *tree; node;) {
        node = writable(editor, node);
        struct mapping tail = node->mapping;
        if (tail.start >= address) {
            *above = node;
            above = &node->below;
            node = node->below;
            continue;
        }
        if (tail.end > address) {
            node->mapping.end = address;
            tail.offset += address - tail.start;
            tail.start = address;
            cut = node_create(editor, tail);
        }
        *tree = node;
        tree = &node->above;
        node = node->above;
    }
    *tree = *above = nullptr;
    return join(editor, cut, rest);
}

void address_space_add(struct locator *locator, struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    address_space_invalidate(locator, space);
    if (!space->owner)
        space->owner = space->version;
    struct editor editor = {locator, space->owner};
    struct mapping_node *above = split(editor, &space->root, mapping.end);
    split(editor, &space->root, mapping.start);
    space->root = join(editor, join(editor, space->root, node_create(editor, mapping)), above);
}

struct address_space address_space_copy(struct address_space *space)
{
    space->owner = 0;
    return *space;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    const struct mapping_node *node = space->root;
    while (node && (address < node->mapping.start || address >= node->mapping.end))
        node = address < node->mapping.start ? node->below : node->above;
    return node ? &node->mapping : nullptr;
}

bool mapping_path_is_anonymous(struct bytes path)
{
    return !path.size || bytes_start_with(path, "//anon") ||
           bytes_start_with(path, "/anon_hugepage") || bytes_start_with(path, "/dev/zero");
}

void locator_use_copy(struct locator *locator, struct module *module)
{
    if (!locator->copies.count)
        return;
    const char *name = path_base(builder_get_text(locator->builder, module->path));
    string_id copy = map_get(&locator->copies, builder_intern_string(locator->builder, name));
    if (copy != NONE) {
        module->path = copy;
        module->inode = 0;
    }
}

struct mapping mapping_of_file(struct locator *locator, const struct file_mapping *file)
{
    static const char deleted[] = " (deleted)";
    struct profile_builder *builder = locator->builder;
    struct bytes path = file->path;
    if (path.size >= sizeof deleted &&
        bytes_equal(bytes_from(path, path.size - strlen(deleted)), deleted))
        path.size -= strlen(deleted);

    struct mapping mapping = {file->start, file->end, file->offset};
    struct module module = {.path = builder_intern_bytes(builder, path),
                            .build_id = file->build_id};
    bool is_file = !mapping_path_is_anonymous(path) && path.start[0] != '[';
    if (is_file || module.build_id) {
        module.addressing = ADDRESS_FILE_OFFSET;
        module.low = file->offset;
        module.high = file->offset + (file->end - file->start);
        module.inode = file->inode;
        module.flags = file->shares_path ? MODULE_SHARES_PATH : 0;
        module.word_size = locator->word_size;
        module.big_endian = locator->word_size && locator->big_endian;
        locator_use_copy(locator, &module);
    } else {
        mapping.offset = bytes_equal(path, "[vdso]") ? 0 : file->start;
    }
    if (!is_file)
        module.name = mapping_path_is_anonymous(path) ? builder_intern_string(builder, "[anon]")
                                                      : module.path;
    mapping.module = builder_intern_module(builder, module);
    return mapping;
}

uint64_t address_space_strip_signature(const struct address_space *space, uint64_t address)
{
    /* The sizes of a virtual address that Linux supports. Bit 55 marks the kernel's addresses. */
    static const uint8_t bit_counts[] = {64, 52, 48, 47, 42, 39};
    for (size_t i = 0; i < ARRAY_SIZE(bit_counts) && !(address >> 55 & 1); i++) {
        uint64_t stripped = address & UINT64_MAX >> (64 - bit_counts[i]);
        if (address_space_find(space, stripped))
            return stripped;
    }
    return address;
}

uint32_t address_space_locate_uncached(struct locator *locator, const struct address_space *space,
                                       uint64_t address, enum location_kind role)
{
    struct profile_builder *builder = locator->builder;
    const struct mapping *mapping = address_space_find(space, address);
    if (!mapping && role != LOCATION_CODE &&
        (locator->machine ? locator->machine == EM_AARCH64 : address >> 48 != 0)) {
        address = address_space_strip_signature(space, address);
        mapping = address_space_find(space, address);
    }
    uint32_t location =
        locator->locate ? locator->locate(locator->context, space, mapping, address, role) : NONE;
    if (location != NONE)
        return location;
    if (!mapping)
        return builder_intern_address(builder, builder_intern_module(builder, (struct module){}),
                                      address, role);
    return builder_intern_address(builder, mapping->module,
                                  address + mapping->offset - mapping->start, role);
}
