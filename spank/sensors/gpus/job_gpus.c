#include "spank/sensors/gpus/job_gpus.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "jm/slurm_setup.h"

/* The GPU's place in a list of numbers or of the beginnings of UUIDs, which
 * ends at a negative number; else JM_NONE.
 */
static int32_t place_in(const char *list, int32_t number, const char *uuid)
{
    for (int32_t place = 0;; place++) {
        size_t length;

        list += strspn(list, ", ");
        length = strcspn(list, ", ");
        if (length == 0 || *list == '-')
            return JM_NONE;
        if (isdigit((unsigned char)*list) ? strtol(list, NULL, 10) == number
                                          : strncmp(list, uuid, length) == 0)
            return place;
        list += length;
    }
}

bool job_gpus_include(const char *slurm_list, int32_t index)
{
    return place_in(slurm_list, index, "") != JM_NONE;
}

static bool is_listed(const struct slurm_gpus *gres, const struct gpu *gpu)
{
    for (size_t i = 0; i < gres->file_count; i++)
        if (strcmp(gres->files[i], gpu->device_file) == 0
            || strcmp(gres->files[i], gpu->card_file) == 0)
            return true;
    return false;
}

/* Slurm counts only the GPUs that gres.conf lists, if it lists any. It counts
 * them in the order of their device files, unless a vendor's library found
 * them.
 */
static bool comes_before(const struct slurm_gpus *gres, const struct gpu *a,
                         const struct gpu *b)
{
    int order =
        gres->is_in_pci_order ? 0 : strverscmp(a->device_file, b->device_file);

    if (is_listed(gres, a) != is_listed(gres, b))
        return is_listed(gres, a);
    return order ? order < 0 : a < b;
}

static void mark_by_slurm(struct gpu_list *list, const struct machine *machine)
{
    struct slurm_gpus gres = {0};
    bool has_instances = false;

    if (list->count > 1)
        slurm_setup_find_gpus(&gres, machine->node_name);
    for (size_t i = 0; i < list->count; i++)
        has_instances |= list->gpus[i].is_partitioned;
    for (struct gpu *gpu = list->gpus; gpu < list->gpus + list->count; gpu++) {
        gpu->row.index = 0;
        for (size_t i = 0; i < list->count; i++)
            gpu->row.index += comes_before(&gres, &list->gpus[i], gpu);
        /* With MIG, Slurm's numbers are those of the instances. */
        gpu->is_jobs = !has_instances
                       && job_gpus_include(machine->job_gpus, gpu->row.index);
    }
    for (int32_t index = has_instances ? 0 : (int32_t)list->count;
         index < JM_GPUS_MAX; index++)
        list->job_has_unknown |= job_gpus_include(machine->job_gpus, index);
}

/* Each variable chooses among the GPUs that the one before it has left. */
static int32_t filter(const char *variable, int32_t ordinal, const char *uuid)
{
    const char *list = getenv(variable);

    return list && ordinal != JM_NONE ? place_in(list, ordinal, uuid) : ordinal;
}

/* `ordinal` is its place among those that its maker's library sees. */
static bool is_visible(const struct gpu *gpu, int32_t ordinal)
{
    const char *variable = "CUDA_VISIBLE_DEVICES";

    if (gpu->maker == GPU_INTEL) {
        variable = "ZE_AFFINITY_MASK";
    } else if (gpu->maker != GPU_NVIDIA) {
        ordinal = filter("ROCR_VISIBLE_DEVICES", ordinal, gpu->row.uuid);
        if (getenv("HIP_VISIBLE_DEVICES"))
            variable = "HIP_VISIBLE_DEVICES";
        /* Slurm may set both to the same list. */
        else if (getenv("ROCR_VISIBLE_DEVICES"))
            return ordinal != JM_NONE;
    }
    return filter(variable, ordinal, gpu->row.uuid) != JM_NONE;
}

static void mark_by_environment(struct gpu_list *list)
{
    const char *cuda = getenv("CUDA_VISIBLE_DEVICES");
    int32_t ordinals[GPU_INTEL + 1] = {0};

    for (size_t i = 0; i < list->count; i++) {
        struct gpu *gpu = &list->gpus[i];
        bool is_nvidia = gpu->maker == GPU_NVIDIA;

        gpu->row.index = (int32_t)i;
        gpu->is_jobs =
            !gpu->is_hidden && is_visible(gpu, ordinals[gpu->maker]++);
        if (is_nvidia && cuda && !gpu->is_jobs
            && (strstr(cuda, "MIG-")
                || (strstr(cuda, "GPU-") && !*gpu->row.uuid)))
            list->job_has_unknown = true;
    }
}

void job_gpus_mark(struct gpu_list *list, const struct machine *machine)
{
    list->job_has_unknown = false;
    if (machine->job_gpus)
        mark_by_slurm(list, machine);
    else
        mark_by_environment(list);
}
