/* A node's GPUs, found in /sys and /proc without opening any of them. Every
 * sensor names a GPU by its place in this list, so two sensors of one GPU are
 * sources of one meter.
 */
#ifndef SPANK_SENSORS_GPUS_GPU_LIST_H
#define SPANK_SENSORS_GPUS_GPU_LIST_H

#include <stdatomic.h>

#include "common/records.h"
#include "jm/record.h"
#include "spank/sensors/machine.h"

#define GPU_PROCESSES_MAX 256

enum gpu_maker {
    GPU_UNKNOWN, /* only the node's controller tells of it */
    GPU_NVIDIA,
    GPU_AMD,
    GPU_INTEL,
};

/* Which meter has a GPU's energy. */
enum gpu_coverage {
    GPU_OWN_METER,
    GPU_IN_PACKAGE, /* an APU */
    GPU_SECOND_DIE, /* the meter of the GPU before it on the bus */
};

/* What only a driver's thread finds out. That thread only adds to it, so others
 * read it without a lock.
 */
struct gpu_use {
    _Atomic uint64_t memory_total_bytes;
    _Atomic size_t pid_count;
    int32_t pids[GPU_PROCESSES_MAX];
};

/* Ignores a process that is known, and those past the limit. */
void gpu_use_add_process(struct gpu_use *use, int32_t pid);

struct gpu {
    struct jm_gpu row;
    enum gpu_maker maker;
    enum gpu_coverage coverage;
    char hwmon[32];       /* its device in /sys/class/hwmon, if any */
    char device_file[32]; /* as "nvidia0" or "renderD128" */
    char card_file[32];   /* as "card0" */
    bool is_partitioned;  /* by MIG */
    bool is_hidden;       /* from this process, by a device cgroup */
    bool is_jobs;
    const struct gpu_use *use; /* a sensor may set it */
};

/* In the order of their PCI addresses. */
struct gpu_list {
    struct gpu gpus[JM_GPUS_MAX];
    size_t count;
    /* Whether the job has a GPU, or part of one, that is not known to be any of
     * these.
     */
    bool job_has_unknown;
};

/* job_gpus_mark() then numbers them, and finds which are the job's. */
void gpu_list_find(struct gpu_list *list, const struct machine *machine);

/* Adds the records of the job's GPUs. */
void gpu_list_add_records(const struct gpu_list *list, struct records *records);

#endif
