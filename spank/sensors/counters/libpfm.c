/* Its header redefines the kernel's, so no other file includes it. */
#include "spank/sensors/counters/libpfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>
#include <string.h>

#define FORCE_VARIABLE "LIBPFM_FORCE_PMU"
#define GENERIC_TABLE "perf"

#define LIBRARY "libpfm.so.4"
#define LOOK_UP(library, name) (pfm.name = dlsym(library, "pfm_" #name))

static struct {
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_terminate) *terminate;
    __typeof__(pfm_strerror) *strerror;
    __typeof__(pfm_get_pmu_info) *get_pmu_info;
    __typeof__(pfm_get_event_info) *get_event_info;
    __typeof__(pfm_get_event_next) *get_event_next;
    __typeof__(pfm_get_event_attr_info) *get_event_attr_info;
    __typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
} pfm;

/* Relocating its tables takes longer than all else that a collector does at its
 * start, and only an event that a user names needs them.
 */
bool libpfm_load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);

    return library && LOOK_UP(library, initialize)
           && LOOK_UP(library, terminate) && LOOK_UP(library, strerror)
           && LOOK_UP(library, get_pmu_info) && LOOK_UP(library, get_event_info)
           && LOOK_UP(library, get_event_next)
           && LOOK_UP(library, get_event_attr_info)
           && LOOK_UP(library, get_os_event_encoding);
}

/* The next table of the cores' own events after `pmu`. Start with NONE. */
static bool next_core_table(pfm_pmu_t *pmu, pfm_pmu_info_t *info)
{
    while (++*pmu < PFM_PMU_MAX) {
        *info = (pfm_pmu_info_t){.size = sizeof(*info)};
        if (pfm.get_pmu_info(*pmu, info) == PFM_SUCCESS && info->is_present
            && info->type == PFM_PMU_TYPE_CORE
            && *pmu != PFM_PMU_INTEL_X86_ARCH)
            return true;
    }
    return false;
}

/* Returns whether that gave it a core's events. NULL lets it detect. */
static bool restart(const char *table)
{
    pfm_pmu_t pmu = PFM_PMU_NONE;
    pfm_pmu_info_t info;

    pfm.terminate();
    if (table)
        setenv(FORCE_VARIABLE, table, 1);
    pfm.initialize();
    unsetenv(FORCE_VARIABLE);
    return next_core_table(&pmu, &info);
}

static void choose_tables(const struct libpfm *library)
{
    char names[64];
    char *rest = names;
    const char *name;

    if (!library->foreign && restart(NULL))
        return;
    /* It may have the table, and not know that this model shares it. */
    snprintf(names, sizeof(names), "%s", library->table_names);
    while ((name = strsep(&rest, " ")) && *name)
        if (restart(name))
            return;
    restart(library->foreign ? GENERIC_TABLE : NULL);
}

static bool start(struct libpfm *library)
{
    if (!library->started && libpfm_load()) {
        library->started = true;
        choose_tables(library);
    }
    return library->started;
}

void libpfm_stop(struct libpfm *library)
{
    if (library->started)
        pfm.terminate();
    library->started = false;
}

int libpfm_encode(struct libpfm *library, const char *name,
                  struct event_code *code, struct jm_error *error)
{
    struct perf_event_attr attr = {.size = sizeof(attr)};
    pfm_perf_encode_arg_t encoding = {.attr = &attr, .size = sizeof(encoding)};
    int result;

    if (!start(library)) {
        errno = ELIBACC;
        return jm_fail(
            error,
            "libpfm4 is not installed on this node (no usable " LIBRARY ")");
    }
    result =
        pfm.get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
    if (result != PFM_SUCCESS) {
        errno = result == PFM_ERR_NOTFOUND ? ENOENT : EINVAL;
        return jm_fail(error, "libpfm4 says: %s", pfm.strerror(result));
    }
    code->type = attr.type;
    code->config = attr.config;
    code->config1 = attr.config1;
    code->config2 = attr.config2;
    code->exclude_user = attr.exclude_user;
    code->exclude_kernel = attr.exclude_kernel;
    return 0;
}

static void list_event(int index, libpfm_visitor *visit, void *context)
{
    pfm_event_info_t event = {.size = sizeof(event)};

    if (pfm.get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    visit(context, event.name, event.desc);
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};
        char name[256];

        if (pfm.get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS
            || mask.type != PFM_ATTR_UMASK)
            continue;
        snprintf(name, sizeof(name), "%s:%s", event.name, mask.name);
        visit(context, name, mask.desc);
    }
}

void libpfm_list(struct libpfm *library, libpfm_visitor *visit, void *context)
{
    pfm_pmu_t pmu = PFM_PMU_NONE;
    pfm_pmu_info_t info;

    if (!start(library))
        return;
    while (next_core_table(&pmu, &info))
        for (int i = info.first_event; i >= 0; i = pfm.get_event_next(i))
            list_event(i, visit, context);
}
