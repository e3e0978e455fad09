/* One module of any profile as a gmon.out. It needs both the binary and the gmon writer, which no
 * single part may use. */
#pragma once

#include "page.h"
#include "symbolized_profile.h"
#include "view.h"

PK_MUST_USE pk_error *convert_gmon(struct page *page, const struct symbolized_profile *binaries,
                                   struct view *view);
