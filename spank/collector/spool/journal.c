#include "spank/collector/spool/journal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/files.h"
#include "common/gzip.h"

#define OPEN_FLAGS (O_RDWR | O_CREAT | O_CLOEXEC)

/* Renaming over a file would do, but makes ext4 write to the disk each time. */
struct checkpoint {
    uint64_t sequence;
    uint64_t log_bytes;
    uint64_t running_bytes;
    uint64_t crc32;
};

static uint64_t checksum(const struct checkpoint *header, const void *running)
{
    uLong crc =
        crc32_z(0, (const Bytef *)header, offsetof(struct checkpoint, crc32));

    return header->running_bytes ? crc32_z(crc, running, header->running_bytes)
                                 : crc;
}

static void load_if_newer(struct journal *journal, int fd)
{
    struct checkpoint header;
    struct stat file;
    void *running;

    if (files_read_at(fd, &header, sizeof(header), 0) < 0
        || header.sequence <= journal->sequence || fstat(fd, &file) < 0
        || header.running_bytes > (uint64_t)file.st_size)
        return;
    running = malloc(header.running_bytes + 1);
    if (running
        && files_read_at(fd, running, header.running_bytes, sizeof(header)) == 0
        && checksum(&header, running) == header.crc32) {
        journal->sequence = header.sequence;
        journal->log_bytes = (off_t)header.log_bytes;
        records_clear(&journal->pending);
        records_add_bytes(&journal->pending, running, header.running_bytes);
    }
    free(running);
}

/* After a power cut the log can be shorter than the checkpoint says. */
static off_t whole_records_bytes(int fd, off_t size)
{
    off_t end = sizeof(struct jm_part_header);
    struct jm_record_header header;

    if (size < end)
        return 0;
    while (files_read_at(fd, &header, sizeof(header), end) == 0) {
        off_t next = end + (off_t)sizeof(header)
                     + (off_t)header.row_size * header.row_count;

        if (header.type == 0 || next > size)
            break;
        end = next;
    }
    return end;
}

static int start_log(struct journal *journal)
{
    struct records start = {0};

    records_add_part_header(&start);
    records_add_bytes(&start, journal->pending.data, journal->pending.size);
    records_release(&journal->pending);
    journal->pending = start;
    return start.failed ? -1 : 0;
}

int journal_open(struct journal *journal, int dir_fd)
{
    struct stat log;

    *journal = (struct journal){
        .log_fd = openat(dir_fd, "log", OPEN_FLAGS, 0600),
        .checkpoint_fds = {openat(dir_fd, "checkpoint-0", OPEN_FLAGS, 0600),
                           openat(dir_fd, "checkpoint-1", OPEN_FLAGS, 0600)},
    };
    if (journal->log_fd < 0 || journal->checkpoint_fds[0] < 0
        || journal->checkpoint_fds[1] < 0 || fstat(journal->log_fd, &log) < 0)
        return -1;
    load_if_newer(journal, journal->checkpoint_fds[0]);
    load_if_newer(journal, journal->checkpoint_fds[1]);
    if (log.st_size < journal->log_bytes)
        journal->log_bytes = whole_records_bytes(journal->log_fd, log.st_size);
    return journal->log_bytes == 0 ? start_log(journal) : 0;
}

void journal_close(struct journal *journal)
{
    const int fds[] = {journal->log_fd, journal->checkpoint_fds[0],
                       journal->checkpoint_fds[1]};

    for (size_t i = 0; i < JM_COUNT(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    records_release(&journal->pending);
}

int journal_commit(struct journal *journal, const struct records *running)
{
    struct checkpoint header = {.sequence = journal->sequence + 1,
                                .running_bytes = running->size};
    int fd = journal->checkpoint_fds[header.sequence % 2];

    if (files_write_at(journal->log_fd, journal->pending.data,
                       journal->pending.size, journal->log_bytes)
        < 0)
        return -1;
    journal->log_bytes += (off_t)journal->pending.size;
    records_release(&journal->pending);
    header.log_bytes = (uint64_t)journal->log_bytes;
    header.crc32 = checksum(&header, running->data);
    if (files_write_at(fd, running->data, running->size, sizeof(header)) < 0
        || files_write_at(fd, &header, sizeof(header), 0) < 0)
        return -1;
    journal->sequence = header.sequence;
    return 0;
}

int journal_compress(const struct journal *journal,
                     const struct records *running, struct records *out)
{
    const struct records *pending = &journal->pending;
    off_t offset = sizeof(struct jm_part_header);
    /* Until the log has been written to, the header is pending too. */
    size_t skipped = journal->log_bytes == 0 ? (size_t)offset : 0;
    char chunk[1 << 16];
    struct gzip gzip;

    gzip_begin(&gzip, out);
    while (offset < journal->log_bytes && !out->failed) {
        size_t size =
            (size_t)MIN((off_t)sizeof(chunk), journal->log_bytes - offset);

        out->failed = files_read_at(journal->log_fd, chunk, size, offset) < 0;
        gzip_add(&gzip, chunk, size);
        offset += (off_t)size;
    }
    if (pending->size > skipped)
        gzip_add(&gzip, pending->data + skipped, pending->size - skipped);
    gzip_add(&gzip, running->data, running->size);
    gzip_end(&gzip);
    return out->failed ? -1 : 0;
}
