/* joulemark-probe: see jm/probe.h. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "spank/probe/probe.h"

static void configure(struct probe *probe, const char *sysroot)
{
    probe->config = jm_site_config()->config;
    if (*sysroot)
        snprintf(probe->config.sysroot, sizeof(probe->config.sysroot), "%s",
                 sysroot);
}

static int run_task(struct probe *probe, const char *task, const char *path,
                    struct jm_error *error)
{
    bool doctor = strcmp(task, JM_PROBE_DOCTOR) == 0;

    if (machine_open(&probe->machine, probe->config.sysroot, error) < 0) {
        if (!doctor)
            return -1;
        rows_print_check("sysroot", JM_STATUS_WRONG, "fix [collect] sysroot",
                         "%s", error->text);
        setup_check(probe);
        return 0;
    }
    machine_configure(&probe->machine, &probe->config);
    cores_find(&probe->cores, &probe->machine);
    if (strcmp(task, JM_PROBE_CAPTURE) == 0)
        return capture_machine(probe, path, error);
    if (doctor) {
        hardware_check(probe);
        setup_check(probe);
    } else if (strcmp(task, JM_PROBE_VALIDATE) == 0) {
        validate_counters(probe);
    } else {
        catalogue_print(probe, strcmp(task, JM_PROBE_ALL_EVENTS) == 0);
    }
    return 0;
}

int main(int argc, char **argv)
{
    static struct probe probe;
    struct jm_error error;
    struct rlimit files;

    if (argc != 4) {
        fputs("joulemark-probe is started by joulemark doctor and joulemark "
              "events\n",
              stderr);
        return EXIT_FAILURE;
    }
    signal(SIGCHLD, SIG_DFL);
    /* A large node has a descriptor for each of hundreds of channels. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    configure(&probe, argv[2]);
    if (run_task(&probe, argv[1], argv[3], &error) < 0) {
        rows_print((const char *const[]){error.text}, 1);
        return EXIT_FAILURE;
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
