/* Turns the kernel's statistics of a changing set of devices into meters.
 *
 * Interfaces and mounts come and go while a job runs, and each may be reset. So
 * a scan lists all the devices that there are now, and each device is compared
 * with its own last reading.
 */
#ifndef SPANK_SENSORS_STATISTICS_SCAN_H
#define SPANK_SENSORS_STATISTICS_SCAN_H

#include "common/array.h"
#include "jm/record.h"
#include "spank/sensors/machine.h"

#define SCAN_KINDS_MAX 2

struct scan;

/* A source of meters whose reading may block. Each is listed in sensors.c. */
struct scan_sensor {
    const char *source; /* its name in reports */
    enum jm_domain domain;
    enum jm_meter_kind kinds[SCAN_KINDS_MAX];
    size_t kind_count;
    /* Calls scan_add() for each device, or scan_fail(). */
    void (*list_devices)(const struct machine *machine, struct scan *scan);
};

extern const struct scan_sensor *const scan_sensors[];
extern const size_t scan_sensor_count;

struct scan_result {
    /* One for each of the sensor's kinds. A total is NaN until two scans have
     * succeeded.
     */
    struct jm_meter meters[SCAN_KINDS_MAX];
    bool has_devices;    /* whether the node has ever had any */
    struct jm_note note; /* its cause is empty if nothing is wrong */
};

struct scan {
    const struct scan_sensor *sensor;
    struct scan_result result;
    /* The rest is private. */
    struct array devices, last_devices;
    double last_time_s;     /* of the last scan that succeeded; else NaN */
    struct jm_note failure; /* of the latest scan */
    struct jm_note fault;   /* the first that spoilt a total */
};

void scan_init(struct scan *scan, const struct scan_sensor *sensor);
void scan_release(struct scan *scan);

/* Lists the devices, and brings the result up to date. */
void scan_run(struct scan *scan, const struct machine *machine, double time_s);

/* `values` has a reading for each of the sensor's kinds, in the metric's unit.
 * `age_s` is how long ago the device's counters began at zero, or NaN if that
 * is unknown. A second device with the same name is ignored.
 */
void scan_add(struct scan *scan, const char *name, const double *values,
              double age_s);

/* Discards this scan. Counters catch up at the next one that succeeds. */
JM_PRINTF(3, 4)
void scan_fail(struct scan *scan, const char *remedy, const char *cause_format,
               ...);

/* The same, for a file under the sysroot whose reading set errno. */
void scan_fail_to_read(struct scan *scan, const char *path);

#endif
