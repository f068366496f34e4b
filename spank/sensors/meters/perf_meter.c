#include "spank/sensors/meters/perf_meter.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/text_file.h"

static void explain_absence(const struct pmu *pmu, struct meters *meters)
{
    int error = errno;
    char level[16] = "unknown";

    if (error != EACCES && error != EPERM) {
        meters_unavailable(meters,
                           error == EMFILE ? "raise the limit on open files"
                                           : "check the driver in dmesg",
                           "the kernel refuses to count on %s: %s", pmu->name,
                           strerror(error));
        return;
    }
    text_file_read(AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid", level,
                   sizeof(level));
    meters_unavailable(meters,
                       "use srun --joulemark, or run \"sysctl "
                       "kernel.perf_event_paranoid=0\"",
                       "only root may read the %s PMU (paranoid level %s)",
                       pmu->name, level);
}

/* Events are not grouped: a group larger than the PMU would never run. */
void perf_meter_register(const struct pmu *pmu, struct perf_event_attr attr,
                         int cpu, struct meters *meters,
                         struct counter_spec spec)
{
    int *fd = malloc(sizeof(*fd));

    attr.size = sizeof(attr);
    attr.read_format =
        PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    if (fd)
        *fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1,
                           PERF_FLAG_FD_CLOEXEC);
    if (fd && *fd >= 0) {
        spec.handle = fd;
    } else {
        explain_absence(pmu, meters);
        free(fd);
    }
    meters_register(meters, &spec);
}

int perf_meter_read(const struct machine *machine, void *handle,
                    struct reading *reading)
{
    (void)machine;
    if (read(*(int *)handle, reading, sizeof(*reading)) == sizeof(*reading))
        return 0;
    errno = ENODEV;
    return -1;
}

void perf_meter_close(void *handle)
{
    close(*(int *)handle);
    free(handle);
}

int32_t perf_meter_package(const struct pmu *pmu, int cpu)
{
    int32_t package = machine_package_of(pmu->machine, cpu);

    return package == JM_NONE ? 0 : package;
}
