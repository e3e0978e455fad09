#include "address_space.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ADDRESSES = 200, SPACES = 4 };

/* What each address means: its module, or 0, and its offset there. */
struct model {
    uint32_t module[ADDRESSES];
    uint64_t offset[ADDRESSES];
};

static void check(const struct address_space *space, const struct model *model)
{
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const struct mapping *mapping = address_space_find(space, address);
        assert_int_equal(mapping ? mapping->module : 0, model->module[address]);
        if (mapping)
            assert_int_equal(address - mapping->start + mapping->offset, model->offset[address]);
    }
}

static void test_random_mappings_and_forks_agree_with_an_array(void **)
{
    SCRATCH(arena);
    struct locator locator = locator_create(&arena, nullptr);
    struct address_space spaces[SPACES] = {};
    struct model *models = NEW(&arena, struct model, SPACES);
    unsigned seed = 1;
    for (uint32_t step = 1; step <= 3000; step++) {
        int which = rand_r(&seed) % SPACES, parent = rand_r(&seed) % (8 * SPACES);
        if (parent < SPACES) {
            spaces[which] = address_space_copy(&spaces[parent]);
            models[which] = models[parent];
        }
        uint64_t start = (uint64_t)rand_r(&seed) % ADDRESSES, size = (uint64_t)rand_r(&seed) % 30;
        struct mapping mapping = {start, MIN(start + size, ADDRESSES), 1000 * step, step};
        address_space_add(&locator, &spaces[which], mapping);
        for (uint64_t address = start; address < mapping.end; address++) {
            models[which].module[address] = step;
            models[which].offset[address] = address - start + mapping.offset;
        }
        for (int i = 0; i < SPACES; i++)
            check(&spaces[i], &models[i]);
    }
}

static void test_a_location_follows_a_new_mapping(void **)
{
    PROFILE_BUILDER(builder, (struct load_plan){DIMENSIONS_ALL});
    SCRATCH(arena);
    struct locator locator = locator_create(&arena, &builder);
    struct address_space space = {};
    for (uint32_t module = 0; module < 3; module++) {
        address_space_add(&locator, &space, (struct mapping){0x1000, 0x2000, 0x40, module});
        uint32_t id = address_space_locate(&locator, &space, 0x1008, LOCATION_CODE);
        assert_int_equal(builder.profile.locations.at[id].module, module);
        assert_int_equal(builder.profile.locations.at[id].address, 0x48);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_mappings_and_forks_agree_with_an_array),
        cmocka_unit_test(test_a_location_follows_a_new_mapping),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
