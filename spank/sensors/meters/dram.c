/* DRAM traffic, from the PMUs of the memory controllers or the fabric. */
#include <string.h>

#include "spank/sensors/meters/dram_table.h"
#include "spank/sensors/meters/perf_meter.h"

#define SOCKETS_MAX 64

struct discovery {
    struct meters *meters;
    size_t socket_count;
    struct socket {
        int32_t package;
        int32_t channel_count;
    } sockets[SOCKETS_MAX];
};

static bool suits(const struct dram_layout *layout,
                  const struct processor *processor)
{
    if (!layout->family)
        return true;
    if (layout->vendor != processor->vendor
        || layout->family != processor->family)
        return false;
    for (size_t i = 0; i < DRAM_MODEL_RANGES_MAX && layout->models[i].last; i++)
        if (processor->model >= layout->models[i].first
            && processor->model <= layout->models[i].last)
            return true;
    return false;
}

/* "uncore_imc_3" is an "uncore_imc"; "uncore_imc_free_running_0" is not. */
static bool is_instance(const char *name, const char *kind)
{
    size_t length = strlen(kind);

    if (strncmp(name, kind, length) != 0)
        return false;
    name += length;
    return !*name
           || (*name == '_' && !name[1 + strspn(name + 1, "0123456789")]);
}

/* Returns how many events a channel has, or 0 if the PMU lacks one. */
static size_t encode_channel(const struct pmu *pmu,
                             const struct dram_layout *layout, unsigned channel,
                             struct perf_event_attr attrs[DRAM_EVENTS_MAX])
{
    size_t count = 0;

    for (; count < DRAM_EVENTS_MAX && layout->events[count].terms; count++) {
        const char *terms = layout->events[count].terms;
        struct jm_error error;
        char numbered[64];

        snprintf(numbered, sizeof(numbered), "%s,event=%u", terms,
                 layout->first_event + channel * DRAM_EVENT_STEP);
        if (pmu_encode(pmu, layout->channel_count ? numbered : terms,
                       &attrs[count], NULL, &error)
            < 0)
            return 0;
    }
    return count;
}

/* NULL past the limit. */
static struct socket *socket_of(struct discovery *discovery, int32_t package)
{
    for (size_t i = 0; i < discovery->socket_count; i++)
        if (discovery->sockets[i].package == package)
            return &discovery->sockets[i];
    if (discovery->socket_count == SOCKETS_MAX)
        return NULL;
    discovery->sockets[discovery->socket_count].package = package;
    return &discovery->sockets[discovery->socket_count++];
}

static void register_channel(struct discovery *discovery, const struct pmu *pmu,
                             const struct dram_layout *layout, unsigned channel)
{
    struct perf_event_attr attrs[DRAM_EVENTS_MAX] = {0};
    size_t count = encode_channel(pmu, layout, channel, attrs);

    for (int cpu = -1; count && (cpu = cpu_list_next(&pmu->cpus, cpu)) >= 0;) {
        struct socket *socket =
            socket_of(discovery, perf_meter_package(pmu, cpu));

        if (!socket)
            return;
        for (size_t i = 0; i < count; i++)
            perf_meter_register(
                pmu, attrs[i], cpu, discovery->meters,
                (struct counter_spec){
                    .kind = layout->events[i].kind,
                    .domain = JM_DOMAIN_DRAM,
                    .index = socket->package,
                    .channel = socket->channel_count,
                    .instance = (int32_t)i,
                    .units_per_count = layout->events[i].bytes_per_count,
                });
        socket->channel_count++;
    }
}

static void register_layout(struct discovery *discovery,
                            const struct machine *machine,
                            const struct dir_list *pmus,
                            const struct dram_layout *layout)
{
    unsigned channel_count = layout->channel_count ? layout->channel_count : 1;

    for (size_t i = 0; i < pmus->count; i++) {
        const char *name = pmus->entries[i]->d_name;
        struct pmu pmu;

        if (!is_instance(name, layout->pmu) || pmu_find(&pmu, machine, name) < 0
            || !pmu.uncore)
            continue;
        for (unsigned channel = 0; channel < channel_count; channel++)
            register_channel(discovery, &pmu, layout, channel);
    }
}

static bool has_pmu(const struct dir_list *pmus, const char *prefix)
{
    for (size_t i = 0; i < pmus->count; i++)
        if (strncmp(pmus->entries[i]->d_name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static void explain_absence(const struct machine *machine,
                            const struct dir_list *pmus, struct meters *meters)
{
    const struct processor *processor = &machine->processor;

    if (machine->is_virtual)
        meters_unavailable(meters, "run on bare metal",
                           "a virtual machine has no PMU for DRAM traffic");
    else if (processor->vendor == VENDOR_AMD && has_pmu(pmus, "amd_df"))
        meters_unavailable(meters, "use Linux 6.7 or later",
                           "this kernel has no amd_umc PMU for DRAM traffic");
    else if (processor->vendor == VENDOR_AMD)
        meters_unavailable(meters, "run \"modprobe amd-uncore\" as root",
                           "no amd_df or amd_umc PMU for DRAM traffic");
    else if (processor->vendor == VENDOR_INTEL && !has_pmu(pmus, "uncore_"))
        meters_unavailable(meters, "run \"modprobe intel-uncore\" as root",
                           "no uncore_imc PMU for DRAM traffic");
    else if (machine_is_grace(machine))
        meters_unavailable(meters,
                           "on Grace, run \"modprobe -a arm_cspmu_module "
                           "nvidia_cspmu\" as root",
                           "no nvidia_scf_pmu for DRAM traffic");
    else
        meters_unavailable(meters,
                           "try a newer kernel, or report it with \"joulemark "
                           "doctor --capture\"",
                           "no known PMU for this processor's DRAM traffic");
}

static void open_channels(const struct machine *machine, struct meters *meters)
{
    struct dir_list pmus = machine_list(machine, PMU_DIRECTORY);
    struct discovery discovery = {.meters = meters};

    for (size_t i = 0; i < dram_layout_count && !discovery.socket_count; i++)
        if (suits(&dram_layouts[i], &machine->processor))
            register_layout(&discovery, machine, &pmus, &dram_layouts[i]);
    if (!discovery.socket_count)
        explain_absence(machine, &pmus, meters);
    if (suits(&dram_hbm_layout, &machine->processor))
        register_layout(&discovery, machine, &pmus, &dram_hbm_layout);
    dir_list_release(&pmus);
}

const struct sensor dram_sensor = {
    .name = "perf",
    .choice = JM_SOURCE_DRAM,
    .capability = CAPABILITY_DRAM_TRAFFIC,
    .open = open_channels,
    .read = perf_meter_read,
    .close = perf_meter_close,
};
