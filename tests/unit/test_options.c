#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>

#include "common/preload.h"
#include "jm/handshake.h"
#include "jm/session.h"
#include "jm/spelling.h"

static void durations_as_people_type_them(void **state)
{
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"0.5", 0.5}, {"500ms", 0.5},   {" 2 S ", 2},
                {"1min", 60}, {".25s\r", 0.25}, {"2 Hours", 7200}};
    static const char *const bad[] = {"",    "s",   "0,5",  "-1",    "1 s s",
                                      "nan", "inf", "0x10", "5 days"};
    struct jm_error error;
    double seconds;

    for (size_t i = 0; i < JM_COUNT(good); i++) {
        assert_int_equal(jm_parse_duration(good[i].text, &seconds, &error), 0);
        assert_float_equal(seconds, good[i].seconds, 1e-6);
    }
    for (size_t i = 0; i < JM_COUNT(bad); i++)
        assert_int_equal(jm_parse_duration(bad[i], &seconds, &error), -1);
}

static void a_flag_implies_on_unless_a_level_is_given(void **state)
{
    struct jm_options options = {0};
    struct jm_error error;

    assert_int_equal(jm_options_set(&options, JM_OPTION_SCOPE, "CPU", &error),
                     0);
    assert_int_equal(options.level, JM_LEVEL_ON);
    assert_int_equal(options.scope, JM_SCOPE_CPU);
    assert_int_equal(
        jm_options_set(&options, JM_OPTION_LEVEL, "Energy", &error), 0);
    assert_int_equal(jm_options_set(&options, JM_OPTION_INTERVAL, "2", &error),
                     0);
    assert_int_equal(options.level, JM_LEVEL_ENERGY);
}

static void event_lists_split_outside_slashes(void **state)
{
    static const char *const names[] = {"a:b", "cpu/event=1,umask=2/u", "c"};
    const char *list = " a:b, cpu/event=1, umask=2/u,,c ";
    char name[JM_EVENT_BYTES_MAX];
    struct jm_error error;

    for (size_t i = 0; i < JM_COUNT(names); i++) {
        assert_int_equal(jm_next_event(&list, name, &error), 1);
        assert_string_equal(name, names[i]);
    }
    assert_int_equal(jm_next_event(&list, name, &error), 0);
    list = "a;b";
    assert_int_equal(jm_next_event(&list, name, &error), -1);
}

static void patterns_expand_within_their_buffer(void **state)
{
    static const struct jm_placeholder known[] = {
        {'j', "42"}, {'x', "../a"}, {0}};
    static const char *const bad[] = {"%", "%5", "%q", "%99j"};
    struct jm_error error;
    char path[32];

    assert_int_equal(
        jm_expand_pattern("d/%4j%%%9x", known, path, sizeof(path), &error), 0);
    assert_string_equal(path, "d/0042%.._a");
    for (size_t i = 0; i < JM_COUNT(bad); i++)
        assert_int_equal(
            jm_expand_pattern(bad[i], known, path, sizeof(path), &error), -1);
}

/* NULL stands for a variable that is not set. */
static void assert_edit(const char *name, const char *before, bool enable,
                        const char *after)
{
    const struct preload_environment *own = &preload_own_environment;

    own->set(NULL, name, before);
    setenv(JM_SOCKET_VARIABLE, "/inherited", true);
    if (enable)
        preload_enable(own, "/socket");
    else
        preload_disable(own);
    assert_string_equal(getenv(name) ? getenv(name) : "unset",
                        after ? after : "unset");
    assert_int_equal(getenv(JM_SOCKET_VARIABLE) != NULL, enable);
}

static void the_preload_stands_once(void **state)
{
    assert_edit("LD_PRELOAD", NULL, true, JM_PRELOAD_PATH);
    assert_edit("LD_PRELOAD", " a.so::b.so " JM_PRELOAD_PATH, true,
                JM_PRELOAD_PATH ":a.so:b.so");
    assert_edit("LD_PRELOAD", "/lib/libasan.so.8:a.so", true,
                "/lib/libasan.so.8:" JM_PRELOAD_PATH ":a.so");
    assert_edit("LD_PRELOAD", "a.so:" JM_PRELOAD_PATH, false, "a.so");
    assert_edit("LD_PRELOAD", JM_PRELOAD_PATH, false, NULL);
    assert_edit("ASAN_OPTIONS", NULL, true, JM_ASAN_OPTION);
    assert_edit("ASAN_OPTIONS", "a=1", true, JM_ASAN_OPTION ":a=1");
    assert_edit("ASAN_OPTIONS", JM_ASAN_OPTION ":a=1", true,
                JM_ASAN_OPTION ":a=1");
    assert_edit("ASAN_OPTIONS", JM_ASAN_OPTION ":a=1", false, "a=1");
    assert_edit("ASAN_OPTIONS", JM_ASAN_OPTION, false, NULL);
}

static void commands_are_quoted_and_cut(void **state)
{
    static struct jm_session session;
    static char long_word[2 * JM_COMMAND_BYTES_MAX];
    char *words[] = {"./a", "it's", "", "x=1", long_word};
    const char *command = session.open.step.command;

    jm_session_init(&session, JM_ROLE_COMMAND);
    jm_session_set_command(&session, 4, words);
    assert_string_equal(command, "./a 'it'\\''s' '' x=1");
    memset(long_word, 'w', sizeof(long_word) - 1);
    jm_session_set_command(&session, 5, words);
    assert_string_equal(command + strlen(command) - 4, "w...");
}

static void only_a_close_word_is_suggested(void **state)
{
    static const char *const words[] = {"spool", "sysroot", "min_interval"};

    assert_string_equal(jm_nearest("SOPOL", words, 3), "spool");
    assert_string_equal(jm_nearest("interval", words, 3), "min_interval");
    assert_null(jm_nearest("colour", words, 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_as_people_type_them),
        cmocka_unit_test(a_flag_implies_on_unless_a_level_is_given),
        cmocka_unit_test(event_lists_split_outside_slashes),
        cmocka_unit_test(patterns_expand_within_their_buffer),
        cmocka_unit_test(the_preload_stands_once),
        cmocka_unit_test(commands_are_quoted_and_cut),
        cmocka_unit_test(only_a_close_word_is_suggested),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
