#include "bytes.h"

pk_error *cursor_error(const struct cursor *in)
{
    if (!in->failed)
        return nullptr;
    if (!in->bytes_wanted)
        return error_create(PK_ERROR_FORMAT, "offset 0x%zx: %s is not valid", in->offset,
                            in->failed);
    return error_create(PK_ERROR_TRUNCATED, "offset 0x%zx: %s: need %" PRIu64 " byte%s, %zu remain",
                        in->offset, in->failed, in->bytes_wanted, plural(in->bytes_wanted),
                        bytes_from(in->data, in->offset).size);
}

struct bytes cursor_string(struct cursor *in, const char *what)
{
    struct bytes text = bytes_until_nul(bytes_slice(in->data, in->offset, cursor_left(in)));
    struct bytes with_nul = cursor_bytes(in, text.size + 1, what);
    return with_nul.size ? text : with_nul;
}
