/* An event list, resolved on a simulated machine. Nothing is opened. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "spank/sensors/counters/events.h"
#include "tests/fuzz/fuzz.h"

/* With the site's rules and without. libpfm4 is too slow to start each time. */
static struct event_namer *namer_for(bool site_rules)
{
    static struct machine machine;
    static struct jm_config config;
    static struct cores cores;
    static struct event_namer namer;
    struct jm_error error;

    if (!namer.cores) {
        int opened = machine_open(&machine, FUZZ_SYSROOT, &error);

        assert(opened == 0);
        jm_config_defaults(&config);
        cores_find(&cores, &machine);
        assert(cores.has_pmu);
        event_namer_init(&namer, &cores, &config, true);
    }
    namer.site = site_rules ? &config : NULL;
    return &namer;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct events events;
    static struct notes notes;
    struct event_namer *namer = namer_for(size % 2);
    char *list = strndup((const char *)data, size);

    assert(list);
    events = (struct events){.cores = namer->cores};
    notes = (struct notes){0};
    events_choose(&events, namer, list, &notes);
    assert(events.count <= EVENTS_MAX);
    free(list);
    return 0;
}
