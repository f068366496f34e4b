/* The bytes that the node's programs read from Lustre and wrote to it. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "spank/sensors/statistics/scan.h"

/* Each has a directory for each mount. Old clients keep the statistics in
 * /proc. New ones keep them in debugfs, which only root may enter, and list the
 * mounts in sysfs for everyone.
 */
#define IN_PROC "proc/fs/lustre/llite"
#define IN_DEBUGFS "sys/kernel/debug/lustre/llite"
#define IN_SYSFS "sys/fs/lustre/llite"
#define UNIT "[bytes]"

/* A line reads "NAME COUNT samples [bytes] MIN MAX SUM", and may go on with the
 * sum of squares. It is absent until the first such operation.
 */
static double sum_bytes(const char *text, const char *line_start)
{
    const char *line = strstr(text, line_start);
    char *field = line ? strstr(line, UNIT) : NULL;
    double bytes = 0;

    if (!field)
        return 0;
    field += strlen(UNIT);
    for (int i = 0; i < 3; i++)
        bytes = strtod(field, &field);
    return bytes;
}

static void add_mount(const struct machine *machine, struct scan *scan,
                      const char *mount)
{
    char path[PATH_MAX], text[4096];

    snprintf(path, sizeof(path), IN_PROC "/%s/stats", mount);
    if (!machine_has(machine, "%s", path))
        snprintf(path, sizeof(path), IN_DEBUGFS "/%s/stats", mount);
    if (machine_read_text(machine, text, sizeof(text), "%s", path) == 0)
        scan_add(scan, mount,
                 (double[]){sum_bytes(text, "\nread_bytes "),
                            sum_bytes(text, "\nwrite_bytes ")},
                 NAN);
    else if (errno == ENOENT)
        scan_fail(scan, "mount debugfs on /sys/kernel/debug",
                  "Lustre is mounted, but /%s does not exist", path);
    else
        scan_fail_to_read(scan, path);
}

static void list_lustre(const struct machine *machine, struct scan *scan)
{
    struct dir_list mounts = machine_list(
        machine, machine_has(machine, IN_SYSFS) ? IN_SYSFS : IN_PROC);

    for (size_t i = 0; i < mounts.count; i++)
        if (mounts.entries[i]->d_type != DT_REG)
            add_mount(machine, scan, mounts.entries[i]->d_name);
    dir_list_release(&mounts);
}

const struct scan_sensor lustre_sensor = {
    .source = "llite",
    .domain = JM_DOMAIN_LUSTRE,
    .kinds = {JM_METER_FS_READ, JM_METER_FS_WRITTEN},
    .kind_count = 2,
    .list_devices = list_lustre,
};
