/* Counters that wrap or go wrong. The URLs are reports of such faults. */
#include <math.h>
#include <stdlib.h>

#include "tests/unit/fake_node.h"

#define ZONE "intel-rapl:0"
#define ENERGY_FILE "sys/class/powercap/" ZONE "/energy_uj"
#define RANGE_UJ UINT64_C(262143328850)
#define J UINT64_C(1000000)

static void start_at(uint64_t range_uj, uint64_t energy_uj)
{
    put_zone(ZONE, "package-0", range_uj);
    put_energy(ZONE, energy_uj);
    node_start();
}

static void read_at(double time_s, uint64_t energy_uj)
{
    put_energy(ZONE, energy_uj);
    node_read(time_s);
}

/* At 100 W, from `energy_j` at the first time. */
static void run(int first_s, int last_s, uint64_t energy_j)
{
    for (int time_s = first_s; time_s <= last_s; time_s++, energy_j += 100)
        read_at(time_s, energy_j * J);
}

static void assert_package(double total_j, double measured_s)
{
    assert_near(energy(JM_DOMAIN_PACKAGE, 0).total, total_j);
    assert_near(energy(JM_DOMAIN_PACKAGE, 0).measured_s, measured_s);
}

/* https://github.com/mlco2/codecarbon/issues/322
 * https://github.com/sustainable-computing-io/kepler/pull/53
 */
static void a_wrap_is_added(void **state)
{
    start_at(RANGE_UJ, 261439421273);
    read_at(1, 708461094);
    assert_package(1412.368671, 1);
    node_reset();
    start_at(RANGE_UJ, 262100000000);
    read_at(1, 5000000);
    assert_package(48.32885, 1);
    assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
}

/* https://github.com/RRZE-HPC/likwid/issues/646 */
static void polls_see_every_wrap_between_two_reads(void **state)
{
    const double total_j = 292955.1, end_s = 1795.02;
    double time_s = 0;

    start_at(RANGE_UJ, 0);
    while ((time_s += meters_poll_s(node.meters)) < end_s) {
        put_energy(ZONE, (uint64_t)(total_j * time_s / end_s * J) % RANGE_UJ);
        meters_poll(node.meters, time_s);
    }
    read_at(end_s, (uint64_t)(total_j * J) % RANGE_UJ);
    assert_package(total_j, end_s);
}

static void irregular_jumps_add_up_whatever_the_range(void **state)
{
    static const uint64_t ranges_j[] = {2000, 10000, 65712, 262143};
    unsigned seed = 1;

    for (size_t i = 0; i < JM_COUNT(ranges_j); i++) {
        double power_w = 10, energy_j = 0, shown_j = 0, time_s = 0;

        start_at(ranges_j[i] * J, 0);
        for (int poll = 0; poll < 300; poll++) {
            double step_s = fmin(meters_poll_s(node.meters), 1);

            time_s += step_s;
            energy_j += power_w * step_s;
            if (rand_r(&seed) % 3 == 0 || energy_j - shown_j > 1000)
                shown_j = energy_j;
            if (rand_r(&seed) % 10 == 0)
                power_w = 500 + rand_r(&seed) % 4000;
            read_at(time_s, (uint64_t)(shown_j * J) % (ranges_j[i] * J));
        }
        assert_package(shown_j, time_s);
        assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
        node_reset();
    }
}

/* https://github.com/mlco2/codecarbon/issues/1309 */
static void a_fall_without_a_range_is_unknown(void **state)
{
    start_at(0, 4000000000);
    read_at(1, 10000);
    assert_int_equal(energy(JM_DOMAIN_PACKAGE, 0).quality, JM_QUALITY_MISSING);
    assert_note(JM_TOPIC_ENERGY, "package 0 ran backwards", "left out");
    read_at(2, 2010000);
    assert_package(2, 1);
}

static void a_step_back_is_no_wrap(void **state)
{
    start_at(RANGE_UJ, 9000 * J);
    run(1, 3, 9100);
    run(4, 6, 8000);
    assert_package(500, 5);
    assert_note(JM_TOPIC_ENERGY, "ran backwards", "left out");
}

static void a_leap_is_left_out(void **state)
{
    start_at(RANGE_UJ, 0);
    run(1, 3, 100);
    run(4, 60, 100000);
    assert_package(5900, 59);
    assert_note(JM_TOPIC_ENERGY, "impossible", "left out");
}

static void a_glitch_loses_nothing(void **state)
{
    static const uint64_t glitches[] = {0, 200000 * J, RANGE_UJ + 1,
                                        UINT64_MAX};

    for (size_t i = 0; i < JM_COUNT(glitches); i++) {
        start_at(RANGE_UJ, 9000 * J);
        run(1, 3, 9100);
        read_at(4, glitches[i]);
        run(5, 6, 9500);
        assert_package(600, 6);
        assert_int_equal(count_notes(JM_TOPIC_ENERGY), 1);
        node_reset();
    }
}

static void a_still_counter_is_missing_until_it_moves(void **state)
{
    start_at(RANGE_UJ, 5 * J);
    node_read(1);
    assert_true(isnan(energy(JM_DOMAIN_PACKAGE, 0).total));
    assert_note(JM_TOPIC_ENERGY, "powercap counter of package 0 is stuck", "");
    read_at(2, 205 * J);
    assert_package(200, 2);
    assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
}

static void stall(void)
{
    start_at(RANGE_UJ, 0);
    run(1, 4, 100);
    for (int time_s = 5; time_s <= 20; time_s++)
        node_read(time_s);
    assert_package(400, 4);
    assert_note(JM_TOPIC_ENERGY, "got stuck", "left out");
}

static void time_spent_stuck_is_not_measured(void **state)
{
    stall();
    run(21, 22, 500);
    assert_package(600, 6);
    assert_note(JM_TOPIC_ENERGY, "got stuck", "left out");
    node_reset();
    start_at(RANGE_UJ, 0);
    node_read(100);
    run(101, 102, 100);
    assert_package(200, 2);
    assert_note(JM_TOPIC_ENERGY, "got stuck", "left out");
}

static void a_counter_that_catches_up_was_only_late(void **state)
{
    stall();
    read_at(21, 2100 * J);
    assert_package(2100, 21);
    assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
}

static void a_counter_may_vanish_and_return(void **state)
{
    start_at(RANGE_UJ, 0);
    run(1, 3, 100);
    put(NULL, ENERGY_FILE);
    node_read(4);
    assert_package(300, 3);
    assert_note(JM_TOPIC_ENERGY, "vanished", "left out");
    run(5, 5, 500);
    assert_package(500, 5);
    assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
}

static void an_empty_file_is_no_fault(void **state)
{
    start_at(RANGE_UJ, 0);
    run(1, 3, 100);
    put("", ENERGY_FILE);
    node_read(4);
    assert_package(300, 3);
    assert_int_equal(count_notes(JM_TOPIC_ENERGY), 0);
}

static void a_gap_that_could_hide_a_wrap_is_left_out(void **state)
{
    start_at(RANGE_UJ, 0);
    run(1, 3, 100);
    run(3000, 3001, 37857);
    assert_package(400, 4);
    assert_note(JM_TOPIC_ENERGY, "may have wrapped", "left out");
}

static void a_package_lacking_a_die_has_no_total(void **state)
{
    put_zone("intel-rapl:1", "package-0-die-1", RANGE_UJ);
    start_at(RANGE_UJ, 0);
    put_energy("intel-rapl:1", 50 * J);
    run(1, 1, 100);
    put(NULL, "sys/class/powercap/intel-rapl:1/energy_uj");
    run(2, 9, 200);
    assert_package(150, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        node_test(a_wrap_is_added),
        node_test(polls_see_every_wrap_between_two_reads),
        node_test(irregular_jumps_add_up_whatever_the_range),
        node_test(a_fall_without_a_range_is_unknown),
        node_test(a_step_back_is_no_wrap),
        node_test(a_leap_is_left_out),
        node_test(a_glitch_loses_nothing),
        node_test(a_still_counter_is_missing_until_it_moves),
        node_test(time_spent_stuck_is_not_measured),
        node_test(a_counter_that_catches_up_was_only_late),
        node_test(a_counter_may_vanish_and_return),
        node_test(an_empty_file_is_no_fault),
        node_test(a_gap_that_could_hide_a_wrap_is_left_out),
        node_test(a_package_lacking_a_die_has_no_total),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
