#include "mini_debug_info.h"

#include "binary_loader.h"
#include "decompress.h"
#include "elf_binary.h"
#include "elf_sections.h"
#include "elf_symbols.h"

void load_mini_debug_info(struct binary *binary)
{
    if (binary->has_symbol_table || binary->kind != &binary_kind_elf)
        return;
    struct bytes compressed = elf_find_section_bytes(binary, ".gnu_debugdata");
    if (!compressed.size)
        return;
    /* The symbol names point into `image`, so the outer binary owns it. */
    struct bytes image = bytes_of("");
    if (is_compressed_file(compressed))
        pk_error_destroy(decompress_file(&binary->arena, compressed, &image));
    CLEANUP(binary_cleanup) struct binary *embedded = nullptr;
    pk_error_destroy(binary_open_image(binary->path, image, &embedded));
    if (!embedded || embedded->kind != &binary_kind_elf || !embedded->has_symbol_table) {
        binary_add_rejection(binary, binary->path, "its .gnu_debugdata section is corrupt");
        return;
    }
    /* The embedded table omits the exported symbols, which binary_load_symbols() appends. */
    binary_unload_symbols(binary);
    elf_add_symbols(binary, embedded);
    binary->has_symbol_table = true;
}
