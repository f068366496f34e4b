/* What a rank's rows need to know of the other ranks of its world. These may be
 * in any part, so all parts are read for it before the first is merged.
 */
#ifndef AGG_MERGE_WORLDS_H
#define AGG_MERGE_WORLDS_H

#include "agg/merge/job.h"

#define WORLDS_NAME_BYTES 256

/* Takes in a part. One that cannot be read is left to node_merge(). */
void worlds_first_pass(struct job_tables *job, const char *path);

/* Ranks whose launcher names no world are told apart by step and size. `given`
 * is the launcher's name, or NULL.
 */
void worlds_name(const char *given, int32_t step, char name[WORLDS_NAME_BYTES]);

/* Whether any of the world's ranks marks phases. */
bool worlds_mark_phases(struct job_tables *job, const char *world,
                        int32_t size);

/* The part of the calls' time that was spent waiting for the last rank: all
 * beyond the quickest call of their kind on any rank, which waited for none.
 */
double worlds_wait_s(struct job_tables *job, const char *world,
                     const char *call, const struct jm_sync *sync);

/* Takes in a rank of the second pass, with its calls. */
void worlds_add_rank(struct job_tables *job, const struct report_rank *rank,
                     const struct jm_call *calls, size_t call_count);

/* After the last part: notes the worlds whose ranks or calls were not seen. */
void worlds_note_unseen(struct job_tables *job);

#endif
