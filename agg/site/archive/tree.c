#include "agg/site/archive/tree.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agg/site/archive/keys.h"
#include "jm/record.h"

#define CLUSTER_NAME_MAX 64
#define DAY_DEPTH 4                /* CLUSTER/YYYY/MM/DD */
#define LAST_TIME_S 253402300799.0 /* of the year 9999 */

/* What a visitor of a directory's entries is given. */
struct walk {
    const struct archive *archive;
    struct array *found;
    struct jm_error *error;
    const char *directory;
    int dir_fd;
    int depth;
};

int64_t tree_stamp(const struct stat *status)
{
    uint64_t stamp = (uint64_t)status->st_mtim.tv_sec * 1000000000
                     + (uint64_t)status->st_mtim.tv_nsec;

    return (int64_t)((stamp + (uint64_t)status->st_size * 0x9e3779b97f4a7c15)
                     & INT64_MAX);
}

bool tree_has_suffix(const char *name, const char *suffix)
{
    const char *dot = strrchr(name, '.');

    return name[0] != '.' && dot && strcmp(dot, suffix) == 0;
}

int tree_name_directory(const struct archive *archive,
                        const struct tree_location *owner,
                        char directory[TREE_PATH_MAX], struct jm_error *error)
{
    time_t time = (time_t)fmin(fmax(owner->time_s, 0), LAST_TIME_S);
    char cluster[CLUSTER_NAME_MAX], key[KEY_DIGITS + 1];
    struct tm day;

    snprintf(cluster, sizeof(cluster), "%s",
             *owner->cluster ? owner->cluster : "unknown");
    for (char *letter = cluster; *letter; letter++)
        if (!isascii(*letter) || (!isalnum(*letter) && *letter != '-'))
            *letter = '_';
    if (keys_find(archive, owner->uid, key, error) < 0)
        return -1;
    gmtime_r(&time, &day);
    snprintf(directory, TREE_PATH_MAX, "%s/%04d/%02d/%02d/%u-%s", cluster,
             day.tm_year + 1900, day.tm_mon + 1, day.tm_mday, (uid_t)owner->uid,
             key);
    return 0;
}

int tree_make_directory(const struct archive *archive,
                        const struct tree_location *owner,
                        char directory[TREE_PATH_MAX], struct jm_error *error)
{
    static const mode_t modes[DAY_DEPTH + 1] = {0755, 0755, 0755, 0711, 0700};
    char path[PATH_MAX];
    int length = 0;

    if (tree_name_directory(archive, owner, directory, error) < 0)
        return -1;
    for (size_t i = 0; i < JM_COUNT(modes); i++) {
        length += 1 + (int)strcspn(directory + length + 1, "/");
        archive_path(archive, path, "%.*s", length, directory);
        if (archive_make_directory(path, modes[i], error) < 0)
            return -1;
    }
    return tree_grant(path, directory, error);
}

int tree_grant(const char *path, const char *stem, struct jm_error *error)
{
    const char *name = stem;
    struct stat status;
    long long uid;
    char *end;
    int granted;

    for (int depth = 0; depth < DAY_DEPTH; depth++)
        name += strcspn(name, "/") + 1;
    uid = strtoll(name, &end, 10);
    /* A report that was put straight into a day's directory is nobody's. */
    if (end == name || *end != '-' || strcspn(end + 1, "/.") != KEY_DIGITS
        || uid == (uid_t)-1)
        return 0;
    granted = archive_grant(path, uid, error);
    if (granted != 0)
        return granted < 0 ? -1 : 0;
    return stat(path, &status) < 0
                   || chmod(path, S_ISDIR(status.st_mode) ? 0755 : 0644) < 0
               ? archive_fail(error, "change the mode of", path)
               : 0;
}

int tree_find_item(const struct archive *archive, struct tree_item *item,
                   struct jm_error *error)
{
    static const char *const suffixes[] = {JM_REPORT_SUFFIX,
                                           ARCHIVE_ROW_SUFFIX};
    char path[PATH_MAX];
    struct stat status;

    for (size_t i = 0; i < JM_COUNT(suffixes); i++) {
        archive_path(archive, path, "%s%s", item->stem, suffixes[i]);
        if (stat(path, &status) == 0) {
            item->has_report = i == 0;
            item->stamp = tree_stamp(&status);
            return 1;
        }
        if (errno != ENOENT)
            return archive_fail(error, "find", path);
    }
    return 0;
}

int tree_touch_day(const struct archive *archive, const char *stem,
                   struct jm_error *error)
{
    char path[PATH_MAX];
    int length = 0;

    for (int depth = 0; depth < DAY_DEPTH; depth++)
        length += 1 + (int)strcspn(stem + length + 1, "/");
    archive_path(archive, path, "%.*s", length, stem);
    return utimensat(AT_FDCWD, path, NULL, 0) < 0
               ? archive_fail(error, "touch", path)
               : 0;
}

/* A directory that cannot be read is an error: its jobs would be missed. */
static int visit_entries(struct walk walk,
                         int (*visit)(const struct walk *, const char *name))
{
    char path[PATH_MAX];
    DIR *directory =
        opendir(archive_path(walk.archive, path, "%s", walk.directory));
    int result = 0;

    if (!directory)
        return errno == ENOENT || errno == ENOTDIR
                   ? 0
                   : archive_fail(walk.error, "read", path);
    walk.dir_fd = dirfd(directory);
    while (result == 0) {
        const struct dirent *entry;

        errno = 0;
        entry = readdir(directory);
        if (!entry && errno != 0)
            result = archive_fail(walk.error, "read", path);
        if (!entry)
            break;
        if (entry->d_name[0] != '.')
            result = visit(&walk, entry->d_name);
    }
    closedir(directory);
    return result;
}

static int join(const struct walk *walk, const char *name,
                char path[TREE_PATH_MAX])
{
    if (snprintf(path, TREE_PATH_MAX, "%s%s%s", walk->directory,
                 *walk->directory ? "/" : "", name)
        < TREE_PATH_MAX)
        return 0;
    return jm_fail(walk->error, "the name of %s/%s/%s is too long: rename it",
                   walk->archive->root, walk->directory, name);
}

static int keep(const struct walk *walk, const void *item, size_t size)
{
    return array_append(walk->found, item, size, 1)
               ? 0
               : archive_fail(walk->error, "list", walk->archive->root);
}

static int visit_above_day(const struct walk *walk, const char *name)
{
    struct walk below = *walk;
    struct tree_day day;
    struct tm date = {0};
    struct stat status;

    if (walk->depth > 0 ? name[strspn(name, "0123456789")] != '\0'
                        : strcmp(name, "lost+found") == 0)
        return 0;
    if (join(walk, name, day.path) < 0)
        return -1;
    below.directory = day.path;
    if (++below.depth < DAY_DEPTH)
        return visit_entries(below, visit_above_day);
    if (!strptime(strchr(day.path, '/'), "/%Y/%m/%d", &date))
        return 0;
    if (fstatat(walk->dir_fd, name, &status, 0) < 0)
        return archive_fail(walk->error, "read", day.path);
    day.start_time_s = (double)timegm(&date);
    day.changed = status.st_mtim;
    return keep(walk, &day, sizeof(day));
}

static int compare_days(const void *left, const void *right)
{
    const struct tree_day *a = left, *b = right;
    int order = ARRAY_ORDER(a->start_time_s, b->start_time_s);

    return order ? order : strcmp(a->path, b->path);
}

int tree_list_days(const struct archive *archive, struct array *days,
                   struct jm_error *error)
{
    struct walk walk = {archive, days, error, .directory = ""};

    if (visit_entries(walk, visit_above_day) < 0)
        return -1;
    array_sort(days, sizeof(struct tree_day), compare_days);
    return 0;
}

static int visit_file(const struct walk *walk, const char *name)
{
    struct tree_item item = {.has_report =
                                 tree_has_suffix(name, JM_REPORT_SUFFIX)};
    char report[NAME_MAX + 1];
    struct stat status;

    if (!item.has_report) {
        if (!tree_has_suffix(name, ARCHIVE_ROW_SUFFIX))
            return 0;
        snprintf(report, sizeof(report), "%.*s" JM_REPORT_SUFFIX,
                 (int)(strrchr(name, '.') - name), name);
        if (fstatat(walk->dir_fd, report, &status, 0) == 0)
            return 0;
    }
    if (join(walk, name, item.stem) < 0)
        return -1;
    if (fstatat(walk->dir_fd, name, &status, 0) < 0)
        return errno == ENOENT ? 0
                               : archive_fail(walk->error, "read", item.stem);
    *strrchr(item.stem, '.') = '\0';
    item.stamp = tree_stamp(&status);
    return keep(walk, &item, sizeof(item));
}

/* A directory that is not there is empty. */
static int list_directory(const struct archive *archive, const char *directory,
                          struct array *items, struct jm_error *error)
{
    struct walk walk = {archive, items, error, .directory = directory};

    return visit_entries(walk, visit_file);
}

/* A report may also be put straight into a day's directory, by hand. */
static int visit_in_day(const struct walk *walk, const char *name)
{
    char directory[TREE_PATH_MAX];

    if (strchr(name, '.'))
        return visit_file(walk, name);
    if (join(walk, name, directory) < 0)
        return -1;
    return list_directory(walk->archive, directory, walk->found, walk->error);
}

int tree_list_day(const struct archive *archive, const char *day,
                  struct array *items, struct jm_error *error)
{
    struct walk walk = {archive, items, error, .directory = day};
    char directory[TREE_PATH_MAX], key[KEY_DIGITS + 1];

    if (archive->is_owner)
        return visit_entries(walk, visit_in_day);
    if (keys_find(archive, geteuid(), key, error) == 0) {
        snprintf(directory, sizeof(directory), "%s/%u-%s", day, geteuid(), key);
        return list_directory(archive, directory, items, error);
    }
    if (errno == EACCES)
        return jm_fail(error,
                       "you may not read your jobs in %s yet: ask the "
                       "administrator to run 'joulemark archive grant'",
                       archive->root);
    return errno == ENOENT ? 0 : -1;
}
