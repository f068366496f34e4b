/* Removes old reports, and keeps their accounting rows. For the owner only. */
#ifndef AGG_SITE_ARCHIVE_PRUNE_H
#define AGG_SITE_ARCHIVE_PRUNE_H

#include "agg/site/archive/archive.h"

struct prune {
    double before_time_s; /* of a job's end */
    bool dry_run;

    size_t removed_count;
    double removed_bytes;
    size_t skipped_count; /* damaged ones, each named to archive->warn */
};

int prune_run(struct prune *prune, const struct archive *archive,
              struct jm_error *error);

#endif
