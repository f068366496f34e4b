#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "agg/merge/merge.h"
#include "tests/fuzz/fuzz.h"

#define PARTS_MAX 3

static void mend_checksums(uint8_t *part, size_t size)
{
    const size_t summed = offsetof(struct jm_record_header, crc32);
    size_t offset = sizeof(struct jm_part_header);
    struct jm_record_header header;

    while (offset + sizeof(header) <= size) {
        uint8_t *record = part + offset;
        size_t bytes;

        memcpy(&header, record, sizeof(header));
        bytes = (size_t)header.row_size * header.row_count;
        offset += sizeof(header);
        if (bytes > size - offset)
            return;
        header.crc32 =
            (uint32_t)crc32_z(crc32_z(0, record, summed), part + offset, bytes);
        memcpy(record, &header, sizeof(header));
        offset += bytes;
    }
}

bool fuzz_merge(const uint8_t *data, size_t size)
{
    static const char *const paths[PARTS_MAX] = {"a.part", "b.part", "c.part"};
    struct merge_request request = {.inputs = paths, .output = FUZZ_REPORT};
    struct jm_error error;

    while (size > 0 && request.input_count < PARTS_MAX) {
        const uint8_t *next =
            memmem(data + 1, size - 1, JM_PART_MAGIC, strlen(JM_PART_MAGIC));
        size_t length = next ? (size_t)(next - data) : size;
        uint8_t *part = malloc(length);

        assert(part);
        memcpy(part, data, length);
        mend_checksums(part, length);
        fuzz_save(paths[request.input_count++], part, length);
        free(part);
        data += length;
        size -= length;
    }
    return request.input_count > 0
           && merge_parts(&request, &error) == MERGE_DONE;
}
