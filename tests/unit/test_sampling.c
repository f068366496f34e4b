#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/series.h"

static void a_month_fits_evenly_in_a_series(void **state)
{
    const int month_s = 30 * 86400;
    struct series series;

    assert_int_equal(series_init(&series, 2, 128), 0);
    for (int time_s = 0; time_s <= month_s; time_s++)
        series_add(&series, time_s, 0)[1] = 3.0 * time_s;
    assert_in_range(series.count, 64, 128);
    assert_float_equal(series_point(&series, 0)[0], 0, 0);
    assert_float_equal(series_point(&series, series.count - 1)[1],
                       3.0 * month_s, 0);
    for (size_t i = 1; i < series.count; i++)
        assert_in_range(series_point(&series, i)[0]
                            - series_point(&series, i - 1)[0],
                        1, month_s / 48);
    series_release(&series);
}

static void a_close_point_replaces_the_latest(void **state)
{
    struct series series;

    assert_int_equal(series_init(&series, 1, 8), 0);
    series_add(&series, 0, 0);
    series_add(&series, 1, 0);
    series_add(&series, 1.01, 0.1);
    assert_int_equal(series.count, 2);
    assert_float_equal(series_point(&series, 1)[0], 1.01, 1e-6);
    series_release(&series);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_month_fits_evenly_in_a_series),
        cmocka_unit_test(a_close_point_replaces_the_latest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
