/* All that one collector measures of a job on its node: the sampler, the steps,
 * and the journal that keeps their records in the spool.
 */
#ifndef SPANK_COLLECTOR_MEASURE_MEASUREMENT_H
#define SPANK_COLLECTOR_MEASURE_MEASUREMENT_H

#include "spank/collector/spool/spool.h"
#include "spank/collector/tasks/step.h"
#include "spank/protocol/message.h"

struct measurement;

/* Takes over what an earlier collector left in the spool, and measures nothing
 * yet. The arguments must outlive the result, which is NULL on failure.
 */
struct measurement *measurement_open(const struct jm_config *config,
                                     const struct job *job,
                                     const struct spool *spool,
                                     struct jm_error *error);
void measurement_close(struct measurement *measurement);

/* Sampling may be started and stopped many times. Steps need it to be on. */
int measurement_start(struct measurement *measurement, struct jm_error *error);
void measurement_stop(struct measurement *measurement);
bool measurement_is_on(const struct measurement *measurement);

/* The interval that the user chose, or 0. */
void measurement_choose_interval(struct measurement *measurement,
                                 double interval_s);

/* NULL if memory ran out. The step is valid until it is ended. */
struct step *measurement_begin_step(struct measurement *measurement,
                                    const struct jm_step_start *start,
                                    const struct jm_options *options);
void measurement_begin_task(struct measurement *measurement, struct step *step,
                            int32_t id, pid_t pid);
void measurement_end_task(struct measurement *measurement, struct step *step,
                          const struct jm_request *ended);
void measurement_end_step(struct measurement *measurement, struct step *step,
                          int32_t wait_status);

/* The extern step has no tasks, but what runs in it is billed. */
void measurement_begin_extern_step(struct measurement *measurement,
                                   pid_t slurmstepd);

size_t measurement_step_count(const struct measurement *measurement);
struct step *measurement_step_at(const struct measurement *measurement,
                                 size_t index);
bool measurement_runs_step(const struct measurement *measurement, int32_t id);

/* Takes the samples and checkpoints that are due. Call before each wait. */
void measurement_advance(struct measurement *measurement);

/* Finds the names of functions, which may go on after the job has ended. Call
 * before each wait.
 */
void measurement_advance_names(struct measurement *measurement);

/* For a report: returns whether the names of all that was sampled before the
 * first call are there, or have been waited for long enough. `since_time_s`
 * starts as 0.
 */
bool measurement_await_names(struct measurement *measurement,
                             double *since_time_s);

/* Samples the steps and saves everything. */
void measurement_checkpoint(struct measurement *measurement);

/* Brings the figures up to date, for a report. If no step is running, they then
 * stay as they are for a moment. So if the job ends here, its final report is
 * the one whose summary the user has read.
 */
void measurement_refresh(struct measurement *measurement);

/* Takes the job's last sample and stops. All steps must have been ended. */
void measurement_finish(struct measurement *measurement);

/* For a change to the job's facts, which are in the part too. */
void measurement_note_change(struct measurement *measurement);
double measurement_changed_time_s(const struct measurement *measurement);

/* The size of what has ended, which is most of the part. */
size_t measurement_log_bytes(const struct measurement *measurement);

/* How long to leave between two copies of the part, so that making them costs
 * as little as the checkpoints do.
 */
double measurement_affordable_gap_s(const struct measurement *measurement);

/* Fills all of `info` but the size. `step` is one that was asked for. */
void measurement_describe(const struct measurement *measurement, int32_t step,
                          struct part_info *info);

/* Adds the records of this node's part, compressed. That takes time, so it is
 * for a worker.
 */
int measurement_compress(const struct measurement *measurement,
                         struct records *out);

#endif
