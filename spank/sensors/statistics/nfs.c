/* The bytes that the node read from NFS servers and wrote to them.
 *
 * The kernel counts by superblock, and mountstats repeats those counts for each
 * mount of one, as after a bind mount. Only mountinfo tells which mounts share
 * a superblock, by its device number. Both files list the mounts in the same
 * order, so they are read side by side. The kernel escapes white space in the
 * names that users choose, so those cannot forge a field.
 */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spank/sensors/statistics/scan.h"

#define MOUNTINFO "proc/self/mountinfo"
#define MOUNTSTATS "proc/self/mountstats"
/* On the line "bytes:", after the buffered and direct reads and writes. */
#define SERVER_READ_FIELD 4
/* Counted from 0. Both files have the mount point in the same field. */
#define DEVICE_NUMBER_FIELD 2
#define MOUNT_POINT_FIELD 4

struct lines {
    FILE *file;
    char *line;
    size_t size;
};

static int open_lines(struct lines *lines, const struct machine *machine,
                      const char *path)
{
    int fd = openat(machine->root_fd, path, O_RDONLY | O_CLOEXEC);

    lines->file = fd < 0 ? NULL : fdopen(fd, "r");
    if (fd >= 0 && !lines->file)
        close(fd);
    return lines->file ? 0 : -1;
}

static void close_lines(struct lines *lines)
{
    if (lines->file)
        fclose(lines->file);
    free(lines->line);
}

static bool next_line(struct lines *lines)
{
    return getline(&lines->line, &lines->size, lines->file) > 0;
}

/* Moves to the next line in which an NFS type follows `separator`. */
static bool next_mount(struct lines *lines, const char *separator)
{
    while (next_line(lines)) {
        const char *type = strstr(lines->line, separator);

        if (!type)
            continue;
        type += strlen(separator);
        if (strncmp(type, "nfs ", strlen("nfs ")) == 0
            || strncmp(type, "nfs4 ", strlen("nfs4 ")) == 0)
            return true;
    }
    return false;
}

/* Returns the field, which ends at a space or with the line. */
static const char *field_at(const char *line, int index)
{
    for (int i = 0; i < index; i++) {
        line = strchrnul(line, ' ');
        line += *line == ' ';
    }
    return line;
}

static bool has_same_mount_point(const char *info, const char *stats)
{
    const char *point = field_at(info, MOUNT_POINT_FIELD);

    return strncmp(point, field_at(stats, MOUNT_POINT_FIELD),
                   strcspn(point, " ") + 1)
           == 0;
}

static const char *after(const char *line, const char *label)
{
    return strncmp(line, label, strlen(label)) == 0 ? line + strlen(label)
                                                    : NULL;
}

/* `stats` is at the first line of the mount that `info` describes. */
static bool add_mount(struct scan *scan, const char *info, struct lines *stats)
{
    const char *number = field_at(info, DEVICE_NUMBER_FIELD);
    double age_s = NAN;
    char name[48];

    snprintf(name, sizeof(name), "device %.*s", (int)strcspn(number, " "),
             number);
    while (next_line(stats) && !after(stats->line, "device ")) {
        const char *age = after(stats->line, "\tage:\t");
        const char *counts = after(stats->line, "\tbytes:\t");
        double bytes[2];

        if (age)
            age_s = strtod(age, NULL);
        if (!counts)
            continue;
        for (int i = 0; i < 2; i++)
            bytes[i] = strtod(field_at(counts, SERVER_READ_FIELD + i), NULL);
        scan_add(scan, name, bytes, age_s);
        return true;
    }
    return false;
}

static void list_nfs(const struct machine *machine, struct scan *scan)
{
    struct lines info = {0}, stats = {0};

    if (open_lines(&info, machine, MOUNTINFO) < 0)
        return;
    while (next_mount(&info, " - ")) {
        if (!stats.file && open_lines(&stats, machine, MOUNTSTATS) < 0) {
            scan_fail_to_read(scan, MOUNTSTATS);
            break;
        }
        if (!next_mount(&stats, " with fstype ")
            || !has_same_mount_point(info.line, stats.line)
            || !add_mount(scan, info.line, &stats)) {
            scan_fail(scan, "a mount may have changed just then",
                      "/" MOUNTSTATS " did not match /" MOUNTINFO);
            break;
        }
    }
    close_lines(&stats);
    close_lines(&info);
}

const struct scan_sensor nfs_sensor = {
    .source = "mountstats",
    .domain = JM_DOMAIN_NFS,
    .kinds = {JM_METER_FS_READ, JM_METER_FS_WRITTEN},
    .kind_count = 2,
    .list_devices = list_nfs,
};
