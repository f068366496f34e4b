/* For sensors whose readings are events of an uncore PMU. */
#ifndef SPANK_SENSORS_METERS_PERF_METER_H
#define SPANK_SENSORS_METERS_PERF_METER_H

#include "spank/sensors/meters/sensor.h"
#include "spank/sensors/pmu.h"

/* Opens an encoded event on one of the PMU's CPUs, and registers it. */
void perf_meter_register(const struct pmu *pmu, struct perf_event_attr attr,
                         int cpu, struct meters *meters,
                         struct counter_spec spec);

int perf_meter_read(const struct machine *machine, void *handle,
                    struct reading *reading);
void perf_meter_close(void *handle);

/* The package that the PMU counts for on that CPU. */
int32_t perf_meter_package(const struct pmu *pmu, int cpu);

#endif
