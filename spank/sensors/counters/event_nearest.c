/* The names on this machine that are most like one that it lacks. */
#include <string.h>

#include "jm/spelling.h"
#include "spank/sensors/counters/event_name.h"

#define NEAREST_COUNT 3
/* So that three of them fit a note. */
#define SHOWN_BYTES 56

struct nearest {
    const char *wanted;
    struct {
        char name[SHOWN_BYTES];
        size_t distance;
    } best[NEAREST_COUNT + 1];
    size_t count;
};

static void consider(struct nearest *nearest, const char *name)
{
    size_t distance = jm_edit_distance(nearest->wanted, name);
    size_t place = nearest->count;

    if (distance == 0 || strlen(name) >= SHOWN_BYTES)
        return;
    for (; place > 0 && nearest->best[place - 1].distance > distance; place--)
        nearest->best[place] = nearest->best[place - 1];
    snprintf(nearest->best[place].name, SHOWN_BYTES, "%s", name);
    nearest->best[place].distance = distance;
    nearest->count += nearest->count < NEAREST_COUNT;
}

static void consider_libpfm(void *context, const char *name,
                            const char *description)
{
    (void)description;
    consider(context, name);
}

static void consider_table(struct nearest *nearest, const struct cores *cores)
{
    for (const struct event_meaning *row = event_meanings; row->name; row++) {
        const char *aliases = row->aliases;
        char alias[SHOWN_BYTES];
        struct event event;

        if (event_from_table(&event, cores, row) < 0)
            continue;
        consider(nearest, row->name);
        while (event_table_next_word(&aliases, alias, sizeof(alias)))
            consider(nearest, alias);
    }
    for (const struct event_group *row = event_groups; row->name; row++)
        consider(nearest, row->name);
}

static void consider_pmus(struct nearest *nearest,
                          const struct machine *machine)
{
    struct dir_list pmus = machine_list(machine, PMU_DIRECTORY);

    for (size_t i = 0; i < pmus.count; i++)
        consider(nearest, pmus.entries[i]->d_name);
    dir_list_release(&pmus);
}

void event_suggest(struct event_namer *namer, const char *name,
                   struct jm_error *remedy)
{
    char wanted[JM_EVENT_BYTES_MAX];
    struct nearest nearest = {.wanted = wanted};
    char names[NEAREST_COUNT * (SHOWN_BYTES + 2)] = "";
    size_t length = 0;

    snprintf(wanted, sizeof(wanted), "%.*s", (int)strcspn(name, "/"), name);
    if (strchr(name, '/')) {
        consider_pmus(&nearest, namer->cores->machine);
    } else {
        consider_table(&nearest, namer->cores);
        if (namer->cores->has_pmu && !event_table_meaning(name))
            libpfm_list(&namer->libpfm, consider_libpfm, &nearest);
    }
    for (size_t i = 0; i < nearest.count; i++)
        length += (size_t)snprintf(names + length, sizeof(names) - length,
                                   "%s%s", i ? ", " : "", nearest.best[i].name);
    jm_fail(remedy, "%s%s%s`joulemark events --all` lists all",
            length ? "the nearest are " : "", names, length ? "; " : "");
}
