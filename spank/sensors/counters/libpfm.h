/* libpfm4, which is costly to load and so is loaded at its first use. */
#ifndef SPANK_SENSORS_COUNTERS_LIBPFM_H
#define SPANK_SENSORS_COUNTERS_LIBPFM_H

#include <stdbool.h>

#include "jm/error.h"
#include "spank/sensors/counters/event_code.h"

/* The library has one state, so only one of these may be in use. */
struct libpfm {
    /* Its tables for the processor, best first, between spaces. */
    const char *table_names;
    /* The processor is not the one that the library would detect. */
    bool foreign;
    bool started;
};

/* Whether the node has it. The other functions do this when they need to. */
bool libpfm_load(void);

void libpfm_stop(struct libpfm *library);

/* Leaves the code's kind alone. Fails with ENOENT if it has no such event. */
int libpfm_encode(struct libpfm *library, const char *name,
                  struct event_code *code, struct jm_error *error);

typedef void libpfm_visitor(void *context, const char *name,
                            const char *description);

/* Visits the processor's core events, and each again as EVENT:MASK. */
void libpfm_list(struct libpfm *library, libpfm_visitor *visit, void *context);

#endif
