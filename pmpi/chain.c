#include "pmpi/chain.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>

/* MPI_ERR_OTHER in Open MPI and MPI-5, and an error in every ABI. */
#define NO_MPI_ERROR 16

struct search {
    bool past_ours;
    unsigned skip_count;
    char path[PATH_MAX];
};

static bool is_ours(const struct dl_phdr_info *object)
{
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return object->dlpi_addr + object->dlpi_phdr[i].p_vaddr
                   == (word)_DYNAMIC;
    }
    return false;
}

/* Objects before ours are passed over: a tool there chains to us. */
static int copy_path(struct dl_phdr_info *object, size_t size, void *argument)
{
    struct search *search = argument;

    (void)size;
    if (!search->past_ours) {
        search->past_ours = is_ours(object);
        return 0;
    }
    if (search->skip_count-- > 0)
        return 0;
    snprintf(search->path, sizeof(search->path), "%s", object->dlpi_name);
    return 1;
}

/* Python loads MPI with RTLD_LOCAL, where RTLD_NEXT does not look. Objects are
 * fetched one by one because dlopen() inside dl_iterate_phdr() can deadlock.
 */
static void *find_among_loaded(const char *name)
{
    for (unsigned position = 0;; position++) {
        struct search search = {.skip_count = position};
        void *handle;
        void *symbol;

        if (!dl_iterate_phdr(copy_path, &search))
            return NULL;
        handle = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle)
            continue;
        symbol = dlsym(handle, name);
        if (symbol)
            return symbol; /* the open handle keeps it mapped */
        dlclose(handle);
    }
}

void *chain_find(const char *name)
{
    int saved_errno = errno;
    void *symbol = dlsym(RTLD_NEXT, name);

    if (!symbol) {
        symbol = find_among_loaded(name);
        dlerror(); /* our failures are not for the program to find */
    }
    errno = saved_errno;
    return symbol;
}

static int fail_without_mpi(void)
{
    return NO_MPI_ERROR;
}

void *chain_resolve(void **next, const char *name)
{
    void *function = chain_find(name);

    /* Not stored, since an MPI may be loaded later. */
    if (!function)
        return (void *)fail_without_mpi;
    __atomic_store_n(next, function, __ATOMIC_RELAXED);
    return function;
}
