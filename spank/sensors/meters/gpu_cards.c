/* AMD's and Intel's GPUs, through the files of their drivers. A reading may be
 * a message to the card's firmware.
 */
#include <stdlib.h>
#include <string.h>

#include "spank/sensors/meters/file_meter.h"

#define HWMON "sys/class/hwmon/%s/"
#define AVERAGE "power1_average"

/* Newer cards have only power1_input, though some kernels list both files. */
static int read_amd(const struct machine *machine, void *handle,
                    struct reading *reading)
{
    const char *path = handle;
    const char *file = strrchr(path, '/') + 1;

    if (file_meter_read(machine, handle, reading) == 0)
        return 0;
    if (strcmp(file, AVERAGE) != 0 || (errno != ENOENT && errno != EOPNOTSUPP))
        return -1;
    return machine_read_number(machine, &reading->count, "%.*spower1_input",
                               (int)(file - path), path);
}

static void open_amd(const struct machine *machine, struct meters *meters)
{
    const struct gpu_list *list = meters_gpus(meters);

    for (const struct gpu *gpu = list->gpus; gpu < list->gpus + list->count;
         gpu++) {
        struct counter_spec power =
            gpu_board_spec(machine, list, gpu, JOULES_PER_MICROJOULE);

        if (gpu->maker != GPU_AMD)
            continue;
        power.gauge = true;
        if (gpu->coverage != GPU_SECOND_DIE)
            file_meter_register_unread(meters, power, HWMON AVERAGE,
                                       gpu->hwmon);
        if (!gpu->is_jobs)
            continue;
        file_meter_register_unread(
            meters,
            gpu_activity_spec(gpu, JM_METER_GPU_UTILIZATION, SHARE_PER_PERCENT),
            HWMON "device/gpu_busy_percent", gpu->hwmon);
        file_meter_register_unread(
            meters, gpu_activity_spec(gpu, JM_METER_GPU_MEMORY, 1),
            HWMON "device/mem_info_vram_used", gpu->hwmon);
    }
}

/* Where the driver xe lacks the card's counter, it has that of its package. */
static void open_intel(const struct machine *machine, struct meters *meters)
{
    const struct gpu_list *list = meters_gpus(meters);

    for (const struct gpu *gpu = list->gpus; gpu < list->gpus + list->count;
         gpu++)
        if (gpu->maker == GPU_INTEL)
            file_meter_register_unread(
                meters, gpu_energy_spec(gpu, JOULES_PER_MICROJOULE),
                HWMON "energy%d_input", gpu->hwmon,
                machine_has(machine, HWMON "energy1_input", gpu->hwmon) ? 1
                                                                        : 2);
}

const struct sensor amdgpu_sensor = {
    .name = "amdgpu",
    .choice = JM_SOURCE_AMDGPU,
    .capability = CAPABILITY_GPU_ENERGY,
    .may_block = true,
    .open = open_amd,
    .read = read_amd,
    .close = free,
};

const struct sensor intel_gpu_sensor = {
    .name = "intel_gpu",
    .choice = JM_SOURCE_INTEL_GPU,
    .capability = CAPABILITY_GPU_ENERGY,
    .may_block = true,
    .open = open_intel,
    .read = file_meter_read,
    .close = free,
};
