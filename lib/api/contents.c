#include <profkit/contents.h>

#include "contents_result.h"

pk_error *pk_metric_list_create(pk_profile *profile, pk_metric_list **out)
{
    static const struct result_type type = {"pk_metric_list_create", sizeof(pk_metric_list), 0,
                                            build_metric_list};
    return result_create(&type, (struct result_request){profile}, (void *)out);
}

void pk_metric_list_destroy(pk_metric_list *list)
{
    result_destroy(list);
}

const pk_summary *pk_metric_list_get_summary(const pk_metric_list *list)
{
    return result_get_summary(list);
}

size_t pk_metric_list_get_count(const pk_metric_list *list)
{
    return list ? list->metrics.count : 0;
}

const pk_metric *pk_metric_list_get_metric(const pk_metric_list *list, size_t index)
{
    return RESULT_ITEM(list, metrics, index);
}

pk_error *pk_run_list_create(pk_profile *profile, const pk_query *query, unsigned flags,
                             pk_run_list **out)
{
    static const struct result_type type = {"pk_run_list_create", sizeof(pk_run_list),
                                            PK_WITH_RUN_COSTS, build_run_list};
    return result_create(&type, (struct result_request){profile, query, flags}, (void *)out);
}

void pk_run_list_destroy(pk_run_list *list)
{
    result_destroy(list);
}

const pk_summary *pk_run_list_get_summary(const pk_run_list *list)
{
    return result_get_summary(list);
}

size_t pk_run_list_get_count(const pk_run_list *list)
{
    return list ? list->runs.count : 0;
}

const pk_run *pk_run_list_get_run(const pk_run_list *list, size_t index)
{
    const struct listed_run *item = RESULT_ITEM(list, runs, index);
    return item ? &item->record : nullptr;
}

const pk_label *pk_run_list_get_label(const pk_run_list *list, size_t run, size_t index)
{
    const struct listed_run *item = RESULT_ITEM(list, runs, run);
    return RESULT_ITEM(item, labels, index);
}

pk_error *pk_module_list_create(pk_profile *profile, const pk_query *query, pk_module_list **out)
{
    static const struct result_type type = {"pk_module_list_create", sizeof(pk_module_list), 0,
                                            build_module_list};
    return result_create(&type, (struct result_request){profile, query}, (void *)out);
}

void pk_module_list_destroy(pk_module_list *list)
{
    result_destroy(list);
}

const pk_summary *pk_module_list_get_summary(const pk_module_list *list)
{
    return result_get_summary(list);
}

size_t pk_module_list_get_count(const pk_module_list *list)
{
    return list ? list->modules.count : 0;
}

const pk_module *pk_module_list_get_module(const pk_module_list *list, size_t index)
{
    return RESULT_ITEM(list, modules, index);
}
