/* How the plugin and `joulemark run` talk to the collector.
 *
 * The client starts the collector's program with one end of a SOCK_SEQPACKET
 * pair as JM_CONTROL_FD, and sends OPEN. That process becomes the job's
 * collector on this node, or hands the descriptor to the one that is running.
 * No job can reach this channel, but much of the text in it comes from one.
 *
 *   OPEN         answered by any TEXTs, then READY
 *   TASK_BEGIN   answered by any TEXTs, then ACCEPTED; comes with the task's
 *                pidfd where the kernel has them
 *   MOUNTS       not answered; comes with a task's open /proc/self/mountinfo
 *   ATTEMPT      not answered; a batch script's restart count
 *   TASK_END     not answered
 *   CLOSE        answered by ACCEPTED, any TEXTs, and the end of the stream
 *                once the client need wait no longer; a batch script's comes
 *                with its output file, for the summary
 */
#ifndef JM_CONTROL_H
#define JM_CONTROL_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "jm/options.h"

#define JM_CONTROL_FD 3
#define JM_CONTROL_VERSION 2
#define JM_NAME_BYTES_MAX 256
#define JM_COMMAND_BYTES_MAX 4096
#define JM_GROUPS_BYTES_MAX 8192
#define JM_NODE_LIST_BYTES_MAX 49152
#define JM_UNKNOWN UINT32_MAX

enum jm_role {
    JM_ROLE_PROLOG, /* the job is measured from now until its epilog */
    JM_ROLE_STEP,
    JM_ROLE_EPILOG,
    JM_ROLE_NODE_START, /* of slurmd, which may find jobs left in the spool */
    JM_ROLE_COMMAND,    /* a job of one step, without Slurm */
    /* The extern step holds what a user starts over ssh. With RunInJob, Slurm
     * runs no plugin's epilog, and the end of that step stands in for it.
     */
    JM_ROLE_EXTERN_START,
    JM_ROLE_EXTERN_END,
};

static inline bool jm_role_ends_job(enum jm_role role)
{
    return role == JM_ROLE_EPILOG || role == JM_ROLE_EXTERN_END;
}

/* No hook knows all of this. What it does not know is JM_UNKNOWN or empty. */
struct jm_job {
    uint32_t id;                 /* the client's pid for JM_ROLE_COMMAND */
    uint32_t first_component_id; /* of a heterogeneous job */
    uint32_t uid;
    uint32_t gid;
    uint32_t restart_count;
    uint32_t array_job_id;
    uint32_t array_task_id;
    uint32_t node_count;
    uint32_t allocated_cores;
    uint32_t cpus_per_core; /* by Slurm's configuration, not by the hardware */
    uint32_t memory_limit_mib;
    uint32_t umask;
    char node[JM_NAME_BYTES_MAX];
    char cluster[JM_NAME_BYTES_MAX];
    char name[JM_NAME_BYTES_MAX];
    char account[JM_NAME_BYTES_MAX];
    char partition[JM_NAME_BYTES_MAX];
    /* The job's on this node, as "0,2". Only the prolog and the epilog are told
     * in a way that the job cannot forge.
     */
    char gpus[JM_NAME_BYTES_MAX];
    char node_list[JM_NODE_LIST_BYTES_MAX];
    /* Of all the components of a heterogeneous job, as "7:n[1-4];8:n5". */
    char component_nodes[JM_NODE_LIST_BYTES_MAX];
    char work_dir[PATH_MAX];
    char user[JM_NAME_BYTES_MAX];
    char home[PATH_MAX]; /* $HOME, for a user whom the node cannot look up */
    char
        groups[JM_GROUPS_BYTES_MAX]; /* as Slurm gives them to tasks: "10,25" */
};

/* What srun asks for when the step has ended. */
enum jm_ending {
    JM_ENDING_NONE,       /* nothing: the batch script's end makes the report */
    JM_ENDING_REPORT,     /* the job's report, if the job is to have one */
    JM_ENDING_OWN_REPORT, /* a report at this step's own output path */
};

struct jm_step_start {
    int32_t id;
    uint32_t node_index;
    uint32_t node_count;
    uint32_t task_count;
    enum jm_ending ending;
    bool resumed; /* the step's first collector is gone */
    /* The allocation was there before this step, so a prolog that the step set
     * off was told srun's directory, and not the job's.
     */
    bool joins_allocation;
    bool job_has_flag; /* and not just this step */
    char job_output[PATH_MAX];
    char command[JM_COMMAND_BYTES_MAX];
};

enum jm_request_type {
    JM_REQUEST_OPEN,
    JM_REQUEST_TASK_BEGIN,
    JM_REQUEST_MOUNTS,
    JM_REQUEST_ATTEMPT,
    JM_REQUEST_TASK_END,
    JM_REQUEST_CLOSE,
};

struct jm_open {
    enum jm_request_type type;
    uint32_t version;
    enum jm_role role;
    struct jm_job job;
    struct jm_options options;
    struct jm_step_start step;
    char config_path[PATH_MAX]; /* empty for the installed place */
    /* For JM_ROLE_COMMAND, in place of the configuration's. */
    char spool[PATH_MAX];
    char sysroot[PATH_MAX];
};

/* All requests but OPEN. */
struct jm_request {
    enum jm_request_type type;
    int32_t task_id;
    int32_t pid; /* in the sender's PID namespace, so a pidfd counts first */
    int32_t wait_status;    /* of the task; for CLOSE, of the step */
    uint32_t restart_count; /* in ATTEMPT */
    double cpu_s;           /* from wait4, else NaN */
    double peak_rss_bytes;  /* likewise */
};

enum jm_reply_type {
    JM_REPLY_TEXT,  /* whole lines for the user */
    JM_REPLY_READY, /* the level in force; OFF ends the conversation */
    JM_REPLY_ACCEPTED,
};

struct jm_reply {
    enum jm_reply_type type;
    enum jm_level level;
    /* In READY to a batch step: its end will bring the summary. */
    bool gives_summary;
    char text[2 * PATH_MAX]; /* in READY, the path of the ranks' socket */
};

#endif
