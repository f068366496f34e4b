/* Copies the files that the sensors read, as a sysroot and as an archive. */
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spank/probe/probe.h"
#include "spank/sensors/counters/resctrl.h"

#define ARCHIVE_SUFFIX ".tar.gz"
#define TAR_LIMIT_S 120
#define FILE_BYTES_MAX (16 << 20)
#define HWMON "sys/class/hwmon/*"
#define NVIDIA_DEVICES "sys/bus/pci/drivers/nvidia/*:*"

/* No serial number, address or job's name is among them. So NFS's statistics
 * are not, which name servers and users' directories.
 */
static const char *const patterns[] = {
    "proc/{cpuinfo,version}",
    "proc/sys/kernel/{nmi_watchdog,perf_event_paranoid}",
    "sys/devices/system/cpu/{online,offline,possible,present}",
    "sys/devices/system/cpu/cpu[0-9]*/topology/{*_id,thread_siblings_list}",
    PMU_DIRECTORY "/*/{type,cpumask,cpus,caps/*,events/*,format/*}",
    "sys/class/powercap/*/{,*:*/}{name,energy_uj,max_energy_range_uj}",
    HWMON "/{,device/}{name,in1_label,energy[0-9]*,power[0-9]_{input,average,"
          "average_interval,label,oem_info}}",
    HWMON "/device/{device,product_name,gpu_busy_percent,mem_info_vram_*}",
    HWMON "/device/drm/*/dev",
    NVIDIA_DEVICES "/device",
    "sys/cray/pm_counters/*",
    "sys/class/dmi/id/product_name",
    "proc/meminfo",
    "sys/class/net/*/{type,lower_*/type,statistics/[rt]x_bytes,device/"
    "{modalias,cxi/*/uevent}}",
    "sys/class/infiniband/*/{parent,ports/*/counters/port_{rcv,xmit}_data}",
    "sys/class/cxi/*/device/telemetry/hni_sts_[rt]x_ok_octets",
    "{proc/fs,sys/kernel/debug}/lustre/llite/*/stats",
    "sys/fs/lustre/llite/*/blocksize",
    RESCTRL_DIRECTORY "/{info/L3_MON/*,mon_data/*/*}",
};

struct capture {
    int dir_fd;
    size_t copied_count;
    size_t unread_count;
};

static void make_parents(int dir_fd, const char *path)
{
    char parent[PATH_MAX];

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
        mkdirat(dir_fd, parent, 0755);
    }
}

static int write_file(int dir_fd, const char *path, const char *bytes,
                      size_t size)
{
    int fd =
        openat(dir_fd, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    ssize_t written = 0;

    if (fd < 0)
        return -1;
    while (size > 0 && (written = write(fd, bytes, size)) > 0) {
        bytes += written;
        size -= (size_t)written;
    }
    return close(fd) < 0 || written < 0 ? -1 : 0;
}

/* sysfs does not tell a file's size. Fails only if the copy cannot be written.
 */
static int copy_file(struct capture *capture, const char *path)
{
    static char bytes[FILE_BYTES_MAX];
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t length = -1;
    size_t size = 0;

    while (fd >= 0
           && (length = read(fd, bytes + size, sizeof(bytes) - size)) > 0)
        size += (size_t)length;
    capture->unread_count += length < 0 && errno != EISDIR && errno != ENOENT;
    if (fd >= 0)
        close(fd);
    if (length < 0)
        return 0;
    capture->copied_count++;
    make_parents(capture->dir_fd, path);
    return write_file(capture->dir_fd, path, bytes, size);
}

/* A GPU's address is the name of what this link leads to. */
static int copy_device_link(struct capture *capture, const char *path)
{
    char target[PATH_MAX] = "", link[PATH_MAX];
    const char *up = "../../../../";

    if (readlink(path, target, sizeof(target) - 1) < 0)
        return 0;
    snprintf(link, sizeof(link), "%ssys/devices/captured/%s/", up,
             basename(target));
    make_parents(capture->dir_fd, link + strlen(up));
    make_parents(capture->dir_fd, path);
    link[strlen(link) - 1] = '\0';
    return symlinkat(link, capture->dir_fd, path);
}

static int copy_matches(struct capture *capture, const char *pattern,
                        int (*copy)(struct capture *, const char *))
{
    glob_t found;
    int result = 0;

    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
        return 0;
    for (size_t i = 0; i < found.gl_pathc && result == 0; i++)
        result = copy(capture, found.gl_pathv[i]);
    globfree(&found);
    return result;
}

/* Leaves the process in the directory above the copy. */
static int copy_all(struct capture *capture, const struct machine *machine)
{
    if (fchdir(machine->root_fd) < 0
        || copy_matches(capture, HWMON "/device", copy_device_link) < 0)
        return -1;
    for (size_t i = 0; i < JM_COUNT(patterns); i++)
        if (copy_matches(capture, patterns[i], copy_file) < 0)
            return -1;
    return fchdir(capture->dir_fd) < 0 ? -1 : chdir("..");
}

static void name_directory(const char *path, char directory[PATH_MAX])
{
    static const char *const endings[] = {"/", ARCHIVE_SUFFIX, ".tgz"};

    snprintf(directory, PATH_MAX, "%s", *path ? path : "joulemark-capture");
    for (size_t i = 0; i < JM_COUNT(endings); i++) {
        size_t length = strlen(directory), cut = strlen(endings[i]);

        if (length > cut && strcmp(directory + length - cut, endings[i]) == 0)
            directory[length - cut] = '\0';
    }
}

static int pack(const char *directory, const char *archive,
                struct jm_error *error)
{
    const char *slash = strrchr(directory, '/');
    const char *name = slash ? slash + 1 : directory;
    char member[PATH_MAX], file[PATH_MAX], output[512];

    slash = strrchr(archive, '/');
    snprintf(member, sizeof(member), "./%s", name);
    snprintf(file, sizeof(file), "./%s", slash ? slash + 1 : archive);
    if (program_run((const char *const[]){"tar", "-czf", file, member, NULL},
                    TAR_LIMIT_S, output, sizeof(output))
        == 0)
        return 0;
    return jm_fail(error, "%s is complete, but tar could not pack it: %s",
                   directory, *output ? output : "install tar and gzip");
}

int capture_machine(const struct probe *probe, const char *path,
                    struct jm_error *error)
{
    struct capture capture = {0};
    char directory[PATH_MAX], archive[PATH_MAX];

    name_directory(path, directory);
    snprintf(archive, sizeof(archive), "%s" ARCHIVE_SUFFIX, directory);
    if (strstr(path, ".tgz") == path + strlen(directory))
        snprintf(archive, sizeof(archive), "%s.tgz", directory);
    if (access(archive, F_OK) == 0)
        return jm_fail(error, "%s exists: remove it, or give another name",
                       archive);
    if (mkdir(directory, 0755) < 0
        || (capture.dir_fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC))
               < 0)
        return jm_fail(error, "cannot make %s: %s; give another name",
                       directory, strerror(errno));
    if (copy_all(&capture, &probe->machine) < 0)
        return jm_fail(error, "cannot write in %s: %s", directory,
                       strerror(errno));
    close(capture.dir_fd);
    if (pack(directory, archive, error) < 0)
        return -1;
    rows_print_check("capture", JM_STATUS_WORKS, NULL,
                     "%s is for a bug report; %s has the same %zu files, for "
                     "--sysroot",
                     archive, directory, capture.copied_count);
    if (capture.unread_count > 0)
        rows_print_check(
            "capture", JM_STATUS_MISSING, "if they matter, capture as root",
            "%zu more files could not be read", capture.unread_count);
    return 0;
}
