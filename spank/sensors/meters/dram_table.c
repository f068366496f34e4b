/* The encodings are those of Linux: arch/x86/events/, drivers/perf/arm_cspmu/
 * and tools/perf/pmu-events/.
 */
#include "spank/sensors/meters/dram_table.h"

#define LINE_BYTES 64
/* clang-format off */
#define READS(terms) {JM_METER_READ_BYTES, terms, LINE_BYTES}
#define WRITES(terms) {JM_METER_WRITE_BYTES, terms, LINE_BYTES}
#define BOTH(terms) {JM_METER_BYTES, terms, LINE_BYTES}

const struct dram_layout dram_layouts[] = {
    /* Zen4 and Zen5: a PMU for each populated channel. */
    {.pmu = "amd_umc",
     .events = {READS("event=0x0a,rdwrmask=1"),
                WRITES("event=0x0a,rdwrmask=2")}},
    /* Zen4 on older kernels: local and remote processors, but no devices. */
    {.pmu = "amd_df", .vendor = VENDOR_AMD, .family = 0x19,
     .models = {{0x10, 0x1f}, {0x60, 0xaf}},
     .channel_count = 12, .first_event = 0x1f,
     .events = {READS("umask=0x7fe"), READS("umask=0xbfe"),
                WRITES("umask=0x7ff"), WRITES("umask=0xbff")}},
    /* Zen3 and Zen2, for servers and then for desktops. */
    {.pmu = "amd_df", .vendor = VENDOR_AMD, .family = 0x19,
     .models = {{0x00, 0x0f}, {0x30, 0x4f}},
     .channel_count = 8, .first_event = 0x07, .events = {BOTH("umask=0x38")}},
    {.pmu = "amd_df", .vendor = VENDOR_AMD, .family = 0x19,
     .models = {{0x20, 0x2f}, {0x50, 0x5f}},
     .channel_count = 2, .first_event = 0x07, .events = {BOTH("umask=0x38")}},
    {.pmu = "amd_df", .vendor = VENDOR_AMD, .family = 0x17,
     .models = {{0x30, 0x5f}, {0x80, 0xaf}},
     .channel_count = 8, .first_event = 0x07, .events = {BOTH("umask=0x38")}},
    /* With Zen1, which has two channels on each die, and links after them. */
    {.pmu = "amd_df", .vendor = VENDOR_AMD, .family = 0x17,
     .models = {{0x00, 0x2f}, {0x60, 0x7f}},
     .channel_count = 2, .first_event = 0x07, .events = {BOTH("umask=0x38")}},

    /* Granite Rapids and Sierra Forest: two sub-channels. */
    {.pmu = "uncore_imc", .vendor = VENDOR_INTEL, .family = 6,
     .models = {{0xad, 0xaf}},
     .events = {READS("event=0x05,umask=0xcf"), READS("event=0x06,umask=0xcf"),
                WRITES("event=0x05,umask=0xf0"),
                WRITES("event=0x06,umask=0xf0")}},
    /* Sapphire and Emerald Rapids. */
    {.pmu = "uncore_imc", .vendor = VENDOR_INTEL, .family = 6,
     .models = {{0x8f, 0x8f}, {0xcf, 0xcf}},
     .events = {READS("event=0x05,umask=0xcf"),
                WRITES("event=0x05,umask=0xf0")}},
    /* The kernel's names serve Haswell-EP to Ice Lake-SP, and later servers. */
    {.pmu = "uncore_imc",
     .events = {READS("cas_count_read_sch0"), READS("cas_count_read_sch1"),
                WRITES("cas_count_write_sch0"),
                WRITES("cas_count_write_sch1")}},
    {.pmu = "uncore_imc",
     .events = {READS("cas_count_read"), WRITES("cas_count_write")}},
    /* Ice Lake-SP's second view of the same traffic. */
    {.pmu = "uncore_imc_free_running",
     .events = {READS("read"), WRITES("write")}},
    /* Clients, from Tiger Lake and before it. */
    {.pmu = "uncore_imc_free_running",
     .events = {READS("data_read"), WRITES("data_write")}},
    {.pmu = "uncore_imc",
     .events = {READS("data_reads"), WRITES("data_writes")}},

    /* Grace: a PMU for each socket. */
    {.pmu = "nvidia_scf_pmu",
     .events = {{JM_METER_READ_BYTES, "cmem_rd_data", 32},
                {JM_METER_WRITE_BYTES, "cmem_wr_total_bytes", 1}}},
};

/* Xeon Max. An access to HBM moves half a line. */
const struct dram_layout dram_hbm_layout = {
    .pmu = "uncore_hbm", .vendor = VENDOR_INTEL, .family = 6,
    .models = {{0x8f, 0x8f}},
    .events = {{JM_METER_READ_BYTES, "event=0x05,umask=0xcf", LINE_BYTES / 2},
               {JM_METER_WRITE_BYTES, "event=0x05,umask=0xf0", LINE_BYTES / 2}},
};
/* clang-format on */

const size_t dram_layout_count = JM_COUNT(dram_layouts);
