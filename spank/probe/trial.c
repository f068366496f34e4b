#include <math.h>
#include <string.h>
#include <unistd.h>

#include "spank/probe/probe.h"

int trial_open(struct trial *trial, const struct probe *probe, const char *name,
               int cpu)
{
    struct counter_target target = {.pid = cpu < 0 ? getpid() : -1, .cpu = cpu};
    struct event *event = &trial->events.list[0];

    memset(trial, 0, sizeof(*trial));
    trial->events.cores = &probe->cores;
    if (event_from_table(event, &probe->cores, event_table_meaning(name)) < 0) {
        if (probe->cores.has_pmu)
            notes_add(&trial->notes, JM_TOPIC_COUNTERS,
                      "`joulemark events` lists what it has",
                      "no event is known that counts %s on this processor",
                      name);
        else
            notes_add(&trial->notes, JM_TOPIC_COUNTERS, EVENT_NO_PMU_REMEDY,
                      EVENT_NO_PMU_CAUSE);
        return -1;
    }
    event->named_by_user = true;
    trial->events.count = 1;
    counters_open(&trial->counters, &trial->events, target, &trial->notes);
    if (counters_have(&trial->counters, 0))
        return 0;
    notes_add(&trial->notes, JM_TOPIC_COUNTERS, "try another CPU",
              "the event \"%s\" cannot be counted on CPU %d", name, cpu);
    return -1;
}

double trial_read(struct trial *trial)
{
    double value;

    if (!counters_have(&trial->counters, 0))
        return NAN;
    counters_read(&trial->counters);
    counters_explain(&trial->counters, &trial->notes);
    value = counters_value(&trial->counters, trial->events.list[0].name);
    if (isnan(value))
        notes_add(&trial->notes, JM_TOPIC_COUNTERS, "check the kernel's log",
                  "the event \"%s\" gave no count", trial->events.list[0].name);
    return value;
}

void trial_close(struct trial *trial)
{
    counters_close(&trial->counters);
}
