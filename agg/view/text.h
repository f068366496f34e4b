/* Makes users' text safe to show. */
#ifndef AGG_VIEW_TEXT_H
#define AGG_VIEW_TEXT_H

#include <stdbool.h>
#include <stdio.h>

#define JM_TEXT_BOLD "\033[1m"
#define JM_TEXT_PLAIN "\033[0m"

/* Call once, before all else here and before a table is written: reports hold
 * UTF-8, whatever the user's locale is.
 */
void jm_text_use_utf8(void);

/* Returns valid UTF-8 that cannot steer a terminal: each byte of a control
 * character or of a broken sequence is written \xNN. The caller frees it. NULL
 * if memory ran out.
 */
char *jm_text_harmless(const char *text);

/* How many bytes at the start of `text` are printable ASCII. */
size_t jm_text_plain_length(const char *text);

/* How many bytes of harmless `text` fit `width` terminal columns. */
size_t jm_text_fit(const char *text, size_t width);

/* The terminal columns that harmless `text` takes. */
size_t jm_text_width(const char *text);

/* Cuts harmless `text` to at most `width` columns, the last of them "+" if
 * anything was cut, as sacct does.
 */
void jm_text_cut(char *text, size_t width);

/* Only on a terminal that can show it, and never under NO_COLOR. */
bool jm_text_may_colour(FILE *out);

#endif
