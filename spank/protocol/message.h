/* What a job's collectors tell each other, and what its user may ask of them.
 *
 * A message travels through Slurm's slurm_forward_data(), which authenticates
 * the sender. slurmd on the receiving node then connects to the job's mailbox,
 * a Unix socket, as that sender.
 *
 * A message is a struct message in the text of common/fields.h. In
 * MESSAGE_PARTS, the sender's struct job follows in the same form, and then any
 * number of parts: each is a struct part_info in that form, and then `size`
 * bytes, which are the records of a part file, compressed with gzip.
 */
#ifndef SPANK_PROTOCOL_MESSAGE_H
#define SPANK_PROTOCOL_MESSAGE_H

#include <limits.h>

#include "common/fields.h"
#include "jm/control.h"
#include "spank/protocol/node_set.h"

#define MESSAGE_VERSION 1
#define MESSAGE_TEXT_BYTES_MAX (2 * PATH_MAX)

/* The numbers are sent, so they never change. */
enum message_type {
    /* From the job's user or root to the first node that has a collector. */
    MESSAGE_ASK_SUMMARY = 1, /* srun has ended a step */
    MESSAGE_ASK_PARTS = 2,   /* a command reads a running job */

    /* Only between collectors. */
    MESSAGE_COLLECT = 3, /* send me your part, and those of `nodes` */
    MESSAGE_PARTS = 4,   /* an answer to that; with `round` 0, a backup */
    MESSAGE_ENDED = 5,   /* the job has ended here, and my part is waiting */
    MESSAGE_RELEASE = 6, /* your final part is safe, so you may remove it */
    MESSAGE_PING = 7,    /* only its delivery counts */
    /* For --joulemark-hang. `text` names an MPI world. */
    MESSAGE_STALLED = 8,   /* my ranks of that world make no progress */
    MESSAGE_END_WORLD = 9, /* all its ranks are stalled, so end yours */
};

/* When a node answers MESSAGE_COLLECT. */
enum collect_moment {
    COLLECT_NOW = 0,
    COLLECT_AFTER_STEP = 1,
    COLLECT_AFTER_JOB = 2,
};

struct collect_terms {
    uint32_t moment;
    int32_t step;         /* for COLLECT_AFTER_STEP */
    bool only_step_nodes; /* a node that did not run the step sends no part */
};

/* A login host has no slurmd, so an answer reaches it over TCP, as a step's
 * output reaches srun. Each connection begins with the token.
 */
struct callback {
    char address[64];
    uint32_t port;
    char token[40];
};

/* What follows the token. MESSAGE_ASK_SUMMARY is answered by one CALLBACK_TEXT.
 * MESSAGE_ASK_PARTS is answered by any number of CALLBACK_PARTS, and then one
 * CALLBACK_LAST_PARTS, or by a CALLBACK_TEXT that says why not. Those hold
 * parts as a message does, but each is a whole part file.
 */
enum callback_kind {
    CALLBACK_TEXT = 'T',
    CALLBACK_PARTS = 'P',
    CALLBACK_LAST_PARTS = 'L',
};

/* A member that a type does not use is zero. */
struct message {
    uint32_t version;
    uint32_t type;
    uint32_t report_id; /* with the uid, tells apart jobs of the same id */
    uint32_t uid;
    struct node_id sender;
    double sent_time_s; /* by the sender's clock */
    char nodes[JM_NODE_LIST_BYTES_MAX];

    uint32_t round; /* pairs MESSAGE_PARTS with MESSAGE_COLLECT */
    struct collect_terms terms;
    bool is_last; /* of the answer's messages */
    /* The receiver's clock is at least this far ahead of the sender's. */
    double clock_lead_s;

    /* Of MESSAGE_STALLED: see struct stall_vote. */
    uint32_t world_size;
    uint32_t rank_count;
    bool has_waiter;
    double hang_limit_s;

    struct callback callback;
    bool with_summary;
    /* For a step that has a report of its own: the flag, and srun's directory.
     */
    char output[PATH_MAX];
    char directory[PATH_MAX];

    char text[MESSAGE_TEXT_BYTES_MAX]; /* the summary, in MESSAGE_RELEASE */
};

struct part_info {
    struct node_id node;
    uint32_t size;
    /* By that node's clock. Of two copies of a part, the later one counts. */
    double changed_time_s;
    double clock_offset_s; /* to add to its times, for the holder's clock */

    bool is_final; /* the job has ended on that node */
    bool is_stale; /* the node did not answer, and this is an older copy */
    bool has_running_step;
    bool last_step_failed;
    bool collector_was_killed;
    int32_t spool_errno;
    int32_t step;              /* the one that was asked for, if it ran there */
    uint32_t step_node_count;  /* of its largest step */
    uint32_t own_report_count; /* of the steps that began there */
};

/* Sets the version and the type, and zeroes the rest. */
void message_init(struct message *message, enum message_type type);

void message_write(const struct message *message, struct records *out);

/* Reads the front of `input`, and leaves there what follows. Any bytes are safe
 * to read.
 */
int message_read(struct message *message, struct byte_span *input,
                 struct jm_error *error);

void message_write_part(const struct part_info *info, const void *data,
                        struct records *out);

/* Returns 1 with the next part, whose `data` is inside `input`; 0 at the end of
 * the input; or -1 if it is malformed.
 */
int message_read_part(struct byte_span *input, struct part_info *info,
                      const void **data);

/* The name under which a node's part is stored, with its suffix. */
const char *message_part_name(const struct node_id *node,
                              char name[NAME_MAX + 1]);

/* The directory of a node's mailboxes, which is the same on all nodes whatever
 * their configuration. `node` may be "%n", which slurmd replaces. Only root can
 * write there, so a slurmd that is not root's uses its `spool`.
 */
void mailbox_directory(uid_t slurmd_uid, const char *node, const char *spool,
                       char path[PATH_MAX]);

/* Each attempt of a requeued job has a mailbox of its own. */
const char *mailbox_name(uint32_t job_id, uint32_t restart_count,
                         char name[NAME_MAX + 1]);

#endif
