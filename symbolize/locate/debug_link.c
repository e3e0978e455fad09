#include "debug_link.h"

#include "elf_sections.h"
#include <libdeflate.h>

struct debug_link debug_link_read(const struct binary *binary)
{
    struct cursor in = {.data = elf_find_section_bytes(binary, ".gnu_debuglink"),
                        .big_endian = binary->big_endian};
    const char *name = (const char *)cursor_string(&in, "name").start;
    cursor_bytes(&in, -in.offset & 3, "padding");
    uint32_t checksum = cursor_u32(&in, "checksum");
    return (struct debug_link){in.failed ? "" : path_base(name), checksum};
}

bool debug_link_matches(struct debug_link link, const struct binary *debug_file)
{
    return *link.name &&
           libdeflate_crc32(0, debug_file->image.start, debug_file->image.size) == link.crc32;
}
