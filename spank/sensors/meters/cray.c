/* Energy through Cray's pm_counters, whose files read "N J TIME us". */
#include <stdlib.h>

#include "spank/sensors/meters/file_meter.h"

#define DIRECTORY "sys/cray/pm_counters/"

static void register_whole(const struct machine *machine, struct meters *meters,
                           enum jm_domain domain, const char *name)
{
    struct counter_spec spec = energy_counter_spec(domain, 0, 1);

    spec.trusted = true;
    if (machine_has(machine, DIRECTORY "%s", name))
        file_meter_register(machine, meters, spec, DIRECTORY "%s", name);
}

static void open_node(const struct machine *machine, struct meters *meters)
{
    register_whole(machine, meters, JM_DOMAIN_NODE, "energy");
}

static int32_t count_numbered(const struct machine *machine, const char *name)
{
    int32_t count = 0;

    while (machine_has(machine, DIRECTORY "%s%d_energy", name, count))
        count++;
    return count;
}

/* cpu_energy is of all sockets together, so it cannot stand beside a meter of
 * one of them.
 */
static void register_processors(const struct machine *machine,
                                struct meters *meters)
{
    int32_t count = count_numbered(machine, "cpu");
    int32_t known_count = meters_count_of(meters, JM_DOMAIN_PACKAGE);

    if (count == 0 && known_count <= 1)
        register_whole(machine, meters, JM_DOMAIN_PACKAGE, "cpu_energy");
    for (int32_t i = 0; i < count && known_count <= count; i++)
        file_meter_register(machine, meters,
                            energy_counter_spec(JM_DOMAIN_PACKAGE,
                                                machine_nth_package(machine, i),
                                                1),
                            DIRECTORY "cpu%d_energy", i);
}

/* An accelerator is a whole module: both dies of an MI250X, or an MI300A with
 * its processor. If the node has another number of modules, nothing tells what
 * each counter covers.
 */
static void register_accelerators(const struct machine *machine,
                                  struct meters *meters)
{
    const struct gpu_list *list = meters_gpus(meters);
    const struct gpu *modules[JM_GPUS_MAX];
    int32_t count = 0;

    for (size_t i = 0; i < list->count; i++)
        if (list->gpus[i].coverage != GPU_SECOND_DIE)
            modules[count++] = &list->gpus[i];
    if (count != count_numbered(machine, "accel"))
        return;
    for (int32_t i = 0; i < count; i++)
        file_meter_register(machine, meters,
                            gpu_board_spec(machine, list, modules[i], 1),
                            DIRECTORY "accel%d_energy", i);
}

static void open_parts(const struct machine *machine, struct meters *meters)
{
    register_accelerators(machine, meters);
    register_processors(machine, meters);
    if (meters_count_of(meters, JM_DOMAIN_DRAM) <= 1)
        register_whole(machine, meters, JM_DOMAIN_DRAM, "memory_energy");
}

const struct sensor cray_node_sensor = {
    .name = "cray",
    .choice = JM_SOURCE_CRAY,
    .capability = CAPABILITY_PROCESSOR_ENERGY,
    .open = open_node,
    .read = file_meter_read,
    .close = free,
};

const struct sensor cray_parts_sensor = {
    .name = "cray",
    .choice = JM_SOURCE_CRAY,
    .capability = CAPABILITY_PROCESSOR_ENERGY,
    .open = open_parts,
    .read = file_meter_read,
    .close = free,
};
