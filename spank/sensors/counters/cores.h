/* The kinds of core that a machine has, and which table rows hold for each. */
#ifndef SPANK_SENSORS_COUNTERS_CORES_H
#define SPANK_SENSORS_COUNTERS_CORES_H

#include "spank/sensors/pmu.h"

#define CORE_KINDS_MAX 3

/* Bits, so that one table row can hold for several. */
enum core_design {
    CORE_OTHER = 1 << 0,
    CORE_ZEN1 = 1 << 1,
    CORE_ZEN2 = 1 << 2,
    CORE_ZEN3 = 1 << 3,
    CORE_ZEN4 = 1 << 4,
    CORE_ZEN5 = 1 << 5,
    CORE_HASWELL = 1 << 6,
    CORE_HASWELL_EP = 1 << 7,
    CORE_BROADWELL_EP = 1 << 8,
    CORE_AVX2_CLIENT = 1 << 9, /* Broadwell to Meteor Lake's P-cores */
    CORE_AVX512_CLIENT = 1 << 10,
    CORE_SKYLAKE_SP = 1 << 11,
    CORE_ICE_LAKE_SP = 1 << 12,
    CORE_SAPPHIRE_RAPIDS = 1 << 13, /* and Emerald Rapids */
    CORE_GRACEMONT = 1 << 14,
    CORE_CRESTMONT = 1 << 15,
    CORE_OTHER_INTEL = 1 << 16,
    CORE_NEOVERSE_N1 = 1 << 17,
    CORE_NEOVERSE_V1 = 1 << 18,
    CORE_NEOVERSE_V2 = 1 << 19, /* and N2 */
    CORE_OTHER_ARM = 1 << 20,
    CORE_GRANITE_RAPIDS = 1 << 21,
};

struct core_kind {
    struct pmu pmu;
    enum core_design design;
    /* How many events count at once, beside the NMI watchdog's if it is on. */
    unsigned counter_count;
};

/* Holds no resource. */
struct cores {
    const struct machine *machine;
    /* At least one. Without `has_pmu`, it has only the generic events. */
    struct core_kind kinds[CORE_KINDS_MAX];
    size_t kind_count;
    bool has_pmu;
    const char *name;      /* of the processor's design; NULL if unknown */
    const char *pfm_names; /* libpfm4's tables for it, best first */
};

void cores_find(struct cores *cores, const struct machine *machine);

/* The kind whose PMU has this type, or JM_NONE. */
int cores_kind_of_type(const struct cores *cores, uint32_t type);

#endif
