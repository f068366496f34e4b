/* The phases of a program that marks none: start-up, shutdown, and between them
 * one for each place that calls a collective which all ranks share. Such a
 * phase is the time up to the end of that collective, from the one before.
 *
 * All of these keep errno. A `caller` is the wrapper's return address.
 */
#ifndef PMPI_AUTOMATIC_H
#define PMPI_AUTOMATIC_H

#include "pmpi/base.h"

void automatic_end_startup(void);
void automatic_end_phase(word caller, uint64_t now);
void automatic_begin_shutdown(word caller);
void automatic_end_shutdown(uint64_t now);

#endif
