#include "spank/sensors/statistics/scan.h"

#include <math.h>
#include <string.h>

/* Drivers may update their counters this rarely. */
#define LAG_S 2.0

struct device {
    char name[96];
    double values[SCAN_KINDS_MAX];
    double age_s;
};

void scan_init(struct scan *scan, const struct scan_sensor *sensor)
{
    *scan = (struct scan){.sensor = sensor, .last_time_s = NAN};
    for (size_t i = 0; i < sensor->kind_count; i++) {
        struct jm_meter *meter = &scan->result.meters[i];

        *meter = (struct jm_meter){
            .kind = sensor->kinds[i],
            .domain = sensor->domain,
            .channel = JM_NONE,
            .quality = JM_QUALITY_MISSING,
            .total = NAN,
        };
        snprintf(meter->source, sizeof(meter->source), "%s", sensor->source);
    }
}

void scan_release(struct scan *scan)
{
    array_release(&scan->devices);
    array_release(&scan->last_devices);
}

static const struct device *find_device(const struct array *devices,
                                        const char *name)
{
    const struct device *all = devices->items;

    for (size_t i = 0; i < devices->count; i++)
        if (strcmp(all[i].name, name) == 0)
            return &all[i];
    return NULL;
}

void scan_add(struct scan *scan, const char *name, const double *values,
              double age_s)
{
    struct device device = {.age_s = age_s};

    snprintf(device.name, sizeof(device.name), "%s", name);
    memcpy(device.values, values, scan->sensor->kind_count * sizeof(*values));
    scan->result.has_devices = true;
    if (!find_device(&scan->devices, device.name)
        && !array_append(&scan->devices, &device, sizeof(device), 1))
        scan_fail(scan, "leave the node more free memory",
                  "the collector had no memory for its list of devices");
}

void scan_fail(struct scan *scan, const char *remedy, const char *cause_format,
               ...)
{
    struct jm_note *note = &scan->failure;
    va_list arguments;

    scan->result.has_devices = true;
    if (*note->cause)
        return;
    snprintf(note->remedy, sizeof(note->remedy), "%s", remedy);
    va_start(arguments, cause_format);
    vsnprintf(note->cause, sizeof(note->cause), cause_format, arguments);
    va_end(arguments);
}

void scan_fail_to_read(struct scan *scan, const char *path)
{
    if (errno == EACCES)
        scan_fail(scan, "use srun --joulemark, which reads it as root",
                  "only root may read /%s", path);
    else
        scan_fail(scan, "check the driver in dmesg", "cannot read /%s: %s",
                  path, strerror(errno));
}

/* What one device adds to a total. NaN if its reading cannot be true. */
static double growth(const struct scan *scan, const struct device *device,
                     size_t kind_index, double elapsed_s)
{
    const struct jm_metric *metric =
        &jm_meter_metrics[scan->sensor->kinds[kind_index]];
    const struct device *last = find_device(&scan->last_devices, device->name);
    double value = device->values[kind_index];

    if (metric->accumulation != JM_COUNTER)
        return jm_metric_allows(metric, value) ? value * elapsed_s : NAN;
    if (last && value >= last->values[kind_index])
        value -= last->values[kind_index];
    /* A device that is new to us counts from zero only if it was made since the
     * last scan. Otherwise its counts may be from before the job.
     */
    else if (!(device->age_s <= elapsed_s))
        return last ? NAN : 0;
    return jm_metric_allows(metric, value / (elapsed_s + LAG_S)) ? value : NAN;
}

static void note_fault(struct scan *scan, struct jm_meter *meter,
                       const struct device *device)
{
    meter->flags |= JM_METER_FAULTY;
    if (*scan->fault.cause)
        return;
    snprintf(scan->fault.cause, sizeof(scan->fault.cause),
             "the %s statistics of %s were reset, or read an impossible value",
             jm_domain_names[meter->domain], device->name);
    snprintf(scan->fault.remedy, sizeof(scan->fault.remedy),
             "that interval is left out; look for a tool that clears the "
             "counters");
}

/* One bad device leaves the interval out of both the total and its time. */
static void add_interval(struct scan *scan, size_t kind_index, double elapsed_s)
{
    struct jm_meter *meter = &scan->result.meters[kind_index];
    const struct jm_metric *metric = &jm_meter_metrics[meter->kind];
    const struct device *devices = scan->devices.items;
    double sum = 0;

    /* Without a device there is no traffic, but a gauge is unknown. */
    if (scan->devices.count == 0 && metric->accumulation != JM_COUNTER)
        return;
    for (size_t i = 0; i < scan->devices.count; i++) {
        sum += growth(scan, &devices[i], kind_index, elapsed_s);
        if (isnan(sum)) {
            note_fault(scan, meter, &devices[i]);
            return;
        }
    }
    meter->total =
        fmax(meter->total, 0)
        + jm_metric_combine(metric, sum, (double)scan->devices.count);
    meter->measured_s += elapsed_s;
    meter->quality = JM_QUALITY_MEASURED;
}

void scan_run(struct scan *scan, const struct machine *machine, double time_s)
{
    struct array older = scan->last_devices;

    scan->devices.count = 0;
    scan->failure = (struct jm_note){0};
    scan->sensor->list_devices(machine, scan);
    if (*scan->failure.cause) {
        scan->result.note = scan->failure;
        return;
    }
    if (time_s > scan->last_time_s)
        for (size_t i = 0; i < scan->sensor->kind_count; i++)
            add_interval(scan, i, time_s - scan->last_time_s);
    scan->result.note = scan->fault;
    scan->last_time_s = time_s;
    scan->last_devices = scan->devices;
    scan->devices = older;
}
