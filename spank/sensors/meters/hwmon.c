/* Energy counters and power gauges through /sys/class/hwmon. Only those in the
 * table are used, since nothing tells what another one covers.
 */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "spank/sensors/meters/file_meter.h"

#define CLASS "sys/class/hwmon"
/* A plain ACPI meter asks the BMC, which is slow and averages anyway. */
#define BMC_POLL_S 1.0
/* A mean over no longer than this follows a job as well as our samples do. */
#define WINDOW_HARMLESS_S 1.0

/* In order of preference. */
enum family {
    AMD_ENERGY,
    ACPI_METER,
    GRACE,
    AMPERE_XGENE,
    AMPERE_SMPRO,
};

static const struct rule {
    const char *driver; /* NULL for any */
    /* NULL for any. With a "#" at its end, the socket's number follows; else
     * each device with that label is the next socket.
     */
    const char *label;
    enum family family;
    enum jm_domain domain; /* labels of one family and domain add up */
} rules[] = {
    {NULL, "Esocket#", AMD_ENERGY, JM_DOMAIN_PACKAGE},
    /* A module is a Grace with its GPU, and a Grace includes its memory. */
    {NULL, "Module Power Socket #", GRACE, JM_DOMAIN_NODE},
    {NULL, "Grace Power Socket #", GRACE, JM_DOMAIN_PACKAGE},
    {NULL, "CPU Power Socket #", GRACE, JM_DOMAIN_CORE},
    {NULL, "SysIO Power Socket #", GRACE, JM_DOMAIN_UNCORE},
    {NULL, "CPU power", AMPERE_XGENE, JM_DOMAIN_PACKAGE},
    {NULL, "IO power", AMPERE_XGENE, JM_DOMAIN_PACKAGE},
    {"smpro_hwmon", "power1 CORE VRD", AMPERE_SMPRO, JM_DOMAIN_PACKAGE},
    {"smpro_hwmon", "power2 SoC", AMPERE_SMPRO, JM_DOMAIN_PACKAGE},
    {"smpro_hwmon", "power3 DIMM VRD1", AMPERE_SMPRO, JM_DOMAIN_DRAM},
    {"smpro_hwmon", "power4 DIMM VRD2", AMPERE_SMPRO, JM_DOMAIN_DRAM},
    {"power_meter", NULL, ACPI_METER, JM_DOMAIN_NODE},
};

struct discovery {
    const struct machine *machine;
    struct meters *meters;
    int32_t match_counts[JM_COUNT(rules)];
    char directory[PATH_MAX];
    char driver[64];
};

/* Leaves `socket` alone unless the label names it. */
static bool matches(const struct rule *rule, const char *driver,
                    const char *label, int32_t *socket)
{
    size_t length;

    if (rule->driver && strcmp(rule->driver, driver) != 0)
        return false;
    if (!rule->label)
        return true;
    length = strcspn(rule->label, "#");
    if (!rule->label[length])
        return strcmp(rule->label, label) == 0;
    if (strncmp(rule->label, label, length) != 0
        || !isdigit((unsigned char)label[length]))
        return false;
    *socket = (int32_t)strtol(label + length, NULL, 10);
    return true;
}

/* 0 if the gauge states none, or one that does no harm. */
static double find_window_s(const struct discovery *discovery, const char *file)
{
    uint64_t window_ms = 0;

    machine_read_number(discovery->machine, &window_ms, "%s/%s_interval",
                        discovery->directory, file);
    return (double)window_ms > 1e3 * WINDOW_HARMLESS_S ? (double)window_ms / 1e3
                                                       : 0;
}

static void register_file(const struct discovery *discovery, const char *file,
                          const struct rule *rule, int32_t socket)
{
    struct counter_spec spec =
        energy_counter_spec(rule->domain, 0, JOULES_PER_MICROJOULE);

    spec.variant = (uint8_t)rule->family;
    spec.gauge = strncmp(file, "power", strlen("power")) == 0;
    if (rule->domain == JM_DOMAIN_NODE)
        spec.lag_s = spec.window_s = find_window_s(discovery, file);
    if (rule->family == ACPI_METER) {
        spec.poll_s = BMC_POLL_S;
        spec.often_unwired = true;
    } else if (rule->domain == JM_DOMAIN_NODE) {
        spec.instance = socket;
    } else {
        spec.index = machine_nth_package(discovery->machine, socket);
        spec.instance = (int32_t)(rule - rules);
    }
    if (spec.gauge)
        file_meter_register_unread(discovery->meters, spec, "%s/%s",
                                   discovery->directory, file);
    else
        file_meter_register(discovery->machine, discovery->meters, spec,
                            "%s/%s", discovery->directory, file);
}

/* As "power1_average" or "energy65_input", of which `stem` gets "power1". */
static bool is_value_file(const struct discovery *discovery, const char *file,
                          char *stem, size_t size)
{
    const char *suffix = strchrnul(file, '_');

    if (strncmp(file, "power", strlen("power")) != 0
        && strncmp(file, "energy", strlen("energy")) != 0)
        return false;
    snprintf(stem, size, "%.*s", (int)(suffix - file), file);
    return strcmp(suffix, "_average") == 0
           || (strcmp(suffix, "_input") == 0
               && !machine_has(discovery->machine, "%s/%s_average",
                               discovery->directory, stem));
}

static void discover_file(struct discovery *discovery, const char *file)
{
    char stem[32];
    char label[64] = "";

    if (!is_value_file(discovery, file, stem, sizeof(stem)))
        return;
    if (machine_read_text(discovery->machine, label, sizeof(label),
                          "%s/%s_label", discovery->directory, stem)
        < 0)
        machine_read_text(discovery->machine, label, sizeof(label),
                          "%s/%s_oem_info", discovery->directory, stem);
    for (size_t i = 0; i < JM_COUNT(rules); i++) {
        int32_t socket = discovery->match_counts[i];

        if (matches(&rules[i], discovery->driver, label, &socket)) {
            discovery->match_counts[i]++;
            register_file(discovery, file, &rules[i], socket);
            return;
        }
    }
}

static void discover_directory(struct discovery *discovery, const char *device,
                               const char *subdirectory)
{
    struct dir_list files;

    snprintf(discovery->directory, sizeof(discovery->directory), CLASS "/%s%s",
             device, subdirectory);
    machine_read_text(discovery->machine, discovery->driver,
                      sizeof(discovery->driver), "%s/name",
                      discovery->directory);
    files = machine_list(discovery->machine, discovery->directory);
    for (size_t i = 0; i < files.count; i++)
        discover_file(discovery, files.entries[i]->d_name);
    dir_list_release(&files);
}

static void open_devices(const struct machine *machine, struct meters *meters)
{
    struct dir_list devices = machine_list(machine, CLASS);
    struct discovery discovery = {.machine = machine, .meters = meters};

    for (size_t i = 0; i < devices.count; i++) {
        discovery.driver[0] = '\0';
        discover_directory(&discovery, devices.entries[i]->d_name, "");
        /* Older drivers, the ACPI meter's too, keep their files there. */
        discover_directory(&discovery, devices.entries[i]->d_name, "/device");
    }
    dir_list_release(&devices);
}

const struct sensor hwmon_sensor = {
    .name = "hwmon",
    .choice = JM_SOURCE_HWMON,
    .capability = CAPABILITY_PROCESSOR_ENERGY,
    .may_block = true,
    .open = open_devices,
    .read = file_meter_read,
    .close = free,
};
