/* The names of automatic phases in C++ programs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/demangle.h"

static void functions_keep_their_whole_name(void **state)
{
    static const char *const cases[][2] = {
        {"solve+0x4a", "solve+0x4a"},
        {"after _ZN1G5solveEi+0x4a", "after G::solve+0x4a"},
        {"_ZN12_GLOBAL__N_15relaxEv+0x1", "relax+0x1"},
        {"_Z3sumIdET_S0_+0x1", "sum<double>+0x1"},
        {"_ZN1GclEv+0x1", "G::operator()+0x1"},
        {"_ZNK1GcvbEv+0x1", "G::operator bool+0x1"},
        {"_ZNK1GltERKS_+0x1", "G::operator<+0x1"},
        {"_ZN1G12cooperator_xEv+0x1", "G::cooperator_x+0x1"},
        {"_ZZ4mainENKUlvE_clEv+0x1", "main::{lambda()#1}::operator()+0x1"},
        {"_ZZ5solveiENKUlvE_clEv+0x1", "solve+0x1"},
    };
    char text[256];

    (void)state;
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        demangle_phase(cases[i][0], text, sizeof(text));
        assert_string_equal(text, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_keep_their_whole_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
