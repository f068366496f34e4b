/* Notices when the program restricts its own system calls with seccomp. From
 * then on, a call of ours that the program does not expect could kill it.
 *
 * Asking the kernel would be such a call. But a program without privileges
 * must set PR_SET_NO_NEW_PRIVS before it can install a filter, so it is enough
 * to watch prctl(). A filter that was there before the exec, as in most
 * containers, had to let the loader work, and is not noticed.
 */
#include <dlfcn.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmpi/kernel.h"
#include "pmpi/rank.h"

EXPORTED int prctl(int option, word a, word b, word c, word d);

static int (*next_prctl)(int, ...);

/* prctl() is often called between fork and exec, where dlsym() is not safe. */
__attribute__((constructor)) static void find_next_prctl(void)
{
    next_prctl = dlsym(RTLD_NEXT, "prctl");
}

int prctl(int option, word a, word b, word c, word d)
{
    if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP)
        __atomic_store_n(&kernel_sandboxed, true, __ATOMIC_RELAXED);
    /* The strict mode forbids even reading the cycle counter. */
    if (option == PR_SET_SECCOMP && a == SECCOMP_MODE_STRICT)
        __atomic_store_n(&rank_profiled, false, __ATOMIC_RELAXED);
    if (!next_prctl)
        return (int)syscall(SYS_prctl, option, a, b, c, d);
    return next_prctl(option, a, b, c, d);
}
