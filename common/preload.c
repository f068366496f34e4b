#include <stdlib.h>
#include <string.h>

#include "jm/session.h"

/* The loader takes both. */
#define SEPARATORS ": "

/* AddressSanitizer's library ends the program unless it is the first. */
static bool must_lead(const char *entry, size_t length)
{
    return memmem(entry, length, "libasan", strlen("libasan"))
           || memmem(entry, length, "libclang_rt", strlen("libclang_rt"));
}

/* Ours comes before other tools. So it sees where the program calls MPI from,
 * and does not take their calls for the program's.
 */
char *jm_preload_list(const char *current, bool with_joulemark)
{
    const size_t own_length = strlen(JM_PRELOAD_PATH);
    const char *entry = current ? current : "";
    char *list = malloc(strlen(entry) + own_length + 3);
    char *end = list;

    if (!list)
        return NULL;
    for (;;) {
        size_t length = strcspn(entry += strspn(entry, SEPARATORS), SEPARATORS);

        if (with_joulemark && !must_lead(entry, length)) {
            end = stpcpy(end, JM_PRELOAD_PATH ":");
            with_joulemark = false;
        }
        if (length == 0)
            break;
        if (length != own_length
            || strncmp(entry, JM_PRELOAD_PATH, length) != 0) {
            end = mempcpy(end, entry, length);
            *end++ = ':';
        }
        entry += length;
    }
    if (end > list)
        end--;
    *end = '\0';
    return list;
}
