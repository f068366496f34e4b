#include "agg/site/archive/keys.h"

#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/temp_file.h"

int keys_grant(const struct archive *archive, const char *path, long long uid,
               struct jm_error *error)
{
    int granted = (uid_t)uid == (uid_t)-1 ? 1 : archive_grant(path, uid, error);
    char copies[PATH_MAX];

    if (granted != 0)
        return granted < 0 ? -1 : 0;
    return archive_make_directory(
        archive_path(archive, copies, ARCHIVE_KEY_COPIES), 01733, error);
}

/* Of two nodes that make a user's key at once, the first one's stays. */
static int make_key(const struct archive *archive, long long uid,
                    struct jm_error *error)
{
    char path[PATH_MAX];
    struct temp_file temp;
    uint64_t key;
    int result;

    if (archive_make_directory(archive_path(archive, path, ARCHIVE_KEYS), 0711,
                               error)
        < 0)
        return -1;
    archive_path(archive, path, ARCHIVE_KEYS "/%u", (uid_t)uid);
    if (getrandom(&key, sizeof(key), 0) < 0
        || temp_file_create(&temp, path) < 0)
        return archive_fail(error, "make", path);
    result = keys_grant(archive, temp.path, uid, error);
    if (result == 0
        && (dprintf(temp.fd, "%016" PRIx64 "\n", key) < 0 || fsync(temp.fd) < 0
            || (link(temp.path, path) < 0 && errno != EEXIST)))
        result = archive_fail(error, "make", path);
    temp_file_discard(&temp);
    return result;
}

int keys_find(const struct archive *archive, long long uid,
              char key[KEY_DIGITS + 1], struct jm_error *error)
{
    int result = archive_key_read(archive->root, (uid_t)uid, key);
    char path[PATH_MAX];

    if (result < 0 && errno == ENOENT && archive->is_owner) {
        if (make_key(archive, uid, error) < 0)
            return -1;
        result = archive_key_read(archive->root, (uid_t)uid, key);
    }
    if (result == 0)
        return 0;
    return archive_fail(
        error, "read",
        archive_path(archive, path, ARCHIVE_KEYS "/%u", (uid_t)uid));
}
