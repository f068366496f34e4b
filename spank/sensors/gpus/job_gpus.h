/* Which of a node's GPUs are the job's. */
#ifndef SPANK_SENSORS_GPUS_JOB_GPUS_H
#define SPANK_SENSORS_GPUS_JOB_GPUS_H

#include "spank/sensors/gpus/gpu_list.h"

/* Gives each GPU its index, and marks the job's. Under Slurm, those are the
 * machine's job_gpus. Without it, CUDA_VISIBLE_DEVICES and its kin name them,
 * and without those all are the job's.
 */
void job_gpus_mark(struct gpu_list *list, const struct machine *machine);

/* Whether a list of Slurm's, such as "0,2", has this index. */
bool job_gpus_include(const char *slurm_list, int32_t index);

#endif
