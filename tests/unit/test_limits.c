#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/limits.h"

#define MIB ((size_t)1 << 20)

/* Returns the wait status of a child that starts with all signals blocked. */
static int run_limited(struct limits limits, int (*work)(void))
{
    pid_t child = fork();
    int status;

    if (child == 0) {
        sigset_t all;

        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, NULL);
        _exit(limits_apply(&limits) < 0 ? EXIT_FAILURE : work());
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static int allocate(void)
{
    void *volatile small = malloc(16 * MIB);
    void *volatile large = malloc(256 * MIB);
    int result = small && !large ? EXIT_SUCCESS : EXIT_FAILURE;

    free(small);
    free(large);
    return result;
}

static int spin(void)
{
    while (getpid() > 0)
        continue;
    return EXIT_FAILURE;
}

static int hang(void)
{
    return (int)sleep(60);
}

static void allocations_fail_only_beyond_the_limit(void **state)
{
    assert_int_equal(run_limited((struct limits){64 * MIB, 60, 60}, allocate),
                     0);
}

static void a_busy_process_is_killed(void **state)
{
    assert_int_equal(
        WTERMSIG(run_limited((struct limits){64 * MIB, 1, 300}, spin)),
        SIGXCPU);
}

static void a_waiting_process_is_killed(void **state)
{
    assert_int_equal(
        WTERMSIG(run_limited((struct limits){64 * MIB, 60, 1}, hang)), SIGALRM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_fail_only_beyond_the_limit),
        cmocka_unit_test(a_busy_process_is_killed),
        cmocka_unit_test(a_waiting_process_is_killed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
