/* The energy of NVIDIA's GPUs, through the library that comes with the driver.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "spank/sensors/meters/job_gpus.h"
#include "spank/sensors/meters/sensor.h"

#define LIBRARY "libnvidia-ml.so.1"
#define DRIVER_DIRECTORY "sys/bus/pci/drivers/nvidia"
#define SUCCESS 0
#define NO_PERMISSION 4
#define UNITS_PER_MILLI 1e-3

struct pci_info {
    char legacy_bus_id[16];
    unsigned domain;
    unsigned bus;
    unsigned device;
    unsigned device_id;
    unsigned subsystem_id;
    char bus_id[32];
};

/* Any may be NULL but the first four. */
static struct {
    int (*init)(void);
    int (*shutdown)(void);
    int (*get_count)(unsigned *count);
    int (*get_handle)(unsigned ordinal, void **device);
    int (*get_energy)(void *device, unsigned long long *energy_mj);
    int (*get_power)(void *device, unsigned *power_mw);
    int (*get_uuid)(void *device, char *uuid, unsigned size);
    int (*get_pci_info)(void *device, struct pci_info *info);
    int (*get_mig_mode)(void *device, unsigned *current, unsigned *pending);
} nvml;

struct board {
    void *device;
    bool gauge;
};

static void look_up(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);

    memcpy(function, &symbol, sizeof(symbol));
}

/* It stays loaded, as it may have threads of its own. */
static int load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return -1;
    look_up(library, "nvmlInit_v2", &nvml.init);
    look_up(library, "nvmlShutdown", &nvml.shutdown);
    look_up(library, "nvmlDeviceGetCount_v2", &nvml.get_count);
    look_up(library, "nvmlDeviceGetHandleByIndex_v2", &nvml.get_handle);
    look_up(library, "nvmlDeviceGetTotalEnergyConsumption", &nvml.get_energy);
    look_up(library, "nvmlDeviceGetPowerUsage", &nvml.get_power);
    look_up(library, "nvmlDeviceGetUUID", &nvml.get_uuid);
    look_up(library, "nvmlDeviceGetPciInfo_v3", &nvml.get_pci_info);
    look_up(library, "nvmlDeviceGetMigMode", &nvml.get_mig_mode);
    return nvml.init && nvml.shutdown && nvml.get_count && nvml.get_handle ? 0
                                                                           : -1;
}

static int read_board(const struct machine *machine, void *handle,
                      struct reading *reading)
{
    const struct board *board = handle;
    unsigned long long energy_mj = 0;
    unsigned power_mw = 0;
    bool good =
        board->gauge
            ? nvml.get_power
                  && nvml.get_power(board->device, &power_mw) == SUCCESS
            : nvml.get_energy
                  && nvml.get_energy(board->device, &energy_mj) == SUCCESS;

    (void)machine;
    reading->count = board->gauge ? power_mw : energy_mj;
    errno = ENODEV;
    return good ? 0 : -1;
}

/* The library counts its users, and each board is one. */
static void close_board(void *handle)
{
    nvml.shutdown();
    free(handle);
}

/* Boards before Volta have no energy counter. NULL if there is no reading. */
static struct board *open_board(const struct machine *machine, void *device)
{
    struct board found = {.device = device};
    struct reading reading;
    struct board *board;

    found.gauge = read_board(machine, &found, &reading) < 0;
    if (found.gauge && read_board(machine, &found, &reading) < 0)
        return NULL;
    board = malloc(sizeof(*board));
    if (!board || nvml.init() != SUCCESS) {
        free(board);
        return NULL;
    }
    *board = found;
    return board;
}

/* In a device cgroup the library sees only the job's GPUs, and numbers those.
 * The driver's directory has all of them.
 */
static int32_t node_wide_index(const struct machine *machine, void *device,
                               unsigned ordinal)
{
    struct pci_info pci = {0};
    struct dir_list entries;
    char address[32];
    int32_t before = 0;

    if (!nvml.get_pci_info || nvml.get_pci_info(device, &pci) != SUCCESS)
        return (int32_t)ordinal;
    snprintf(address, sizeof(address), "%04x:%02x:%02x.0", pci.domain, pci.bus,
             pci.device);
    if (!machine_has(machine, DRIVER_DIRECTORY "/%s", address))
        return (int32_t)ordinal;
    entries = machine_list(machine, DRIVER_DIRECTORY);
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.entries[i]->d_name;

        before += strchr(name, ':') && strcmp(name, address) < 0;
    }
    dir_list_release(&entries);
    return before;
}

static bool is_partitioned(void *device)
{
    unsigned current = 0, pending = 0;

    return nvml.get_mig_mode
           && nvml.get_mig_mode(device, &current, &pending) == SUCCESS
           && current;
}

static void register_board(const struct machine *machine, struct meters *meters,
                           void *device, unsigned ordinal)
{
    struct board *board = open_board(machine, device);
    struct gpu gpu = {.maker = GPU_NVIDIA,
                      .index = node_wide_index(machine, device, ordinal),
                      .ordinal = (int32_t)ordinal};
    struct counter_spec spec =
        energy_counter_spec(JM_DOMAIN_GPU, gpu.index, UNITS_PER_MILLI);

    if (nvml.get_uuid)
        nvml.get_uuid(device, gpu.uuid, sizeof(gpu.uuid) - 1);
    if (!board)
        meters_unavailable(meters, "see whether nvidia-smi shows its power",
                           "NVML has no reading for GPU %d", gpu.index);
    spec.handle = board;
    spec.gauge = board && board->gauge;
    spec.foreign = !job_gpus_has(machine, &gpu);
    meters_register(meters, &spec);
}

/* A gap, so that a job which has this GPU is told that its total lacks it. */
static void register_lost_board(const struct machine *machine,
                                struct meters *meters, unsigned ordinal,
                                int status)
{
    struct gpu gpu = {.maker = GPU_NVIDIA,
                      .index = (int32_t)ordinal,
                      .ordinal = (int32_t)ordinal};
    struct counter_spec spec =
        energy_counter_spec(JM_DOMAIN_GPU, gpu.index, UNITS_PER_MILLI);

    meters_unavailable(meters, "see what nvidia-smi says",
                       "GPU %u is not measured: NVML fails with error %d",
                       ordinal, status);
    spec.foreign = !job_gpus_has(machine, &gpu);
    meters_register(meters, &spec);
}

static void register_boards(const struct machine *machine,
                            struct meters *meters, unsigned count)
{
    void *device;

    /* Slurm then numbers the instances, which have no meters. */
    for (unsigned i = 0; i < count && machine->job_gpus; i++) {
        if (nvml.get_handle(i, &device) == SUCCESS && is_partitioned(device)) {
            meters_unavailable(
                meters, "only whole GPUs can be charged to a job",
                "GPU %u is split by MIG, so no GPU is measured", i);
            return;
        }
    }
    for (unsigned i = 0; i < count; i++)
        if (nvml.get_handle(i, &device) == SUCCESS)
            register_board(machine, meters, device, i);
    /* Last, so that a guessed number displaces no known one. */
    for (unsigned i = 0; i < count; i++) {
        int status = nvml.get_handle(i, &device);

        if (status != SUCCESS && status != NO_PERMISSION)
            register_lost_board(machine, meters, i, status);
    }
}

static void open_boards(const struct machine *machine, struct meters *meters)
{
    bool has_driver = machine_has(machine, DRIVER_DIRECTORY);
    unsigned count = 0;
    int status;

    if (load() < 0) {
        if (has_driver)
            meters_unavailable(
                meters,
                "install it, or add its directory to slurmd's "
                "LD_LIBRARY_PATH",
                "the GPUs are not measured: cannot load " LIBRARY);
        return;
    }
    status = nvml.init();
    if (status == SUCCESS) {
        status = nvml.get_count(&count);
        register_boards(machine, meters, status == SUCCESS ? count : 0);
        nvml.shutdown();
    }
    if (status != SUCCESS && has_driver)
        meters_unavailable(
            meters, "see what nvidia-smi says",
            "the GPUs are not measured: NVML fails with error %d", status);
}

const struct sensor nvml_sensor = {
    .name = "nvml",
    .capability = CAPABILITY_GPU_ENERGY,
    .open = open_boards,
    .read = read_board,
    .close = close_board,
};
