/* The HTML report: its blocks, fitted into its size limit. */
#pragma once

#include "report_runner.h"
#include <profkit/html.h>

PK_MUST_USE pk_error *html_report_write(const struct report_call *call,
                                        const pk_html_options *options, pk_html_result *result);
