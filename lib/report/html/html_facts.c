#include "html_facts.h"

#include "coverage.h"
#include "file.h"
#include "html_block.h"
#include "info_report.h"
#include "pattern.h"
#include "runs_report.h"
#include "units.h"
#include <math.h>

enum { RUNS_LISTED = 100 };
static constexpr double FEW_SAMPLES = 100;

static const char *as_sentence(const struct html_profile *p, const char *prefix, const char *text)
{
    char *sentence = arena_printf(&p->page->arena, "%s%s%s", prefix, html_prose(p, text),
                                  *text && text[strlen(text) - 1] == '.' ? "" : ".");
    size_t word = strspn(sentence, "abcdefghijklmnopqrstuvwxyz");
    if (word && sentence[word] == ' ') /* and not a path */
        sentence[0] += 'A' - 'a';
    return sentence;
}

static bool is_listed(string_vec texts, const char *text)
{
    VEC_EACH (listed, texts)
        if (strcmp(*listed, text) == 0)
            return true;
    return false;
}

void html_facts_add(struct html_facts *facts, const struct html_profile *p,
                    const struct heading *heading, const char *prefix)
{
    struct arena *arena = &p->page->arena;
    VEC_EACH (note, heading->notes) {
        const char *text = as_sentence(p, prefix, note->text);
        if (note->severity >= SEVERITY_WARNING) {
            VEC_PUSH(arena, facts->warnings, text);
            page_warn(p->page, "%s%s", prefix, note->text);
        } else if (note->severity != SEVERITY_IF_EMPTY) {
            string_vec *list =
                note->severity == SEVERITY_HEADER ? &facts->remarks : &facts->details;
            if (!*prefix || !is_listed(*list, as_sentence(p, "", note->text)))
                VEC_PUSH(arena, *list, text);
        }
    }
    if (heading->empty)
        page_warn(p->page, "%s%s", prefix, heading->empty);
    if (heading->empty && *prefix)
        VEC_PUSH(arena, facts->warnings, as_sentence(p, prefix, heading->empty));
    double samples = view_sample_total(&p->view);
    if (samples > 0 && samples < FEW_SAMPLES)
        VEC_PUSH(arena, facts->warnings,
                 arena_printf(arena,
                              "%sOnly %s sample%s: a share may be off by %s points. Record for "
                              "longer, or merge several runs.",
                              prefix, number_fixed(samples, 0).text, samples == 1 ? "" : "s",
                              number_fixed(100 * sampling_error(samples / 2, samples), 0).text));
}

/* "perf.data" says less than the name of the program that has most of the cost. */
static const char *title_of(const struct html_facts *facts, const struct view *view,
                            const char *subject)
{
    const struct profile *profile = view->profile;
    if (subject == profile_get_text(profile, profile->runs.at[0].path) && facts->modules.count) {
        const struct module_summary *heaviest = &facts->modules.at[0];
        const char *name = profile_get_text(profile, heaviest->name);
        if (heaviest->cost > view->whole / 2 && heaviest->module->file &&
            module_may_be_program(profile, heaviest->module))
            subject = name;
    }
    return *path_base(subject) ? path_base(subject) : "Profile";
}

void html_facts_init(struct html_facts *facts, const struct html_profile *p)
{
    struct heading heading = heading_build(&p->view, &p->page->arena);
    *facts = (struct html_facts){.heading = heading.amount,
                                 .modules = module_summaries(&p->view, &p->page->arena),
                                 .empty = heading.empty ? html_prose(p, heading.empty) : nullptr};
    facts->title = title_of(facts, &p->view, heading.subject);
    html_facts_add(facts, p, &heading, "");
}

static void write_fact(struct out *block, const char *name, const char *value)
{
    json_open(block, nullptr, '[');
    json_text(block, nullptr, name);
    json_text(block, nullptr, value);
    out_char(block, ']');
}

/* Those of the first run stand for all. */
static void write_facts(struct out *block, const struct html_profile *p, const char *version)
{
    const struct profile *profile = p->view.profile;
    SCRATCH(scratch);
    json_open(block, "facts", '[');
    write_fact(block, profile->runs.count > 1 ? "first input" : "input",
               html_path(p, profile_get_text(profile, profile->runs.at[0].path)));
    write_fact(block, "format", profile_get_text(profile, profile->runs.at[0].format));
    named_text_vec facts = run_facts(profile, 0, &scratch);
    VEC_EACH (fact, facts)
        write_fact(block, fact->name, html_prose(p, fact->text));
    write_fact(block, "report made by", arena_printf(&scratch, "profkit %s", version));
    out_char(block, ']');
}

static const char *build_id_state(const struct module *module)
{
    return !module->build_id                       ? "not recorded"
           : !module->file                         ? module->rejected ? "differs" : "recorded"
           : module->binary_id == module->build_id ? "matches"
                                                   : "differs";
}

static bool was_found(void *listing, const char *path)
{
    const struct html_listing *html = listing;
    VEC_EACH (file, html->found.files)
        if (profile_get_text(html->profile->view.profile, file->path) == path)
            return file->found;
    return path_is_file(path);
}

static void write_modules(struct out *block, const struct html_profile *p,
                          struct html_listing *listing, module_summary_table modules)
{
    const struct profile *profile = p->view.profile;
    struct info info = {profile, &p->view, .has_source = was_found, .context = listing};
    json_open(block, "modules", '[');
    VEC_EACH (summary, modules) {
        if (p->modules.number[summary->name] == NONE)
            continue;
        const struct module *module = summary->module;
        struct module_state state = module_state(&info, summary);
        json_open(block, nullptr, '{');
        json_text(block, "name", html_path(p, profile_get_text(profile, module->name)));
        json_number(block, "share", summary->cost / p->view.whole);
        json_text(block, "symbols", state.symbols);
        json_text(block, "lines", state.lines);
        json_text(block, "source", state.source);
        json_text(block, "buildId", build_id_state(module));
        json_text(
            block, "file",
            html_path(p, profile_get_text(profile, module->file ? module->file : module->path)));
        json_text(block, "rejected", html_prose(p, profile_get_text(profile, module->rejected)));
        json_text(block, "advice", state.advice);
        out_char(block, '}');
    }
    out_char(block, ']');
}

/* The first runs, and the outliers wherever they are. */
static void write_runs(struct out *block, struct html_profile *p)
{
    const struct profile *profile = p->view.profile;
    SCRATCH(scratch);
    struct run_survey survey = {};
    if (profile->runs.count > 1 && view_metric(&p->view)->samples.entries.count &&
        (!p->view.estimated_classes || load_plan_retains(&profile->plan, DIMENSION_RUN_ARCS)))
        survey = run_survey_build(&p->view, &scratch);
    struct labels labels;
    labels_init(&labels, p->page, &p->view, nullptr, 0);
    json_number(block, "runCount", survey.runs.count);
    json_open(block, "runs", '[');
    uint32_t usual = 0, odd = 0;
    VEC_EACH (run, survey.runs) {
        if (++*(run->outlier.kind == OUTLIER_NONE ? &usual : &odd) > RUNS_LISTED)
            continue;
        json_open(block, nullptr, '{');
        json_text(block, "path",
                  html_path(p, profile_get_text(profile, profile->runs.at[run->run].path)));
        json_number(block, "total", run->total);
        json_text(block, "outlier", outlier_reason(&labels, &survey, run));
        out_char(block, '}');
    }
    out_char(block, ']');
}

static void write_texts(struct out *block, const char *name, string_vec texts)
{
    json_open(block, name, '[');
    VEC_EACH (text, texts)
        json_text(block, nullptr, *text);
    out_char(block, ']');
}

static void write_words(struct out *block, const struct html_profile *p, const char *name,
                        const char *const *words)
{
    json_open(block, name, '[');
    for (; words && *words; words++)
        json_text(block, nullptr, html_prose(p, *words));
    out_char(block, ']');
}

/* The filters that were applied before the page was written. */
static const char *fixed_filters(const struct html_profile *p, struct arena *arena)
{
    const pk_query *query = &p->query;
    const char *options[][2] = {{"focus", query->focus},   {"exclude", query->exclude},
                                {"hide", query->hide},     {"module", query->module},
                                {"thread", query->thread}, {"cpu", query->cpu},
                                {"tag", query->tag}};
    const char *text = "";
    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        const string_vec expressions = split_expressions(arena, options[i][1]);
        VEC_EACH (expression, expressions)
            text = arena_printf(arena, "%s%s--%s %s", text, *text ? " " : "", options[i][0],
                                html_prose(p, *expression));
    }
    return text;
}

struct bytes html_facts_pack(const struct html_facts *facts, struct html_profile *p,
                             struct html_listing *listing, const pk_html_options *options,
                             const char *version)
{
    struct arena *arena = &p->page->arena;
    OUT_TO_MEMORY(block);
    json_open(&block, nullptr, '{');
    json_text(&block, "title", facts->title);
    json_text(&block, "metric", profile_get_text(p->view.profile, view_metric(&p->view)->name));
    json_bool(&block, "inlines", p->query.inlines);
    json_bool(&block, "relative", p->query.relative);
    json_text(&block, "filters", fixed_filters(p, arena));
    json_text(&block, "baseline", facts->baseline);
    json_text(&block, "empty", facts->empty);
    write_words(&block, p, "arguments", options->arguments);
    write_words(&block, p, "ownArguments", options->own_arguments);
    write_texts(&block, "warnings", facts->warnings);
    write_texts(&block, "remarks", facts->remarks);
    write_texts(&block, "details", facts->details);
    write_facts(&block, p, version);
    write_modules(&block, p, listing, facts->modules);
    write_runs(&block, p);
    out_char(&block, '}');
    block_end_json(&block);
    return block_pack(&block, arena, "report");
}
