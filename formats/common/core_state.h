/* Samples of a debug probe in which the core executed no code. */
#pragma once

#include "builder.h"

/* What Cortex-M's DWT_PCSR reads while the core is halted. */
static constexpr uint64_t HALTED_CORE_PC = UINT32_MAX;

enum core_state { CORE_SLEEPING, CORE_HALTED };

/* Returns the location of the pseudo-function [idle] or [halted]. */
static inline uint32_t intern_core_state(struct profile_builder *builder, enum core_state state)
{
    const struct module module = {
        .path = builder_intern_string(builder, state == CORE_HALTED ? "[halted]" : "[idle]"),
        .kind = MODULE_IDLE};
    return builder_intern_address(builder, builder_intern_module(builder, module), 0,
                                  LOCATION_CODE);
}
