/* Samples the tasks of one step, and all processes that they start. */
#ifndef SPANK_COLLECTOR_PROFILE_PROFILER_H
#define SPANK_COLLECTOR_PROFILE_PROFILER_H

#include "spank/collector/profile/address_space.h"
#include "spank/collector/segment/segment.h"
#include "spank/sensors/notes.h"

struct profiler;

/* The samples of one task. A process counts for its nearest ancestor that has a
 * profile. The functions below do nothing if a profiler or a profile is NULL.
 */
struct profile;

/* `rate_hz` is as in struct jm_options. Failures go to `notes`, which like
 * `locations` must outlive the result.
 */
struct profiler *profiler_create(struct locations *locations, int32_t rate_hz,
                                 bool has_many_tasks, struct notes *notes);
/* Its profiles must have been destroyed. */
void profiler_destroy(struct profiler *profiler);

/* Brings all profiles up to date. That also happens by itself. */
void profiler_drain(struct profiler *profiler);

/* For a task that has yet to exec, and may run on those CPUs. */
struct profile *profiler_begin_task(struct profiler *profiler, pid_t pid,
                                    const struct cpu_list *cpus);

/* For a running descendant of a task. */
struct profile *profiler_adopt(struct profiler *profiler, pid_t pid);

void profile_destroy(struct profile *profile);

/* For a task's end: takes its last samples, and finds their phases. */
void profile_update(struct profile *profile);

/* From now on, samples get the phases of this segment, which the caller keeps
 * open.
 */
void profile_set_segment(struct profile *profile, int segment_fd);

/* The code of the task's own process, even after its exit; or NULL. */
const struct address_space *
profile_address_space(const struct profile *profile);

/* For struct segment_owner: `context` is a profile, and not NULL. */
uint64_t profile_locate_line(void *context, uint64_t address);

/* Adds the task's SAMPLES and THREADS. */
void profile_add_records(const struct profile *profile,
                         const struct segment_phase_rows *phases,
                         struct records *records);

#endif
