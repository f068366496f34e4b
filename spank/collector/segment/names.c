#include <string.h>
#include <zlib.h>

#include "spank/collector/segment/decoder.h"

int32_t decoder_name(struct decoder *decoder, const char *text, size_t size)
{
    struct decoder_names *names = &decoder->names;
    size_t length = strnlen(
        text, size < JM_SEGMENT_NAME_BYTES ? size : JM_SEGMENT_NAME_BYTES - 1);
    uint32_t checksum = (uint32_t)crc32_z(0, (const Bytef *)text, length);

    for (size_t i = 0; i < names->count; i++) {
        const char *known = names->text + names->offsets[i];

        if (names->checksums[i] == checksum && strncmp(known, text, length) == 0
            && known[length] == '\0')
            return (int32_t)i;
    }
    if (length == 0 || names->count == DECODER_NAMES_MAX
        || length >= DECODER_NAMES_BYTES - names->size)
        return JM_NONE;
    names->checksums[names->count] = checksum;
    names->offsets[names->count] = (uint32_t)names->size;
    memcpy(names->text + names->size, text, length);
    names->text[names->size + length] = '\0';
    names->size += length + 1;
    return (int32_t)names->count++;
}

int32_t decoder_segment_name(struct decoder *decoder, uint32_t offset)
{
    uint32_t size = decoder->segment.header.text_bytes;

    if (offset >= size)
        return JM_NONE;
    return decoder_name(decoder, decoder->segment.text + offset, size - offset);
}

int32_t decoder_call_name(struct decoder *decoder, uint32_t call)
{
    if (call >= decoder->segment.header.call_count)
        return JM_NONE;
    if (decoder->call_names[call] == JM_NONE)
        decoder->call_names[call] =
            decoder_segment_name(decoder, decoder->segment.calls[call].name);
    return decoder->call_names[call];
}
