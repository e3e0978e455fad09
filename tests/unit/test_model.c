#include "testing.h"

#include "merge.h"
#include "names.h"
#include "overlay.h"
#include "run_builder.h"

enum { DEPTH_MAX = 7, LOCATION_COUNT = 5, NODE_COUNT_MAX = 4096, CONTEXT_COUNT = 3 };

#define FULL_BUILDER(name) PROFILE_BUILDER(name, (struct load_plan){DIMENSIONS_ALL})

static uint32_t intern_module(struct profile_builder *builder, uint32_t number)
{
    string_id path = builder_intern_printf(builder, "/lib/lib%" PRIu32 ".so", number);
    return builder_intern_module(builder,
                                 (struct module){.path = path, .addressing = ADDRESS_FILE_OFFSET});
}

static uint32_t intern_thread(struct profile_builder *builder, uint32_t tid)
{
    return builder_intern_context(builder, (struct context){1, (int32_t)tid, -1});
}

/* The reference for stack nodes and samples: a linear search in a list of pairs. */
struct pair_list {
    uint32_t count, pairs[NODE_COUNT_MAX][2];
};

static uint32_t intern_pair(struct pair_list *list, uint32_t first, uint32_t second)
{
    uint32_t id = 0;
    while (id < list->count && (list->pairs[id][0] != first || list->pairs[id][1] != second))
        id++;
    list->pairs[id][0] = first;
    list->pairs[id][1] = second;
    list->count += id == list->count;
    return id;
}

static void assert_sample_equals(const struct profile *profile, uint32_t id, uint32_t context,
                                 const uint32_t *locations, uint32_t depth)
{
    assert_int_equal(profile->samples.at[id].context, context);
    uint32_t stack = profile->samples.at[id].stack;
    for (uint32_t i = 0; i < depth; i++, stack = profile->stacks.at[stack].parent) {
        assert_int_not_equal(stack, NONE);
        assert_int_equal(profile->stacks.at[stack].location, locations[i]);
    }
    assert_int_equal(stack, NONE);
}

/* Interns a random sample in one of the three ways: by node, by path, or in a batch. */
static void check_random_sample(struct profile_builder *builder, uint64_t *seed,
                                struct pair_list *nodes, struct pair_list *samples)
{
    SCRATCH(scratch);
    const uint32_t depth = 1 + random_below(seed, DEPTH_MAX), method = random_below(seed, 3);
    const uint32_t context = intern_thread(builder, random_below(seed, CONTEXT_COUNT));
    uint32_t locations[DEPTH_MAX], expected_node = NONE, node = NONE, sample;
    for (uint32_t i = depth; i--;) {
        locations[i] = random_below(seed, LOCATION_COUNT);
        expected_node = intern_pair(nodes, expected_node, locations[i]);
        if (method == 0)
            node = builder_intern_stack_node(builder, node, locations[i]);
    }
    if (method == 2) {
        struct sample_batch batch = {};
        for (; batch.count < 2; batch.count++) {
            VEC_APPEND(&scratch, batch.locations, locations, depth);
            batch.contexts[batch.count] = context;
            batch.starts[batch.count + 1] = batch.locations.count;
        }
        assert_int_equal(builder_intern_sample_batch(builder, &batch), 2);
        assert_int_equal(batch.samples[0], batch.samples[1]);
        sample = batch.samples[0];
    } else {
        node = method == 0 ? node : builder_intern_stack(builder, locations, depth);
        sample = builder_intern_sample(builder, context, node);
    }
    assert_int_equal(sample, intern_pair(samples, context, expected_node));
    assert_int_equal(builder->profile.stacks.count, nodes->count);
    assert_sample_equals(&builder->profile, sample, context, locations, depth);
}

static void test_stack_interning_matches_linear_search(void **)
{
    for (uint64_t round = 0, seed = 1; round < 10; round++) {
        SCRATCH(scratch);
        struct pair_list *lists = NEW(&scratch, struct pair_list, 2);
        FULL_BUILDER(builder);
        builder_begin_run(&builder, "run", "test");
        for (uint32_t address = 0; address < LOCATION_COUNT; address++)
            builder_intern_address(&builder, intern_module(&builder, 0), address, LOCATION_CODE);
        for (int i = 0; i < NODE_COUNT_MAX / DEPTH_MAX; i++)
            check_random_sample(&builder, &seed, &lists[0], &lists[1]);
    }
}

static uint32_t intern_random_location(struct profile_builder *builder, uint64_t *seed)
{
    uint32_t module = intern_module(builder, random_below(seed, 3));
    return builder_intern_address(builder, module, random_below(seed, 6), LOCATION_CODE);
}

/* Adds a run with stacks, with call counts, or with neither. It depends only on `seed`. */
static void add_random_run(struct profile_builder *builder, uint64_t seed)
{
    SCRATCH(scratch);
    builder_begin_run(builder, arena_printf(&scratch, "run %" PRIu64, seed), "test");
    builder_add_label(builder, "seed", arena_printf(&scratch, "%" PRIu64, seed));
    const struct timer_metrics timer = builder_add_timer_metrics(builder, 1000);
    const uint32_t kind = random_below(&seed, 3);
    for (int64_t time_ns = 0; time_ns < 30; time_ns++) {
        uint32_t locations[DEPTH_MAX], depth = kind == 0 ? 1 + random_below(&seed, DEPTH_MAX) : 1;
        for (uint32_t i = 0; i < depth; i++)
            locations[i] = intern_random_location(builder, &seed);
        const uint32_t context = intern_thread(builder, random_below(&seed, CONTEXT_COUNT));
        uint32_t sample = builder_intern_sample(builder, context,
                                                builder_intern_stack(builder, locations, depth));
        builder_add_timer_samples(builder, &timer, sample, 1 + random_below(&seed, 9), time_ns);
        if (kind == 1) {
            uint32_t caller = intern_random_location(builder, &seed);
            builder_add_calls(builder, builder_intern_arc(builder, context, caller, locations[0]),
                              1 + random_below(&seed, 99));
        }
    }
    builder_end_run(builder);
}

#define APPEND_ITEMS(arena, bytes, vec) \
    VEC_APPEND(arena, bytes, (const uint8_t *)(vec).at, (vec).count * sizeof *(vec).at)

static void append_column(struct arena *arena, byte_vec *bytes, const struct profile *profile,
                          const struct column *column)
{
    APPEND_ITEMS(arena, *bytes, column->totals);
    APPEND_ITEMS(arena, *bytes, column->entries);
    APPEND_ITEMS(arena, *bytes, column->times);
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++) {
        value_vec totals = profile_get_class_totals(profile, column, run_class);
        for (uint32_t row = 0; row < column->totals.count; row++)
            VEC_APPEND(arena, *bytes,
                       (const uint8_t *)&(int64_t){row < totals.count ? totals.at[row] : 0},
                       sizeof(int64_t));
    }
}

static void append_text(struct arena *arena, byte_vec *bytes, const struct profile *profile,
                        string_id id)
{
    const char *text = profile_get_text(profile, id);
    VEC_APPEND(arena, *bytes, text, strlen(text) + 1);
}

/* What a profile means, independent of its string ids and addresses in memory. */
static byte_vec serialize_contents(struct arena *arena, const struct profile *profile)
{
    byte_vec bytes = {};
    VEC_EACH (run, profile->runs) {
        append_text(arena, &bytes, profile, run->path);
        VEC_PUSH(arena, bytes, (uint8_t)run_get_class(run));
    }
    VEC_EACH (label, profile->labels) {
        append_text(arena, &bytes, profile, label->value);
        VEC_PUSH(arena, bytes, (uint8_t)label->run);
    }
    VEC_EACH (module, profile->modules)
        append_text(arena, &bytes, profile, module->path);
    APPEND_ITEMS(arena, bytes, profile->run_modules);
    APPEND_ITEMS(arena, bytes, profile->locations);
    APPEND_ITEMS(arena, bytes, profile->stacks);
    APPEND_ITEMS(arena, bytes, profile->contexts);
    APPEND_ITEMS(arena, bytes, profile->samples);
    APPEND_ITEMS(arena, bytes, profile->arcs);
    VEC_EACH (metric, profile->metrics) {
        append_text(arena, &bytes, profile, metric->name);
        append_column(arena, &bytes, profile, &metric->samples);
    }
    append_column(arena, &bytes, profile, &profile->calls);
    return bytes;
}

static void assert_bytes_equal(byte_vec actual, byte_vec expected)
{
    assert_int_not_equal(expected.count, 0);
    assert_int_equal(actual.count, expected.count);
    assert_memory_equal(actual.at, expected.at, expected.count);
}

static void test_merged_shards_equal_one_builder(void **)
{
    for (uint64_t round = 0, seed = 2; round < 100; round++) {
        const struct load_plan plan = {round % 2 ? DIMENSIONS_ALL
                                                 : DIMENSION_STACKS | DIMENSION_THREADS};
        PROFILE_BUILDER(single, plan);
        PROFILE_BUILDER(merged, plan);
        for (uint32_t shard_count = 1 + random_below(&seed, 4); shard_count--;) {
            PROFILE_BUILDER(shard, plan);
            for (uint32_t run_count = random_below(&seed, 3) + !shard_count; run_count--;) {
                uint64_t run_seed = random_bits(&seed);
                add_random_run(&single, run_seed);
                add_random_run(&shard, run_seed);
            }
            builder_merge(&merged, &shard);
        }
        PROFILE(expected);
        PROFILE(actual);
        builder_finish(&single, &expected);
        builder_finish(&merged, &actual);
        SCRATCH(scratch);
        assert_int_equal(actual.run_classes, expected.run_classes);
        assert_bytes_equal(serialize_contents(&scratch, &actual),
                           serialize_contents(&scratch, &expected));
    }
}

/* The bytes of the structure itself, and of its records and strings. */
static byte_vec copy_memory(struct arena *arena, const struct profile *profile)
{
    byte_vec bytes = serialize_contents(arena, profile);
    VEC_APPEND(arena, bytes, (const uint8_t *)profile, sizeof *profile);
    APPEND_ITEMS(arena, bytes, profile->modules);
    APPEND_ITEMS(arena, bytes, profile->functions);
    APPEND_ITEMS(arena, bytes, profile->frames);
    APPEND_ITEMS(arena, bytes, profile->diagnostics);
    APPEND_ITEMS(arena, bytes, profile->symbols.locations);
    APPEND_ITEMS(arena, bytes, profile->symbols.call_sites);
    for (string_id id = 0; id < profile->strings.count; id++)
        append_text(arena, &bytes, profile, id);
    return bytes;
}

/* Calls every function that edits an overlay. */
static void derive_random_profile(const struct profile *base, uint64_t *seed,
                                  struct profile *result)
{
    SCRATCH(scratch);
    PROFILE_OVERLAY(overlay, base);
    overlay_complete_symbols(&overlay);
    for (int i = 0; i < 200; i++) {
        const char *name = arena_printf(&scratch, "f%" PRIu64, random_bits(seed));
        const string_id name_id = overlay_intern_string(&overlay, name);
        assert_int_equal(string_find(&base->strings, bytes_of(name)), NONE);
        uint32_t function = overlay_intern_function(&overlay, (struct function){.name = name_id});
        uint32_t frame = overlay_intern_frame(&overlay, (struct frame){function, 0, 1, NONE});
        const struct location location = {random_bits(seed), .presymbolized_frame = frame};
        uint32_t new_location = overlay_intern_location(&overlay, location);
        assert_int_equal(profile_find_location(base, &location), NONE);
        overlay_intern_stack_node(&overlay, random_below(seed, base->stacks.count), new_location);
        uint32_t old_location = random_below(seed, base->locations.count);
        overlay_set_symbols(&overlay, old_location, frame, 0x1000, 0x1000);
        assert_int_equal(profile_get_symbols(&overlay.profile, old_location)->function, function);
        if (base->arcs.count)
            overlay_set_call_site(&overlay, random_below(seed, base->arcs.count), new_location);
        overlay_add_diagnostic(&overlay, NONE, SEVERITY_WARNING, "%s", name);
        OVERLAY_EDIT(&overlay, modules)[0].file = name_id;
        OVERLAY_EDIT(&overlay, samples)[0].stack = random_below(seed, base->stacks.count);
    }
    overlay_finish(&overlay, result);
    assert_int_equal(result->functions.count, base->functions.count + 200);
}

static void test_overlay_leaves_its_base_unchanged(void **)
{
    for (uint64_t round = 0, seed = 3; round < 20; round++) {
        SCRATCH(scratch);
        FULL_BUILDER(builder);
        for (int run = 0; run < 3; run++)
            add_random_run(&builder, random_bits(&seed));
        PROFILE(base);
        builder_finish(&builder, &base);
        const byte_vec expected_base = copy_memory(&scratch, &base);
        PROFILE(derived);
        derive_random_profile(&base, &seed, &derived);
        const byte_vec expected_derived = copy_memory(&scratch, &derived);
        PROFILE(sibling);
        derive_random_profile(&base, &seed, &sibling);
        PROFILE(derived_twice);
        derive_random_profile(&derived, &seed, &derived_twice);
        assert_bytes_equal(copy_memory(&scratch, &base), expected_base);
        assert_bytes_equal(copy_memory(&scratch, &derived), expected_derived);
    }
}

static void test_demangling(void **)
{
    static const struct {
        const char *symbol, *with_parameters, *without_parameters;
    } cases[] = {
        {"main", "main", "main"},
        {"_Zinvalid", "_Zinvalid", "_Zinvalid"},
        {"_ZN5shape4areaEi@plt", "shape::area(int)@plt", "shape::area@plt"},
        {"_ZN4core3ptr13drop$LT$T$GT$17h0123456789abcdefE", "core::ptr::drop<T>",
         "core::ptr::drop<T>"},
        {"_RNvCs1234_7mycrate3run", "mycrate::run", "mycrate::run"},
    };
    SCRATCH(scratch);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_string_equal(demangle_symbol(&scratch, cases[i].symbol, true),
                            cases[i].with_parameters);
        assert_string_equal(demangle_symbol(&scratch, cases[i].symbol, false),
                            cases[i].without_parameters);
    }
    /* Substitutions expand this name to 40 kB. */
    const char *type = memset(NEW(&scratch, char, 201), 'T', 200);
    const char *symbol = JOIN(&scratch, "_Z1f200", type), *expected = JOIN(&scratch, "f(", type);
    for (int i = 0; i < 200; i++) {
        symbol = JOIN(&scratch, symbol, "S_");
        expected = JOIN(&scratch, expected, ", ", type);
    }
    assert_string_equal(demangle_symbol(&scratch, symbol, true), JOIN(&scratch, expected, ")"));
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stack_interning_matches_linear_search),
        cmocka_unit_test(test_merged_shards_equal_one_builder),
        cmocka_unit_test(test_overlay_leaves_its_base_unchanged),
        cmocka_unit_test(test_demangling),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
