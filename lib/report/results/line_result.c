#include "line_result.h"

#include "annotate_report.h"
#include "annotation.h"
#include "column_values.h"
#include "flat_result.h"
#include "listener.h"

struct line_builder {
    struct result *result;
    struct annotation *annotation;
    struct labels labels;
    struct arena scratch;
    number_map file_indexes; /* from a path's id to an index of `files` */
    VEC(struct line_result_file *) files;
};

const char *get_source_line(const pk_source_file *file, int line)
{
    return file && line > 0 && (size_t)line <= file->line_count
               ? ((const struct line_result_file *)file)->lines[line - 1]
               : nullptr;
}

static struct line_result_file *create_file(struct line_builder *builder, string_id path)
{
    static const struct source_file unread_file = {.state = SOURCE_FOUND};
    struct arena *arena = &builder->result->arena;
    const struct code_listing *listing = &builder->annotation->listing;
    /* An instruction without a cost may be from a file that was not looked for. */
    const struct source_file *source = listing_find_file(listing, path);
    source = source ? source : &unread_file;
    const char *warning = source_caution(arena, source, 0);
    struct line_result_file *file = NEW(arena, struct line_result_file, 1);
    file->record = (pk_source_file){
        .recorded_path = arena_strdup(
            arena, listing_get_path(listing, builder->annotation->costs.view.profile, path)),
        .path = source->found ? arena_strdup(arena, source->found) : "",
        .warning = warning ? warning : "",
        .line_count = source->lines.count};
    file->lines = NEW(arena, const char *, source->lines.count);
    for (uint32_t i = 0; i < source->lines.count; i++)
        file->lines[i] =
            source_has_line(source, i + 1)
                ? arena_copy(arena, source->lines.at[i].start, source->lines.at[i].size)
                : "";
    if (warning)
        summary_add_diagnostic(
            &builder->result->summary, arena,
            (struct note){SEVERITY_WARNING,
                          JOIN(arena, file->record.recorded_path, ": ", warning)});
    return file;
}

static const pk_source_file *intern_file(struct line_builder *builder, string_id path)
{
    if (!path)
        return nullptr;
    uint32_t *index = map_slot(&builder->scratch, &builder->file_indexes, path);
    if (*index == NONE) {
        *index = builder->files.count;
        VEC_PUSH(&builder->scratch, builder->files, create_file(builder, path));
    }
    return &builder->files.at[*index]->record;
}

static pk_line_cost create_line(struct line_builder *builder, const struct line_cost *line)
{
    const struct flat *flat = &builder->annotation->costs.flat;
    const pk_source_file *file = intern_file(builder, line->file);
    const char *source = get_source_line(file, (int)line->line);
    const struct column_values values =
        create_column_values(&flat->metrics, (struct cost_pair){line->self, line->total},
                             line->operand_costs, &builder->result->arena);
    return (pk_line_cost){.file = file,
                          .line = line->line ? (int)line->line : -1,
                          .source = source ? source : "",
                          .self = values.self[0],
                          .total = values.total[0],
                          .calls = flat->has_calls ? line->calls_in : -1,
                          .calls_out = flat->has_calls ? line->calls_out : -1,
                          .self_by_column = values.self,
                          .total_by_column = values.total};
}

static pk_instruction create_instruction(struct line_builder *builder,
                                         const struct instruction *instruction,
                                         struct instruction_cost cost)
{
    struct arena *arena = &builder->result->arena;
    const struct column_values values =
        create_column_values(&builder->annotation->costs.flat.metrics,
                             (struct cost_pair){cost.self, cost.total}, cost.operand_costs, arena);
    return (pk_instruction){
        .address = instruction->address,
        .text = arena_strdup(arena, instruction->text),
        .target = instruction->target,
        .target_function =
            instruction->target_name ? arena_strdup(arena, instruction->target_name) : "",
        .file = intern_file(builder, instruction->file),
        .line = instruction->line ? (int)instruction->line : -1,
        .inlined_function = instruction->inlined ? arena_strdup(arena, instruction->inlined) : "",
        .self = values.self[0],
        .total = values.total[0],
        .self_by_column = values.self,
        .total_by_column = values.total};
}

static pk_error *add_function(struct line_builder *builder, const struct function_lines *source)
{
    struct arena *arena = &builder->result->arena;
    struct line_result_function function = {};
    VEC_EACH (line, source->lines)
        VEC_PUSH(arena, function.lines, create_line(builder, line));
    const struct function_code *code =
        listing_find_code(&builder->annotation->listing, source->function);
    if (code) {
        struct instruction_cost *costs;
        TRY(instruction_costs(&builder->annotation->costs, code, &costs));
        for (uint32_t i = 0; i < code->instructions.count; i++)
            VEC_PUSH(arena, function.instructions,
                     create_instruction(builder, &code->instructions.at[i], costs[i]));
    }
    function.record = (pk_annotated_function){
        create_flat_row(&builder->labels, &builder->annotation->costs.flat.metrics,
                        &source->figures),
        function.lines.count, function.instructions.count};
    VEC_PUSH(arena, ((pk_line_costs *)builder->result)->functions, function);
    return nullptr;
}

pk_error *build_line_result(struct result *result, const struct result_request *request)
{
    ANNOTATION(annotation);
    TRY(annotation_init(&annotation, request->handle, request->query, request->argument));
    TRY(annotation_load_listing(&annotation, request->handle,
                                request->flags & PK_WITH_INSTRUCTIONS));
    VEC_EACH (reason, annotation.listing.undecoded_reasons)
        listener_warn(&request->handle->listener, "%s", *reason);
    const struct line_costs *costs = &annotation.costs;
    summary_init_with_columns(&result->summary, &result->arena, &costs->flat.metrics);

    struct line_builder builder = {result, &annotation};
    ARENA_GUARD(&builder.scratch);
    index_vec rows = {};
    VEC_EACH (function, costs->functions)
        VEC_PUSH(&builder.scratch, rows, function->figures.row);
    labels_init_in_arena(&builder.labels, &result->arena, request->handle->jobs, &costs->view,
                         rows.at, rows.count);
    VEC_EACH (function, costs->functions)
        TRY(add_function(&builder, function));
    return nullptr;
}
