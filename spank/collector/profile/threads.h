/* One task's samples, counted by thread. */
#ifndef SPANK_COLLECTOR_PROFILE_THREADS_H
#define SPANK_COLLECTOR_PROFILE_THREADS_H

#include "spank/collector/profile/address_space.h"

/* Starts zeroed. */
struct threads {
    struct array list;
};

void threads_add_sample(struct threads *threads, pid_t pid,
                        const struct ring_sample *sample,
                        enum jm_activity activity);

/* Adds the threads of a process that sleep in the OpenMP runtime. Such a thread
 * may never get a sample.
 */
void threads_find_sleeping(struct threads *threads, pid_t pid,
                           const struct address_space *space);

/* Adds THREADS. */
void threads_add_records(const struct threads *threads, double period_s,
                         struct records *records);

void threads_release(struct threads *threads);

#endif
