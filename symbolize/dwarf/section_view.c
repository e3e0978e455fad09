#include "section_view.h"

#include "elf_binary.h"
#include <errno.h>

static const char section_names[VIEW_SECTION_COUNT][20] = {
    ".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets", ".debug_addr"};

/* An ELF file whose sections each consist of the byte `contents`. */
struct placeholder_image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[VIEW_SECTION_COUNT + 2]; /* with the null section and the name table */
    char contents;
    char names[sizeof section_names];
};

static struct bytes create_image(struct arena *arena, bool big_endian)
{
    struct placeholder_image *image = NEW(arena, struct placeholder_image, 1);
    unsigned char encoding = big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    image->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, encoding, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct placeholder_image, sections),
        .e_ehsize = sizeof image->header,
        .e_shentsize = sizeof *image->sections,
        .e_shnum = ARRAY_SIZE(image->sections),
        .e_shstrndx = VIEW_SECTION_COUNT + 1};
    Elf64_Shdr section = {.sh_type = SHT_PROGBITS,
                          .sh_offset = offsetof(struct placeholder_image, contents),
                          .sh_size = 1};
    for (uint32_t i = 0; i < VIEW_SECTION_COUNT; i++) {
        section.sh_name = 1 + i * (uint32_t)sizeof *section_names;
        image->sections[i + 1] = section;
    }
    image->sections[VIEW_SECTION_COUNT + 1] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB, .sh_offset = section.sh_offset, .sh_size = 1 + sizeof image->names};
    memcpy(image->names, section_names, sizeof section_names);

    Elf_Data header = {&image->header, ELF_T_EHDR, EV_CURRENT, sizeof image->header};
    Elf_Data table = {image->sections, ELF_T_SHDR, EV_CURRENT, sizeof image->sections};
    elf64_xlatetof(&header, &header, encoding);
    elf64_xlatetof(&table, &table, encoding);
    return (struct bytes){(const uint8_t *)image, sizeof *image};
}

void section_view_open(struct section_view *view, const struct bytes sections[VIEW_SECTION_COUNT],
                       bool big_endian)
{
    view->elf = elf_from_bytes(create_image(&view->arena, big_endian));
    for (size_t i = 0; view->elf && i < VIEW_SECTION_COUNT; i++) {
        struct bytes contents = sections[i];
        /* libdw assumes that the last string is terminated. */
        while (i == VIEW_STR && contents.size && contents.start[contents.size - 1])
            contents.size--;
        Elf_Data *data = elf_getdata(elf_getscn(view->elf, i + 1), nullptr);
        if (data && contents.size) {
            data->d_buf = (void *)contents.start;
            data->d_size = contents.size;
        }
    }
    memory_require_room();
    view->dwarf = view->elf ? dwarf_begin_elf(view->elf, DWARF_C_READ, nullptr) : nullptr;
    if (!view->dwarf && errno == ENOMEM)
        memory_exhausted();
}

void section_view_close(struct section_view *view)
{
    dwarf_end(view->dwarf);
    elf_end(view->elf);
    arena_deinit(&view->arena);
    *view = (struct section_view){};
}
