/* Linked into all of the instrumented build. The sanitizers' settings are here
 * because the collector and its children get no environment from the tests.
 */
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>

#ifndef REPORTS
#define REPORTS "reports"
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier): the runtimes' and the linker's */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void __gcov_dump(void);
void __gcov_reset(void);
_Noreturn void __real__exit(int status);
int __real_execvp(const char *file, char *const arguments[]);
int __real_sigprocmask(int how, const sigset_t *set, sigset_t *old);

const char *__asan_default_options(void)
{
    return "log_path=" REPORTS "/report:log_exe_name=1:handle_abort=1:"
           "detect_stack_use_after_return=1:allocator_may_return_null=1";
}

/* libslurm's threads leave the resolver's memory behind. */
int __lsan_is_turned_off(void)
{
    return strcmp(program_invocation_short_name, "joulemark-slurm") == 0;
}

const char *__ubsan_default_options(void)
{
    return "log_path=" REPORTS "/report:log_exe_name=1:print_stacktrace=1";
}

/* gcov writes its counts only in exit(). */
_Noreturn void __wrap__exit(int status)
{
    __gcov_dump();
    __real__exit(status);
}

int __wrap_execvp(const char *file, char *const arguments[])
{
    int failure;

    __gcov_dump();
    __real_execvp(file, arguments);
    failure = errno;
    __gcov_reset();
    errno = failure;
    return -1;
}

/* The collector blocks all signals, and so would crash without a report. */
int __wrap_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t harmless;

    if (!set)
        return __real_sigprocmask(how, NULL, old);
    harmless = *set;
    sigdelset(&harmless, SIGSEGV);
    sigdelset(&harmless, SIGBUS);
    sigdelset(&harmless, SIGFPE);
    return __real_sigprocmask(how, &harmless, old);
}
/* NOLINTEND(bugprone-reserved-identifier) */
