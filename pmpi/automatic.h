/* The phases of a program that marks none: start-up, shutdown, and between them
 * one for each place that calls a collective which all ranks share. Such a
 * phase is the time up to the end of that collective, from the one before.
 *
 * All of these keep errno. A `caller` is CALL_CALLER in the wrapper.
 */
#ifndef PMPI_AUTOMATIC_H
#define PMPI_AUTOMATIC_H

#include "pmpi/stretch.h"

void automatic_end_startup(void);
/* Returns the phase's row, or JM_SEGMENT_NO_PHASE if it ended none. */
uint32_t automatic_end_phase(word caller, uint64_t now);
void automatic_begin_shutdown(word caller);
void automatic_end_shutdown(uint64_t now);

/* Whether one thread alone calls MPI, and the program has marked nothing. */
HOT bool automatic_is_plain(void)
{
    const struct jm_segment_header *header = &rank_segment->header;

    return LIKELY(header->thread_count == 1) && LIKELY(!header->marks_phases);
}

/* automatic_end_phase() in two halves, of which the first then needs no owner.
 * The second may be left out before automatic_due_ticks, if no call was
 * counted outside the phase's own records.
 */
HOT void automatic_count_visit(struct jm_segment_phase *phase, uint32_t row,
                               uint64_t now)
{
    phase->count++;
    phase->ticks += stretch_show_end(row, now);
}

void automatic_follow_visit(void);

INTERNAL uint64_t automatic_due_ticks;

/* The timeline and the readings hear of visits only when they have work to do.
 * The owner of the phases calls this before the first mark.
 */
void automatic_tell_stretches(void);

#endif
