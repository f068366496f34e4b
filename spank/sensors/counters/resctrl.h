/* A task's DRAM traffic, from a monitoring group of resctrl's. */
#ifndef SPANK_SENSORS_COUNTERS_RESCTRL_H
#define SPANK_SENSORS_COUNTERS_RESCTRL_H

#include <limits.h>
#include <sys/types.h>

#include "spank/sensors/machine.h"
#include "spank/sensors/notes.h"

#define RESCTRL_DIRECTORY "sys/fs/resctrl"

/* Whose groups they are. A job has one collector on a node at a time. */
struct resctrl_owner {
    const struct machine *machine;
    char prefix[128];
};

/* Starts zeroed, as no group. */
struct resctrl_group {
    const struct machine *machine;
    char path[NAME_MAX];
    double bytes; /* as of the last read that gave a number */
    double start_time_s;
    uint64_t used_domains; /* a bit for each that has given a number */
    const char *trouble;   /* with the last read, or NULL */
    bool broken;           /* for good */
};

struct resctrl_owner resctrl_owner(const struct machine *machine,
                                   const char *node, uint32_t job_id);

/* Removes the groups that a killed collector of this owner left. */
void resctrl_sweep(const struct resctrl_owner *owner);

/* Whether the kernel offers such groups. If not, notes why. */
bool resctrl_probe(const struct machine *machine, struct notes *notes);

/* Moves a process, with its threads, into a new group. Its children will be
 * born there. Notes why if it cannot.
 */
void resctrl_open(struct resctrl_group *group,
                  const struct resctrl_owner *owner, pid_t pid, double time_s,
                  struct notes *notes);

/* Gives the group back: a node has only a few hundred. */
void resctrl_close(struct resctrl_group *group);

void resctrl_read(struct resctrl_group *group, double time_s);

/* NaN without a group, or if its last reading cannot be trusted. */
double resctrl_bytes(const struct resctrl_group *group);

/* Notes why a group has no figure, once no more readings will come. */
void resctrl_explain(const struct resctrl_group *group, struct notes *notes);

#endif
