/* The headers of an ELF file. */
#include "elf_binary.h"

#include "elf_plt.h"
#include "elf_sections.h"
#include "elf_symbols.h"
#include <elfutils/libdw.h>
#include <errno.h>
#include <pthread.h>

static bool elf_detect(struct bytes head)
{
    return bytes_start_with(head, ELFMAG);
}

static void read_build_id(struct binary *binary, Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t name, id;
    for (size_t offset = 0; notes && (offset = gelf_getnote(notes, offset, &note, &name, &id));) {
        const uint8_t *start = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
            memcmp(start + name, "GNU", 4) == 0)
            binary->build_id = arena_hex(&binary->arena, start + id, note.n_descsz);
    }
}

static void read_dynamic(struct binary *binary, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, nullptr);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        const char *name = entry.d_tag == DT_SONAME || entry.d_tag == DT_NEEDED
                               ? elf_strptr(binary->handle, header->sh_link, entry.d_un.d_val)
                               : nullptr;
        if (name && entry.d_tag == DT_SONAME)
            binary->soname = name;
        else if (name)
            VEC_PUSH(&binary->arena, binary->libraries, name);
    }
}

static void read_sections(struct binary *binary, bool is_object)
{
    Elf *elf = binary->handle;
    bool has_code = false;
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_get_section_name(elf, &header);
        if (header.sh_type == SHT_NOTE)
            read_build_id(binary, elf_getdata(section, nullptr));
        else if (header.sh_type == SHT_DYNAMIC)
            read_dynamic(binary, section, &header);
        binary->has_symbol_table |= header.sh_type == SHT_SYMTAB;
        binary->has_lines |= header.sh_type != SHT_NOBITS && (strcmp(name, ".debug_line") == 0 ||
                                                              strcmp(name, ".zdebug_line") == 0);
        binary->is_go_program |= strcmp(name, ".go.buildinfo") == 0;
        binary->has_alternate_link |= strcmp(name, ".gnu_debugaltlink") == 0;
        binary->has_address_table |=
            strcmp(name, ".debug_addr") == 0 || strcmp(name, ".zdebug_addr") == 0;
        /* In an object file, such as a kernel module, every section starts at 0. */
        if (!(header.sh_flags & SHF_EXECINSTR) || !header.sh_size ||
            header.sh_size > ~header.sh_addr ||
            (is_object && !header.sh_addr && strcmp(name, ".text") != 0))
            continue;
        VEC_PUSH(&binary->arena, binary->code,
                 {header.sh_addr, header.sh_size, name, elf_section_bytes(binary, &header)});
        has_code |= header.sh_type != SHT_NOBITS;
    }
    /* libdw does not apply an object file's relocations, so its lines would be wrong. */
    if (is_object && (elf_section_named(elf, ".rela.debug_line", &header) ||
                      elf_section_named(elf, ".rel.debug_line", &header)))
        binary->has_lines = false;
    binary->is_debug_only = binary->code.count && !has_code;
}

static void read_segments(struct binary *binary)
{
    Elf *elf = binary->handle;
    bool has_sections = binary->code.count;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type == PT_NOTE && !*binary->build_id)
            read_build_id(binary, elf_getdata_rawchunk(elf, (int64_t)header.p_offset,
                                                       header.p_filesz, ELF_T_NHDR));
        binary->has_interpreter |= header.p_type == PT_INTERP;
        if (header.p_type != PT_LOAD)
            continue;
        VEC_PUSH(&binary->arena, binary->segments,
                 {header.p_vaddr, header.p_memsz, header.p_offset, header.p_filesz, header.p_align,
                  header.p_flags & PF_X});
        if (!has_sections && (header.p_flags & PF_X) && header.p_filesz <= ~header.p_vaddr)
            VEC_PUSH(&binary->arena, binary->code,
                     {header.p_vaddr, header.p_filesz, "",
                      bytes_slice(binary->image, header.p_offset, header.p_filesz)});
    }
}

const char *elf_find_truncated_section(const struct binary *binary)
{
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr;
         (section = elf_nextscn(binary->handle, section)) && gelf_getshdr(section, &header);)
        if (header.sh_type != SHT_NOBITS &&
            elf_section_bytes(binary, &header).size < header.sh_size)
            return elf_get_section_name(binary->handle, &header);
    return nullptr;
}

static void start_libelf()
{
    elf_version(EV_CURRENT);
}

void elfutils_clear_errors()
{
    errno = 0;
    elf_errno();
    dwarf_errno();
}

void elfutils_check_memory()
{
    /* errno alone is not enough: malloc() sets it when it succeeds at the second attempt. */
    if (errno == ENOMEM && (elf_errno() || dwarf_errno()))
        memory_exhausted();
}

Elf *elf_from_bytes(struct bytes image)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    errno = 0;
    Elf *elf = elf_memory((char *)image.start, image.size);
    if (!elf && errno == ENOMEM)
        memory_exhausted();
    return elf;
}

static pk_error *elf_open(struct binary *binary)
{
    elfutils_clear_errors();
    binary->handle = elf_from_bytes(binary->image);
    GElf_Ehdr header;
    if (!binary->handle || !gelf_getehdr(binary->handle, &header))
        return error_create(PK_ERROR_FORMAT, "offset 0: the ELF header is cut off or damaged");
    uint64_t table_size = (uint64_t)header.e_shnum * header.e_shentsize;
    if (bytes_slice(binary->image, header.e_shoff, table_size).size < table_size)
        return error_create(PK_ERROR_TRUNCATED,
                            "offset 0x%" PRIx64 ": the ELF section headers lie past the end of "
                            "the file, which is cut off. Copy it again",
                            header.e_shoff);
    binary->word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    binary->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    binary->machine = header.e_machine;
    binary->load_alignment = header.e_type == ET_DYN ? 4096 : 0;
    read_sections(binary, header.e_type == ET_REL);
    read_segments(binary);
    elfutils_check_memory();
    return nullptr;
}

static void elf_read_symbols(struct binary *binary)
{
    const struct binary *debug = binary->debug_file;
    elfutils_clear_errors();
    elf_add_symbols(binary, debug && debug->has_symbol_table ? debug : binary);
    elf_add_plt_symbols(binary);
    elfutils_check_memory();
}

static struct debug_section describe_debug_section(const struct binary *binary, struct arena *arena,
                                                   const char *name, const GElf_Shdr *header)
{
    enum { ELF_ZSTD = 2 };
    struct cursor in = {.data = elf_section_bytes(binary, header),
                        .big_endian = binary->big_endian};
    struct debug_section section = {.name = name, .size = in.data.size};
    if (header->sh_flags & SHF_COMPRESSED) {
        section.compression =
            cursor_u32(&in, "method") == ELF_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB;
        cursor_bytes(&in, binary->word_size - 4, "padding");
        section.size = cursor_uint(&in, binary->word_size, "size");
        cursor_uint(&in, binary->word_size, "alignment");
    } else if (name[1] == 'z') {
        section.name = arena_printf(arena, ".%s", name + 2);
        section.compression = COMPRESSION_ZLIB;
        in.big_endian = true;
        cursor_u32(&in, "magic");
        section.size = cursor_uint(&in, 8, "size");
    }
    section.data = bytes_from(in.data, in.offset);
    return section;
}

static bool elf_list_debug_sections(const struct binary *binary, struct arena *arena,
                                    debug_section_vec *out)
{
    bool plain = true;
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr;
         (section = elf_nextscn(binary->handle, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_get_section_name(binary->handle, &header);
        if (strncmp(name, ".debug_", 7) != 0 && strncmp(name, ".zdebug_", 8) != 0 &&
            strcmp(name, ".gnu_debugaltlink") != 0)
            continue;
        VEC_PUSH(arena, *out, describe_debug_section(binary, arena, name, &header));
        plain &= out->at[out->count - 1].compression == COMPRESSION_NONE;
    }
    return plain;
}

static void elf_close(struct binary *binary)
{
    elf_end(binary->handle);
}

const struct binary_kind binary_kind_elf = {.detect = elf_detect,
                                            .open = elf_open,
                                            .read_symbols = elf_read_symbols,
                                            .list_debug_sections = elf_list_debug_sections,
                                            .close = elf_close};
