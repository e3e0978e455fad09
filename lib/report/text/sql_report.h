/* The result of the user's SQL on a store, or on other inputs as if they were imported into one. */
#pragma once

#include "page.h"

/* `options` may be nullptr. */
PK_MUST_USE pk_error *write_sql_report(struct page *page, const char *sql,
                                       const char *const *inputs, const pk_open_options *options);
