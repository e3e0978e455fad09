#include "pprof.h"

#include "maps.h"
#include "scan.h"
#include "walk.h"

pk_error *pprof_map_process(const struct capture *capture, struct bytes maps,
                            struct locator *locator, struct address_space *space, bool *found)
{
    /* What the capture has replaces it, so a list that is cut off is made whole. */
    const char *saved = capture->options->maps_path;
    if (saved)
        TRY(maps_add_file(locator, space, saved));
    *found = maps_add(locator, space, maps) || saved;
    if (*found)
        return nullptr;
    address_space_add(locator, space,
                      (struct mapping){0, UINT64_MAX, 0, pprof_unnamed_program(locator)});
    return nullptr;
}

void pprof_expect_stacks(struct profile_builder *builder, size_t sample_count)
{
    /* Each brings a few new calls, unless most repeat. */
    builder_reserve_stack_nodes(builder, MIN(4 * sample_count, 200000));
}

uint32_t pprof_unnamed_program(const struct locator *locator)
{
    return builder_intern_module(
        locator->builder,
        (struct module){.addressing = ADDRESS_LINK_TIME,
                        .word_size = locator->word_size,
                        .big_endian = locator->big_endian,
                        .name = builder_intern_string(locator->builder, "program"),
                        .flags = MODULE_IS_MAIN});
}

const char *gperftools_sibling_hint(struct arena *arena, const char *path)
{
    const char *prefix = arena_printf(arena, "%s_", path_base(path)), *found = nullptr;
    off_t largest = 0;
    CLEANUP(directory_close) DIR *folder = directory_open(path_directory(arena, path));
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        struct bytes rest = bytes_of(entry->d_name);
        struct stat status;
        uint64_t pid;
        if (!scan_literal(&rest, prefix) || !scan_decimal(&rest, &pid) || rest.size)
            continue;
        const char *sibling = arena_printf(arena, "%s_%" PRIu64, path, pid);
        if (stat(sibling, &status) == 0 && status.st_size > largest) {
            largest = status.st_size;
            found = sibling;
        }
    }
    return found ? arena_printf(arena,
                                ". Try %s, since gperftools adds a child process's id to the name",
                                found)
                 : "";
}

pk_error *pprof_java_error()
{
    return error_create(
        PK_ERROR_FORMAT,
        "offset 0: a Java profile in pprof's old format, which is not read. Convert "
        "it with 'pprof -proto'");
}
