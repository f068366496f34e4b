#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "common/hostlist.h"

#define TEXT_BYTES 200
#define NAMES_MAX 13

static int append(const char *name, void *context, struct jm_error *error)
{
    char *text = context;

    snprintf(text + strlen(text), TEXT_BYTES - strlen(text), "%s ", name);
    return 0;
}

static void lists_expand(void **state)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"a, b,,c", "a b c "},
        {"n[08-10, 3],m", "n08 n09 n10 n3 m "},
        {"n[9-10]", "n9 n10 "},
        {"r[1-2]n[1-2]x", "r1n1x r1n2x r2n1x r2n2x "},
        {"a[1-3,07-09]b[1-2],c", "a1b1 a1b2 a2b1 a2b2 a3b1 a3b2 a07b1 a07b2 "
                                 "a08b1 a08b2 a09b1 a09b2 c "},
        {"n[1-14]", NULL},
        {"a,n[", NULL},
        {"n[]", NULL},
        {"n[1,", NULL},
        {"n]", NULL},
        {"n[3-1]", NULL},
        {"n[1-x]", NULL},
        {"n[8-]", NULL},
        {"n[1-999999999999]", NULL},
        {"n[99999999999999999999]", NULL},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        struct jm_error error;
        char text[TEXT_BYTES] = "";

        assert_int_equal(
            hostlist_expand(cases[i][0], NAMES_MAX, append, text, &error),
            cases[i][1] ? 0 : -1);
        assert_string_equal(text, cases[i][1] ? cases[i][1] : "");
    }
}

static void items_match_leniently(void **state)
{
    assert_true(hostlist_matches("N[1-4]", "n01"));
    assert_true(hostlist_matches("n[2, 8-]", "n4096"));
    assert_true(hostlist_matches("r[1-2]n[3]x", "r2n3x"));
    assert_false(hostlist_matches("n[1-4]", "n5"));
    assert_false(hostlist_matches("n[1-4]", "n1x"));
    assert_false(hostlist_matches("n[1-4]x", "n1"));
    assert_false(hostlist_matches("n[1-4", "n1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_expand),
        cmocka_unit_test(items_match_leniently),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
