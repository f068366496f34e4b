#include "spank/sensors/counters/cores.h"

#include <string.h>

#include "jm/record.h"

/* Six counters, less the watchdog's. */
#define AMD_COUNTERS 5
/* General ones, and those fixed to cycles and instructions, less the
 * watchdog's. With two threads a core, cores before Ice Lake have four.
 */
#define INTEL_COUNTERS(general) ((general) + 1)
/* Six and one for cycles, less the watchdog's. */
#define ARM_COUNTERS 6
#define ARM_LIMITED 0x41

struct processor_row {
    enum vendor vendor;
    uint32_t family;                  /* Arm: the implementer; 0 for any */
    uint32_t first_model, last_model; /* Arm: the part */
    const char *name;
    const char *pfm_names;
    enum core_design design;
    unsigned counter_count;
    enum core_design small_design; /* of a hybrid's efficient cores */
};

#define AMD(family, first, last, generation, pfm_names)                        \
    {                                                                          \
        VENDOR_AMD, family, first, last, "Zen" #generation, pfm_names,         \
            CORE_ZEN##generation, AMD_COUNTERS, CORE_OTHER                     \
    }
#define HYBRID(model, name, pfm_names, design, general, small)                 \
    {                                                                          \
        VENDOR_INTEL, 6, model, model, name, pfm_names, CORE_##design,         \
            INTEL_COUNTERS(general), CORE_##small                              \
    }
#define INTEL(model, name, pfm_names, design, general)                         \
    HYBRID(model, name, pfm_names, design, general, OTHER_INTEL)
#define NEOVERSE(part, name, pfm_names, design)                                \
    {                                                                          \
        VENDOR_ARM, ARM_LIMITED, part, part, name, pfm_names, CORE_##design,   \
            ARM_COUNTERS, CORE_OTHER_ARM                                       \
    }

/* The first match holds. Models are those of the kernel's
 * tools/perf/pmu-events/arch/x86/mapfile.csv.
 */
static const struct processor_row processors[] = {
    AMD(0x17, 0x00, 0x2f, 1, "amd64_fam17h_zen1"),
    AMD(0x17, 0x30, 0xff, 2, "amd64_fam17h_zen2"),
    AMD(0x18, 0x00, 0xff, 1, "amd64_fam17h_zen1"),
    AMD(0x19, 0x00, 0x0f, 3, "amd64_fam19h_zen3"),
    AMD(0x19, 0x20, 0x5f, 3, "amd64_fam19h_zen3"),
    AMD(0x19, 0x10, 0xff, 4, "amd64_fam19h_zen4"),
    AMD(0x1a, 0x00, 0x2f, 5, "amd64_fam1ah_zen5"),
    AMD(0x1a, 0x40, 0x4f, 5, "amd64_fam1ah_zen5"),
    AMD(0x1a, 0x60, 0x7f, 5, "amd64_fam1ah_zen5"),
    INTEL(0x3c, "Haswell", "hsw", HASWELL, 4),
    INTEL(0x45, "Haswell", "hsw", HASWELL, 4),
    INTEL(0x46, "Haswell", "hsw", HASWELL, 4),
    INTEL(0x3f, "Haswell-EP", "hsw_ep", HASWELL_EP, 4),
    INTEL(0x3d, "Broadwell", "bdw", AVX2_CLIENT, 4),
    INTEL(0x47, "Broadwell", "bdw", AVX2_CLIENT, 4),
    INTEL(0x56, "Broadwell-DE", "bdw", AVX2_CLIENT, 4),
    INTEL(0x4f, "Broadwell-EP", "bdw_ep", BROADWELL_EP, 4),
    INTEL(0x4e, "Skylake", "skl", AVX2_CLIENT, 4),
    INTEL(0x5e, "Skylake", "skl", AVX2_CLIENT, 4),
    INTEL(0x8e, "Kaby Lake", "skl", AVX2_CLIENT, 4),
    INTEL(0x9e, "Kaby Lake", "skl", AVX2_CLIENT, 4),
    INTEL(0xa5, "Comet Lake", "skl", AVX2_CLIENT, 4),
    INTEL(0xa6, "Comet Lake", "skl", AVX2_CLIENT, 4),
    INTEL(0x55, "Skylake-SP or Cascade Lake", "skx", SKYLAKE_SP, 4),
    INTEL(0x7d, "Ice Lake", "icl", AVX512_CLIENT, 8),
    INTEL(0x7e, "Ice Lake", "icl", AVX512_CLIENT, 8),
    INTEL(0x8c, "Tiger Lake", "icl", AVX512_CLIENT, 8),
    INTEL(0x8d, "Tiger Lake", "icl", AVX512_CLIENT, 8),
    INTEL(0xa7, "Rocket Lake", "icl", AVX512_CLIENT, 8),
    INTEL(0x6a, "Ice Lake-SP", "icx", ICE_LAKE_SP, 8),
    INTEL(0x6c, "Ice Lake-D", "icx", ICE_LAKE_SP, 8),
    INTEL(0x8f, "Sapphire Rapids", "spr", SAPPHIRE_RAPIDS, 8),
    INTEL(0xcf, "Emerald Rapids", "emr spr", SAPPHIRE_RAPIDS, 8),
    INTEL(0xad, "Granite Rapids", "gnr", GRANITE_RAPIDS, 8),
    INTEL(0xae, "Granite Rapids-D", "gnr", GRANITE_RAPIDS, 8),
    INTEL(0xaf, "Sierra Forest", "", CRESTMONT, 8),
    INTEL(0xbe, "Alder Lake-N", "adl_grt", GRACEMONT, 6),
    HYBRID(0x97, "Alder Lake", "adl_glc", AVX2_CLIENT, 8, GRACEMONT),
    HYBRID(0x9a, "Alder Lake", "adl_glc", AVX2_CLIENT, 8, GRACEMONT),
    HYBRID(0xb7, "Raptor Lake", "adl_glc", AVX2_CLIENT, 8, GRACEMONT),
    HYBRID(0xba, "Raptor Lake", "adl_glc", AVX2_CLIENT, 8, GRACEMONT),
    HYBRID(0xbf, "Raptor Lake", "adl_glc", AVX2_CLIENT, 8, GRACEMONT),
    HYBRID(0xaa, "Meteor Lake", "", AVX2_CLIENT, 8, CRESTMONT),
    HYBRID(0xac, "Meteor Lake", "", AVX2_CLIENT, 8, CRESTMONT),
    NEOVERSE(0xd0c, "Neoverse N1", "arm_n1", NEOVERSE_N1),
    NEOVERSE(0xd40, "Neoverse V1", "arm_v1", NEOVERSE_V1),
    NEOVERSE(0xd49, "Neoverse N2", "arm_n2", NEOVERSE_V2),
    NEOVERSE(0xd4f, "Neoverse V2", "arm_v2", NEOVERSE_V2),
    {VENDOR_INTEL, 0, 0, UINT32_MAX, NULL, "", CORE_OTHER_INTEL,
     INTEL_COUNTERS(4), CORE_OTHER_INTEL},
    {VENDOR_ARM, 0, 0, UINT32_MAX, NULL, "", CORE_OTHER_ARM, ARM_COUNTERS,
     CORE_OTHER_ARM},
};

static const struct processor_row *find_row(const struct processor *processor)
{
    static const struct processor_row other = {
        .pfm_names = "",
        .design = CORE_OTHER,
        .counter_count = AMD_COUNTERS,
        .small_design = CORE_OTHER,
    };
    bool arm = processor->vendor == VENDOR_ARM;
    uint32_t family = arm ? processor->implementer : processor->family;
    uint32_t model = arm ? processor->part : processor->model;

    for (size_t i = 0; i < JM_COUNT(processors); i++) {
        const struct processor_row *row = &processors[i];

        if (row->vendor == processor->vendor
            && (row->family == 0 || row->family == family)
            && row->first_model <= model && model <= row->last_model)
            return row;
    }
    return &other;
}

static bool is_core_pmu(const char *name)
{
    return strcmp(name, "cpu") == 0 || strncmp(name, "cpu_", 4) == 0
           || strncmp(name, "armv", 4) == 0;
}

static bool watchdog_is_off(const struct machine *machine)
{
    uint64_t on;

    return machine_read_number(machine, &on, "proc/sys/kernel/nmi_watchdog")
               == 0
           && !on;
}

static void add_kind(struct cores *cores, const struct processor_row *row,
                     const char *name)
{
    struct core_kind *kind = &cores->kinds[cores->kind_count];
    bool small = strncmp(name, "cpu_", 4) == 0 && strcmp(name, "cpu_core") != 0;

    if (pmu_find(&kind->pmu, cores->machine, name) < 0 || kind->pmu.uncore)
        return;
    kind->design = small ? row->small_design : row->design;
    kind->counter_count = small ? INTEL_COUNTERS(6) : row->counter_count;
    kind->counter_count += watchdog_is_off(cores->machine);
    cores->kind_count++;
}

void cores_find(struct cores *cores, const struct machine *machine)
{
    const struct processor_row *row = find_row(&machine->processor);
    struct dir_list pmus = machine_list(machine, PMU_DIRECTORY);

    *cores = (struct cores){
        .machine = machine, .name = row->name, .pfm_names = row->pfm_names};
    for (size_t i = 0; i < pmus.count && cores->kind_count < CORE_KINDS_MAX;
         i++)
        if (is_core_pmu(pmus.entries[i]->d_name))
            add_kind(cores, row, pmus.entries[i]->d_name);
    dir_list_release(&pmus);
    cores->has_pmu = cores->kind_count > 0;
    if (!cores->has_pmu)
        cores->kinds[cores->kind_count++] = (struct core_kind){
            .pmu = {.machine = machine,
                    .name = "cpu",
                    .type = PERF_TYPE_RAW,
                    .cpus = machine->online_cpus},
            .design = CORE_OTHER,
            .counter_count = row->counter_count,
        };
}

int cores_kind_of_type(const struct cores *cores, uint32_t type)
{
    for (size_t i = 0; i < cores->kind_count; i++)
        if (cores->kinds[i].pmu.type == type)
            return (int)i;
    return JM_NONE;
}
