#include "binary_loader.h"

#include "decompress.h"
#include "elf_binary.h"
#include "extents.h"
#include "jitdump_binary.h"
#include "kallsyms.h"
#include "pe_binary.h"
#include "sort.h"

static const struct binary_kind *const kinds[] = {&binary_kind_elf, &binary_kind_pe,
                                                  &binary_kind_jitdump, &binary_kind_kallsyms};

static const struct binary_kind *detect_kind(struct bytes head)
{
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (kinds[i]->detect(head))
            return kinds[i];
    return nullptr;
}

bool binary_detect(struct bytes head)
{
    return detect_kind(head) != nullptr;
}

bool is_binary_file(const char *path)
{
    uint8_t head[512];
    struct stat status;
    return binary_detect(file_head(path, head, sizeof head, &status));
}

static struct binary *binary_create(const char *path)
{
    SCRATCH(arena);
    struct binary *binary = NEW(&arena, struct binary, 1);
    binary->path = arena_strdup(&arena, path);
    binary->build_id = binary->soname = "";
    binary->arena = arena;
    arena = (struct arena){};
    return binary;
}

static int compare_sections(const void *a, const void *b)
{
    return ORDER(((const struct code_section *)a)->address,
                 ((const struct code_section *)b)->address);
}

static pk_error *read_headers(struct binary *binary, struct bytes image)
{
    binary->image = image;
    binary->kind = detect_kind(image);
    if (!binary->kind)
        return error_create(PK_ERROR_FORMAT, "%s: offset 0: not an executable or a library",
                            binary->path);
    TRY(error_prefix(binary->kind->open(binary), "%s", binary->path));
    if (binary->code.count)
        sort_array(binary->code.at, binary->code.count, sizeof *binary->code.at, compare_sections);
    return nullptr;
}

pk_error *binary_open(const char *path, struct binary **out)
{
    CLEANUP(binary_cleanup) struct binary *binary = binary_create(path);
    TRY(file_map(&binary->file, path));
    struct bytes image = binary->file.data;
    pk_error *error = nullptr;
    if (is_compressed_file(image))
        error = error_prefix(decompress_file(&binary->arena, image, &image), "%s", path);
    if (!error)
        error = read_headers(binary, image);
    if (error)
        return file_check_read(&binary->file, error);
    *out = binary;
    binary = nullptr;
    return nullptr;
}

pk_error *binary_open_image(const char *path, struct bytes image, struct binary **out)
{
    CLEANUP(binary_cleanup) struct binary *binary = binary_create(path);
    TRY(read_headers(binary, image));
    *out = binary;
    binary = nullptr;
    return nullptr;
}

struct symbol_checkpoint {
    struct binary *binary;
    uint32_t symbol_count; /* those of .gnu_debugdata, which are added beforehand */
};

/* After memory_exhausted(), lets the next binary_load_symbols() start again. */
static void roll_back_symbols(const struct symbol_checkpoint *checkpoint)
{
    struct binary *binary = checkpoint->binary;
    if (binary->symbols_loaded)
        return;
    binary->symbols.count = checkpoint->symbol_count;
    binary->extents.count = 0;
}

void binary_load_symbols(struct binary *binary)
{
    if (binary->symbols_loaded)
        return;
    CLEANUP(roll_back_symbols)
    struct symbol_checkpoint checkpoint = {binary, binary->symbols.count};
    binary->kind->read_symbols(binary);
    extents_build(binary);
    binary->symbols_loaded = true;
}

void binary_unload_symbols(struct binary *binary)
{
    binary->symbols_loaded = false;
    binary->symbols.count = binary->extents.count = 0;
}
