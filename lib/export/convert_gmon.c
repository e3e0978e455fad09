#include "convert_gmon.h"

#include "export.h"
#include "gmon_sum.h"
#include "number.h"
#include "range_validation.h"
#include "saturation.h"
#include "stack_walk.h"
#include <math.h>

/* gprof's finest. */
enum { BIN_SIZE = 2, RANGE_MAX = 1 << 30, REGION_GAP_MIN = 1 << 20 };

struct converter {
    const struct symbolized_profile *binaries;
    const struct profile *profile;
    struct view *view;
    struct page *page;
    struct gmon_sum sum;
    string_id module_name;
    const struct binary *binary;
    double scale; /* what one count of the histogram stands for */
};

static void converter_deinit(struct converter *c)
{
    arena_deinit(&c->sum.arena);
}

static const struct module *stack_module(const struct profile *profile, uint32_t stack)
{
    return &profile->modules.at[profile->locations.at[profile->stacks.at[stack].location].module];
}

/* The program if it has any cost, and else the costliest. */
static uint32_t choose_module(struct converter *c)
{
    const struct profile *profile = c->profile;
    double *costs = NEW(&c->sum.arena, double, profile->strings.count + 1); /* by name */
    for (uint32_t id = 0; id < profile->stacks.count; id++)
        costs[stack_module(profile, id)->name] += fabs(c->view->self[id]);
    uint32_t best = NONE;
    double best_rank = -1;
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.at[id];
        double cost = costs[module->name];
        bool is_bound = get_binding(c->binaries, id);
        double rank = (cost > 0) * 8 + (module->flags & MODULE_IS_MAIN ? 4 : 0) + is_bound * 2 +
                      cost / (c->view->whole + 1);
        if (rank > best_rank) {
            best = id;
            best_rank = rank;
        }
    }
    c->module_name = best == NONE ? 0 : profile->modules.at[best].name;
    if (best != NONE && costs[c->module_name] < c->view->shown * (1 - 1e-9))
        page_warn(c->page,
                  "a gmon.out is of one module: this is %s, which has %s%% of the cost. Choose "
                  "another with --module",
                  profile_get_text(profile, c->module_name),
                  number_fixed(100 * costs[c->module_name] / c->view->shown, 1).text);
    return best;
}

/* Returns the index of the histogram that contains `address`, or NONE. */
static uint32_t find_histogram(const struct converter *c, uint64_t address)
{
    for (uint32_t index = 0; index < c->sum.histograms.count; index++) {
        const struct histogram *bins = &c->sum.histograms.at[index].bins;
        if (address >= bins->low && address < bins->high)
            return index;
    }
    return NONE;
}

/* False if the location is not in the code of the chosen binary. */
static bool linked_address(const struct converter *c, uint32_t id, uint64_t *linked)
{
    const struct location *location = &c->profile->locations.at[id];
    const struct binding *binding = get_binding(c->binaries, location->module);
    if (!binding || binding->binary != c->binary ||
        !binding_to_link_address(binding, location->address, linked))
        return false;
    /* A bin, or an address that was rounded down, may begin before its function. */
    uint64_t entry =
        c->profile->functions.at[profile_get_symbols(c->profile, id)->function].address;
    if (entry - *linked < location->span)
        *linked = entry;
    return find_histogram(c, *linked) != NONE;
}

static pk_error *add_histogram(struct converter *c, uint64_t low, uint64_t end)
{
    const struct binary *binary = c->binary;
    low &= ~(uint64_t)3;
    if (end - low > RANGE_MAX)
        return error_create(PK_ERROR_LIMIT,
                            "%s: its code spans more than 1 GB, too much for a gmon.out",
                            binary->path);
    uint64_t size = (end - low + 3) & ~(uint64_t)3;
    VEC_PUSH(&c->sum.arena, c->sum.histograms,
             {.bins = {low, low + size, (uint32_t)(size / BIN_SIZE)}, .rate = 1});
    return nullptr;
}

/* All of the code, as a program's own gmon.out has it, so that several files can be summed.
 * Firmware gets a histogram for each memory region. */
static pk_error *add_histograms(struct converter *c)
{
    const struct binary *binary = c->binary;
    c->sum.word_size = binary->word_size;
    c->sum.big_endian = binary->big_endian;
    uint64_t low = binary->code.at->address, end = low;
    VEC_EACH (section, binary->code) {
        if (c->sum.is_address_space && section->address > end &&
            section->address - end >= REGION_GAP_MIN) {
            TRY(add_histogram(c, low, end));
            low = section->address;
        }
        end = MAX(end, section->address + section->size);
    }
    if (!c->sum.is_address_space && get_profiled_range_end(binary) > low)
        end = get_profiled_range_end(binary);
    return add_histogram(c, low, end);
}

/* Whether a sample stands for the same cost in every run, as far as the runs record it. */
static bool has_uniform_samples(const struct profile *profile)
{
    int64_t period_ns = -1;
    VEC_EACH (run, profile->runs) {
        if (!(run->flags & RUN_HAS_VALUES))
            continue;
        if (period_ns >= 0 && run->period_ns != period_ns)
            return false;
        period_ns = run->period_ns;
    }
    return period_ns > 0 || !profile_has_mixed_runs(profile);
}

/* Sampled metrics are written as their samples. Others are scaled to fit the 16 bits of a bin. */
static void choose_unit(struct converter *c)
{
    struct gmon_histogram *record = c->sum.histograms.at;
    const struct metric *metric = view_metric(c->view);
    const char *name = profile_get_text(c->profile, metric->name);
    bool is_time = strcmp(profile_get_text(c->profile, metric->unit), UNIT_NANOSECONDS) == 0;
    double cost = c->view->shown, most = 0;
    uint32_t counts =
        profile_find_metric(c->profile, profile_get_text(c->profile, metric->counted_by));
    if (counts != c->view->metric && !has_uniform_samples(c->profile))
        counts = NONE;
    c->scale = 1;
    if (counts != NONE) {
        view_set_metric(c->view, counts);
        name = METRIC_SAMPLES;
    }
    for (uint32_t id = 0; counts == NONE && id < c->profile->stacks.count; id++)
        most = MAX(most, c->view->self[id]);
    int exponent = 0;
    for (; most / c->scale > UINT16_MAX; exponent++)
        c->scale *= 10;
    double rate = is_time && cost > 0 ? round(c->view->shown / c->scale / cost * 1e9) : 0;
    if (rate >= 1 && rate <= INT32_MAX) {
        record->rate = (uint32_t)rate;
        name = "seconds";
    } else if (exponent) {
        name = arena_printf(&c->sum.arena, "1e%d %s", exponent, name);
    }
    memcpy(record->unit, name, MIN(strlen(name), GMON_UNIT_SIZE));
    record->abbreviation = rate >= 1 ? 's' : '1';
    VEC_EACH (other, c->sum.histograms) {
        const struct histogram bins = other->bins;
        *other = *record;
        other->bins = bins;
    }
}

/* Returns whether any cost had an address. */
static bool add_bins(struct converter *c)
{
    const struct profile *profile = c->profile;
    double *carries = NEW(&c->sum.arena, double, profile->functions.count);
    const uint32_t saturated_metric = profile_find_metric(profile, METRIC_SATURATED);
    const double *saturated_counts =
        saturated_metric == NONE
            ? nullptr
            : view_weigh_stacks(c->view, &c->sum.arena,
                                &profile->metrics.at[saturated_metric].samples);
    bool any = false;
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        uint32_t location = profile->stacks.at[id].location;
        uint64_t address;
        if (c->view->self[id] <= 0 || !linked_address(c, location, &address))
            continue;
        /* A bin in which a function begins is all that function's. */
        const struct extent *next = binary_extent_at(c->binary, address | 1);
        const uint32_t histogram = find_histogram(c, address);
        const uint64_t low = c->sum.histograms.at[histogram].bins.low;
        address -= next && next->start > address && address > low;
        int64_t count = round_carrying(c->view->self[id] / c->scale,
                                       &carries[profile_get_symbols(profile, location)->function]);
        const uint32_t bin = (uint32_t)((address - low) / BIN_SIZE);
        gmon_sum_add_bin(&c->sum, histogram, bin, (uint64_t)MAX(count, 0));
        if (saturated_counts && saturated_counts[id] > 0)
            gmon_sum_mark_saturated(&c->sum, histogram, bin);
        any = true;
    }
    return any;
}

static void add_arc(struct converter *c, uint32_t caller, uint32_t callee, double weight)
{
    uint64_t from, to;
    if (weight < 0.5 || caller == NONE || !linked_address(c, caller, &from) ||
        !linked_address(c, callee, &to))
        return;
    const struct extent *source = binary_extent_at(c->binary, from);
    const struct extent *target = binary_extent_at(c->binary, to);
    if (!source || !target)
        return;
    from += c->profile->locations.at[caller].kind == LOCATION_RETURN && from + 1 < source->end;
    gmon_sum_add_arc(&c->sum, (struct gmon_arc){from, target->symbol->address,
                                                (uint64_t)round_saturating(weight)});
}

static bool lacks_call_counts(const struct run *run, const void *)
{
    return (run->flags & RUN_HAS_VALUES) && !(run->flags & RUN_COUNTS_CALLS);
}

/* gprof shares a function's time among its callers by their calls. Samples serve that as well. */
static void add_arcs(struct converter *c)
{
    const struct profile *profile = c->profile;
    const struct view *view = c->view;
    bool has_calls = profile->calls.totals.count;
    const struct column *weights = has_calls ? &profile->calls : &view_metric(view)->arcs;
    for (uint32_t id = 0; id < weights->totals.count; id++) {
        const struct arc *arc = &profile->arcs.at[id];
        if (view_keeps_context(view, arc->context))
            add_arc(c, profile_get_call_site(c->profile, arc), arc->callee,
                    (double)weights->totals.at[id] / (has_calls ? 1 : c->scale));
    }
    const double *costs = stack_subtree_costs(view, &c->sum.arena);
    for (uint32_t id = 0; !has_calls && id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.at[id];
        if (stack->parent != NONE)
            add_arc(c, profile->stacks.at[stack->parent].location, stack->location,
                    costs[id] / c->scale);
    }
    if (!has_calls && c->sum.arcs.count)
        page_warn(c->page, "calls were not counted, so what gprof will show as calls are samples");
    uint32_t run_count;
    const char *runs =
        profile_list_runs(profile, lacks_call_counts, nullptr, &c->sum.arena, &run_count);
    if (has_calls && run_count)
        page_warn(c->page,
                  "calls were not counted in %s, so gprof will estimate those callers, and costs "
                  "per call, from the call counts of the other runs",
                  runs);
}

pk_error *convert_gmon(struct page *page, const struct symbolized_profile *binaries,
                       struct view *view)
{
    CLEANUP(converter_deinit) struct converter c = {binaries, view->profile, view, page};

    const uint32_t module = choose_module(&c);
    const struct binding *binding = get_binding(binaries, module);
    const char *name = profile_get_text(c.profile, c.module_name);
    if (!binding || binding->binary->is_symbol_list)
        return error_create(PK_ERROR_MISMATCH,
                            "a gmon.out needs the addresses in the binary of '%s', which was not "
                            "found or which the capture lacks. Give the binary or --symbols DIR; "
                            "run callgrind with --dump-instr=yes",
                            name);
    c.binary = binding->binary;
    c.sum.is_address_space = c.profile->modules.at[module].flags & MODULE_IS_ADDRESS_SPACE;
    TRY(add_histograms(&c));
    choose_unit(&c);
    if (!add_bins(&c) && view->shown != 0)
        return error_create(PK_ERROR_MISMATCH, "none of the cost has an address in '%s'", name);
    add_arcs(&c);
    return gmon_sum_write(&c.sum, &page->out);
}
