/* Files of rates as they are really saved, and rates applied to a job's power.
 */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

#include "agg/rates/rate_file.h"

#define HOUR_S 3600.0
#define MIDNIGHT_S 1768431600.0 /* 2026-01-15T00:00 in central Europe */
#define AUTUMN_S 1792886400.0   /* 2026-10-25, when it is first 02:00 there */
#define SPRING_S 1774742400.0   /* 2026-03-29T01:00 there */

static struct rate_table table;
static struct jm_error error;

static int read_text(const char *text, enum rate_kind kind)
{
    int fd = memfd_create("rates", 0), result;
    char path[64];

    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    rate_table_release(&table);
    table = (struct rate_table){0};
    result = rate_file_read(&table, path, kind, &error);
    close(fd);
    return result;
}

static void read_well(const char *text, enum rate_kind kind)
{
    if (read_text(text, kind) < 0)
        fail_msg("%s\n%s", text, error.text);
}

static double mean(double base_s, double from_h, double to_h)
{
    return rate_table_mean(&table, NULL, 0, base_s + from_h * HOUR_S,
                           base_s + to_h * HOUR_S);
}

static void assert_near(double got, double right, const char *what)
{
    if (!(fabs(got - right) < 1e-9))
        fail_msg("%s\ngives %g, not %g", what, got, right);
}

static void every_form_gives_the_same_prices(void **state)
{
    static const char *const forms[] = {
        "2026-01-15 00:00,0.25\n2026-01-15 01:00,-0.05\n",
        "\ufeffPrices\r\n\r\nTime;Price (EUR/MWh)\r\n15.01.2026 00:00;250,0\r\n"
        "15.01.2026 01:00;-50\r\nTotal;200\r\n",
        "Datum\tvon\tbis\tct/kWh\n15.01.26\t00:00\t01:00\t25\n"
        "15.01.26\t01:00\t02:00\t\u22125\n",
        "time,price\n\"1/15/2026 1:00 AM\",\"-0,05\"\n1/15/2026 12:00 "
        "AM,\"0,25\"",
        "Time (UTC),Volume,€/MWh\n2026-01-14 23:00,7,250\n2026-01-15 "
        "00:00,8,-50",
        "2026-01-14T18:00:00-05:00,25 ct\n2026-01-15T00:00:00.000Z,-5 ct\n",
        "time,EUR/MWh\n[h],[x]\n2026-01-15 00:00,250\n2026-01-15 01:00,-50\n",
        "Time (UTC),Load,Price (EUR/MWh)\n,MW,-\n2026-01-14 23:00,7,250\n"
        "2026-01-15 00:00,8,-50\n",
        "Saved at 09:00 UTC\ntime,EUR/MWh\n2026-01-15 00:00,250\n"
        "2026-01-15 01:00,-50\n",
        "1768431600,0.25\n1768435200,-0.05\n1768435200,-0.05\n",
        "\"MTU (CET/CEST)\",\"Price [EUR/MWh]\",\"Currency\"\n"
        "\"15.01.2026 00:00 - 15.01.2026 01:00\",\"250.00\",\"EUR\"\n"
        "\"15.01.2026 01:00 - 15.01.2026 02:00\",\"-50.00\",\"EUR\"\n",
        "day;hour;rate\n15 Jan 2026;00:00-01:00;0,25\n15 Jan "
        "2026;01:00-02:00;-,05",
    };

    (void)state;
    for (size_t i = 0; i < JM_COUNT(forms); i++) {
        read_well(forms[i], RATE_PRICE);
        assert_near(mean(MIDNIGHT_S, 0, 1), 0.25, forms[i]);
        assert_near(mean(MIDNIGHT_S, 0.5, 2), 0.05, forms[i]);
    }
    read_well(forms[1], RATE_PRICE);
    assert_string_equal(table.currency, "EUR");
}

static void one_file_may_have_both_rates(void **state)
{
    const char *text = "time,EUR/MWh,gCO2eq/kWh\n2026-01-15,\"1,200.5\",380\n";

    (void)state;
    read_well(text, RATE_CARBON);
    assert_near(mean(MIDNIGHT_S, 0, 9000), 0.38, text);
    read_well(text, RATE_PRICE);
    assert_near(mean(MIDNIGHT_S, 0, 9000), 1.2005, text);
}

static void summer_time_repeats_and_skips_an_hour(void **state)
{
    (void)state;
    read_well("2026-10-25 01:00,1\n2026-10-25 02:00,2\n2026-10-25 02:00,3\n"
              "2026-10-25 03:00,4\n",
              RATE_PRICE);
    for (int hour = -1; hour < 3; hour++)
        assert_near(mean(AUTUMN_S, hour, hour + 1), hour + 2, "autumn");
    read_well("2026-03-29 01:00,1\n2026-03-29 02:00,\n2026-03-29 03:00,3\n",
              RATE_PRICE);
    assert_near(mean(SPRING_S, 0, 2), 2, "spring");
}

static void a_gap_is_missing(void **state)
{
    (void)state;
    read_well("2026-01-15 00:00,1\n2026-01-15 01:00,n/a\n2026-01-15 02:00,2\n"
              "2026-01-15 03:00,4\n2026-01-15 06:00,1\n",
              RATE_PRICE);
    assert_near(mean(MIDNIGHT_S, 2, 4), 3, "between the gaps");
    assert_near(mean(MIDNIGHT_S, 6, 7), 1, "the last row");
    assert_true(isnan(mean(MIDNIGHT_S, -0.1, 0.5)));
    assert_true(isnan(mean(MIDNIGHT_S, 0, 3)));
    assert_true(isnan(mean(MIDNIGHT_S, 3.5, 4.1)));
    assert_true(isnan(mean(MIDNIGHT_S, 6.5, 7.1)));
    read_well("2026-01-15 06:00,3\n2026-01-15 22:00,1\n", RATE_PRICE);
    assert_near(mean(MIDNIGHT_S, 20, 24), 2, "day and night");
}

static void what_is_unclear_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"01/02/2026,0.2\n", ":1: \"01/02/2026\" may begin with the day"},
        {"t;EUR/MWh\n\n2026-01-15;1,234\n", ":3: \"1,234\" may have a decimal"},
        {"t,p\n2026-01-15,0,25\n", "by semicolons"},
        {"2026-01-15,85.3\n", "EUR/MWh"},
        {"t,a,b\n2026-01-15,1,2\n", "2 columns of numbers"},
        {"2026-01-15,1\n2026-01-15,2\n", "comes twice"},
        {"2026-01-15,1\n2026-02-30,2\n", "is not a time"},
        {"2026-01-15,1\n2026-01-16,cheap\n", "is not a number"},
        {"2026-03-29 02:30,1\n", "skipped by summer time"},
        {"time,gCO2/kWh\n2026-01-15,410\n", "is no price"},
        {"time,price\n", "has no row"},
    };

    (void)state;
    for (size_t i = 0; i < JM_COUNT(cases); i++)
        if (read_text(cases[i][0], RATE_PRICE) == 0
            || !strstr(error.text, cases[i][1]))
            fail_msg("%s\n%s", cases[i][0], error.text);
    assert_int_equal(read_text("2026-01-15,0.38\n", RATE_CARBON), -1);
    assert_int_equal(
        read_text("time,EUR/MWh,gCO2/kWh\n2026-01-15,98,\n", RATE_CARBON), -1);
    assert_non_null(strstr(error.text, "is no carbon intensity"));
}

static void the_mean_follows_the_power(void **state)
{
    const struct curve_point points[] = {{MIDNIGHT_S, 0},
                                         {MIDNIGHT_S + HOUR_S, 100},
                                         {MIDNIGHT_S + 2 * HOUR_S, 400}};

    (void)state;
    read_well("2026-01-15 00:00,1\n2026-01-15 01:00,5\n", RATE_PRICE);
    assert_near(rate_table_mean(&table, points, JM_COUNT(points), MIDNIGHT_S,
                                MIDNIGHT_S + 2 * HOUR_S),
                4, "a quarter at 1, and the rest at 5");
}

static void a_sum_of_curves_stays_within_a_thousandth(void **state)
{
    struct array curves[3] = {0}, total = {0};
    struct curve_sum sum = {0};
    double all_j = 0;

    (void)state;
    srand48(1);
    for (size_t i = 0; i < JM_COUNT(curves); i++) {
        struct curve_point point = {MIDNIGHT_S + 100 * drand48(), 0};

        for (int step = 0; step < 1000; step++) {
            point.joules += step ? (step / 100 % 2 ? 400 : 100) + drand48() : 0;
            point.time_s++;
            assert_non_null(array_append(&curves[i], &point, sizeof(point), 1));
        }
        all_j += point.joules;
        assert_int_equal(curve_sum_add(&sum, &curves[i]), 0);
    }
    assert_int_equal(curve_sum_finish(&sum, &total), 0);
    assert_in_range(total.count, 10, 60);
    for (int second = 0; second < 1200; second++) {
        double time_s = MIDNIGHT_S + second;
        double off_j = curve_at(total.items, total.count, time_s);

        for (size_t i = 0; i < JM_COUNT(curves); i++)
            off_j -= curve_at(curves[i].items, curves[i].count, time_s);
        assert_true(fabs(off_j) <= 1.001e-3 * all_j);
    }
    for (size_t i = 0; i < JM_COUNT(curves); i++)
        array_release(&curves[i]);
    array_release(&total);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same_prices),
        cmocka_unit_test(one_file_may_have_both_rates),
        cmocka_unit_test(summer_time_repeats_and_skips_an_hour),
        cmocka_unit_test(a_gap_is_missing),
        cmocka_unit_test(what_is_unclear_is_refused),
        cmocka_unit_test(the_mean_follows_the_power),
        cmocka_unit_test(a_sum_of_curves_stays_within_a_thousandth),
    };

    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
