/* Encodings follow the kernel's tools/perf/pmu-events, and the meanings of
 * PAPI's presets follow its papi_events.csv.
 */
#include "spank/sensors/counters/event_table.h"

#include <ctype.h>
#include <string.h>

#include "jm/record.h"

const struct event_meaning event_meanings[] = {
    {JM_COUNTER_CYCLES, "PAPI_TOT_CYC cpu-cycles", "count", "Core cycles"},
    {JM_COUNTER_INSTRUCTIONS, "PAPI_TOT_INS", "count", "Instructions retired"},
    {"ref_cycles", "PAPI_REF_CYC", "count", "Cycles at the nominal clock rate"},
    {JM_COUNTER_FLOPS, "PAPI_FP_OPS", "count", "Floating-point operations"},
    {"flops_dp", "PAPI_DP_OPS", "count", "FLOPs in double precision"},
    {"flops_sp", "PAPI_SP_OPS", "count", "FLOPs in single precision"},
    {JM_COUNTER_DRAM_FILL_BYTES, "", "B", "Cache lines read from DRAM"},
    {JM_COUNTER_CACHE_MISSES, "", "count",
     "perf's: L3 on Intel, L2 on AMD, L1 on Arm"},
    {"cache_references", "", "count", "Accesses to that cache"},
    {"l1d_accesses", "PAPI_L1_DCA", "count", "L1 data cache accesses"},
    {"l1d_misses", "PAPI_L1_DCM", "count", "L1 data cache misses"},
    {"l1i_misses", "PAPI_L1_ICM", "count", "L1 instruction cache misses"},
    {"l2_data_misses", "PAPI_L2_DCM", "count", "L2 misses of data"},
    {"l2_misses", "PAPI_L2_TCM", "count", "L2 misses of data and code"},
    {"l3_misses", "PAPI_L3_TCM", "count", "Last-level cache misses"},
    {"dtlb_misses", "PAPI_TLB_DM", "count", "Data TLB misses"},
    {"itlb_misses", "PAPI_TLB_IM iTLB-load-misses", "count",
     "Instruction TLB misses"},
    {"loads", "PAPI_LD_INS", "count", "Loads"},
    {"stores", "PAPI_SR_INS", "count", "Stores"},
    {"loads_and_stores", "PAPI_LST_INS", "count", "Loads and stores"},
    {"branches", "PAPI_BR_INS branch-instructions", "count", "Branches"},
    {"branch_misses", "PAPI_BR_MSP", "count", "Mispredicted branches"},
    {"bus_cycles", "", "count", "Bus cycles"},
    {"stalled_cycles_frontend", "idle-cycles-frontend", "count",
     "Cycles without decoding"},
    {"stalled_cycles_backend", "idle-cycles-backend", "count",
     "Cycles without issuing"},
    {JM_COUNTER_CPU_TIME, "task-clock cpu-clock", "s", "CPU time"},
    {"page_faults", "faults", "count", "Page faults"},
    {"minor_faults", "", "count", "Page faults without I/O"},
    {"major_faults", "", "count", "Page faults with I/O"},
    {"alignment_faults", "", "count", "Unaligned accesses that trapped"},
    {"emulation_faults", "", "count", "Instructions that the kernel emulated"},
    {"context_switches", "cs", "count", "Context switches"},
    {"cpu_migrations", "migrations", "count", "Moves to another CPU"},
    {0},
};

const struct event_group event_groups[] = {
    {"clock", "cycles cpu_time"},
    {"ipc", "cycles instructions"},
    {"memory", "dram_fill_bytes"},
    {"cache", "cache_misses l1d_misses l2_misses l3_misses"},
    {"branch", "branches branch_misses"},
    {"tlb", "dtlb_misses itlb_misses"},
    {"software", "page_faults major_faults context_switches cpu_migrations"},
    {0},
};

#define ANY (~0U)
#define ZEN1_TO_4 (CORE_ZEN1 | CORE_ZEN2 | CORE_ZEN3 | CORE_ZEN4)
#define ZEN (ZEN1_TO_4 | CORE_ZEN5)
#define AVX2 (CORE_BROADWELL_EP | CORE_AVX2_CLIENT)
#define AVX512                                                                 \
    (CORE_AVX512_CLIENT | CORE_SKYLAKE_SP | CORE_ICE_LAKE_SP                   \
     | CORE_SAPPHIRE_RAPIDS | CORE_GRANITE_RAPIDS)
#define INTEL_BIG (CORE_HASWELL | CORE_HASWELL_EP | AVX2 | AVX512)
#define INTEL_KNOWN (INTEL_BIG | CORE_GRACEMONT | CORE_CRESTMONT)
#define INTEL (INTEL_KNOWN | CORE_OTHER_INTEL)
#define NEOVERSE (CORE_NEOVERSE_N1 | CORE_NEOVERSE_V1 | CORE_NEOVERSE_V2)
#define ARM (NEOVERSE | CORE_OTHER_ARM)

#define LINE_BYTES 64
#define MISSES(cache, operation)                                               \
    (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8     \
     | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

// clang-format off
#define T(config, weight) {config, weight, 0}
#define RAW(name, designs, ...) {name, designs, PERF_TYPE_RAW, {__VA_ARGS__}}
#define HARDWARE(name, id) \
    {name, ANY, PERF_TYPE_HARDWARE, {T(PERF_COUNT_HW_##id, 1)}}
#define SOFTWARE(name, id, weight) \
    {name, ANY, PERF_TYPE_SOFTWARE, {T(PERF_COUNT_SW_##id, weight)}}
#define FILLS(designs, ...) RAW(JM_COUNTER_DRAM_FILL_BYTES, designs, __VA_ARGS__)

/* The first match holds. */
static const struct event_recipe recipes[] = {
    HARDWARE(JM_COUNTER_CYCLES, CPU_CYCLES),
    HARDWARE(JM_COUNTER_INSTRUCTIONS, INSTRUCTIONS),
    HARDWARE("ref_cycles", REF_CPU_CYCLES),
    HARDWARE(JM_COUNTER_CACHE_MISSES, CACHE_MISSES),
    HARDWARE("cache_references", CACHE_REFERENCES),
    HARDWARE("branches", BRANCH_INSTRUCTIONS),
    HARDWARE("branch_misses", BRANCH_MISSES),
    HARDWARE("bus_cycles", BUS_CYCLES),
    HARDWARE("stalled_cycles_frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled_cycles_backend", STALLED_CYCLES_BACKEND),

    SOFTWARE(JM_COUNTER_CPU_TIME, TASK_CLOCK, 1e-9),
    SOFTWARE("page_faults", PAGE_FAULTS, 1),
    SOFTWARE("minor_faults", PAGE_FAULTS_MIN, 1),
    SOFTWARE("major_faults", PAGE_FAULTS_MAJ, 1),
    SOFTWARE("alignment_faults", ALIGNMENT_FAULTS, 1),
    SOFTWARE("emulation_faults", EMULATION_FAULTS, 1),
    SOFTWARE("context_switches", CONTEXT_SWITCHES, 1),
    SOFTWARE("cpu_migrations", CPU_MIGRATIONS, 1),

    /* Fills of L1, which Zen2 counts in two parts and Zen1 not at all, and the
     * lines that L2's prefetcher fetched first. Zen5 counts the fills of L2.
     */
    FILLS(CORE_ZEN2, T(0x4843, LINE_BYTES), T(0x485a, LINE_BYTES),
          T(0x1f72, LINE_BYTES)),
    FILLS(CORE_ZEN3 | CORE_ZEN4, T(0x4844, LINE_BYTES), T(0x1f72, LINE_BYTES)),
    FILLS(CORE_ZEN5, T(0x100004865, LINE_BYTES)),
    /* Off-core responses: data reads and RFOs, from local or remote DRAM.
     * Prefetches into L3 take the second of the two response registers.
     */
    FILLS(CORE_HASWELL_EP | CORE_BROADWELL_EP,
          {0x1b7, LINE_BYTES, 0x3fbfc001b3}),
    FILLS(CORE_SKYLAKE_SP, {0x1b7, LINE_BYTES, 0x3fbc0005b3}),
    FILLS(CORE_ICE_LAKE_SP, {0x1b7, LINE_BYTES, 0x73c000477},
          {0x1b7, LINE_BYTES, 0x94002380}),
    FILLS(CORE_SAPPHIRE_RAPIDS, {0x12a, LINE_BYTES, 0x73c004477},
          {0x12a, LINE_BYTES, 0x94002380}),
    FILLS(CORE_GRANITE_RAPIDS, {0x12a, LINE_BYTES, 0x73c004477}),
    FILLS(INTEL, T(0x412e, LINE_BYTES)),
    FILLS(NEOVERSE, T(0x37, LINE_BYTES)),

    /* Intel counts instructions by width, and an FMA twice. */
    RAW(JM_COUNTER_FLOPS, AVX2,
        T(0x03c7, 1), T(0x04c7, 2), T(0x18c7, 4), T(0x20c7, 8)),
    RAW(JM_COUNTER_FLOPS, AVX512,
        T(0x03c7, 1), T(0x04c7, 2), T(0x18c7, 4), T(0x60c7, 8), T(0x80c7, 16)),
    RAW(JM_COUNTER_FLOPS, CORE_CRESTMONT, T(0x03c8, 1)),
    RAW(JM_COUNTER_FLOPS, CORE_ZEN1, T(0xff03, 1)),
    RAW(JM_COUNTER_FLOPS, CORE_ZEN2 | CORE_ZEN3 | CORE_ZEN5, T(0x0f03, 1)),
    RAW(JM_COUNTER_FLOPS, CORE_ZEN4, T(0x1f03, 1)),
    /* SVE operations count per 128 bits of vector. */
    RAW(JM_COUNTER_FLOPS, CORE_NEOVERSE_V1, T(0x80c1, 1), T(0x80c0, 2)),
    RAW(JM_COUNTER_FLOPS, CORE_NEOVERSE_V2, T(0x80c1, 1), T(0x80c0, 1)),
    RAW("flops_dp", AVX2, T(0x01c7, 1), T(0x04c7, 2), T(0x10c7, 4)),
    RAW("flops_dp", AVX512,
        T(0x01c7, 1), T(0x04c7, 2), T(0x10c7, 4), T(0x40c7, 8)),
    RAW("flops_dp", CORE_CRESTMONT, T(0x01c8, 1)),
    RAW("flops_dp", CORE_ZEN1, T(0xf003, 1)),
    RAW("flops_sp", AVX2, T(0x02c7, 1), T(0x08c7, 4), T(0x20c7, 8)),
    RAW("flops_sp", AVX512,
        T(0x02c7, 1), T(0x08c7, 4), T(0x20c7, 8), T(0x80c7, 16)),
    RAW("flops_sp", CORE_CRESTMONT, T(0x02c8, 1)),
    RAW("flops_sp", CORE_ZEN1, T(0x0f03, 1)),

    RAW("l1d_accesses", ZEN, T(0x0729, 1)),
    RAW("l1d_accesses", INTEL_KNOWN, T(0x81d0, 1), T(0x82d0, 1)),
    RAW("l1d_accesses", ARM, T(0x04, 1)),
    /* On AMD, a miss of L1 is a request to L2. */
    RAW("l1d_misses", ZEN1_TO_4, T(0xe860, 1)),
    RAW("l1d_misses", CORE_ZEN5, T(0xe060, 1)),
    RAW("l1d_misses", INTEL_BIG, T(0x0151, 1)),
    RAW("l1d_misses", ARM, T(0x03, 1)),
    RAW("l1i_misses", ZEN, T(0x1060, 1)),
    RAW("l1i_misses", INTEL_BIG, T(0xe424, 1)),
    RAW("l1i_misses", ARM, T(0x01, 1)),
    RAW("l2_data_misses", ZEN, T(0x0864, 1)),
    RAW("l2_data_misses", INTEL_BIG, T(0x4f2e, 1), T(0x2424, -1)),
    RAW("l2_data_misses", NEOVERSE, T(0x17, 1)),
    RAW("l2_misses", ZEN, T(0x0964, 1)),
    RAW("l2_misses", INTEL_KNOWN, T(0x4f2e, 1)),
    RAW("l2_misses", NEOVERSE, T(0x17, 1)),
    RAW("l3_misses", INTEL, T(0x412e, 1)),
    RAW("l3_misses", NEOVERSE, T(0x37, 1)),

    RAW("dtlb_misses", ZEN, T(0xff45, 1)),
    RAW("dtlb_misses", NEOVERSE, T(0x2d, 1)),
    {"dtlb_misses", INTEL, PERF_TYPE_HW_CACHE,
     {T(MISSES(DTLB, READ), 1), T(MISSES(DTLB, WRITE), 1)}},
    {"itlb_misses", ANY, PERF_TYPE_HW_CACHE, {T(MISSES(ITLB, READ), 1)}},

    RAW("loads", ZEN, T(0x0129, 1)),
    RAW("loads", INTEL_KNOWN, T(0x81d0, 1)),
    RAW("loads", NEOVERSE, T(0x70, 1)),
    RAW("stores", ZEN, T(0x0229, 1)),
    RAW("stores", INTEL_KNOWN, T(0x82d0, 1)),
    RAW("stores", NEOVERSE, T(0x71, 1)),
    RAW("loads_and_stores", ZEN, T(0x0729, 1)),
    RAW("loads_and_stores", INTEL_KNOWN, T(0x81d0, 1), T(0x82d0, 1)),
    RAW("loads_and_stores", NEOVERSE, T(0x70, 1), T(0x71, 1)),
};
// clang-format on

static int plain(char letter)
{
    return letter == '-' ? '_' : tolower((unsigned char)letter);
}

static bool is_same_name(const char *a, const char *b)
{
    while (*a && plain(*a) == plain(*b)) {
        a++;
        b++;
    }
    return !*a && !*b;
}

bool event_table_next_word(const char **list, char *word, size_t size)
{
    const char *start = *list + strspn(*list, " ,");
    size_t length = strcspn(start, " ,");

    snprintf(word, size, "%.*s", (int)length, start);
    *list = start + length;
    return length > 0;
}

const struct event_meaning *event_table_meaning(const char *name)
{
    for (const struct event_meaning *row = event_meanings; row->name; row++) {
        const char *aliases = row->aliases;
        char alias[32];

        if (is_same_name(name, row->name))
            return row;
        while (event_table_next_word(&aliases, alias, sizeof(alias)))
            if (is_same_name(name, alias))
                return row;
    }
    return NULL;
}

const struct event_group *event_table_group(const char *name)
{
    for (const struct event_group *row = event_groups; row->name; row++)
        if (is_same_name(name, row->name))
            return row;
    return NULL;
}

const struct event_recipe *event_table_recipe(const char *name,
                                              enum core_design design)
{
    for (size_t i = 0; i < JM_COUNT(recipes); i++)
        if (recipes[i].designs & design && strcmp(recipes[i].name, name) == 0)
            return &recipes[i];
    return NULL;
}
