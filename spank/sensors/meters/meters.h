/* All the node-wide meters that a machine has, each from its best source. */
#ifndef SPANK_SENSORS_METERS_METERS_H
#define SPANK_SENSORS_METERS_METERS_H

#include <stdbool.h>
#include <stddef.h>

#include "jm/record.h"
#include "spank/sensors/machine.h"
#include "spank/sensors/notes.h"

struct meters;

/* Notes why what is missing is missing, now and later. The machine and the
 * notes must outlive the result, which is NULL only if memory ran out.
 */
struct meters *meters_open(const struct machine *machine, struct notes *notes);
void meters_close(struct meters *meters);

/* Reads all meters. The first read is where the totals start. */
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

/* Whether it is an estimate that a real meter has made needless. */
bool meters_is_spare(const struct meters *meters, size_t index);

#endif
