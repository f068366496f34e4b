/* Brings a database up to date with the archive, with one transaction for each
 * day. A stamp is a hash of a file's or directory's time and size. Only days
 * and jobs whose stamps differ from the database's are read.
 */
#ifndef AGG_SITE_INDEX_UPDATE_H
#define AGG_SITE_INDEX_UPDATE_H

#include "agg/site/archive/archive.h"
#include "agg/site/index/database.h"

enum update_depth {
    UPDATE_CHANGED_DAYS,
    UPDATE_CHANGED_FILES, /* also finds what was changed by hand */
    UPDATE_FROM_REPORTS,  /* as that, and trusts no row that has a report */
};

/* Starts zeroed but for what is wanted. */
struct update {
    enum update_depth depth;
    double from_time_s;   /* days that cannot have later jobs are left out */
    unsigned shard;       /* from 0 */
    unsigned shard_count; /* 0 for the whole archive */

    size_t added_count;
    size_t skipped_count; /* each was named to archive->warn */
};

/* A failure is left in `database`. */
int update_run(struct update *update, const struct archive *archive,
               struct database *database);

/* SQL that is true of the jobs of the day whose path is that expression. */
#define UPDATE_IN_DAY(day) "stem > " day " || '/' AND stem < " day " || '0'"

#endif
