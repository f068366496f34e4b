#include <stdlib.h>
#include <string.h>

#include "jm/session.h"

/* The loader takes both. */
#define SEPARATORS ": "

char *jm_preload_list(const char *current, bool with_joulemark)
{
    const size_t own_length = strlen(JM_PRELOAD_PATH);
    const char *entry = current ? current : "";
    char *list = malloc(strlen(entry) + own_length + 2);
    char *end = list;

    if (!list)
        return NULL;
    while (*(entry += strspn(entry, SEPARATORS))) {
        size_t length = strcspn(entry, SEPARATORS);

        if (length != own_length
            || strncmp(entry, JM_PRELOAD_PATH, length) != 0) {
            end = mempcpy(end, entry, length);
            *end++ = ':';
        }
        entry += length;
    }
    /* Last, because some libraries, such as ASan's, insist on being first. */
    if (with_joulemark)
        end = mempcpy(end, JM_PRELOAD_PATH, own_length);
    else if (end > list)
        end--;
    *end = '\0';
    return list;
}
