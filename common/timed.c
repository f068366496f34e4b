#include "common/timed.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

int timed_run(void *(*work)(void *context), void *context, int timeout_s)
{
    struct timespec deadline;
    pthread_t thread;

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += timeout_s;
    errno = pthread_create(&thread, NULL, work, context);
    if (errno == 0)
        errno = pthread_timedjoin_np(thread, NULL, &deadline);
    return errno == 0 ? 0 : -1;
}
