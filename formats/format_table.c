#include "format_table.h"

#include "callgrind.h"
#include "csv/csv_log.h"
#include "folded.h"
#include "gator/gator.h"
#include "gmon/gmon.h"
#include "mon.h"
#include "oprofile/oprofile.h"
#include "pc_samples.h"
#include "perf/perf_data.h"
#include "perf_script.h"
#include "pprof/pprof.h"

/* The first match wins, so formats with a magic number come first. */
static const struct format *const formats[] = {
    &format_perf,
    &format_gator,
    &format_oprofile,
    &format_mon, /* has no magic number, but may pass for an old BSD gmon.out */
    &format_gmon,
    &format_callgrind,
    &format_gperftools,
    /* These have none, and stay last. */
    &format_pprof_text,
    &format_pprof,
    &format_perf_script,
    &format_pc_samples,
    &format_folded,
    &format_csv,
};

const struct format *format_detect(struct bytes data)
{
    for (size_t i = 0; data.size && i < ARRAY_SIZE(formats); i++)
        if (formats[i]->detect && formats[i]->detect(data))
            return formats[i];
    return nullptr;
}

const struct format *format_detect_directory(const char *path)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (formats[i]->detect_directory && formats[i]->detect_directory(path))
            return formats[i];
    return nullptr;
}

const struct format *format_detect_summable(struct bytes head)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (formats[i]->is_sum && formats[i]->detect(head))
            return formats[i];
    return nullptr;
}

pk_error *format_unknown_error(const char *path, struct bytes data)
{
    SCRATCH(scratch);
    if (!data.size)
        return error_create(PK_ERROR_FORMAT,
                            "offset 0: the file is empty%s. Most profilers write it only when the "
                            "program exits normally: check that it was not killed, and that the "
                            "disk had room. An Android app is always killed, so it must call "
                            "ProfilerStop() or moncleanup() itself",
                            gperftools_sibling_hint(&scratch, path));
    if (data.size >= 2 &&
        (!memcmp(data.start, "\xff\xfe", 2) || !memcmp(data.start, "\xfe\xff", 2)))
        return error_create(
            PK_ERROR_FORMAT,
            "offset 0: the file has a UTF-16 byte order mark, as Windows PowerShell's > writes. "
            "Convert a text capture with 'iconv -f UTF-16 -t UTF-8', and copy a binary one again");
    const char *start = "", *known = formats[0]->name;
    for (size_t i = 0; i < MIN(data.size, 8); i++)
        start = arena_printf(&scratch, "%s %02x", start, data.start[i]);
    for (size_t i = 1; i < ARRAY_SIZE(formats); i++)
        known = arena_printf(&scratch, "%s, %s", known, formats[i]->name);
    return error_create(PK_ERROR_FORMAT,
                        "offset 0: not a capture, a store or a binary: it starts with%s. Check "
                        "that it was copied whole and as binary%s. The formats are %s",
                        start,
                        memchr(data.start, 0, MIN(data.size, 4096))
                            ? ""
                            : ". A counter log needs a header with rows of numbers under it",
                        known);
}
