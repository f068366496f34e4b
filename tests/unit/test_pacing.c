#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "spank/collector/measure/pacing.h"

static double gap_after_s(double cost_s, double job_age_s)
{
    struct jm_sampler sampler = {
        .start_time_s = 1000, .end_time_s = 1000 + job_age_s, .interval_s = 1};
    struct pacing pacing = {0};

    pacing_plan(&pacing, cost_s, &sampler, (struct step_list){0});
    return pacing.next_time_s - pacing.last_time_s;
}

static void a_costly_checkpoint_is_held_to_its_share(void **state)
{
    assert_float_equal(gap_after_s(0.003, 100), 10, 0.001);
}

static void no_checkpoint_is_put_off_by_more_than_the_age(void **state)
{
    assert_float_equal(gap_after_s(0.003, 0.5), 1, 0.001);
    assert_float_equal(gap_after_s(0.003, 4), 4, 0.001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_costly_checkpoint_is_held_to_its_share),
        cmocka_unit_test(no_checkpoint_is_put_off_by_more_than_the_age),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
