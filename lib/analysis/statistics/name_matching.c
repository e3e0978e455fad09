#include "name_matching.h"

#include "hash.h"
#include "v8_positions.h"

static const char DIGITS[] = "0123456789", HEX_DIGITS[] = "0123456789abcdef";
static const char IDENTIFIER_CHARACTERS[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_$";
enum { RUST_HASH_SIZE = 16 };

size_t size_without_clone_suffix(const char *symbol)
{
    static const char *const suffixes[] = {".isra.",      ".constprop.",   ".part.",   ".cold",
                                           ".llvm.",      ".lto_priv.",    ".__uniq.", ".clone.",
                                           ".localalias", ".specialized.", " [clone "};
    size_t size = strlen(symbol);
    for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
        const char *found = strstr(symbol, suffixes[i]),
                   *end = found ? found + strlen(suffixes[i]) : nullptr;
        /* Go's and Java's names have dots too, but then a letter follows. */
        if (found && found > symbol && (!*end || *end == '.' || (*end >= '0' && *end <= '9')))
            size = MIN(size, (size_t)(found - symbol));
    }
    return size;
}

/* Returns the text after `prefix`, or nullptr if `text` does not start with it. */
static const char *skip_prefix(const char *text, const char *prefix)
{
    size_t size = strlen(prefix);
    return strncmp(text, prefix, size) == 0 ? text + size : nullptr;
}

/* Whether the first `size` bytes of `name` end with `prefix` and a hash. */
static bool ends_with_rust_hash(const char *name, size_t size, const char *prefix)
{
    size_t suffix_size = strlen(prefix) + RUST_HASH_SIZE;
    const char *hash =
        size > suffix_size ? skip_prefix(name + size - suffix_size, prefix) : nullptr;
    return hash && strspn(hash, HEX_DIGITS) == RUST_HASH_SIZE;
}

bool symbol_has_stable_scope(const char *symbol)
{
    size_t size = size_without_clone_suffix(symbol);
    bool is_legacy_rust = skip_prefix(symbol, "_ZN") && symbol[size - 1] == 'E' &&
                          ends_with_rust_hash(symbol, size - 1, "17h");
    bool is_rust_v0 = skip_prefix(symbol, "_RN") || skip_prefix(symbol, "_RIN");
    return !is_legacy_rust && !is_rust_v0;
}

/* For a name that another tool demangled: `path::h<hash>`, and `crate[<hash>]::path`. */
static const char *remove_rust_hashes(struct arena *arena, const char *name)
{
    size_t size = strlen(name);
    if (ends_with_rust_hash(name, size, "::h"))
        return arena_copy(arena, name, size - strlen("::h") - RUST_HASH_SIZE);
    if (!strstr(name, "]::"))
        return name;
    char *result = NEW(arena, char, size + 1), *end = result;
    for (const char *at = name; *at;) {
        size_t hash_size = *at == '[' && at > name ? strspn(at + 1, HEX_DIGITS) : 0;
        /* Leading zeros are not printed. */
        if (hash_size > RUST_HASH_SIZE / 2 && skip_prefix(at + 1 + hash_size, "]::"))
            at += hash_size + 2;
        else
            *end++ = *at++;
    }
    return result;
}

static const char *remove_tier_markers(struct arena *arena, const char *name)
{
    static const char *const v8_tags[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    /* Of async-profiler, of the .NET runtime, and of V8's WebAssembly compilers. */
    static const char *const suffixes[] = {"_[j]",
                                           "_[i]",
                                           "_[0]",
                                           "_[1]",
                                           "[QuickJitted]",
                                           "[Optimized]",
                                           "[OptimizedTier1]",
                                           "[OptimizedTier1OSR]",
                                           "[InstrumentedTier]",
                                           "[InstrumentedTierOptimized]",
                                           "[MinOptJitted]",
                                           "[PreJIT]",
                                           "[ReadyToRun]",
                                           "-liftoff",
                                           "-turbofan"};
    for (size_t i = 0; i < ARRAY_SIZE(v8_tags); i++) {
        const char *rest = skip_prefix(name, v8_tags[i]);
        if (!rest || *rest == ':') /* a C++ scope */
            continue;
        if (*rest && strchr("~^+*", *rest))
            rest += rest[1] == '\'' ? 2 : 1;
        name = JOIN(arena, "JS:", rest);
        break;
    }
    size_t size = strlen(name);
    for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
        size_t suffix_size = strlen(suffixes[i]);
        if (size > suffix_size && strcmp(name + size - suffix_size, suffixes[i]) == 0)
            return arena_copy(arena, name, size - suffix_size);
    }
    return name;
}

const char *normalize_function_name(struct arena *arena, const char *symbol, pk_demangling style)
{
    size_t size = size_without_clone_suffix(symbol);
    const char *name =
        demangle_symbol_as(arena, symbol[size] ? arena_copy(arena, symbol, size) : symbol, style);
    return remove_tier_markers(arena, remove_rust_hashes(arena, name));
}

/* A sequence number follows `prefix`, and is followed by one of `terminators` or by the end of the
 * name. */
struct number_pattern {
    const char *prefix, *characters, *terminators;
    bool is_optional; /* the first such function has no number */
    bool is_go;       /* in other languages it is an ordinary name */
};

static const struct number_pattern number_patterns[] = {
    {"#", DIGITS, "}"},        /* {lambda(int)#1}, {unnamed type#1}, {closure#0}, {impl#0} */
    {"$_", DIGITS, ":>,&)* "}, /* Clang's lambdas */
    {"'lambda", DIGITS, "'", .is_optional = true}, /* as LLVM demangles them */
    {"<lambda_", HEX_DIGITS, ">"},                 /* MSVC */
    {"._omp_fn.", DIGITS, "]."},
    {"._omp_cpyfn.", DIGITS, "]."},
    {".omp_outlined_debug__", ".0123456789", "]", .is_optional = true},
    {".omp_outlined", ".0123456789", "]", .is_optional = true},
    {"[clone .", DIGITS, "]"},
    {"$$Lambda", "$/+x0123456789abcdef", ".:;"}, /* Java's classes, with their addresses */
    {".func", ".0123456789", "-", .is_go = true},
    {".gowrap", DIGITS, ".-", .is_go = true},
    {".deferwrap", DIGITS, ".-", .is_go = true},
    {".init.", DIGITS, ".-", .is_go = true},
    {"-range", DIGITS, ".-", .is_go = true},
};

/* A closure has a package and a function before it. `main.func1` is an ordinary function. */
static bool follows_go_function(const char *name, const char *position)
{
    while (position > name && position[-1] != '/' && position[-1] != '.')
        position--;
    return position > name && position[-1] == '.';
}

/* Returns the end of the number if `pattern` matches at `position` in `name`, else nullptr. */
static const char *match_number(const struct number_pattern *pattern, const char *name,
                                const char *position)
{
    const char *number = skip_prefix(position, pattern->prefix);
    if (!number)
        return nullptr;
    const char *end = number + strspn(number, pattern->characters);
    bool is_terminated = !*end || strchr(pattern->terminators, *end);
    if (!is_terminated && end > number && end[-1] == '.') { /* it starts the next component */
        end--;
        is_terminated = true;
    }
    if (!is_terminated || (end == number && !pattern->is_optional))
        return nullptr;
    bool needs_function = pattern->is_go && strcmp(pattern->prefix, ".init.") != 0;
    return !needs_function || follows_go_function(name, position) ? end : nullptr;
}

size_t get_nested_name_size(const char *name)
{
    size_t size = strspn(name, IDENTIFIER_CHARACTERS);
    size_t digit_count = name[size] == '.' ? strspn(name + size + 1, DIGITS) : 0;
    return digit_count && !name[size + 1 + digit_count] ? size : 0;
}

/* The size of `lambda$run$` in a Java method `lambda$run$3` at `position`; else 0. */
static size_t get_java_lambda_size(const char *position)
{
    if (!skip_prefix(position, "lambda$"))
        return 0;
    size_t end = strspn(position, IDENTIFIER_CHARACTERS), size = end;
    while (strchr(DIGITS, position[size - 1]))
        size--;
    return size < end && position[size - 1] == '$' ? size : 0;
}

/* Returns `name` with `*` for each sequence number, or nullptr if it has none. */
static const char *mask_numbers(struct arena *arena, const char *name, bool is_go)
{
    size_t nested_size = get_nested_name_size(name);
    if (nested_size)
        return JOIN(arena, arena_copy(arena, name, nested_size), ".*");
    VEC(char) result = {};
    const char *copied = name;
    for (const char *at = name; (at = strpbrk(at, "#$'<.[-l"));) {
        size_t prefix_size = *at == 'l' ? get_java_lambda_size(at) : 0;
        const char *end =
            prefix_size ? at + prefix_size + strspn(at + prefix_size, DIGITS) : nullptr;
        for (size_t i = 0; i < ARRAY_SIZE(number_patterns) && !end; i++) {
            const struct number_pattern *pattern = &number_patterns[i];
            if (*at == *pattern->prefix && (is_go || !pattern->is_go)) {
                end = match_number(pattern, name, at);
                prefix_size = strlen(pattern->prefix);
            }
        }
        if (end) {
            VEC_APPEND(arena, result, copied, (size_t)(at - copied) + prefix_size);
            VEC_PUSH(arena, result, '*');
            copied = end;
        }
        at = end ? end : at + 1;
    }
    if (result.count)
        VEC_APPEND(arena, result, copied, strlen(copied) + 1);
    return result.at;
}

/* The functions of one module whose names differ only in sequence numbers. */
struct number_family {
    string_id module, masked_name;
    /* Not part of the key. */
    const struct build_function *last_member;
    bool has_several_names, has_several_binaries, has_several_in_one_build;
    bool has_unnumbered_duplicate; /* `sweep` beside `sweep.0` */
};

static constexpr size_t FAMILY_KEY_SIZE = offsetof(struct number_family, last_member);

static void add_family_member(struct number_family *family, const struct build_function *member)
{
    const struct build_function *last = family->last_member ? family->last_member : member;
    bool has_other_name = strcmp(last->name, member->name) != 0;
    family->has_several_names |= has_other_name;
    family->has_several_in_one_build |= has_other_name && last->build == member->build;
    family->has_several_binaries |=
        !*member->binary_id || strcmp(last->binary_id, member->binary_id) != 0;
    family->last_member = member;
}

static const char *get_member_name(const struct number_family *family, const char *masked_name,
                                   const char *name, struct arena *arena)
{
    if (!family->has_several_names || !family->has_several_binaries)
        return name;
    size_t nested_size = get_nested_name_size(name);
    return nested_size && !family->has_several_in_one_build && !family->has_unnumbered_duplicate
               ? arena_copy(arena, name, nested_size)
               : arena_strdup(arena, masked_name);
}

const char **match_numbered_names(const struct build_function *functions, uint32_t count,
                                  struct arena *arena)
{
    SCRATCH(scratch);
    string_table strings = {};
    string_id *modules = NEW(&scratch, string_id, count);
    number_map go_modules = {};
    for (uint32_t i = 0; i < count; i++) {
        modules[i] = string_intern(&scratch, &strings, bytes_of(functions[i].module));
        if (skip_prefix(functions[i].name, "runtime.") || skip_prefix(functions[i].name, "main."))
            *map_slot(&scratch, &go_modules, modules[i]) = 0;
    }
    TABLE(struct number_family) families = {};
    uint32_t *family_ids = arena_indexes(&scratch, count);
    bool has_nested_names = false;
    for (uint32_t i = 0; i < count; i++) {
        const char *masked_name =
            mask_numbers(&scratch, functions[i].name, map_get(&go_modules, modules[i]) != NONE);
        if (!masked_name)
            continue;
        struct number_family key = {modules[i],
                                    string_intern(&scratch, &strings, bytes_of(masked_name))};
        family_ids[i] = TABLE_INTERN(&scratch, families, &key, FAMILY_KEY_SIZE);
        add_family_member(&families.at[family_ids[i]], &functions[i]);
        has_nested_names |= get_nested_name_size(functions[i].name) != 0;
    }
    for (uint32_t i = 0; has_nested_names && i < count; i++) {
        struct number_family key = {
            modules[i], string_find(&strings, bytes_of(JOIN(&scratch, functions[i].name, ".*")))};
        uint32_t id = TABLE_FIND(families, &key, FAMILY_KEY_SIZE);
        if (id != NONE)
            families.at[id].has_unnumbered_duplicate = true;
    }
    const char **names = NEW(arena, const char *, count);
    for (uint32_t i = 0; i < count; i++) {
        names[i] = functions[i].name;
        if (family_ids[i] >= families.count)
            continue;
        const struct number_family *family = &families.at[family_ids[i]];
        names[i] =
            get_member_name(family, string_text(&strings, family->masked_name), names[i], arena);
    }
    merge_moved_v8_functions(functions, count, names, arena);
    return names;
}
