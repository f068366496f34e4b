#include "spank/sensors/counters/events.h"

#include <string.h>
#include <strings.h>

/* The kernel gives this event of AMD's a pair of counters. */
#define AMD_EVENT_BITS 0xf000000ffULL
#define AMD_FLOPS_EVENT 0x03

static const char *const first_defaults[] = {
    JM_COUNTER_DRAM_FILL_BYTES, JM_COUNTER_CYCLES, JM_COUNTER_INSTRUCTIONS};
static const char *const last_defaults[] = {JM_COUNTER_FLOPS,
                                            JM_COUNTER_CACHE_MISSES};
static const char *const software_defaults[] = {
    "page_faults", "context_switches", "cpu_migrations"};

const struct event *events_find(const struct events *events, const char *name)
{
    for (size_t i = 0; i < events->count; i++)
        if (strcasecmp(events->list[i].name, name) == 0)
            return &events->list[i];
    return NULL;
}

/* Fails if the machine lacks it. */
static int add_default(struct events *events, const char *name)
{
    if (event_from_table(&events->list[events->count], events->cores,
                         event_table_meaning(name))
        < 0)
        return -1;
    events->count++;
    return 0;
}

void events_add_cpu_time(struct events *events)
{
    if (add_default(events, JM_COUNTER_CPU_TIME) == 0)
        events->list[events->count - 1].reach = EVENT_SECRET;
}

/* Events with the same code share one counter. */
static bool is_first_use(const struct events *events,
                         const struct event_code *code)
{
    for (size_t i = 0;; i++) {
        const struct event *event = &events->list[i];

        for (size_t j = 0; j < event->term_count; j++)
            if (event_code_equal(&event->terms[j].code, code))
                return &event->terms[j].code == code;
    }
}

static unsigned counters_taken(const struct cores *cores,
                               const struct event_code *code)
{
    bool paired = cores->machine->processor.vendor == VENDOR_AMD
                  && code->type == PERF_TYPE_RAW
                  && (code->config & AMD_EVENT_BITS) == AMD_FLOPS_EVENT;

    return paired ? 2 : 1;
}

static size_t counters_lacking(const struct events *events)
{
    const struct cores *cores = events->cores;
    unsigned taken[CORE_KINDS_MAX] = {0};
    size_t lacking = 0;

    for (size_t i = 0; i < events->count; i++) {
        for (size_t j = 0; j < events->list[i].term_count; j++) {
            const struct event_code *code = &events->list[i].terms[j].code;

            if (code->kind != JM_NONE && is_first_use(events, code))
                taken[code->kind] += counters_taken(cores, code);
        }
    }
    for (size_t kind = 0; kind < cores->kind_count; kind++)
        if (taken[kind] > cores->kinds[kind].counter_count)
            lacking += taken[kind] - cores->kinds[kind].counter_count;
    return lacking;
}

static void add_if_it_fits(struct events *events, const char *name,
                           struct notes *notes)
{
    size_t lacking = counters_lacking(events);

    if (events_find(events, name) || add_default(events, name) < 0
        || counters_lacking(events) == lacking)
        return;
    events->count--;
    if (strcmp(name, JM_COUNTER_FLOPS) == 0)
        notes_add(notes, JM_TOPIC_COUNTERS,
                  "add flops to the events, and they will take turns; with "
                  "kernel.nmi_watchdog=0 there is one more counter",
                  "FLOPs are not counted, as the other events leave too few "
                  "counters");
}

static int add_named(struct events *events, struct event_namer *namer,
                     const char *name, struct event_refusal *refusal)
{
    const struct event *known = events_find(events, name);

    if (known) {
        events->list[known - events->list].named_by_user = true;
        return 0;
    }
    if (events->count + JM_COUNT(last_defaults) + JM_COUNT(software_defaults)
        >= EVENTS_MAX) {
        jm_fail(&refusal->cause, "the list is too long");
        return jm_fail(&refusal->remedy, "count the rest in another run");
    }
    if (event_from_name(namer, name, &events->list[events->count], refusal) < 0)
        return -1;
    events->count++;
    return 0;
}

/* A group is what this processor has of it. Fails if that is nothing. */
static int add_group(struct events *events, struct event_namer *namer,
                     const char *members, struct event_refusal *refusal)
{
    char name[JM_EVENT_BYTES_MAX];
    int result = -1;

    while (event_table_next_word(&members, name, sizeof(name)))
        if (add_named(events, namer, name, refusal) == 0)
            result = 0;
    return result;
}

static void add_list_and_hardware_defaults(struct events *events,
                                           struct event_namer *namer,
                                           const char *list,
                                           struct notes *notes)
{
    char name[JM_EVENT_BYTES_MAX];
    struct event_refusal refusal;

    for (size_t i = 0; i < JM_COUNT(first_defaults); i++)
        add_default(events, first_defaults[i]);
    while (jm_next_event(&list, name, &refusal.cause) > 0) {
        const struct event_group *group = event_table_group(name);

        if ((group ? add_group(events, namer, group->members, &refusal)
                   : add_named(events, namer, name, &refusal))
            < 0)
            notes_warn(notes, JM_TOPIC_COUNTERS, refusal.remedy.text,
                       "the event \"%s\" is not counted: %s", name,
                       refusal.cause.text);
    }
    for (size_t i = 0; i < JM_COUNT(last_defaults); i++)
        add_if_it_fits(events, last_defaults[i], notes);
}

void events_choose(struct events *events, struct event_namer *namer,
                   const char *list, struct notes *notes)
{
    if (strcmp(list, JM_EVENTS_NONE) != 0)
        add_list_and_hardware_defaults(events, namer, list, notes);
    for (size_t i = 0; i < JM_COUNT(software_defaults); i++)
        add_if_it_fits(events, software_defaults[i], notes);
}
