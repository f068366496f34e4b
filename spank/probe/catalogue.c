/* The events that a node can count. */
#include <string.h>

#include "spank/probe/probe.h"

#define PRESET_PREFIX "PAPI_"

struct catalogue {
    const struct probe *probe;
    struct event_namer namer;
    struct events defaults;
    struct trial trial;
};

/* Asks the kernel, since a table cannot know of a virtual machine. */
static const char *status_of(struct catalogue *catalogue, const char *name)
{
    struct trial *trial = &catalogue->trial;
    int result = trial_open(trial, catalogue->probe, name, -1);

    trial_close(trial);
    if (result < 0)
        return rows_status_of(&trial->notes.rows[0]);
    return events_find(&catalogue->defaults, name) ? JM_STATUS_DEFAULT
                                                   : JM_STATUS_WORKS;
}

static bool is_missing(const char *status)
{
    return strcmp(status, JM_STATUS_MISSING) == 0;
}

static void print_meaning(struct catalogue *catalogue,
                          const struct event_meaning *meaning, bool all)
{
    const char *aliases = meaning->aliases;
    char preset[JM_EVENT_BYTES_MAX] = "";
    const char *cells[JM_EVENT_CELL_COUNT] = {
        [JM_EVENT_NAME] = meaning->name,
        [JM_EVENT_KIND] = "event",
        [JM_EVENT_PRESET] = preset,
        [JM_EVENT_UNIT] = meaning->unit,
        [JM_EVENT_STATUS] = status_of(catalogue, meaning->name),
        [JM_EVENT_DESCRIPTION] = meaning->description,
    };

    if (strncmp(aliases, PRESET_PREFIX, strlen(PRESET_PREFIX)) == 0)
        event_table_next_word(&aliases, preset, sizeof(preset));
    cells[JM_EVENT_ALIASES] = aliases + strspn(aliases, " ");
    if (all || !is_missing(cells[JM_EVENT_STATUS]))
        rows_print(cells, JM_COUNT(cells));
}

static void print_group(struct catalogue *catalogue,
                        const struct event_group *group, bool all)
{
    const char *members = group->members;
    char name[JM_EVENT_BYTES_MAX];
    char present[256] = "";
    size_t length = 0;
    const char *cells[JM_EVENT_CELL_COUNT] = {
        [JM_EVENT_NAME] = group->name,
        [JM_EVENT_KIND] = "group",
        [JM_EVENT_STATUS] = JM_STATUS_MISSING,
        [JM_EVENT_DESCRIPTION] = group->members,
    };

    while (event_table_next_word(&members, name, sizeof(name))) {
        const char *status = status_of(catalogue, name);

        if (is_missing(status))
            continue;
        length += (size_t)snprintf(present + length, sizeof(present) - length,
                                   "%s%s", length ? " " : "", name);
        cells[JM_EVENT_DESCRIPTION] = present;
        if (strcmp(status, JM_STATUS_ROOT_ONLY) != 0)
            cells[JM_EVENT_STATUS] = JM_STATUS_WORKS;
        else if (is_missing(cells[JM_EVENT_STATUS]))
            cells[JM_EVENT_STATUS] = status;
    }
    if (all || length > 0)
        rows_print(cells, JM_COUNT(cells));
}

static const char *raw_status(const struct probe *probe)
{
    return probe->config.raw_events ? JM_STATUS_WORKS : JM_STATUS_OFF;
}

static const char *pmu_status(const struct probe *probe, const struct pmu *pmu)
{
    if (cores_kind_of_type(&probe->cores, pmu->type) != JM_NONE)
        return raw_status(probe);
    return event_site_lists(&probe->config, pmu->name) ? JM_STATUS_WORKS
                                                       : JM_STATUS_OFF;
}

static void print_pmu(const struct probe *probe, const struct pmu *pmu)
{
    char directory[sizeof(PMU_DIRECTORY) + 2 * sizeof(pmu->name)];
    struct dir_list aliases;

    snprintf(directory, sizeof(directory), PMU_DIRECTORY "/%s/events",
             pmu->name);
    aliases = machine_list(&probe->machine, directory);
    for (size_t i = 0; i < aliases.count; i++) {
        const char *alias = aliases.entries[i]->d_name;
        char name[sizeof(pmu->name) + NAME_MAX + 2];
        char terms[256], unit[16] = "count";
        const char *cells[JM_EVENT_CELL_COUNT] = {
            [JM_EVENT_NAME] = name,
            [JM_EVENT_KIND] = "pmu",
            [JM_EVENT_UNIT] = unit,
            [JM_EVENT_STATUS] = pmu_status(probe, pmu),
            [JM_EVENT_DESCRIPTION] = terms,
        };

        if (strchr(alias, '.')
            || machine_read_text(&probe->machine, terms, sizeof(terms), "%s/%s",
                                 directory, alias)
                   < 0)
            continue;
        if (machine_has(&probe->machine, "%s/%s.unit", directory, alias))
            machine_read_text(&probe->machine, unit, sizeof(unit), "%s/%s.unit",
                              directory, alias);
        snprintf(name, sizeof(name), "%s/%s/", pmu->name, alias);
        rows_print(cells, JM_COUNT(cells));
    }
    dir_list_release(&aliases);
}

static void print_libpfm(void *context, const char *name,
                         const char *description)
{
    const struct catalogue *catalogue = context;
    const char *cells[JM_EVENT_CELL_COUNT] = {
        [JM_EVENT_NAME] = name,
        [JM_EVENT_KIND] = "libpfm4",
        [JM_EVENT_UNIT] = "count",
        [JM_EVENT_STATUS] = raw_status(catalogue->probe),
        [JM_EVENT_DESCRIPTION] = description,
    };

    rows_print(cells, JM_COUNT(cells));
}

static void print_the_rest(struct catalogue *catalogue)
{
    const struct probe *probe = catalogue->probe;
    struct dir_list pmus = machine_list(&probe->machine, PMU_DIRECTORY);

    for (size_t i = 0; i < pmus.count; i++) {
        struct pmu pmu;

        if (pmu_find(&pmu, &probe->machine, pmus.entries[i]->d_name) == 0)
            print_pmu(probe, &pmu);
    }
    dir_list_release(&pmus);
    if (probe->cores.has_pmu)
        libpfm_list(&catalogue->namer.libpfm, print_libpfm, catalogue);
}

void catalogue_print(const struct probe *probe, bool all)
{
    static struct catalogue catalogue;

    catalogue.probe = probe;
    catalogue.defaults.cores = &probe->cores;
    event_namer_init(&catalogue.namer, &probe->cores, &probe->config, false);
    events_add_cpu_time(&catalogue.defaults);
    events_choose(&catalogue.defaults, &catalogue.namer, "",
                  &catalogue.trial.notes);
    for (const struct event_meaning *row = event_meanings; row->name; row++)
        print_meaning(&catalogue, row, all);
    for (const struct event_group *row = event_groups; row->name; row++)
        print_group(&catalogue, row, all);
    if (all)
        print_the_rest(&catalogue);
    event_namer_release(&catalogue.namer);
}
