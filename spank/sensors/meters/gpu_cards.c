/* AMD's and Intel's GPUs, through the files of their drivers. A reading may be
 * a message to the card's firmware.
 */
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "spank/sensors/gpus/kfd.h"
#include "spank/sensors/meters/file_meter.h"

#define HWMON "sys/class/hwmon/%s/"
#define AVERAGE "power1_average"
/* Finding a GPU's processes reads a file for each queue on the node. */
#define SCAN_GAP_S 5.0

/* The handle of one of an AMD card's files. */
struct amd_file {
    char hwmon[sizeof(((struct gpu *)NULL)->hwmon)];
    const char *name;
    /* One file of each of the job's cards also finds the card's processes. In
     * the others, `render_file` is empty.
     */
    char render_file[sizeof(((struct gpu *)NULL)->device_file)];
    double next_scan_time_s;
    struct gpu_use use;
};

/* Newer cards have only power1_input, though some kernels list both files. */
static int read_amd(const struct machine *machine, void *handle,
                    struct reading *reading)
{
    struct amd_file *file = handle;

    if (*file->render_file && clock_now_s() >= file->next_scan_time_s) {
        kfd_find_processes(machine, file->render_file, &file->use);
        file->next_scan_time_s = clock_now_s() + SCAN_GAP_S;
    }
    if (machine_read_number(machine, &reading->count, HWMON "%s", file->hwmon,
                            file->name)
        == 0)
        return 0;
    if (strcmp(file->name, AVERAGE) != 0
        || (errno != ENOENT && errno != EOPNOTSUPP))
        return -1;
    return machine_read_number(machine, &reading->count, HWMON "power1_input",
                               file->hwmon);
}

static void register_amd(struct meters *meters, struct gpu *gpu,
                         struct counter_spec spec, const char *name)
{
    struct amd_file *file = calloc(1, sizeof(*file));

    if (file) {
        memcpy(file->hwmon, gpu->hwmon, sizeof(file->hwmon));
        file->name = name;
    }
    if (file && spec.kind == JM_METER_GPU_MEMORY) {
        memcpy(file->render_file, gpu->device_file, sizeof(file->render_file));
        gpu->use = &file->use;
    }
    spec.handle = file;
    meters_register(meters, &spec);
}

static void open_amd(const struct machine *machine, struct meters *meters)
{
    struct gpu_list *list = meters_gpus(meters);

    for (struct gpu *gpu = list->gpus; gpu < list->gpus + list->count; gpu++) {
        struct counter_spec power =
            gpu_board_spec(machine, list, gpu, JOULES_PER_MICROJOULE);

        if (gpu->maker != GPU_AMD)
            continue;
        power.gauge = true;
        if (gpu->coverage != GPU_SECOND_DIE)
            register_amd(meters, gpu, power, AVERAGE);
        if (!gpu->is_jobs)
            continue;
        register_amd(
            meters, gpu,
            gpu_activity_spec(gpu, JM_METER_GPU_UTILIZATION, SHARE_PER_PERCENT),
            "device/gpu_busy_percent");
        register_amd(meters, gpu,
                     gpu_activity_spec(gpu, JM_METER_GPU_MEMORY, 1),
                     "device/mem_info_vram_used");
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
