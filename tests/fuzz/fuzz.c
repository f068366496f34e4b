#include "tests/fuzz/fuzz.h"

#include <assert.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "jm/segment.h"

#define WINDOW(field, count)                                                   \
    {                                                                          \
        offsetof(struct jm_segment, field),                                    \
            (count) * sizeof(((struct jm_segment *)0)->field)                  \
    }

const struct fuzz_window fuzz_segment_windows[] = {
    WINDOW(header, 1),
    WINDOW(threads[0], 2),
    WINDOW(calls[0], 4),
    WINDOW(phases[0], 6),
    WINDOW(records[0], 6),
    WINDOW(records[JM_SEGMENT_RECORDS_MAX], 1),
    WINDOW(traffic[0].sizes[0], 4),
    WINDOW(traffic[0].other_peers, 3),
    WINDOW(traffic[0].syncs[0], 2),
    WINDOW(shared_traffic.other_peers, 2),
    WINDOW(counts[0], 3),
    WINDOW(counter_qualities, 1),
    WINDOW(spans[0], 4),
    WINDOW(text[0], 512),
};
const size_t fuzz_segment_window_count = JM_COUNT(fuzz_segment_windows);

void fuzz_take(struct fuzz_input *input, void *bytes, size_t size)
{
    size_t taken = MIN(size, input->size);

    memset(bytes, 0, size);
    memcpy(bytes, input->data, taken);
    input->data += taken;
    input->size -= taken;
}

void fuzz_take_text(struct fuzz_input *input, char *text, size_t size)
{
    size_t length = strnlen((const char *)input->data, input->size);
    size_t taken = MIN(length + 1, input->size);

    length = MIN(length, size - 1);
    memcpy(text, input->data, length);
    text[length] = '\0';
    input->data += taken;
    input->size -= taken;
}

void fuzz_save(const char *path, const void *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    ssize_t written = write(fd, data, size);

    assert(written == (ssize_t)size);
    close(fd);
}

void fuzz_check_records(struct records *records)
{
    struct records whole = {0};
    struct part_record record;
    struct jm_error error;
    struct part part;
    int opened;

    records_add_part_header(&whole);
    records_add_bytes(&whole, records->data, records->size);
    fuzz_save("check.part", whole.data, whole.size);
    opened = part_open(&part, "check.part", &error);
    assert(opened == 0);
    while (part_next(&part, &record))
        continue;
    assert(!part.damaged && part.offset == (off_t)whole.size);
    part_close(&part);
    records_release(&whole);
    records_release(records);
}
