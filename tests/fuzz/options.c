/* The same text as each flag's value, a file name pattern, an LD_PRELOAD and a
 * configuration file.
 */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/preload.h"
#include "jm/config.h"
#include "jm/options.h"
#include "tests/fuzz/fuzz.h"

static void try_flags(const char *text)
{
    for (int option = JM_OPTION_LEVEL; option <= JM_OPTION_SCOPE; option++) {
        struct jm_options options = {0};
        struct jm_error error = {0};

        if (jm_options_set(&options, option, text, &error) < 0)
            assert(*error.text);
        else
            assert(options.level != JM_LEVEL_UNSET);
        assert(isfinite(options.interval_s) && options.interval_s >= 0);
    }
}

static const char *get_text(void *text, const char *name)
{
    (void)name;
    return text;
}

static void check_value(void *text, const char *name, const char *value)
{
    (void)name;
    assert(!value || value == text || *value);
}

static void try_paths(char *text)
{
    const struct preload_environment environment = {get_text, check_value,
                                                    text};
    const struct jm_placeholder placeholders[] = {
        {'j', "12"}, {'x', "a/b"}, {0, NULL}};
    struct jm_error error;
    char path[64];

    if (jm_expand_pattern(text, placeholders, path, sizeof(path), &error) == 0)
        assert(memchr(path, 0, sizeof(path)));
    preload_enable(&environment, text);
    preload_disable(&environment);
}

static void try_config(const uint8_t *data, size_t size)
{
    static struct jm_config config;
    struct jm_config_problems problems;

    fuzz_save("fuzz.conf", data, size);
    jm_config_load(&config, "fuzz.conf", "n1", &problems);
    assert(problems.count <= JM_CONFIG_PROBLEMS_MAX);
    assert(config.spool[0] == '/' && config.sysroot[0] == '/');
    assert(isfinite(config.min_interval_s) && config.min_interval_s >= 0);
    assert(isfinite(config.idle_watts) && config.idle_watts >= 0);
    assert(!(config.rates.tariff.price_per_kwh < 0) && !(config.rates.pue < 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);

    assert(text);
    try_flags(text);
    try_paths(text);
    try_config(data, size);
    free(text);
    return 0;
}
