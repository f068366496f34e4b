#include "agg/merge/part.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/files.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "parts are little-endian, and are read in place"
#endif

/* Far above any reading, and low enough that sums fit even a float. */
#define AMOUNT_MAX 1e30
/* A compressed part is unpacked into memory. This is eight times the default
 * spool_limit.
 */
#define UNPACKED_BYTES_MAX ((off_t)2 << 30)

static const struct shape {
    uint32_t row_size;
    bool single;
} shapes[] = {
    [JM_RECORD_ATTRIBUTES] = {1, false},
    [JM_RECORD_NOTES] = {sizeof(struct jm_note), false},
    [JM_RECORD_GATHERING] = {sizeof(struct jm_gathering), true},
    [JM_RECORD_SAMPLER] = {sizeof(struct jm_sampler), true},
    [JM_RECORD_CPUS] = {sizeof(struct jm_cpu), false},
    [JM_RECORD_SAMPLE_TIMES] = {sizeof(double), false},
    [JM_RECORD_METER] = {sizeof(struct jm_meter), true},
    [JM_RECORD_METER_POINTS] = {sizeof(struct jm_meter_point), false},
    [JM_RECORD_METER_PEAK] = {sizeof(double), true},
    [JM_RECORD_GPUS] = {sizeof(struct jm_gpu), false},
    [JM_RECORD_GPU_PROCESSES] = {sizeof(struct jm_gpu_process), false},
    [JM_RECORD_METER_BILLS] = {sizeof(struct jm_meter_bill), false},
    [JM_RECORD_STEP] = {sizeof(struct jm_step), true},
    [JM_RECORD_COUNTERS] = {sizeof(struct jm_counter), false},
    [JM_RECORD_TASK] = {sizeof(struct jm_task), true},
    [JM_RECORD_TASK_POINTS] = {sizeof(struct jm_task_point), false},
    [JM_RECORD_TASK_METRICS] = {sizeof(struct jm_metric_value), false},
    [JM_RECORD_TASK_MPI_POINTS] = {sizeof(float), false},
    [JM_RECORD_NAMES] = {1, false},
    [JM_RECORD_RANK] = {sizeof(struct jm_rank), true},
    [JM_RECORD_PHASES] = {sizeof(struct jm_phase), false},
    [JM_RECORD_CALLS] = {sizeof(struct jm_call), false},
    [JM_RECORD_PHASE_COUNTERS] = {sizeof(struct jm_phase_counter), false},
    [JM_RECORD_MESSAGE_SIZES] = {sizeof(struct jm_message_size), false},
    [JM_RECORD_PEERS] = {sizeof(struct jm_peer), false},
    [JM_RECORD_TIMELINE] = {sizeof(struct jm_span), false},
    [JM_RECORD_SYNCS] = {sizeof(struct jm_sync), false},
    [JM_RECORD_SAMPLES] = {sizeof(struct jm_samples), false},
    [JM_RECORD_THREADS] = {sizeof(struct jm_thread), false},
    [JM_RECORD_CALL_SITES] = {sizeof(struct jm_call_site), false},
    [JM_RECORD_LOCATIONS] = {1, false},
    [JM_RECORD_STACK] = {sizeof(struct jm_stack), true},
    [JM_RECORD_FRAMES] = {1, false},
};

static int check_header(struct part *part, struct jm_error *cause)
{
    struct jm_part_header header;
    struct stat status;

    if (fstat(fileno(part->file), &status) < 0 || !S_ISREG(status.st_mode)
        || fread(&header, sizeof(header), 1, part->file) != 1
        || memcmp(header.magic, JM_PART_MAGIC, sizeof(header.magic)) != 0
        || header.version == 0)
        return jm_fail(cause, "it is not a Joulemark part");
    if (header.version > JM_PART_VERSION)
        return jm_fail(cause, "its format %u needs a newer Joulemark",
                       header.version);
    part->size = status.st_size;
    part->offset = sizeof(header);
    return 0;
}

/* Takes `fd`, and returns a descriptor of the unpacked bytes, in which the
 * merge can seek. A damaged stream gives the bytes before the damage, and then
 * half a record's header, so that the part reads as truncated.
 */
static int unpack(int fd)
{
    gzFile packed = gzdopen(fd, "r");
    int unpacked_fd = packed ? memfd_create("part", MFD_CLOEXEC) : -1;
    char chunk[1 << 16];
    off_t size = 0;
    int count = 0;

    while (unpacked_fd >= 0 && size < UNPACKED_BYTES_MAX
           && (count = gzread(packed, chunk, sizeof(chunk))) > 0
           && files_write_at(unpacked_fd, chunk, (size_t)count, size) == 0)
        size += count;
    if (!packed)
        close(fd);
    else if ((gzclose(packed) != Z_OK || count != 0) && unpacked_fd >= 0)
        files_write_at(unpacked_fd, "\0\0\0\0\0\0\0", 8, size);
    return unpacked_fd;
}

static int open_unpacked(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char magic[2];

    if (fd >= 0 && files_read_at(fd, magic, sizeof(magic), 0) == 0
        && memcmp(magic, "\x1f\x8b", sizeof(magic)) == 0)
        return unpack(fd);
    return fd;
}

int part_open(struct part *part, const char *path, struct jm_error *cause)
{
    int fd = open_unpacked(path);

    *part = (struct part){.file = fd < 0 ? NULL : fdopen(fd, "r")};
    if (!part->file) {
        jm_fail(cause, "%s", strerror(errno));
        if (fd >= 0)
            close(fd);
        return -1;
    }
    if (check_header(part, cause) < 0) {
        part_close(part);
        errno = EINVAL;
        return -1;
    }
    return 0;
}

void part_close(struct part *part)
{
    fclose(part->file);
    array_release(&part->buffer);
}

static bool is_known(uint32_t type)
{
    return type == JM_RECORD_JOB
           || (type < JM_COUNT(shapes) && shapes[type].row_size > 0);
}

static bool has_its_shape(const struct jm_record_header *header)
{
    uint64_t known_size;

    if (!is_known(header->type) || header->type == JM_RECORD_JOB)
        return true;
    if (shapes[header->type].single && header->row_count != 1)
        return false;
    known_size = shapes[header->type].row_size;
    if (header->row_count == 0 || header->row_size == known_size)
        return true;
    /* Text has no fields, and all other rows grow by whole numbers. */
    return known_size > 1 && header->row_size > 0
           && header->row_size % sizeof(int32_t) == 0
           && known_size * header->row_count <= JM_RECORD_BYTES_MAX;
}

/* Cuts or pads the rows of another release to the size that this one knows. */
static bool resize_rows(struct part *part,
                        const struct jm_record_header *header)
{
    size_t size = shapes[header->type].row_size;
    size_t kept = size < header->row_size ? size : header->row_size;
    struct array resized = {0};
    char *rows;

    if (size == 0 || size == header->row_size || header->row_count == 0)
        return true;
    rows = array_append(&resized, NULL, 1, size * header->row_count);
    if (!rows) {
        part->out_of_memory = true;
        return false;
    }
    memset(rows, 0xff, size * header->row_count);
    for (size_t i = 0; i < header->row_count; i++)
        memcpy(rows + i * size,
               (char *)part->buffer.items + i * header->row_size, kept);
    array_release(&part->buffer);
    part->buffer = resized;
    part->has_unknown |= header->row_size > size;
    return true;
}

static bool read_record(struct part *part, struct jm_record_header *header)
{
    uint64_t size;
    uLong crc;

    if (fread(header, sizeof(*header), 1, part->file) != 1)
        return false;
    size = (uint64_t)header->row_size * header->row_count;
    if (size > JM_RECORD_BYTES_MAX || !has_its_shape(header)
        || (off_t)(sizeof(*header) + size) > part->size - part->offset)
        return false;
    part->buffer.count = 0;
    if (!array_append(&part->buffer, NULL, 1, size + 1)) {
        part->out_of_memory = true;
        return false;
    }
    if (fread(part->buffer.items, 1, size, part->file) != size)
        return false;
    crc = crc32_z(0, (const Bytef *)header,
                  offsetof(struct jm_record_header, crc32));
    if (crc32_z(crc, part->buffer.items, size) != header->crc32)
        return false;
    if (!is_known(header->type))
        part->has_unknown = true;
    else if (!resize_rows(part, header))
        return false;
    part->offset += (off_t)(sizeof(*header) + size);
    return true;
}

/* Moves the record's times to the gatherer's clock, so that a node whose clock
 * is wrong changes no duration of the job.
 */
static void apply_gathering(const struct jm_gathering *gathering,
                            const struct part_record *record)
{
#define SHIFT(type)                                                            \
    (((type *)record->rows)->start_time_s += gathering->clock_offset_s,        \
     ((type *)record->rows)->end_time_s += gathering->clock_offset_s)

    if (record->type == JM_RECORD_SAMPLER)
        SHIFT(struct jm_sampler);
    else if (record->type == JM_RECORD_STEP)
        SHIFT(struct jm_step);
    else if (record->type == JM_RECORD_TASK)
        SHIFT(struct jm_task);
    else if (record->type == JM_RECORD_RANK)
        SHIFT(struct jm_rank);
    for (size_t i = 0;
         record->type == JM_RECORD_SAMPLE_TIMES && i < record->count; i++)
        ((double *)record->rows)[i] += gathering->clock_offset_s;
    if (record->type == JM_RECORD_SAMPLER
        && gathering->flags & JM_GATHERING_STALE)
        ((struct jm_sampler *)record->rows)->flags |= JM_SAMPLER_CUT_SHORT;
#undef SHIFT
}

bool part_next(struct part *part, struct part_record *record)
{
    struct jm_record_header header;

    do {
        bool is_first = part->offset == sizeof(struct jm_part_header);

        if (part->damaged || part->offset >= part->size)
            return false;
        part->damaged = !read_record(part, &header);
        if (is_first && !part->damaged && header.type == JM_RECORD_GATHERING)
            memcpy(&part->gathering, part->buffer.items,
                   sizeof(part->gathering));
    } while (part->damaged || !is_known(header.type)
             || header.type == JM_RECORD_GATHERING);
    *record =
        (struct part_record){header.type, part->buffer.items,
                             shapes[header.type].row_size, header.row_count};
    apply_gathering(&part->gathering, record);
    return true;
}

void part_seek(struct part *part, off_t offset)
{
    part->offset = offset;
    part->damaged = fseeko(part->file, offset, SEEK_SET) < 0;
}

bool part_opens_scope(enum jm_record_type type)
{
    return type == JM_RECORD_JOB || type == JM_RECORD_SAMPLER
           || type == JM_RECORD_STEP || type == JM_RECORD_TASK;
}

char *part_take_text(struct part_record *record)
{
    char *text = record->rows;
    size_t size;

    if (record->count == 0)
        return NULL;
    size = strlen(text) + 1;
    record->rows = text + size;
    record->count -= size < record->count ? size : record->count;
    return part_clean_text(
        text, size < PART_TEXT_BYTES_MAX ? size : PART_TEXT_BYTES_MAX);
}

bool part_take_attribute(struct part_record *record, const char **key,
                         const char **value)
{
    char *text;

    while ((text = part_take_text(record))) {
        char *equals = strchr(text, '=');

        if (equals) {
            *equals = '\0';
            *key = text;
            *value = equals + 1;
            return true;
        }
    }
    return false;
}

/* The length of the well-formed sequence at `text`, or 0. */
static size_t sequence_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    uint32_t point = text[0] & (0x7fu >> length);

    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3f);
    }
    if (point < least[length] || point > 0x10ffff
        || (point >= 0xd800 && point <= 0xdfff))
        return 0;
    return length;
}

char *part_clean_text(char *text, size_t size)
{
    text[size - 1] = '\0';
    for (char *next = text; *next;) {
        size_t length = sequence_length((unsigned char *)next);

        if (length == 0)
            *next = '?';
        next += length;
    }
    return text;
}

double part_amount(double value)
{
    return value >= 0 && value < AMOUNT_MAX ? value : NAN;
}

int64_t part_count(uint64_t value)
{
    return value <= INT64_MAX ? (int64_t)value : JM_NONE;
}

int32_t part_id(int32_t value)
{
    return value >= 0 ? value : JM_NONE;
}

int64_t part_decimal(const char *text)
{
    if (!*text || text[strspn(text, "0123456789")])
        return JM_NONE;
    return part_count(strtoull(text, NULL, 10));
}

enum jm_quality part_quality(uint32_t quality, double value)
{
    return quality < JM_QUALITY_MISSING && !isnan(part_amount(value))
               ? quality
               : JM_QUALITY_MISSING;
}
