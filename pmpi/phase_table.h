/* The segment's table of phases, and the lock that guards it. The lock also
 * guards the timeline and the phases' counters.
 *
 * Nobody waits for the lock: a thread that does not get it leaves the phases
 * alone. A thread holds it for a moment to end an automatic phase, or for as
 * long as it has a marked phase open.
 */
#ifndef PMPI_PHASE_TABLE_H
#define PMPI_PHASE_TABLE_H

#include "pmpi/rank.h"

/* The rows that the marked phases leave to the automatic ones. */
#define PHASE_AUTOMATIC_MAX 259
/* The text that phases' names leave to the names of the MPI calls, which may
 * be added after them.
 */
#define PHASE_SPARE_TEXT_BYTES 16384

INTERNAL bool phase_locked;

ALWAYS_INLINE bool phase_try_lock(void)
{
    return !__atomic_exchange_n(&phase_locked, true, __ATOMIC_ACQUIRE);
}

ALWAYS_INLINE void phase_unlock(void)
{
    __atomic_store_n(&phase_locked, false, __ATOMIC_RELEASE);
}

/* Needs the lock. `name` is an offset into the segment's text. */
uint16_t phase_add_row(uint32_t parent, int name, enum jm_phase_origin origin);

#endif
