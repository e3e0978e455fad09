#include "jit_name.h"

/* The JVM appends its address to the name of a hidden class: "App$$Lambda/0x00007f0c01000a00.run".
 */
const char *jit_name_normalize(struct arena *arena, struct bytes name)
{
    enum { PREFIX_LENGTH = 3, ADDRESS_DIGIT_COUNT = 16 };
    char *text = arena_copy(arena, name.start, name.size), *out = text;
    if (!strstr(text, "Lambda"))
        return text;
    for (const char *in = text; *in;) {
        if (strchr("/.+", *in) && strncmp(in + 1, "0x", 2) == 0 &&
            strspn(in + PREFIX_LENGTH, "0123456789abcdef") == ADDRESS_DIGIT_COUNT)
            in += PREFIX_LENGTH + ADDRESS_DIGIT_COUNT;
        else
            *out++ = *in++;
    }
    *out = 0;
    return text;
}
