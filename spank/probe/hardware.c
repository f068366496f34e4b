/* The doctor's checks of what the node can measure. */
#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "spank/probe/kernels.h"
#include "spank/probe/probe.h"
#include "spank/sensors/counters/resctrl.h"

/* Long enough for a meter of 10 Hz to move, and each channel to get a turn. */
#define WATCH_S 0.3
#define POLLS 3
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

/* Each kind of meter that gave a figure, once. */
static struct words list_working(const struct meters *meters, bool energy)
{
    struct words words = {""};

    for (size_t i = 0; i < meters_count_without_channels(meters); i++) {
        struct jm_meter meter = meters_get(meters, i);
        size_t length = strlen(words.text);
        char name[96];

        if ((meter.kind == JM_METER_ENERGY) != energy || isnan(meter.total)
            || meter.kind > JM_METER_BYTES || meters_is_spare(meters, i))
            continue;
        name_meter(&meter, name, sizeof(name));
        if (!strstr(words.text, name))
            snprintf(words.text + length, sizeof(words.text) - length, "%s%s",
                     length ? ", " : "", name);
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

static void check_meters(const struct probe *probe)
{
    static struct notes notes;
    struct meters *meters = meters_open(&probe->machine, &notes);

    if (!meters)
        return;
    meters_read(meters, clock_now_s());
    for (int i = 0; i < POLLS && meters_count(meters) > 0; i++) {
        usleep((useconds_t)(1e6 * WATCH_S / POLLS));
        meters_read(meters, clock_now_s());
    }
    print_meters("energy", JM_TOPIC_ENERGY, list_working(meters, true), &notes);
    print_meters("dram_traffic", JM_TOPIC_BANDWIDTH,
                 list_working(meters, false), &notes);
    meters_close(meters);
}

void hardware_check(const struct probe *probe)
{
    check_processor(probe);
    check_meters(probe);
    check_events(probe);
    check_resctrl(probe);
}
