#include "jm/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define WORD_MAX 127

static bool same(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

size_t jm_edit_distance(const char *left, const char *right)
{
    size_t left_length = strnlen(left, WORD_MAX);
    size_t right_length = strnlen(right, WORD_MAX);
    size_t rows[3][WORD_MAX + 1] = {{0}};

    for (size_t j = 0; j <= right_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= left_length; i++) {
        const size_t *two_above = rows[(i + 1) % 3];
        const size_t *above = rows[(i + 2) % 3];
        size_t *row = rows[i % 3];

        row[0] = i;
        for (size_t j = 1; j <= right_length; j++) {
            row[j] = MIN(above[j], row[j - 1]) + 1;
            row[j] =
                MIN(row[j], above[j - 1] + !same(left[i - 1], right[j - 1]));
            if (i > 1 && j > 1 && same(left[i - 1], right[j - 2])
                && same(left[i - 2], right[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[left_length % 3][right_length];
}

const char *jm_nearest(const char *word, const char *const *candidates,
                       size_t count)
{
    size_t length = strlen(word);
    size_t least = SIZE_MAX;
    const char *nearest = NULL;

    for (size_t i = 0; i < count; i++) {
        size_t distance = jm_edit_distance(word, candidates[i]);
        bool abbreviates = length >= 3 && strcasestr(candidates[i], word);

        if (distance < least && (distance <= length / 3 + 1 || abbreviates)) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}
