#include "html_listing.h"

#include "annotate_report.h"
#include "file.h"
#include "html_block.h"
#include "number.h"
#include <math.h>

static constexpr double HOT_SELF_SHARE = 0.001;
static constexpr double HOT_TOTAL_SHARE = 0.01;
enum { HOT_FUNCTIONS_MAX = 1000, LINE_BYTES_MAX = 1000 };

static double weight_of(const struct flat_row *row)
{
    return fmax(fabs(row->self), fabs(row->total) * (HOT_SELF_SHARE / HOT_TOTAL_SHARE));
}

static int compare_weights(const void *context, uint32_t a, uint32_t b)
{
    const struct flat_row *rows = context;
    return ORDER(weight_of(&rows[b]), weight_of(&rows[a]));
}

static struct source_span *add_span(struct html_listing *listing, struct source_span span)
{
    uint32_t id = TABLE_INTERN(&listing->found.arena, listing->spans, &span,
                               offsetof(struct source_span, rank));
    listing->spans.at[id].rank = MIN(listing->spans.at[id].rank, span.rank);
    return &listing->spans.at[id];
}

static void find_spans(struct html_listing *listing, const uint32_t *ranks)
{
    const struct html_profile *p = listing->profile;
    const struct profile *profile = p->view.profile;
    VEC_EACH (id, p->frames.ids) {
        if (*id == profile->frames.count)
            continue;
        const struct frame *frame = &profile->frames.at[*id];
        const struct function *function = &profile->functions.at[frame->function];
        uint32_t rank = ranks[p->same[profile_get_outer_frame(profile, *id)->function]];
        if (rank == NONE || !frame->file || !frame->line)
            continue;
        add_span(listing,
                 (struct source_span){frame->function, frame->file, frame->line, false, rank});
        if (!function->line && frame->inlined_into == NONE)
            line_range_extend(
                &add_span(listing, (struct source_span){frame->function, frame->file, .rank = rank})
                     ->body,
                frame->line);
        if (function->file == frame->file && function->line)
            add_span(listing, (struct source_span){frame->function, frame->file, function->line,
                                                   true, rank});
    }
}

void html_listing_init(struct html_listing *listing, const struct html_profile *p,
                       const struct flat *flat)
{
    *listing = (struct html_listing){p, .function_count = flat->rows.count};
    struct arena *arena = &listing->found.arena;
    uint32_t *order = NEW(arena, uint32_t, flat->rows.count);
    uint32_t *ranks = arena_indexes(arena, p->view.profile->functions.count);
    for (uint32_t i = 0; i < flat->rows.count; i++)
        order[i] = i;
    sort_ids(order, flat->rows.count, compare_weights, flat->rows.at);
    for (uint32_t i = 0; i < flat->rows.count; i++) {
        const struct flat_row *row = &flat->rows.at[order[i]];
        uint32_t function = p->view.rows.at[row->row].function;
        ranks[function] = i;
        if (i < HOT_FUNCTIONS_MAX && weight_of(row) >= HOT_SELF_SHARE * p->view.whole &&
            p->functions.number[function] != NONE)
            VEC_PUSH(arena, listing->hot, function);
    }
    find_spans(listing, ranks);
}

void html_listing_deinit(struct html_listing *listing)
{
    listing_deinit(&listing->found);
}

static void write_parts(struct out *block, const struct source_file *file, int32_t *wanted)
{
    for (uint32_t i = 0; i < file->lines.count; i++)
        wanted[i + 1] += wanted[i];
    for (uint32_t i = 0; i < file->lines.count; i++) {
        if (!wanted[i])
            continue;
        json_open(block, nullptr, '[');
        json_number(block, nullptr, i + 1);
        json_open(block, nullptr, '[');
        for (; wanted[i]; i++)
            json_bytes(block, nullptr, bytes_slice(file->lines.at[i], 0, LINE_BYTES_MAX));
        out_text(block, "]]");
    }
}

/* Returns whether any of its text went in. */
static bool write_file(struct out *block, const struct html_listing *listing,
                       const struct source_file *file, index_vec spans, uint32_t limit)
{
    const struct html_profile *p = listing->profile;
    SCRATCH(scratch);
    int32_t *steps = NEW(&scratch, int32_t, (size_t)file->lines.count + 1);
    bool any = false;
    bool is_source = !file->found || path_has_source_extension(file->found);
    uint32_t last_line = 0;
    VEC_EACH (id, spans) {
        const struct source_span *span = &listing->spans.at[*id];
        last_line = MAX(last_line, span->line);
        const struct line_range range = span->line
                                            ? source_find_excerpt(file, span->line, span->is_entry)
                                            : source_check_body_range(file, span->body);
        if (is_source && span->rank < limit && range.first) {
            steps[range.first - 1]++;
            steps[range.last]--;
            any = true;
        }
    }
    const char *caution = is_source ? source_caution(&scratch, file, last_line)
                                    : "left out, since its name is not that of a source file";
    const char *path = html_path(p, profile_get_text(p->view.profile, file->path));
    json_open(block, number_integer(p->files.number[file->path]).text, '{');
    json_text(block, "caution", caution ? arena_printf(&scratch, "%s: %s.", path, caution) : "");
    json_open(block, "parts", '[');
    write_parts(block, file, steps);
    out_text(block, "]}");
    return any;
}

struct bytes html_source_pack(struct html_listing *listing, uint32_t limit, size_t *count)
{
    const struct html_profile *p = listing->profile;
    SCRATCH(scratch);
    struct groups spans = VEC_GROUP_BY(&scratch, listing->spans, file, p->files.id_count);
    OUT_TO_MEMORY(block);
    json_open(&block, nullptr, '{');
    *count = 0;
    VEC_EACH (file, listing->found.files) {
        uint32_t first = spans.start[file->path], end = spans.start[file->path + 1];
        *count += write_file(&block, listing, file, (index_vec){spans.members + first, end - first},
                             limit);
    }
    out_char(&block, '}');
    block_end_json(&block);
    return block_pack(&block, &p->page->arena, "source");
}

struct assembly {
    struct arena arena;
    struct out text;
    index_vec files, lines, targets;
    index_vec firsts,
        counts; /* by location: the instructions of its function that it is charged to */
};

/* 0 for a file that the page does not know. */
static uint32_t file_number(const struct html_profile *p, string_id file)
{
    return file < p->files.id_count && p->files.number[file] != NONE ? p->files.number[file] : 0;
}

static void add_instruction(struct assembly *a, const struct html_profile *p,
                            const struct function_code *code, const struct instruction *instruction)
{
    const char *inlined_at =
        instruction->inlined
            ? arena_printf(&a->arena, "%" PRIu32 ":%" PRIu32,
                           file_number(p, instruction->inlined_file), instruction->inlined_line)
            : "";
    json_text(&a->text, nullptr,
              arena_printf(&a->arena, "%" PRIx64 "\n%s\n%s\n%s", instruction->address,
                           instruction->text,
                           instruction->target_name ? instruction->target_name : "", inlined_at));
    uint32_t target = instruction->flow == FLOW_JUMP && instruction->target
                          ? VEC_COUNT_AT_MOST(code->instructions, instruction->target)
                          : 0;
    bool is_within = target && code->instructions.at[target - 1].address == instruction->target;
    VEC_PUSH(&a->arena, a->files, file_number(p, instruction->file));
    VEC_PUSH(&a->arena, a->lines, instruction->line);
    VEC_PUSH(&a->arena, a->targets, is_within ? target : 0);
}

static void charge_locations(struct assembly *a, const struct html_listing *listing)
{
    const struct html_profile *p = listing->profile;
    const struct profile *profile = p->view.profile;
    VEC_EACH (id, p->locations.ids) {
        const struct function_code *code =
            *id < profile->locations.count
                ? listing_find_code(&listing->found, profile_get_symbols(profile, *id)->function)
                : nullptr;
        uint32_t first = 0, end = 0;
        if (!code || !location_instructions(profile, *id, code, &first, &end))
            first = end = 0;
        VEC_PUSH(&a->arena, a->firsts, first);
        VEC_PUSH(&a->arena, a->counts, end - first);
    }
}

struct bytes html_assembly_pack(struct html_listing *listing, uint32_t limit, size_t *count)
{
    const struct html_profile *p = listing->profile;
    struct assembly a = {};
    ARENA_GUARD(&a.arena);
    OUT_GUARD(&a.text);
    OUT_TO_MEMORY(block);
    json_open(&block, nullptr, '{');
    json_open(&block, "functions", '{');
    *count = 0;
    for (uint32_t i = 0; i < limit; i++) {
        const struct function_code *code = listing_find_code(&listing->found, listing->hot.at[i]);
        if (!code)
            continue;
        ++*count;
        json_open(&block, number_integer(p->functions.number[code->function]).text, '[');
        json_number(&block, nullptr, a.lines.count);
        json_number(&block, nullptr, code->instructions.count);
        out_char(&block, ']');
        VEC_EACH (instruction, code->instructions)
            add_instruction(&a, p, code, instruction);
    }
    out_char(&block, '}');
    json_open(&block, "text", '[');
    out_write(&block, a.text.buffer, a.text.size);
    out_text(&block, "]}");
    block_end_json(&block);
    charge_locations(&a, listing);
    block_indexes(&block, "file", NONE, a.files);
    block_indexes(&block, "line", NONE, a.lines);
    block_indexes(&block, "target", NONE, a.targets);
    block_indexes(&block, "location.first", NONE, a.firsts);
    block_indexes(&block, "location.count", NONE, a.counts);
    return *count ? block_pack(&block, &p->page->arena, "assembly") : (struct bytes){};
}
