#include "input.h"

#include "compress.h"
#include "format_table.h"

static bool is_gzipped_tar(struct bytes data)
{
    enum { TAR_MAGIC_OFFSET = 257 };
    uint8_t head[512];
    return bytes_start_with(bytes_from(gzip_head(data, head, sizeof head), TAR_MAGIC_OFFSET),
                            "ustar");
}

pk_error *create_truncated_stream_error(const struct file *file)
{
    return error_create(PK_ERROR_TRUNCATED,
                        "offset 0x%zx: the gzip stream is cut off. Copy the file again",
                        file->data.size);
}

pk_error *input_open(const struct input *input, struct file *file, struct arena *arena,
                     struct input_contents *contents)
{
    *contents = (struct input_contents){};
    if (input->kind == INPUT_DIRECTORY) {
        contents->format = format_detect_directory(input->path);
        return contents->format
                   ? nullptr
                   : error_create(PK_ERROR_IO, "%s: changed while it was being read", input->path);
    }
    TRY(file_open_stream(file, input->path));
    contents->data = file->data;
    /* A directory may contain large archives of anything, which are not worth decompressing. */
    if (is_gzip(file->data) && (input->is_named || !is_gzipped_tar(file->data)))
        TRY(error_prefix(gzip_inflate(arena, file->data, &contents->data, &contents->is_truncated),
                         "%s", input->path));
    const struct format *format = format_detect(contents->data);
    if (format && (input->is_named || !format->confirm_detection ||
                   format->confirm_detection(input->path, contents->data)))
        contents->format = format;
    /* A stream that is truncated after only a few bytes may be any format. */
    enum { DETECTABLE_SIZE = 256 };
    if (contents->format ||
        !(input->is_named || (contents->is_truncated && contents->data.size < DETECTABLE_SIZE)))
        return nullptr;
    return error_prefix(contents->is_truncated ? create_truncated_stream_error(file)
                                               : format_unknown_error(input->path, contents->data),
                        "%s", input->path);
}

const struct format *input_detect_format(const struct input *input)
{
    SCRATCH(scratch);
    CLEANUP(file_close) struct file file = {};
    struct input_contents contents;
    SCOPED_ERROR(error) = input_open(input, &file, &scratch, &contents);
    return error ? nullptr : contents.format;
}
