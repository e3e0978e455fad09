#include "nm_line.h"

#include "scan.h"

bool nm_line_parse(struct bytes line, struct nm_line *out)
{
    struct bytes address = scan_word(&line), type = scan_word(&line);
    *out = (struct nm_line){.address_digits = (unsigned)address.size,
                            .type = type.size == 1 ? (char)type.start[0] : 0,
                            .name = scan_trim(line)};
    struct bytes last = scan_last_word(out->name);
    /* A demangled name may end in "[clone .cold]", which is two words. */
    if (last.size < out->name.size && last.start[0] == '[' && last.start[last.size - 1] == ']') {
        out->owner = last;
        out->name = scan_trim(bytes_slice(out->name, 0, out->name.size - last.size));
    }
    return scan_hex(&address, &out->address) && !address.size && (out->type | 0x20) >= 'a' &&
           (out->type | 0x20) <= 'z' && out->name.size;
}
