/* The commented joulemark.conf that is installed, held against the keys. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "common/config/keys.h"

static const struct config_key *find_key(const char *section, const char *name)
{
    const struct config_key *key = config_keys;

    while (
        key->name
        && (strcmp(key->section, section) != 0 || strcmp(key->name, name) != 0))
        key++;
    if (!key->name)
        fail_msg("there is no key [%s] %s", section, name);
    return key;
}

static void check_value(const struct config_key *key, const char *value,
                        const char *line_above)
{
    struct jm_config config;
    struct jm_error error;

    jm_config_defaults(&config);
    if (config_key_set(key, &config, value, "n1", &error) < 0)
        fail_msg("%s: %s", key->name, error.text);
    if (key->preset)
        assert_string_equal(value, key->preset);
    /* test_findings.c holds the thresholds against their rules. */
    if (key->offset != offsetof(struct jm_config, thresholds))
        assert_int_equal(!key->preset, !!strstr(line_above, "for example:"));
}

static void each_key_stands_once_as_a_comment_with_its_default(void **state)
{
    char line[128], above[128] = "", section[32] = "", name[32], value[64];
    FILE *file = fopen(SAMPLE_PATH, "re");
    int counts[JM_CONFIG_KEYS_MAX] = {0};

    assert_non_null(file);
    for (; fgets(line, sizeof(line), file); memcpy(above, line, sizeof(line))) {
        if (sscanf(line, "#%31[a-z_] = %63[^\n]", name, value) == 2) {
            const struct config_key *key = find_key(section, name);

            check_value(key, value, above);
            counts[key - config_keys]++;
        } else if (sscanf(line, "[%31[a-z]]", section) != 1) {
            assert_true(*line == '#' || *line == '\n');
        }
    }
    fclose(file);
    for (const struct config_key *key = config_keys; key->name; key++)
        if (counts[key - config_keys] != 1)
            fail_msg("%s must have [%s] %s once", SAMPLE_PATH, key->section,
                     key->name);
}

static void it_loads_without_a_problem(void **state)
{
    struct jm_config_problems problems;
    struct jm_config config;

    assert_int_equal(jm_config_load(&config, SAMPLE_PATH, "n1", &problems), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_key_stands_once_as_a_comment_with_its_default),
        cmocka_unit_test(it_loads_without_a_problem),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
