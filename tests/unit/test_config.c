#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jm/config.h"

static struct jm_config config;
static struct jm_error error;

static int load(const char *text)
{
    int fd = memfd_create("config", 0);
    char path[32];
    int result;

    dprintf(fd, "%s", text);
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    result = jm_config_load(&config, path, "n7", &error);
    close(fd);
    return result;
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

static void a_bad_line_is_named_and_the_rest_holds(void **state)
{
    static const char *const cases[][2] = {
        {"spoool = /a",
         ":2: [collect] has no key \"spoool\": the nearest is [collect] spool"},
        {"spool = a", ":2: spool: \"a\" is not an absolute path"},
        {"min_interval = often", ":2: min_interval: \"often\" is not a time"},
        {"nonsense", ":2: write the line as"},
    };
    char text[256];

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        snprintf(text, sizeof(text), "[collect]\n%s\ndefault = energy\n",
                 cases[i][0]);
        assert_int_equal(load(text), -1);
        assert_non_null(strstr(error.text, cases[i][1]));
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
        assert_non_null(strstr(error.text, cases[i][1]));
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
        assert_non_null(strstr(error.text, "180 W"));
    }
}

static void a_named_file_must_exist(void **state)
{
    assert_int_equal(jm_config_load(&config, "/nonexistent", "", &error), -1);
    assert_int_equal(config.default_level, JM_LEVEL_OFF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(a_bad_line_is_named_and_the_rest_holds),
        cmocka_unit_test(rates_as_people_type_them),
        cmocka_unit_test(an_unclear_rate_is_refused_and_stays_missing),
        cmocka_unit_test(watts_with_or_without_a_unit),
        cmocka_unit_test(a_named_file_must_exist),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
