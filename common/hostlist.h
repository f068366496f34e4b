/* Slurm's host lists, such as "a[1-3,07-09]b[1-2],c". */
#ifndef COMMON_HOSTLIST_H
#define COMMON_HOSTLIST_H

#include <stdbool.h>
#include <stddef.h>

#include "jm/error.h"

/* Returns 0 to go on, or -1 after it has filled `error`. The name is valid only
 * during the call.
 */
typedef int hostlist_visitor(const char *name, void *context,
                             struct jm_error *error);

/* Calls `visit` with each name of the list, in order. Commas or white space
 * separate the items, and an empty list has no names. A list that is malformed
 * or has more than `names_max` names fails before the first call.
 */
int hostlist_expand(const char *list, size_t names_max, hostlist_visitor *visit,
                    void *context, struct jm_error *error);

/* Whether one item of a list covers `name`. This is more lenient than
 * expanding: letter case and leading zeros do not count, so "N[1-4]" covers
 * "n01", and a range may be open, as in "n[8-]".
 */
bool hostlist_matches(const char *item, const char *name);

struct hostlist_range {
    long long first;
    long long last; /* LLONG_MAX for an open range */
    size_t width;   /* the digits of `first`, with its leading zeros */
};

/* Reads "3", "0-7" or "8-", with any spaces around the numbers, and moves
 * `text` past it. Returns false if there is no range, or it runs backwards.
 */
bool hostlist_read_range(const char **text, struct hostlist_range *range);

#endif
