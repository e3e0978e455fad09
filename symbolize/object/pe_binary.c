#include "pe_binary.h"

#include "scan.h"
#include <elf.h>

enum {
    HEADER_POINTER_OFFSET = 0x3c,
    SECTION_HEADER_SIZE = 40,
    SYMBOL_SIZE = 18,
    SHORT_NAME_SIZE = 8,
    MAGIC_64_BIT = 0x20b,
    SECTION_IS_CODE = 0x20,
    SECTION_IS_EXECUTABLE = 0x20000000,
    TYPE_FUNCTION = 0x20,
    CLASS_GLOBAL = 2,
    CLASS_STATIC = 3,
    CLASS_FILE = 103,
    IMAGE_ALIGNMENT = 0x10000,
};

struct pe_section {
    const char *name;
    uint64_t address;
    struct bytes data;
    bool is_code;
};

struct pe_file {
    VEC(struct pe_section) sections;
    struct bytes symbols;
    struct bytes strings; /* ends with a NUL */
};

/* The signature may lie beyond a short head, but then the pointer to it is still a small number,
 * as it is not in a text that happens to start with these letters. */
static bool pe_detect(struct bytes head)
{
    if (!bytes_start_with(head, "MZ") || head.size < HEADER_POINTER_OFFSET + 4)
        return false;
    uint64_t offset = load_uint(head.start + HEADER_POINTER_OFFSET, 4, false);
    struct bytes signature = bytes_slice(head, offset, 4);
    return signature.size == 4 ? memcmp(signature.start, "PE\0", 4) == 0 : offset <= UINT16_MAX;
}

static const char *long_name(const struct pe_file *pe, uint64_t offset)
{
    return offset < pe->strings.size ? (const char *)pe->strings.start + offset : "";
}

/* A name that fills its field has no NUL. One that does not fit is in the string table. */
static const char *field_name(struct binary *binary, struct bytes field)
{
    if (field.size >= SHORT_NAME_SIZE && !load_uint(field.start, 4, false))
        return long_name(binary->handle, load_uint(field.start + 4, 4, false));
    struct bytes name = bytes_until_nul(field);
    return name.size < field.size ? (const char *)name.start
                                  : arena_copy(&binary->arena, name.start, name.size);
}

static void add_section(struct binary *binary, const uint8_t *header, uint64_t image_base)
{
    struct pe_file *pe = binary->handle;
    struct bytes name = {header, SHORT_NAME_SIZE};
    uint64_t size = load_uint(header + 8, 4, false), file_size = load_uint(header + 16, 4, false);
    uint64_t offset = load_uint(header + 20, 4, false), flags = load_uint(header + 36, 4, false);
    uint64_t name_offset;
    struct pe_section section = {
        .name = scan_literal(&name, "/") && scan_decimal(&name, &name_offset)
                    ? long_name(pe, name_offset)
                    : field_name(binary, (struct bytes){header, SHORT_NAME_SIZE}),
        .address = image_base + load_uint(header + 12, 4, false),
        .data = bytes_slice(binary->image, offset, MIN(size, file_size)), /* less its padding */
        .is_code = flags & (SECTION_IS_CODE | SECTION_IS_EXECUTABLE)};
    VEC_PUSH(&binary->arena, pe->sections, section);
    VEC_PUSH(&binary->arena, binary->segments,
             {section.address, size, offset, section.data.size, IMAGE_ALIGNMENT, section.is_code});
    if (section.is_code && size && size <= ~section.address)
        VEC_PUSH(&binary->arena, binary->code, {section.address, size, section.name, section.data});
    binary->has_lines |= strcmp(section.name, ".debug_line") == 0;
}

static pk_error *find_symbol_table(struct binary *binary, uint32_t offset, uint32_t count)
{
    struct pe_file *pe = binary->handle;
    if (!offset)
        return nullptr;
    struct cursor in = {.data = binary->image, .offset = offset};
    pe->symbols = cursor_array(&in, count, SYMBOL_SIZE, "the COFF symbol table");
    struct cursor size = in;
    pe->strings = cursor_bytes(&in, cursor_u32(&size, "size"), "the COFF string table");
    while (pe->strings.size && pe->strings.start[pe->strings.size - 1])
        pe->strings.size--;
    binary->has_symbol_table = count;
    return error_advise(cursor_error(&in), "The file is cut off: copy it again");
}

static unsigned elf_machine(uint64_t machine)
{
    return machine == 0x14c    ? EM_386
           : machine == 0x8664 ? EM_X86_64
           : machine == 0x1c4  ? EM_ARM
           : machine == 0xaa64 ? EM_AARCH64
                               : EM_NONE;
}

static pk_error *pe_open(struct binary *binary)
{
    binary->handle = NEW(&binary->arena, struct pe_file, 1);
    struct cursor in = {.data = binary->image, .offset = HEADER_POINTER_OFFSET};
    in.offset = cursor_u32(&in, "the PE header");
    struct bytes header = cursor_bytes(&in, 24, "the PE header");
    TRY(cursor_error(&in));
    struct bytes optional =
        cursor_bytes(&in, load_uint(header.start + 20, 2, false), "the PE optional header");
    struct bytes sections = cursor_array(&in, load_uint(header.start + 6, 2, false),
                                         SECTION_HEADER_SIZE, "the PE section headers");
    TRY(cursor_error(&in));
    if (optional.size < 32)
        return error_create(PK_ERROR_FORMAT, "offset 0x%zx: the PE header has no image base",
                            (size_t)(header.start - binary->image.start));
    TRY(find_symbol_table(binary, (uint32_t)load_uint(header.start + 12, 4, false),
                          (uint32_t)load_uint(header.start + 16, 4, false)));
    binary->machine = elf_machine(load_uint(header.start + 4, 2, false));
    binary->word_size = load_uint(optional.start, 2, false) == MAGIC_64_BIT ? 8 : 4;
    binary->load_alignment = IMAGE_ALIGNMENT;
    uint64_t base = load_uint(optional.start + 32 - binary->word_size, binary->word_size, false);
    /* The headers are mapped too, which is what makes the image start at its base. */
    VEC_PUSH(&binary->arena, binary->segments, {base, in.offset, 0, in.offset, IMAGE_ALIGNMENT});
    for (size_t offset = 0; offset < sections.size; offset += SECTION_HEADER_SIZE)
        add_section(binary, sections.start + offset, base);
    return nullptr;
}

static void add_symbol(struct binary *binary, const uint8_t *record, const char *file)
{
    const struct pe_file *pe = binary->handle;
    uint64_t number = load_uint(record + 12, 2, false);
    bool is_function = (load_uint(record + 14, 2, false) & 0x30) == TYPE_FUNCTION;
    bool is_local = record[16] == CLASS_STATIC;
    /* A static of no type marks where an input section went, and has that section's name. */
    if (!number || number > pe->sections.count ||
        (is_local ? !is_function : record[16] != CLASS_GLOBAL))
        return;
    const struct pe_section *section = &pe->sections.at[number - 1];
    const char *name = field_name(binary, (struct bytes){record, SHORT_NAME_SIZE});
    if (!section->is_code || !*name || *name == '.')
        return;
    /* On i386 the compiler puts an underscore before every name. */
    name += binary->machine == EM_386 && name[0] == '_' && name[1];
    VEC_PUSH(&binary->arena, binary->symbols,
             {.address = section->address + load_uint(record + 8, 4, false),
              .name = name,
              .file = is_local ? file : nullptr,
              .kind = is_function ? SYMBOL_FUNCTION : SYMBOL_LABEL,
              .is_local = is_local});
}

static void pe_read_symbols(struct binary *binary)
{
    const struct pe_file *pe = binary->handle;
    const char *file = nullptr;
    for (struct cursor in = {.data = pe->symbols}; cursor_left(&in) >= SYMBOL_SIZE;) {
        const uint8_t *record = cursor_bytes(&in, SYMBOL_SIZE, "symbol").start;
        struct bytes auxiliary = cursor_array(&in, record[17], SYMBOL_SIZE, "symbol");
        if (record[16] != CLASS_FILE) {
            add_symbol(binary, record, file);
            continue;
        }
        file = path_base(field_name(binary, auxiliary));
        file =
            *file && *file != '<' ? file : nullptr; /* <artificial> is link-time optimization's */
    }
}

static bool pe_list_debug_sections(const struct binary *binary, struct arena *arena,
                                   debug_section_vec *out)
{
    const struct pe_file *pe = binary->handle;
    VEC_EACH (section, pe->sections)
        if (bytes_start_with(bytes_of(section->name), ".debug_"))
            VEC_PUSH(arena, *out, {section->name, section->data, .size = section->data.size});
    return false;
}

const struct binary_kind binary_kind_pe = {.detect = pe_detect,
                                           .open = pe_open,
                                           .read_symbols = pe_read_symbols,
                                           .list_debug_sections = pe_list_debug_sections};
