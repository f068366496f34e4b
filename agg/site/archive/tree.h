/* The archive's directory tree: making a job's directory, and listing what is
 * stored. Paths are relative to the archive's root.
 */
#ifndef AGG_SITE_ARCHIVE_TREE_H
#define AGG_SITE_ARCHIVE_TREE_H

#include <stdint.h>
#include <sys/stat.h>

#include "agg/site/archive/archive.h"
#include "common/array.h"

#define ARCHIVE_DAY_S 86400
#define TREE_PATH_MAX 320

/* What decides a job's directory. */
struct tree_location {
    const char *cluster;
    long long uid; /* negative if it is not known */
    double time_s;
};

struct tree_day {
    char path[TREE_PATH_MAX];
    double start_time_s;
    struct timespec changed;
};

/* A job's report, its row, or both. */
struct tree_item {
    char stem[TREE_PATH_MAX];
    bool has_report;
    int64_t stamp; /* of the report if it is there, else of the row */
};

/* Names a user's directory for a day, and gives them a key if they have none.
 */
int tree_name_directory(const struct archive *archive,
                        const struct tree_location *owner,
                        char directory[TREE_PATH_MAX], struct jm_error *error);

/* The same, and makes the directory. */
int tree_make_directory(const struct archive *archive,
                        const struct tree_location *owner,
                        char directory[TREE_PATH_MAX], struct jm_error *error);

/* Must follow each change to an item: the index looks only into days whose
 * directories have changed.
 */
int tree_touch_day(const struct archive *archive, const char *stem,
                   struct jm_error *error);

/* Appends a struct tree_day for each day of each cluster. */
int tree_list_days(const struct archive *archive, struct array *days,
                   struct jm_error *error);

/* Appends a struct tree_item for each job of a day that the caller may see. */
int tree_list_day(const struct archive *archive, const char *day,
                  struct array *items, struct jm_error *error);

/* Fills in the item whose stem is given. Returns 1, 0 if it has no file, or -1.
 */
int tree_find_item(const struct archive *archive, struct tree_item *item,
                   struct jm_error *error);

/* Lets the user in whose directory `stem` lies read the file or directory at
 * `path`. Without ACLs it is opened to all, and only the secret name of that
 * directory keeps others out.
 */
int tree_grant(const char *path, const char *stem, struct jm_error *error);

/* A hash of a file's time and size, which is never negative. */
int64_t tree_stamp(const struct stat *status);

/* Whether `name` has that suffix, and is not hidden. */
bool tree_has_suffix(const char *name, const char *suffix);

#endif
