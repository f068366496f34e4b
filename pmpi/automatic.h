/* The phases of a program that marks none. They are start-up, shutdown, and one
 * for each call site of a synchronising collective that all ranks take part in.
 * A visit to such a phase lasts from the end of the previous such collective to
 * the end of this one.
 *
 * So a phase is only known when it ends. Until then, calls are counted in the
 * records of JM_SEGMENT_NO_PHASE. At the end of a visit, whatever those records
 * have gained is copied to records of the phase. The collector subtracts the
 * copies, so that a rank that dies halfway still has the right totals.
 *
 * All of these keep errno. A `caller` is CALL_CALLER in the wrapper.
 */
#ifndef PMPI_AUTOMATIC_H
#define PMPI_AUTOMATIC_H

#include "pmpi/interval.h"

void automatic_end_startup(void);
/* Returns the phase's row, or JM_SEGMENT_NO_PHASE if it ended none. */
uint32_t automatic_end_phase(word caller, uint64_t now);
void automatic_begin_shutdown(word caller);
void automatic_end_shutdown(uint64_t now);

/* Whether one thread alone calls MPI, and the program has marked nothing. */
ALWAYS_INLINE bool automatic_needs_no_lock(void)
{
    const struct jm_segment_header *header = &rank_segment->header;

    return LIKELY(header->thread_count == 1) && LIKELY(!header->marks_phases);
}

/* The fast path does automatic_end_phase() in two halves. The first counts the
 * visit, and may go without the lock if automatic_needs_no_lock(). The second,
 * automatic_follow_visit(), copies the calls and updates the timeline and the
 * counters. It may be left out before automatic_due_ticks, if the collective
 * was the only call of the visit.
 */
ALWAYS_INLINE void automatic_count_visit(struct jm_segment_phase *phase,
                                         uint32_t row, uint64_t now)
{
    phase->count++;
    phase->ticks += interval_publish_end(row, now);
}

void automatic_follow_visit(void);

INTERNAL uint64_t automatic_due_ticks;

/* Passes the time of the visits so far to the timeline and the counters, which
 * is otherwise put off until they have work to do. It needs the lock, and is
 * called before the first marked phase begins.
 */
void automatic_flush_intervals(void);

#endif
