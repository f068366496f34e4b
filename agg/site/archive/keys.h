/* Makes the users' keys: see common/archive_key.h. */
#ifndef AGG_SITE_ARCHIVE_KEYS_H
#define AGG_SITE_ARCHIVE_KEYS_H

#include "agg/site/archive/archive.h"
#include "common/archive_key.h"

/* The archive's owner makes the key if there is none. `uid` is negative if it
 * is not known. errno is as for archive_key_read().
 */
int keys_find(const struct archive *archive, long long uid,
              char key[KEY_DIGITS + 1], struct jm_error *error);

/* Lets `uid` read their key's file, or prepares for root to give them a copy.
 */
int keys_grant(const struct archive *archive, const char *path, long long uid,
               struct jm_error *error);

#endif
