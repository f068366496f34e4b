/* A user's key is the secret part of the names of their directories in the
 * site's archive. The archive's user owns the key's file, and an ACL lets the
 * user read it.
 *
 * Where the file system has no POSIX ACLs, the user gets a copy that they own.
 * Only root can act as both, so root makes that copy. It does so if the
 * directory ARCHIVE_KEY_COPIES exists, in which anyone may make a file.
 */
#ifndef COMMON_ARCHIVE_KEY_H
#define COMMON_ARCHIVE_KEY_H

#include <sys/types.h>

#define ARCHIVE_KEYS ".keys"
#define ARCHIVE_KEY_COPIES ARCHIVE_KEYS "/copies"
#define KEY_DIGITS 16

/* Reads the key of `uid` from the owner's file, or else from the user's copy.
 * errno is ENOENT if they have no key, and EACCES if it cannot be read.
 */
int archive_key_read(const char *archive, uid_t uid, char key[KEY_DIGITS + 1]);

/* Gives `uid` their copy, if they need one and have none. The caller's real uid
 * must be root, and its effective uid that of the archive's user. Returns -1
 * with errno.
 */
int archive_key_hand_over(const char *archive, uid_t uid);

#endif
