#include "capstone_library.h"

#include <dlfcn.h>

bool capstone_library_load(struct capstone_library *library)
{
#ifdef PROFKIT_STATIC
#define LOAD_FUNCTION(name) (library->name = cs_##name, true)
#else
    void *handle = dlopen(CAPSTONE_SONAME, RTLD_LAZY | RTLD_LOCAL);
#define LOAD_FUNCTION(name) (handle && (library->name = dlsym(handle, "cs_" #name)))
#endif
    return LOAD_FUNCTION(open) && LOAD_FUNCTION(option) && LOAD_FUNCTION(close) &&
           LOAD_FUNCTION(disasm_iter) && LOAD_FUNCTION(insn_group);
}
