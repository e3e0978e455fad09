/* So that <profkit.h> works as well as <profkit/profkit.h>. */
#include <profkit/profkit.h>
