/* Which of a node's GPUs are the job's. */
#ifndef SPANK_SENSORS_METERS_JOB_GPUS_H
#define SPANK_SENSORS_METERS_JOB_GPUS_H

#include <stdbool.h>

#include "spank/sensors/machine.h"

enum gpu_maker {
    GPU_ANY,
    GPU_NVIDIA,
    GPU_AMD,
};

struct gpu {
    enum gpu_maker maker;
    int32_t index;   /* among the node's, as Slurm counts */
    int32_t ordinal; /* among those that its maker's library sees */
    char uuid[96];   /* empty if unknown */
};

/* By the machine's job_gpus. Without Slurm, by CUDA_VISIBLE_DEVICES and its
 * kin, and without those all are the job's.
 */
bool job_gpus_has(const struct machine *machine, const struct gpu *gpu);

#endif
