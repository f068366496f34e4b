#include "spank/collector/output/part_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/gzip.h"

/* What only the gatherer knows goes in front, as a gzip stream of its own. So
 * root never has to unpack another node's records.
 */
int part_files_next(struct byte_span *parts, struct part_info *info,
                    struct records *file)
{
    const void *data;
    int result = message_read_part(parts, info, &data);
    struct jm_gathering row = {0};
    struct records front = {0};
    struct gzip gzip;

    if (result <= 0) {
        errno = EBADMSG;
        return result;
    }
    row.clock_offset_s = info->clock_offset_s;
    row.flags = info->is_stale ? JM_GATHERING_STALE : 0;
    records_add_part_header(&front);
    records_add(&front, JM_RECORD_GATHERING, &row, sizeof(row), 1);
    records_clear(file);
    file->failed = front.failed;
    gzip_begin(&gzip, file);
    gzip_add(&gzip, front.data, front.size);
    gzip_end(&gzip);
    records_release(&front);
    records_add_bytes(file, data, info->size);
    errno = ENOMEM;
    return file->failed ? -1 : 1;
}

static int save(int dir_fd, const struct part_info *info,
                const struct records *file, enum part_files_backups backups)
{
    char name[NAME_MAX + 1];

    message_part_name(&info->node, name);
    if (info->is_stale && backups == BACKUPS_GIVE_WAY
        && faccessat(dir_fd, name, F_OK, 0) == 0)
        return 0;
    return files_save(dir_fd, name, file->data, file->size, false);
}

int part_files_save(struct byte_span parts, const char *directory,
                    enum part_files_backups backups)
{
    struct records file = {0};
    struct part_info info;
    int saved_errno;
    int result;
    int fd;

    if (mkdir(directory, 0700) < 0 && errno != EEXIST)
        return -1;
    fd = open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return -1;
    do
        result = part_files_next(&parts, &info, &file);
    while (result > 0 && save(fd, &info, &file, backups) == 0);
    saved_errno = errno;
    records_release(&file);
    close(fd);
    errno = saved_errno;
    return result == 0 ? 0 : -1;
}
