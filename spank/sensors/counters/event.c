#include "spank/sensors/counters/event.h"

#include "jm/record.h"

/* Since Linux 5.13, the high half of a generic config names one kind's PMU. */
#define PMU_TYPE_SHIFT 32

static bool is_generic(uint32_t type)
{
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

static void add_term(struct event *event, struct event_code code, double weight)
{
    if (event->term_count < EVENT_TERMS_MAX)
        event->terms[event->term_count++] = (struct event_term){code, weight};
}

static void add_for_kind(struct event *event, const struct cores *cores,
                         size_t kind, struct event_code code, double weight)
{
    uint32_t pmu_type = cores->kinds[kind].pmu.type;

    code.kind = (int)kind;
    if (!is_generic(code.type))
        code.type = pmu_type;
    else if (cores->kind_count > 1)
        code.config |= (uint64_t)pmu_type << PMU_TYPE_SHIFT;
    add_term(event, code, weight);
}

/* Leaving the kernel out would count none of these. */
static bool happens_in_kernel(const struct event_code *code)
{
    return code->type == PERF_TYPE_SOFTWARE
           && (code->config == PERF_COUNT_SW_CONTEXT_SWITCHES
               || code->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

void event_add_code(struct event *event, const struct cores *cores,
                    struct event_code code, double weight)
{
    code.kind = cores_kind_of_type(cores, code.type);
    code.exclude_user = false;
    code.exclude_kernel = !happens_in_kernel(&code);
    if (is_generic(code.type))
        for (size_t kind = 0; kind < cores->kind_count; kind++)
            add_for_kind(event, cores, kind, code, weight);
    else if (code.type == PERF_TYPE_RAW && code.kind == JM_NONE)
        add_for_kind(event, cores, 0, code, weight);
    else
        add_term(event, code, weight);
}

static void add_recipe(struct event *event, const struct cores *cores,
                       size_t kind, const struct event_recipe *recipe)
{
    for (size_t i = 0; i < RECIPE_TERMS_MAX && recipe->terms[i].weight != 0;
         i++) {
        struct event_code code = {.type = recipe->type,
                                  .config = recipe->terms[i].config,
                                  .config1 = recipe->terms[i].config1,
                                  .exclude_kernel = true};

        if (recipe->type != PERF_TYPE_SOFTWARE)
            add_for_kind(event, cores, kind, code, recipe->terms[i].weight);
        else if (kind == 0)
            event_add_code(event, cores, code, recipe->terms[i].weight);
    }
}

int event_from_table(struct event *event, const struct cores *cores,
                     const struct event_meaning *meaning)
{
    *event = (struct event){0};
    snprintf(event->name, sizeof(event->name), "%s", meaning->name);
    snprintf(event->unit, sizeof(event->unit), "%s", meaning->unit);
    for (size_t kind = 0; kind < cores->kind_count; kind++) {
        const struct event_recipe *recipe =
            event_table_recipe(meaning->name, cores->kinds[kind].design);

        if (recipe)
            add_recipe(event, cores, kind, recipe);
        else
            event->on_some_cores = true;
    }
    return event->term_count > 0 ? 0 : -1;
}

bool event_is_clock(const struct event *event)
{
    const struct event_code *code = &event->terms[0].code;

    return code->type == PERF_TYPE_SOFTWARE
           && (code->config == PERF_COUNT_SW_TASK_CLOCK
               || code->config == PERF_COUNT_SW_CPU_CLOCK);
}
