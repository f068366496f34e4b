/* All the node-wide meters that a machine has, each from its best source. */
#ifndef SENSORS_METERS_H
#define SENSORS_METERS_H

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

/* The longest that the caller may wait between two reads. */
double meters_poll_s(const struct meters *meters);

/* The first read is where the totals start. */
void meters_read(struct meters *meters, double time_s);

size_t meters_count(const struct meters *meters);

/* As of the last read. */
struct jm_meter meters_get(const struct meters *meters, size_t index);

#endif
