#include "debug_info.h"

#include "compress.h"
#include "elf_binary.h"
#include "narrow_units.h"
#include "out.h"
#include "workers.h"
#include <errno.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Lines, inline chains and unwinding need none of these, and they are large. */
static bool is_needed(const struct debug_section *section)
{
    static const char *const unneeded[] = {"loc",     "loclists", "macro",    "macinfo", "names",
                                           "aranges", "pubnames", "pubtypes", "types"};
    for (size_t i = 0; i < ARRAY_SIZE(unneeded); i++)
        if (strcmp(section->name + strlen(".debug_"), unneeded[i]) == 0)
            return false;
    return section->size <= inflated_size_limit(section->data.size);
}

struct expansion {
    debug_section_vec sections;
    uint8_t **places;
    bool *is_corrupt; /* by section */
};

static bool zstd_inflate(struct bytes compressed, uint8_t *buffer, size_t size)
{
    size_t result = ZSTD_decompress(buffer, size, compressed.start, compressed.size);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        memory_exhausted();
    return result == size;
}

bool debug_section_expand(struct debug_section *section, uint8_t *buffer)
{
    size_t size = (size_t)section->size;
    bool is_valid = true;
    if (section->compression == COMPRESSION_NONE)
        memcpy(buffer, section->data.start, MIN(size, section->data.size));
    else
        is_valid = section->compression == COMPRESSION_ZLIB
                       ? zlib_inflate(section->data, buffer, size)
                       : zstd_inflate(section->data, buffer, size);
    if (!is_valid)
        memset(buffer, 0, size);
    section->data = (struct bytes){buffer, size};
    return is_valid;
}

static pk_error *expand(void *context, uint32_t item, unsigned)
{
    struct expansion *work = context;
    work->is_corrupt[item] = !debug_section_expand(&work->sections.at[item], work->places[item]);
    return nullptr;
}

static void put_fields(struct out *out, bool big_endian, const char *widths, const uint64_t *values)
{
    for (; *widths; widths++)
        out_uint(out, *values++, (unsigned)(*widths - '0'), big_endian);
}

static void put_section_header(struct out *out, const struct binary *source, uint64_t name,
                               unsigned type, uint64_t offset, uint64_t size)
{
    put_fields(out, source->big_endian, source->word_size == 4 ? "4444444444" : "4488884488",
               (uint64_t[]){name, type, 0, 0, offset, size, 0, 0, 1, 0});
}

/* An ELF file of only these sections: how libdw gets to read zstd, and other file formats. */
static void build_image(struct debug_info *info, debug_section_vec *sections, unsigned jobs)
{
    bool big = info->source->big_endian;
    uint32_t count = sections->count;
    OUT_TO_MEMORY(head);
    OUT_TO_MEMORY(names);
    /* libdw takes the size of the addresses in .debug_frame from the ELF class. */
    bool is_32_bit = info->source->word_size == 4;
    size_t file_header_size = is_32_bit ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);
    size_t section_header_size = is_32_bit ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr);
    out_write(&head, is_32_bit ? ELFMAG "\1" : ELFMAG "\2", SELFMAG + 1);
    put_fields(&head, big, "1118", (uint64_t[]){big ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT, 0, 0});
    put_fields(&head, big, is_32_bit ? "2244444222222" : "2248884222222",
               (uint64_t[]){ET_EXEC, info->source->machine, EV_CURRENT, 0, 0, file_header_size, 0,
                            file_header_size, 0, 0, section_header_size, count + 2, count + 1});
    out_repeat(&head, 0, (ptrdiff_t)section_header_size);
    out_char(&names, 0);
    size_t size = head.size + (count + 1) * section_header_size;
    size_t *offsets = NEW(&info->arena, size_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct debug_section *section = &sections->at[i];
        put_section_header(&head, info->source, names.size, SHT_PROGBITS, size, section->size);
        out_write(&names, section->name, strlen(section->name) + 1);
        offsets[i] = size;
        size += ((size_t)section->size + 7) & ~(size_t)7;
    }
    put_section_header(&head, info->source, 0, SHT_STRTAB, size, names.size);

    uint8_t *image = NEW(&info->arena, uint8_t, size + names.size);
    memcpy(image, head.buffer, head.size);
    memcpy(image + size, names.buffer, names.size);
    struct expansion work = {*sections, NEW(&info->arena, uint8_t *, count),
                             NEW(&info->arena, bool, count)};
    for (uint32_t i = 0; i < count; i++)
        work.places[i] = image + offsets[i];
    workers_run_all(jobs, count, expand, &work);
    for (uint32_t i = 0; i < count; i++)
        if (work.is_corrupt[i])
            info->corrupt_section = sections->at[i].name;
    info->image = (struct bytes){image, size + names.size};
}

/* `is_mapped` means that the sections are still those of the file, which cannot be modified. */
static void prepare_narrow_units(struct debug_info *info, bool is_mapped)
{
    const bool big_endian = info->source->big_endian;
    const struct bytes units = debug_info_find_section(info, ".debug_info");
    info->has_narrow_units = has_narrow_units(units, big_endian);
    if (!info->has_narrow_units)
        return;
    if (is_mapped)
        build_image(info, &info->sections, 1);
    info->is_whole_file = false;
    replace_narrow_address_forms(units, debug_info_find_section(info, ".debug_abbrev"), big_endian);
}

const struct binary *debug_info_get_source(const struct binary *binary)
{
    return binary->debug_file && binary->debug_file->has_lines ? binary->debug_file : binary;
}

void debug_info_init(struct debug_info *info, const struct binary *binary, unsigned jobs)
{
    enum { SECTIONS_MAX = 64 };
    const struct binary *source = debug_info_get_source(binary);
    *info =
        (struct debug_info){.source = source,
                            .image = source->image,
                            .address_mask = source->machine == EM_MIPS ? ~(uint64_t)1 : UINT64_MAX};
    debug_section_vec all = {}, sections = {};
    bool readable = source->kind->list_debug_sections(source, &info->arena, &all);
    VEC_EACH (section, all)
        if (is_needed(section) && sections.count < SECTIONS_MAX)
            VEC_PUSH(&info->arena, sections, *section);
    /* Otherwise the mapping that we have serves every thread. */
    bool needs_other_files = false;
    VEC_EACH (section, all)
        needs_other_files |= strcmp(section->name, ".debug_addr") == 0;
    info->is_whole_file =
        readable && needs_other_files && source->image.start == source->file.data.start;
    if (!readable)
        build_image(info, &sections, jobs);
    info->sections = sections;
    if (source->word_size == 4)
        prepare_narrow_units(info, readable);
    info->line = debug_info_find_section(info, ".debug_line");
    info->line_strings = debug_info_find_section(info, ".debug_line_str");
    info->strings = debug_info_find_section(info, ".debug_str");
    if (binary->common_file) {
        info->common_file = NEW(&info->arena, struct debug_info, 1);
        debug_info_init(info->common_file, binary->common_file, jobs);
    }
    if (binary->package) {
        info->package = NEW(&info->arena, struct debug_info, 1);
        debug_info_init(info->package, binary->package, jobs);
    }
}

void debug_info_deinit(struct debug_info *info)
{
    if (info->common_file)
        debug_info_deinit(info->common_file);
    if (info->package)
        debug_info_deinit(info->package);
    info->common_file = info->package = nullptr;
    arena_deinit(&info->arena);
}

struct bytes debug_info_find_section(const struct debug_info *info, const char *name)
{
    VEC_EACH (section, info->sections)
        if (strcmp(section->name, name) == 0)
            return section->data;
    return bytes_of("");
}

uint64_t die_get_number(Dwarf_Die *die, unsigned name, uint64_t default_value)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : default_value;
}

/* libdw wants the attribute in the type, where the standard one is not. */
__attribute__((noreturn)) static void out_of_memory()
{
    memory_exhausted();
}

void dwarf_install_oom_handler(Dwarf *dwarf)
{
    dwarf_new_oom_handler(dwarf, out_of_memory);
}

/* Without a common file this attaches empty sections: libdw would otherwise open the file that
 * .gnu_debugaltlink names, without checking its build id. */
static void attach_common_file(struct dwarf_handle *handle, const struct debug_info *info)
{
    struct bytes sections[VIEW_SECTION_COUNT] = {};
    if (info->common_file) {
        sections[VIEW_INFO] = debug_info_find_section(info->common_file, ".debug_info");
        sections[VIEW_ABBREV] = debug_info_find_section(info->common_file, ".debug_abbrev");
        sections[VIEW_STR] = info->common_file->strings;
    }
    section_view_open(&handle->common_file, sections, info->source->big_endian);
    if (handle->common_file.dwarf)
        dwarf_install_oom_handler(handle->common_file.dwarf);
    dwarf_setalt(handle->dwarf, handle->common_file.dwarf);
}

struct dwarf_handle dwarf_handle_open(const struct debug_info *info)
{
    elfutils_clear_errors();
    struct stat status;
    CLEANUP(dwarf_handle_close) struct dwarf_handle handle = {};
    handle.descriptor = info->is_whole_file ? file_descriptor(info->source->path, &status) : -1;
    handle.elf = handle.descriptor >= 0 ? elf_begin(handle.descriptor, ELF_C_READ_MMAP, nullptr)
                                        : elf_from_bytes(info->image);
    if (!handle.elf && handle.descriptor >= 0) {
        const int open_errno = errno;
        close(handle.descriptor);
        errno = open_errno;
    }
    handle.dwarf = handle.elf ? dwarf_begin_elf(handle.elf, DWARF_C_READ, nullptr) : nullptr;
    if (handle.dwarf)
        dwarf_install_oom_handler(handle.dwarf);
    else if (errno == ENOMEM)
        memory_exhausted();
    if (handle.dwarf && info->source->has_alternate_link)
        attach_common_file(&handle, info);
    elfutils_check_memory();
    struct dwarf_handle opened = handle;
    handle = (struct dwarf_handle){};
    return opened;
}

void dwarf_handle_close(struct dwarf_handle *handle)
{
    if (!handle->elf)
        return;
    dwarf_end(handle->dwarf);
    section_view_close(&handle->common_file);
    elf_end(handle->elf);
    if (handle->descriptor >= 0)
        close(handle->descriptor);
    *handle = (struct dwarf_handle){};
}
