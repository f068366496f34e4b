/* The phases that a program marks. */
#ifndef PMPI_PHASE_H
#define PMPI_PHASE_H

#pragma GCC visibility push(default)
#include "joulemark.h"
#pragma GCC visibility pop

/* As joulemark_phase_end(), whatever the name. */
void phase_end_innermost(void);

#endif
