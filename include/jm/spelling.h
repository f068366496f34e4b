/* Suggestions for a mistyped word. */
#ifndef JM_SPELLING_H
#define JM_SPELLING_H

#include <stddef.h>

/* The edits (insert, delete, replace, swap) between two words, ignoring letter
 * case. Only the first 127 bytes of each count.
 */
size_t jm_edit_distance(const char *left, const char *right);

/* The candidate that `word` most likely meant, or NULL if none is close. */
const char *jm_nearest(const char *word, const char *const *candidates,
                       size_t count);

#endif
