/* The node-wide meters that come from the kernel's statistics.
 *
 * Reading them can block: an InfiniBand counter is a command to the adapter's
 * firmware, and the list of mounts needs a lock. So a thread reads them. Only
 * one other thread may call these functions.
 */
#ifndef SPANK_SENSORS_STATISTICS_STATISTICS_H
#define SPANK_SENSORS_STATISTICS_STATISTICS_H

#include "spank/sensors/notes.h"
#include "spank/sensors/statistics/scan.h"

struct statistics;

/* The sensors and the notes must outlive the result, which is NULL only if
 * memory ran out. If no thread can start, a note says so.
 */
struct statistics *statistics_open(const struct machine *machine,
                                   const struct scan_sensor *const *sensors,
                                   size_t sensor_count, struct notes *notes);

/* Does not wait for a thread that is stuck. */
void statistics_close(struct statistics *statistics);

/* As meters_request() and meters_refresh(). */
void statistics_request(struct statistics *statistics, double time_s);
void statistics_refresh(struct statistics *statistics, double time_s,
                        double until_time_s, double patience_s);

/* Takes the figures of the latest scan. It does not wait. */
void statistics_read(struct statistics *statistics, double time_s);

size_t statistics_count(const struct statistics *statistics);

/* As of the last read. */
struct jm_meter statistics_get(const struct statistics *statistics,
                               size_t index);

/* False for a meter of something that the node has never had. */
bool statistics_has(const struct statistics *statistics, size_t index);

#endif
