/* The stacks of ranks that crashed or hung. */
#ifndef AGG_ANALYSIS_STACKS_H
#define AGG_ANALYSIS_STACKS_H

#include "agg/report/source.h"

/* From the innermost frame on. The frames belong to the report. */
struct stack {
    const struct report_frame *frames;
    size_t count;
};

/* Empty if the rank has none, or if it cannot be read. */
struct stack stack_of(const struct jm_source *source,
                      const struct report_rank *rank);

/* The innermost place in the user's own code, outside MPI and the languages'
 * runtimes; or NULL.
 */
const struct report_place *stack_own_place(struct stack stack);

/* "solve (heat.c:12)", or what is known of that. It may hold any byte. */
struct place_text {
    char text[400];
};

struct place_text stack_describe(const struct report_place *place);

#endif
