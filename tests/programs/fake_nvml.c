/* Stands in for libnvidia-ml.so.1. A GPU is the directory $LD_LIBRARY_PATH/BUS,
 * whose files hold numbers. A missing file is a call that the GPU does not
 * support. The file `error` holds what NVML returns when it is asked for that
 * GPU, and while there is a file `hangs`, that call does not return.
 *
 * It leaves the file `opened` there, and counts its readings in `rounds`.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUCCESS 0
#define UNINITIALIZED 1
#define INVALID_ARGUMENT 2
#define NOT_SUPPORTED 3
#define VERSION_MISMATCH 25

struct memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct process {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

struct gpm_query {
    unsigned version, count;
    const unsigned *first, *second;
    struct {
        unsigned id;
        int status;
        double value;
        char *short_name, *long_name, *unit;
    } metrics[];
};

static unsigned buses[256];
static _Atomic int user_count;

static FILE *open_file(unsigned bus, const char *name, const char *mode)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%02x/%s", getenv("LD_LIBRARY_PATH"), bus,
             name);
    return fopen(path, mode);
}

static int get(const unsigned *gpu, const char *name, unsigned long long *value)
{
    char text[64];
    FILE *file;

    if (user_count <= 0)
        return UNINITIALIZED;
    file = open_file(*gpu, name, "re");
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

static void put(unsigned bus, const char *name, unsigned long long value)
{
    FILE *file = open_file(bus, name, "we");

    if (!file)
        return;
    fchmod(fileno(file), 0644);
    fprintf(file, "%llu\n", value);
    fclose(file);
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

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, unsigned **gpu)
{
    unsigned bus = (unsigned)strtoul(address + sizeof("0000"), NULL, 16) & 0xff;
    unsigned error;

    put(bus, "opened", 1);
    while (get_unsigned(&bus, "hangs", &error) == SUCCESS)
        sleep(1);
    if (get_unsigned(&bus, "error", &error) == SUCCESS)
        return (int)error;
    buses[bus] = bus;
    *gpu = &buses[bus];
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

int nvmlDeviceGetUtilizationRates(const unsigned *gpu, unsigned rates[2])
{
    rates[1] = 1;
    return get_unsigned(gpu, "busy_percent", &rates[0]);
}

/* Each round of readings ends with this call. */
int nvmlDeviceGetMemoryInfo_v2(const unsigned *gpu, struct memory *memory)
{
    unsigned long long rounds = 0;

    if (memory->version != 0x02000028)
        return VERSION_MISMATCH;
    get(gpu, "rounds", &rounds);
    put(*gpu, "rounds", rounds + 1);
    memory->total = 80000000000;
    return get(gpu, "used_bytes", &memory->used);
}

int nvmlDeviceGetComputeRunningProcesses_v3(const unsigned *gpu,
                                            unsigned *count,
                                            struct process *processes)
{
    *count = get_unsigned(gpu, "pid", &processes[0].pid) == SUCCESS;
    return SUCCESS;
}

/* A sample is its GPU and its serial number. */
int nvmlGpmSampleAlloc(unsigned **sample)
{
    *sample = calloc(2, sizeof(**sample));
    return SUCCESS;
}

int nvmlGpmSampleFree(unsigned *sample)
{
    free(sample);
    return SUCCESS;
}

int nvmlGpmSampleGet(const unsigned *gpu, unsigned *sample)
{
    static unsigned serial;
    unsigned percent;

    sample[0] = *gpu;
    sample[1] = ++serial;
    return get_unsigned(gpu, "gpm2_percent", &percent);
}

int nvmlGpmMetricsGet(struct gpm_query *query)
{
    if (query->version != 1 || query->first[1] == 0
        || query->first[1] >= query->second[1])
        return INVALID_ARGUMENT;
    for (unsigned i = 0; i < query->count; i++) {
        unsigned percent;
        char name[32];

        snprintf(name, sizeof(name), "gpm%u_percent", query->metrics[i].id);
        query->metrics[i].status = get_unsigned(query->first, name, &percent);
        query->metrics[i].value = percent;
    }
    return SUCCESS;
}
