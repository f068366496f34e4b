/* The segment's table of phases, and the marks that a program sets. */
#ifndef PMPI_PHASE_H
#define PMPI_PHASE_H

#include "pmpi/rank.h"

#pragma GCC visibility push(default)
#include "joulemark.h"
#pragma GCC visibility pop

/* The rows that the marks leave to the automatic phases. */
#define PHASE_AUTOMATIC_MAX 259
/* The text that names leave to the MPI calls, which may come after them. */
#define PHASE_SPARE_TEXT_BYTES 16384

/* One thread at a time owns the phases, the timeline and the counters. Returns
 * at once: false if there is an owner.
 */
INTERNAL bool phase_owned;

HOT bool phase_acquire(void)
{
    return !__atomic_exchange_n(&phase_owned, true, __ATOMIC_ACQUIRE);
}

HOT void phase_release(void)
{
    __atomic_store_n(&phase_owned, false, __ATOMIC_RELEASE);
}

/* For the owner. `name` is an offset into the segment's text. */
uint16_t phase_add_row(uint32_t parent, int name, enum jm_phase_origin origin);

/* As joulemark_phase_end(), whatever the name. */
void phase_end_innermost(void);

#endif
