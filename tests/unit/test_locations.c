/* Locations, with the answers that a job's user can forge. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "spank/collector/profile/address_space.h"

static uint32_t add_file(struct locations *locations)
{
    return locations_add_file(
        locations, &(struct symbols_file){.inode = 7, .path = "/bin/solver"});
}

static void answer(struct records *answers, uint32_t number, uint64_t start,
                   uint64_t end)
{
    struct symbols_answer one = {.number = number, .start = start, .end = end};

    memset(&one.name, 'x', sizeof(one.name));
    records_add_bytes(answers, &one, sizeof(one));
}

static void test_a_name_joins_the_offsets_of_its_function(void **state)
{
    struct locations *locations = locations_create();
    uint32_t file = add_file(locations);
    uint32_t first = locations_of_function(locations, file, 110, 1);
    uint32_t second = locations_of_function(locations, file, 120, 1);
    struct records answers = {0}, log = {0};

    assert_int_not_equal(first, second);
    answer(&answers, first, 100, 200);
    answer(&answers, second, 100, 200);
    locations_take_answers(locations, 2, &answers, &log);
    assert_int_equal(locations_canonical(locations, second), first);
    assert_int_equal(locations_of_function(locations, file, 199, 1), first);
    assert_int_equal(locations_unnamed_count(locations), 0);
    assert_int_not_equal(locations_of_function(locations, file, 200, 1), first);
    assert_int_not_equal(locations_of_line(locations, file, 110, 1), first);
    records_release(&answers);
    records_release(&log);
    locations_destroy(locations);
}

static void test_forged_answers_change_nothing(void **state)
{
    struct locations *locations = locations_create();
    uint32_t file = add_file(locations);
    uint32_t known = locations_of_function(locations, file, 110, 1);
    struct records answers = {0}, log = {0};

    answer(&answers, LOCATION_KERNEL, 0, UINT64_MAX);
    answer(&answers, UINT32_MAX, 0, UINT64_MAX);
    answer(&answers, known, 300, 200);
    answer(&answers, known, 0, UINT64_MAX);
    records_add_bytes(&answers, "cut", 3);
    locations_take_answers(locations, 1, &answers, &log);
    assert_in_range(log.size, 1, 2 * sizeof(struct symbols_name));
    assert_int_not_equal(locations_of_function(locations, file, 111, 1), known);
    records_release(&answers);
    records_release(&log);
    locations_destroy(locations);
}

static void test_the_table_is_bounded(void **state)
{
    struct locations *locations = locations_create();
    uint32_t file = add_file(locations), last = 1;

    for (uint64_t offset = 0; offset < 70000; offset++)
        last = locations_of_function(locations, file, offset, 1);
    assert_int_equal(last, LOCATION_UNKNOWN);
    locations_destroy(locations);
}

static void test_a_mapping_replaces_only_what_it_overlaps(void **state)
{
    union {
        struct ring_map map;
        char room[sizeof(struct ring_map) + 16];
    } given = {.map = {.start = 1000, .size = 3000, .offset = 50, .inode = 1}};
    struct locations *locations = locations_create();
    struct address_space space = {0};

    snprintf(given.room + sizeof(given.map), 16, "/libmpi.so.40");
    address_space_map(&space, locations, 1, &given.map);
    given.map.start = 2000;
    given.map.size = 1000;
    snprintf(given.room + sizeof(given.map), 16, "/solver");
    address_space_map(&space, locations, 1, &given.map);
    assert_int_equal(address_space_find(&space, 1999)->kind, LIBRARY_MPI);
    assert_int_equal(address_space_find(&space, 2000)->kind, LIBRARY_OTHER);
    assert_int_equal(mapping_offset(address_space_find(&space, 3000), 3000),
                     2050);
    assert_null(address_space_find(&space, 4000));
    address_space_release(&space);
    locations_destroy(locations);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_name_joins_the_offsets_of_its_function),
        cmocka_unit_test(test_forged_answers_change_nothing),
        cmocka_unit_test(test_the_table_is_bounded),
        cmocka_unit_test(test_a_mapping_replaces_only_what_it_overlaps),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
