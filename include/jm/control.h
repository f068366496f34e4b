/* How the plugin and `joulemark run` talk to the collector.
 *
 * The client starts the collector's program with one end of a SOCK_SEQPACKET
 * pair as JM_CONTROL_FD, and sends OPEN. That process becomes the job's
 * collector on this node, or hands the descriptor to the one that is running.
 * No job can reach this channel, but much of the text in it comes from one.
 *
 *   OPEN         answered by any TEXTs, then READY
 *   TASK_BEGIN   answered by any TEXTs, then ACCEPTED
 *   TASK_END     not answered
 *   CLOSE        answered by ACCEPTED, any TEXTs, and the end of the stream
 *                once the data is published
 */
#ifndef JM_CONTROL_H
#define JM_CONTROL_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "jm/options.h"

#define JM_CONTROL_FD 3
#define JM_CONTROL_VERSION 1
#define JM_NAME_BYTES_MAX 256
#define JM_COMMAND_BYTES_MAX 4096
#define JM_GROUPS_MAX 1024
#define JM_UNKNOWN UINT32_MAX

enum jm_role {
    JM_ROLE_PROLOG, /* starts a collector that lasts until the epilog */
    JM_ROLE_STEP,
    JM_ROLE_EPILOG,
    JM_ROLE_NODE_START, /* of slurmd, which may find jobs left in the spool */
    JM_ROLE_COMMAND,    /* a job of one step, without Slurm */
};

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
    char node_list[PATH_MAX];
    char work_dir[PATH_MAX];
};

/* What the end of a step does once the node's part is published. */
enum jm_ending {
    JM_ENDING_NONE,       /* nothing: the batch script's end makes the report */
    JM_ENDING_REPORT,     /* makes the job's report */
    JM_ENDING_OWN_REPORT, /* makes a report at this step's own output path */
};

struct jm_step_start {
    int32_t id;
    uint32_t node_index;
    uint32_t node_count;
    uint32_t task_count;
    enum jm_ending ending;
    bool resumed;      /* the step's first collector is gone */
    bool job_has_flag; /* and not just this step */
    char job_output[PATH_MAX];
    char command[JM_COMMAND_BYTES_MAX];
    char work_dir[PATH_MAX]; /* for JM_ENDING_OWN_REPORT */
};

/* The user's, as Slurm gives them to the tasks. */
struct jm_groups {
    uint32_t count; /* 0 if they are unknown, or too many */
    gid_t list[JM_GROUPS_MAX];
};

enum jm_request_type {
    JM_REQUEST_OPEN,
    JM_REQUEST_TASK_BEGIN,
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
    struct jm_groups groups; /* for JM_ROLE_STEP */
};

/* All requests but OPEN. */
struct jm_request {
    enum jm_request_type type;
    int32_t task_id;
    int32_t pid;
    int32_t wait_status;   /* of the task; for CLOSE, of the step */
    double cpu_s;          /* from wait4, else NaN */
    double peak_rss_bytes; /* likewise */
};

enum jm_reply_type {
    JM_REPLY_TEXT,  /* whole lines for the user */
    JM_REPLY_READY, /* the level in force; OFF ends the conversation */
    JM_REPLY_ACCEPTED,
};

struct jm_reply {
    enum jm_reply_type type;
    enum jm_level level;
    char text[PATH_MAX];     /* in READY, the path of the ranks' socket */
    char work_dir[PATH_MAX]; /* in READY */
};

#endif
