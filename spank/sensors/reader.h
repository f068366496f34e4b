/* A thread for readings that can block in a driver, so that the collector's
 * event loop does not. Only one other thread may call these functions, but for
 * the lock.
 */
#ifndef SPANK_SENSORS_READER_H
#define SPANK_SENSORS_READER_H

#include "spank/sensors/machine.h"

struct reader;

/* Both functions run in the thread, which has descriptors of its own. Of its
 * machine, only the files and the processor may be used.
 */
struct reader_plan {
    void (*read)(struct reader *reader, const struct machine *machine,
                 void *context);
    void (*release)(void *context);
    void *context;
};

/* Returns NULL with errno, and then has not called `release`. */
struct reader *reader_start(const struct machine *machine,
                            struct reader_plan plan);

/* Does not wait. The thread releases the context once its driver lets it go. */
void reader_stop(struct reader *reader);

/* Has the thread read once, unless it is still reading. */
void reader_request(struct reader *reader, double time_s);

/* For how long the last request has been waiting; 0 if it was answered. */
double reader_busy_s(struct reader *reader, double time_s);

/* Waits for the answer until this time of clock_now_s(). It does not wait for
 * a reading that began more than `patience_s` ago, or if the one before took
 * longer than that.
 */
void reader_wait(struct reader *reader, double until_time_s, double patience_s);

/* Guards what `read` publishes. */
void reader_lock(struct reader *reader);
void reader_unlock(struct reader *reader);

#endif
