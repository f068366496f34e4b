/* Sums of figures that may be missing. */
#ifndef AGG_ANALYSIS_KNOWN_H
#define AGG_ANALYSIS_KNOWN_H

#include <math.h>

/* Adds unless `value` is missing. A sum is missing until it has a term. */
static inline void known_add(double *sum, double value)
{
    if (!isnan(value))
        *sum = isnan(*sum) ? value : *sum + value;
}

#endif
