#include "unwind_bounds.h"

#include "elf_sections.h"
#include "hash.h"
#include <dwarf.h>

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

/* Reads a value in the format of a DW_EH_PE `encoding`, without adding its base. */
static uint64_t read_encoded(struct cursor *in, unsigned encoding, unsigned word_size)
{
    bool is_signed = encoding & DW_EH_PE_signed;
    unsigned format = encoding & FORMAT_MASK & ~(unsigned)DW_EH_PE_signed;
    if (format == DW_EH_PE_uleb128)
        return cursor_leb128(in, is_signed, "pointer");
    if (format > DW_EH_PE_udata8) {
        cursor_fail(in, "pointer encoding", 0);
        return 0;
    }
    unsigned width = format == DW_EH_PE_absptr ? word_size : 1U << (format - 1);
    uint64_t sign_bit = is_signed ? (uint64_t)1 << (8 * width - 1) : 0;
    return (cursor_uint(in, width, "pointer") ^ sign_bit) - sign_bit;
}

/* `in` is after the id of a CIE. Returns the encoding of its FDEs' addresses, or NONE. */
static uint32_t read_address_encoding(struct cursor *in, unsigned word_size)
{
    uint64_t version = cursor_uint(in, 1, "version");
    const char *augmentation = (const char *)cursor_string(in, "augmentation").start;
    if (*augmentation != 'z')
        return *augmentation || in->failed ? NONE : DW_EH_PE_absptr;
    cursor_varint(in, "code alignment");
    cursor_varint(in, "data alignment");
    version == 1 ? cursor_uint(in, 1, "return register") : cursor_varint(in, "return register");
    cursor_varint(in, "augmentation size");
    for (const char *letter = augmentation + 1; *letter; letter++) {
        unsigned encoding = strchr("RPL", *letter) ? (unsigned)cursor_uint(in, 1, "encoding") : 0;
        if (*letter == 'R')
            return in->failed ? NONE : encoding;
        if (*letter == 'P')
            read_encoded(in, encoding, word_size);
    }
    return DW_EH_PE_absptr;
}

static void add_boundary(struct binary *binary, uint64_t address)
{
    VEC_PUSH(&binary->arena, binary->boundaries,
             binary->word_size == 4 ? (uint32_t)address : address);
}

/* Returns the indexes of a stripped file's functions of size 0, by address. */
static number_map index_unsized_exports(struct arena *arena, const struct binary *binary)
{
    number_map ids = {};
    for (uint32_t id = 0; !binary->has_symbol_table && id < binary->symbols.count; id++)
        if (binary->symbols.at[id].kind == SYMBOL_FUNCTION && !binary->symbols.at[id].size)
            *map_slot(arena, &ids, binary->symbols.at[id].address) = id;
    return ids;
}

static bool add_eh_frame_boundaries(struct binary *binary, const GElf_Shdr *header)
{
    SCRATCH(scratch);
    number_map unsized_exports = index_unsized_exports(&scratch, binary);
    bool has_resized_symbol = false;
    number_map encodings = {}; /* by the offset of a CIE */
    struct cursor in = {.data = elf_section_bytes(binary, header),
                        .big_endian = binary->big_endian};
    while (cursor_left(&in)) {
        size_t offset = in.offset;
        struct cursor entry = {.data = cursor_bytes(&in, cursor_u32(&in, "length"), "entry"),
                               .big_endian = in.big_endian};
        uint32_t cie_distance = cursor_u32(&entry, "CIE pointer");
        if (!cie_distance) {
            *map_slot(&scratch, &encodings, offset) =
                read_address_encoding(&entry, binary->word_size);
            continue;
        }
        uint32_t encoding = map_get(&encodings, offset + 4 - cie_distance);
        if (encoding == NONE || (encoding & BASE_MASK) > DW_EH_PE_pcrel)
            continue;
        uint64_t start = read_encoded(&entry, encoding, binary->word_size);
        uint64_t size = read_encoded(&entry, encoding, binary->word_size);
        if (entry.failed || !size)
            continue;
        start += encoding & DW_EH_PE_pcrel ? header->sh_addr + offset + 8 : 0;
        add_boundary(binary, start);
        uint32_t id =
            map_get(&unsized_exports, binary->boundaries.at[binary->boundaries.count - 1]);
        if (id != NONE) {
            binary->symbols.at[id].size = size;
            has_resized_symbol = true;
        }
    }
    return has_resized_symbol;
}

/* Each entry starts with a 31-bit offset from itself to a function. */
static void add_exidx_boundaries(struct binary *binary, const GElf_Shdr *header)
{
    constexpr uint32_t sign_bit = 1U << 30;
    struct cursor in = {.data = elf_section_bytes(binary, header),
                        .big_endian = binary->big_endian};
    while (cursor_left(&in) >= 8) {
        uint64_t address = header->sh_addr + in.offset;
        uint32_t distance =
            ((cursor_u32(&in, "function") & (2 * sign_bit - 1)) ^ sign_bit) - sign_bit;
        cursor_u32(&in, "unwind instructions");
        add_boundary(binary, (address + distance) & ~(uint64_t)1);
    }
}

bool add_unwind_boundaries(struct binary *binary)
{
    GElf_Shdr header;
    bool has_resized_symbol = false;
    /* An object file's sections have no address, and its entries are not relocated. */
    if (elf_section_named(binary->handle, ".eh_frame", &header) && header.sh_addr)
        has_resized_symbol = add_eh_frame_boundaries(binary, &header);
    if (elf_section_named(binary->handle, ".ARM.exidx", &header) && header.sh_addr)
        add_exidx_boundaries(binary, &header);
    return has_resized_symbol;
}
