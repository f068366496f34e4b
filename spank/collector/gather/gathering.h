/* One gathering of a job's parts for one purpose, from the round that collects
 * them to their delivery.
 */
#ifndef SPANK_COLLECTOR_GATHER_GATHERING_H
#define SPANK_COLLECTOR_GATHER_GATHERING_H

#include "spank/collector/exchange/context.h"
#include "spank/collector/output/outcome.h"

enum purpose {
    FOR_STEP_END,    /* srun waits for the job's report so far */
    FOR_STEP_REPORT, /* srun waits for a report at a path of its own */
    FOR_BATCH_END,   /* the batch script has ended */
    FOR_COMMAND,     /* a command reads the running job */
    FOR_JOB_END,     /* the final report, and the site's copy */
};

struct gathering_request {
    enum purpose purpose;
    struct node_set nodes;
    int32_t step;
    char output[PATH_MAX]; /* for FOR_STEP_REPORT */
    char directory[PATH_MAX];
    struct callback callback; /* for FOR_COMMAND */
};

/* What a node's gatherings keep from one to the next. It starts zeroed. */
struct gathering_history {
    int question_count; /* to the controller */
    double questioned_time_s;
    uint32_t step_report_count;
    /* The job's latest report, and which data it holds. */
    bool has_report;
    struct outcome report;
    uint64_t store_generation;
    double own_changed_time_s;
};

struct gathering_result {
    /* The lines for the user, which are known before the gathering is over. */
    bool has_text;
    char warnings[PATH_MAX];
    char summary[PATH_MAX];
    /* FOR_BATCH_END: steps are still running, so there is no report yet. */
    bool is_put_off;

    /* FOR_JOB_END. */
    struct jm_error site_warning;
    bool has_all_nodes;  /* each with its final part */
    bool has_late_parts; /* they came while the report was being written */
    /* Those nodes have been told to remove their parts, so this one must keep
     * what is not delivered.
     */
    bool has_released;
};

struct gathering;

/* The arguments must outlive the result, which is NULL if memory ran out. */
struct gathering *gathering_create(const struct context *context,
                                   const struct gathering_request *request,
                                   struct gathering_history *history);
void gathering_destroy(struct gathering *gathering);

/* Takes note of a MESSAGE_PARTS. */
void gathering_take_answer(struct gathering *gathering,
                           const struct message *message);

/* Returns true once it is over. Call before each wait. */
bool gathering_advance(struct gathering *gathering);

const struct gathering_result *
gathering_result(const struct gathering *gathering);

#endif
