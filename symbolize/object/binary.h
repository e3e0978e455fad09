/* An executable or library, whatever its file format. Addresses are linked ones. */
#pragma once

#include "file.h"

struct segment {
    uint64_t address, memory_size, file_offset, file_size, alignment;
    bool executable;
};

struct code_section {
    uint64_t address, size;
    const char *name;
    struct bytes data; /* nothing in a debug-only file */
};

enum symbol_kind {
    SYMBOL_FUNCTION,
    SYMBOL_LABEL,    /* in code, but of no type: an assembly routine, or a mark such as etext */
    SYMBOL_STUB,     /* a PLT entry */
    SYMBOL_OTHER,    /* defined, and not the start of code */
    SYMBOL_ABSOLUTE, /* in no section: a constant, or the address of code in another image */
    SYMBOL_IMPORT,
};

struct symbol {
    uint64_t address, size; /* a size of 0 is unknown */
    const char *name;
    const char *file;  /* the source of a static one, or nullptr */
    uint32_t instance; /* as in struct function */
    uint8_t kind;
    bool is_local : 1, is_weak : 1, is_thumb : 1;
    bool is_ifunc : 1;       /* `address` is that of its resolver */
    bool has_duplicate_name; /* and its `instance` is only by address so far */
};

/* Addresses that belong to one function. A function with another inside it has two. */
struct extent {
    uint64_t start, end;
    const struct symbol *symbol;
};

enum compression { COMPRESSION_NONE, COMPRESSION_ZLIB, COMPRESSION_ZSTD };

struct debug_section {
    const char *name; /* as ELF names it, such as ".debug_line" */
    struct bytes data;
    enum compression compression;
    uint64_t size; /* when expanded */
};

typedef VEC(struct debug_section) debug_section_vec;

struct binary;
struct go_table;

/* A file format for code. */
struct binary_kind {
    bool (*detect)(struct bytes head);
    /* Fills the part of `binary` that headers tell. */
    pk_error *(*open)(struct binary *binary);
    /* Adds to `symbols` and `libraries`. */
    void (*read_symbols)(struct binary *binary);
    /* Returns whether libdw can read the file as it is. */
    bool (*list_debug_sections)(const struct binary *binary, struct arena *arena,
                                debug_section_vec *out);
    void (*close)(struct binary *binary);
};

struct binary {
    struct arena arena;
    const struct binary_kind *kind;
    void *handle; /* the kind's own */
    const char *path;
    struct file file;
    struct bytes image; /* the file, or its part of a container */

    unsigned word_size;
    bool big_endian;
    unsigned machine;        /* as ELF numbers them */
    uint64_t load_alignment; /* what a load bias is a multiple of; 0 if it cannot be moved */
    const char *build_id;    /* lower-case hex, or "" */
    const char *soname;      /* or "" */
    bool has_symbol_table;   /* not only the exports */
    bool has_lines;
    bool is_debug_only;
    bool is_symbol_list; /* kallsyms or nm's output: it has no byte order or code */
    bool is_kernel_symbol_list;
    struct binary *debug_file; /* holds its symbols and DWARF, if they were split off; not owned */
    bool has_interpreter, is_go_program;
    bool has_alternate_link; /* .gnu_debugaltlink, which names a dwz common file */
    bool has_address_table;  /* .debug_addr, which split DWARF requires */

    /* Set once the binary has been selected for a module. */
    bool has_searched_dwarf_files;
    const struct binary *common_file, *package; /* dwz and .dwp; not owned */
    const struct go_table *go_table;            /* replaces DWARF as the source of lines */
    string_vec rejections;                      /* "path: reason" for each unusable debug file */

    VEC(struct segment) segments;
    VEC(struct code_section) code;

    /* Filled by binary_load_symbols(). */
    bool symbols_loaded;
    VEC(struct symbol) symbols;
    VEC(struct extent) extents; /* rising and disjoint */
    /* By equal part of the extents' range: how many start before it. It shortens the search. */
    index_vec extents_before;
    unsigned part_bits;
    VEC(uint64_t) boundaries; /* sorted function starts, which bound the symbols of size 0 */
    bool has_empty_function;  /* a function symbol of size 0 that has no extent */
    string_vec libraries;     /* that it needs */
};

void binary_destroy(struct binary *binary);

/* binary_destroy() for CLEANUP. */
static inline void binary_cleanup(struct binary **binary)
{
    binary_destroy(*binary);
}

/* Appends to `binary->rejections`, unless that has a line for `path`. */
void binary_add_rejection(struct binary *binary, const char *path, const char *reason);

const char *binary_machine_name(const struct binary *binary);

/* A symbol of any kind by name, less any @VERSION; nullptr if there is none. Linear in time. */
const struct symbol *binary_symbol_named(const struct binary *binary, const char *name);

/* nullptr if `address` is in no function. */
const struct extent *binary_extent_at(const struct binary *binary, uint64_t address);

const struct code_section *binary_section_at(const struct binary *binary, uint64_t address);
const struct code_section *binary_section_named(const struct binary *binary, const char *name);

/* Where the part of an extent ends that is in the file. A damaged symbol may have any size. */
uint64_t binary_code_end(const struct binary *binary, const struct extent *extent);

/* As many of these bytes as the section that holds `address` has. */
struct bytes binary_code(const struct binary *binary, uint64_t address, uint64_t size);
