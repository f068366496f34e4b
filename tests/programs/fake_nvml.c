/* Stands in for libnvidia-ml.so.1. GPU n is the directory $LD_LIBRARY_PATH/n,
 * whose files energy_mj, power_mw, bus and mig hold numbers. A missing file is
 * a call that the GPU does not support. A file `error` holds what NVML returns
 * when it is asked for that GPU.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GPUS_MAX 8
#define SUCCESS 0
#define UNINITIALIZED 1
#define NOT_SUPPORTED 3

struct pci_info {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

static unsigned ordinals[GPUS_MAX];
static int user_count;

static int get(const unsigned *gpu, const char *name, unsigned long long *value)
{
    char text[512];
    FILE *file;

    if (user_count <= 0)
        return UNINITIALIZED;
    snprintf(text, sizeof(text), "%s/%u/%s", getenv("LD_LIBRARY_PATH"), *gpu,
             name);
    file = fopen(text, "re");
    if (!file)
        return NOT_SUPPORTED;
    *value = fgets(text, sizeof(text), file) ? strtoull(text, NULL, 0) : 0;
    fclose(file);
    return SUCCESS;
}

static int get_unsigned(const unsigned *gpu, const char *name, unsigned *value)
{
    unsigned long long wide = 0;
    int status = get(gpu, name, &wide);

    *value = (unsigned)wide;
    return status;
}

int nvmlInit_v2(void)
{
    user_count++;
    return SUCCESS;
}

int nvmlShutdown(void)
{
    return user_count-- > 0 ? SUCCESS : UNINITIALIZED;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    unsigned bus;

    *count = 0;
    while (*count < GPUS_MAX && get_unsigned(count, "bus", &bus) == SUCCESS)
        ++*count;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned ordinal, unsigned **gpu)
{
    unsigned error;

    if (get_unsigned(&ordinal, "error", &error) == SUCCESS)
        return (int)error;
    ordinals[ordinal] = ordinal;
    *gpu = &ordinals[ordinal];
    return SUCCESS;
}

int nvmlDeviceGetTotalEnergyConsumption(const unsigned *gpu,
                                        unsigned long long *energy_mj)
{
    return get(gpu, "energy_mj", energy_mj);
}

int nvmlDeviceGetPowerUsage(const unsigned *gpu, unsigned *power_mw)
{
    return get_unsigned(gpu, "power_mw", power_mw);
}

int nvmlDeviceGetUUID(const unsigned *gpu, char *uuid, unsigned size)
{
    snprintf(uuid, size, "GPU-%ua5e0000-0000", *gpu);
    return SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(const unsigned *gpu, struct pci_info *info)
{
    memset(info, 0, sizeof(*info));
    return get_unsigned(gpu, "bus", &info->bus);
}

int nvmlDeviceGetMigMode(const unsigned *gpu, unsigned *current,
                         unsigned *pending)
{
    *pending = 0;
    return get_unsigned(gpu, "mig", current);
}
