/* A recursive-descent parser that copies its input, except for the productions that it removes.
 *
 * A substitution (S_, S0_, ...) refers to an earlier component by index, and removing a component
 * changes the later indexes. So the parser records every substitution candidate, and replaces each
 * reference to one at or after the first removal with that candidate's text. */
#include "itanium_rewrite.h"

#include "bytes.h"

enum { DEPTH_MAX = 256, CANDIDATE_BYTES_MAX = 16 << 20 };

struct candidate {
    struct bytes text;
    bool is_prefix; /* a qualified name without its enclosing N and E */
};

struct rewriter {
    struct arena *arena;
    enum rewrite_mode mode;
    size_t size_max;
    const char *in;
    byte_vec out;
    VEC(struct candidate) candidates;
    size_t candidate_bytes;
    uint32_t stable_count; /* candidates whose index is unchanged; NONE before any removal */
    unsigned depth;
    bool failed;
};

typedef void production(struct rewriter *r);

static production copy_type, copy_expression, copy_encoding, copy_template_argument,
    copy_parameter_declaration;

/* Every later read sees the end of the input. */
static void set_failed(struct rewriter *r)
{
    r->failed = true;
    r->in = "";
}

static void emit_bytes(struct rewriter *r, struct bytes text)
{
    if (r->out.count + text.size > r->size_max)
        set_failed(r);
    else
        VEC_APPEND(r->arena, r->out, text.start, text.size);
}

static void copy_characters(struct rewriter *r, size_t count)
{
    if (strnlen(r->in, count) < count) {
        set_failed(r);
        return;
    }
    r->in += count;
    emit_bytes(r, (struct bytes){(const uint8_t *)r->in - count, count});
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool accept_token(struct rewriter *r, const char *token)
{
    if (strncmp(r->in, token, strlen(token)) != 0)
        return false;
    copy_characters(r, strlen(token));
    return true;
}

/* `codes` is a list of two-letter codes, separated by spaces. */
static bool accept_code(struct rewriter *r, const char *codes)
{
    for (const char *code = codes; code == codes || code[-1]; code += 3) {
        if (r->in[0] == code[0] && r->in[1] == code[1]) {
            copy_characters(r, 2);
            return true;
        }
    }
    return false;
}

static void expect_token(struct rewriter *r, const char *token)
{
    if (!accept_token(r, token))
        set_failed(r);
}

static void copy_span(struct rewriter *r, const char *set)
{
    copy_characters(r, strspn(r->in, set));
}

static void copy_index(struct rewriter *r)
{
    copy_span(r, "n0123456789");
    expect_token(r, "_");
}

/* All recursion goes through this function. */
static void copy_nested(struct rewriter *r, production *copy)
{
    if (++r->depth > DEPTH_MAX || !*r->in)
        set_failed(r);
    else
        copy(r);
    r->depth--;
}

static void copy_until(struct rewriter *r, production *copy, const char *terminator)
{
    while (!r->failed && !accept_token(r, terminator))
        copy_nested(r, copy);
}

static void remove_production(struct rewriter *r, production *copy)
{
    uint32_t start = r->out.count;
    r->stable_count = MIN(r->stable_count, r->candidates.count);
    copy_nested(r, copy);
    r->out.count = start;
}

/* Records the output from `start` on. */
static void add_candidate(struct rewriter *r, uint32_t start, bool is_prefix)
{
    size_t size = r->out.count - start;
    r->candidate_bytes += size;
    if (r->failed || r->candidate_bytes > CANDIDATE_BYTES_MAX) {
        set_failed(r);
        return;
    }
    const char *text = arena_copy(r->arena, r->out.at + start, size);
    VEC_PUSH(r->arena, r->candidates, {{(const uint8_t *)text, size}, is_prefix});
}

static void copy_source_name(struct rewriter *r)
{
    size_t digit_count = 0, length = 0;
    while (is_digit(r->in[digit_count]) && length < r->size_max)
        length = 10 * length + (size_t)(r->in[digit_count++] - '0');
    if (length)
        copy_characters(r, digit_count + length);
    else
        set_failed(r);
}

/* With `opens_name`, writes N before an expanded prefix and returns true: the caller writes E. */
static bool copy_substitution(struct rewriter *r, bool opens_name)
{
    size_t digit_count = strspn(r->in + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (r->in[1 + digit_count] != '_') { /* an abbreviation, such as Sa */
        copy_characters(r, 2);
        return false;
    }
    uint64_t index = 0;
    for (size_t i = 1; i <= digit_count && index < NONE; i++)
        index = 36 * index + (uint64_t)(r->in[i] - (is_digit(r->in[i]) ? '0' : 'A' - 10));
    index += digit_count > 0;
    if (index >= r->candidates.count) {
        set_failed(r);
        return false;
    }
    if (index < r->stable_count) {
        copy_characters(r, digit_count + 2);
        return false;
    }
    r->in += digit_count + 2;
    struct candidate candidate = r->candidates.at[index];
    if (opens_name && candidate.is_prefix)
        emit_bytes(r, bytes_of("N"));
    emit_bytes(r, candidate.text);
    return opens_name && candidate.is_prefix;
}

static void copy_template_parameter(struct rewriter *r)
{
    expect_token(r, "T");
    if (accept_token(r, "L"))
        copy_index(r);
    copy_index(r);
}

static void copy_requires_clause(struct rewriter *r)
{
    expect_token(r, "Q");
    copy_nested(r, copy_expression);
}

static void copy_argument_list(struct rewriter *r)
{
    expect_token(r, "I");
    copy_until(r, copy_template_argument, "E");
}

/* Returns whether there is a list. */
static bool copy_template_arguments(struct rewriter *r)
{
    if (*r->in != 'I')
        return false;
    if (r->mode == REWRITE_NAME_ONLY) {
        remove_production(r, copy_argument_list);
        emit_bytes(r, bytes_of("I3...E"));
    } else {
        copy_nested(r, copy_argument_list);
    }
    return true;
}

static bool is_parameter_declaration(const char *in)
{
    return in[0] == 'T' && is_one_of(in[1], "knpty");
}

static void copy_lambda_parameter(struct rewriter *r)
{
    if (*r->in == 'Q')
        remove_production(r, copy_requires_clause);
    else if (is_parameter_declaration(r->in))
        remove_production(r, copy_parameter_declaration);
    else
        copy_type(r);
}

static void copy_operator_name(struct rewriter *r)
{
    if (accept_token(r, "cv"))
        copy_nested(r, copy_type);
    else if (accept_token(r, "li"))
        copy_source_name(r);
    else
        copy_characters(r, 2);
}

static void copy_unqualified_name(struct rewriter *r)
{
    r->in += *r->in == 'F'; /* a constrained friend */
    accept_token(r, "L");
    if (is_digit(*r->in)) {
        copy_source_name(r);
    } else if (accept_token(r, "Ul")) {
        copy_until(r, copy_lambda_parameter, "E");
        copy_index(r);
    } else if (accept_token(r, "Ut")) {
        copy_index(r);
    } else if (accept_token(r, "CI")) {
        copy_characters(r, 1);
        copy_nested(r, copy_type);
    } else if (is_one_of(*r->in, "CD") || (*r->in >= 'a' && *r->in <= 'z')) {
        copy_operator_name(r); /* or a constructor or destructor, which also has two letters */
    } else {
        set_failed(r);
    }
    while (accept_token(r, "B"))
        copy_source_name(r);
}

static void copy_nested_name(struct rewriter *r, bool is_type)
{
    expect_token(r, "N");
    r->in += *r->in == 'H'; /* an explicit object parameter */
    copy_span(r, "rVKRO");
    uint32_t start = r->out.count;
    while (!r->failed && *r->in != 'E') {
        if (*r->in == 'S') {
            copy_substitution(r, false);
        } else if (r->in[0] == 'D' && is_one_of(r->in[1], "tT")) {
            copy_nested(r, copy_type);
        } else if (!accept_token(r, "M")) {
            if (*r->in == 'T')
                copy_template_parameter(r);
            else if (!copy_template_arguments(r))
                copy_unqualified_name(r);
            if (is_type || *r->in != 'E')
                add_candidate(r, start, true);
        }
    }
    expect_token(r, "E");
}

static void copy_name(struct rewriter *r, bool is_type);

static void copy_local_name(struct rewriter *r)
{
    expect_token(r, "Z");
    copy_nested(r, copy_encoding);
    expect_token(r, "E");
    if (r->in[0] == 'd' && (r->in[1] == '_' || is_digit(r->in[1])) && accept_token(r, "d"))
        copy_index(r);
    if (!accept_token(r, "s"))
        copy_name(r, false);
    if (accept_token(r, "__"))
        copy_index(r);
    else if (r->in[0] == '_' && is_digit(r->in[1]))
        copy_characters(r, 2);
}

/* A complete name is a substitution candidate only if it `is_type`. */
static void copy_name(struct rewriter *r, bool is_type)
{
    uint32_t start = r->out.count;
    if (*r->in == 'N') {
        copy_nested_name(r, is_type);
    } else if (*r->in == 'Z') {
        copy_nested(r, copy_local_name);
        if (is_type)
            add_candidate(r, start, false);
    } else if (r->in[0] == 'S' && r->in[1] != 't') {
        bool is_open = copy_substitution(r, true);
        if (copy_template_arguments(r) && is_type)
            add_candidate(r, start + is_open, true);
        emit_bytes(r, bytes_of(is_open ? "E" : ""));
    } else {
        accept_token(r, "St");
        copy_unqualified_name(r);
        if (*r->in == 'I')
            add_candidate(r, start, true);
        copy_template_arguments(r);
        if (is_type)
            add_candidate(r, start, true);
    }
}

static void copy_parameter_declaration(struct rewriter *r)
{
    if (accept_token(r, "Tk"))
        copy_name(r, false);
    else if (accept_token(r, "Tn"))
        copy_type(r);
    else if (accept_token(r, "Tp"))
        copy_nested(r, copy_parameter_declaration);
    else if (accept_token(r, "Tt"))
        copy_until(r, copy_lambda_parameter, "E");
    else
        expect_token(r, "Ty");
}

static void copy_literal(struct rewriter *r)
{
    expect_token(r, "L");
    if (accept_token(r, "_Z")) {
        copy_nested(r, copy_encoding);
    } else {
        copy_nested(r, copy_type);
        copy_characters(r, strcspn(r->in, "E"));
    }
    expect_token(r, "E");
}

static void copy_template_argument(struct rewriter *r)
{
    if (accept_token(r, "X"))
        copy_until(r, copy_expression, "E");
    else if (accept_token(r, "J"))
        copy_until(r, copy_template_argument, "E");
    else if (*r->in == 'L')
        copy_literal(r);
    else
        copy_lambda_parameter(r);
}

static void copy_function_type(struct rewriter *r)
{
    if (accept_token(r, "DO"))
        copy_until(r, copy_expression, "E");
    accept_token(r, "Do");
    expect_token(r, "F");
    accept_token(r, "Y");
    while (!r->failed && !accept_code(r, "RE OE") && !accept_token(r, "E"))
        copy_nested(r, copy_type);
}

static bool is_function_type(const char *in)
{
    return in[0] == 'F' || (in[0] == 'D' && is_one_of(in[1], "oO"));
}

/* Copies a type that is a substitution candidate and is not a name. */
static void copy_compound_type(struct rewriter *r)
{
    uint32_t start = r->out.count;
    if (is_one_of(*r->in, "rVK") || is_function_type(r->in)) {
        copy_span(r, "rVK");
        copy_nested(r, is_function_type(r->in) ? copy_function_type : copy_type);
    } else if (accept_code(r, "Dt DT")) {
        copy_until(r, copy_expression, "E");
    } else if (accept_token(r, "A") || accept_token(r, "Dv")) {
        copy_span(r, "0123456789");
        copy_until(r, copy_expression, "_");
        copy_nested(r, copy_type);
    } else if (accept_token(r, "M")) {
        copy_nested(r, copy_type);
        copy_nested(r, copy_type);
    } else if (*r->in == 'T') {
        copy_template_parameter(r);
        if (*r->in == 'I')
            add_candidate(r, start, false);
        copy_template_arguments(r);
    } else if (is_one_of(*r->in, "uU")) { /* a vendor's type or qualifier */
        bool is_qualifier = *r->in == 'U';
        copy_characters(r, 1);
        copy_source_name(r);
        copy_template_arguments(r);
        if (is_qualifier)
            copy_nested(r, copy_type);
    } else if (accept_token(r, "Dp") || is_one_of(*r->in, "PROCG")) {
        copy_characters(r, r->out.count == start);
        copy_nested(r, copy_type);
    } else {
        set_failed(r);
    }
    add_candidate(r, start, false);
}

static void copy_type(struct rewriter *r)
{
    if (is_one_of(*r->in, "abcdefghijlmnostvwxyz")) {
        copy_characters(r, 1);
    } else if (accept_token(r, "DF")) {
        copy_span(r, "0123456789");
        copy_characters(r, 1);
    } else if (is_digit(*r->in) || is_one_of(*r->in, "NSZ")) {
        copy_name(r, true);
    } else if (!accept_code(r, "Da Dc Dd De Df Dh Di Dn Ds Du")) {
        copy_compound_type(r);
    }
}

static void copy_simple_id(struct rewriter *r)
{
    if (accept_token(r, "on"))
        copy_operator_name(r);
    else if (accept_token(r, "dn") && !is_digit(*r->in))
        copy_nested(r, copy_type);
    else
        copy_source_name(r);
    copy_template_arguments(r);
}

/* What follows "sr". */
static void copy_unresolved_name(struct rewriter *r)
{
    bool has_qualifiers = is_digit(*r->in) || accept_token(r, "N");
    if (!is_digit(*r->in))
        copy_nested(r, copy_type);
    if (has_qualifiers)
        copy_until(r, copy_simple_id, "E");
    copy_simple_id(r);
}

static void copy_requirement(struct rewriter *r)
{
    if (accept_token(r, "T")) {
        copy_type(r);
    } else if (accept_token(r, "X")) {
        copy_expression(r);
        accept_token(r, "N");
        if (accept_token(r, "R"))
            copy_name(r, false);
    } else {
        copy_requires_clause(r);
    }
}

/* Returns false if the expression is not one that has a list of operands. */
static bool copy_list_expression(struct rewriter *r)
{
    if (accept_code(r, "cl il")) {
        copy_until(r, copy_expression, "E");
    } else if (accept_token(r, "tl")) {
        copy_nested(r, copy_type);
        copy_until(r, copy_expression, "E");
    } else if (accept_code(r, "nw na")) {
        copy_until(r, copy_expression, "_");
        copy_nested(r, copy_type);
        accept_code(r, "pi il");
        copy_until(r, copy_expression, "E");
    } else if (accept_token(r, "sP")) {
        copy_until(r, copy_template_argument, "E");
    } else if (accept_token(r, "u")) {
        copy_source_name(r);
        copy_until(r, copy_template_argument, "E");
    } else if (accept_token(r, "rQ")) {
        copy_until(r, copy_type, "_");
        copy_until(r, copy_requirement, "E");
    } else if (accept_token(r, "rq")) {
        copy_until(r, copy_requirement, "E");
    } else {
        return false;
    }
    return true;
}

/* Copies an operator, and returns the number of expressions that follow it. */
static unsigned copy_operator(struct rewriter *r)
{
    if (accept_code(r, "cv dc sc cc rc")) {
        copy_nested(r, copy_type);
        if (!accept_token(r, "_"))
            return 1;
        copy_until(r, copy_expression, "E");
        return 0;
    }
    if (accept_code(r, "ti st at")) {
        copy_nested(r, copy_type);
        return 0;
    }
    if (r->in[0] == 'f') { /* a fold, and its operator */
        unsigned operand_count = is_one_of(r->in[1], "LR") ? 2 : 1;
        copy_characters(r, 4);
        return operand_count;
    }
    if (accept_code(r, "pp mm ps ng ad de co nt aw te sz az nx sp tw sZ dl da gs")) {
        accept_token(r, "_");
        return 1;
    }
    if (accept_token(r, "qu"))
        return 3;
    if (accept_token(r, "tr"))
        return 0;
    if (*r->in < 'a' || *r->in > 'z')
        set_failed(r);
    copy_characters(r, 2);
    return 2;
}

static void copy_expression(struct rewriter *r)
{
    if (*r->in == 'L') {
        copy_literal(r);
    } else if (*r->in == 'T') {
        copy_template_parameter(r);
        copy_template_arguments(r);
    } else if (strncmp(r->in, "fp", 2) == 0 ||
               (strncmp(r->in, "fL", 2) == 0 && is_digit(r->in[2]))) {
        if (!accept_token(r, "fpT")) { /* a function parameter other than `this` */
            copy_span(r, "fLprVK0123456789");
            expect_token(r, "_");
        }
    } else if (accept_token(r, "sr")) {
        copy_unresolved_name(r);
    } else if (is_digit(*r->in) || (is_one_of(*r->in, "od") && r->in[1] == 'n')) {
        copy_simple_id(r);
    } else if (!copy_list_expression(r)) {
        for (unsigned count = copy_operator(r); count; count--)
            copy_nested(r, copy_expression);
    }
}

static void copy_encoding(struct rewriter *r)
{
    if (accept_token(r, "Tv"))
        copy_index(r);
    if (r->depth == 1 && (r->out.count > strlen("_Z") || accept_token(r, "Th")))
        copy_index(r); /* a thunk's adjustment */
    copy_name(r, false);
    if (r->mode == REWRITE_NAME_ONLY && r->depth == 1) {
        r->in = "";
        return;
    }
    uint32_t start = r->out.count;
    if (r->mode == REWRITE_NAME_ONLY)
        r->stable_count = MIN(r->stable_count, r->candidates.count);
    while (*r->in && !is_one_of(*r->in, "E."))
        copy_nested(r, copy_lambda_parameter);
    if (r->mode == REWRITE_NAME_ONLY)
        r->out.count = start;
}

const char *itanium_rewrite(struct arena *arena, const char *mangled, enum rewrite_mode mode,
                            size_t size_max)
{
    struct rewriter r = {arena, mode, size_max, mangled, .stable_count = NONE};
    expect_token(&r, "_Z");
    copy_nested(&r, copy_encoding);
    copy_characters(&r, strlen(r.in)); /* a clone suffix */
    return r.failed ? nullptr : arena_copy(arena, r.out.at, r.out.count);
}
