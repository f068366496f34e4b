#include "agg/view/text.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define ESCAPE_BYTES 4
#define CODE_POINT_MAX 0x10ffff

void jm_text_use_utf8(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
}

/* Returns the bytes in the character at `text`, or 0 if it is broken. */
static size_t decode(const char *text, wchar_t *character)
{
    mbstate_t state = {0};
    size_t length;

    if ((unsigned char)*text < 0x80) {
        *character = (unsigned char)*text;
        return 1;
    }
    length = mbrtowc(character, text, strnlen(text, 4), &state);
    return length <= 4 && *character <= CODE_POINT_MAX ? length : 0;
}

/* The last two ranges break lines or reverse the direction of writing. */
static bool is_control(wchar_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0)
           || (character >= 0x2028 && character <= 0x202e)
           || (character >= 0x2066 && character <= 0x2069);
}

char *jm_text_harmless(const char *text)
{
    char *result = malloc(strlen(text) * ESCAPE_BYTES + 1);
    char *end = result;

    if (!result)
        return NULL;
    while (*text) {
        wchar_t character;
        size_t length = decode(text, &character);

        if (length == 0 || is_control(character)) {
            end += snprintf(end, ESCAPE_BYTES + 1, "\\x%02x",
                            (unsigned char)*text++);
        } else {
            end = mempcpy(end, text, length);
            text += length;
        }
    }
    *end = '\0';
    return result;
}

/* Returns how many bytes fit `limit` columns, and the columns they take. */
static size_t measure(const char *text, size_t limit, size_t *width)
{
    size_t offset = 0;

    *width = 0;
    while (text[offset]) {
        wchar_t character;
        size_t length = decode(text + offset, &character);
        int columns = length > 1 ? wcwidth(character) : 1;
        size_t next_width = *width + (columns < 0 ? 1 : (size_t)columns);

        if (next_width > limit)
            break;
        *width = next_width;
        offset += length ? length : 1;
    }
    return offset;
}

size_t jm_text_plain_length(const char *text)
{
    size_t length = 0;

    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

size_t jm_text_fit(const char *text, size_t width)
{
    return measure(text, width, &width);
}

size_t jm_text_width(const char *text)
{
    size_t width;

    measure(text, (size_t)-1, &width);
    return width;
}

void jm_text_cut(char *text, size_t width)
{
    size_t kept_width;
    size_t kept;

    if (jm_text_width(text) <= width)
        return;
    kept = width ? measure(text, width - 1, &kept_width) : 0;
    if (width)
        text[kept++] = '+';
    text[kept] = '\0';
}

bool jm_text_may_colour(FILE *out)
{
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");

    return !(no_color && *no_color) && terminal && strcmp(terminal, "dumb") != 0
           && isatty(fileno(out));
}
