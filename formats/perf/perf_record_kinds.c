#include "perf_record_kinds.h"

static const struct {
    uint32_t type;
    struct record_kind kind;
} kinds[] = {
    /* The kernel's. */
    {1, {"MMAP", RECORD_USED}},
    {2, {"LOST", RECORD_USED}},
    {3, {"COMM", RECORD_USED}},
    {4, {"EXIT", RECORD_USED}},
    {5, {"THROTTLE", RECORD_USED}},
    {6, {"UNTHROTTLE", RECORD_IRRELEVANT}},
    {7, {"FORK", RECORD_USED}},
    {8, {"READ", RECORD_UNREAD}},
    {9, {"SAMPLE", RECORD_USED}},
    {10, {"MMAP2", RECORD_USED}},
    {11, {"AUX", RECORD_UNREAD}},
    {12, {"ITRACE_START", RECORD_IRRELEVANT}},
    {13, {"LOST_SAMPLES", RECORD_USED}},
    {14, {"SWITCH", RECORD_USED}},
    {15, {"SWITCH_CPU_WIDE", RECORD_USED}},
    {16, {"NAMESPACES", RECORD_UNREAD}},
    {17, {"KSYMBOL", RECORD_USED}},
    {18, {"BPF_EVENT", RECORD_IRRELEVANT}},
    {19, {"CGROUP", RECORD_UNREAD}},
    {20, {"TEXT_POKE", RECORD_IRRELEVANT}},
    {21, {"AUX_OUTPUT_HW_ID", RECORD_IRRELEVANT}},
    {22, {"CALLCHAIN_DEFERRED", RECORD_USED}},
    /* perf's. */
    {64, {"ATTR", RECORD_USED}},
    {65, {"EVENT_TYPE", RECORD_IRRELEVANT}},
    {66, {"TRACING_DATA", RECORD_USED}},
    {67, {"BUILD_ID", RECORD_USED}},
    {68, {"FINISHED_ROUND", RECORD_USED}},
    {69, {"ID_INDEX", RECORD_IRRELEVANT}},
    {70, {"AUXTRACE_INFO", RECORD_IRRELEVANT}},
    {71, {"AUXTRACE", RECORD_UNREAD}},
    {72, {"AUXTRACE_ERROR", RECORD_UNREAD}},
    {73, {"THREAD_MAP", RECORD_IRRELEVANT}},
    {74, {"CPU_MAP", RECORD_IRRELEVANT}},
    {75, {"STAT_CONFIG", RECORD_IRRELEVANT}},
    {76, {"STAT", RECORD_UNREAD}},
    {77, {"STAT_ROUND", RECORD_IRRELEVANT}},
    {78, {"EVENT_UPDATE", RECORD_IRRELEVANT}},
    {79, {"TIME_CONV", RECORD_IRRELEVANT}},
    {80, {"FEATURE", RECORD_USED}},
    {81, {"COMPRESSED", RECORD_USED}},
    {82, {"FINISHED_INIT", RECORD_IRRELEVANT}},
    {83, {"COMPRESSED2", RECORD_USED}},
    {84, {"BPF_METADATA", RECORD_IRRELEVANT}},
    /* simpleperf's. */
    {32769, {"KERNEL_SYMBOL", RECORD_USED}},
    {32770, {"DSO", RECORD_UNREAD}},
    {32771, {"SYMBOL", RECORD_UNREAD}},
    {32772, {"SPLIT", RECORD_USED}},
    {32773, {"SPLIT_END", RECORD_USED}},
    {32774, {"EVENT_ID", RECORD_USED}},
    {32775, {"CALLCHAIN", RECORD_IRRELEVANT}},
    {32776, {"UNWINDING_RESULT", RECORD_IRRELEVANT}},
    {32777, {"TRACING_DATA", RECORD_USED}},
    {32778, {"DEBUG", RECORD_IRRELEVANT}},
};

void perf_count_records(struct record_census *census, uint32_t type, uint64_t count)
{
    if (!count)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (kinds[i].type == type) {
            record_census_add(census, kinds[i].kind, count);
            return;
        }
    }
    record_census_add_unknown(census, "record", type, count);
}
