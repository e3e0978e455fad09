#include "demangle.h"

#include "itanium_rewrite.h"
#include "out.h"
#include <libiberty/demangle.h>
#include <stdlib.h>

/* libiberty's stack usage is proportional to the size of the name. This limit replaces its own,
 * which rejects every name over 1,024 bytes. */
enum { MANGLED_SIZE_MAX = 16 << 10 };

#define FORTRAN_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_."

struct fortran_name {
    struct bytes module;
    const char *procedure; /* nullptr if the symbol is not a module procedure */
};

/* gfortran writes __module_MOD_procedure, and flang _QMmodulePprocedure. Both use lower case.
 * In gfortran's names, a submodule is module.submodule. */
static struct fortran_name parse_fortran_name(const char *symbol)
{
    bool is_flang = strncmp(symbol, "_QM", 3) == 0;
    if (!is_flang && strncmp(symbol, "__", 2) != 0)
        return (struct fortran_name){};
    const char *module = symbol + (is_flang ? 3 : 2), *separator = is_flang ? "P" : "_MOD_";
    size_t size = strspn(module, FORTRAN_NAME_CHARACTERS);
    size -= size && !is_flang; /* the separator's first underscore */
    size_t procedure_offset = size + strlen(separator);
    if (*module < 'a' || *module > 'z' || !bytes_start_with(bytes_of(module + size), separator) ||
        !module[procedure_offset])
        return (struct fortran_name){};
    return (struct fortran_name){{(const uint8_t *)module, size}, module + procedure_offset};
}

bool symbol_is_fortran(const char *symbol)
{
    return parse_fortran_name(symbol).procedure;
}

static bool is_cpp_or_rust(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

bool symbol_may_be_mangled(const char *symbol, pk_demangling style)
{
    return style != PK_DEMANGLE_AUTO || is_cpp_or_rust(symbol) || symbol_is_fortran(symbol);
}

/* The callback demanglers allocate nothing, so a failed allocation may unwind through them. */
static void append_text(const char *text, size_t size, void *out)
{
    out_write(out, text, size);
}

static bool demangle_cpp(struct out *out, const char *mangled, bool with_parameters)
{
    out->size = 0;
    int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (with_parameters ? DMGL_PARAMS : 0);
    return mangled && cplus_demangle_v3_callback(mangled, options, append_text, out);
}

/* Tries the most complete form first. Without parameters, libiberty parses only the name. */
static bool demangle_cpp_with_fallbacks(struct out *out, const char *mangled, bool with_parameters)
{
    if (demangle_cpp(out, mangled, with_parameters))
        return true;
    SCRATCH(scratch);
    const char *unconstrained =
        itanium_rewrite(&scratch, mangled, REWRITE_CONSTRAINTS, MANGLED_SIZE_MAX);
    return demangle_cpp(out, unconstrained, with_parameters) || demangle_cpp(out, mangled, false) ||
           demangle_cpp(out, unconstrained, false) ||
           demangle_cpp(
               out, itanium_rewrite(&scratch, mangled, REWRITE_NAME_ONLY, MANGLED_SIZE_MAX), false);
}

const char *demangle_symbol(struct arena *arena, const char *symbol, bool with_parameters)
{
    if (!is_cpp_or_rust(symbol)) {
        struct fortran_name name = parse_fortran_name(symbol);
        return name.procedure
                   ? arena_printf(arena, "%.*s::%s", BYTES_PRINTF(name.module), name.procedure)
                   : symbol;
    }
    size_t size = strcspn(symbol, "@"); /* the demanglers reject @plt and @@VERSION */
    if (size >= MANGLED_SIZE_MAX)
        return symbol;
    char mangled[MANGLED_SIZE_MAX];
    *(char *)mempcpy(mangled, symbol, size) = 0;
    OUT_TO_MEMORY(out);
    /* Rust's legacy names are valid C++ names too, so Rust comes first. */
    if (!rust_demangle_callback(mangled, 0, append_text, &out) &&
        !demangle_cpp_with_fallbacks(&out, mangled, with_parameters))
        return symbol;
    out_text(&out, symbol + size);
    return arena_copy(arena, out.buffer, out.size);
}

static void free_string(char **text)
{
    free(*text);
}

const char *demangle_symbol_as(struct arena *arena, const char *symbol, pk_demangling style)
{
    if (style == PK_DEMANGLE_AUTO || symbol_may_be_mangled(symbol, PK_DEMANGLE_AUTO))
        return demangle_symbol(arena, symbol, true);
    /* ada_demangle() rejects a clone's suffix, and a nested subprogram's number after a task body.
     */
    size_t size = strcspn(symbol, style == PK_DEMANGLE_GNAT ? ".@" : "@");
    if (size >= MANGLED_SIZE_MAX)
        return symbol;
    const char *suffix = symbol + size;
    size_t digit_count = *suffix == '.' ? strspn(suffix + 1, "0123456789") : 0;
    suffix += digit_count ? digit_count + 1 : 0;
    SCRATCH(scratch);
    const char *mangled = arena_copy(&scratch, symbol, size);
    /* These two have no callback variant, and exit if an allocation fails. */
    memory_require_room();
    CLEANUP(free_string)
    char *demangled = style == PK_DEMANGLE_GNAT ? ada_demangle(mangled, DMGL_PARAMS)
                                                : dlang_demangle(mangled, DMGL_PARAMS);
    /* ada_demangle() returns "<symbol>" for a name that is not Ada. */
    return demangled && *demangled != '<' ? JOIN(arena, demangled, suffix) : symbol;
}
