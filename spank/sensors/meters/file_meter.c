#include "spank/sensors/meters/file_meter.h"

#include <limits.h>
#include <string.h>

void file_meter_register(const struct machine *machine, struct meters *meters,
                         struct counter_spec spec, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    uint64_t count;

    va_start(arguments, path_format);
    vsnprintf(path, sizeof(path), path_format, arguments);
    va_end(arguments);
    /* EINVAL is a passing state: the file is there but has no number. */
    if (machine_read_number(machine, &count, "%s", path) == 0
        || errno == EINVAL)
        spec.handle = strdup(path);
    else if (errno == EACCES)
        meters_unavailable(meters,
                           "use srun --joulemark, which reads it as root",
                           "only root may read /%s", path);
    else
        meters_unavailable(meters, "check the driver in dmesg",
                           "cannot read /%s: %s", path, strerror(errno));
    meters_register(meters, &spec);
}

void file_meter_register_unread(struct meters *meters, struct counter_spec spec,
                                const char *path_format, ...)
{
    va_list arguments;
    char *path;

    va_start(arguments, path_format);
    spec.handle = vasprintf(&path, path_format, arguments) < 0 ? NULL : path;
    va_end(arguments);
    meters_register(meters, &spec);
}

int file_meter_read(const struct machine *machine, void *handle,
                    struct reading *reading)
{
    return machine_read_number(machine, &reading->count, "%s", (char *)handle);
}
