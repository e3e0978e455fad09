#include "named_frames.h"

uint32_t named_frame_location(struct profile_builder *builder, struct bytes module,
                              struct bytes name, uint32_t inlined_into)
{
    bool is_bracketed = name.size > 2 && name.start[0] == '[' && name.start[name.size - 1] == ']';
    bool is_nameless = !name.size || bytes_equal(name, "[unknown]");
    if (is_bracketed && !module.size && bytes_contain(name, ".so")) {
        module = bytes_slice(name, 1, name.size - 2);
        is_nameless = true;
    }
    struct location location = {
        .module = builder_intern_module(
            builder, (struct module){.path = builder_intern_bytes(builder, module)}),
        .presymbolized_frame = NONE};
    if (!is_nameless) {
        struct function function = {
            .module = module.size ? builder_get_function_module(builder, location.module) : 0,
            .name = builder_intern_bytes(builder, name)};
        uint32_t outer = inlined_into == NONE
                             ? NONE
                             : builder->profile.locations.at[inlined_into].presymbolized_frame;
        location.presymbolized_frame = builder_intern_frame(
            builder, (struct frame){builder_intern_function(builder, function), 0, 0, outer});
    }
    return builder_intern_location(builder, location);
}
