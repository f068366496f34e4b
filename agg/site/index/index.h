/* The jobs that the caller may see, as a database that is up to date.
 *
 * The owner's is the archive's index, which one process has open at a time.
 * Anyone else's is made in memory from their own accounting rows.
 */
#ifndef AGG_SITE_INDEX_INDEX_H
#define AGG_SITE_INDEX_INDEX_H

#include "agg/site/index/update.h"

struct index {
    struct database database;
    struct update update; /* what opening it did */
    size_t shard_count;   /* that it took in */
    int lock_fd;
};

enum index_start {
    INDEX_AS_IT_IS,
    INDEX_CHECKED, /* finds changes by hand too */
    INDEX_REBUILT,
    INDEX_WITH_SHARDS, /* takes them in, and removes them */
};

/* For the owner, this first ingests the parts that nodes have left. Jobs that
 * ended before `from_time_s` may be absent. After a success the caller closes
 * the index, and until then its failures go to `error`.
 */
int index_open(struct index *index, const struct archive *archive,
               enum index_start start, double from_time_s,
               struct jm_error *error);
void index_close(struct index *index);

/* Writes the shard that `update` names, without touching the index. */
int index_write_shard(const struct archive *archive, struct update *update,
                      struct jm_error *error);

#endif
