/* The collector of one job on one node. */
#ifndef SPANK_COLLECTOR_COLLECTOR_H
#define SPANK_COLLECTOR_COLLECTOR_H

#include "jm/config.h"
#include "spank/collector/measure/sampler.h"
#include "spank/collector/publish/publisher.h"
#include "spank/collector/spool/journal.h"
#include "spank/collector/spool/spool.h"
#include "spank/collector/tasks/step.h"

/* A connection of jm/control.h. */
struct client {
    LIST_ENTRY(client) link;
    struct collector *collector;
    struct loop_source source;
    struct jm_open open;
    struct step *step; /* NULL for an epilog */
};

struct collector {
    struct jm_config config;
    struct spool spool;
    struct job job;

    struct machine machine;
    struct step_site site;
    struct journal journal;
    struct sampler *sampler; /* NULL if the job had ended before this started */
    struct publisher publisher; /* for the user */
    struct publisher archiver;
    LIST_HEAD(, client) clients;
    struct loop_source signals;
    struct loop_source control_socket;
    struct loop_source rank_socket;

    bool until_epilog;
    bool interval_chosen; /* by the user */
    bool terminated;
    int spool_errno;          /* of the first write that failed */
    double checkpoint_cost_s; /* of the last one */
    double checkpoint_time_s;
    double publish_time_s;
    double doubt_time_s; /* when to ask whether the epilog was missed */
    /* Until then, what a step's end published can stand as the job's end. */
    double settled_until_time_s;
};

/* Serves JM_CONTROL_FD and later clients until the job, or without a prolog its
 * last step, has ended. The first three fields are filled and the spool is
 * locked. For JM_ROLE_NODE_START there is no client, and the job is ended at
 * once. Fails only at the start.
 */
int collector_run(struct collector *collector, enum jm_role role,
                  struct jm_error *error);

/* Samples the steps and saves everything. */
void collector_checkpoint(struct collector *collector);

/* On a node without a step, learns what the output path's patterns stand for.
 */
void collector_complete_output(struct collector *collector);

/* In client.c. Ends all steps and delivers the job. `reply_fd` may be -1. */
void client_end_job(struct collector *collector, int reply_fd);

/* In client.c. Takes `fd`, on which an OPEN is waiting. */
void client_accept(struct collector *collector, int fd);
void client_destroy(struct client *client);

/* In ranks.c. Serves one connection to the socket of a collector's ranks. */
void ranks_accept(void *context);

#endif
