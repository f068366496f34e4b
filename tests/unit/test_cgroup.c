/* Slurm's layouts, in the kernel's real cgroups where root may make some. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/text_file.h"
#include "jm/error.h"
#include "spank/collector/billing/job_cpu.h"
#include "spank/system/cgroup.h"
#include "spank/system/process.h"

#define BURN_MS 100
#define TASK "job_7/step_0/user/task_0"
#define SYSTEM_LEAF "system.slice/n1_slurmstepd.scope/system"

/* Stands for Slurm's top directory. Empty until it is made. */
static char scope[PATH_MAX];
static pid_t task;

static void the_job_is_the_cgroup_above_the_step(void **state)
{
    static const char *const cases[][2] = {
        {"0::/a.scope/job_7/step_0/user/task_0\n",
         "/sys/fs/cgroup/a.scope/job_7"},
        {"0::/a.scope/s5K1KKYAYG5D00/step_batch/user/task_special",
         "/sys/fs/cgroup/a.scope/s5K1KKYAYG5D00"},
        {"5:freezer:/slurm/uid_1/job_7/step_0\n"
         "2:cpu,cpuacct:/slurm/uid_1/job_7/step_0\n0::/",
         "/sys/fs/cgroup/cpuacct/slurm/uid_1/job_7"},
        {"5:freezer:/slurm/job_7/step_0\n0::/slurmd.service", NULL},
        {"0::/../job_7/step_0", NULL},
        {"", NULL},
    };

    for (size_t i = 0; i < JM_COUNT(cases); i++) {
        struct cgroup cgroup;
        bool found = cgroup_parse(&cgroup, cases[i][0], "cpuacct") == 0
                     && cgroup_ascend_to_job(&cgroup) == 0;

        assert_int_equal(found, cases[i][1] != NULL);
        if (found)
            assert_string_equal(cgroup.directory, cases[i][1]);
    }
}

/* No v1 hierarchy has the controller "v2". */
static struct cgroup cgroup_of(pid_t pid, const char *controller)
{
    struct cgroup cgroup = {0};
    int fd = process_open(pid);

    cgroup_find(&cgroup, fd, controller);
    close(fd);
    return cgroup;
}

static void make_scope(bool is_v2)
{
    struct cgroup own = cgroup_of(getpid(), is_v2 ? "v2" : "cpuacct");

    if (geteuid() != 0 || !*own.directory || own.is_v2 != is_v2)
        skip();
    /* A machine with v1 has v2 elsewhere, if at all. */
    if (is_v2 && access("/sys/fs/cgroup/cgroup.procs", F_OK) < 0
        && (unshare(CLONE_NEWNS) < 0
            || mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0
            || mount("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, NULL) < 0))
        skip();
    snprintf(scope, sizeof(scope), "%s/joulemark-test.XXXXXX", own.directory);
    if (!mkdtemp(scope)) {
        *scope = '\0';
        skip();
    }
}

static int remove_cgroup(const char *path, const struct stat *status, int kind,
                         struct FTW *place)
{
    return kind == FTW_DP ? rmdir(path) : 0;
}

static int remove_cgroups(const char *top)
{
    return nftw(top, remove_cgroup, 8, FTW_DEPTH | FTW_PHYS);
}

static void end_task(void)
{
    if (task > 0) {
        kill(task, SIGKILL);
        waitpid(task, NULL, 0);
    }
    task = 0;
}

static int remove_scope(void **state)
{
    int result;

    end_task();
    result = *scope ? remove_cgroups(scope) : 0;
    *scope = '\0';
    return result;
}

static void make_cgroup(const char *name, struct cgroup *cgroup)
{
    snprintf(cgroup->directory, sizeof(cgroup->directory), "%s/%s/", scope,
             name);
    for (char *slash = cgroup->directory + strlen(scope);
         (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(cgroup->directory, 0755);
        *slash = '/';
    }
}

static void move(pid_t pid, const char *name)
{
    struct cgroup cgroup;
    int fd;

    make_cgroup(name, &cgroup);
    fd = cgroup_open(&cgroup, "cgroup.procs", O_WRONLY);
    assert_true(dprintf(fd, "%d", (int)pid) > 0);
    close(fd);
}

/* Leaves only v2's line in /proc/PID/cgroup, as on a machine without v1. */
static void hide_v1(pid_t pid)
{
    char path[64], text[4096], copy[] = "cgroup-test.XXXXXX";
    const char *line;
    int fd;

    snprintf(path, sizeof(path), "/proc/%d/cgroup", (int)pid);
    assert_int_equal(text_file_read(AT_FDCWD, path, text, sizeof(text)), 0);
    line = strstr(text, "\n0::");
    if (!line)
        return;
    fd = mkstemp(copy);
    dprintf(fd, "%s\n", line + 1);
    close(fd);
    assert_int_equal(mount(copy, path, NULL, MS_BIND, NULL), 0);
    unlink(copy);
}

/* Returns a stopped child in that cgroup, which will run `work` and end. */
static pid_t start_in(const char *name, void (*work)(void))
{
    pid_t pid = fork();

    if (pid == 0) {
        raise(SIGSTOP);
        work();
        _exit(EXIT_SUCCESS);
    }
    assert_int_equal(waitpid(pid, NULL, WUNTRACED), pid);
    move(pid, name);
    return pid;
}

static void burn(void)
{
    for (clock_t start = clock();
         clock() - start < BURN_MS * CLOCKS_PER_SEC / 1000;)
        ;
}

static void burn_in(const char *name)
{
    pid_t pid = start_in(name, burn);

    kill(pid, SIGCONT);
    waitpid(pid, NULL, 0);
}

/* The task never runs, so no counter of its own has the time. */
static void check_billing(bool is_v2)
{
    struct job_cpu *cpu;
    char job[PATH_MAX];

    make_scope(is_v2);
    snprintf(job, sizeof(job), "%s/job_7", scope);
    cpu = job_cpu_create();
    /* Slurm may remove a job's cgroup between its steps. */
    for (int step = 1; step <= 2; step++) {
        task = start_in(TASK, burn);
        if (is_v2)
            hide_v1(task);
        job_cpu_begin_task(cpu, task);
        burn_in("job_7/step_extern/user/task_0");
        burn_in("job_8/step_0/user/task_0");
        job_cpu_end_task(cpu, task);
        assert_in_range((long)(job_cpu_read_s(cpu, true) * 1000),
                        step * BURN_MS * 9 / 10, step * BURN_MS * 19 / 10);
        end_task();
        assert_int_equal(remove_cgroups(job), 0);
    }
    job_cpu_destroy(cpu);
}

static void v1_bills_all_of_the_job_and_no_other(void **state)
{
    check_billing(false);
}

static void v2_bills_all_of_the_job_and_no_other(void **state)
{
    check_billing(true);
}

static void leave_and_stop(void)
{
    struct jm_error error;
    char path[64];

    if (cgroup_leave_slurm(&error) < 0)
        _exit(EXIT_FAILURE);
    snprintf(path, sizeof(path), "/proc/%d/cgroup", (int)getpid());
    umount(path);
    raise(SIGSTOP);
}

/* A process starts in the cgroup `from` and ends up in `to`. Both are below the
 * scope, and NULL is the root.
 */
static void check_leaving(bool is_v2, const char *from, const char *to)
{
    struct cgroup ended;
    char path[PATH_MAX], expected[PATH_MAX];
    int status;

    task = start_in(from, leave_and_stop);
    if (is_v2)
        hide_v1(task);
    kill(task, SIGCONT);
    assert_int_equal(waitpid(task, &status, WUNTRACED), task);
    assert_true(WIFSTOPPED(status));
    ended = cgroup_of(task, is_v2 ? "v2" : "cpuacct");
    if (to)
        snprintf(path, sizeof(path), "%s/%s", scope, to);
    else
        snprintf(path, sizeof(path), "/sys/fs/cgroup/%s",
                 is_v2 ? "" : "cpuacct");
    assert_non_null(realpath(path, expected));
    assert_non_null(realpath(ended.directory, path));
    assert_string_equal(path, expected);
    end_task();
}

static void v2_lets_a_collector_into_the_system_leaf(void **state)
{
    static const char *const origins[] = {
        "system.slice/n1_slurmstepd.scope/job_7/step_0/slurm",
        "system.slice/n1_slurmstepd.scope/s5K1KKYAYG5D00/step_batch/slurm",
        "system.slice/n1_slurmstepd.scope/slurmd",
        SYSTEM_LEAF,
        "system.slice/slurmd.service",
        "system.slice/slurmd.service/slurmd",
        "system.slice/renamed.service/slurmd",
        "system.slice/system-slurmd.slice/slurmd@n\\x2d1.service",
        "other.slice/slurmd.service",
    };
    struct cgroup leaf;

    make_scope(true);
    make_cgroup(SYSTEM_LEAF, &leaf);
    for (size_t i = 0; i < JM_COUNT(origins); i++)
        check_leaving(true, origins[i], SYSTEM_LEAF);
    check_leaving(true, "system.slice/ci.service", "system.slice/ci.service");
}

static void v2_without_a_scope_lets_a_collector_into_the_root(void **state)
{
    make_scope(true);
    /* In a container the root is not the true one. */
    if (access("/sys/fs/cgroup/cgroup.type", F_OK) == 0
        || access("/sys/fs/cgroup/system.slice/slurmstepd.scope", F_OK) == 0)
        skip();
    check_leaving(true, "system.slice/slurmd.service", NULL);
}

static void v1_lets_a_collector_into_the_root(void **state)
{
    make_scope(false);
    check_leaving(false, "slurm/uid_1/job_7/step_0", NULL);
    check_leaving(false, "slurm/system", NULL);
    check_leaving(false, "slurm_n1/system", NULL);
    check_leaving(false, "system.slice/slurmd.service", NULL);
    check_leaving(false, "runner/job_7", "runner/job_7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_job_is_the_cgroup_above_the_step),
        cmocka_unit_test_teardown(v1_bills_all_of_the_job_and_no_other,
                                  remove_scope),
        cmocka_unit_test_teardown(v1_lets_a_collector_into_the_root,
                                  remove_scope),
        cmocka_unit_test_teardown(v2_bills_all_of_the_job_and_no_other,
                                  remove_scope),
        cmocka_unit_test_teardown(v2_lets_a_collector_into_the_system_leaf,
                                  remove_scope),
        cmocka_unit_test_teardown(
            v2_without_a_scope_lets_a_collector_into_the_root, remove_scope),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
