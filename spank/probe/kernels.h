/* Work whose size is known. Each returns that size, or NaN if it cannot run. */
#ifndef SPANK_PROBE_KERNELS_H
#define SPANK_PROBE_KERNELS_H

#include <stddef.h>

#include "spank/sensors/cpu_list.h"

double kernels_instructions(double count);
double kernels_flops(double count);
double kernels_page_faults(double count);
double kernels_cpu_time(double seconds);

/* Arrays far larger than the caches, in the memory of the CPUs that use them.
 */
struct stream;

/* For each byte that a sweep reads, it writes this many. */
#define STREAM_WRITES_PER_READ 0.5

/* NULL without memory. */
struct stream *stream_create(const struct cpu_list *cpus);
void stream_destroy(struct stream *stream);

/* Sweeps them on all its CPUs at once. Returns the bytes read. */
double stream_run(struct stream *stream);

#endif
