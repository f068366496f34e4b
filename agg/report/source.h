/* An open report with the tables that every reader looks things up in. */
#ifndef AGG_REPORT_SOURCE_H
#define AGG_REPORT_SOURCE_H

#include "agg/report/reader.h"

/* The most that the user's comparable earlier runs needed. */
struct jm_earlier_runs {
    size_t count;
    double elapsed_s;
    double memory_bytes; /* on one node */
};

struct jm_source {
    struct report *report;
    const struct report_job *job;
    const struct report_node *nodes;
    const struct report_step *steps;
    const struct report_world *worlds;
    const struct report_binding *bindings;
    const struct report_phase *phases;
    const struct report_call *calls;
    const struct report_event *events;
    const struct report_note *notes;
    const struct report_rank *ranks;
    /* A flag for each row, by which the scans skip rows; NULL for all. */
    const bool *wanted_nodes;
    const bool *wanted_ranks;
    const bool *wanted_phases;
    struct jm_earlier_runs earlier; /* none, unless a command looks them up */
};

/* Takes `report` over, even on failure. If that is NULL, fails and leaves
 * `error` as it is.
 */
int jm_source_load(struct jm_source *source, struct report *report,
                   struct jm_error *error);
void jm_source_close(struct jm_source *source);

/* Whether each of a table's rows belongs to a rank, which is its first field.
 */
bool jm_source_is_by_rank(enum report_table table);

/* Hands the wanted rows of such a table to `take`, thousands at a time, and
 * reads little else. `take` returns -1 if memory ran out.
 */
int jm_source_scan(const struct jm_source *source, enum report_table table,
                   int (*take)(void *context, const void *rows, size_t count),
                   void *context, struct jm_error *error);

/* Returns all of the wanted rows, for the caller to free, or NULL. */
void *jm_source_collect(const struct jm_source *source, enum report_table table,
                        size_t *count, struct jm_error *error);

#endif
