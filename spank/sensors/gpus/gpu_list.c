#include "spank/sensors/gpus/gpu_list.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text_file.h"

#define NVIDIA_DEVICES "sys/bus/pci/drivers/nvidia"
#define NVIDIA_PROC "proc/driver/nvidia"
#define HWMON "sys/class/hwmon"

static const struct amd_model {
    const char *device_id;
    enum gpu_coverage coverage;
} amd_models[] = {
    {"0x74a0", GPU_IN_PACKAGE}, /* MI300A */
    {"0x7408", GPU_SECOND_DIE}, /* MI250X */
    {"0x740c", GPU_SECOND_DIE}, /* MI250 and MI250X */
};

/* NULL past the limit. */
static struct gpu *add_gpu(struct gpu_list *list, enum gpu_maker maker,
                           const char *address)
{
    struct gpu *gpu = &list->gpus[list->count];

    if (list->count == JM_GPUS_MAX)
        return NULL;
    list->count++;
    *gpu = (struct gpu){.maker = maker, .row.memory_total_bytes = NAN};
    snprintf(gpu->row.pci_address, sizeof(gpu->row.pci_address), "%s", address);
    return gpu;
}

/* Takes the first entry of a directory whose name begins with `prefix`. */
static bool find_entry(const struct machine *machine, const char *directory,
                       const char *prefix, char *name, size_t size)
{
    struct dir_list entries = machine_list(machine, directory);
    bool found = false;

    for (size_t i = 0; i < entries.count && !found; i++) {
        found =
            strncmp(entries.entries[i]->d_name, prefix, strlen(prefix)) == 0;
        if (found)
            snprintf(name, size, "%s", entries.entries[i]->d_name);
    }
    dir_list_release(&entries);
    return found;
}

/* The kernel applies a device cgroup to access() too. */
static bool is_hidden(const struct machine *machine, const char *directory,
                      const char *file)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", directory, file);
    return *file && faccessat(machine->root_fd, path, R_OK, 0) < 0
           && (errno != ENOENT || machine_has(machine, "dev/nvidiactl")
               || machine_has(machine, "dev/kfd"));
}

static void take_field(const char *text, const char *name, char *value,
                       size_t size)
{
    const char *field = text_file_field(text, name);

    if (field)
        field += strspn(field, " \t");
    /* Until a GPU has been opened, the driver prints question marks. */
    if (field && field[strcspn(field, "?\n")] != '?')
        snprintf(value, size, "%.*s", (int)strcspn(field, "\n"), field);
}

static void describe_nvidia(const struct machine *machine, struct gpu *gpu)
{
    char text[1024], minor[16] = "", directory[PATH_MAX], instance[32];

    if (machine_read_text(machine, text, sizeof(text),
                          NVIDIA_PROC "/gpus/%s/information",
                          gpu->row.pci_address)
        < 0)
        return;
    take_field(text, "Model", gpu->row.model, sizeof(gpu->row.model));
    take_field(text, "GPU UUID", gpu->row.uuid, sizeof(gpu->row.uuid));
    take_field(text, "Device Minor", minor, sizeof(minor));
    if (!*minor)
        return;
    snprintf(gpu->device_file, sizeof(gpu->device_file), "nvidia%s", minor);
    gpu->is_hidden = is_hidden(machine, "dev", gpu->device_file);
    snprintf(directory, sizeof(directory),
             NVIDIA_PROC "/capabilities/gpu%s/mig", minor);
    gpu->is_partitioned =
        find_entry(machine, directory, "gi", instance, sizeof(instance));
}

static void find_nvidia(struct gpu_list *list, const struct machine *machine)
{
    struct dir_list devices = machine_list(machine, NVIDIA_DEVICES);

    for (size_t i = 0; i < devices.count; i++) {
        const char *name = devices.entries[i]->d_name;
        struct gpu *gpu =
            strchr(name, ':') ? add_gpu(list, GPU_NVIDIA, name) : NULL;

        if (gpu)
            describe_nvidia(machine, gpu);
    }
    dir_list_release(&devices);
}

/* Leaves the text empty if there is no such file. */
static void read_hwmon(const struct machine *machine, const char *hwmon,
                       const char *file, char *text, size_t size)
{
    if (machine_read_text(machine, text, size, HWMON "/%s/%s", hwmon, file) < 0)
        text[0] = '\0';
}

static void describe_amd(const struct machine *machine, struct gpu *gpu)
{
    char text[32];
    uint64_t bytes;

    read_hwmon(machine, gpu->hwmon, "device/device", text, sizeof(text));
    for (size_t i = 0; i < JM_COUNT(amd_models); i++)
        if (strcmp(text, amd_models[i].device_id) == 0)
            gpu->coverage = amd_models[i].coverage;
    /* Only an APU has a northbridge voltage. */
    read_hwmon(machine, gpu->hwmon, "in1_label", text, sizeof(text));
    if (strcmp(text, "vddnb") == 0)
        gpu->coverage = GPU_IN_PACKAGE;
    read_hwmon(machine, gpu->hwmon, "device/product_name", gpu->row.model,
               sizeof(gpu->row.model));
    read_hwmon(machine, gpu->hwmon, "device/unique_id", text, sizeof(text));
    if (*text)
        snprintf(gpu->row.uuid, sizeof(gpu->row.uuid), "GPU-%s", text);
    if (machine_read_number(machine, &bytes,
                            HWMON "/%s/device/mem_info_vram_total", gpu->hwmon)
        == 0)
        gpu->row.memory_total_bytes = (double)bytes;
}

static void add_card(struct gpu_list *list, const struct machine *machine,
                     enum gpu_maker maker, const char *hwmon)
{
    char path[PATH_MAX], target[PATH_MAX] = "";
    struct gpu *gpu;

    snprintf(path, sizeof(path), HWMON "/%s/device", hwmon);
    if (readlinkat(machine->root_fd, path, target, sizeof(target) - 1) < 0)
        target[0] = '\0';
    gpu = add_gpu(list, maker, basename(target));
    if (!gpu)
        return;
    snprintf(gpu->hwmon, sizeof(gpu->hwmon), "%s", hwmon);
    snprintf(path, sizeof(path), HWMON "/%s/device/drm", hwmon);
    find_entry(machine, path, "renderD", gpu->device_file,
               sizeof(gpu->device_file));
    find_entry(machine, path, "card", gpu->card_file, sizeof(gpu->card_file));
    gpu->is_hidden = is_hidden(machine, "dev/dri", gpu->device_file);
    if (maker == GPU_AMD)
        describe_amd(machine, gpu);
}

/* Intel's drivers have hwmon devices only for cards. Those of a card's tiles
 * have other names.
 */
static void find_cards(struct gpu_list *list, const struct machine *machine)
{
    struct dir_list devices = machine_list(machine, HWMON);

    for (size_t i = 0; i < devices.count; i++) {
        const char *hwmon = devices.entries[i]->d_name;
        char driver[32];

        read_hwmon(machine, hwmon, "name", driver, sizeof(driver));
        if (strcmp(driver, "amdgpu") == 0)
            add_card(list, machine, GPU_AMD, hwmon);
        else if (strcmp(driver, "i915") == 0 || strcmp(driver, "xe") == 0)
            add_card(list, machine, GPU_INTEL, hwmon);
    }
    dir_list_release(&devices);
}

static int compare_addresses(const void *left, const void *right)
{
    const struct gpu *a = left, *b = right;
    int order = strcmp(a->row.pci_address, b->row.pci_address);

    return order ? order : strverscmp(a->hwmon, b->hwmon);
}

/* The two dies of a module follow each other, and the first has the meter. */
static void pair_dies(struct gpu_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->gpus[i].coverage == GPU_SECOND_DIE)
            list->gpus[i++].coverage = GPU_OWN_METER;
}

void gpu_list_find(struct gpu_list *list, const struct machine *machine)
{
    list->count = 0;
    find_nvidia(list, machine);
    find_cards(list, machine);
    qsort(list->gpus, list->count, sizeof(list->gpus[0]), compare_addresses);
    pair_dies(list);
    if (list->count > 0)
        return;
    while (machine_has(machine, "sys/cray/pm_counters/accel%zu_energy",
                       list->count)
           && add_gpu(list, GPU_UNKNOWN, ""))
        continue;
}

void gpu_use_add_process(struct gpu_use *use, int32_t pid)
{
    size_t count = use->pid_count;

    for (size_t i = 0; i < count; i++)
        if (use->pids[i] == pid)
            return;
    if (count == GPU_PROCESSES_MAX)
        return;
    use->pids[count] = pid;
    use->pid_count = count + 1;
}

static void add_gpu_records(const struct gpu *gpu, struct records *records)
{
    struct jm_gpu_process processes[GPU_PROCESSES_MAX];
    size_t count = gpu->use ? gpu->use->pid_count : 0;
    struct jm_gpu row = gpu->row;

    if (gpu->use && gpu->use->memory_total_bytes)
        row.memory_total_bytes = (double)gpu->use->memory_total_bytes;
    records_add(records, JM_RECORD_GPUS, &row, sizeof(row), 1);
    for (size_t i = 0; i < count; i++)
        processes[i] = (struct jm_gpu_process){row.index, gpu->use->pids[i]};
    if (count > 0)
        records_add(records, JM_RECORD_GPU_PROCESSES, processes,
                    sizeof(processes[0]), count);
}

void gpu_list_add_records(const struct gpu_list *list, struct records *records)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->gpus[i].is_jobs)
            add_gpu_records(&list->gpus[i], records);
}
