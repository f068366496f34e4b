/* All that the messenger asks of libslurm. */
#ifndef SPANK_MESSENGER_SLURM_API_H
#define SPANK_MESSENGER_SLURM_API_H

#include <sys/socket.h>

#include "spank/protocol/job_status.h"
#include "spank/protocol/message.h"

/* Reads slurm.conf. Call it first. libslurm ends the process if it cannot. */
void slurm_api_init(void);

/* A job, with the other components if it is a heterogeneous one. */
struct slurm_job {
    struct job_status status;
    uint32_t report_id; /* the id of the first component */
    uint32_t uid;
    struct node_set nodes; /* the caller releases it */
};

/* One request to the controller. Returns 1, 0 if it has no such job, or -1. */
int slurm_api_load_job(uint32_t job_id, struct slurm_job *job,
                       struct jm_error *error);

/* Asks the controller whether a loaded job has all CPUs of its nodes, although
 * it did not ask for --exclusive. The first node stands for all.
 */
void slurm_api_check_whole_nodes(struct slurm_job *job);

/* The job id of an array's element, or 0 if Slurm knows none. */
uint32_t slurm_api_find_element(uint32_t array_id, uint32_t task_id);

/* These send `message` to the nodes' mailboxes, and add the nodes that took it
 * to `reached`. Taking a message does not mean acting on it. They fail if none
 * did, with errno ENOENT if the only cause was that no node has the mailbox.
 */
int slurm_api_send_to_first(const struct node_set *nodes,
                            uint32_t restart_count, struct byte_span message,
                            struct node_set *reached, struct jm_error *error);
int slurm_api_send_to_all(const struct node_set *nodes, uint32_t restart_count,
                          struct byte_span message, struct node_set *reached,
                          struct jm_error *error);

/* The address at which Slurm reaches the node. */
int slurm_api_node_address(const char *name, struct sockaddr_storage *address);

/* SrunPortRange, which a site's firewall leaves open. 0 and 0 for any port. */
void slurm_api_port_range(unsigned *first, unsigned *last);

#endif
