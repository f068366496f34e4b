#include "spank/sensors/gpus/nvml_api.h"

#include <dlfcn.h>
#include <string.h>

static void look_up(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);

    memcpy(function, &symbol, sizeof(symbol));
}

int nvml_api_load(struct nvml_api *nvml)
{
    void *library = dlopen(NVML_LIBRARY, RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return -1;
    look_up(library, "nvmlInit_v2", &nvml->init);
    look_up(library, "nvmlShutdown", &nvml->shutdown);
    look_up(library, "nvmlDeviceGetHandleByPciBusId_v2", &nvml->get_handle);
    look_up(library, "nvmlDeviceGetTotalEnergyConsumption", &nvml->get_energy);
    look_up(library, "nvmlDeviceGetPowerUsage", &nvml->get_power);
    look_up(library, "nvmlDeviceGetUtilizationRates", &nvml->get_utilization);
    look_up(library, "nvmlDeviceGetMemoryInfo_v2", &nvml->get_memory);
    look_up(library, "nvmlDeviceGetComputeRunningProcesses_v3",
            &nvml->get_processes);
    look_up(library, "nvmlGpmSampleAlloc", &nvml->gpm_allocate);
    look_up(library, "nvmlGpmSampleFree", &nvml->gpm_free);
    look_up(library, "nvmlGpmSampleGet", &nvml->gpm_sample);
    look_up(library, "nvmlGpmMetricsGet", &nvml->gpm_compare);
    return nvml->init && nvml->shutdown && nvml->get_handle ? 0 : -1;
}
