#include "common/limits.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* The time between SIGXCPU and the kernel's SIGKILL. */
#define CPU_GRACE_S 5

const struct limits limits_of_merge = {
    .memory_bytes = (size_t)4 << 30,
    .cpu_s = 3600,
    .elapsed_s = 4 * 3600,
};

/* RLIMIT_AS also counts libraries, and the terabytes that AddressSanitizer
 * reserves, so the limit starts from the present size. Without /proc this is 0.
 */
static rlim_t mapped_bytes(void)
{
    FILE *file = fopen("/proc/self/statm", "re");
    char line[128];
    rlim_t pages = 0;

    if (!file)
        return 0;
    if (fgets(line, sizeof(line), file))
        pages = strtoull(line, NULL, 10);
    fclose(file);
    return pages * (rlim_t)sysconf(_SC_PAGESIZE);
}

static int lower_limit(int resource, rlim_t soft, rlim_t hard)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) < 0)
        return -1;
    if (soft < limit.rlim_cur)
        limit.rlim_cur = soft;
    if (hard < limit.rlim_max)
        limit.rlim_max = hard;
    return setrlimit(resource, &limit);
}

/* The parent may have blocked or ignored the signal. */
static int make_fatal(int signal_number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, signal_number);
    if (signal(signal_number, SIG_DFL) == SIG_ERR)
        return -1;
    return sigprocmask(SIG_UNBLOCK, &set, NULL);
}

int limits_apply(const struct limits *limits)
{
    rlim_t bytes = mapped_bytes() + limits->memory_bytes;

    if (make_fatal(SIGXCPU) < 0 || make_fatal(SIGALRM) < 0
        || lower_limit(RLIMIT_CORE, 0, 0) < 0
        || lower_limit(RLIMIT_AS, bytes, bytes) < 0
        || lower_limit(RLIMIT_CPU, limits->cpu_s, limits->cpu_s + CPU_GRACE_S)
               < 0)
        return -1;
    alarm(limits->elapsed_s);
    return 0;
}
