/* Finds the functions that this library's own hide. */
#ifndef PMPI_CHAIN_H
#define PMPI_CHAIN_H

#include <stdbool.h>

#include "pmpi/base.h"

/* Returns the next definition of the symbol after ours, be it another tool's
 * or MPI's, or NULL. Keeps errno.
 */
void *chain_find(const char *name);

/* As chain_find(), and stores what it found in `next`. Without a definition,
 * returns a function that fails as an MPI call does.
 */
__attribute__((cold)) void *chain_resolve(void **next, const char *name);

/* NULL until it has been resolved. */
ALWAYS_INLINE void *chain_known(void **next)
{
    return __atomic_load_n(next, __ATOMIC_RELAXED);
}

ALWAYS_INLINE void *chain_next(void **next, const char *name)
{
    void *function = chain_known(next);

    return UNLIKELY(!function) ? chain_resolve(next, name) : function;
}

#endif
