/* Energy through Cray's pm_counters, whose files read "N J TIME us". */
#include <stdlib.h>

#include "spank/sensors/meters/file_meter.h"
#include "spank/sensors/meters/job_gpus.h"

#define DIRECTORY "sys/cray/pm_counters/"

static void register_whole(const struct machine *machine, struct meters *meters,
                           enum jm_domain domain, const char *name)
{
    if (machine_has(machine, DIRECTORY "%s", name))
        file_meter_register(machine, meters, energy_counter_spec(domain, 0, 1),
                            DIRECTORY "%s", name);
}

static void open_node(const struct machine *machine, struct meters *meters)
{
    register_whole(machine, meters, JM_DOMAIN_NODE, "energy");
}

/* Cray may have one counter where the driver has two devices, as with the dies
 * of an MI250X. Their numbers then do not mean the same, and Cray's give way.
 */
static int32_t register_numbered(const struct machine *machine,
                                 struct meters *meters, enum jm_domain domain,
                                 const char *name)
{
    int32_t count = 0;

    while (machine_has(machine, DIRECTORY "%s%d_energy", name, count))
        count++;
    if (meters_index_end(meters, domain) > count)
        return count;
    for (int32_t i = 0; i < count; i++) {
        struct counter_spec spec = energy_counter_spec(domain, i, 1);

        spec.foreign =
            domain == JM_DOMAIN_GPU
            && !job_gpus_has(machine, &(struct gpu){.index = i, .ordinal = i});
        file_meter_register(machine, meters, spec, DIRECTORY "%s%d_energy",
                            name, i);
    }
    return count;
}

/* cpu_energy and memory_energy are of all sockets together. */
static void open_parts(const struct machine *machine, struct meters *meters)
{
    if (register_numbered(machine, meters, JM_DOMAIN_PACKAGE, "cpu") == 0
        && meters_index_end(meters, JM_DOMAIN_PACKAGE) <= 1)
        register_whole(machine, meters, JM_DOMAIN_PACKAGE, "cpu_energy");
    if (meters_index_end(meters, JM_DOMAIN_DRAM) <= 1)
        register_whole(machine, meters, JM_DOMAIN_DRAM, "memory_energy");
    register_numbered(machine, meters, JM_DOMAIN_GPU, "accel");
}

const struct sensor cray_node_sensor = {
    .name = "cray",
    .capability = CAPABILITY_PROCESSOR_ENERGY,
    .open = open_node,
    .read = file_meter_read,
    .close = free,
};

const struct sensor cray_parts_sensor = {
    .name = "cray",
    .capability = CAPABILITY_PROCESSOR_ENERGY,
    .open = open_parts,
    .read = file_meter_read,
    .close = free,
};
