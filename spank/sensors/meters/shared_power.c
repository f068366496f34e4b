#include "spank/sensors/meters/shared_power.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "common/files.h"

#define ASK_GAP_S 2.0
#define UNSUPPORTED_GAP_S 60.0
#define POLL_S 1.0
#define WATTS_PER_COUNT 1e-3
/* A BMC without a sensor gives 0 or 65,535. */
#define POWER_MIN_W 1.0
#define POWER_MAX_W 5e4

void shared_power_register(const struct machine *machine, struct meters *meters,
                           const struct shared_power *source, const char *name,
                           bool optional)
{
    struct counter_spec spec =
        energy_counter_spec(JM_DOMAIN_NODE, 0, WATTS_PER_COUNT);
    struct shared_power *copy = malloc(sizeof(*copy));

    if (!copy)
        return;
    *copy = *source;
    if (machine->spool)
        snprintf(copy->path, sizeof(copy->path), "%s/power-%s", machine->spool,
                 name);
    spec.handle = copy;
    spec.gauge = true;
    spec.poll_s = POLL_S;
    spec.lag_s = ASK_GAP_S;
    spec.optional = optional;
    meters_register(meters, &spec);
}

static double uptime_s(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Returns whether it asked. */
static bool renew(const struct machine *machine, struct shared_power *source)
{
    struct power_answer *answer = &source->last;
    double age_s = uptime_s() - answer->time_s;

    /* The file may be from before a reboot. */
    if (!(age_s >= 0))
        *answer = (struct power_answer){0};
    if (answer->time_s != 0
        && age_s < (answer->error == ENOTSUP ? UNSUPPORTED_GAP_S : ASK_GAP_S))
        return false;
    answer->time_s = uptime_s();
    answer->error = source->ask(machine, source->argument, answer);
    return true;
}

int shared_power_read(const struct machine *machine, void *handle,
                      struct reading *reading)
{
    struct shared_power *source = handle;
    const struct power_answer *answer = &source->last;
    int fd =
        open(source->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct power_answer shared;

    /* While one collector asks, the others wait here for its answer. */
    if (fd >= 0 && flock(fd, LOCK_EX) == 0
        && files_read_at(fd, &shared, sizeof(shared), 0) == 0)
        source->last = shared;
    if (renew(machine, source) && fd >= 0)
        files_write_at(fd, answer, sizeof(*answer), 0);
    if (fd >= 0)
        close(fd);
    errno = answer->error;
    if (!errno
        && !(answer->power_w >= POWER_MIN_W && answer->power_w <= POWER_MAX_W))
        errno = ERANGE;
    if (errno)
        return -1;
    reading->count = (uint64_t)llround(answer->power_w / WATTS_PER_COUNT);
    return 0;
}
