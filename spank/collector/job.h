/* What the collector knows about its job. It is kept in the spool as it is,
 * for the next collector.
 */
#ifndef COLLECTOR_JOB_H
#define COLLECTOR_JOB_H

#include "jm/control.h"
#include "spank/collector/records.h"
#include "spank/sensors/machine.h"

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
};

void job_init(struct job *job, const struct jm_open *open);

/* Fills in what was unknown. */
void job_learn(struct job *job, const struct jm_open *open);

void job_add_records(const struct job *job, const struct machine *machine,
                     const char *sysroot, struct records *records);

#endif
