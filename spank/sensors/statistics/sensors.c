/* The sensors of the kernel's statistics, in the order of their scans. */
#include "spank/sensors/statistics/scan.h"

// clang-format off
#define SENSORS(SENSOR) \
    SENSOR(memory) \
    SENSOR(ethernet) \
    SENSOR(infiniband) \
    SENSOR(slingshot) \
    SENSOR(nfs) \
    SENSOR(lustre) \
    /* The end of the list. */
// clang-format on

#define DECLARE(name) extern const struct scan_sensor name##_sensor;
#define ADDRESS(name) &name##_sensor,

SENSORS(DECLARE)

const struct scan_sensor *const scan_sensors[] = {SENSORS(ADDRESS)};
const size_t scan_sensor_count = JM_COUNT(scan_sensors);
