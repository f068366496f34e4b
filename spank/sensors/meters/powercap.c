/* RAPL energy through /sys/class/powercap. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "spank/sensors/meters/file_meter.h"

#define CLASS "sys/class/powercap"
/* Not intel-rapl-mmio, which repeats the package. AMD uses this name too. */
#define ZONE_PREFIX "intel-rapl:"

static bool is_zone(const char *name)
{
    return strncmp(name, ZONE_PREFIX, strlen(ZONE_PREFIX)) == 0;
}

static bool is_subzone(const char *name)
{
    return is_zone(name) && strchr(name + strlen(ZONE_PREFIX), ':');
}

/* The number in a zone's directory is not its package's: only the name tells.
 */
static int identify_top_zone(const struct machine *machine, const char *name,
                             struct counter_spec *spec)
{
    const char *prefix = "package-";
    const char *die_prefix = "-die-";
    char *end;

    if (strncmp(name, "psys", strlen("psys")) == 0) {
        spec->domain = JM_DOMAIN_NODE;
        return 0;
    }
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return -1;
    spec->domain = JM_DOMAIN_PACKAGE;
    spec->index = (int32_t)strtol(name + strlen(prefix), &end, 10);
    /* AMD's dies all show the one package counter. */
    if (strncmp(end, die_prefix, strlen(die_prefix)) == 0
        && machine->processor.vendor != VENDOR_AMD)
        spec->instance = (int32_t)strtol(end + strlen(die_prefix), NULL, 10);
    return 0;
}

static int identify_subzone(const struct machine *machine, const char *name,
                            struct counter_spec *spec)
{
    if (strcmp(name, "dram") == 0)
        spec->domain = JM_DOMAIN_DRAM;
    else if (strcmp(name, "uncore") == 0)
        spec->domain = JM_DOMAIN_UNCORE;
    /* AMD's is the energy of a single core. */
    else if (strcmp(name, "core") == 0
             && machine->processor.vendor != VENDOR_AMD)
        spec->domain = JM_DOMAIN_CORE;
    else
        return -1;
    return 0;
}

static void register_zone(const struct machine *machine, const char *zone,
                          struct counter_spec spec, struct meters *meters)
{
    spec.often_unwired =
        spec.domain != JM_DOMAIN_PACKAGE && spec.domain != JM_DOMAIN_DRAM;
    machine_read_number(machine, &spec.range, "%s/max_energy_range_uj", zone);
    file_meter_register(machine, meters, spec, "%s/energy_uj", zone);
}

/* The kernel lists a subzone both in its parent and beside it. */
static void register_subzones(const struct machine *machine,
                              const char *directory, const char *parent,
                              struct counter_spec spec, struct meters *meters)
{
    struct dir_list zones = machine_list(machine, directory);
    size_t parent_length = strlen(parent);

    for (size_t i = 0; i < zones.count; i++) {
        const char *entry = zones.entries[i]->d_name;
        char zone[PATH_MAX];
        char name[64];

        if (strncmp(entry, parent, parent_length) != 0
            || entry[parent_length] != ':')
            continue;
        snprintf(zone, sizeof(zone), "%s/%s", directory, entry);
        if (machine_read_text(machine, name, sizeof(name), "%s/name", zone) == 0
            && identify_subzone(machine, name, &spec) == 0)
            register_zone(machine, zone, spec, meters);
    }
    dir_list_release(&zones);
}

static void register_top_zones(const struct machine *machine,
                               const char *directory, struct meters *meters)
{
    struct dir_list zones = machine_list(machine, directory);

    for (size_t i = 0; i < zones.count; i++) {
        const char *entry = zones.entries[i]->d_name;
        struct counter_spec spec =
            energy_counter_spec(JM_DOMAIN_PACKAGE, 0, JOULES_PER_MICROJOULE);
        char zone[PATH_MAX];
        char name[64];

        snprintf(zone, sizeof(zone), "%s/%s", directory, entry);
        if (!is_zone(entry) || is_subzone(entry)
            || machine_read_text(machine, name, sizeof(name), "%s/name", zone)
                   < 0
            || identify_top_zone(machine, name, &spec) < 0)
            continue;
        register_zone(machine, zone, spec, meters);
        register_subzones(machine, directory, entry, spec, meters);
        register_subzones(machine, zone, entry, spec, meters);
    }
    dir_list_release(&zones);
}

/* The kernel has each zone in both places, and a copy of its tree may not. */
static void open_zones(const struct machine *machine, struct meters *meters)
{
    register_top_zones(machine, CLASS, meters);
    register_top_zones(machine, CLASS "/intel-rapl", meters);
}

const struct sensor powercap_sensor = {
    .name = "powercap",
    .choice = JM_SOURCE_POWERCAP,
    .capability = CAPABILITY_PROCESSOR_ENERGY,
    .open = open_zones,
    .read = file_meter_read,
    .close = free,
};
