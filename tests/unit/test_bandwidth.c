#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "agg/analysis/bandwidth.h"
#include "jm/error.h"

#define assert_near(value, expected)                                           \
    assert_true(fabs((value) - (expected)) < 1e-6)

/* A socket's meter, with its running sum at 0, 10 and 20 s. */
static struct charge_meter meter(struct charge_point points[3],
                                 enum jm_meter_kind kind, int32_t socket,
                                 double halfway, double total)
{
    points[0] = (struct charge_point){0, 0, 0};
    points[1] = (struct charge_point){10, halfway, 10};
    points[2] = (struct charge_point){20, total, 20};
    return (struct charge_meter){
        .row = {.kind = kind,
                .index = socket,
                .channel = JM_NONE,
                .total = total,
                .job_bytes = NAN},
        .points = {.items = points, .count = 3},
    };
}

static struct bandwidth_task task(int32_t package, double start_s, double end_s,
                                  double fill_bytes)
{
    return (struct bandwidth_task){.package = package,
                                   .start_time_s = start_s,
                                   .end_time_s = end_s,
                                   .step_start_time_s = start_s,
                                   .step_end_time_s = end_s,
                                   .fill_bytes = fill_bytes,
                                   .mbm_bytes = NAN};
}

#define SHARE(meters, tasks)                                                   \
    assert_int_equal(                                                          \
        bandwidth_share(meters, JM_COUNT(meters), tasks, JM_COUNT(tasks)), 0)

static void reads_that_no_rank_made_are_not_the_jobs(void **state)
{
    struct charge_point points[2][3];
    struct charge_meter meters[] = {
        meter(points[0], JM_METER_READ_BYTES, 0, 500, 1000),
        meter(points[1], JM_METER_WRITE_BYTES, 0, 250, 500)};
    struct bandwidth_task tasks[] = {task(0, 0, 20, 100), task(0, 0, 20, 300)};

    SHARE(meters, tasks);
    assert_near(tasks[0].bytes, 150);
    assert_near(tasks[1].bytes, 450);
    assert_int_equal(tasks[0].method, REPORT_BANDWIDTH_SOCKET_SHARE);
    assert_int_equal(tasks[0].quality, JM_QUALITY_ESTIMATED);
    assert_near(meters[0].row.job_bytes, 400);
    assert_near(meters[1].row.job_bytes, 200);
    assert_near(bandwidth_of_fills(&tasks[1], 30), 45);
    assert_near(bandwidth_of_fills(&tasks[1], 1e9), 450);
}

static void each_step_has_the_writes_of_its_own_time(void **state)
{
    struct charge_point points[2][3];
    struct charge_meter meters[] = {
        meter(points[0], JM_METER_READ_BYTES, 0, 100, 200),
        meter(points[1], JM_METER_WRITE_BYTES, 0, 0, 100)};
    struct bandwidth_task tasks[] = {task(0, 1, 10, 100), task(0, 11, 19, 100)};

    SHARE(meters, tasks);
    assert_near(tasks[0].bytes, 100);
    assert_near(tasks[1].bytes, 200);
}

static void a_merged_meter_is_the_jobs_if_its_fills_explain_it(void **state)
{
    struct charge_point points[2][3];
    struct charge_meter meters[] = {
        meter(points[0], JM_METER_BYTES, 0, 90, 180),
        meter(points[1], JM_METER_BYTES, 1, 500, 1000)};
    struct bandwidth_task tasks[] = {task(0, 0, 20, 100), task(1, 0, 20, 100)};

    SHARE(meters, tasks);
    assert_near(tasks[0].bytes, 180);
    assert_near(tasks[1].bytes, 140);
    assert_near(meters[1].row.job_bytes, 140);
}

static void remote_memory_and_unbound_ranks_pool_the_sockets(void **state)
{
    for (int32_t package = JM_NONE; package <= 0; package++) {
        struct charge_point points[2][3];
        struct charge_meter meters[] = {
            meter(points[0], JM_METER_BYTES, 0, 10, 20),
            meter(points[1], JM_METER_BYTES, 1, 50, 100)};
        struct bandwidth_task tasks[] = {task(package, 0, 20, 100)};

        SHARE(meters, tasks);
        assert_near(tasks[0].bytes, 120);
        assert_near(meters[1].row.job_bytes, 100);
    }
}

static void each_rank_takes_the_best_method_that_it_has(void **state)
{
    struct charge_point points[3];
    struct charge_meter meters[] = {meter(points, JM_METER_BYTES, 0, 0, NAN)};
    struct bandwidth_task tasks[] = {task(0, 0, 20, 10), task(0, 0, 20, 10),
                                     task(0, 0, 20, NAN)};

    tasks[0].mbm_bytes = 25;
    SHARE(meters, tasks);
    assert_near(tasks[0].bytes, 25);
    assert_int_equal(tasks[0].quality, JM_QUALITY_MEASURED);
    assert_near(tasks[1].bytes, 10);
    assert_int_equal(tasks[1].method, REPORT_BANDWIDTH_CORE_EVENTS);
    assert_true(isnan(tasks[2].bytes));
    assert_int_equal(tasks[2].quality, JM_QUALITY_MISSING);
}

static void a_socket_figure_alone_gives_no_rank_a_zero(void **state)
{
    struct charge_point points[3];
    struct charge_meter meters[] = {meter(points, JM_METER_BYTES, 0, 50, 100)};
    struct bandwidth_task tasks[] = {task(0, 0, 20, NAN), task(0, 0, 20, NAN)};

    SHARE(meters, tasks);
    assert_true(isnan(tasks[0].bytes) && isnan(tasks[1].bytes));
    assert_true(isnan(meters[0].row.job_bytes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_that_no_rank_made_are_not_the_jobs),
        cmocka_unit_test(each_step_has_the_writes_of_its_own_time),
        cmocka_unit_test(a_merged_meter_is_the_jobs_if_its_fills_explain_it),
        cmocka_unit_test(remote_memory_and_unbound_ranks_pool_the_sockets),
        cmocka_unit_test(each_rank_takes_the_best_method_that_it_has),
        cmocka_unit_test(a_socket_figure_alone_gives_no_rank_a_zero),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
