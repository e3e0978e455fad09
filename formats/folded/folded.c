#include "folded.h"

#include "named_frames.h"
#include "scan.h"

enum { MILLION = 1000000 };

struct weight {
    int64_t whole, millionths;
};

/* Takes the last word of `line`, if it is a number. */
static bool take_weight(struct bytes *line, struct weight *out)
{
    struct bytes word = scan_last_word(*line);
    size_t start = line->size - word.size;
    int64_t digit_value = bytes_start_with(word, "-") ? -MILLION : MILLION;
    *out = (struct weight){};
    if (!start || !scan_signed(&word, &out->whole))
        return false;
    if (scan_literal(&word, "."))
        for (; word.size && word.start[0] - (unsigned)'0' <= 9; word = bytes_from(word, 1))
            out->millionths += (word.start[0] - '0') * (digit_value /= 10);
    if (!word.size)
        *line = scan_trim(bytes_slice(*line, 0, start));
    return !word.size;
}

static bool next_line(struct bytes *text, struct bytes *line, size_t *number)
{
    while (scan_line(text, line)) {
        ++*number;
        *line = scan_trim(*line);
        if (line->size && !bytes_start_with(*line, "# ") && !bytes_equal(*line, "#"))
            return true;
    }
    return false;
}

/* Much other text has lines that end in a number, so stacks must show, or else only one-word
 * frames. A few bad lines are left for the reader to point out. */
static bool folded_detect(struct bytes data)
{
    struct bytes text = scan_without_mark(data), line;
    size_t number = 0, count = 0, stacks = 0, bad = 0;
    bool has_blank = false;
    for (struct weight weight; count < 20 && next_line(&text, &line, &number); count++) {
        if (memchr(line.start, 0, line.size) || !take_weight(&line, &weight)) {
            bad++;
            continue;
        }
        const uint8_t *separator = memchr(line.start, ';', line.size);
        stacks += separator && separator + 1 < line.start + line.size && separator[1] != ' ';
        const bool is_pseudo_function = line.start[0] == '[' && line.start[line.size - 1] == ']';
        has_blank |= (memchr(line.start, ' ', line.size) && !is_pseudo_function) ||
                     line.start[0] - (unsigned)'0' <= 9;
    }
    return stacks > bad || (count && !bad && !has_blank);
}

/* Whether the last frame of `stack` is several words without the punctuation of a symbol or path.
 */
static bool ends_in_prose(struct bytes stack)
{
    bool has_blank = false;
    for (size_t end = stack.size; end && stack.start[end - 1] != ';'; end--) {
        if (strchr("(<[:/_", stack.start[end - 1]))
            return false;
        has_blank |= stack.start[end - 1] == ' ';
    }
    return has_blank;
}

/* A program's saved output may have lines such as "checksum 48211" or "INFO;worker has pid 12",
 * which are valid stacks. So either the file's extension identifies the format, or no line is
 * malformed, most have several frames, and they form a call tree: one passes through main(), or two
 * share their root frame and one has three frames. The extensions of logs and tables rule a file
 * out. */
static bool folded_confirm_detection(const char *path, struct bytes data)
{
    enum { EXAMINED_LINE_COUNT = 200 };
    static const char *const extensions[] = {".folded", ".collapsed", ".folded.gz",
                                             ".collapsed.gz"};
    for (size_t i = 0; i < ARRAY_SIZE(extensions); i++)
        if (path_has_suffix(path, extensions[i]))
            return true;
    static const char *const other_extensions[] = {".log", ".csv", ".tsv"};
    for (size_t i = 0; i < ARRAY_SIZE(other_extensions); i++)
        if (path_has_suffix(path, other_extensions[i]))
            return false;
    struct bytes text = scan_without_mark(data), line;
    size_t line_number = 0, line_count = 0, stack_count = 0, prose_count = 0;
    SCRATCH(scratch);
    string_table roots = {};
    bool has_main = false, has_shared_root = false, has_three_frames = false;
    for (struct weight weight;
         line_count < EXAMINED_LINE_COUNT && next_line(&text, &line, &line_number); line_count++) {
        /* The last line may be truncated. A terminal's colour codes contain semicolons. */
        if ((!take_weight(&line, &weight) && text.size) || memchr(line.start, '\33', line.size))
            return false;
        take_weight(&line, &weight); /* a differential profile has two */
        struct bytes callees = line, root = scan_until(&callees, ';');
        if (!root.size || !callees.size || callees.start[0] == ' ')
            continue;
        stack_count++;
        prose_count += ends_in_prose(callees);
        uint32_t root_count = roots.count;
        has_shared_root |= string_intern(&scratch, &roots, root) < root_count;
        has_three_frames |= bytes_contain(callees, ";");
        has_main |= bytes_equal(root, "main") || bytes_contain(line, ";main;");
    }
    return (has_main || (has_shared_root && has_three_frames)) && 2 * stack_count >= line_count &&
           2 * prose_count < stack_count;
}

/* What a first pass finds. */
struct shape {
    bool has_fractions;
    bool has_two_weights; /* before and after, for a differential flame graph */
    size_t size;          /* of the whole lines */
};

static pk_error *find_shape(struct bytes text, struct profile_builder *builder, struct shape *out)
{
    *out = (struct shape){.has_two_weights = true, .size = text.size};
    size_t number = 0;
    bool has_stack = false;
    for (struct bytes rest = text, line; next_line(&rest, &line, &number);) {
        struct weight last, first = {};
        if (!memchr(line.start, 0, line.size) && take_weight(&line, &last)) {
            out->has_two_weights = out->has_two_weights && take_weight(&line, &first);
            out->has_fractions |= last.millionths || first.millionths;
            has_stack = has_stack || memchr(line.start, ';', line.size);
            continue;
        }
        pk_error *error =
            error_create(PK_ERROR_FORMAT,
                         "line %zu: expected a folded stack: text, a blank and a weight", number);
        if (rest.size || line.start + line.size < text.start + text.size)
            return error;
        builder_add_corruption(builder, error_advise(error, "The file is cut off there"));
        out->size = (size_t)(line.start - text.start);
    }
    out->has_two_weights &= has_stack;
    return nullptr;
}

struct prefix {
    size_t end; /* of a frame in the previous line */
    uint32_t location;
};

struct cached_frame {
    struct bytes text;
    uint32_t location;
};

struct reader {
    struct profile_builder *builder;
    struct arena arena;
    VEC(struct cached_frame) frames;
    number_map frame_indexes; /* by the hash of a frame's text */
    struct bytes previous;
    VEC(struct prefix) prefixes;
    index_vec locations; /* of the current line, innermost first */
};

/* "module`function", and a suffix such as _[k] for the kind of code. */
static uint32_t make_location(struct profile_builder *builder, struct bytes name)
{
    struct bytes module = bytes_of("");
    struct bytes suffix = bytes_from(name, name.size > 4 ? name.size - 4 : name.size);
    if (bytes_start_with(suffix, "_[") && suffix.start[3] == ']') {
        module = bytes_of(suffix.start[2] == 'k'   ? "[kernel]"
                          : suffix.start[2] == 'j' ? "[jit]"
                                                   : "");
        name.size -= 4;
    }
    const uint8_t *tick = memchr(name.start, '`', name.size);
    if (tick && tick > name.start && !memchr(name.start, ':', (size_t)(tick - name.start)))
        module = scan_until(&name, '`');
    return named_frame_location(builder, module, name, NONE);
}

static uint32_t get_frame_location(struct reader *r, struct bytes text)
{
    uint32_t *index = map_slot(&r->arena, &r->frame_indexes, hash_bytes(text));
    if (*index != NONE && r->frames.at[*index].text.size == text.size &&
        memcmp(r->frames.at[*index].text.start, text.start, text.size) == 0)
        return r->frames.at[*index].location;
    const uint32_t location = make_location(r->builder, scan_trim(text));
    *index = r->frames.count;
    /* Copies are adjacent, whereas the originals are spread over the whole file. */
    text.start = (const uint8_t *)arena_copy(&r->arena, text.start, text.size);
    VEC_PUSH(&r->arena, r->frames, {text, location});
    return location;
}

/* The lines are usually sorted, so each begins much like the one before. */
static uint32_t read_stack(struct reader *r, struct bytes line)
{
    uint32_t depth = 0;
    size_t start = 0;
    for (; depth < r->prefixes.count; start = r->prefixes.at[depth++].end + 1) {
        size_t end = r->prefixes.at[depth].end;
        if (end >= line.size || line.start[end] != ';' ||
            memcmp(line.start + start, r->previous.start + start, end - start) != 0)
            break;
    }
    r->prefixes.count = depth;
    r->previous = line;

    for (struct bytes rest = bytes_from(line, start);
         rest.size && r->prefixes.count <= STACK_DEPTH_MAX;) {
        struct bytes name = scan_until(&rest, ';');
        VEC_PUSH(&r->arena, r->prefixes,
                 {(size_t)(name.start - line.start) + name.size, get_frame_location(r, name)});
    }
    depth = r->prefixes.count;
    VEC_RESERVE(&r->arena, r->locations, depth);
    for (uint32_t i = 0; i < depth; i++)
        r->locations.at[i] = r->prefixes.at[depth - 1 - i].location;
    return builder_intern_stack(r->builder, r->locations.at, depth);
}

static pk_error *folded_read(const struct capture *capture, struct profile_builder *builder)
{
    struct bytes text = scan_without_mark(capture->data);
    struct shape shape;
    TRY(find_shape(text, builder, &shape));
    text.size = shape.size;
    const char *unit = shape.has_fractions ? "millionths" : UNIT_COUNT;
    const char *name = shape.has_fractions ? "weight" : METRIC_SAMPLES;
    uint32_t metrics[2] = {
        builder_intern_metric(builder, shape.has_two_weights ? "after" : name, unit,
                              shape.has_two_weights || shape.has_fractions ? nullptr
                                                                           : METRIC_SAMPLES),
        shape.has_two_weights ? builder_intern_metric(builder, "before", unit, nullptr) : NONE};
    builder_get_run(builder)->default_metric = metrics[0];

    struct reader r = {.builder = builder};
    ARENA_GUARD(&r.arena);
    uint32_t context = builder_intern_context(builder, CONTEXT_UNKNOWN);
    size_t number = 0;
    for (struct bytes line; next_line(&text, &line, &number);) {
        struct weight weights[2] = {};
        unsigned count = 0;
        while (count < 2 && metrics[count] != NONE)
            take_weight(&line, &weights[count++]);
        uint32_t sample = builder_intern_sample(builder, context, read_stack(&r, line));
        if (r.prefixes.count > STACK_DEPTH_MAX)
            return error_create(PK_ERROR_LIMIT,
                                "line %zu: a stack has more than %d frames, which is the limit",
                                number, STACK_DEPTH_MAX);
        while (count--) {
            int64_t whole =
                multiply_saturating(weights[count].whole, shape.has_fractions ? MILLION : 1);
            builder_add_sample_value(builder, metrics[count], sample,
                                     add_saturating(whole, weights[count].millionths), NO_TIME);
        }
    }
    return nullptr;
}

const struct format format_folded = {.name = "folded",
                                     .detect = folded_detect,
                                     .confirm_detection = folded_confirm_detection,
                                     .read = folded_read};
