/* A user's earlier runs that are comparable with a job, from the archive.
 *
 * They ran the same application on as many nodes and CPUs, and completed in the
 * HISTORY_DAYS before the job. If some have the job's name, only those count.
 */
#ifndef AGG_SITE_INDEX_HISTORY_H
#define AGG_SITE_INDEX_HISTORY_H

#include "agg/report/source.h"

#define HISTORY_DAYS 90
#define HISTORY_RUNS_MAX 20 /* the latest */

struct history {
    struct jm_earlier_runs most;
    double least_elapsed_s;
    /* If it was asked for, the report of the run with the median time, for the
     * caller to close. NULL if no run has a report.
     */
    struct report *usual;
};

/* On failure, errno is ENOTSUP if the site keeps no archive. */
int history_find(const struct jm_source *source, bool with_usual,
                 void (*warn)(const char *text), struct history *history,
                 struct jm_error *error);

/* Sets source->earlier, for a job that can get advice. The advice does without
 * an archive that cannot be read.
 */
void history_attach(struct jm_source *source);

#endif
