/* RAPL energy through perf's `power` PMU. */
#include "spank/sensors/meters/perf_meter.h"

/* The kernel's ABI, for when it publishes no name for the event. */
#define PACKAGE_TERMS "config=0x02"
#define JOULES_PER_COUNT 0x1p-32

static const struct rapl_event {
    const char *name;
    enum jm_domain domain;
    bool often_unwired;
} events[] = {
    {"energy-pkg", JM_DOMAIN_PACKAGE, false},
    {"energy-ram", JM_DOMAIN_DRAM, false},
    {"energy-cores", JM_DOMAIN_CORE, true},
    {"energy-gpu", JM_DOMAIN_UNCORE, true},
    {"energy-psys", JM_DOMAIN_NODE, true},
};

/* On Granite Rapids and Sierra Forest, these events run backwards at each wrap.
 * Where a package has several dies, they may read the wrong die.
 */
static bool is_doubtful(const struct pmu *pmu)
{
    const struct processor *processor = &pmu->machine->processor;
    int first = cpu_list_next(&pmu->cpus, -1);
    int second = cpu_list_next(&pmu->cpus, first);

    if (processor->vendor != VENDOR_INTEL || processor->family != 6)
        return false;
    return (processor->model >= 0xad && processor->model <= 0xaf)
           || (second >= 0
               && perf_meter_package(pmu, first)
                      == perf_meter_package(pmu, second));
}

static void register_event(const struct pmu *pmu,
                           const struct rapl_event *event, const char *terms,
                           struct meters *meters)
{
    bool is_amd = pmu->machine->processor.vendor == VENDOR_AMD;
    struct perf_event_attr attr = {0};
    struct counter_spec spec;
    struct pmu_scale scale;
    struct jm_error error;

    /* AMD has no other, though some kernels list them. */
    if ((is_amd && event->domain != JM_DOMAIN_PACKAGE)
        || pmu_encode(pmu, terms, &attr, &scale, &error) < 0)
        return;
    spec = energy_counter_spec(event->domain, 0,
                               scale.units_per_count < 1 ? scale.units_per_count
                                                         : JOULES_PER_COUNT);
    spec.often_unwired = event->often_unwired;
    spec.last_resort = is_doubtful(pmu);
    for (int cpu = -1; (cpu = cpu_list_next(&pmu->cpus, cpu)) >= 0;) {
        /* Intel lists a CPU for each die, which has counters of its own. Some
         * kernels list one for each of AMD's dies too, which share one. All
         * CPUs show the same psys.
         */
        if (event->domain != JM_DOMAIN_NODE) {
            spec.index = perf_meter_package(pmu, cpu);
            spec.instance = is_amd ? 0 : cpu;
        }
        perf_meter_register(pmu, attr, cpu, meters, spec);
    }
}

static void open_power(const struct machine *machine, struct meters *meters)
{
    struct pmu pmu;

    if (pmu_find(&pmu, machine, "power") < 0 || !pmu.uncore)
        return;
    for (size_t i = 0; i < JM_COUNT(events); i++) {
        if (pmu_has_event(&pmu, events[i].name))
            register_event(&pmu, &events[i], events[i].name, meters);
        else if (events[i].domain == JM_DOMAIN_PACKAGE)
            register_event(&pmu, &events[i], PACKAGE_TERMS, meters);
    }
}

const struct sensor perf_power_sensor = {
    .name = "perf",
    .choice = JM_SOURCE_PERF,
    .capability = CAPABILITY_PROCESSOR_ENERGY,
    .open = open_power,
    .read = perf_meter_read,
    .close = perf_meter_close,
};
