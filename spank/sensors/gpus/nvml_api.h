/* The few calls of NVML that we use, with the layouts of its header. */
#ifndef SPANK_SENSORS_GPUS_NVML_API_H
#define SPANK_SENSORS_GPUS_NVML_API_H

#define NVML_LIBRARY "libnvidia-ml.so.1"
#define NVML_SUCCESS 0
#define NVML_MEMORY_VERSION (sizeof(struct nvml_memory) | 2u << 24)
#define NVML_GPM_VERSION 1
#define NVML_GPM_SM_UTIL 2
#define NVML_GPM_ANY_TENSOR_UTIL 5
/* The header's array grows with its releases. This is longer than in any. */
#define NVML_GPM_METRICS_MAX 512

struct nvml_utilization {
    unsigned gpu_percent;
    unsigned memory_percent;
};

struct nvml_memory {
    unsigned version;
    unsigned long long total_bytes, reserved_bytes, free_bytes, used_bytes;
};

struct nvml_process {
    unsigned pid;
    unsigned long long memory_bytes;
    unsigned gpu_instance, compute_instance;
};

struct nvml_gpm_query {
    unsigned version;
    unsigned metric_count;
    void *earlier_sample, *later_sample;
    struct {
        unsigned id;
        int status;
        double percent;
        char *names[3];
    } metrics[NVML_GPM_METRICS_MAX];
};

/* An older driver lacks some, so any may be NULL but the first three. */
struct nvml_api {
    int (*init)(void);
    int (*shutdown)(void);
    int (*get_handle)(const char *pci_address, void **device);
    int (*get_energy)(void *device, unsigned long long *energy_mj);
    int (*get_power)(void *device, unsigned *power_mw);
    int (*get_utilization)(void *device, struct nvml_utilization *rates);
    int (*get_memory)(void *device, struct nvml_memory *memory);
    int (*get_processes)(void *device, unsigned *count,
                         struct nvml_process *processes);
    int (*gpm_allocate)(void **sample);
    int (*gpm_free)(void *sample);
    int (*gpm_sample)(void *device, void *sample);
    int (*gpm_compare)(struct nvml_gpm_query *query);
};

/* The library stays loaded, as it may have threads of its own. */
int nvml_api_load(struct nvml_api *nvml);

#endif
