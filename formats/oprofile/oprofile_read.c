/* From the files of a session to the profile. */
#include "event_table.h"
#include "images.h"
#include "record_census.h"
#include "scan.h"
#include "tally.h"
#include "walk.h"
#include "workers.h"

enum { LOOK_AHEAD = 8 };

struct sample_file {
    const char *path;
    struct sample_name name;
    uint32_t event;
};

/* An event with one unit mask. It has several counts only if no program was sampled at two. */
struct event {
    string_id name;
    uint64_t events_per_sample; /* the greatest count */
    const char *count_list;     /* all counts, as text */
    uint32_t samples, events; /* metrics; `events` is NONE if a sample stands for an unknown time */
};

/* The files whose counts add up, such as those of all threads. */
struct group {
    uint64_t events_per_sample;
    uint64_t start, callee_start;   /* what their keys count from */
    uint32_t module, callee_module; /* the second is NONE unless they hold arcs */
    uint32_t context, event;
    /* Not part of the key. */
    bool has_false_arcs;
    struct tally tally;
};

struct reader {
    struct profile_builder *builder;
    const struct capture *capture;
    struct arena arena;
    struct session session;
    struct record_census census;
    struct images images;
    struct file file;
    VEC(struct sample_file) files;
    VEC(struct event) events;
    struct event_table event_names; /* with the same indexes */
    TABLE(struct group) groups;
    VEC(uint64_t) node_counts;    /* by module */
    number_map sampled;           /* by sampled_key(), to an index in `sampled_counts` */
    VEC(int64_t) sampled_counts;  /* only where false arcs must be taken out */
    string_table applications;    /* their paths */
    VEC(string_id) process_names; /* by application; 0 until it is needed */
    bool names_processes;
    uint32_t version;
    int64_t sample_count;
    pk_error *first_failure;
};

static void reader_deinit(struct reader *r)
{
    VEC_EACH (group, r->groups)
        arena_deinit(&group->tally.arena);
    pk_error_destroy(r->first_failure);
    file_close(&r->file);
    arena_deinit(&r->images.arena);
    arena_deinit(&r->arena);
}

static const char *path_in_session(const struct reader *r, const char *path)
{
    path += strlen(r->session.path);
    return path + strspn(path, "/");
}

static void list_file(void *context, const char *path)
{
    struct reader *r = context;
    struct sample_file file = {};
    struct bytes base = bytes_of(path_base(path));
    uint64_t tgid;
    if (scan_decimal(&base, &tgid) && bytes_equal(base, ".jo")) {
        images_add_jit_file(&r->images, tgid, path);
    } else if (!sample_name_parse(&r->arena, path_in_session(r, path), &file.name)) {
        const char *name = path_in_session(r, path);
        if (*name == '{')
            record_census_add(
                &r->census,
                (struct record_kind){"file without a sample file's name", RECORD_UNREAD}, 1);
    } else {
        record_census_add(&r->census,
                          (struct record_kind){file.name.callee.kind == IMAGE_ABSENT
                                                   ? "sample file"
                                                   : "call graph file",
                                               RECORD_USED},
                          1);
        file.path = arena_strdup(&r->arena, path);
        VEC_PUSH(&r->arena, r->files, file);
        string_intern(&r->arena, &r->applications, bytes_of(file.name.application.name));
        /* Unless it is told to separate them, opcontrol gives each image as its own program. */
        r->names_processes |= strcmp(file.name.application.name, file.name.image.name) != 0;
    }
}

static bool measures_time(const char *event)
{
    static const char *const words[] = {"TIMER", "CLK", "CYC", "CLOCK", "GLOBAL_POWER_EVENTS"};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (strcasestr(event, words[i]) && !strcasestr(event, "STALL"))
            return true;
    return false;
}

/* A session does not record the order of its events. The first is the nearest to time. */
static int compare_events(const void *context, uint32_t a, uint32_t b)
{
    const struct reader *r = context;
    const struct sample_name *left = &r->files.at[a].name, *right = &r->files.at[b].name;
    int order = strcmp(left->event, right->event);
    if (order && measures_time(left->event) != measures_time(right->event))
        return measures_time(left->event) ? -1 : 1;
    order = order ? order : ORDER(left->unit_mask, right->unit_mask);
    return order ? order : ORDER(left->events_per_sample, right->events_per_sample);
}

static const char *format_event_name(struct reader *r, const struct sample_name *name)
{
    return name->unit_mask ? arena_printf(&r->arena, "%s:0x%" PRIx64, name->event, name->unit_mask)
                           : name->event;
}

/* Returns, as keys, the names of the events that have two counts for one program. Those may have
 * been recorded simultaneously, and adding them would count the events twice. */
static number_map find_overlapping_events(struct reader *r)
{
    number_map overlapping = {}, first_files = {};
    for (uint32_t id = 0; id < r->files.count; id++) {
        const struct sample_name *name = &r->files.at[id].name;
        const string_id event = builder_intern_string(r->builder, format_event_name(r, name));
        const string_id application =
            string_intern(&r->arena, &r->applications, bytes_of(name->application.name));
        uint32_t *first = map_slot(&r->arena, &first_files, pair_key(event, application));
        if (*first == NONE)
            *first = id;
        else if (r->files.at[*first].name.events_per_sample != name->events_per_sample)
            *map_slot(&r->arena, &overlapping, event) = id;
    }
    return overlapping;
}

/* Call it in the order of compare_events(). `overlapping` is from find_overlapping_events(). */
static uint32_t intern_event(struct reader *r, const struct sample_name *name,
                             const number_map *overlapping)
{
    const char *title = format_event_name(r, name);
    const string_id name_id = builder_intern_string(r->builder, title);
    struct event *last = r->events.count ? &r->events.at[r->events.count - 1] : nullptr;
    if (last && last->name == name_id && last->events_per_sample == name->events_per_sample)
        return r->events.count - 1;
    const char *count = arena_printf(&r->arena, "%" PRIu64, name->events_per_sample);
    if (last && last->name == name_id && last->events_per_sample &&
        map_get(overlapping, name_id) == NONE) {
        last->events_per_sample = name->events_per_sample;
        last->count_list = JOIN(&r->arena, last->count_list, " or ", count);
        return r->events.count - 1;
    }
    VEC_PUSH(&r->arena, r->events, {name_id, name->events_per_sample, count, .events = NONE});
    return event_table_add(
        &r->event_names,
        (struct event_description){title, .qualified_name = JOIN(&r->arena, title, ":", count),
                                   name->event});
}

static void declare_metrics(struct reader *r, uint32_t id)
{
    struct profile_builder *builder = r->builder;
    struct event *event = &r->events.at[id];
    const struct event_description *description = &r->event_names.events.at[id].description;
    const char *name = event_table_get_name(&r->event_names, id);
    const char *counts = id ? JOIN(&r->arena, name, "_" METRIC_SAMPLES) : METRIC_SAMPLES;
    event->samples = builder_intern_metric(builder, counts, UNIT_COUNT, counts);
    if (event->events_per_sample) {
        event->events = builder_intern_metric(builder, name, UNIT_COUNT, counts);
        /* Of one event's counts, the plain name selects the least, which has most samples. */
        if (strcmp(name, description->alias) != 0 && (!id || event[-1].name != event->name))
            builder_set_metric_alias(builder, event->events,
                                     builder_intern_string(builder, description->alias));
        builder_add_metadata(builder, "event", "%s, a sample every %s", description->name,
                             event->count_list);
    } else {
        builder_add_metadata(builder, "event", "%s, at a rate that is not recorded", name);
    }
    if (!id)
        builder_get_run(builder)->default_metric =
            event->events == NONE ? event->samples : event->events;
}

static pk_error *declare_events(struct reader *r)
{
    enum { EVENTS_MAX = 256 };
    uint32_t *order = NEW(&r->arena, uint32_t, r->files.count);
    for (uint32_t i = 0; i < r->files.count; i++)
        order[i] = i;
    sort_ids(order, r->files.count, compare_events, r);
    const number_map overlapping = find_overlapping_events(r);
    for (uint32_t i = 0; i < r->files.count && r->events.count <= EVENTS_MAX; i++)
        r->files.at[order[i]].event = intern_event(r, &r->files.at[order[i]].name, &overlapping);
    if (r->events.count > EVENTS_MAX)
        return error_create(PK_ERROR_LIMIT, "the session has more than %d events", EVENTS_MAX);
    for (uint32_t id = 0; id < r->events.count; id++)
        declare_metrics(r, id);
    return nullptr;
}

/* Returns the shortest suffix of `path` that no other application of the session has. */
static string_id get_process_name(struct reader *r, const char *path)
{
    string_id id = string_intern(&r->arena, &r->applications, bytes_of(path));
    VEC_EXTEND(&r->arena, r->process_names, (size_t)id + 1);
    if (r->process_names.at[id])
        return r->process_names.at[id];
    const char *base_name = path_base(path);
    size_t length = strlen(base_name);
    for (string_id other = 0; other < r->applications.count; other++) {
        const char *other_path = string_text(&r->applications, other);
        if (other != id && strcmp(path_base(other_path), base_name) == 0)
            length = MAX(length, path_get_distinct_suffix_length(path, other_path));
    }
    return r->process_names.at[id] =
               builder_intern_string(r->builder, path + strlen(path) - length);
}

static uint32_t file_context(struct reader *r, const struct sample_name *name)
{
    struct context context = {.pid = name->tgid, .tid = name->tid, .cpu = name->cpu};
    if (!builder_retains(r->builder, DIMENSION_THREADS))
        context = CONTEXT_UNKNOWN;
    if (r->names_processes && name->application.name)
        context.process = get_process_name(r, name->application.name);
    return builder_intern_context(r->builder, context);
}

static uint64_t region_start(const struct image_name *image, uint64_t in_header)
{
    return image->kind != IMAGE_ANONYMOUS ? 0 : in_header ? in_header : image->start;
}

/* The kernel is entered from any instruction, and not by a call. */
static struct location get_caller_location(const struct profile *profile, const struct group *group,
                                           uint64_t key)
{
    uint64_t address = group->start + (key >> 32);
    bool by_call = address && (profile->modules.at[group->module].kind == MODULE_KERNEL ||
                               profile->modules.at[group->callee_module].kind != MODULE_KERNEL);
    return (struct location){address - by_call, group->module, 0,
                             by_call ? LOCATION_RETURN : LOCATION_CODE, NONE};
}

static uint32_t intern_caller(struct profile_builder *builder, const struct group *group,
                              uint32_t index)
{
    const typeof(group->tally.totals) *totals = &group->tally.totals;
    const struct location upcoming = get_caller_location(
        &builder->profile, group, totals->at[MIN(index + LOOK_AHEAD, totals->count - 1)].key);
    builder_prefetch_location(builder, &upcoming);
    return builder_intern_location(
        builder, get_caller_location(&builder->profile, group, totals->at[index].key));
}

/* A binary is chosen by how well addresses fit it, so some must be in the profile first. */
static void add_evidence(struct reader *r, const struct group *group,
                         const struct sample_table *table)
{
    enum { PER_FILE = 256, ENOUGH_NODES = 1 << 20 };
    size_t size = sample_table_size(table);
    VEC_EXTEND(&r->arena, r->node_counts, r->builder->profile.modules.count);
    bool wanted = r->capture->options->find_function_bounds &&
                  r->node_counts.at[group->module] < ENOUGH_NODES;
    r->node_counts.at[group->module] += size;
    for (size_t node = 0; wanted && node < MIN(size, PER_FILE); node++) {
        uint64_t key = sample_table_key(table, node);
        if (!sample_table_count(table, node))
            continue;
        if (group->callee_module == NONE)
            builder_intern_address(r->builder, group->module, group->start + key, LOCATION_CODE);
        else if (!group->has_false_arcs || key >> 32 != (uint32_t)key)
            builder_intern_location(r->builder,
                                    get_caller_location(&r->builder->profile, group, key));
    }
}

static struct group *find_group(struct reader *r, const struct sample_file *file,
                                const struct sample_table *table)
{
    const struct sample_name *name = &file->name;
    r->version = table->version;
    r->names_processes |= session_is_from_operf(&r->session, table);
    struct group group = {.events_per_sample = name->events_per_sample,
                          .start = region_start(&name->image, table->anon_start),
                          .callee_start = region_start(&name->callee, table->callee_anon_start),
                          .module = images_own_module(&r->images, name, table, r->names_processes),
                          .callee_module = NONE,
                          .context = file_context(r, name),
                          .event = file->event,
                          .has_false_arcs = session_is_from_old_operf(&r->session, table)};
    if (name->callee.kind != IMAGE_ABSENT)
        group.callee_module = images_callee_module(&r->images, name, table);
    group.tally.holds_arcs = group.callee_module != NONE;
    add_evidence(r, &group, table);
    uint32_t id =
        TABLE_INTERN(&r->arena, r->groups, &group, offsetof(struct group, has_false_arcs));
    return &r->groups.at[id];
}

static pk_error *survey_file(struct reader *r, const struct sample_file *file)
{
    struct sample_table table = {};
    SCOPED_ERROR(error) = file_map(&r->file, file->path);
    if (!error)
        error = error_prefix(sample_table_parse(r->file.data, &table), "%s",
                             path_in_session(r, file->path));
    if (!error) {
        struct group *group = find_group(r, file, &table);
        VEC_PUSH(&r->arena, group->tally.paths, file->path);
    }
    TRY(file_check_unchanged(&r->file));
    if (!error)
        return nullptr;
    builder_add_diagnostic(r->builder, SEVERITY_CORRUPTION, "%s. Its samples are left out",
                           pk_error_message(error));
    if (!r->first_failure)
        r->first_failure = error_take(&error);
    return nullptr;
}

/* Where the report will not tell the addresses of a function apart, they are counted as one. It
 * never needs more of a callee than its function. */
static void choose_grains(struct reader *r)
{
    const struct read_options *options = r->capture->options;
    struct grain **grains = NEW(&r->arena, struct grain *, r->builder->profile.modules.count);
    for (uint32_t id = 0; options->find_function_bounds && id < r->node_counts.count; id++)
        grains[id] = grain_create(
            &r->arena,
            options->find_function_bounds(options->context, &r->builder->profile, id, &r->arena),
            r->node_counts.at[id]);
    VEC_EACH (group, r->groups) {
        bool is_fine = builder_retains(r->builder, DIMENSION_ADDRESSES);
        if (!group->start && !is_fine)
            group->tally.grain = grains[group->module];
        /* A false arc shows only if both of its ends have one grain. */
        if (group->tally.holds_arcs && !group->callee_start && !(is_fine && group->has_false_arcs))
            group->tally.callee_grain = grains[group->callee_module];
    }
}

static pk_error *count_group(void *context, uint32_t item, unsigned)
{
    const struct reader *r = context;
    return tally_files(&r->groups.at[item].tally);
}

static void add_value(struct reader *r, const struct group *group, uint32_t metric, uint32_t row,
                      int64_t value)
{
    if (group->tally.holds_arcs)
        builder_add_arc_value(r->builder, metric, row, value);
    else
        builder_record_sample_value(r->builder, metric, row, value, NO_TIME);
}

static void add_count(struct reader *r, const struct group *group, uint32_t row, int64_t count)
{
    const struct event *event = &r->events.at[group->event];
    add_value(r, group, event->samples, row, count);
    if (event->events != NONE)
        add_value(r, group, event->events, row,
                  multiply_saturating(count, (int64_t)group->events_per_sample));
}

/* An arc has only the low half of a sample's key. */
static uint64_t sampled_key(const struct group *group, uint64_t key)
{
    uint64_t hash = hash_mix(hash_mix(0, pair_key(group->context, group->module)), group->start);
    return hash_mix(hash, pair_key(group->event, (uint32_t)key));
}

static void remember_sample(struct reader *r, uint64_t key, int64_t count)
{
    uint32_t *id = map_slot(&r->arena, &r->sampled, key);
    if (*id == NONE) {
        *id = r->sampled_counts.count;
        VEC_PUSH(&r->arena, r->sampled_counts, 0);
    }
    r->sampled_counts.at[*id] += count;
}

/* What is left of an arc from an address to itself is true recursion. */
static int64_t without_false_arcs(struct reader *r, uint64_t key, int64_t count)
{
    uint32_t id = map_get(&r->sampled, key);
    if (id == NONE)
        return count;
    int64_t false_count = MIN(count, r->sampled_counts.at[id]);
    r->sampled_counts.at[id] -= false_count;
    return count - false_count;
}

static void add_samples(struct reader *r, const struct group *group)
{
    struct profile_builder *builder = r->builder;
    VEC_EACH (total, group->tally.totals) {
        if (total - group->tally.totals.at + LOOK_AHEAD < group->tally.totals.count)
            builder_prefetch_location(
                builder, &(struct location){group->start + total[LOOK_AHEAD].key, group->module,
                                            .presymbolized_frame = NONE});
        uint32_t location = builder_intern_address(builder, group->module,
                                                   group->start + total->key, LOCATION_CODE);
        uint32_t stack = builder_intern_stack_node(builder, NONE, location);
        add_count(r, group, builder_intern_sample(builder, group->context, stack), total->count);
        if (group->has_false_arcs)
            remember_sample(r, sampled_key(group, total->key), total->count);
        r->sample_count = add_saturating(r->sample_count, total->count);
    }
}

static void add_callers(struct reader *r, const struct group *group)
{
    bool may_be_false = group->has_false_arcs && group->module == group->callee_module &&
                        group->start == group->callee_start;
    uint64_t last_caller = UINT64_MAX;
    VEC_EACH (total, group->tally.totals) {
        if (may_be_false && total->key >> 32 == (uint32_t)total->key)
            total->count = without_false_arcs(r, sampled_key(group, total->key), total->count);
        if (total->count && total->key >> 32 != last_caller) {
            intern_caller(r->builder, group, (uint32_t)(total - group->tally.totals.at));
            last_caller = total->key >> 32;
        }
    }
}

/* An arc ends at the sampled instruction, or at the return address that the next arc starts from.
 * After a call that does not return, that one is already in the next function. */
static uint32_t callee_location(struct profile_builder *builder, const struct group *group,
                                uint64_t key)
{
    uint64_t address = group->callee_start + (uint32_t)key;
    struct location call = {address - 1, group->callee_module, 0, LOCATION_RETURN, NONE};
    uint32_t id = profile_find_location(&builder->profile, &call);
    return id != NONE
               ? id
               : builder_intern_address(builder, group->callee_module, address, LOCATION_CODE);
}

/* Each lookup misses the cache, so locations and arcs are interned in separate, prefetched passes.
 */
static void add_arcs(struct reader *r, const struct group *group)
{
    struct profile_builder *builder = r->builder;
    const typeof(group->tally.totals) *totals = &group->tally.totals;
    SCRATCH(scratch);
    struct arc *arcs = NEW(&scratch, struct arc, (size_t)totals->count + LOOK_AHEAD);
    uint64_t last_caller = UINT64_MAX;
    uint32_t caller = NONE;
    for (uint32_t i = 0; i < totals->count; i++) {
        const uint64_t key = totals->at[i].key;
        const uint64_t address =
            group->callee_start + (uint32_t)totals->at[MIN(i + LOOK_AHEAD, totals->count - 1)].key;
        builder_prefetch_location(builder, &(struct location){address - 1, group->callee_module, 0,
                                                              LOCATION_RETURN, NONE});
        builder_prefetch_location(
            builder, &(struct location){address, group->callee_module, 0, LOCATION_CODE, NONE});
        if (!totals->at[i].count)
            continue;
        if (key >> 32 != last_caller)
            caller = intern_caller(builder, group, i);
        last_caller = key >> 32;
        arcs[i] = (struct arc){caller, callee_location(builder, group, key), group->context};
    }
    for (uint32_t i = 0; i < totals->count; i++) {
        index_prefetch(&builder->arc_index, hash_key(&arcs[i + LOOK_AHEAD], sizeof *arcs));
        if (totals->at[i].count)
            add_count(r, group,
                      builder_intern_arc(builder, group->context, arcs[i].caller, arcs[i].callee),
                      totals->at[i].count);
    }
}

static void add_groups(struct reader *r)
{
    size_t most_samples = 0, arcs = 0;
    VEC_EACH (group, r->groups) {
        if (group->tally.holds_arcs)
            arcs += group->tally.totals.count;
        else
            most_samples = MAX(most_samples, group->tally.totals.count);
    }
    builder_reserve_locations(r->builder, most_samples, arcs);
    VEC_EACH (group, r->groups)
        if (!group->tally.holds_arcs)
            add_samples(r, group);
    VEC_EACH (group, r->groups)
        if (group->tally.holds_arcs)
            add_callers(r, group);
    VEC_EACH (group, r->groups)
        if (group->tally.holds_arcs)
            add_arcs(r, group);
}

/* Samples come first, since their paths label the regions. Arcs into another image come last, when
 * that image's own files have given its modification time. */
static unsigned reading_turn(const struct sample_name *name)
{
    return name->callee.kind == IMAGE_ABSENT                     ? 0
           : image_key(&name->callee) == image_key(&name->image) ? 1
                                                                 : 2;
}

static pk_error *read_session(struct reader *r)
{
    TRY(session_find(&r->arena, r->capture->path, &r->session));
    const struct walk walk = {.visit = list_file, .context = r, .sorted = true};
    builder_add_corruption(r->builder, directory_walk(r->session.path, &walk));
    TRY(declare_events(r));
    for (unsigned turn = 0; turn < 3; turn++)
        VEC_EACH (file, r->files)
            if (reading_turn(&file->name) == turn)
                TRY(survey_file(r, file));
    if (!r->groups.count && r->first_failure) {
        pk_error *error = r->first_failure;
        r->first_failure = nullptr;
        return error;
    }
    choose_grains(r);
    TRY(workers_run(MAX(r->capture->options->jobs, 1), r->groups.count, count_group, r));
    add_groups(r);
    session_describe(&r->session,
                     session_is_from_operf(&r->session, &(struct sample_table){r->version}),
                     r->sample_count, r->builder);
    return nullptr;
}

/* A file that was taken out of its session does not say what image it is of. */
static pk_error *read_lone_file(struct reader *r)
{
    struct sample_table table;
    TRY(sample_table_parse(r->capture->data, &table));
    const char *path = path_real(&r->arena, r->capture->path), *marked = strstr(path, "/{");
    struct sample_file file = {};
    if (marked && sample_name_parse(&r->arena, marked + 1, &file.name)) {
        const char *session = arena_copy(&r->arena, path, (size_t)(marked - path));
        TRY(session_find(&r->arena, session, &r->session));
    } else {
        file.name = (struct sample_name){
            .event = arena_printf(&r->arena, "event_0x%" PRIx32, table.event_code),
            .events_per_sample = table.events_per_sample,
            .unit_mask = table.unit_mask,
            .tgid = -1,
            .tid = -1,
            .cpu = -1};
        builder_add_diagnostic(
            r->builder, SEVERITY_WARNING,
            "only its path tells what code an OProfile sample file is of. Give the "
            "folder of the whole session");
    }
    file.event = intern_event(r, &file.name, &(number_map){});
    declare_metrics(r, file.event);
    struct tally *tally = &find_group(r, &file, &table)->tally;
    tally_table(tally, &table);
    tally_finish(tally);
    add_groups(r);
    return nullptr;
}

static const char *writer_name(const struct reader *r)
{
    return r->version >= OPROFILE_VERSION_1_0                                 ? "operf 1.x"
           : r->version == OPROFILE_VERSION_0_9_8 && r->session.has_operf_log ? "operf 0.9"
           : r->version                                                       ? "opcontrol 0.9"
                                                                              : "";
}

static pk_error *oprofile_read(const struct capture *capture, struct profile_builder *builder)
{
    CLEANUP(reader_deinit) struct reader r = {.builder = builder, .capture = capture};
    r.event_names = event_table_create(&r.arena);
    r.census.arena = &r.arena;
    r.images = (struct images){builder, &r.session, capture->options->offsets};
    TRY(capture->data.size ? read_lone_file(&r) : read_session(&r));
    builder_get_run(builder)->writer = builder_intern_string(builder, writer_name(&r));
    record_census_report(&r.census, builder);
    if (!r.events.count)
        builder_add_timer_metrics(builder, 0);
    if (!r.sample_count)
        builder_add_diagnostic(
            builder, SEVERITY_IF_EMPTY,
            "the session has no samples. With opcontrol, run 'opcontrol --dump' before "
            "copying it; with operf, give the program more work or a smaller count");
    return nullptr;
}

static bool oprofile_is_member(const char *relative_path)
{
    const char *name = path_base(relative_path);
    return strstr(relative_path, "{root}/") || strstr(relative_path, "{kern}/") ||
           strstr(relative_path, "stats/") || strcmp(name, "abi") == 0 ||
           strcmp(name, "operf.log") == 0 || strcmp(name, "oprofiled.log") == 0;
}

const struct format format_oprofile = {.name = "oprofile",
                                       .detect = sample_table_detect,
                                       .detect_directory = session_detect,
                                       .is_member = oprofile_is_member,
                                       .read = oprofile_read};
