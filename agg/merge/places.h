/* The places in code that a part names: its locations and its stacks. */
#ifndef AGG_MERGE_PLACES_H
#define AGG_MERGE_PLACES_H

#include "agg/merge/rank.h"

/* For the first pass. A FRAMES record belongs to the STACK before it. */
void places_take_locations(struct node *node, struct part_record *record);
void places_take_stack(struct node *node, const struct jm_stack *stack);
void places_take_frames(struct node *node, struct part_record *record);

/* All is missing in the place of a location that the part does not describe. */
struct report_place places_find(struct node *node, uint64_t location);

/* Gives the rank its stack, and adds its calls to their sites. */
void places_describe_rank(struct rank *rank, struct node *node);

void places_release(struct node *node);

#endif
