#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#include "jm/error.h"
#include "spank/collector/billing/split.h"

#define TICK_S 0.01
#define JOBS 3
#define PACKAGES 2
#define ROUNDS 2000
#define EPSILON 1e-6

static double job_j(const struct split_meter *meter)
{
    return meter->joules - meter->idle_j - meter->others_j;
}

static void idle_goes_by_cpus_and_the_rest_by_time_on_the_package(void **state)
{
    struct split_package packages[] = {
        {0, .busy_s = 4, .allowed_busy_s = 1, 4, 1},
        {1, .busy_s = 0, .cpu_count = 4},
    };
    struct split_meter meters[] = {{JM_DOMAIN_PACKAGE, 0, .joules = 200},
                                   {JM_DOMAIN_PACKAGE, 1, .joules = 50},
                                   {JM_DOMAIN_DRAM, 0, .joules = 20},
                                   {JM_DOMAIN_GPU, 0, .joules = 300}};
    struct split split = {packages, 2, meters, 4, 100, 0.125};

    split_place_job(&split, 1);
    split_energy(&split);
    assert_float_equal(job_j(&meters[0]), 40 / 8.0 + 160 / 4.0, 1e-3);
    assert_float_equal(meters[0].others_j, 120, 1e-3);
    assert_float_equal(job_j(&meters[1]), 40 / 8.0, 1e-3);
    assert_float_equal(meters[1].idle_j, 45, 1e-3);
    assert_float_equal(job_j(&meters[2]), 20 / 8.0, 1e-3);
    assert_float_equal(job_j(&meters[3]), 300, 1e-3);
}

static void gpus_are_left_out_of_a_node_meter(void **state)
{
    struct split_package package = {0, .busy_s = 4, .cpu_count = 4};
    struct split_meter meters[] = {{JM_DOMAIN_NODE, 0, .joules = 500},
                                   {JM_DOMAIN_GPU, 0, .joules = 300}};
    struct split split = {&package, 1, meters, 2, 100, 0.5};

    split_place_job(&split, 1);
    split_energy(&split);
    assert_float_equal(job_j(&meters[0]), 300 + 50 + 25, 1e-3);
}

static void a_narrow_binding_hides_no_time(void **state)
{
    struct split_package packages[] = {
        {0, .busy_s = 1, .allowed_busy_s = 1, 1, 1},
        {1, .busy_s = 4, .cpu_count = 4},
    };
    struct split split = {packages, 2};

    split_place_job(&split, 4);
    assert_float_equal(packages[0].job_s, 1, 1e-3);
    assert_float_equal(packages[1].job_s, 3, 1e-3);
}

/* Each job has one CPU of each package, whose time /proc/stat rounds down. */
static void charge_job(struct split split, double used_s[JOBS][PACKAGES],
                       int job)
{
    struct split_package packages[PACKAGES] = {{0}};
    double job_s = 0;

    for (int p = 0; p < PACKAGES; p++) {
        packages[p] = (struct split_package){p, .error_s = JOBS * TICK_S,
                                             .cpu_count = JOBS, 1};
        for (int j = 0; j < JOBS; j++) {
            double ticked_s = (int)(used_s[j][p] / TICK_S) * TICK_S;

            packages[p].busy_s += ticked_s;
            packages[p].allowed_busy_s +=
                j == job && ticked_s > 0 ? ticked_s + TICK_S : 0;
        }
        job_s += used_s[job][p];
    }
    split.packages = packages;
    split.package_count = PACKAGES;
    split_place_job(&split, job_s);
    assert_float_equal(packages[0].job_s + packages[1].job_s, job_s, EPSILON);
    split_energy(&split);
}

static void jobs_together_never_exceed_a_meter(void **state)
{
    unsigned short seed[3] = {1, 2, 3};

    for (int round = 0; round < ROUNDS; round++) {
        struct split_meter meters[] = {
            {JM_DOMAIN_PACKAGE, 0, 200 * erand48(seed)},
            {JM_DOMAIN_PACKAGE, 1, 200 * erand48(seed)},
            {JM_DOMAIN_DRAM, 0, 30 * erand48(seed)},
            {JM_DOMAIN_NODE, 0, round % 2 * 600 * erand48(seed)}};
        struct split split = {.meters = meters,
                              JM_COUNT(meters),
                              round % 3 * 150 * erand48(seed),
                              1.0 / JOBS};
        double used_s[JOBS][PACKAGES], sums_j[JM_COUNT(meters)] = {0};

        for (int i = 0; i < JOBS * PACKAGES; i++)
            used_s[i / PACKAGES][i % PACKAGES] =
                erand48(seed) < 0.3 ? 0 : 0.05 + erand48(seed);
        for (int job = 0; job < JOBS; job++) {
            charge_job(split, used_s, job);
            for (size_t i = 0; i < JM_COUNT(meters); i++) {
                assert_true(meters[i].idle_j >= 0 && meters[i].others_j >= 0);
                assert_true(job_j(&meters[i]) >= -EPSILON);
                sums_j[i] += job_j(&meters[i]);
            }
        }
        for (size_t i = 0; i < JM_COUNT(meters); i++)
            assert_true(sums_j[i] <= meters[i].joules + EPSILON);
    }
}

/* One busy CPU of four, on a node that uses 100 J at rest and 50 J for that
 * CPU.
 */
static struct split_meter charge_one_cpu(double node_idle_j,
                                         struct split_terms terms)
{
    struct split_package package = {0, .busy_s = 1, .allowed_busy_s = 1, 4, 1};
    struct split_meter meter = {JM_DOMAIN_PACKAGE, 0, .joules = 150};
    struct split split = {&package, 1, &meter, 1, node_idle_j, 0.25};

    split_place_job(&split, 1);
    split_charge(&split, terms);
    return meter;
}

static void each_policy_knows_what_the_other_would_charge(void **state)
{
    struct split_meter node =
        charge_one_cpu(100, (struct split_terms){.is_alone = true});
    struct split_meter share = charge_one_cpu(
        100, (struct split_terms){.is_alone = true, .charges_share = true});
    struct split_meter beside =
        charge_one_cpu(100, (struct split_terms){.charges_share = true});
    struct split_meter by_cpus = charge_one_cpu(
        0, (struct split_terms){.is_alone = true, .charges_share = true});

    assert_float_equal(job_j(&node), 150, 1e-3);
    assert_float_equal(job_j(&share), 25 + 50, 1e-3);
    assert_float_equal(job_j(&beside), job_j(&share), 1e-3);
    assert_float_equal(node.saving_j, 75, 1e-3);
    assert_float_equal(share.saving_j, 75, 1e-3);
    assert_float_equal(beside.saving_j, 0, 1e-3);
    assert_float_equal(job_j(&by_cpus), 150 / 4.0, 1e-3);
}

static void a_stopped_job_pays_nothing_but_knows_what_it_would(void **state)
{
    struct split_meter meter =
        charge_one_cpu(100, (struct split_terms){.is_stopped = true});

    assert_float_equal(job_j(&meter), 0, 1e-3);
    assert_float_equal(meter.others_j, 150, 1e-3);
    assert_float_equal(meter.stopped_j, 75, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_goes_by_cpus_and_the_rest_by_time_on_the_package),
        cmocka_unit_test(gpus_are_left_out_of_a_node_meter),
        cmocka_unit_test(a_narrow_binding_hides_no_time),
        cmocka_unit_test(each_policy_knows_what_the_other_would_charge),
        cmocka_unit_test(a_stopped_job_pays_nothing_but_knows_what_it_would),
        cmocka_unit_test(jobs_together_never_exceed_a_meter),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
