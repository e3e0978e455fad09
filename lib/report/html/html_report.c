#include "html_report.h"

#include "file.h"
#include "html_compare.h"
#include "html_facts.h"
#include "html_page.h"
#include "html_summary.h"
#include "html_time.h"
#include "listing_loader.h"
#include "name_filter.h"
#include "scan.h"
#include "units.h"

enum { DEFAULT_MAX_SIZE = 10000000 };
/* What the block of facts and the summary are allowed for, before they are written. */
enum { WORDS_SIZE = 30000 };
static constexpr double FIRST_FOLD_SHARE = 1e-5;

enum {
    BLOCK_VIEWER,
    BLOCK_FACTS,
    BLOCK_PROFILE,
    BLOCK_BASE,
    BLOCK_COMPARISON,
    BLOCK_TIME,
    BLOCK_SOURCE,
    BLOCK_ASSEMBLY,
    BLOCK_COUNT
};

struct html_report {
    const struct report_call *call;
    const pk_html_options *options;
    pk_html_result *result;
    struct snapshot *snapshot;
    struct html_profile profile, base;
    struct flat flat;
    struct html_listing listing;
    struct html_facts facts;
    struct bytes blocks[BLOCK_COUNT];
    size_t budget; /* for the blocks */
};

static void report_deinit(struct html_report *report)
{
    html_listing_deinit(&report->listing);
    html_profile_deinit(&report->profile);
    html_profile_deinit(&report->base);
}

static size_t blocks_size(const struct html_report *report)
{
    size_t size = 0;
    for (size_t i = 0; i < BLOCK_COUNT; i++)
        size += report->blocks[i].size;
    return size;
}

static pk_error *open_side(struct html_report *report, struct html_profile *side,
                           struct snapshot *snapshot, const pk_query *query)
{
    *side = (struct html_profile){report->call->page, &snapshot->names, *query,
                                  report->options->no_paths};
    return html_profile_init(side);
}

static pk_error *open_sides(struct html_report *report)
{
    pk_profile *profile = report->call->handle, *base = report->options->base;
    struct arena *arena = &report->call->page->arena;
    pk_query query = *report->call->query;
    query.function = nullptr;
    query.spread = false;
    const unsigned dimensions =
        DIMENSION_THREADS | DIMENSION_ADDRESSES | (base ? query_get_run_dimension(&query) : 0U);
    TRY(profile_handle_prepare_query(profile, &query, dimensions,
                                     SNAPSHOT_LINES |
                                         (report->options->no_assembly ? 0U : SNAPSHOT_BINARIES),
                                     &report->snapshot));
    if (base) {
        struct snapshot *base_snapshot;
        TRY(profile_handle_prepare_query(base, &query, dimensions, SNAPSHOT_LINES, &base_snapshot));
        TRY(check_report_inputs(report->call->page, base));
        query.module =
            escape_module_literals(snapshot_get_profile(base_snapshot),
                                   snapshot_get_profile(report->snapshot), query.module, arena);
        TRY(choose_common_metric(snapshot_get_profile(base_snapshot),
                                 snapshot_get_profile(report->snapshot), query.metric,
                                 &query.metric));
        TRY(error_prefix(open_side(report, &report->base, base_snapshot, &query), "--base"));
    }
    TRY(open_side(report, &report->profile, report->snapshot, &query));
    html_facts_init(&report->facts, &report->profile);
    if (base) {
        struct heading heading = heading_build(&report->base.view, arena);
        report->facts.baseline = heading.amount;
        html_facts_add(&report->facts, &report->base, &heading, "Baseline: ");
    }
    uint32_t skipped = profile->skipped_input_count + (base ? base->skipped_input_count : 0);
    if (skipped)
        VEC_PUSH(arena, report->facts.warnings,
                 arena_printf(arena,
                              "%" PRIu32 " input%s could not be read, and the figures lack %s.",
                              skipped, plural(skipped), skipped == 1 ? "it" : "them"));
    return flat_build(&report->flat, arena, &report->profile.view, &report->profile.query);
}

static pk_error *pack_comparison(struct html_report *report)
{
    struct page *page = report->call->page;
    pk_gate *gate = report->options->gate;
    double percent = gate ? gate->percent : -1;
    TRY(comparison_check(&report->base.view, &report->profile.view, gate));
    struct comparison comparison;
    comparison_build(&comparison, &page->arena, &report->base.view, &report->profile.view);
    const struct html_profile *sides[SIDES] = {&report->base, &report->profile};
    report->blocks[BLOCK_COMPARISON] = html_compare_pack(&comparison, sides, percent);
    report->facts.verdict = format_verdict(&page->arena, &comparison, percent);
    if (gate)
        gate->failed = report->facts.verdict.gate_status == GATE_FAILED;
    if (report->facts.verdict.gate_status != GATE_PASSED)
        page_warn(page, "%s", report->facts.verdict.gate);
    return nullptr;
}

/* Folds ever heavier subtrees until the stacks fit. */
static void pack_profiles(struct html_report *report)
{
    struct page *page = report->call->page;
    double share = 0;
    for (;; share = share > 0 ? share * 4 : FIRST_FOLD_SHARE) {
        report->blocks[BLOCK_PROFILE] = html_profile_pack(&report->profile, "profile", share);
        if (report->options->base)
            report->blocks[BLOCK_BASE] = html_profile_pack(&report->base, "base", share);
        if (blocks_size(report) <= report->budget || share > 0.01 ||
            report->profile.view.totals == TOTALS_NONE ||
            view_has_arc_totals(&report->profile.view))
            break;
    }
    if (report->profile.outline.folded == 0)
        return;
    const char *warning = arena_printf(
        &page->arena,
        "To fit the size limit, callers on the lightest paths, which have %s of the profile, are "
        "folded into [other]. The functions' self costs and totals are exact, but callers, lines "
        "and filters lack those paths. Raise --max-size to keep them.",
        percentage(report->profile.outline.folded, report->profile.view.whole).text);
    VEC_PUSH(&page->arena, report->facts.warnings, warning);
    page_warn(page, "%s", warning);
}

static void pack_time(struct html_report *report)
{
    report->blocks[BLOCK_TIME] = html_time_pack(&report->profile, &report->facts.details);
    if (!report->blocks[BLOCK_TIME].size || blocks_size(report) <= report->budget)
        return;
    report->blocks[BLOCK_TIME] = (struct bytes){};
    VEC_PUSH(&report->call->page->arena, report->facts.remarks,
             "The time strip was left out to fit the size limit. Raise --max-size to keep it.");
}

/* Leaves out the coldest functions until the block fits. */
static void pack_to_fit(struct html_report *report, size_t block, const char *what,
                        struct bytes (*pack)(struct html_listing *, uint32_t, size_t *),
                        uint32_t all, size_t *count)
{
    uint32_t limit = all;
    size_t room = report->budget - MIN(blocks_size(report), report->budget);
    struct bytes packed;
    while ((packed = pack(&report->listing, limit, count)).size > room && limit)
        limit = (uint32_t)(limit * MIN(0.9 * (double)room / (double)packed.size, 0.75));
    report->blocks[block] = packed;
    struct page *page = report->call->page;
    if (limit == all)
        return;
    const char *remark =
        arena_printf(&page->arena,
                     "To fit the size limit, the %s of the coldest %" PRIu32 " of %" PRIu32
                     " functions was left out. Raise --max-size to keep it.",
                     what, all - limit, all);
    VEC_PUSH(&page->arena, report->facts.remarks, remark);
    page_warn(page, "%s", remark);
}

static pk_error *pack_listings(struct html_report *report)
{
    pk_profile *profile = report->call->handle;
    struct html_listing *listing = &report->listing;
    html_listing_init(listing, &report->profile, &report->flat);
    LISTING_LOADER(loader, profile, report->snapshot, &listing->found);
    if (!report->options->no_source) {
        VEC_EACH (span, listing->spans)
            listing_loader_add_source(&loader, span->file, span->function);
        pack_to_fit(report, BLOCK_SOURCE, "source", html_source_pack, listing->function_count,
                    &report->result->source_files);
    }
    if (!report->options->no_assembly) {
        TRY(listing_loader_add_code(&loader, listing->hot));
        struct page *page = report->call->page;
        VEC_EACH (reason, listing->found.undecoded_reasons) {
            VEC_PUSH(&page->arena, report->facts.remarks, JOIN(&page->arena, *reason, "."));
            page_warn(page, "%s", *reason);
        }
        pack_to_fit(report, BLOCK_ASSEMBLY, "assembly", html_assembly_pack, listing->hot.count,
                    &report->result->disassembled);
    }
    return nullptr;
}

pk_error *html_report_write(const struct report_call *call, const pk_html_options *options,
                            pk_html_result *result)
{
    TRY(check_output_spares_file(call->page->style.path, options->notes));
    CLEANUP(file_close) struct file notes = {.data = bytes_of("")};
    if (options->notes)
        TRY(error_prefix(file_open_stream(&notes, options->notes), "--notes"));
    if (bytes_until_nul(notes.data).size < notes.data.size)
        return error_create(PK_ERROR_FORMAT, "--notes: %s is not UTF-8 text. Save it as that",
                            options->notes);
    CLEANUP(report_deinit) struct html_report report = {call, options, result};
    size_t max_size = options->max_size ? options->max_size : DEFAULT_MAX_SIZE;
    report.budget = max_size - MIN(html_page_size() + WORDS_SIZE + notes.data.size, max_size);
    TRY(open_sides(&report));
    report.blocks[BLOCK_VIEWER] = html_viewer_pack(&call->page->arena);
    pack_profiles(&report);
    if (options->base)
        TRY(pack_comparison(&report));
    pack_time(&report);
    TRY(pack_listings(&report));
    TRY(check_report_sources(call->page, &report.listing.found));
    report.blocks[BLOCK_FACTS] =
        html_facts_pack(&report.facts, &report.profile, &report.listing, options, PROFKIT_VERSION);

    OUT_TO_MEMORY(summary);
    OUT_TO_MEMORY(whole);
    html_summary(&summary, &report.facts, &report.profile, &report.flat,
                 scan_without_mark(notes.data));
    TRY(error_prefix(file_check_unchanged(&notes), "--notes"));
    html_page_write(&whole,
                    &(struct html_page){report.facts.title, report.facts.heading,
                                        out_contents(&summary), report.blocks, BLOCK_COUNT});
    out_write(&call->page->out, whole.buffer, whole.size);
    report.result->size = whole.size;
    if (whole.size > max_size)
        page_warn(call->page,
                  "the report is larger than --max-size: the viewer and the functions' names and "
                  "costs are never left out");
    return nullptr;
}
