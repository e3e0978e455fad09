#include "images.h"

void images_add_jit_file(struct images *images, uint64_t tgid, const char *path)
{
    *map_slot(&images->arena, &images->jit_of_process, tgid) = images->jit_paths.count;
    VEC_PUSH(&images->arena, images->jit_paths, path_real(&images->arena, path));
}

/* Before 1.4, operf counts from the start of a mapping, whatever its offset in the file. The
 * version of the sample files did not change with that. */
static enum addressing user_addressing(const struct images *images,
                                       const struct sample_table *table)
{
    if (images->offsets != ADDRESS_NONE)
        return images->offsets;
    if (table->version < OPROFILE_VERSION_0_9_8)
        return ADDRESS_FILE_OFFSET;
    return session_is_from_old_operf(images->session, table) ? ADDRESS_SEGMENT_OFFSET
                                                             : ADDRESS_FILE_OR_SEGMENT_OFFSET;
}

static struct module describe_region(struct images *images, const struct image_name *image)
{
    struct profile_builder *builder = images->builder;
    uint32_t jit = map_get(&images->jit_of_process, image->tgid);
    if (jit != NONE && strcmp(image->name, "[vdso]") != 0) {
        string_id path = builder_intern_string(builder, images->jit_paths.at[jit]);
        return (struct module){.path = path, .addressing = ADDRESS_LINK_TIME};
    }
    const char *label = *image->name ? image->name : "anon";
    string_id name = builder_intern_printf(builder, label[0] == '[' ? "%s" : "[%s]", label);
    return (struct module){.path = name, .name = name};
}

static struct module describe_image(struct images *images, const struct image_name *image,
                                    const struct sample_table *table, bool is_kernel)
{
    struct profile_builder *builder = images->builder;
    if (image->kind == IMAGE_ABSENT)
        return (struct module){};
    if (image->kind == IMAGE_ANONYMOUS)
        return describe_region(images, image);
    struct module module = {.kind = MODULE_KERNEL, .addressing = ADDRESS_TEXT_OFFSET};
    const char *path = image->name;
    if (strcmp(path_base(path), "no-vmlinux") == 0) {
        path = path_base(path);
        module.addressing = ADDRESS_NONE;
    } else if (strcmp(path, "/proc/kallsyms") == 0) {
        path = path_base(path); /* the file at that path here is not the target's */
        module.addressing = ADDRESS_SYMBOL_OFFSET;
        module.base_symbol = builder_intern_string(builder, "_stext");
    } else if (image->kind == IMAGE_KERNEL_MODULE) {
        path = arena_printf(&images->arena, "%s.ko", path);
    } else if (!is_kernel) {
        module = (struct module){.addressing = user_addressing(images, table)};
    }
    module.path = builder_intern_string(builder, path);
    return module;
}

/* In the paths of arcs, operf calls every region "anon". */
uint64_t image_key(const struct image_name *image)
{
    if (image->kind == IMAGE_ANONYMOUS)
        return hash_mix(hash_mix(0, image->tgid), image->start);
    return image->kind == IMAGE_ABSENT ? 0 : hash_bytes(bytes_of(image->name));
}

uint32_t images_own_module(struct images *images, const struct sample_name *name,
                           const struct sample_table *table, bool names_processes)
{
    const struct image_name *image = &name->image;
    uint32_t *known = map_slot(&images->arena, &images->modules, image_key(image));
    if (*known != NONE && image->kind == IMAGE_ANONYMOUS)
        return *known;
    struct module module = describe_image(images, image, table, table->is_kernel);
    if (image->kind == IMAGE_FILE)
        module.mtime = table->mtime;
    *known = builder_intern_module(images->builder, module);
    if (names_processes && module.kind == MODULE_USER && image->kind == IMAGE_FILE &&
        strcmp(image->name, name->application.name) == 0)
        builder_mark_main_module(images->builder, *known);
    return *known;
}

uint32_t images_callee_module(struct images *images, const struct sample_name *name,
                              const struct sample_table *table)
{
    uint32_t *known = map_slot(&images->arena, &images->modules, image_key(&name->callee));
    if (*known == NONE)
        *known = builder_intern_module(
            images->builder, describe_image(images, &name->callee, table, table->callee_is_kernel));
    return *known;
}
