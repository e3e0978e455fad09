#include "perf_registers.h"

/* How perf numbers a machine's registers. */
struct register_layout {
    unsigned machine, word_size;
    unsigned count;          /* of the DWARF registers that perf records */
    const uint8_t *bits;     /* perf's number for each of them; nullptr if it is the same */
    unsigned stack_pointer;  /* DWARF's number */
    unsigned pc_bit, lr_bit; /* perf's numbers; `lr_bit` is 0 if there is no link register */
};

unsigned perf_machine_named(struct bytes name)
{
    static const struct {
        const char *prefix;
        unsigned machine;
    } names[] = {{"x86_64", EM_X86_64},   {"x86", EM_386},       {"i386", EM_386},
                 {"i486", EM_386},        {"i586", EM_386},      {"i686", EM_386},
                 {"aarch64", EM_AARCH64}, {"arm64", EM_AARCH64}, {"armv8", EM_AARCH64},
                 {"arm", EM_ARM},         {"riscv", EM_RISCV},   {"ppc64", EM_PPC64},
                 {"ppc", EM_PPC}};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (bytes_start_with(name, names[i].prefix))
            return names[i].machine;
    return 0;
}

/* Returns nullptr for an unsupported machine. */
static const struct register_layout *find_layout(const struct perf_events *events,
                                                 const struct perf_sample *sample, unsigned machine)
{
    static const uint8_t x86_64_bits[] = {0,  3,  2,  1,  4,  5,  6,  7, 16,
                                          17, 18, 19, 20, 21, 22, 23, 8};
    static const uint8_t i386_bits[] = {0, 2, 3, 1, 7, 6, 4, 5, 8};
    static const struct register_layout x86_64 = {EM_X86_64, 8, 17, x86_64_bits, 7, 8},
                                        x86 = {EM_386, 4, 9, i386_bits, 4, 8},
                                        arm64 = {EM_AARCH64, 8, 32, nullptr, 31, 32, 30},
                                        arm_on_arm64 = {EM_ARM, 4, 15, nullptr, 13, 32, 14},
                                        arm = {EM_ARM, 4, 15, nullptr, 13, 15, 14},
                                        riscv = {EM_RISCV, 8, 32, nullptr, 2, 0};
    uint64_t mask = events->list.at[sample->event].user_registers & 0x1ffffffff;
    /* A recording that was killed does not name its machine, but these masks are distinctive. */
    if (!machine)
        machine = mask == 0xff0fff ? EM_X86_64 : mask == 0x1ffffffff ? EM_AARCH64 : 0;
    bool is_32_bit = sample->register_abi == PERF_SAMPLE_REGS_ABI_32;
    switch (machine) {
    case EM_X86_64:
    case EM_386:
        return is_32_bit ? &x86 : &x86_64;
    case EM_AARCH64:
        /* A 32-bit recorder requests the registers of 32-bit Arm, whatever the kernel. */
        return !is_32_bit ? &arm64 : mask >> arm_on_arm64.pc_bit ? &arm_on_arm64 : &arm;
    case EM_ARM:
        return &arm;
    case EM_RISCV:
        return is_32_bit ? nullptr : &riscv;
    default:
        return nullptr;
    }
}

static bool get_register(const struct perf_events *events, const struct perf_sample *sample,
                         const struct register_layout *layout, unsigned bit, uint64_t *value)
{
    bool is_recorded = perf_sample_register(events, sample, bit, value);
    /* A 64-bit kernel leaves the upper half of a 32-bit register undefined. */
    *value = layout->word_size == 4 ? (uint32_t)*value : *value;
    return is_recorded;
}

unsigned perf_get_sample_machine(const struct perf_events *events, const struct perf_sample *sample,
                                 unsigned machine)
{
    const struct register_layout *layout = find_layout(events, sample, machine);
    return layout ? layout->machine : 0;
}

bool perf_get_link_register(const struct perf_events *events, const struct perf_sample *sample,
                            unsigned machine, uint64_t *value)
{
    const struct register_layout *layout = find_layout(events, sample, machine);
    return layout && layout->lr_bit && get_register(events, sample, layout, layout->lr_bit, value);
}

bool perf_get_frame_state(const struct perf_events *events, const struct perf_sample *sample,
                          unsigned machine, struct frame_state *state)
{
    const struct register_layout *layout = find_layout(events, sample, machine);
    if (!layout)
        return false;
    *state = (struct frame_state){.machine = layout->machine,
                                  .word_size = layout->word_size,
                                  .big_endian = events->big_endian,
                                  .stack_pointer = layout->stack_pointer,
                                  .interrupted = true,
                                  .stack = sample->stack};
    for (unsigned i = 0; i < layout->count; i++)
        if (get_register(events, sample, layout, layout->bits ? layout->bits[i] : i,
                         &state->registers[i]))
            state->known |= 1U << i;
    state->stack_address = state->registers[layout->stack_pointer];
    return get_register(events, sample, layout, layout->pc_bit, &state->pc) &&
           (state->known >> layout->stack_pointer & 1);
}
