#include "spank/system/loop.h"

#include <math.h>
#include <stddef.h>
#include <sys/epoll.h>

#include "common/clock.h"

#define WAIT_MAX_S 3600

static int epoll_fd = -1;
static double wake_time_s = INFINITY;

int loop_init(void)
{
    epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    return epoll_fd < 0 ? -1 : 0;
}

int loop_add(struct loop_source *source)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = source};

    return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, source->fd, &event);
}

void loop_remove(struct loop_source *source)
{
    epoll_ctl(epoll_fd, EPOLL_CTL_DEL, source->fd, NULL);
}

void loop_wake_by(double time_s)
{
    wake_time_s = fmin(wake_time_s, time_s);
}

bool loop_is_due(double time_s)
{
    if (clock_now_s() >= time_s)
        return true;
    loop_wake_by(time_s);
    return false;
}

void loop_wait(void)
{
    double wait_s = fmin(fmax(wake_time_s - clock_now_s(), 0), WAIT_MAX_S);
    struct epoll_event event;

    wake_time_s = INFINITY;
    if (epoll_wait(epoll_fd, &event, 1, (int)ceil(wait_s * 1000)) == 1) {
        struct loop_source *source = event.data.ptr;

        source->on_readable(source->context);
    }
}
