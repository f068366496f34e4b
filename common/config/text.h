/* A configuration file as plain text, however an editor saved it. */
#ifndef COMMON_CONFIG_TEXT_H
#define COMMON_CONFIG_TEXT_H

#include "jm/error.h"

/* Returns the file as UTF-8, to be freed: lines end with a line feed, and no
 * space is wide or invisible. Returns NULL with errno if it cannot be read,
 * is not text or is too large.
 */
char *config_text_read(const char *path, size_t bytes_max,
                       struct jm_error *error);

/* Copies `text` without the spaces or the quotes, even curly, around it. */
void config_text_unwrap(const char *text, char *result, size_t size);

#endif
