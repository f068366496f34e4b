/* What a merge keeps from node to node: the job-wide tables. */
#ifndef AGG_MERGE_JOB_H
#define AGG_MERGE_JOB_H

#include "agg/analysis/curve.h"
#include "agg/merge/ending.h"
#include "agg/merge/merge.h"
#include "agg/report/writer.h"
#include "common/dict.h"

/* Each of these starts with its row of the report, so that it can be written
 * as that row.
 */
struct job_step {
    struct report_step row;
    double failure_time_s; /* when the part that gave `ending` ended */
};

struct job_world {
    struct report_world row;
    bool has_finalized;
    bool communicates; /* by a call other than those that start and end MPI */
};

struct job_call {
    struct report_call row;
    int32_t rank_row; /* the last that called it */
    double rank_time_s;
};

struct job_event {
    struct report_event row;
    bool lacks_rank; /* so its sum is missing */
};

struct job_note {
    struct report_note row;
    int32_t last_node_row;
};

struct job_tables {
    const struct merge_request *request;
    struct writer *writer;
    bool out_of_memory; /* once set, the merge fails after the node at hand */
    bool has_warned_of_unknown;
    struct report_job row;
    struct post_mortem post_mortem;
    double serial_compute_s; /* of the tasks without MPI */
    unsigned energy_domains;
    struct curve_sum energy_curve;
    const char *tariff_file; /* these two may be NULL */
    const char *grid_intensity_file;
    int32_t rank_count;
    int32_t meter_count;
    struct dict components; /* int64_t: the nodes of each */
    struct array nodes;     /* struct report_node */
    struct dict texts, steps, worlds, bindings, phases, calls, events, notes;
    struct dict functions, call_sites, stacks;
    double team_work_s; /* of the OpenMP teams, and what they could have done */
    double team_available_s;
    struct dict marking_worlds, least_syncs; /* see worlds.h */
};

void job_init(struct job_tables *job, const struct merge_request *request);
void job_release(struct job_tables *job);

/* Works out the job's own row, and writes all the job-wide tables. */
void job_finish(struct job_tables *job);

/* As dict_get and array_append, but they set out_of_memory. */
void *job_get(struct job_tables *job, struct dict *dict, int32_t number,
              const char *text, const char **new_text);
void *job_append(struct job_tables *job, struct array *array, const void *items,
                 size_t item_size, size_t count);

/* A copy that lives as long as the job. */
const char *job_text(struct job_tables *job, const char *text);

/* Takes an attribute of a JOB record, if it is one about the whole job. */
void job_set_attribute(struct job_tables *job, const char *key,
                       const char *value);

/* A heterogeneous job's nodes know only their own component's size. `id` is
 * empty for the first, and for any other job.
 */
void job_add_component(struct job_tables *job, const char *id,
                       int64_t node_count);

/* The row of an event, or JM_NONE without memory. */
int32_t job_event(struct job_tables *job, const char *name, const char *unit);

void job_note(struct job_tables *job, int32_t node_row, const char *topic,
              const char *cause, const char *remedy);

/* Notes that something which a later release wrote was left out, and warns the
 * first time. The format names that thing.
 */
JM_PRINTF(3, 4)
void job_note_unknown(struct job_tables *job, int32_t node_row,
                      const char *format, ...);

/* Warns that some or all of a part is lost, and notes it in the report. */
void job_lose_part(struct job_tables *job, int32_t node_row, const char *path,
                   const char *what);

/* Adds a node's part of a step to the step. */
void job_add_step(struct job_tables *job, const struct report_step *part);

#endif
