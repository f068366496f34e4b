/* The accounting row of a job that has too many ranks to read. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "agg/site/archive/row.h"

static void a_row_without_ranks_has_the_same_bill(void **state)
{
    struct jm_error error;
    json_t *whole = row_parse_report(SAMPLE_PATH, SIZE_MAX, &error);
    json_t *brief = row_parse_report(SAMPLE_PATH, 1, &error);
    json_t *job = json_object_get(whole, "job");

    (void)state;
    assert_non_null(whole);
    assert_null(json_object_get(whole, "lacks_findings"));
    assert_non_null(json_object_get(brief, "lacks_findings"));
    assert_true(row_number(brief, "energy_j") > 0);
    assert_int_equal(json_object_del(job, "efficiency"), 0);
    json_object_del(job, "hung");
    json_object_del(job, "wasted_j");
    json_object_del(job, "wasted_core_hours");
    assert_true(json_equal(job, json_object_get(brief, "job")));
    assert_int_equal(json_array_size(json_object_get(brief, "nodes")),
                     row_integer(whole, "nodes"));
    json_decref(whole);
    json_decref(brief);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_without_ranks_has_the_same_bill),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
