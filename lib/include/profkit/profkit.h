/* libprofkit: reads profiler captures, names their code and reports on them. */
#ifndef PROFKIT_PROFKIT_H
#define PROFKIT_PROFKIT_H

#include <profkit/annotate.h>
#include <profkit/call_graph.h>
#include <profkit/call_paths.h>
#include <profkit/call_tree.h>
#include <profkit/compare.h>
#include <profkit/comparison.h>
#include <profkit/contents.h>
#include <profkit/convert.h>
#include <profkit/counters.h>
#include <profkit/error.h>
#include <profkit/flat_profile.h>
#include <profkit/gprof.h>
#include <profkit/history.h>
#include <profkit/html.h>
#include <profkit/line_costs.h>
#include <profkit/profile.h>
#include <profkit/report.h>
#include <profkit/result.h>
#include <profkit/short_names.h>
#include <profkit/store.h>

#endif
