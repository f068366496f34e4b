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

/* Starts a scan, and takes the latest figures. So that these belong to the
 * caller's sample, it gives the thread up to 50 ms. After the thread was late,
 * it does not wait at all until the thread is quick again.
 */
void statistics_read(struct statistics *statistics, double time_s);

size_t statistics_count(const struct statistics *statistics);

/* As of the last read. */
struct jm_meter statistics_get(const struct statistics *statistics,
                               size_t index);

/* False for a meter of something that the node has never had. */
bool statistics_has(const struct statistics *statistics, size_t index);

#endif
