/* What the collector knows about its job. It is kept in the spool as it is,
 * for the next collector.
 */
#ifndef SPANK_COLLECTOR_SPOOL_JOB_H
#define SPANK_COLLECTOR_SPOOL_JOB_H

#include "common/records.h"
#include "jm/control.h"
#include "spank/sensors/machine.h"

#define JOB_STEM_BYTES_MAX (JM_NAME_BYTES_MAX + 16)

enum job_audience {
    JOB_FOR_USER,
    JOB_FOR_SITE,
    JOB_AUDIENCES
};

struct job {
    uint32_t version;
    struct jm_job facts;
    char user[JM_NAME_BYTES_MAX];
    char home[PATH_MAX];
    char output[PATH_MAX]; /* as the user typed it */
    bool without_slurm;
    bool has_step;
    /* False while every step has had an output path of its own. */
    bool wants_report;
    uint32_t unreported_step_count; /* of those steps */

    bool leads;           /* this node was the first of a step */
    bool had_trouble;     /* a step failed, or its end was not seen */
    char state[16];       /* Slurm's verdict, or empty */
    double submit_time_s; /* 0 if unknown */
    double start_time_s;  /* on this node */
    double end_time_s;    /* 0 while it runs */
    bool delivered[JOB_AUDIENCES];
};

void job_init(struct job *job, const struct jm_open *open);

/* Fills in what was unknown. What a prolog or an epilog says replaces what a
 * step said, which the user could have made up.
 */
void job_learn(struct job *job, const struct jm_open *open);

/* The id that the report has: a heterogeneous job's is its first component's.
 */
uint32_t job_report_id(const struct job *job);

/* "-r2" for the third attempt of a requeued job, and empty for the first. */
const char *job_attempt_suffix(const struct job *job, char suffix[16]);

/* What the names of the job's files, and of this node's part, begin with. */
const char *job_file_stem(const struct job *job, char stem[JOB_STEM_BYTES_MAX]);
const char *job_part_stem(const struct job *job, char stem[JOB_STEM_BYTES_MAX]);

void job_add_records(const struct job *job, const struct machine *machine,
                     const char *sysroot, struct records *records);

#endif
