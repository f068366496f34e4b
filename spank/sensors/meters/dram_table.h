/* How each processor counts its DRAM traffic. */
#ifndef SPANK_SENSORS_METERS_DRAM_TABLE_H
#define SPANK_SENSORS_METERS_DRAM_TABLE_H

#include <stddef.h>

#include "jm/record.h"
#include "spank/sensors/machine.h"

#define DRAM_EVENTS_MAX 4
#define DRAM_MODEL_RANGES_MAX 4

struct dram_event {
    enum jm_meter_kind kind; /* events of one kind add up */
    const char *terms;       /* for pmu_encode(); NULL ends the list */
    unsigned bytes_per_count;
};

struct dram_layout {
    const char *pmu; /* also stands for that name with "_N" after it */
    /* With a family, it is only for these processors. */
    enum vendor vendor;
    uint32_t family;
    struct {
        uint32_t first, last;
    } models[DRAM_MODEL_RANGES_MAX];
    /* With a count, one PMU has that many channels, and channel n adds
     * "event=first_event + n * DRAM_EVENT_STEP" to the terms.
     */
    unsigned channel_count;
    unsigned first_event;
    struct dram_event events[DRAM_EVENTS_MAX];
};

#define DRAM_EVENT_STEP 0x40

/* The first whose PMU exists and has its events is used. */
extern const struct dram_layout dram_layouts[];
extern const size_t dram_layout_count;

/* Its channels come after those of the DRAM beside it. */
extern const struct dram_layout dram_hbm_layout;

#endif
