#include "spank/sensors/machine.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text_file.h"
#include "jm/record.h"

#define ONLINE_CPUS "sys/devices/system/cpu/online"
#define IMPLEMENTER_ARM 0x41
#define PART_NEOVERSE_V2 0xd4f

static uint32_t number_field(const char *cpuinfo, const char *name)
{
    const char *value = text_file_field(cpuinfo, name);

    return value ? (uint32_t)strtoul(value, NULL, 0) : 0;
}

static enum vendor vendor_of(const char *cpuinfo)
{
    if (strstr(cpuinfo, "AMD") || strstr(cpuinfo, "HygonGenuine"))
        return VENDOR_AMD;
    if (strstr(cpuinfo, "Intel"))
        return VENDOR_INTEL;
    return text_file_field(cpuinfo, "CPU implementer") ? VENDOR_ARM
                                                       : VENDOR_UNKNOWN;
}

static void read_processor(struct machine *machine)
{
    char cpuinfo[2048];
    const char *model;

    if (machine_read_text(machine, cpuinfo, sizeof(cpuinfo), "proc/cpuinfo")
        < 0)
        return;
    model = text_file_field(cpuinfo, "model name");
    if (model)
        snprintf(machine->cpu_model, sizeof(machine->cpu_model), "%.*s",
                 (int)strcspn(model, "\n"), model);
    machine->is_virtual = strstr(cpuinfo, " hypervisor") != NULL;
    machine->processor = (struct processor){
        .vendor = vendor_of(cpuinfo),
        .family = number_field(cpuinfo, "cpu family"),
        .model = number_field(cpuinfo, "model"),
        .stepping = number_field(cpuinfo, "stepping"),
        .implementer = number_field(cpuinfo, "CPU implementer"),
        .part = number_field(cpuinfo, "CPU part"),
    };
}

static void read_online_cpus(struct machine *machine)
{
    char text[4096];

    if (machine_read_text(machine, text, sizeof(text), ONLINE_CPUS) == 0
        || text_file_read(AT_FDCWD, "/" ONLINE_CPUS, text, sizeof(text)) == 0)
        cpu_list_add(&machine->online_cpus, text);
}

static uint32_t count_threads_per_core(const struct machine *machine)
{
    struct cpu_list siblings = {0};
    char text[256];

    /* CPU 0 may be offline, and then has no topology. */
    if (machine_read_text(
            machine, text, sizeof(text),
            "sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
            cpu_list_next(&machine->online_cpus, -1))
        < 0)
        return 1;
    cpu_list_add(&siblings, text);
    return (uint32_t)cpu_list_count(&siblings);
}

int machine_open(struct machine *machine, const char *sysroot,
                 struct jm_error *error)
{
    *machine = (struct machine){
        .root_fd = open(sysroot, O_PATH | O_DIRECTORY | O_CLOEXEC)};
    if (machine->root_fd < 0)
        return jm_fail(error, "cannot open the sysroot %s: %s", sysroot,
                       strerror(errno));
    read_processor(machine);
    read_online_cpus(machine);
    machine->threads_per_core = count_threads_per_core(machine);
    return 0;
}

void machine_close(struct machine *machine)
{
    if (machine->root_fd >= 0)
        close(machine->root_fd);
    machine->root_fd = -1;
}

void machine_configure(struct machine *machine, const struct jm_config *config)
{
    machine->idle_watts = config->idle_watts;
    machine->full_watts = config->full_watts;
    machine->power_command = config->power_command;
    memcpy(machine->meter_places, config->meter_places,
           sizeof(machine->meter_places));
}

bool machine_is_grace(const struct machine *machine)
{
    return machine->processor.implementer == IMPLEMENTER_ARM
           && machine->processor.part == PART_NEOVERSE_V2;
}

bool machine_has(const struct machine *machine, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, path_format);
    vsnprintf(path, sizeof(path), path_format, arguments);
    va_end(arguments);
    return faccessat(machine->root_fd, path, F_OK, 0) == 0;
}

JM_PRINTF(4, 0)
static int read_text(const struct machine *machine, char *text, size_t size,
                     const char *path_format, va_list arguments)
{
    char path[PATH_MAX];

    vsnprintf(path, sizeof(path), path_format, arguments);
    return text_file_read(machine->root_fd, path, text, size);
}

int machine_read_text(const struct machine *machine, char *text, size_t size,
                      const char *path_format, ...)
{
    va_list arguments;
    int result;

    va_start(arguments, path_format);
    result = read_text(machine, text, size, path_format, arguments);
    va_end(arguments);
    return result;
}

int machine_read_number(const struct machine *machine, uint64_t *number,
                        const char *path_format, ...)
{
    char text[64];
    va_list arguments;
    int result;

    va_start(arguments, path_format);
    result = read_text(machine, text, sizeof(text), path_format, arguments);
    va_end(arguments);
    if (result < 0)
        return -1;
    if (!isdigit((unsigned char)text[0])) {
        errno = EINVAL;
        return -1;
    }
    *number = strtoull(text, NULL, 10);
    return 0;
}

struct dir_list machine_list(const struct machine *machine, const char *path)
{
    return dir_list_read(machine->root_fd, path);
}

static int32_t topology_id(const struct machine *machine, int cpu,
                           const char *name)
{
    uint64_t id;

    if (machine_read_number(
            machine, &id, "sys/devices/system/cpu/cpu%d/topology/%s", cpu, name)
            < 0
        || id > INT32_MAX)
        return JM_NONE;
    return (int32_t)id;
}

int32_t machine_package_of(const struct machine *machine, int cpu)
{
    return topology_id(machine, cpu, "physical_package_id");
}

int32_t machine_core_of(const struct machine *machine, int cpu)
{
    return topology_id(machine, cpu, "core_id");
}

/* On Arm, the ids are offsets into an ACPI table, and rise with the CPUs. */
int32_t machine_nth_package(const struct machine *machine, int32_t n)
{
    int32_t highest = JM_NONE;
    int32_t seen = 0;

    if (machine->processor.vendor != VENDOR_ARM)
        return n;
    for (int cpu = -1;
         (cpu = cpu_list_next(&machine->online_cpus, cpu)) >= 0;) {
        int32_t package = machine_package_of(machine, cpu);

        if (package <= highest)
            continue;
        if (seen++ == n)
            return package;
        highest = package;
    }
    return n;
}
