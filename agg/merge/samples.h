/* A rank's samples become its functions and its threads. */
#ifndef AGG_MERGE_SAMPLES_H
#define AGG_MERGE_SAMPLES_H

#include "agg/merge/rank.h"

/* Both come after the rank's phases and its energy. */
void samples_write_functions(struct rank *rank, struct node *node);
void samples_write_threads(struct rank *rank);

#endif
