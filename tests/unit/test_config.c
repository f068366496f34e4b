#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <uchar.h>
#include <unistd.h>

#include "jm/config.h"

static struct jm_config config;
static struct jm_config_problems problems;

static int load_bytes(const char *bytes, size_t size)
{
    int fd = memfd_create("config", 0);
    char path[32];
    int result;

    assert_int_equal(write(fd, bytes, size), size);
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    result = jm_config_load(&config, path, "n7", &problems);
    close(fd);
    return result;
}

static int load(const char *text)
{
    return load_bytes(text, strlen(text));
}

static void assert_problem(size_t index, const char *words)
{
    assert_true(index < problems.count);
    if (!strstr(problems.list[index].text, words))
        fail_msg("%s lacks %s", problems.list[index].text, words);
}

static void files_as_people_save_them(void **state)
{
    assert_int_equal(load("\xef\xbb\xbf# site\r\n[ Collect ]\r\n"
                          "DEFAULT = Yes   # for all\r\n"
                          "\tspool=\"/local/a b/%n/\" ; here\r\n"
                          "  Min_Interval : '250 ms'"),
                     0);
    assert_int_equal(config.default_level, JM_LEVEL_ON);
    assert_string_equal(config.spool, "/local/a b/n7");
    assert_float_equal(config.min_interval_s, 0.25, 1e-6);
    assert_string_equal(config.sysroot, "/");
}

static void other_line_ends_spaces_quotes_and_layouts(void **state)
{
    static const char *const files[] = {
        "# old\r[collect]\rspool = /a\rdefault = energy\r",
        "\u00a0[collect]\u200b\nspool\u00a0=\u00a0/a\u00a0# x\ndefault=energy",
        "[collect]\nspool = “/a”\n\"default\" = ‘energy’\n",
        "[collect]\nspool = /a\n    default = energy\n",
        "[collect] spool = /a\n[collect] default: energy ; all\n",
        "[collect] # x\nspool = /a\n\ufeff[collect]\ndefault = energy\n",
    };

    for (size_t i = 0; i < JM_COUNT(files); i++) {
        assert_int_equal(load(files[i]), 0);
        assert_string_equal(config.spool, "/a");
        assert_int_equal(config.default_level, JM_LEVEL_ENERGY);
    }
}

static void utf16_of_either_byte_order(void **state)
{
    static const char16_t text[] = u"\ufeff[site]\r\ntariff = 2 €\r\n";
    char swapped[sizeof(text) - sizeof(*text)];

    swab(text, swapped, sizeof(swapped));
    assert_int_equal(load_bytes((const char *)text, sizeof(swapped)), 0);
    assert_string_equal(config.rates.tariff.currency, "€");
    assert_int_equal(load_bytes(swapped, sizeof(swapped)), 0);
    assert_string_equal(config.rates.tariff.currency, "€");
    assert_int_equal(load_bytes(swapped + 2, sizeof(swapped) - 2), -1);
    assert_problem(0, "save it as UTF-8");
    assert_false(config.raw_events);
}

static void a_value_may_be_longer_than_inih_reads(void **state)
{
    char text[2048];

    for (int length = 150; length < 2000; length++) {
        snprintf(text, sizeof(text), "[collect]\nspool = /%0*d #\nresctrl=on",
                 length - 1, 0);
        assert_int_equal(load(text), 0);
        assert_int_equal(strlen(config.spool), length);
        assert_true(config.resctrl);
    }
}

static void a_long_line_stays_one_line(void **state)
{
    static char text[(1 << 20) + 2];

    snprintf(text, sizeof(text), "[collect]\n#%9000s\nspool = %9000s\nx\n",
             "resctrl = on", "/a");
    assert_int_equal(load(text), -1);
    assert_false(config.resctrl);
    assert_int_equal(problems.count, 2);
    assert_problem(0, ":3: the line is longer");
    assert_problem(1, ":4: write the line");
    memset(text, '#', sizeof(text) - 1);
    assert_int_equal(load(text), -1);
    assert_problem(0, "over 1 MiB");
}

static void every_mistake_is_named_up_to_a_limit(void **state)
{
    assert_int_equal(load("a\nb\r\nc\rd\n\ne\nf\ng\nh\ni\nj"), -1);
    assert_problem(3, ":4: ");
    assert_problem(9, ":11: ");
    assert_int_equal(load("a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\n"), -1);
    assert_int_equal(problems.count, JM_CONFIG_PROBLEMS_MAX);
    assert_problem(9, "has 3 more mistakes");
}

static void a_key_counts_where_its_section_is_clear(void **state)
{
    static const char *const cases[][2] = {
        {"pue = 2", ":1: pue is used, but belongs under the line [site]"},
        {"[node]\npue = 2", ":2: pue is used, but belongs under"},
        {"[stie]\n\ntariff = 1\npue = 2",
         ":1: there is no section [stie]: the nearest is [site]"},
        {"[site]\npue = 2\n[site2]\npue = 3", ":3: there is no section"},
        {"[site]\npue = 2\n[unused]\npue = 3", "its keys are skipped"},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        assert_int_equal(load(cases[i][0]), -1);
        assert_int_equal(problems.count, 1);
        assert_problem(0, cases[i][1]);
        assert_true(config.rates.pue == 2);
    }
}

static void the_last_of_a_repeated_key_holds(void **state)
{
    assert_int_equal(load("[site]\npue = 2\npue = 3\n"), 0);
    assert_true(config.rates.pue == 3);
    assert_string_equal(problems.remark.text,
                        "line 3 replaces the pue of line 2");
}

static void a_bad_line_never_loosens_a_guard(void **state)
{
    static const char *const raw_events_off[] = {
        "[collect]\nraw_events = of", "[collect]\nraw-events = off",
        "[collect]\nraw_events off",  "[security]\nraw_events = off",
        "[collect\nraw_events = off", "raw_events = never\nraw_events = on",
    };

    for (size_t i = 0; i < JM_COUNT(raw_events_off); i++) {
        assert_int_equal(load(raw_events_off[i]), -1);
        assert_false(config.raw_events);
        assert_true(config.min_interval_s < 1);
    }
    assert_int_equal(load("[collect]\nmin_interval = 5 sek"), -1);
    assert_problem(0, "until it is fixed, samples are at least a minute");
    assert_true(config.min_interval_s == 60 && config.raw_events);
    assert_int_equal(load("[collect]\nmin_interval = 1h\ninterval = 2h"), -1);
    assert_true(config.min_interval_s == 3600);
    assert_int_equal(load("[collect]\nnode_events = *\nnodeevents = a"), -1);
    assert_string_equal(config.node_events, "");
    assert_int_equal(load("[site]\narchiveuser = joulemark"), -1);
    assert_string_equal(config.archive_user, "(bad-line-in-joulemark.conf)");
}

static void meters_are_preferred_in_order_or_left_out(void **state)
{
    assert_int_equal(load("[collect]\nmeters = Powercap - IPMI,hwmon"), 0);
    assert_int_equal(config.meter_places[JM_SOURCE_POWERCAP], 1);
    assert_int_equal(config.meter_places[JM_SOURCE_HWMON], 2);
    assert_int_equal(config.meter_places[JM_SOURCE_IPMI], JM_SOURCE_OFF);
    assert_int_equal(config.meter_places[JM_SOURCE_PERF], 0);
}

static void a_bad_line_is_named_and_the_rest_holds(void **state)
{
    static const char *const cases[][2] = {
        {"spoool = /a",
         ":2: [collect] has no key \"spoool\": the nearest is [collect] spool"},
        {"spool = a", ":2: spool: \"a\" is not an absolute path"},
        {"min_interval = often", ":2: min_interval: \"often\" is not a time"},
        {"default = enrgy", "or off (did you mean energy?)"},
        {"resctrl = ture", "nor off (did you mean true?)"},
        {"meters = -ipmy", "(did you mean ipmi?)"},
        {"meters = perf, -perf", "is named twice"},
        {"nonsense", ":2: write the line as"},
    };
    char text[256];

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        snprintf(text, sizeof(text), "[collect]\n%s\ndefault = energy\n",
                 cases[i][0]);
        assert_int_equal(load(text), -1);
        assert_problem(0, cases[i][1]);
        assert_int_equal(config.default_level, JM_LEVEL_ENERGY);
        assert_string_equal(config.spool, "/var/spool/joulemark");
    }
}

static int load_site(const char *lines)
{
    char text[256];

    snprintf(text, sizeof(text), "[site]\n%s\n", lines);
    return load(text);
}

static void rates_as_people_type_them(void **state)
{
    static const char *const tariffs[][2] = {
        {"tariff = 0.25", ""},
        {"tariff = 0,250", ""},
        {"tariff = €0.25 / kWh", "€"},
        {"tariff = 25 ct per kwh\ncurrency = eur", "EUR"},
        {"currency = CAD\ntariff = $.25", "CAD"},
        {"tariff = 250 chf/MWh", "CHF"},
    };
    static const char *const intensities[] = {
        "grid_intensity = 380", "grid_intensity = 380 gCO2e/kWh",
        "grid_intensity = 0,38 KG/kWh", "grid_intensity = 0.38 t CO2eq/MWh"};

    for (size_t i = 0; i < JM_COUNT(tariffs); i++) {
        assert_int_equal(load_site(tariffs[i][0]), 0);
        assert_float_equal(config.rates.tariff.price_per_kwh, 0.25, 1e-6);
        assert_string_equal(config.rates.tariff.currency, tariffs[i][1]);
    }
    for (size_t i = 0; i < JM_COUNT(intensities); i++) {
        assert_int_equal(load_site(intensities[i]), 0);
        assert_float_equal(config.rates.co2_kg_per_kwh, 0.38, 1e-6);
    }
}

static void an_unclear_rate_is_refused_and_stays_missing(void **state)
{
    static const char *const cases[][2] = {
        {"tariff = 1,200", "not a clear price"},
        {"tariff = -1", "not a clear price"},
        {"tariff = 3 EUR/day", "not a clear price"},
        {"currency = EUR\ntariff = 1 USD", "USD is not the EUR"},
        {"pue = 0.8", "not a PUE"},
        {"grid_intensity = 0.38", "grams or kilograms"},
        {"grid_intensity = 380 kg/kWh", "not a grid's intensity"},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        assert_int_equal(load_site(cases[i][0]), -1);
        assert_problem(0, cases[i][1]);
        assert_true(isnan(config.rates.tariff.price_per_kwh)
                    && isnan(config.rates.pue)
                    && isnan(config.rates.co2_kg_per_kwh));
    }
}

static void watts_with_or_without_a_unit(void **state)
{
    static const char *const refused[] = {"-5", "0", "nan", "5 J", "1,200", ""};
    char text[64];

    assert_int_equal(load("[node]\nidle_watts = 180\nfull_watts = 1.2 KW"), 0);
    assert_float_equal(config.idle_watts, 180, 0);
    assert_float_equal(config.full_watts, 1200, 1e-3);
    for (size_t i = 0; i < JM_COUNT(refused); i++) {
        snprintf(text, sizeof(text), "[node]\nidle_watts = %s", refused[i]);
        assert_int_equal(load(text), -1);
        assert_problem(0, "180 W");
    }
}

static void a_flop_rate_needs_its_unit(void **state)
{
    static const char *const good[] = {"2.5 TFLOP/s", "2500gflops", "2.5 TF",
                                       "2.5 TFlops/s", "2.5e12"};
    static const char *const bad[] = {"2.5",          "2500",     "2,5 TFLOP/s",
                                      "-2.5 TFLOP/s", "190 GB/s", "nan"};
    char text[64];

    for (size_t i = 0; i < JM_COUNT(good); i++) {
        snprintf(text, sizeof(text), "[node]\npeak_flops = %s\n", good[i]);
        assert_int_equal(load(text), 0);
        assert_true(config.peak_flops_per_s == 2.5e12);
    }
    for (size_t i = 0; i < JM_COUNT(bad); i++) {
        snprintf(text, sizeof(text), "[node]\npeak_flops = %s\n", bad[i]);
        assert_int_equal(load(text), -1);
        assert_problem(0, "as 2.5 TFLOP/s");
        assert_true(config.peak_flops_per_s == 0);
    }
}

static void a_named_file_must_exist(void **state)
{
    assert_int_equal(jm_config_load(&config, "/nonexistent", "", &problems),
                     -1);
    assert_int_equal(config.default_level, JM_LEVEL_OFF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(other_line_ends_spaces_quotes_and_layouts),
        cmocka_unit_test(utf16_of_either_byte_order),
        cmocka_unit_test(a_value_may_be_longer_than_inih_reads),
        cmocka_unit_test(a_long_line_stays_one_line),
        cmocka_unit_test(every_mistake_is_named_up_to_a_limit),
        cmocka_unit_test(a_key_counts_where_its_section_is_clear),
        cmocka_unit_test(the_last_of_a_repeated_key_holds),
        cmocka_unit_test(a_bad_line_never_loosens_a_guard),
        cmocka_unit_test(meters_are_preferred_in_order_or_left_out),
        cmocka_unit_test(a_bad_line_is_named_and_the_rest_holds),
        cmocka_unit_test(rates_as_people_type_them),
        cmocka_unit_test(an_unclear_rate_is_refused_and_stays_missing),
        cmocka_unit_test(watts_with_or_without_a_unit),
        cmocka_unit_test(a_flop_rate_needs_its_unit),
        cmocka_unit_test(a_named_file_must_exist),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
