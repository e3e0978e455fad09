/* The function boundaries of a bound module, as runtime addresses. */
#pragma once

#include "binding.h"
#include "profile.h"

/* Returns the sorted start and end addresses, allocated in `arena`; none if `binding` is nullptr.
 */
struct function_bounds binding_list_function_bounds(const struct binding *binding,
                                                    struct arena *arena);
