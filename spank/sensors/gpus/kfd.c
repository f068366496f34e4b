#include "spank/sensors/gpus/kfd.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODES "sys/class/kfd/kfd/topology/nodes"
#define PROCESSES "sys/class/kfd/kfd/proc"
#define MINOR_FIELD "\ndrm_render_minor "

static bool is_node_of(const struct machine *machine, const char *node,
                       const char *render_file)
{
    char properties[4096], name[32];
    const char *field;

    if (machine_read_text(machine, properties, sizeof(properties),
                          NODES "/%s/properties", node)
        < 0)
        return false;
    field = strstr(properties, MINOR_FIELD);
    if (!field)
        return false;
    snprintf(name, sizeof(name), "renderD%ld",
             strtol(field + strlen(MINOR_FIELD), NULL, 10));
    return strcmp(name, render_file) == 0;
}

/* KFD's own number for the GPU, or 0, which it gives to processors. */
static uint64_t find_gpu_id(const struct machine *machine,
                            const char *render_file)
{
    struct dir_list nodes = machine_list(machine, NODES);
    uint64_t gpu_id = 0;

    for (size_t i = 0; i < nodes.count && gpu_id == 0; i++) {
        const char *node = nodes.entries[i]->d_name;

        if (is_node_of(machine, node, render_file))
            machine_read_number(machine, &gpu_id, NODES "/%s/gpu_id", node);
    }
    dir_list_release(&nodes);
    return gpu_id;
}

/* ROCm opens every GPU that a process can see, so only a queue shows use. */
static bool has_queue(const struct machine *machine, const char *process,
                      uint64_t gpu_id)
{
    char path[PATH_MAX];
    struct dir_list queues;
    bool found = false;

    snprintf(path, sizeof(path), PROCESSES "/%s/queues", process);
    queues = machine_list(machine, path);
    for (size_t i = 0; i < queues.count && !found; i++) {
        uint64_t id;

        found = machine_read_number(machine, &id, "%s/%s/gpuid", path,
                                    queues.entries[i]->d_name)
                    == 0
                && id == gpu_id;
    }
    dir_list_release(&queues);
    return found;
}

void kfd_find_processes(const struct machine *machine, const char *render_file,
                        struct gpu_use *use)
{
    struct dir_list processes = machine_list(machine, PROCESSES);
    uint64_t gpu_id = processes.count ? find_gpu_id(machine, render_file) : 0;

    for (size_t i = 0; gpu_id != 0 && i < processes.count; i++) {
        const char *process = processes.entries[i]->d_name;

        if (has_queue(machine, process, gpu_id))
            gpu_use_add_process(use, (int32_t)strtol(process, NULL, 10));
    }
    dir_list_release(&processes);
}
