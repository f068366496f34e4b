/* What a collector knows about its job. It is kept in the spool for the next
 * collector, which may be of a later release.
 */
#ifndef SPANK_COLLECTOR_SPOOL_JOB_H
#define SPANK_COLLECTOR_SPOOL_JOB_H

#include "common/fields.h"
#include "jm/config.h"
#include "jm/control.h"
#include "spank/protocol/job_status.h"
#include "spank/protocol/node_set.h"
#include "spank/sensors/machine.h"

#define JOB_STEM_BYTES_MAX 64

/* Who gets a copy of the report. */
enum job_audience {
    JOB_FOR_USER,
    JOB_FOR_SITE,
    JOB_AUDIENCES
};

/* Anyone may read it, but only the functions below change it. */
struct job {
    struct jm_job facts;
    bool without_slurm;
    double start_time_s; /* on this node */
    double end_time_s;   /* 0 while it runs */
    double clock_base_time_s;
    char boot_id[40]; /* for which that base holds */

    /* Where the user's report goes. Only a step knows all of this. */
    bool has_step; /* here, or on a node that told us */
    bool wants_report;
    char output[PATH_MAX];   /* as the user typed it */
    char private_dirs[1024]; /* see spank/system/mounts.h */
    /* Some of the job's parts are in joulemark-JOBID.parts, beside the report.
     */
    bool has_parts_directory;

    /* Of its steps on this node. */
    bool last_step_failed; /* or its end was not seen */
    bool collector_was_killed;
    uint32_t step_node_count;  /* of the largest */
    uint32_t own_report_count; /* those with a report of their own */

    /* From the controller. */
    char state[32];       /* empty until it says that the job has ended */
    double submit_time_s; /* 0 if unknown */
    struct job_request request;
    struct job_holdings holdings;
    double running_time_s; /* of that answer, if it still ran then; else 0 */

    bool delivered[JOB_AUDIENCES];
};

void job_init(struct job *job, const struct jm_open *open);

void job_write(const struct job *job, struct records *out);

/* Reads what job_write() wrote, or the spool file of release 0.1.0. */
int job_read(struct job *job, struct byte_span *input);

/* Sets this process's clock to the one that the job's times were taken by. So a
 * step of the system's clock changes no duration, even between two collectors.
 */
void job_resume_clock(struct job *job);

/* Each of these fills in what was unknown. What a prolog or an epilog says
 * replaces what a step said, which the user could have made up. Two of them
 * return whether a report that has been written is now out of date.
 */
void job_learn_from_peer(struct job *job, const struct job *peer);
void job_learn_private_dirs(struct job *job, int mountinfo_fd);
void job_learn_restart_count(struct job *job, uint32_t count);
bool job_learn_from_client(struct job *job, const struct jm_open *open,
                           const struct jm_config *config);
bool job_learn_from_controller(struct job *job,
                               const struct job_status *status);

void job_note_step_end(struct job *job, int32_t wait_status);
void job_note_end(struct job *job);
void job_set_parts_directory(struct job *job, bool exists);
void job_set_delivered(struct job *job, enum job_audience audience,
                       bool delivered);

/* Whether that flag, or its absence at this site, gives the user a report. */
bool job_level_gives_report(enum jm_level asked,
                            const struct jm_config *config);

/* The id that the report has: a heterogeneous job's is its first component's.
 */
uint32_t job_report_id(const struct job *job);

/* The CPUs that it holds on this node, as Slurm counts them; 0 if unknown. */
uint32_t job_allocated_cpus(const struct job *job,
                            const struct machine *machine);

/* This collector. */
struct node_id job_own_node(const struct job *job);

/* Fills an empty set with the job's nodes, in the order in which they take the
 * role of the gatherer. This node is always among them. Returns its index.
 */
size_t job_list_nodes(const struct job *job, struct node_set *nodes);

/* "-r2" for the third attempt of a requeued job, and empty for the first. */
const char *job_attempt_suffix(const struct job *job, char suffix[16]);

/* What the names of the job's files begin with. */
const char *job_file_stem(const struct job *job, char stem[JOB_STEM_BYTES_MAX]);

void job_add_records(const struct job *job, const struct machine *machine,
                     const char *sysroot, struct records *records);

#endif
