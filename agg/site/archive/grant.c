#include "agg/site/archive/grant.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "agg/site/archive/keys.h"
#include "agg/site/archive/tree.h"
#include "agg/site/workers/progress.h"

static int grant_key(const struct archive *archive, const char *name,
                     struct jm_error *error)
{
    char path[PATH_MAX], *end;
    long long uid = strtoll(name, &end, 10);

    if (*end || (uid_t)uid == (uid_t)-1)
        return 0;
    archive_path(archive, path, ARCHIVE_KEYS "/%s", name);
    if (keys_grant(archive, path, uid, error) < 0)
        return -1;
    if (archive_key_hand_over(archive->root, (uid_t)uid) == 0)
        return 0;
    return jm_fail(error,
                   "cannot give uid %lld a copy of %s: %s; without ACLs, only "
                   "root can",
                   uid, path, strerror(errno));
}

static int grant_keys(const struct archive *archive, struct jm_error *error)
{
    char path[PATH_MAX];
    DIR *keys = opendir(archive_path(archive, path, ARCHIVE_KEYS));
    const struct dirent *entry;
    int result = 0;

    if (!keys)
        return errno == ENOENT ? 0 : archive_fail(error, "read", path);
    while (result == 0 && (entry = readdir(keys)))
        result = grant_key(archive, entry->d_name, error);
    closedir(keys);
    return result;
}

static int grant_item(const struct archive *archive,
                      const struct tree_item *item, struct jm_error *error)
{
    const char *stem = item->stem;
    char path[PATH_MAX];

    archive_path(archive, path, "%.*s", (int)(basename(stem) - stem), stem);
    if (tree_grant(path, stem, error) < 0)
        return -1;
    archive_path(archive, path, "%s" JM_REPORT_SUFFIX, stem);
    if (item->has_report && tree_grant(path, stem, error) < 0)
        return -1;
    archive_path(archive, path, "%s" ARCHIVE_ROW_SUFFIX, stem);
    return tree_grant(path, stem, error) < 0 && errno != ENOENT ? -1 : 0;
}

static int grant_day(const struct archive *archive, const struct tree_day *day,
                     struct jm_error *error)
{
    struct array items = {0};
    char path[PATH_MAX];
    int result;

    /* Without ACLs, the names of the users' directories are all the secret. */
    if (chmod(archive_path(archive, path, "%s", day->path), 0711) < 0)
        return archive_fail(error, "change the mode of", path);
    result = tree_list_day(archive, day->path, &items, error);
    for (size_t i = 0; i < items.count && result == 0; i++)
        result =
            grant_item(archive, (struct tree_item *)items.items + i, error);
    array_release(&items);
    return result;
}

int grant_all(const struct archive *archive, struct jm_error *error)
{
    struct progress progress = {.what = "days"};
    struct array days = {0};
    int result = grant_keys(archive, error) < 0
                     ? -1
                     : tree_list_days(archive, &days, error);

    progress.total = days.count;
    for (; progress.done < days.count && result == 0; progress.done++) {
        result = grant_day(
            archive, (struct tree_day *)days.items + progress.done, error);
        progress_show(&progress, 1);
    }
    progress_end(&progress);
    array_release(&days);
    return result;
}
