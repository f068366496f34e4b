/* The energy and activity of NVIDIA's GPUs, through the library that comes with
 * the driver. An open GPU cannot be reset, so only the job's are opened, and
 * only at their first reading.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "spank/sensors/gpus/nvml_api.h"
#include "spank/sensors/meters/sensor.h"

#define UNITS_PER_MILLI 1e-3
/* NVML wants more than 100 ms between the samples that it compares. */
#define GPM_GAP_MIN_S 0.2

static const enum jm_meter_kind kinds[] = {
    JM_METER_ENERGY, JM_METER_GPU_UTILIZATION, JM_METER_GPU_SM,
    JM_METER_GPU_TENSOR, JM_METER_GPU_MEMORY};

struct board {
    struct quantity {
        struct board *board;
        enum jm_meter_kind kind;
    } quantities[JM_COUNT(kinds)];
    size_t user_count;
    char pci_address[sizeof(((struct jm_gpu *)NULL)->pci_address)];
    struct gpu_use use;

    struct nvml_api nvml;
    bool was_opened, is_initialised;
    int open_error;
    void *device;

    bool integrates_power; /* in place of the driver's energy counter */
    double energy_mj, power_mw, power_time_s;

    struct nvml_gpm_query gpm;
    double gpm_time_s;
    bool has_gpm_figures;
};

static int fail(int error)
{
    errno = error;
    return -1;
}

static void open_gpm(struct board *board)
{
    const struct nvml_api *nvml = &board->nvml;
    struct nvml_gpm_query *gpm = &board->gpm;

    if (!nvml->gpm_allocate || !nvml->gpm_free || !nvml->gpm_sample
        || !nvml->gpm_compare
        || nvml->gpm_allocate(&gpm->earlier_sample) != NVML_SUCCESS
        || nvml->gpm_allocate(&gpm->later_sample) != NVML_SUCCESS)
        return;
    gpm->version = NVML_GPM_VERSION;
    gpm->metric_count = 2;
    gpm->metrics[0].id = NVML_GPM_SM_UTIL;
    gpm->metrics[1].id = NVML_GPM_ANY_TENSOR_UTIL;
}

/* Returns an errno, or 0. */
static int open_board(struct board *board)
{
    const struct nvml_api *nvml = &board->nvml;
    unsigned long long energy_mj;

    if (nvml_api_load(&board->nvml) < 0)
        return ELIBACC;
    board->is_initialised = nvml->init() == NVML_SUCCESS;
    if (!board->is_initialised)
        return ENXIO;
    if (nvml->get_handle(board->pci_address, &board->device) != NVML_SUCCESS)
        return ENODEV;
    /* Boards before Volta have no energy counter. */
    if (!nvml->get_energy
        || nvml->get_energy(board->device, &energy_mj) != NVML_SUCCESS)
        board->integrates_power = true;
    open_gpm(board);
    return 0;
}

static int read_energy(struct board *board, uint64_t *count)
{
    unsigned long long energy_mj;
    unsigned power_mw;
    double now_s;

    if (!board->integrates_power) {
        if (board->nvml.get_energy(board->device, &energy_mj) != NVML_SUCCESS)
            return fail(ENODEV);
        *count = energy_mj;
        return 0;
    }
    if (!board->nvml.get_power
        || board->nvml.get_power(board->device, &power_mw) != NVML_SUCCESS)
        return fail(ENODEV);
    now_s = clock_now_s();
    if (board->power_time_s > 0)
        board->energy_mj +=
            (board->power_mw + power_mw) / 2 * (now_s - board->power_time_s);
    board->power_mw = power_mw;
    board->power_time_s = now_s;
    *count = (uint64_t)board->energy_mj;
    return 0;
}

static int read_utilization(const struct board *board, uint64_t *count)
{
    struct nvml_utilization rates;

    if (!board->nvml.get_utilization
        || board->nvml.get_utilization(board->device, &rates) != NVML_SUCCESS)
        return fail(ENOTSUP);
    *count = rates.gpu_percent;
    return 0;
}

/* GPM gives means between two samples. Only Hopper and later have it. */
static void sample_gpm(struct board *board)
{
    struct nvml_gpm_query *gpm = &board->gpm;
    void *spare = gpm->earlier_sample;
    bool has_earlier = board->gpm_time_s > 0;

    if (!gpm->version || clock_now_s() - board->gpm_time_s < GPM_GAP_MIN_S)
        return;
    board->has_gpm_figures = false;
    if (board->nvml.gpm_sample(board->device, spare) != NVML_SUCCESS)
        return;
    board->gpm_time_s = clock_now_s();
    gpm->earlier_sample = gpm->later_sample;
    gpm->later_sample = spare;
    board->has_gpm_figures =
        has_earlier && board->nvml.gpm_compare(gpm) == NVML_SUCCESS;
}

static int read_gpm(struct board *board, size_t metric, uint64_t *count)
{
    double percent;

    sample_gpm(board);
    percent = board->gpm.metrics[metric].percent;
    if (!board->has_gpm_figures
        || board->gpm.metrics[metric].status != NVML_SUCCESS || !(percent >= 0))
        return fail(ENOTSUP);
    *count = (uint64_t)llround(fmin(percent, 100) / UNITS_PER_MILLI);
    return 0;
}

static void find_processes(struct board *board)
{
    struct nvml_process processes[GPU_PROCESSES_MAX];
    unsigned count = JM_COUNT(processes);

    if (!board->nvml.get_processes
        || board->nvml.get_processes(board->device, &count, processes)
               != NVML_SUCCESS)
        return;
    for (unsigned i = 0; i < count && i < JM_COUNT(processes); i++)
        gpu_use_add_process(&board->use, (int32_t)processes[i].pid);
}

static int read_memory(struct board *board, uint64_t *count)
{
    struct nvml_memory memory = {.version = NVML_MEMORY_VERSION};

    find_processes(board);
    if (!board->nvml.get_memory
        || board->nvml.get_memory(board->device, &memory) != NVML_SUCCESS)
        return fail(ENOTSUP);
    board->use.memory_total_bytes = memory.total_bytes;
    *count = memory.used_bytes;
    return 0;
}

static int read_quantity(const struct machine *machine, void *handle,
                         struct reading *reading)
{
    const struct quantity *quantity = handle;
    struct board *board = quantity->board;

    (void)machine;
    if (!board->was_opened)
        board->open_error = open_board(board);
    board->was_opened = true;
    if (board->open_error)
        return fail(board->open_error);
    switch (quantity->kind) {
    case JM_METER_ENERGY:
        return read_energy(board, &reading->count);
    case JM_METER_GPU_UTILIZATION:
        return read_utilization(board, &reading->count);
    case JM_METER_GPU_SM:
        return read_gpm(board, 0, &reading->count);
    case JM_METER_GPU_TENSOR:
        return read_gpm(board, 1, &reading->count);
    default:
        return read_memory(board, &reading->count);
    }
}

static void close_quantity(void *handle)
{
    struct board *board = ((struct quantity *)handle)->board;

    if (--board->user_count > 0)
        return;
    if (board->gpm.earlier_sample)
        board->nvml.gpm_free(board->gpm.earlier_sample);
    if (board->gpm.later_sample)
        board->nvml.gpm_free(board->gpm.later_sample);
    /* The library counts its users, and each board is one. */
    if (board->is_initialised)
        board->nvml.shutdown();
    free(board);
}

static struct counter_spec spec_of(const struct gpu *gpu,
                                   enum jm_meter_kind kind)
{
    switch (kind) {
    case JM_METER_ENERGY:
        return gpu_energy_spec(gpu, UNITS_PER_MILLI);
    case JM_METER_GPU_UTILIZATION:
        return gpu_activity_spec(gpu, kind, SHARE_PER_PERCENT);
    case JM_METER_GPU_MEMORY:
        return gpu_activity_spec(gpu, kind, 1);
    default:
        return gpu_activity_spec(gpu, kind,
                                 SHARE_PER_PERCENT * UNITS_PER_MILLI);
    }
}

static void register_board(const struct machine *machine, struct meters *meters,
                           struct gpu *gpu)
{
    struct board *board = calloc(1, sizeof(*board));

    if (!board)
        return;
    memcpy(board->pci_address, gpu->row.pci_address,
           sizeof(board->pci_address));
    board->user_count = JM_COUNT(kinds);
    /* On a superchip, the energy counter covers the Grace processor too, while
     * the power is the GPU's alone.
     */
    board->integrates_power = machine_is_grace(machine);
    gpu->use = &board->use;
    for (size_t i = 0; i < JM_COUNT(kinds); i++) {
        struct counter_spec spec = spec_of(gpu, kinds[i]);

        board->quantities[i] = (struct quantity){board, kinds[i]};
        spec.handle = &board->quantities[i];
        meters_register(meters, &spec);
    }
}

static void open_boards(const struct machine *machine, struct meters *meters)
{
    struct gpu_list *list = meters_gpus(meters);

    for (size_t i = 0; i < list->count; i++)
        if (list->gpus[i].maker == GPU_NVIDIA && list->gpus[i].is_jobs)
            register_board(machine, meters, &list->gpus[i]);
}

static const struct sensor_failure failures[] = {
    {ELIBACC, "the GPUs are not measured: cannot load " NVML_LIBRARY,
     "install it, or add its directory to slurmd's LD_LIBRARY_PATH"},
    {ENXIO, "the GPUs are not measured: NVML does not start",
     "see what nvidia-smi says"},
    {0},
};

const struct sensor nvml_sensor = {
    .name = "nvml",
    .choice = JM_SOURCE_NVML,
    .capability = CAPABILITY_GPU_ENERGY,
    .may_block = true,
    .waits_for_prolog = true,
    .failures = failures,
    .open = open_boards,
    .read = read_quantity,
    .close = close_quantity,
};
