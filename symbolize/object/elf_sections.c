#include "elf_sections.h"

const char *elf_get_section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : nullptr;
    return name ? name : "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && strcmp(elf_get_section_name(elf, header), name) == 0)
            return section;
    return nullptr;
}

struct bytes elf_section_bytes(const struct binary *binary, const GElf_Shdr *header)
{
    return bytes_slice(binary->image, header->sh_offset,
                       header->sh_type == SHT_NOBITS ? 0 : header->sh_size);
}

struct bytes elf_find_section_bytes(const struct binary *binary, const char *name)
{
    GElf_Shdr header;
    return elf_section_named(binary->handle, name, &header) ? elf_section_bytes(binary, &header)
                                                            : bytes_of("");
}
