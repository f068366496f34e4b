/* Marks phases, and forbids itself nearly all system calls. Prints "done".
 *
 * usage: sandboxed filter|strict early|late
 *
 * An early sandbox begins before the first mark, a late one after it.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <joulemark.h>

#define ALLOW(call)                                                            \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                     \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* As libseccomp does it. */
static int install_filter(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(write),
        ALLOW(exit_group),
        ALLOW(clock_gettime),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof(rules) / sizeof(rules[0]), rules};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
}

static void mark(const char *name)
{
    joulemark_phase_begin(name);
    joulemark_phase_end(name);
}

int main(int argc, char **argv)
{
    int is_strict = argc == 3 && strcmp(argv[1], "strict") == 0;

    if (argc != 3)
        return EXIT_FAILURE;
    if (strcmp(argv[2], "late") == 0)
        mark("before");
    if (is_strict ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0)
                  : install_filter())
        return EXIT_FAILURE;
    /* Long enough for a reading of the counters to be due. */
    for (int i = 0; i < 1000000; i++)
        mark("inside");
    if (write(STDOUT_FILENO, "done\n", 5) != 5)
        return EXIT_FAILURE;
    if (is_strict)
        syscall(SYS_exit, 0);
    return 0;
}
