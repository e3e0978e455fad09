#include "build_identity.h"

#include "binary_loader.h"
#include "compress.h"
#include "debug_files.h"
#include "debug_info.h"
#include "hash.h"

#define CODE_HASH_PREFIX "code-"

static uint64_t hash_code(const struct binary *binary)
{
    uint64_t hash = 0;
    VEC_EACH (section, binary->code)
        hash = hash_mix(hash_mix(hash, section->address), hash_bytes(section->data));
    return hash;
}

/* Independent of the order of the symbols, which objcopy does not preserve. */
static uint64_t hash_symbols(struct binary *binary)
{
    binary_load_symbols(binary);
    uint64_t hash = 0;
    VEC_EACH (symbol, binary->symbols)
        if (symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_LABEL)
            hash += hash_mix(hash_bytes(bytes_of(symbol->name)), symbol->address);
    return hash;
}

/* Independent of the compression of the section, and of the file that contains it. */
static uint64_t hash_line_table(const struct binary *binary)
{
    SCRATCH(scratch);
    const struct binary *source = debug_info_get_source(binary);
    debug_section_vec sections = {};
    source->kind->list_debug_sections(source, &scratch, &sections);
    VEC_EACH (section, sections) {
        if (strcmp(section->name, ".debug_line") != 0)
            continue;
        if (section->compression != COMPRESSION_NONE &&
            section->size <= inflated_size_limit(section->data.size))
            debug_section_expand(section, NEW(&scratch, uint8_t, (size_t)section->size));
        const uint64_t hash = hash_bytes(section->data);
        file_release_all(&source->file); /* most reports do not read the line table again */
        return hash;
    }
    return 0;
}

const char *binary_get_code_identity(struct binary *binary)
{
    return *binary->build_id
               ? binary->build_id
               : arena_printf(&binary->arena, CODE_HASH_PREFIX "%016" PRIx64, hash_code(binary));
}

const char *binary_identity(struct binary *binary)
{
    struct arena *arena = &binary->arena;
    const char *identity = binary_get_code_identity(binary);
    if (*binary->build_id || !binary->has_symbol_table)
        return identity;
    identity = arena_printf(arena, "%s-%016" PRIx64, identity, hash_symbols(binary));
    return binary->has_lines
               ? arena_printf(arena, "%s-%016" PRIx64, identity, hash_line_table(binary))
               : identity;
}

bool build_identities_match(const char *a, const char *b)
{
    if (strcmp(a, b) == 0)
        return true;
    size_t size = MIN(strlen(a), strlen(b));
    return bytes_start_with(bytes_of(a), CODE_HASH_PREFIX) && size > strlen(CODE_HASH_PREFIX) &&
           memcmp(a, b, size) == 0 && (a[size] == '-' || b[size] == '-');
}

bool binaries_have_conflicting_names(struct binary *a, struct binary *b)
{
    if (!a->has_symbol_table || !b->has_symbol_table)
        return false;
    binary_load_symbols(a);
    binary_load_symbols(b);
    VEC_EACH (extent, a->extents) {
        const struct extent *other = binary_extent_at(b, extent->start);
        if (other && other->symbol->address == extent->symbol->address &&
            strcmp(other->symbol->name, extent->symbol->name) != 0)
            return true;
    }
    return false;
}

bool binaries_are_same_build(struct binary *a, struct binary *b)
{
    return a == b || (*a->build_id && strcmp(a->build_id, b->build_id) == 0) ||
           (binaries_have_same_code(a, b) && !binaries_have_conflicting_names(a, b));
}
