#include "objdump.h"

#include "calls.h"
#include "scan.h"
#include "subprocess.h"
#include <elf.h>
#include <stdio.h>

/* objdump prints each group of bytes either in memory order or as a little-endian number. */
static bool is_same_group(uint64_t value, struct bytes actual)
{
    uint64_t as_big_endian = 0, as_little_endian = 0;
    for (size_t i = 0; i < actual.size; i++) {
        as_big_endian = as_big_endian << 8 | actual.start[i];
        as_little_endian |= (uint64_t)actual.start[i] << 8 * i;
    }
    return value == as_big_endian || value == as_little_endian;
}

/* Returns the number of bytes in `encoding`, or 0 unless `binary` has them at `address`. */
static uint32_t match_encoding(const struct binary *binary, uint64_t address, struct bytes encoding)
{
    uint32_t size = 0;
    for (struct bytes group; (group = scan_word(&encoding)).size;) {
        const size_t digit_count = group.size;
        const struct bytes actual = binary_code(binary, address + size, digit_count / 2);
        uint64_t value;
        if (2 * actual.size != digit_count || actual.size > sizeof value ||
            !scan_hex(&group, &value) || group.size || !is_same_group(value, actual))
            return 0;
        size += (uint32_t)actual.size;
    }
    return size;
}

/* `names` are separated by blanks. */
static bool is_listed(const char *names, struct bytes name)
{
    for (struct bytes rest = bytes_of(names), word; (word = scan_word(&rest)).size;)
        if (word.size == name.size && memcmp(word.start, name.start, name.size) == 0)
            return true;
    return false;
}

/* The flow of an instruction that turns out to have a code address as its last operand. */
static enum flow classify_mnemonic(struct bytes mnemonic)
{
    if (is_listed("call callq calla rcall call0 call4 call8 call12 jal jals jalx jalr c.jal bl blx "
                  "bal e_bl se_bl brasl jsr bsr",
                  mnemonic))
        return FLOW_CALL;
    for (struct bytes rest = bytes_of("b j rjmp cb tbz tbnz loop c.b c.j e_b se_b"), prefix;
         (prefix = scan_word(&rest)).size;)
        if (mnemonic.size >= prefix.size && memcmp(mnemonic.start, prefix.start, prefix.size) == 0)
            return FLOW_JUMP;
    return FLOW_ON;
}

/* Finds the address in "a0,1f4 <f+0x8>", ".+4 ; 0x86 <f>" and "$-12 ;abs 0xc008". It is removed
 * from `*operands`, with its symbol. */
static bool take_target(struct bytes *operands, uint64_t *target)
{
    const uint8_t *symbol = memmem(operands->start, operands->size, " <", 2);
    const struct bytes text = scan_trim(
        bytes_slice(*operands, 0, symbol ? (size_t)(symbol - operands->start) : SIZE_MAX));
    size_t start = text.size;
    while (start && !strchr(" \t,#", text.start[start - 1]))
        start--;
    struct bytes number = bytes_from(text, start);
    if ((!symbol && !(bytes_start_with(number, "0x") && bytes_contain(text, ";"))) ||
        !scan_hex(&number, target) || number.size)
        return false;
    *operands = bytes_slice(text, 0, start);
    return true;
}

/* Formats `text` as the decoder does: the mnemonic, padding, and operands without tabs. */
static void parse_instruction_text(const struct binary *binary, struct bytes text,
                                   struct arena *arena, struct instruction *instruction)
{
    const struct bytes mnemonic = scan_word(&text), all_operands = scan_trim(text);
    struct bytes operands = all_operands;
    const enum flow flow = classify_mnemonic(mnemonic);
    uint64_t target;
    char target_text[sizeof "0x" + 2 * sizeof target] = "";
    if (flow != FLOW_ON && take_target(&operands, &target) && binary_section_at(binary, target)) {
        instruction->flow = flow;
        instruction->target = without_mode_bit(binary, target);
        snprintf(target_text, sizeof target_text, "0x%" PRIx64, target);
    } else {
        operands = all_operands;
    }
    const int padding = all_operands.size ? MAX(OPERAND_COLUMN - (int)mnemonic.size, 1) : 0;
    char *result = arena_printf(arena, "%.*s%*s%.*s%s", BYTES_PRINTF(mnemonic), padding, "",
                                BYTES_PRINTF(operands), target_text);
    for (char *tab = result; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    instruction->text = result;
}

/* Whether `text` is a mnemonic, and not objdump's notation for data or an unknown encoding. */
static bool is_instruction_text(struct bytes text)
{
    return text.size && (text.start[0] | 0x20) >= 'a' && (text.start[0] | 0x20) <= 'z' &&
           !bytes_start_with(text, "Address 0x") && !bytes_start_with(text, "undefined");
}

/* A line is "ADDRESS:", blanks, groups of hex digits, a tab, and the instruction. */
static bool parse_line(const struct binary *binary, struct bytes line, struct arena *arena,
                       struct instruction *instruction)
{
    *instruction = (struct instruction){};
    if (!scan_hex(&line, &instruction->address) || !scan_literal(&line, ":"))
        return false;
    scan_blanks(&line);
    instruction->size = match_encoding(binary, instruction->address, scan_until(&line, '\t'));
    line = scan_trim(line);
    if (!instruction->size || !is_instruction_text(line))
        return false;
    parse_instruction_text(binary, line, arena, instruction);
    return true;
}

pk_error *objdump_read_range(const char *program, const struct binary *binary, uint64_t start,
                             uint64_t end, struct arena *arena, instruction_vec *out)
{
    SCRATCH(scratch);
    /* An image in an archive or a compressed file has no path. objdump takes a path that starts
     * with - or @ for options. */
    const bool has_path = binary->image.start == binary->file.data.start;
    const char *path = !has_path                ? "/dev/stdin"
                       : binary->path[0] == '/' ? binary->path
                                                : JOIN(&scratch, "./", binary->path);
    const bool is_x86 = binary->machine == EM_386 || binary->machine == EM_X86_64;
    const char *argv[] = {program,
                          "-d",
                          "-w",
                          "-z",
                          arena_printf(&scratch, "--start-address=0x%" PRIx64, start),
                          arena_printf(&scratch, "--stop-address=0x%" PRIx64, end),
                          path,
                          is_x86 ? "-Mintel" : nullptr,
                          nullptr};
    /* With DEBUGINFOD_URLS, objdump would download debug files. */
    const struct subprocess_request request = {argv, has_path ? bytes_of("") : binary->image,
                                               "DEBUGINFOD_URLS"};
    struct bytes output;
    TRY(subprocess_run(&request, &scratch, &output));
    for (struct bytes line; scan_line(&output, &line);) {
        struct instruction instruction;
        if (parse_line(binary, line, arena, &instruction) && instruction.address >= start &&
            instruction.address < end &&
            (!out->count || instruction.address > out->at[out->count - 1].address))
            VEC_PUSH(arena, *out, instruction);
    }
    return nullptr;
}
