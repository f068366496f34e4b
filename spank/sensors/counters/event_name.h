/* From a name that a user typed to an event, within what the site allows. */
#ifndef SPANK_SENSORS_COUNTERS_EVENT_NAME_H
#define SPANK_SENSORS_COUNTERS_EVENT_NAME_H

#include "jm/config.h"
#include "spank/sensors/counters/event.h"
#include "spank/sensors/counters/libpfm.h"

#define EVENT_NO_PMU_CAUSE "the kernel has no PMU for the processor's cores"
#define EVENT_NO_PMU_REMEDY                                                    \
    "in a virtual machine, have the host pass the PMU through"

struct event_namer {
    const struct cores *cores;
    /* The site's rules; NULL if events are opened with the user's own rights.
     */
    const struct jm_config *site;
    struct libpfm libpfm;
};

/* Clauses, as in a struct jm_note. */
struct event_refusal {
    struct jm_error cause;
    struct jm_error remedy;
};

void event_namer_init(struct event_namer *namer, const struct cores *cores,
                      const struct jm_config *config, bool site_rules);
void event_namer_release(struct event_namer *namer);

/* `name` may come from a job. It is not a group's. */
int event_from_name(struct event_namer *namer, const char *name,
                    struct event *event, struct event_refusal *refusal);

/* Whether [collect] node_events has this PMU. */
bool event_site_lists(const struct jm_config *site, const char *pmu);

/* Finds the PMU of an event that is not the cores'. */
int event_find_pmu(const struct event *event, const struct machine *machine,
                   struct pmu *pmu);

/* In event_nearest.c. Words a remedy with the names that are most like it. */
void event_suggest(struct event_namer *namer, const char *name,
                   struct jm_error *remedy);

#endif
