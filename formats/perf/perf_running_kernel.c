#include "perf_running_kernel.h"

#include "host_process.h"
#include "scan.h"
#include <link.h>
#include <sys/auxv.h>

static bool has_location(const struct profile *profile, uint32_t module_id)
{
    VEC_EACH (location, profile->locations)
        if (location->module == module_id)
            return true;
    return false;
}

static bool is_after_boot(int64_t time_ns)
{
    CLEANUP(file_close) struct file file = {};
    if (!file_try_open(&file, "/proc/stat"))
        return false;
    int64_t boot_seconds;
    for (struct bytes text = file.data, line; scan_line(&text, &line);)
        if (scan_literal(&line, "btime ") && scan_signed(&line, &boot_seconds))
            return time_ns / 1'000'000'000 >= boot_seconds;
    return false;
}

static bool is_running_release(struct bytes release)
{
    CLEANUP(file_close) struct file file = {};
    if (!release.size || !file_try_open(&file, "/proc/sys/kernel/osrelease"))
        return false;
    struct bytes text = file.data, running = {};
    scan_line(&text, &running);
    return running.size == release.size && memcmp(running.start, release.start, release.size) == 0;
}

/* perf takes both ends of the kernel's mapping from /proc/kallsyms. The start changes with each
 * boot unless randomization is disabled, and the size changes with most rebuilds. */
static bool has_running_layout(const struct mapping *image)
{
    SCRATCH(scratch);
    CLEANUP(file_close) struct file file = {};
    return file_try_open(&file, "/proc/kallsyms") &&
           bytes_contain(file.data, arena_printf(&scratch, "%08" PRIx64 " ", image->start)) &&
           bytes_contain(file.data, arena_printf(&scratch, "%08" PRIx64 " ", image->end));
}

/* Returns 0 if `notes`, in this host's byte order, have no build id. */
static string_id find_build_id(struct profile_builder *builder, struct bytes notes)
{
    struct cursor in = {.data = notes, .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    while (cursor_left(&in) && !in.failed) {
        uint32_t name_size = cursor_u32(&in, "name size"), size = cursor_u32(&in, "value size");
        uint32_t type = cursor_u32(&in, "note type");
        struct bytes name = cursor_array(&in, (name_size + 3ULL) / 4, 4, "note name");
        struct bytes value = cursor_array(&in, (size + 3ULL) / 4, 4, "note value");
        if (!in.failed && type == NT_GNU_BUILD_ID && bytes_equal(bytes_until_nul(name), "GNU"))
            return builder_intern_hex(builder, bytes_slice(value, 0, size));
    }
    return 0;
}

static string_id read_kernel_build_id(struct profile_builder *builder)
{
    CLEANUP(file_close) struct file file = {};
    return file_try_open(&file, "/sys/kernel/notes") ? find_build_id(builder, file.data) : 0;
}

static string_id read_vdso_build_id(struct profile_builder *builder)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const uint8_t *image = (const uint8_t *)getauxval(AT_SYSINFO_EHDR);
    const ElfW(Ehdr) *header = (const void *)image;
    string_id id = 0;
    for (unsigned i = 0; header && !id && i < header->e_phnum; i++) {
        const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(image + header->e_phoff) + i;
        if (segment->p_type == PT_NOTE)
            id = find_build_id(builder,
                               (struct bytes){image + segment->p_offset, segment->p_filesz});
    }
    return id;
}

static bool lacks_build_id(const struct profile *profile, const struct mapping *mapping)
{
    return mapping->start && !profile->modules.at[mapping->module].build_id &&
           has_location(profile, mapping->module);
}

static void identify_kernel(struct profile_builder *builder, const struct mapping *image)
{
    struct module module = builder->profile.modules.at[image->module];
    module.build_id = read_kernel_build_id(builder);
    builder_replace_module(builder, image->module, module);
}

static void identify_vdso(struct profile_builder *builder, const struct mapping *vdso)
{
    struct module module = builder->profile.modules.at[vdso->module];
    module.build_id = read_vdso_build_id(builder);
    module.addressing = ADDRESS_FILE_OFFSET;
    module.high = vdso->end - vdso->start;
    if (module.build_id)
        builder_replace_module(builder, vdso->module, module);
}

void perf_identify_running_kernel(struct perf_tasks *tasks)
{
    const struct recording_origin *origin = &tasks->jit.origin;
    const struct mapping *image = &tasks->kernel_image;
    struct profile_builder *builder = tasks->builder;
    bool needs_kernel_id = lacks_build_id(&builder->profile, image);
    /* The vDSO of a 32-bit process is another file, and may share its module with the 64-bit one.
     */
    bool needs_vdso_id = sizeof(void *) == 8 && !tasks->has_32_bit_vdso &&
                         lacks_build_id(&builder->profile, &tasks->vdso);
    if ((!needs_kernel_id && !needs_vdso_id) || !image->start || !host_has_name(origin->host) ||
        !is_after_boot(origin->mtime_ns) || !is_running_release(origin->kernel_release) ||
        !has_running_layout(image))
        return;
    if (needs_kernel_id)
        identify_kernel(builder, image);
    if (needs_vdso_id)
        identify_vdso(builder, &tasks->vdso);
}
