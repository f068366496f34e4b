/* The doctor's checks of what the node can measure. */
#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "spank/probe/kernels.h"
#include "spank/probe/probe.h"
#include "spank/sensors/counters/resctrl.h"
#include "spank/sensors/statistics/statistics.h"

/* Long enough for a meter of 10 Hz to move, and each channel to get a turn. */
#define WATCH_S 0.3
#define POLLS 3
/* Opening a GPU, or asking a BMC, can take seconds. */
#define DRIVER_WAIT_S 15.0
#define TRIAL_INSTRUCTIONS 1e6

struct words {
    char text[512];
};

static void print_note(const char *name, const char *status,
                       const struct jm_note *note)
{
    rows_print_check(name, status, note->remedy, "%s", note->cause);
}

static void check_processor(const struct probe *probe)
{
    const struct machine *machine = &probe->machine;
    const char *model =
        *machine->cpu_model ? machine->cpu_model : "a processor";

    if (strcmp(probe->config.sysroot, "/") != 0)
        rows_print_check("sysroot", JM_STATUS_WORKS, NULL,
                         "%s stands for /, so this may not be the real node",
                         probe->config.sysroot);
    if (probe->cores.name)
        rows_print_check("processor", JM_STATUS_WORKS, NULL,
                         "%s: %s, %zu CPUs online%s", probe->cores.name, model,
                         cpu_list_count(&machine->online_cpus),
                         machine->is_virtual ? ", in a virtual machine" : "");
    else
        rows_print_check(
            "processor", JM_STATUS_MISSING,
            "report it with `joulemark doctor --capture`",
            "%s that has only generic events in Joulemark's tables", model);
}

static void check_event(const struct probe *probe, const char *check,
                        const char *event, int cpu, const char *when_it_works)
{
    static struct trial trial;

    if (trial_open(&trial, probe, event, cpu) == 0) {
        kernels_instructions(TRIAL_INSTRUCTIONS);
        trial_read(&trial);
    }
    if (trial.notes.count == 0)
        rows_print_check(check, JM_STATUS_WORKS, NULL, "%s", when_it_works);
    else
        print_note(check, rows_status_of(&trial.notes.rows[0]),
                   &trial.notes.rows[0]);
    trial_close(&trial);
}

static void check_events(const struct probe *probe)
{
    const struct cpu_list *online = &probe->machine.online_cpus;
    int cpu = sched_getcpu();

    check_event(probe, "software_events", "page_faults", -1,
                "CPU time and page faults of each task");
    check_event(probe, "core_events", JM_COUNTER_INSTRUCTIONS, -1,
                probe->cores.kind_count > 1
                    ? "cycles and instructions, on each kind of core"
                    : "cycles and instructions");
    check_event(probe, "flops", JM_COUNTER_FLOPS, -1,
                "floating-point operations");
    check_event(probe, "dram_fills", JM_COUNTER_DRAM_FILL_BYTES, -1,
                "each rank's reads from DRAM, which give its bandwidth");
    check_event(probe, "cpu_scope", "page_faults",
                cpu_list_has(online, cpu) ? cpu : cpu_list_next(online, -1),
                "events of whole CPUs");
}

static void check_resctrl(const struct probe *probe)
{
    static struct notes notes;
    bool offered = resctrl_probe(&probe->machine, &notes);

    if (!probe->config.resctrl)
        rows_print_check("resctrl", JM_STATUS_OFF,
                         offered ? "set [collect] resctrl = on" : NULL, "%s",
                         offered ? "it could measure each rank's bandwidth"
                                 : "it is not used, and not offered here");
    else if (offered)
        rows_print_check("resctrl", JM_STATUS_WORKS, NULL,
                         "it can measure each rank's bandwidth");
    else
        print_note("resctrl", JM_STATUS_MISSING, &notes.rows[0]);
}

static void name_meter(const struct jm_meter *meter, char *name, size_t size)
{
    static const char *const domains[] = {
        [JM_DOMAIN_NODE] = "node", [JM_DOMAIN_PACKAGE] = "package",
        [JM_DOMAIN_CORE] = "core", [JM_DOMAIN_DRAM] = "dram",
        [JM_DOMAIN_GPU] = "gpu",   [JM_DOMAIN_UNCORE] = "uncore",
    };
    static const char *const directions[] = {
        [JM_METER_READ_BYTES] = "reads",
        [JM_METER_WRITE_BYTES] = "writes",
        [JM_METER_BYTES] = "reads and writes together",
    };

    snprintf(name, size, "%s (%s%s)",
             meter->kind == JM_METER_ENERGY ? domains[meter->domain]
                                            : directions[meter->kind],
             meter->source,
             meter->quality == JM_QUALITY_ESTIMATED ? ", estimated" : "");
}

static void add_once(struct words *words, const char *word)
{
    size_t length = strlen(words->text);

    if (!strstr(words->text, word))
        snprintf(words->text + length, sizeof(words->text) - length, "%s%s",
                 length ? ", " : "", word);
}

/* Each kind of meter that gave a figure, once. */
static struct words list_working(const struct meters *meters, bool energy)
{
    struct words words = {""};

    for (size_t i = 0; i < meters_count_without_channels(meters); i++) {
        struct jm_meter meter = meters_get(meters, i);
        char name[96];

        if ((meter.kind == JM_METER_ENERGY) != energy || isnan(meter.total)
            || meter.kind > JM_METER_BYTES || meters_is_spare(meters, i))
            continue;
        name_meter(&meter, name, sizeof(name));
        add_once(&words, name);
    }
    return words;
}

static void print_meters(const char *name, const char *topic,
                         struct words working, const struct notes *notes)
{
    bool told = *working.text != '\0';

    if (told)
        rows_print_check(name, JM_STATUS_WORKS, NULL, "%s", working.text);
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->rows[i].topic, topic) == 0) {
            print_note(name, rows_status_of(&notes->rows[i]), &notes->rows[i]);
            told = true;
        }
    }
    if (!told)
        rows_print_check(name, JM_STATUS_MISSING,
                         "report it with `joulemark doctor --capture`",
                         "no counter moved in %g s", WATCH_S);
}

void hardware_read_meters(struct meters *meters)
{
    double time_s = clock_now_s();

    meters_end_prolog(meters, time_s);
    meters_refresh(meters, time_s, time_s + DRIVER_WAIT_S, DRIVER_WAIT_S);
    meters_read(meters, clock_now_s());
}

/* A node without GPUs gets no row. */
static void print_gpus(const struct meters *meters)
{
    struct words working = {""};
    bool has_gpus = false;

    for (size_t i = 0; i < meters_count_without_channels(meters); i++) {
        struct jm_meter meter = meters_get(meters, i);

        if (meter.domain != JM_DOMAIN_GPU || meter.flags & JM_METER_FOREIGN)
            continue;
        has_gpus = true;
        if (meter.kind != JM_METER_ENERGY && !isnan(meter.total))
            add_once(&working, jm_meter_metrics[meter.kind].label);
    }
    if (*working.text)
        rows_print_check("gpu_activity", JM_STATUS_WORKS, NULL, "%s",
                         working.text);
    else if (has_gpus)
        rows_print_check("gpu_activity", JM_STATUS_MISSING,
                         "it needs the driver of NVIDIA or AMD",
                         "no GPU tells how busy it is");
}

/* A source that the node does not have is not mentioned. */
static void check_statistics(const struct probe *probe)
{
    static struct notes notes;
    struct statistics *statistics = statistics_open(
        &probe->machine, scan_sensors, scan_sensor_count, &notes);
    struct words working = {""};

    if (!statistics)
        return;
    for (int scan = 0; scan < 2; scan++) {
        double time_s = clock_now_s();

        statistics_refresh(statistics, time_s, time_s + DRIVER_WAIT_S,
                           DRIVER_WAIT_S);
        statistics_read(statistics, clock_now_s());
    }
    for (size_t i = 0; i < statistics_count(statistics); i++) {
        struct jm_meter meter = statistics_get(statistics, i);

        if (statistics_has(statistics, i) && !isnan(meter.total)
            && meter.domain != JM_DOMAIN_NODE)
            add_once(&working, jm_domain_names[meter.domain]);
    }
    if (*working.text || notes.count > 0)
        print_meters("io_traffic", JM_TOPIC_STATISTICS, working, &notes);
    else
        rows_print_check("io_traffic", JM_STATUS_OFF, NULL,
                         "no physical network port, NFS or Lustre was found");
    statistics_close(statistics);
}

static void check_meters(const struct probe *probe)
{
    static struct notes notes;
    struct meters *meters = meters_open(&probe->machine, &notes);

    if (!meters)
        return;
    hardware_read_meters(meters);
    for (int i = 0; i < POLLS && meters_count(meters) > 0; i++) {
        usleep((useconds_t)(1e6 * WATCH_S / POLLS));
        hardware_read_meters(meters);
    }
    print_gpus(meters);
    print_meters("energy", JM_TOPIC_ENERGY, list_working(meters, true), &notes);
    print_meters("dram_traffic", JM_TOPIC_BANDWIDTH,
                 list_working(meters, false), &notes);
    meters_close(meters);
}

void hardware_check(const struct probe *probe)
{
    check_processor(probe);
    check_meters(probe);
    check_statistics(probe);
    check_events(probe);
    check_resctrl(probe);
}
