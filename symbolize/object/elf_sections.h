/* Section lookup in an ELF file. */
#pragma once

#include "binary.h"
#include <gelf.h>

/* Returns "" if sh_name is invalid. */
const char *elf_get_section_name(Elf *elf, const GElf_Shdr *header);

/* The first section of this name, with its header; nullptr if there is none. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);

/* A section's bytes as they are in the file. */
struct bytes elf_section_bytes(const struct binary *binary, const GElf_Shdr *header);

/* Returns the contents of section `name` of an ELF `binary`; empty if the section is absent. */
struct bytes elf_find_section_bytes(const struct binary *binary, const char *name);
