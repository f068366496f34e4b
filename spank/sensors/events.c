#include "spank/sensors/events.h"

#include <string.h>
#include <strings.h>

struct generic_event {
    const char *name;
    uint32_t type;
    uint64_t config;
    /* They happen in the kernel, so leaving it out would count none. */
    bool in_kernel;
};

static const struct generic_event defaults[] = {
    {JM_COUNTER_CYCLES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false},
    {JM_COUNTER_INSTRUCTIONS, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS,
     false},
    {"page_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, false},
    {"context_switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES,
     true},
    {"cpu_migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, true},
};

static struct event *find(struct events *events, const char *name)
{
    for (size_t i = 0; i < events->count; i++)
        if (strcasecmp(events->list[i].name, name) == 0)
            return &events->list[i];
    return NULL;
}

static struct event *add_generic(struct events *events,
                                 const struct generic_event *generic)
{
    struct event *event = &events->list[events->count++];

    *event = (struct event){
        .unit = "count",
        .units_per_count = 1,
        .attr = {.type = generic->type,
                 .config = generic->config,
                 .exclude_kernel = !generic->in_kernel,
                 .exclude_hv = !generic->in_kernel},
    };
    snprintf(event->name, sizeof(event->name), "%s", generic->name);
    return event;
}

void events_add_cpu_time(struct events *events)
{
    static const struct generic_event task_clock = {
        JM_COUNTER_CPU_TIME, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK,
        false};
    struct event *event = add_generic(events, &task_clock);

    event->unit = "s";
    event->units_per_count = 1e-9;
}

void events_add_defaults(struct events *events)
{
    for (size_t i = 0; i < JM_COUNT(defaults); i++)
        add_generic(events, &defaults[i]);
}

static int encode(struct event *event, struct jm_error *error)
{
    pfm_perf_encode_arg_t encoding = {.attr = &event->attr,
                                      .size = sizeof(encoding)};
    int result = pfm_initialize();

    event->attr.size = sizeof(event->attr);
    if (result == PFM_SUCCESS)
        result = pfm_get_os_event_encoding(event->name, PFM_PLM3,
                                           PFM_OS_PERF_EVENT, &encoding);
    if (result != PFM_SUCCESS)
        return jm_fail(error, "%s", pfm_strerror(result));
    if (event->attr.type != PERF_TYPE_SOFTWARE)
        return 0;
    for (size_t i = 0; i < JM_COUNT(defaults); i++)
        if (defaults[i].in_kernel && defaults[i].config == event->attr.config)
            event->attr.exclude_kernel = false;
    return 0;
}

void events_add_named(struct events *events, const char *list,
                      struct notes *notes)
{
    struct event event = {
        .unit = "count", .units_per_count = 1, .named_by_user = true};
    struct jm_error error;

    while (events->count < EVENTS_MAX
           && jm_next_event(&list, event.name, &error) > 0) {
        struct event *known = find(events, event.name);

        memset(&event.attr, 0, sizeof(event.attr));
        if (known)
            known->named_by_user = true;
        else if (encode(&event, &error) == 0)
            events->list[events->count++] = event;
        else
            notes_warn(notes, JM_TOPIC_COUNTERS,
                       "give a name that libpfm4 has for this processor",
                       "the event \"%s\" is not counted: %s", event.name,
                       error.text);
    }
}
