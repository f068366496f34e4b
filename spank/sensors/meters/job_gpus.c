#include "spank/sensors/meters/job_gpus.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "jm/record.h"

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

/* Each variable chooses among the GPUs that the one before it has left. */
static int32_t filter(const char *variable, int32_t ordinal, const char *uuid)
{
    const char *list = getenv(variable);

    return list && ordinal != JM_NONE ? place_in(list, ordinal, uuid) : ordinal;
}

bool job_gpus_has(const struct machine *machine, const struct gpu *gpu)
{
    const char *variable = "CUDA_VISIBLE_DEVICES";
    int32_t ordinal = gpu->ordinal;

    if (machine->job_gpus)
        return place_in(machine->job_gpus, gpu->index, "") != JM_NONE;
    if (gpu->maker != GPU_NVIDIA) {
        const char *rocr = getenv("ROCR_VISIBLE_DEVICES");

        ordinal = filter("ROCR_VISIBLE_DEVICES", ordinal, gpu->uuid);
        if (getenv("HIP_VISIBLE_DEVICES"))
            variable = "HIP_VISIBLE_DEVICES";
        /* Slurm may set both to the same list. */
        else if (rocr)
            return ordinal != JM_NONE;
    }
    return filter(variable, ordinal, gpu->uuid) != JM_NONE;
}
