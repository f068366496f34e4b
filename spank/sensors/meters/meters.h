/* All the node-wide meters that a machine has, each from its best source. */
#ifndef SPANK_SENSORS_METERS_METERS_H
#define SPANK_SENSORS_METERS_METERS_H

#include <stdbool.h>
#include <stddef.h>

#include "common/records.h"
#include "jm/record.h"
#include "spank/sensors/machine.h"
#include "spank/sensors/notes.h"

struct meters;

/* Notes why what is missing is missing, now and later. The machine and the
 * notes must outlive the result, which is NULL only if memory ran out.
 */
struct meters *meters_open(const struct machine *machine, struct notes *notes);
void meters_close(struct meters *meters);

/* Tells that the site's Prolog has ended. Until then no GPU is opened, as that
 * would keep the Prolog from resetting it.
 */
void meters_end_prolog(struct meters *meters, double time_s);

/* Closes the counters of DRAM traffic for good, so that another tool can have
 * them.
 */
void meters_release_counters(struct meters *meters);

/* Sources that may block are read by threads. This has them read now, and does
 * not wait.
 */
void meters_request(struct meters *meters, double time_s);

/* The same, but it waits for them until a time of clock_now_s(). It does not
 * wait for a source that has lately taken longer than `patience_s`.
 */
void meters_refresh(struct meters *meters, double time_s, double until_time_s,
                    double patience_s);

/* Reads the other sources, and takes what the threads have read. The first
 * reading is where a total starts.
 */
void meters_read(struct meters *meters, double time_s);

/* Between two reads, the caller polls this often, so that no wrap is lost and
 * gauges are followed.
 */
double meters_poll_s(const struct meters *meters);
void meters_poll(struct meters *meters, double time_s);

/* The meters of memory channels come after all others. */
size_t meters_count(const struct meters *meters);
size_t meters_count_without_channels(const struct meters *meters);

/* As of the last read. The source may change, if a better one fails. */
struct jm_meter meters_get(const struct meters *meters, size_t index);

/* Whether it is an estimate that a real meter has made needless, or something
 * that this node has turned out not to measure.
 */
bool meters_is_spare(const struct meters *meters, size_t index);

/* Adds the records that describe the job's GPUs. */
void meters_add_gpus(const struct meters *meters, struct records *records);

#endif
