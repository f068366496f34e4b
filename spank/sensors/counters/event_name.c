#include "spank/sensors/counters/event_name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "jm/record.h"

/* Counts the core's other hardware thread too, which may be another job's. */
#define INTEL_ANY_THREAD (1ULL << 21)
#define CONFIG_HEX_DIGITS 16

/* Without a letter of its own, an event counts in user mode. */
struct modes {
    bool user, kernel;
};

/* An attempt to read one name. */
struct naming {
    struct event_namer *namer;
    const struct cores *cores;
    char text[JM_EVENT_BYTES_MAX]; /* without its modes */
    struct modes modes;
    bool raw; /* the user chose the encoding */
    struct event *event;
    struct event_refusal *refusal;
};

void event_namer_init(struct event_namer *namer, const struct cores *cores,
                      const struct jm_config *config, bool site_rules)
{
    *namer = (struct event_namer){
        .cores = cores,
        .site = site_rules ? config : NULL,
        .libpfm.table_names = cores->pfm_names,
        .libpfm.foreign = strcmp(config->sysroot, "/") != 0
                          && cores->machine->processor.vendor != VENDOR_UNKNOWN,
    };
}

void event_namer_release(struct event_namer *namer)
{
    libpfm_stop(&namer->libpfm);
}

static int refuse(struct naming *naming, const char *cause, const char *remedy)
{
    jm_fail(&naming->refusal->cause, "%s", cause);
    return jm_fail(&naming->refusal->remedy, "%s", remedy);
}

static int refuse_with_nearest(struct naming *naming, const char *cause)
{
    event_suggest(naming->namer, naming->text, &naming->refusal->remedy);
    return jm_fail(&naming->refusal->cause, "%s", cause);
}

/* As perf writes them: "cycles:uk", "cpu/event=1/k". */
static void cut_modes(struct naming *naming)
{
    char *slash = strrchr(naming->text, '/');
    char *mark = slash ? slash : strrchr(naming->text, ':');
    const char *letters = mark ? mark + 1 + (slash && mark[1] == ':') : "";

    if (!*letters || letters[strspn(letters, "ukUK")])
        return;
    naming->modes.user = strpbrk(letters, "uU") != NULL;
    naming->modes.kernel = strpbrk(letters, "kK") != NULL;
    mark[slash ? 1 : 0] = '\0';
    if (!slash && mark - naming->text > 2 && mark[-2] == ':'
        && strchr("ukUK", mark[-1])) {
        naming->modes = (struct modes){true, true};
        mark[-2] = '\0';
    }
}

static int read_meaning(struct naming *naming,
                        const struct event_meaning *meaning)
{
    if (event_from_table(naming->event, naming->cores, meaning) == 0)
        return 0;
    if (!naming->cores->has_pmu)
        return refuse(naming, EVENT_NO_PMU_CAUSE, EVENT_NO_PMU_REMEDY);
    return refuse_with_nearest(naming, "this processor has no counter for it");
}

/* perf's names for the kernel's cache events, such as L1-dcache-load-misses. */
static bool read_cache_name(struct naming *naming)
{
    static const char *const caches[] = {
        "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
    static const char *const endings[][2] = {{"loads", "load-misses"},
                                             {"stores", "store-misses"},
                                             {"prefetches", "prefetch-misses"}};

    for (size_t cache = 0; cache < JM_COUNT(caches); cache++) {
        for (size_t i = 0; i < 2 * JM_COUNT(endings); i++) {
            struct event_code code = {.type = PERF_TYPE_HW_CACHE,
                                      .config =
                                          cache | i / 2 << 8 | i % 2 << 16};
            char name[32];

            snprintf(name, sizeof(name), "%s-%s", caches[cache],
                     endings[i / 2][i % 2]);
            if (strcasecmp(name, naming->text) == 0) {
                event_add_code(naming->event, naming->cores, code, 1);
                return true;
            }
        }
    }
    return false;
}

/* perf's "r01c7". */
static bool read_hex_name(struct naming *naming)
{
    const char *digits = naming->text + 1;
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    struct event_code code = {.type = PERF_TYPE_RAW};

    if (naming->text[0] != 'r' || count == 0 || count > CONFIG_HEX_DIGITS
        || digits[count])
        return false;
    code.config = strtoull(digits, NULL, 16);
    event_add_code(naming->event, naming->cores, code, 1);
    naming->raw = true;
    return true;
}

static int read_pmu_name(struct naming *naming)
{
    struct perf_event_attr attr = {0};
    char copy[JM_EVENT_BYTES_MAX];
    char *rest = copy;
    const char *name, *terms;
    struct pmu_scale scale;
    struct pmu pmu;

    for (size_t i = 0; i < sizeof(copy); i++)
        copy[i] = (char)tolower((unsigned char)naming->text[i]);
    name = strsep(&rest, "/");
    terms = strsep(&rest, "/");
    if (!rest || *rest)
        return refuse(naming, "only u and k may follow its closing slash",
                      "write it as pmu/term=value/");
    if (pmu_find(&pmu, naming->cores->machine, name) < 0)
        return strcmp(name, "cpu") == 0 && !naming->cores->has_pmu
                   ? refuse(naming, EVENT_NO_PMU_CAUSE, EVENT_NO_PMU_REMEDY)
                   : refuse_with_nearest(naming, "the kernel has no such PMU");
    if (pmu_encode(&pmu, terms, &attr, &scale, &naming->refusal->cause) < 0)
        return jm_fail(&naming->refusal->remedy,
                       "format/ and events/ in /" PMU_DIRECTORY
                       "/%s list its own",
                       pmu.name);
    if (*scale.unit)
        snprintf(naming->event->unit, sizeof(naming->event->unit), "%s",
                 scale.unit);
    event_add_code(naming->event, naming->cores,
                   (struct event_code){.type = attr.type,
                                       .config = attr.config,
                                       .config1 = attr.config1,
                                       .config2 = attr.config2},
                   scale.units_per_count);
    naming->raw = true;
    return 0;
}

static int read_libpfm_name(struct naming *naming)
{
    struct event_code code = {0};
    struct jm_error error;

    if (libpfm_encode(&naming->namer->libpfm, naming->text, &code, &error) < 0)
        return refuse_with_nearest(
            naming,
            errno == ENOENT ? "this processor has no such event" : error.text);
    /* Its own spelling of the modes, as in ":k=1". */
    if (code.exclude_user)
        naming->modes = (struct modes){.kernel = true};
    event_add_code(naming->event, naming->cores, code, 1);
    naming->raw = code.type >= PERF_TYPE_RAW;
    return 0;
}

static int read_name(struct naming *naming)
{
    const struct event_meaning *meaning = event_table_meaning(naming->text);

    if (meaning)
        return read_meaning(naming, meaning);
    if (strchr(naming->text, '/'))
        return read_pmu_name(naming);
    if (read_cache_name(naming) || read_hex_name(naming))
        return 0;
    return read_libpfm_name(naming);
}

int event_find_pmu(const struct event *event, const struct machine *machine,
                   struct pmu *pmu)
{
    struct dir_list pmus = machine_list(machine, PMU_DIRECTORY);
    int result = -1;

    for (size_t i = 0; i < pmus.count && result < 0; i++)
        if (pmu_find(pmu, machine, pmus.entries[i]->d_name) == 0
            && pmu->type == event->terms[0].code.type)
            result = 0;
    dir_list_release(&pmus);
    return result;
}

bool event_site_lists(const struct jm_config *site, const char *pmu)
{
    const char *patterns = site->node_events;
    char pattern[sizeof(site->node_events)];

    while (event_table_next_word(&patterns, pattern, sizeof(pattern)))
        if (fnmatch(pattern, pmu, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* Their configs are addresses, some in the process that opens them. */
static bool is_probe(const char *pmu)
{
    return strcmp(pmu, "breakpoint") == 0 || strcmp(pmu, "kprobe") == 0
           || strcmp(pmu, "uprobe") == 0;
}

static int admit_other_pmu(struct naming *naming)
{
    const struct jm_config *site = naming->namer->site;
    struct event *event = naming->event;
    struct pmu pmu;

    if (event_find_pmu(event, naming->cores->machine, &pmu) < 0)
        return refuse(naming, "the kernel has no PMU for it",
                      "`joulemark events --all` lists what it has");
    if (is_probe(pmu.name))
        return refuse(naming, "breakpoints and probes are not counted",
                      "use perf for them");
    if (site && !event_site_lists(site, pmu.name)) {
        jm_fail(&naming->refusal->cause,
                "the site does not let users name events of the PMU %s",
                pmu.name);
        return jm_fail(&naming->refusal->remedy,
                       "energy and DRAM traffic are measured without it; the "
                       "administrator can add %s to [collect] node_events",
                       pmu.name);
    }
    event->reach = pmu.uncore ? EVENT_NODE : EVENT_SECRET;
    /* These PMUs refuse to leave out a mode. */
    event->terms[0].code.exclude_kernel = false;
    return 0;
}

static int admit_own(struct naming *naming)
{
    const struct jm_config *site = naming->namer->site;
    struct event *event = naming->event;
    const struct event_code *code = &event->terms[0].code;
    bool raw = naming->raw && code->kind != JM_NONE;

    if (site && raw && !site->raw_events)
        return refuse(naming, "the site does not let users name raw events",
                      "choose from `joulemark events`, or ask the "
                      "administrator to set [collect] raw_events = on");
    if (site && raw && code->config & INTEL_ANY_THREAD
        && naming->cores->machine->processor.vendor == VENDOR_INTEL)
        return refuse(naming, "it would count the core's other thread too",
                      "leave out the any-thread bit");
    if (site && naming->modes.kernel)
        return refuse(naming, "under Slurm, events count in user mode only",
                      "leave out the k");
    for (size_t i = 0; naming->modes.kernel && i < event->term_count; i++) {
        event->terms[i].code.exclude_kernel = false;
        event->terms[i].code.exclude_user = !naming->modes.user;
    }
    return 0;
}

/* One of our own names keeps our letter case, since reports look for it. */
static void give_name(struct event *event, const char *name)
{
    bool preset = strncasecmp(name, "PAPI_", strlen("PAPI_")) == 0;

    if (strcasecmp(event->name, name) != 0)
        snprintf(event->name, sizeof(event->name), "%s", name);
    for (char *letter = event->name; preset && *letter && *letter != ':';
         letter++)
        *letter = (char)toupper((unsigned char)*letter);
    event->named_by_user = true;
}

int event_from_name(struct event_namer *namer, const char *name,
                    struct event *event, struct event_refusal *refusal)
{
    struct naming naming = {.namer = namer,
                            .cores = namer->cores,
                            .event = event,
                            .refusal = refusal};
    const struct event_code *code = &event->terms[0].code;

    *event = (struct event){.unit = "count"};
    snprintf(naming.text, sizeof(naming.text), "%s", name);
    cut_modes(&naming);
    if (read_name(&naming) < 0)
        return -1;
    give_name(event, name);
    if (event_is_clock(event)) {
        snprintf(event->unit, sizeof(event->unit), "s");
        event->terms[0].weight = 1e-9;
    }
    if (code->kind == JM_NONE && code->type != PERF_TYPE_SOFTWARE)
        return admit_other_pmu(&naming);
    return admit_own(&naming);
}
