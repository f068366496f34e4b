#include "tests/unit/fake_node.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"

#define EVENTS_MAX 256
#define THREADS_WAIT_S 60
#define CPU "sys/devices/system/cpu/"

struct fake_node node;

static char root[PATH_MAX];
static struct event {
    struct perf_event_attr attr;
    int cpu;
    int fd;
} events[EVENTS_MAX];

bool is_near(double value, double expected)
{
    bool near = fabs(value - expected) <= 1e-6 * fabs(expected);

    if (!near)
        print_error("%.9g is not %.9g\n", value, expected);
    return near;
}

int node_setup(void **state)
{
    const char *directory = getenv("TMPDIR");

    node = (struct fake_node){.machine.root_fd = -1, .refused_cpu = JM_NONE};
    snprintf(root, sizeof(root), "%s/node.XXXXXX",
             directory ? directory : "/tmp");
    if (!mkdtemp(root))
        return -1;
    return setenv("SLURM_CONF", full_path("slurm.conf"), 1);
}

static int remove_entry(const char *path, const struct stat *status, int type,
                        struct FTW *walk)
{
    return remove(path);
}

int node_teardown(void **state)
{
    meters_close(node.meters);
    machine_close(&node.machine);
    return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void node_reset(void)
{
    assert_int_equal(node_teardown(NULL), 0);
    assert_int_equal(node_setup(NULL), 0);
}

const char *full_path(const char *path)
{
    static char full[2 * PATH_MAX];

    snprintf(full, sizeof(full), "%s/%s", root, path);
    for (char *end = full + strlen(root); (end = strchr(end + 1, '/'));) {
        *end = '\0';
        mkdir(full, 0755);
        *end = '/';
    }
    return full;
}

JM_PRINTF(2, 0)
static void put_file(const char *text, const char *path_format,
                     va_list arguments)
{
    char path[PATH_MAX];
    FILE *file;

    vsnprintf(path, sizeof(path), path_format, arguments);
    if (!text) {
        assert_int_equal(unlink(full_path(path)), 0);
        return;
    }
    file = fopen(full_path(path), "we");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}

void put(const char *text, const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    put_file(text, path_format, arguments);
    va_end(arguments);
}

void put_number(uint64_t number, const char *path_format, ...)
{
    va_list arguments;
    char text[32];

    snprintf(text, sizeof(text), "%llu", (unsigned long long)number);
    va_start(arguments, path_format);
    put_file(text, path_format, arguments);
    va_end(arguments);
}

void put_link(const char *target, const char *path)
{
    assert_int_equal(symlink(target, full_path(path)), 0);
}

/* Only every eighth CPU has a topology, which is enough. */
void put_x86(const char *vendor, unsigned family, unsigned model,
             int socket_cpus)
{
    char cpuinfo[256];

    snprintf(cpuinfo, sizeof(cpuinfo),
             "vendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\n"
             "model name\t: Some CPU\nstepping\t: 4",
             vendor, family, model);
    put(cpuinfo, "proc/cpuinfo");
    put("0-127", CPU "online");
    for (int cpu = 0; cpu < 128; cpu += 8)
        put_number((uint64_t)(cpu / socket_cpus),
                   CPU "cpu%d/topology/physical_package_id", cpu);
}

void put_grace(void)
{
    put("CPU implementer\t: 0x41\nCPU part\t: 0xd4f", "proc/cpuinfo");
    put("0-143", CPU "online");
    put("36", CPU "cpu0/topology/physical_package_id");
    put("2364", CPU "cpu72/topology/physical_package_id");
}

void put_pmu(const char *name, unsigned type, const char *cpumask, ...)
{
    va_list files;

    put_number(type, PMU_DIRECTORY "/%s/type", name);
    if (cpumask)
        put(cpumask, PMU_DIRECTORY "/%s/cpumask", name);
    va_start(files, cpumask);
    for (const char *file; (file = va_arg(files, const char *));)
        put(va_arg(files, const char *), PMU_DIRECTORY "/%s/%s", name, file);
    va_end(files);
}

void put_zone(const char *zone, const char *name, uint64_t range_uj)
{
    put(name, "sys/class/powercap/%s/name", zone);
    if (range_uj)
        put_number(range_uj, "sys/class/powercap/%s/max_energy_range_uj", zone);
    put_energy(zone, 0);
}

void put_energy(const char *zone, uint64_t energy_uj)
{
    put_number(energy_uj, "sys/class/powercap/%s/energy_uj", zone);
}

static void write_event(const struct event *event, uint64_t count,
                        double enabled_s, double running_s)
{
    const uint64_t reading[] = {count, (uint64_t)(enabled_s * 1e9),
                                (uint64_t)(running_s * 1e9)};

    assert_int_equal(pwrite(event->fd, reading, sizeof(reading), 0),
                     sizeof(reading));
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*): the linker's name */
long __wrap_syscall(long number, const struct perf_event_attr *attr, int pid,
                    int cpu);

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
long __wrap_syscall(long number, const struct perf_event_attr *attr, int pid,
                    int cpu)
{
    struct event *event = &events[node.event_count];

    if (number != SYS_perf_event_open) {
        errno = ENOSYS;
        return -1;
    }
    assert_true(pid == -1 && node.event_count < EVENTS_MAX);
    assert_false(attr->exclude_user || attr->exclude_kernel || attr->exclude_hv
                 || attr->exclude_guest || attr->disabled);
    errno = node.refusal;
    if (errno && (node.refused_cpu == JM_NONE || node.refused_cpu == cpu))
        return -1;
    *event = (struct event){*attr, cpu, memfd_create("event", MFD_CLOEXEC)};
    write_event(event, 0, 0, 0);
    node.event_count++;
    return event->fd;
}

void set_shared_event(unsigned type, uint64_t config, int cpu, uint64_t count,
                      double enabled_s, double running_s)
{
    for (size_t i = 0; i < node.event_count; i++) {
        if (events[i].attr.type == type && events[i].attr.config == config
            && events[i].cpu == cpu) {
            write_event(&events[i], count, enabled_s, running_s);
            return;
        }
    }
    fail_msg("%u/%#llx is not open on CPU %d", type, (unsigned long long)config,
             cpu);
}

void set_event(unsigned type, uint64_t config, int cpu, uint64_t count)
{
    set_shared_event(type, config, cpu, count, 0, 0);
}

void node_start(void)
{
    struct jm_error error;

    assert_int_equal(machine_open(&node.machine, root, &error), 0);
    node.machine.idle_watts = node.idle_watts;
    node.machine.full_watts = node.full_watts;
    node.machine.job_gpus = node.job_gpus;
    node.machine.node_name = "n1";
    node.machine.spool = root;
    node.machine.power_command = node.power_command;
    memcpy(node.machine.meter_places, node.meter_places,
           sizeof(node.meter_places));
    node.meters = meters_open(&node.machine, &node.notes);
    assert_non_null(node.meters);
    node_read(0);
}

void node_ask_threads(double time_s)
{
    meters_refresh(node.meters, time_s, clock_now_s() + THREADS_WAIT_S,
                   THREADS_WAIT_S);
}

void node_read(double time_s)
{
    for (size_t i = 0; i < node.event_count; i++)
        lseek(events[i].fd, 0, SEEK_SET);
    node_ask_threads(time_s);
    meters_read(node.meters, time_s);
}

static size_t find(enum jm_meter_kind kind, enum jm_domain domain,
                   int32_t index, int32_t channel)
{
    for (size_t i = 0; i < meters_count(node.meters); i++) {
        struct jm_meter meter = meters_get(node.meters, i);

        if (meter.kind == kind && meter.domain == domain && meter.index == index
            && meter.channel == channel && !meters_is_spare(node.meters, i))
            return i;
    }
    return SIZE_MAX;
}

bool has_meter(enum jm_meter_kind kind, enum jm_domain domain, int32_t index,
               int32_t channel)
{
    return find(kind, domain, index, channel) != SIZE_MAX;
}

struct jm_meter energy(enum jm_domain domain, int32_t index)
{
    assert_true(has_meter(JM_METER_ENERGY, domain, index, JM_NONE));
    return meters_get(node.meters,
                      find(JM_METER_ENERGY, domain, index, JM_NONE));
}

struct jm_meter traffic(enum jm_meter_kind kind, int32_t socket,
                        int32_t channel)
{
    assert_true(has_meter(kind, JM_DOMAIN_DRAM, socket, channel));
    return meters_get(node.meters, find(kind, JM_DOMAIN_DRAM, socket, channel));
}

size_t count_notes(const char *topic)
{
    size_t count = 0;

    for (size_t i = 0; i < node.notes.count; i++)
        count += strcmp(node.notes.rows[i].topic, topic) == 0;
    return count;
}

void assert_note(const char *topic, const char *cause, const char *remedy)
{
    assert_int_equal(count_notes(topic), 1);
    for (size_t i = 0; i < node.notes.count; i++) {
        const struct jm_note *note = &node.notes.rows[i];

        if (strcmp(note->topic, topic) == 0
            && !(strstr(note->cause, cause) && strstr(note->remedy, remedy)))
            fail_msg("the note is \"%s; %s\"", note->cause, note->remedy);
    }
}
