/* The programs that root runs may be missing, crash, hang or print too much. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/child.h"

static char output[64];

static int run_script(const char *script, long timeout_ms)
{
    const char *arguments[] = {"/bin/sh", "-c", script, NULL};
    int status =
        child_capture(arguments, environ, timeout_ms, output, sizeof(output));

    /* It leaves no child, living or dead. */
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    return status;
}

static void long_output_is_drained_and_its_start_kept(void **state)
{
    assert_int_equal(run_script("printf a >&2; printf %0200000d 0; exit 3",
                                CHILD_NO_TIMEOUT),
                     3);
    assert_memory_equal(output, "a00", 3);
    assert_memory_equal(output + sizeof(output) - 2, "0", 2);
}

static void a_missing_program_is_named(void **state)
{
    const char *arguments[] = {"/absent", NULL};

    assert_int_equal(child_capture(arguments, environ, CHILD_NO_TIMEOUT, output,
                                   sizeof(output)),
                     -1);
    assert_string_equal(output,
                        "cannot run /absent: No such file or directory");
}

static void a_signal_is_named(void **state)
{
    assert_int_equal(run_script("kill -KILL $$", CHILD_NO_TIMEOUT), -1);
    assert_string_equal(output, "/bin/sh was ended by signal 9");
}

static void a_program_that_hangs_is_killed(void **state)
{
    assert_int_equal(run_script("exec sleep 600", 10), -1);
    assert_string_equal(output, "/bin/sh was ended by signal 9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_output_is_drained_and_its_start_kept),
        cmocka_unit_test(a_missing_program_is_named),
        cmocka_unit_test(a_signal_is_named),
        cmocka_unit_test(a_program_that_hangs_is_killed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
