/* Copies a crashing thread's stack into the segment, and then lets the signal
 * take the course that it would have taken without us.
 */
#ifndef PMPI_CRASH_H
#define PMPI_CRASH_H

/* Call once MPI has installed its own handlers. Keeps errno. */
void crash_watch(void);

#endif
