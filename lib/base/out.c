#include "out.h"

#include "file.h"
#include "number.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_SIZE = 128 << 10 };

static int open_temporary(struct out *out)
{
    const char *directory = path_directory(&out->arena, out->path);
    out->temporary = arena_printf(&out->arena, "%s/.profkit-%d.tmp", directory, (int)gettid());
    unlink(out->temporary); /* left by a dead process with our number */
    int descriptor = path_is_directory("/proc/self/fd")
                         ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                         : -1;
    out->nameless = descriptor >= 0;
    return out->nameless ? descriptor
                         : open(out->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

static int open_destination(struct out *out, const char *path)
{
    /* Opening the path would give the file behind the descriptor, without its offset or O_APPEND.
     */
    int inherited = path_get_descriptor(path);
    if (inherited >= 0) {
        if (inherited == STDOUT_FILENO)
            fflush(stdout);
        return fcntl(inherited, F_DUPFD_CLOEXEC, 0);
    }
    struct stat old;
    bool exists = stat(path, &old) == 0;
    const char *real = exists ? path_real(&out->arena, path) : ""; /* a link stays a link */
    out->path = *real ? real : path;
    int descriptor =
        exists && !S_ISREG(old.st_mode) ? open(path, O_WRONLY | O_CLOEXEC) : open_temporary(out);
    if (descriptor >= 0 && exists && out->temporary)
        fchmod(descriptor, old.st_mode & 0777);
    return descriptor;
}

pk_error *out_open(struct out *out, const char *path, FILE *stream)
{
    *out = (struct out){.stream = stream};
    if (!path || strcmp(path, "-") == 0)
        return nullptr;
    *out = (struct out){};
    CLEANUP(out_deinit) struct out opened = {.path = path};
    int descriptor = open_destination(&opened, path);
    if (descriptor < 0)
        return error_from_errno("cannot write %s", path);
    opened.stream = fdopen(descriptor, "w");
    if (!opened.stream) {
        int cause = errno == EINVAL ? EBADF : errno; /* EINVAL: it is open only for reading */
        close(descriptor);
        errno = cause;
        return error_from_errno("cannot write %s", path);
    }
    *out = opened;
    opened = (struct out){};
    return nullptr;
}

static void check(struct out *out, bool done)
{
    if (!done && !out->failure)
        out->failure = errno ? errno : EIO;
}

static void flush(struct out *out)
{
    if (out->size && !out->failure)
        check(out, fwrite(out->buffer, 1, out->size, out->stream) == out->size);
    out->size = 0;
}

static void put_in_place(struct out *out)
{
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", fileno(out->stream));
    if (out->nameless)
        check(out, linkat(AT_FDCWD, source, AT_FDCWD, out->temporary, AT_SYMLINK_FOLLOW) == 0);
    if (!out->failure)
        check(out, rename(out->temporary, out->path) == 0);
}

static pk_error *create_write_error(void *argument)
{
    const struct out *out = argument;
    errno = out->failure;
    return error_from_errno("cannot write %s", out->path ? out->path : "the output");
}

pk_error *out_close(struct out *out, pk_error *error)
{
    flush(out);
    check(out, fflush(out->stream) == 0);
    if (out->temporary && !error && !out->failure) {
        /* Network file systems report a full disk only when a descriptor is closed. */
        check(out, close(dup(fileno(out->stream))) == 0);
        if (!out->failure)
            put_in_place(out);
    }
    if (!error && out->failure)
        error = memory_guard(create_write_error, out);
    out_deinit(out);
    return error;
}

struct bytes out_contents(struct out *out)
{
    *out_extend(out, 0) = 0;
    return (struct bytes){out->buffer, out->size};
}

void out_deinit(struct out *out)
{
    if (out->temporary)
        unlink(out->temporary);
    if (out->path && out->stream)
        fclose(out->stream);
    arena_deinit(&out->arena);
    *out = (struct out){};
}

void out_make_room(struct out *out, size_t size)
{
    if (out->stream)
        flush(out);
    if (size < out->capacity - out->size)
        return;
    size_t capacity = MAX(2 * out->size + size + 1, out->stream ? BUFFER_SIZE : 256U);
    out->buffer = arena_resize(&out->arena, out->buffer, capacity);
    out->capacity = capacity;
}

void out_padded(struct out *out, const char *text, int width)
{
    ptrdiff_t size = (ptrdiff_t)strlen(text);
    out_repeat(out, ' ', width - size);
    out_write(out, text, (size_t)size);
    out_repeat(out, ' ', -width - size);
}

void out_printf(struct out *out, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    char small[256];
    int size = vsnprintf(small, sizeof small, format, arguments);
    if (size >= (int)sizeof small) /* there is always room for the NUL */
        vsnprintf((char *)out_extend(out, (size_t)size), (size_t)size + 1, format, again);
    else if (size > 0)
        out_write(out, small, (size_t)size);
    va_end(again);
    va_end(arguments);
}

void out_integer(struct out *out, int64_t value, int width)
{
    out_padded(out, number_integer(value).text, width);
}

void out_fixed(struct out *out, double value, int width, int decimals)
{
    out_padded(out, number_fixed(value, decimals).text, width);
}

void out_number(struct out *out, double value)
{
    out_text(out, number_plain(value).text);
}

void out_uint(struct out *out, uint64_t value, unsigned width, bool big_endian)
{
    uint8_t *field = out_extend(out, width);
    for (unsigned i = 0; i < width; i++)
        field[big_endian ? width - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

void out_varint(struct out *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out_extend(out, 1) = (uint8_t)(value | 0x80);
    *out_extend(out, 1) = (uint8_t)value;
}
