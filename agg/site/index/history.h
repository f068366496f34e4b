/* A user's earlier runs that are comparable with a job, from the archive.
 *
 * They ran the same application on as many nodes and CPUs, and completed in the
 * HISTORY_DAYS before the job. If some have the job's name, only those count.
 */
#ifndef AGG_SITE_INDEX_HISTORY_H
#define AGG_SITE_INDEX_HISTORY_H

#include <limits.h>

#include "agg/report/source.h"

#define HISTORY_DAYS 90
#define HISTORY_RUNS_MAX 20 /* the latest */

struct history {
    struct jm_earlier_runs most;
    double least_elapsed_s;
    /* The report of the run with the median time; "" if no run has one. */
    char usual_path[PATH_MAX];
};

/* On failure, errno is ENOTSUP if the site keeps no archive. */
int history_find(const struct jm_source *source, void (*warn)(const char *text),
                 struct history *history, struct jm_error *error);

/* The same for a report of the archive, without opening it. */
int history_find_archived(const char *path, void (*warn)(const char *text),
                          struct history *history, struct jm_error *error);

/* Sets source->earlier, for a job that can get advice. The advice does without
 * an archive that cannot be read.
 */
void history_attach(struct jm_source *source);

#endif
