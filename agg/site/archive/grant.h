/* Restores each user's access to their own jobs. For the owner only. */
#ifndef AGG_SITE_ARCHIVE_GRANT_H
#define AGG_SITE_ARCHIVE_GRANT_H

#include "agg/site/archive/archive.h"

/* Sets the rights of every key, directory and file again. Without ACLs it needs
 * root, who gives the users copies of their keys.
 */
int grant_all(const struct archive *archive, struct jm_error *error);

#endif
