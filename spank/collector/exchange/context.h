/* The collector's state that all modules from exchange/ upwards share. */
#ifndef SPANK_COLLECTOR_EXCHANGE_CONTEXT_H
#define SPANK_COLLECTOR_EXCHANGE_CONTEXT_H

#include "spank/collector/exchange/part_store.h"
#include "spank/collector/measure/measurement.h"

/* The collector owns it, and it outlives all that point to it. */
struct context {
    const struct jm_config *config;
    struct job *job;
    struct spool *spool;
    struct measurement *measurement;
    struct part_store *store;
};

#endif
