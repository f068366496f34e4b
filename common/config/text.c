#include "common/config/text.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* UTF-8 takes at most three bytes for two of UTF-16. */
#define GROWTH_MAX 2

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Returns the new length, or -1. */
static long convert_utf16(char *text, size_t length)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    char *copy = malloc(length);
    char *from = copy, *to = text;
    size_t room = GROWTH_MAX * length - 1;
    long result = -1;

    if ((long)converter != -1 && copy) {
        memcpy(copy, text, length);
        if (iconv(converter, &from, &length, &to, &room) != (size_t)-1)
            result = to - text;
    }
    if ((long)converter != -1)
        iconv_close(converter);
    free(copy);
    return result;
}

/* Replaces other systems' line ends, and the wide or invisible spaces that come
 * with text that is copied from a web page.
 */
static void make_plain(char *text)
{
    static const char *const changes[][2] = {
        {"\r\n", "\n"},  {"\r", "\n"},    {"\u00a0", " "}, {"\u2009", " "},
        {"\u202f", " "}, {"\u3000", " "}, {"\u200b", ""},  {"\ufeff", ""},
    };
    char *to = text;

    while (*text) {
        /* This skips most of a large file of rates. */
        size_t i = *text >= ' ' && *text <= '~' ? JM_COUNT(changes) : 0;

        while (i < JM_COUNT(changes) && !begins_with(text, changes[i][0]))
            i++;
        if (i == JM_COUNT(changes)) {
            *to++ = *text++;
        } else {
            text += strlen(changes[i][0]);
            to = mempcpy(to, changes[i][1], strlen(changes[i][1]));
        }
    }
    *to = '\0';
}

static int read_into(char *text, FILE *file, const char *path, size_t bytes_max,
                     struct jm_error *error)
{
    long length = (long)fread(text, 1, bytes_max + 1, file);

    if (ferror(file))
        return jm_fail(error, "cannot read %s: %s", path, strerror(errno));
    if (length > (long)bytes_max) {
        errno = EFBIG;
        return jm_fail(error, "%s is over %zu MiB: name the right file", path,
                       bytes_max >> 20);
    }
    text[length] = '\0';
    if (begins_with(text, "\xff\xfe") || begins_with(text, "\xfe\xff"))
        length = convert_utf16(text, (size_t)length);
    if (length >= 0)
        text[length] = '\0';
    /* A crash can leave zeros at the end of a file. */
    while (length > 0 && !text[length - 1])
        length--;
    if (length < 0 || strlen(text) != (size_t)length) {
        errno = EILSEQ;
        return jm_fail(error, "%s is not plain text: save it as UTF-8", path);
    }
    make_plain(text);
    return 0;
}

char *config_text_read(const char *path, size_t bytes_max,
                       struct jm_error *error)
{
    FILE *file = fopen(path, "re");
    char *text = file ? malloc(GROWTH_MAX * bytes_max) : NULL;
    int result =
        text ? read_into(text, file, path, bytes_max, error)
             : jm_fail(error, "cannot read %s: %s", path, strerror(errno));
    int cause = errno;

    if (file)
        fclose(file);
    if (result == 0)
        return text;
    free(text);
    errno = cause;
    return NULL;
}

void config_text_unwrap(const char *text, char *result, size_t size)
{
    static const char *const quotes[][2] = {
        {"\"", "\""}, {"'", "'"}, {"“", "”"},
        {"‘", "’"},   {"„", "“"}, {"”", "”"},
    };
    size_t length;

    text += strspn(text, " \t");
    length = strlen(text);
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    for (size_t i = 0; i < JM_COUNT(quotes); i++) {
        size_t width = strlen(quotes[i][0]);

        if (length >= 2 * width && begins_with(text, quotes[i][0])
            && begins_with(text + length - width, quotes[i][1])) {
            text += width;
            length -= 2 * width;
            break;
        }
    }
    snprintf(result, size, "%.*s", (int)length, text);
}
